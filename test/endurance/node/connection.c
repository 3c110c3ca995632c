/* SPDX-License-Identifier: BSD-3-Clause */
/* A connection's life: it is made, carries traffic, ends in one way or another, and is freed. */
#include "node.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Longer than the connection manager waits for a silent peer. */
#define HUNG_AFTER_NS (20 * NS_PER_S)
#define LONGEST_PAUSE_NS (60 * NS_PER_MS)
#define LONGEST_VISIT_NS (2 * NS_PER_S)
#define RECALL_PAUSE_NS (100 * NS_PER_MS)

enum {
	/* About as long as the default retries take. The driver's faults are timed by both. */
	KEEPALIVE_MS = 2000,
	ACCESS = UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE | UROCE_ACCESS_REMOTE_READ |
		 UROCE_ACCESS_REMOTE_ATOMIC,
};

unsigned int
host_of(const struct sockaddr_storage *address)
{
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) % HOSTS;
}

static struct uroce_cm_id_attr
id_attr(struct connection *connection)
{
	return (struct uroce_cm_id_attr){ .size = sizeof(struct uroce_cm_id_attr),
					  .channel = node.events,
					  .context = connection,
					  .keepalive_ms = KEEPALIVE_MS };
}

static struct uroce_cm_id *
create_id(struct connection *connection)
{
	const struct uroce_cm_id_attr attr = id_attr(connection);

	return check_made(uroce_create_cm_id(node.device, &attr), "create an id");
}

struct uroce_cm_id *
connection_listen(const struct sockaddr_storage *address)
{
	struct uroce_cm_id *id = create_id(NULL);

	check(uroce_cm_bind(id, (const struct sockaddr *)address), "bind");
	check(uroce_cm_listen(id, 0), "listen");
	return id;
}

static struct uroce_qp *
create_qp(struct connection *connection, enum uroce_qp_type type)
{
	const struct uroce_qp_init_attr attr = {
		.size = sizeof(attr),
		.qp_type = type,
		.send_cq = node.cq,
		.recv_cq = node.cq,
		.cap = { 2 * SLOTS, RECEIVES, 1, 1, 0 },
		.qp_context = connection,
		.pipeline = UROCE_ANY_PIPELINE,
	};

	return check_made(uroce_create_qp(node.pd, &attr), "create a QP");
}

static struct connection *
create(unsigned int host)
{
	struct connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		fail("out of memory");
	connection->host = host;
	connection->progress_at_ns = node.now_ns;
	connection->memory =
		check_made(uroce_alloc_buffer(node.device, sizeof(struct memory)), "get a buffer");
	connection->mr =
		check_made(uroce_reg_mr(node.pd, connection->memory, sizeof(struct memory), ACCESS),
			   "register");
	connection->qp = create_qp(connection, UROCE_QPT_RC);
	connection->datagram_qp = create_qp(connection, UROCE_QPT_UD);
	connection->own = (struct offer){ .seed = node_draw(),
					  .memory = (uintptr_t)connection->memory,
					  .source = (uintptr_t)source,
					  .memory_key = uroce_mr_rkey(connection->mr),
					  .source_key = uroce_mr_rkey(node.source),
					  .datagram_qp = uroce_qp_num(connection->datagram_qp) };
	datagrams_open(connection);
	LIST_INSERT_HEAD(&node.connections, connection, in_node);
	return connection;
}

static void
destroy(struct connection *connection)
{
	check(uroce_destroy_cm_id(connection->id), "destroy an id");
	check(uroce_destroy_qp(connection->qp), "destroy a QP");
	check(uroce_destroy_qp(connection->datagram_qp), "destroy a UD QP");
	if (connection->ah)
		check(uroce_destroy_ah(connection->ah), "destroy an address handle");
	check(uroce_dereg_mr(connection->mr), "deregister");
	uroce_free_buffer(node.device, connection->memory, sizeof(struct memory));
	LIST_REMOVE(connection, in_node);
	free(connection);
}

static void
flush(struct uroce_qp *qp)
{
	const struct uroce_qp_attr attr = { .qp_state = UROCE_QPS_ERR };

	check(uroce_modify_qp(qp, &attr, UROCE_QP_STATE), "flush a QP");
}

/* `mishap` is NULL if all went as planned. Otherwise the driver looks for a fault to blame. */
static void
end(struct connection *connection, const char *mishap)
{
	node_read_clock(); /* the fault may have begun since the top of the loop */
	if (mishap)
		printf("broken %u %" PRIu64 " %" PRIu64 " %s\n", connection->host,
		       connection->progress_at_ns, node.now_ns, mishap);
	else
		node.finished++;
	connection->has_ended = true;
	connection->progress_at_ns = node.now_ns;
	connection->leave_at_ns = node.now_ns + (mishap ? RECALL_PAUSE_NS : 0);
	flush(connection->datagram_qp);
}

/* A peer may give up at any moment, and an interface that is down has no routes. */
static bool
goes_on(struct connection *connection, int result, const char *what)
{
	if (result != -ECONNRESET && result != -ENETUNREACH) {
		check(result, what);
		return true;
	}
	end(connection, uroce_last_error());
	flush(connection->qp);
	return false;
}

static void
shake_hands(struct connection *connection,
	    int (*call)(struct uroce_cm_id *, const struct uroce_conn_param *))
{
	const struct uroce_conn_param param = { .size = sizeof(param),
						.private_data = &connection->own,
						.private_data_len = sizeof(connection->own) };

	if (!goes_on(connection, uroce_cm_attach_qp(connection->id, connection->qp), "attach a QP"))
		return;
	/* The caller waits for the peer's seed, without which it could not check a message. */
	if (!connection->is_caller)
		traffic_post_receives(connection);
	goes_on(connection, call(connection->id, &param), "connect or accept");
}

void
connection_call(const struct sockaddr_storage *listener, bool is_lasting)
{
	struct connection *connection = create(host_of(listener));
	const uint64_t visit_ns = (node_draw() % LONGEST_VISIT_NS) >> node_draw() % 8;

	connection->is_caller = true;
	connection->is_lasting = is_lasting;
	connection->leave_at_ns = is_lasting ? UINT64_MAX : node.now_ns + visit_ns;
	connection->own.ends_abruptly = node_draw() % 4 == 0;
	connection->id = create_id(connection);
	if (goes_on(connection, uroce_cm_resolve(connection->id, (const void *)listener, 0),
		    "resolve"))
		shake_hands(connection, uroce_cm_connect);
}

static void
answer(const struct uroce_cm_event *event)
{
	struct uroce_cm_id_info info = { .size = sizeof(info) };

	check(uroce_query_cm_id(event->id, NULL, &info), "query an id");

	struct connection *connection = create(host_of(&info.peer));
	const struct uroce_cm_id_attr attr = id_attr(connection);

	connection->id = event->id;
	memcpy(&connection->peer, event->private_data, sizeof(connection->peer));
	check(uroce_modify_cm_id(event->id, &attr), "take over an id");
	shake_hands(connection, uroce_cm_accept);
}

static void
establish(struct connection *connection, const struct uroce_cm_event *event)
{
	struct uroce_qp_attr attr;

	if (connection->is_caller) {
		memcpy(&connection->peer, event->private_data, sizeof(connection->peer));
		traffic_post_receives(connection);
	}
	check(uroce_query_qp(connection->qp, &attr, UROCE_QP_AV), "query a QP");
	connection->ah = uroce_create_ah(node.pd, &attr.ah_attr);
	if (!connection->ah && errno != ENETUNREACH)
		check_made(NULL, "create an address handle");
	connection->is_established = true;
	connection->progress_at_ns = node.now_ns;
}

static bool
is_planned(const struct connection *connection, const struct uroce_cm_event *event)
{
	if (connection->is_caller)
		return connection->has_disconnected;
	return event->event == UROCE_CM_EVENT_DISCONNECTED &&
	       (connection->has_said_goodbye || (connection->peer.ends_abruptly && !event->status));
}

void
connection_handle(const struct uroce_cm_event *event)
{
	struct connection *connection = event->context;

	if (event->event == UROCE_CM_EVENT_CONNECT_REQUEST)
		answer(event);
	else if (connection->has_ended || event->event == UROCE_CM_EVENT_ADDR_RESOLVED)
		return;
	else if (event->event == UROCE_CM_EVENT_ESTABLISHED)
		establish(connection, event);
	else
		end(connection, is_planned(connection, event) ? NULL : uroce_cm_event_str(event));
}

static void
disconnect(struct connection *connection)
{
	connection->has_disconnected = true;
	check(uroce_cm_disconnect(connection->id), "disconnect");
}

static void
carry_on(struct connection *connection)
{
	const bool is_over = connection->is_caller
				     ? node.is_leaving || node.now_ns >= connection->leave_at_ns
				     : connection->has_heard_goodbye;

	if (!is_over) {
		if (node.now_ns < connection->burst_at_ns)
			return;
		connection->burst_at_ns = node.now_ns + node_draw() % LONGEST_PAUSE_NS;
		traffic_post_burst(connection);
		datagrams_send(connection);
	} else if (connection->own.ends_abruptly) {
		traffic_post_burst(connection);
		disconnect(connection);
	} else if (connection->completed == connection->posted) {
		if (!connection->has_said_goodbye)
			traffic_say_goodbye(connection);
		else if (connection->is_caller && connection->has_heard_goodbye)
			disconnect(connection);
	}
}

void
connection_tend(struct connection *connection)
{
	const uint32_t requests = connection->posted - connection->completed;
	const uint32_t receives = connection->receives_posted - connection->receives_completed;

	if (node.now_ns - connection->progress_at_ns > HUNG_AFTER_NS)
		WRONG(connection, "hung %s, with %u requests, %u receives and %u of UD outstanding",
		      connection->has_ended	   ? "after its end"
		      : connection->is_established ? "while established"
						   : "while connecting",
		      requests, receives, connection->datagram_requests);
	if (connection->has_ended) {
		if (!requests && !receives && !connection->datagram_requests &&
		    node.now_ns >= connection->leave_at_ns)
			destroy(connection);
	} else if (connection->is_established && !connection->has_disconnected &&
		   !connection->has_failed) {
		carry_on(connection);
	}
}
