/* SPDX-License-Identifier: BSD-3-Clause */
/* The three ways to invalidate a key, and work that sends nothing among work that does. */
#include "fixture/keys.h"
#include "fixture/peer.h"

enum {
	LENGTH = 1024,
	ROUNDS = 40,
	SEEDS = 10,
};

static struct peer *peer;
static struct node *node;
/* A fast region over the start of `in`, at its own addresses. */
static struct uroce_mr *fast;
static struct uroce_sge page;
static struct uroce_fast_reg attr;

static void
open_peer(void **state)
{
	destroy_owned();
	peer = peer_connect(state, NULL);
	node = peer->node;
	fast = OWN(uroce_alloc_mr(node->pd, 1));
	page = (struct uroce_sge){ va_of(node->in), LENGTH, node->lkey };
}

static uint32_t
post_registration(uint64_t id)
{
	attr = (struct uroce_fast_reg){
		.page_count = 1, .pages = &page, .iova = page.addr, .access = ACCESS_ALL
	};
	EXPECT_OK(post_fast_reg(node->qp, id, fast, &attr));
	return attr.key;
}

static uint32_t
open_with_key(void **state)
{
	open_peer(state);
	post_registration(9);
	EXPECT_DONE(node, 9, FAST_REG);
	return attr.key;
}

/* Asks from another QP, which leaves the timeline alone. */
static bool
is_valid(uint32_t key)
{
	struct uroce_cq *cq = OWN(uroce_create_cq(
		node->device, &(struct uroce_cq_init_attr){
				      .size = sizeof(struct uroce_cq_init_attr), .cqe = 1 }));
	struct uroce_qp *qp = own_qp(node->pd, cq, UROCE_QPT_RC);
	struct uroce_wc wc;

	connect_qps(qp, qp);
	POST(node, RDMA_WRITE, .qp = qp, .local = node->in, .length = 1, .lkey = key,
	     .remote = va_of(node->in), .rkey = node->rkey);
	world_settle(node->world);
	assert_int_equal(uroce_poll_cq(cq, 1, &wc), 1);
	assert_true(wc.status == UROCE_WC_SUCCESS || wc.status == UROCE_WC_LOC_PROT_ERR);
	return wc.status == UROCE_WC_SUCCESS;
}

static void
local_work_sends_nothing_and_takes_no_psn(void **state)
{
	const uint32_t key = open_with_key(state);

	assert_true(is_valid(key));
	EXPECT_OK(post_invalidate(node->qp, 1, key, 0));
	EXPECT_DONE(node, 1, LOCAL_INV);
	assert_false(is_valid(key));
	world_run(node->world, 20 * TIMEOUT_NS);
	EXPECT_SILENCE(peer);
	POST(node, SEND, .length = 8);
	EXPECT_PSNS(peer, 100, 100);
}

static void
local_work_completes_behind_earlier_requests(void **state)
{
	open_peer(state);
	POST(node, SEND, .id = 1, .length = 8);

	const uint32_t key = post_registration(2);

	POST(node, SEND, .id = 3, .local = node->in, .length = 8, .lkey = key);
	EXPECT_PSNS(peer, 100, 101);
	EXPECT_NO_COMPLETION(node);
	PEER_ACK(peer, 100);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_DONE(node, 2, FAST_REG);
	EXPECT_NO_COMPLETION(node);
	PEER_ACK(peer, 101);
	EXPECT_DONE(node, 3, SEND);
}

/* A second registration of a valid region would fail. */
static void
going_back_does_not_repeat_local_work(void **state)
{
	open_peer(state);
	POST(node, SEND, .id = 1, .length = 8);
	post_registration(2);
	POST(node, SEND, .id = 3, .length = 8);
	EXPECT_PSNS(peer, 100, 101);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 100, 101);
	PEER_NAK(peer, 100, NAK_RNR | 1);
	EXPECT_PAUSE(peer, 10 * US);
	EXPECT_PSNS(peer, 100, 101);
	PEER_NAK(peer, 101, NAK_SEQUENCE);
	EXPECT_PSNS(peer, 101, 101);
	PEER_ACK(peer, 101);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_DONE(node, 2, FAST_REG);
	EXPECT_DONE(node, 3, SEND);
	EXPECT_NO_COMPLETION(node);
}

static void
fenced_invalidation_waits_for_every_earlier_request(void **state)
{
	const uint32_t key = open_with_key(state);

	POST(node, SEND, .id = 1, .local = node->in, .length = 8, .lkey = key);
	EXPECT_OK(post_invalidate(node->qp, 2, key, UROCE_SEND_FENCE));
	POST(node, SEND, .id = 3, .length = 8);
	EXPECT_PSNS(peer, 100, 100);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 100, 100);
	assert_true(is_valid(key));
	PEER_ACK(peer, 100);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_DONE(node, 2, LOCAL_INV);
	EXPECT_PSNS(peer, 101, 101);
	assert_false(is_valid(key));
}

static void
fenced_registration_waits_for_a_read(void **state)
{
	open_peer(state);
	attr = (struct uroce_fast_reg){ sizeof(attr),	     1,	  &page, page.addr, 0,
					uroce_mr_rkey(fast), NULL };
	POST(node, RDMA_READ, .id = 1, .length = 8);
	EXPECT_OK(post_signaled(node->qp, (struct uroce_send_wr){ .wr_id = 2,
								  .opcode = UROCE_WR_FAST_REG,
								  .send_flags = UROCE_SEND_FENCE,
								  .fast_reg = { fast, &attr } }));
	EXPECT_PSNS(peer, 100, 100);
	assert_false(is_valid(attr.key));
	PEER_SEND(peer, OP_RESPONSE_ONLY, 100, .syndrome = ACK_PLAIN, .length = 8);
	EXPECT_DONE(node, 1, RDMA_READ, .byte_len = 8);
	EXPECT_DONE(node, 2, FAST_REG);
	assert_true(is_valid(attr.key));
}

static void
refused_invalidation_fails_in_its_turn(void **state)
{
	for (int i = 0; i < 5; i++) {
		const uint32_t key = open_with_key(state);
		struct uroce_pd *other = OWN(uroce_alloc_pd(node->device));
		const uint32_t wrong[] = {
			key ^ 1,
			key ^ 0x80000000,
			node->lkey,
			uroce_mw_rkey(OWN(uroce_alloc_mw(node->pd, UROCE_MW_TYPE_1))),
			uroce_mr_rkey(OWN(uroce_alloc_mr(other, 1))),
		};

		POST(node, SEND, .id = 1, .length = 8);
		EXPECT_OK(post_invalidate(node->qp, 2, wrong[i], 0));
		EXPECT_OK(post_invalidate(node->qp, 3, key, 0));
		EXPECT_NO_COMPLETION(node);
		PEER_ACK(peer, 100);
		EXPECT_DONE(node, 1, SEND);
		EXPECT_FAILED(node, 2, UROCE_WC_MW_BIND_ERR);
		EXPECT_FLUSHED(node, 3);
		assert_true(is_valid(key) && is_valid(node->lkey));
	}
}

static void
local_work_waits_in_sqd(void **state)
{
	const uint32_t key = open_with_key(state);

	EXPECT_OK(qp_move(node->qp, UROCE_QPS_SQD));
	EXPECT_OK(post_invalidate(node->qp, 1, key, 0));
	EXPECT_NO_COMPLETION(node);
	assert_true(is_valid(key));
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	EXPECT_DONE(node, 1, LOCAL_INV);
}

static void
send_with_invalidate_names_the_key_in_its_last_packet(void **state)
{
	open_peer(state);

	struct uroce_sge sge = { va_of(node->out), 300, node->lkey };
	const struct uroce_send_wr wr = { .opcode = UROCE_WR_SEND_WITH_INV,
					  .sg_list = &sge,
					  .num_sge = 1,
					  .invalidate_rkey = 0x01020304 };

	EXPECT_OK(post_signaled(node->qp, wr));
	sge.length = 0;
	EXPECT_OK(post_signaled(node->qp, wr));
	EXPECT_PACKET(peer, OP_SEND_FIRST, 100, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_LAST_INV, 101, .invalidate = 0x01020304, .data = pattern + 256,
		      .length = 44);
	EXPECT_PACKET(peer, OP_SEND_ONLY_INV, 102, .invalidate = 0x01020304);
}

static void
key_dies_with_the_last_packet_even_if_it_covers_the_receive(void **state)
{
	const uint32_t key = open_with_key(state);

	POST_RECV(node, .id = 1, .length = LENGTH, .lkey = key);
	PEER_SEND(peer, OP_SEND_FIRST, 500, .length = 256);
	assert_true(is_valid(key));
	PEER_SEND(peer, OP_SEND_LAST_INV, 501, .invalidate = key, .data = pattern + 256,
		  .length = 44);

	const struct uroce_wc wc =
		EXPECT_DONE(node, 1, RECV, .byte_len = 300, .wc_flags = UROCE_WC_WITH_INV);

	assert_int_equal(wc.invalidated_rkey, key);
	EXPECT_RECEIVED(node, 300);
	assert_false(is_valid(key));
}

static void
send_that_is_not_taken_invalidates_nothing(void **state)
{
	const uint32_t key = open_with_key(state);

	PEER_SEND(peer, OP_SEND_ONLY_INV, 500, .invalidate = key, .length = 9);
	EXPECT_NAK(peer, 500, NAK_RNR | 12);
	POST_RECV(node, .id = 1, .length = 8);
	PEER_SEND(peer, OP_SEND_ONLY_INV, 501, .invalidate = key);
	PEER_SEND(peer, OP_SEND_ONLY_INV, 499, .invalidate = key);
	PEER_SEND(peer, OP_SEND_ONLY_INV, 500, .invalidate = key, .length = 9);
	EXPECT_FAILED(node, 1, UROCE_WC_LOC_LEN_ERR);
	assert_true(is_valid(key));
}

static void
duplicate_send_spares_a_key_that_is_in_use_again(void **state)
{
	const uint32_t key = open_with_key(state);

	POST_RECV(node, .id = 1);
	POST_RECV(node, .id = 2);
	PEER_SEND(peer, OP_SEND_ONLY_INV, 500, .invalidate = key);
	EXPECT_DONE(node, 1, RECV, .wc_flags = UROCE_WC_WITH_INV);
	EXPECT_OK(post_fast_reg(node->qp, 3, fast, &attr));
	EXPECT_DONE(node, 3, FAST_REG);
	PEER_SEND(peer, OP_SEND_ONLY_INV, 500, .invalidate = key);
	EXPECT_NO_COMPLETION(node);
	assert_true(is_valid(key));
}

static void
invalidation_stops_a_write_halfway(void **state)
{
	const uint32_t key = open_with_key(state);

	PEER_SEND(peer, OP_WRITE_FIRST, 500, .va = page.addr, .rkey = key, .dma_length = 512,
		  .length = 256);
	EXPECT_RECEIVED(node, 256);
	EXPECT_OK(post_invalidate(node->qp, 1, key, 0));
	EXPECT_DONE(node, 1, LOCAL_INV);
	PEER_SEND(peer, OP_WRITE_LAST, 501, .length = 256);
	EXPECT_NAK(peer, 501, NAK_ACCESS);
	EXPECT_RECEIVED(node, 256);
}

static void
duplicate_read_gets_nothing_through_a_dead_key(void **state)
{
	const uint32_t key = open_with_key(state);

	PEER_SEND(peer, OP_READ, 500, .va = page.addr, .rkey = key, .dma_length = 8);
	assert_int_equal(TAKE_PACKET(peer)->opcode, OP_RESPONSE_ONLY);
	EXPECT_OK(post_invalidate(node->qp, 1, key, 0));
	EXPECT_DONE(node, 1, LOCAL_INV);
	PEER_SEND(peer, OP_READ, 500, .va = page.addr, .rkey = key, .dma_length = 8);
	EXPECT_NAK(peer, 500, NAK_ACCESS);
	EXPECT_SILENCE(peer);
}

static void
read_invalidates_its_buffer_after_the_last_response(void **state)
{
	const uint32_t key = open_with_key(state);

	POST(node, RDMA_READ_WITH_INV, .id = 1, .local = node->in, .length = 300, .lkey = key);
	EXPECT_PACKET(peer, OP_READ, 100, .va = PEER_VA, .dma_length = 300);
	PEER_SEND(peer, OP_RESPONSE_FIRST, 100, .syndrome = ACK_PLAIN, .length = 256);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PACKET(peer, OP_READ, 101, .va = PEER_VA + 256, .dma_length = 44);
	assert_true(is_valid(key));
	PEER_SEND(peer, OP_RESPONSE_ONLY, 101, .syndrome = ACK_PLAIN, .data = pattern + 256,
		  .length = 44);
	EXPECT_DONE(node, 1, RDMA_READ, .byte_len = 300);
	EXPECT_RECEIVED(node, 300);
	assert_false(is_valid(key));
}

static void
read_with_invalidate_of_a_plain_region_never_leaves(void **state)
{
	open_peer(state);
	EXPECT_REFUSAL(
		post_signaled(node->qp,
			      (struct uroce_send_wr){ .opcode = UROCE_WR_RDMA_READ_WITH_INV }),
		EINVAL, "entry");
	POST(node, RDMA_READ_WITH_INV, .id = 1, .local = node->in, .length = 8);
	EXPECT_FAILED(node, 1, UROCE_WC_MW_BIND_ERR);
	EXPECT_SILENCE(peer);
	assert_true(is_valid(node->lkey));
}

/* Each round maps another part of `out` at the same address, and copies it to the far node. */
static void
recycle_one_key(struct world *world)
{
	struct uroce_sge pages[ROUNDS];
	struct uroce_fast_reg attrs[ROUNDS];
	struct uroce_wc wc;

	for (uint32_t i = 0; i < ROUNDS; i++) {
		pages[i] = (struct uroce_sge){ va_of(node->out) + i * LENGTH, LENGTH, node->lkey };
		attrs[i] = (struct uroce_fast_reg){ .page_count = 1,
						    .pages = &pages[i],
						    .iova = va_of(node->out) };
		EXPECT_OK(post_fast_reg(node->qp, 4 * i, fast, &attrs[i]));
		POST(node, RDMA_WRITE, .id = 4 * i + 1, .length = LENGTH, .lkey = attrs[i].key,
		     .remote = node->remote_in + i * LENGTH);
		EXPECT_OK(post_invalidate(node->qp, 4 * i + 2, attrs[i].key, UROCE_SEND_FENCE));
		POST(node, RDMA_READ, .id = 4 * i + 3, .offset = i * LENGTH, .length = LENGTH);
	}
	for (uint32_t id = 0; id < 4 * ROUNDS; id++) {
		while (!uroce_poll_cq(node->cq, 1, &wc)) {
			assert_true(world_now_ns(world) < 60 * SECOND);
			world_step(world, world_now_ns(world) + MS);
		}
		assert_int_equal(wc.wr_id, id);
		assert_int_equal(wc.status, UROCE_WC_SUCCESS);
	}
}

static void
one_key_is_recycled_in_order_on_a_lossy_wire(void **state)
{
	const struct sim_faults faults = { .loss = 0.05,
					   .duplication = 0.05,
					   .reordering = 0.05,
					   .max_hold_ns = 50 * US,
					   .latency_ns = US };
	struct setup setup = default_setup;

	setup.init.cap.max_send_wr = 4 * ROUNDS;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		destroy_owned();

		struct world *world = world_open(state, seed);

		node = node_add(world, &setup);
		node_pair(node, node_add(world, &setup), &setup.qp);
		fast = OWN(uroce_alloc_mr(node->pd, 1));
		sim_wire_set_faults(world->wire, &faults);
		recycle_one_key(world);
		EXPECT_RECEIVED(node, ROUNDS * LENGTH);
		EXPECT_RECEIVED(node + 1, ROUNDS * LENGTH);
		assert_true(node_counter(node, "retransmits") > 0);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(local_work_sends_nothing_and_takes_no_psn),
		OWNING_TEST(local_work_completes_behind_earlier_requests),
		OWNING_TEST(going_back_does_not_repeat_local_work),
		OWNING_TEST(fenced_invalidation_waits_for_every_earlier_request),
		OWNING_TEST(fenced_registration_waits_for_a_read),
		OWNING_TEST(refused_invalidation_fails_in_its_turn),
		OWNING_TEST(local_work_waits_in_sqd),
		OWNING_TEST(send_with_invalidate_names_the_key_in_its_last_packet),
		OWNING_TEST(key_dies_with_the_last_packet_even_if_it_covers_the_receive),
		OWNING_TEST(send_that_is_not_taken_invalidates_nothing),
		OWNING_TEST(duplicate_send_spares_a_key_that_is_in_use_again),
		OWNING_TEST(invalidation_stops_a_write_halfway),
		OWNING_TEST(duplicate_read_gets_nothing_through_a_dead_key),
		OWNING_TEST(read_invalidates_its_buffer_after_the_last_response),
		OWNING_TEST(read_with_invalidate_of_a_plain_region_never_leaves),
		OWNING_TEST(one_key_is_recycled_in_order_on_a_lossy_wire),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
