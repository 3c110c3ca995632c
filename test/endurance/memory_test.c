/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each story is told once for every allocation in it, with that one failing. The call that meets
 * the failure is refused and then succeeds, the story ends as usual, and nothing leaks.
 */
#include "allocator.h"
#include "base/error.h"
#include "fixture/cm.h"

#include <dirent.h>

#define NO_REASON "nothing has failed"

/* For a call that returns a negative errno. */
#define INSIST(call) \
	do { \
		STEP(begin_attempt()); \
	} while (must_repeat(call))
#define MAKE(object, call) INSIST(((object) = (call)) ? 0 : -errno)

enum {
	/* Enough for the tables of QPs, keys and ids to grow. */
	CROWD = 40,
	LENGTH = 1000,
};

static bool had_refused;
static void **story_state;

/* A call that sent a frame would have the wire allocate too. */
static void
stall_links(bool are_stalled)
{
	struct world *world = *story_state;

	for (unsigned int i = 0; world && i < world->node_count; i++)
		sim_link_stall(world->nodes[i].link, are_stalled);
}

static void
begin_attempt(void)
{
	error_set(EINVAL, NO_REASON);
	had_refused = allocator_has_refused();
	stall_links(true);
	allocator_watch(WATCH_ALL);
}

/* A call may also make do without what it was refused. */
static bool
must_repeat(int result)
{
	allocator_watch(WATCH_NOTHING);
	stall_links(false);
	if (!result)
		return false;
	CHECK(!had_refused && allocator_has_refused(), "failed with memory to spare: %s",
	      uroce_last_error());
	CHECK(result == -ENOMEM, "failed with %s: %s", strerror(-result), uroce_last_error());
	CHECK(strcmp(uroce_last_error(), NO_REASON), "failed without saying why");
	return true;
}

static int
count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	CHECK(folder, "cannot list the descriptors");
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* `least` guards against allocators that are not wrapped. */
static void
tell(void (*story)(void **), void **state, unsigned int least)
{
	unsigned int successes = 0;

	story_state = state;
	/* The first telling starts the EAL, and whatever else stays for good. */
	allocator_refuse_after(UINT_MAX);
	story(state);
	cm_close(state);

	const long blocks = allocator_blocks();
	const int descriptors = count_descriptors();

	do {
		allocator_refuse_after(successes++);
		story(state);
		cm_close(state);
		CHECK(allocator_blocks() == blocks && count_descriptors() == descriptors,
		      "failing allocation %u leaks %ld blocks and %d descriptors", successes,
		      allocator_blocks() - blocks, count_descriptors() - descriptors);
	} while (allocator_has_refused());
	print_message("%u allocations\n", successes - 1);
	assert_true(successes > least);
}

static void
open_devices(void **state)
{
	static const char *const specs[] = { "udp,mode=embedded", "udp,pipelines=2" };
	struct uroce_device *device;
	struct uroce_pd *pd;

	(void)state;
	for (size_t i = 0; i < RTE_DIM(specs); i++) {
		MAKE(device, uroce_open_device(specs[i], NULL));
		MAKE(pd, uroce_alloc_pd(device));
		EXPECT_OK(uroce_dealloc_pd(pd));
		EXPECT_OK(uroce_close_device(device));
	}
}

/* On a NIC, which maps each region. */
static void
make_keys(void **state)
{
	struct setup setup = default_setup;
	struct uroce_mr *mrs[CROWD], *fast;
	struct uroce_mw *windows[2];
	void *buffer;

	setup.link.kind = SIM_LINK_NIC;

	struct world *world = world_open_pair(state, &setup);
	struct node *near = &world->nodes[0], *far = &world->nodes[1];

	MAKE(buffer, uroce_alloc_buffer(far->device, LENGTH));
	MAKE(mrs[0], uroce_reg_mr(far->pd, far->in, LENGTH, 0));
	INSIST(uroce_rereg_mr(mrs[0],
			      UROCE_REREG_MR_CHANGE_TRANSLATION | UROCE_REREG_MR_CHANGE_ACCESS,
			      NULL, buffer, LENGTH, ACCESS_ALL));
	MAKE(fast, uroce_alloc_mr(far->pd, 4));
	MAKE(windows[0], uroce_alloc_mw(far->pd, UROCE_MW_TYPE_1));
	MAKE(windows[1], uroce_alloc_mw(far->pd, UROCE_MW_TYPE_2));
	for (int i = 1; i < CROWD; i++)
		MAKE(mrs[i], uroce_reg_mr_iova(far->pd, far->in, LENGTH, i, ACCESS_ALL));

	POST(near, RDMA_WRITE, .id = 1, .length = LENGTH, .remote = (uintptr_t)buffer,
	     .rkey = uroce_mr_rkey(mrs[0]));
	world_run(world, MS);
	EXPECT_DONE(near, 1, RDMA_WRITE);
	assert_memory_equal(buffer, pattern, LENGTH);
	for (int i = 0; i < CROWD; i++)
		INSIST(uroce_dereg_mr(mrs[i]));
	INSIST(uroce_dereg_mr(fast));
	INSIST(uroce_dealloc_mw(windows[0]));
	INSIST(uroce_dealloc_mw(windows[1]));
	uroce_free_buffer(far->device, buffer, LENGTH);
}

static struct uroce_qp *
make_qp(struct node *node, struct uroce_qp_init_attr init)
{
	struct uroce_qp *qp;

	init.send_cq = init.recv_cq = init.send_cq ? init.send_cq : node->cq;
	MAKE(qp, uroce_create_qp(node->pd, &init));
	return qp;
}

static void
connect_both(struct uroce_qp *one, struct uroce_qp *other)
{
	struct uroce_endpoint ends[2];

	uroce_query_endpoint(one, &ends[0]);
	uroce_query_endpoint(other, &ends[1]);
	INSIST(uroce_connect_qp(one, &ends[1]));
	INSIST(uroce_connect_qp(other, &ends[0]));
}

/* What the queues hold has to survive a resize that fails. */
static void
make_queues(void **state)
{
	struct world *world = world_open(state, 0);
	struct node *near = node_add(world, NULL), *far = node_add(world, NULL);
	struct uroce_cq_init_attr cq_attr = { .size = sizeof(cq_attr), .cqe = 2 };
	struct uroce_srq_init_attr srq_attr = { .size = sizeof(srq_attr),
						.max_wr = 2,
						.max_sge = 1 };
	const struct uroce_srq_attr larger = { .size = sizeof(larger), .max_wr = 100 };
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_qp *sender = make_qp(near, init), *receiver;
	struct uroce_wc wc;

	MAKE(cq_attr.channel, uroce_create_comp_channel(far->device));
	MAKE(init.send_cq, uroce_create_cq(far->device, &cq_attr));
	MAKE(init.srq, uroce_create_srq(far->pd, &srq_attr));
	receiver = make_qp(far, init);
	connect_both(sender, receiver);

	POST_RECV(far, .id = 7, .length = LENGTH, .srq = init.srq);
	INSIST(uroce_modify_srq(init.srq, &larger, UROCE_SRQ_MAX_WR));
	POST(near, SEND, .id = 1, .length = LENGTH, .qp = sender);
	world_run(world, MS);
	INSIST(uroce_resize_cq(init.send_cq, 100));
	assert_int_equal(uroce_poll_cq(init.send_cq, 1, &wc), 1);
	assert_int_equal(wc.wr_id, 7);
	EXPECT_RECEIVED(far, LENGTH);

	INSIST(uroce_destroy_qp(sender));
	INSIST(uroce_destroy_qp(receiver));
	INSIST(uroce_destroy_srq(init.srq));
	INSIST(uroce_destroy_cq(init.send_cq));
	INSIST(uroce_destroy_comp_channel(cq_attr.channel));
}

static void
make_every_type_of_qp(void **state)
{
	static const enum uroce_qp_type types[] = { UROCE_QPT_RC, UROCE_QPT_UC, UROCE_QPT_UD,
						    UROCE_QPT_XRC_SEND, UROCE_QPT_XRC_RECV };
	struct node *node = node_add(world_open(state, 0), NULL);
	struct uroce_srq_init_attr srq_attr = { .size = sizeof(srq_attr),
						.max_wr = 2,
						.cq = node->cq };
	struct uroce_qp *qps[CROWD];
	struct uroce_srq *srq;

	MAKE(srq_attr.xrcd, uroce_open_xrcd(node->device));
	MAKE(srq, uroce_create_srq(node->pd, &srq_attr));
	for (size_t i = 0; i < CROWD; i++) {
		struct uroce_qp_init_attr init = default_setup.init;

		init.qp_type = types[i % RTE_DIM(types)];
		init.xrcd = init.qp_type == UROCE_QPT_XRC_RECV ? srq_attr.xrcd : NULL;
		qps[i] = make_qp(node, init);
	}
	for (int i = 0; i < CROWD; i++)
		INSIST(uroce_destroy_qp(qps[i]));
	INSIST(uroce_destroy_srq(srq));
	INSIST(uroce_close_xrcd(srq_attr.xrcd));
}

static void
modify(struct uroce_qp *qp, struct uroce_qp_attr attr, enum uroce_qp_state to, unsigned int mask)
{
	const enum uroce_qp_state from = state_of(qp);

	attr.qp_state = to;
	/* A refusal must have left the state alone. */
	INSIST(state_of(qp) == from ? uroce_modify_qp(qp, &attr, UROCE_QP_STATE | mask) : -EBADFD);
}

/* Each path leads to a neighbour that is new. */
static void
change_a_qp(void **state)
{
	struct world *world = world_open(state, 0);
	struct node *near = node_add(world, NULL), *far = node_add(world, NULL);
	struct uroce_qp_attr attr = default_setup.qp, mirrored = attr;

	attr.dest_qp_num = uroce_qp_num(far->qp);
	attr.ah_attr.dgid = gid_of(HOST_IP(7));
	attr.alt_ah_attr.dgid = gid_of(HOST_IP(8));
	modify(near->qp, attr, UROCE_QPS_INIT, MASK_INIT);
	modify(near->qp, attr, UROCE_QPS_RTR, MASK_RTR | UROCE_QP_ALT_PATH);
	attr.alt_ah_attr.dgid = gid_of(HOST_IP(9));
	attr.rate_limit = 1000000;
	modify(near->qp, attr, UROCE_QPS_RTS, MASK_RTS | UROCE_QP_ALT_PATH | UROCE_QP_RATE_LIMIT);
	modify(near->qp, attr, UROCE_QPS_SQD, 0);
	world_settle(world);
	attr.ah_attr.dgid = gid_of(HOST_IP(2));
	attr.alt_ah_attr.dgid = gid_of(HOST_IP(10));
	attr.max_dest_rd_atomic = 16;
	modify(near->qp, attr, UROCE_QPS_SQD,
	       UROCE_QP_AV | UROCE_QP_ALT_PATH | UROCE_QP_MAX_DEST_RD_ATOMIC);
	modify(near->qp, attr, UROCE_QPS_RTS, 0);

	mirrored.sq_psn = attr.rq_psn;
	mirrored.rq_psn = attr.sq_psn;
	mirrored.dest_qp_num = uroce_qp_num(near->qp);
	mirrored.ah_attr.dgid = gid_of(HOST_IP(1));
	qp_climb(far->qp, &mirrored);
	POST(far, RDMA_READ, .length = LENGTH, .remote = (uintptr_t)near->out, .rkey = near->rkey);
	world_run(world, MS);
	EXPECT_RECEIVED(far, LENGTH);
}

static void
expect_datagram(struct node *from, struct node *to, struct uroce_ah *ah, uint32_t qpn,
		uint32_t qkey)
{
	POST_RECV(to, .id = 1, .length = UROCE_GRH_SIZE + LENGTH);
	POST(from, SEND, .id = 2, .length = LENGTH, .ah = ah, .qpn = qpn, .qkey = qkey);
	world_run(from->world, MS);
	EXPECT_DONE(from, 2, SEND);
	EXPECT_DONE(to, 1, RECV, .byte_len = UROCE_GRH_SIZE + LENGTH, .wc_flags = UROCE_WC_GRH);
	INSIST(uroce_destroy_ah(ah));
}

static void
send_datagrams(void **state)
{
	const struct setup setup = setup_of(UROCE_QPT_UD, false);
	const struct uroce_ah_attr group = { .dgid = gid_of(0xef010203) };
	const struct uroce_wc arrival = { .wc_flags = UROCE_WC_GRH, .is_ipv4 = 1 };
	struct world *world = world_open(state, 0);
	struct node *near = node_add(world, &setup), *far = node_add(world, &setup);
	struct uroce_ah *ah;

	INSIST(uroce_enable_ud_qp(near->qp, QKEY));
	INSIST(uroce_enable_ud_qp(far->qp, QKEY));
	INSIST(uroce_attach_mcast(far->qp, &group.dgid));
	MAKE(ah, uroce_create_ah(near->pd, &group));
	expect_datagram(near, far, ah, UROCE_MULTICAST_QPN, QKEY);
	MAKE(ah, uroce_create_ah_from_wc(far->pd, &arrival, far->in));
	expect_datagram(far, near, ah, uroce_qp_num(near->qp), QKEY);
	INSIST(uroce_detach_mcast(far->qp, &group.dgid));
}

static void
make_id(struct side *side, int slot)
{
	MAKE(side->ids[slot], uroce_create_cm_id(side->node->device, &side->attr));
	side->id = side->ids[slot];
}

/* A request that the listener's device has no memory for is sent again. */
static void
meet(void **state, enum uroce_qp_type type)
{
	const struct setup setup = setup_of(type, false);
	struct world *world = world_open(state, 0);

	side_open(&server, node_add(world, &setup));
	side_open(&client, node_add(world, &setup));
	make_id(&server, 0);
	INSIST(uroce_cm_bind(server.id, ADDRESS("::", PORT)));
	INSIST(uroce_cm_listen(server.id, 0));
	make_id(&client, 0);
	INSIST(uroce_cm_resolve(client.id, ADDRESS("192.0.2.1", PORT), 0));
	INSIST(uroce_cm_attach_qp(client.id, client.qp));
	INSIST(uroce_cm_connect(client.id, NULL));
	allocator_watch(WATCH_ALL_BUT_MALLOC);
	world_run(world, SECOND);
	allocator_watch(WATCH_NOTHING);
	EXPECT_EVENT(&client, ADDR_RESOLVED, 0);
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	INSIST(uroce_cm_attach_qp(server.id, server.qp));
	INSIST(uroce_cm_accept(server.id, NULL));
	allocator_watch(WATCH_ALL_BUT_MALLOC);
	world_run(world, MS);
	allocator_watch(WATCH_NOTHING);
}

static void
connect_through_the_manager(void **state)
{
	meet(state, UROCE_QPT_RC);
	CHECK(side_poll(&client, 0), "the client has heard nothing");
	if (client.event.event == UROCE_CM_EVENT_CONNECT_ERROR) {
		/* No call is there to refuse when the QP cannot be started, so both ends are told.
		 */
		CHECK_EQUAL(client.event.status, -ENOMEM);
		EXPECT_EVENT(&server, REJECTED, UROCE_CM_REJ_NO_RESOURCES);
		EXPECT_OK(qp_move(client.qp, UROCE_QPS_RESET));
		EXPECT_OK(qp_move(server.qp, UROCE_QPS_RESET));
		ESTABLISH(&client);
	} else {
		CHECK_EQUAL(client.event.event, UROCE_CM_EVENT_ESTABLISHED);
		EXPECT_EVENT(&server, ESTABLISHED, 0);
	}
	EXPECT_DATA_FLOWS(&client, &server);
	INSIST(uroce_cm_disconnect(client.id));
	AWAIT_EVENT(&server, DISCONNECTED, 0);
}

static void
find_a_datagram_service(void **state)
{
	struct uroce_cm_destination to;
	struct uroce_cm_channel *channel;
	struct uroce_ah *ah;

	meet(state, UROCE_QPT_UD);
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	to = client.event.peer;
	MAKE(ah, uroce_create_ah(client.node->pd, &to.ah_attr));
	expect_datagram(client.node, server.node, ah, to.qp_num, to.qkey);

	INSIST(uroce_cm_join(client.id, ADDRESS("239.1.2.3", 0), 0, &to));
	MAKE(ah, uroce_create_ah(server.node->pd, &to.ah_attr));
	expect_datagram(server.node, client.node, ah, to.qp_num, to.qkey);
	INSIST(uroce_cm_leave(client.id, ADDRESS("239.1.2.3", 0)));

	INSIST(uroce_modify_cm_id(server.id, &server.attr));
	MAKE(channel, uroce_create_cm_channel());
	INSIST(uroce_destroy_cm_channel(channel));
	for (int i = 1; i < CROWD; i++)
		make_id(&client, i);
}

#define STORY(story, least) \
	static void story##_outlives_each_failed_allocation(void **state) \
	{ \
		tell(story, state, least); \
	}

STORY(open_devices, 10)
STORY(make_keys, CROWD)
STORY(make_queues, 10)
STORY(make_every_type_of_qp, CROWD)
STORY(change_a_qp, 6)
STORY(send_datagrams, 4)
STORY(connect_through_the_manager, 8)
STORY(find_a_datagram_service, CROWD)

static int
close_all(void **state)
{
	allocator_watch(WATCH_NOTHING);
	return cm_close(state);
}

#define STORY_TEST(story) \
	cmocka_unit_test_teardown(story##_outlives_each_failed_allocation, close_all)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		STORY_TEST(open_devices),
		STORY_TEST(make_keys),
		STORY_TEST(make_queues),
		STORY_TEST(make_every_type_of_qp),
		STORY_TEST(change_a_qp),
		STORY_TEST(send_datagrams),
		STORY_TEST(connect_through_the_manager),
		STORY_TEST(find_a_datagram_service),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
