/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of one process of the soak test. One thread uses it. */
#ifndef SOAK_NODE_H
#define SOAK_NODE_H

#include "plan.h"
#include "tool.h"

#include <sys/queue.h>

#define NS_PER_MS UINT64_C(1000000)

enum {
	/* Steps in flight. There are fewer receives, so that a sender is sometimes told to wait. */
	SLOTS = 8,
	RECEIVES = 4,
	/* Hosts are numbered by the last byte of their IPv4 address. */
	HOSTS = 8,
};

/* Registered anew for each connection. */
struct memory {
	uint8_t written[SLOTS][LARGEST_MESSAGE]; /* by the peer */
	uint8_t fetched[SLOTS][LARGEST_MESSAGE];
	uint8_t received[RECEIVES][LARGEST_MESSAGE];
	uint8_t datagrams[RECEIVES][UROCE_GRH_SIZE + LARGEST_DATAGRAM];
	uint64_t counter; /* each of the peer's atomics adds 1 */
};

/* An end's private data. */
struct offer {
	uint64_t seed; /* of what it sends */
	uint64_t memory, source;
	uint32_t memory_key, source_key;
	uint32_t datagram_qp;
	uint32_t ends_abruptly; /* the caller disconnects with requests in flight */
};

struct connection {
	LIST_ENTRY(connection) in_node;
	unsigned int host;
	bool is_caller, is_lasting;
	struct uroce_cm_id *id;
	struct uroce_qp *qp, *datagram_qp;
	struct uroce_ah *ah;
	struct memory *memory;
	struct uroce_mr *mr;
	struct offer own, peer;

	bool is_established, has_disconnected, has_ended;
	bool has_failed; /* a request or receive of `qp` has */
	uint64_t progress_at_ns, burst_at_ns, leave_at_ns;

	/* traffic.c; all but the receives count steps */
	uint32_t posted, completed, arrived;
	uint32_t receives_posted, receives_completed;
	uint64_t atomics_posted, atomics_completed;
	/* Each end's last message says how many steps it has made. The caller's comes first. */
	bool has_said_goodbye, has_heard_goodbye;

	/* datagrams.c */
	uint32_t datagrams_sent, datagram_requests;
	uint32_t newest_datagram;
	uint64_t seen_datagrams; /* bit N: the one N before the newest */
};

struct node {
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_mr *source;
	struct uroce_comp_channel *completions;
	struct uroce_cq *cq;
	struct uroce_cm_channel *events;
	LIST_HEAD(, connection) connections;
	uint64_t seed, draws;
	uint64_t now_ns;
	bool is_leaving;

	/* What has been verified, or has ended as planned. */
	uint64_t steps[HOSTS];
	uint64_t bytes, datagrams, finished;
};

extern struct node node;

void node_read_clock(void);

static inline uint64_t
node_draw(void)
{
	return plan_draw(node.seed, node.draws++);
}

/* connection.c */
void connection_call(const struct sockaddr_storage *listener, bool is_lasting);
struct uroce_cm_id *connection_listen(const struct sockaddr_storage *address);
void connection_handle(const struct uroce_cm_event *event);
/* Does what is due, which may be to free it. */
void connection_tend(struct connection *connection);
unsigned int host_of(const struct sockaddr_storage *address);

/* traffic.c */
void traffic_post_receives(struct connection *connection);
void traffic_post_burst(struct connection *connection);
void traffic_say_goodbye(struct connection *connection);
void traffic_complete(struct connection *connection, const struct uroce_wc *wc);
/* Ends the process unless these are the step's bytes. */
void traffic_verify(const struct connection *connection, const char *what, uint32_t index,
		    struct step step, const uint8_t *bytes, uint32_t length);

/* datagrams.c */
void datagrams_open(struct connection *connection);
void datagrams_send(struct connection *connection);
void datagrams_complete(struct connection *connection, const struct uroce_wc *wc);

/* Says what is wrong with a connection, and ends the process. */
#define WRONG(connection, format, ...) \
	fail("QP %#x, with host %u: " format, uroce_qp_num((connection)->qp), (connection)->host, \
	     __VA_ARGS__)

#endif
