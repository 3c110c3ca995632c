/* SPDX-License-Identifier: BSD-3-Clause */
/* What a QP sends for SENDs and WRITEs, and how ACKs complete them, when nothing is lost. */
#include "fixture/peer.h"

static void
send_completes_only_with_its_ack(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_wc wc;

	POST(peer->node, SEND, .id = 1, .length = 40);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 40, .ack_req = true);
	EXPECT_NO_COMPLETION(peer->node);

	PEER_ACK(peer, 100);
	wc = EXPECT_DONE(peer->node, 1, SEND);
	assert_int_equal(wc.qp_num, uroce_qp_num(peer->node->qp));
	world_run(peer->world, SECOND);
	EXPECT_SILENCE(peer);
	EXPECT_NO_COMPLETION(peer->node);
}

static void
long_send_is_cut_at_the_mtu(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1, .length = 600);
	EXPECT_PACKET(peer, OP_SEND_FIRST, 100, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_MIDDLE, 101, .data = pattern + 256, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_LAST, 102, .data = pattern + 512, .length = 88,
		      .ack_req = true);

	PEER_ACK(peer, 101);
	EXPECT_NO_COMPLETION(peer->node);
	PEER_ACK(peer, 102);
	EXPECT_DONE(peer->node, 1, SEND);
}

static void
write_names_its_target_in_the_first_packet(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_WRITE, .id = 1, .length = 768);
	POST(peer->node, RDMA_WRITE, .id = 2, .length = 256);
	EXPECT_PACKET(peer, OP_WRITE_FIRST, 100, .va = PEER_VA, .dma_length = 768, .length = 256);
	EXPECT_PACKET(peer, OP_WRITE_MIDDLE, 101, .data = pattern + 256, .length = 256);
	EXPECT_PACKET(peer, OP_WRITE_LAST, 102, .data = pattern + 512, .length = 256);
	EXPECT_PACKET(peer, OP_WRITE_ONLY, 103, .va = PEER_VA, .dma_length = 256, .length = 256);

	PEER_ACK(peer, 103);
	EXPECT_DONE(peer->node, 1, RDMA_WRITE);
	EXPECT_DONE(peer->node, 2, RDMA_WRITE);
}

static void
immediate_data_rides_in_the_last_packet(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, SEND_WITH_IMM, .id = 1, .length = 8, .imm = 0x01020304);
	POST(node, SEND_WITH_IMM, .id = 2, .length = 257, .imm = 2);
	POST(node, RDMA_WRITE_WITH_IMM, .id = 3, .length = 8, .imm = 3);
	POST(node, RDMA_WRITE_WITH_IMM, .id = 4, .length = 257, .imm = 4);
	EXPECT_PACKET(peer, OP_SEND_ONLY_IMM, 100, .length = 8, .imm = 0x01020304);
	EXPECT_PACKET(peer, OP_SEND_FIRST, 101, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_LAST_IMM, 102, .data = pattern + 256, .length = 1, .imm = 2);
	EXPECT_PACKET(peer, OP_WRITE_ONLY_IMM, 103, .va = PEER_VA, .dma_length = 8, .length = 8,
		      .imm = 3);
	EXPECT_PACKET(peer, OP_WRITE_FIRST, 104, .va = PEER_VA, .dma_length = 257, .length = 256);
	EXPECT_PACKET(peer, OP_WRITE_LAST_IMM, 105, .data = pattern + 256, .length = 1, .imm = 4);

	PEER_ACK(peer, 105);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_DONE(node, 2, SEND);
	EXPECT_DONE(node, 3, RDMA_WRITE);
	EXPECT_DONE(node, 4, RDMA_WRITE);
}

static void
solicited_bit_marks_only_the_packet_that_completes_a_receive(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .length = 257, .flags = UROCE_SEND_SOLICITED);
	POST(peer->node, RDMA_WRITE, .flags = UROCE_SEND_SOLICITED);
	POST(peer->node, RDMA_WRITE_WITH_IMM, .flags = UROCE_SEND_SOLICITED);
	EXPECT_PACKET(peer, OP_SEND_FIRST, 100, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_LAST, 101, .data = pattern + 256, .length = 1,
		      .solicited = true);
	EXPECT_PACKET(peer, OP_WRITE_ONLY, 102, .va = PEER_VA);
	EXPECT_PACKET(peer, OP_WRITE_ONLY_IMM, 103, .va = PEER_VA, .solicited = true);
}

static void
pad_bytes_are_sent_inside_the_icrc(void **state)
{
	for (enum sim_link_kind kind = 0; kind < SIM_LINK_KINDS; kind++) {
		struct setup setup = default_setup;
		struct peer *peer;
		uint32_t psn = 100;

		setup.link.kind = kind;
		setup.qp.path_mtu = UROCE_MTU_4096;
		peer = peer_connect(state, &setup);
		for (uint32_t base = 0; base < 4096; base += 1364)
			for (uint32_t length = base; length < base + 4; length++) {
				POST(peer->node, SEND, .length = length);
				EXPECT_PACKET(peer, OP_SEND_ONLY, psn++, .length = length);
			}
	}
}

static void
empty_entries_are_skipped_whatever_their_key(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;
	struct uroce_sge sges[] = {
		{ 0, 0, 0 },
		{ va_of(node->out), 5, node->lkey },
		{ UINT64_MAX, 0, ~node->lkey },
		{ va_of(node->out + 5), 6, node->lkey },
	};
	struct uroce_send_wr wr = { .opcode = UROCE_WR_SEND, .sg_list = sges, .num_sge = 4 };

	EXPECT_OK(uroce_post_send(node->qp, &wr, NULL));
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 11);

	wr = (struct uroce_send_wr){ .opcode = UROCE_WR_SEND };
	EXPECT_OK(uroce_post_send(node->qp, &wr, NULL));
	EXPECT_PACKET(peer, OP_SEND_ONLY, 101);
}

static void
inline_data_needs_no_key_and_outlives_its_buffer(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	uint8_t buffer[64];

	memcpy(buffer, pattern, sizeof(buffer));
	POST(peer->node, SEND, .id = 1, .local = buffer, .length = 64, .lkey = ~peer->node->lkey,
	     .flags = UROCE_SEND_INLINE);
	memset(buffer, 0, sizeof(buffer));
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 64);

	PEER_NAK(peer, 100, NAK_SEQUENCE);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 64);
	PEER_ACK(peer, 100);
	EXPECT_DONE(peer->node, 1, SEND);
}

static void
one_ack_completes_all_that_it_covers(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	for (int id = 1; id <= 5; id++)
		POST(peer->node, SEND, .id = id, .length = 300, .unsignaled = id == 2);
	EXPECT_PSNS(peer, 100, 109);

	PEER_ACK(peer, 106);
	EXPECT_DONE(peer->node, 1, SEND);
	EXPECT_DONE(peer->node, 3, SEND);
	EXPECT_NO_COMPLETION(peer->node);
	PEER_ACK(peer, 109);
	EXPECT_DONE(peer->node, 4, SEND);
	EXPECT_DONE(peer->node, 5, SEND);
}

static void
signal_all_completes_unsignaled_requests_with_the_context(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.init.flags = UROCE_QP_SIGNAL_ALL;
	setup.init.qp_context = &setup;
	peer = peer_connect(state, &setup);
	POST(peer->node, SEND, .id = UINT64_MAX, .unsignaled = true);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .ack_req = true);
	PEER_ACK(peer, 100);
	assert_ptr_equal(EXPECT_DONE(peer->node, UINT64_MAX, SEND).qp_context, &setup);
}

/* A peer may acknowledge only on request, so without one the timer would resend for nothing. */
static void
last_packet_before_a_pause_asks_for_an_ack(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .unsignaled = true);
	POST(peer->node, SEND, .unsignaled = true);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 101, .ack_req = true);
}

static void
window_fits_the_peers_ring_and_reopens_on_the_acks_it_asked_for(void **state)
{
	struct setup setup = default_setup;
	const uint32_t end = 100 + AREA_SIZE / 256;
	struct peer *peer;

	setup.link.rx_slots = 64;
	peer = peer_connect(state, &setup);
	POST(peer->node, RDMA_WRITE, .id = 1, .length = AREA_SIZE);
	for (uint32_t psn = 100; psn < end;) {
		uint32_t asked = 0;

		assert_in_range(peer_backlog(peer), 1, 64);
		while (peer_backlog(peer)) {
			assert_int_equal(TAKE_PACKET(peer)->psn, psn);
			asked = peer->seen.ack_req ? psn : asked;
			psn++;
		}
		assert_int_not_equal(asked, 0);
		PEER_ACK(peer, asked);
	}
	EXPECT_DONE(peer->node, 1, RDMA_WRITE);
	EXPECT_COUNTER(peer->node, "retransmits", 0);
}

static void
acks_for_old_or_unsent_psns_change_nothing(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_ACK(peer, 100);
	EXPECT_COUNTER(peer->node, "drop_stale_response", 1);
	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);

	PEER_ACK(peer, 98);
	PEER_ACK(peer, 101);
	PEER_ACK(peer, 100 + (1 << 23));
	PEER_NAK(peer, 99, NAK_SEQUENCE);
	PEER_NAK(peer, 99, NAK_ACCESS);
	PEER_NAK(peer, 101, NAK_ACCESS);
	PEER_NAK(peer, 99, NAK_RNR + 1);
	EXPECT_COUNTER(peer->node, "drop_stale_response", 8);
	EXPECT_NO_COMPLETION(peer->node);
	EXPECT_SILENCE(peer);

	PEER_ACK(peer, 100);
	EXPECT_DONE(peer->node, 1, SEND);
}

static void
requests_cross_the_psn_wrap(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.qp.sq_psn = 0xfffffe;
	peer = peer_connect(state, &setup);
	POST(peer->node, SEND, .id = 1, .length = 1024);
	EXPECT_PSNS(peer, 0xfffffe, 0x1000001);

	PEER_NAK(peer, 0xffffff, NAK_SEQUENCE);
	EXPECT_PSNS(peer, 0xffffff, 0x1000001);
	PEER_NAK(peer, 0, NAK_SEQUENCE);
	EXPECT_PSNS(peer, 0, 1);
	PEER_ACK(peer, 0xffffff);
	EXPECT_NO_COMPLETION(peer->node);
	PEER_ACK(peer, 1);
	EXPECT_DONE(peer->node, 1, SEND);
}

static void
bad_local_key_fails_in_its_turn(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, SEND, .id = 1, .length = 8);
	POST(node, SEND, .id = 2, .length = 8, .lkey = ~node->lkey);
	POST(node, SEND, .id = 3, .length = 8);
	EXPECT_PSNS(peer, 100, 100);
	EXPECT_NO_COMPLETION(node);

	PEER_ACK(peer, 100);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_FAILED(node, 2, UROCE_WC_LOC_PROT_ERR);
	EXPECT_FLUSHED(node, 3);
	EXPECT_SILENCE(peer);
	EXPECT_WORDS(uroce_qp_failure(node->qp), "key");
}

static void
entry_that_leaves_its_region_fails(void **state)
{
	for (int shift = -1; shift <= 1; shift += 2) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;
		const struct uroce_mr *mr = node_reg_mr(node, node->out + 8, 64, 0);

		POST(node, RDMA_WRITE, .id = 1, .local = node->out + 8 + shift, .length = 64,
		     .lkey = uroce_mr_lkey(mr), .unsignaled = true);
		EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
		EXPECT_SILENCE(peer);
	}
}

static void
send_without_credit_waits_for_packets_in_flight(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + 2, .msn = 1);
	EXPECT_DONE(node, 1, SEND);

	for (int id = 2; id <= 5; id++)
		POST(node, SEND, .id = id);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 101);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 102, .ack_req = true);
	EXPECT_SILENCE(peer);
	assert_true(node_counter(node, "credit_stalls"));

	PEER_SEND(peer, OP_ACK, 101, .syndrome = ACK_CREDITS + 2, .msn = 2);
	EXPECT_PSNS(peer, 103, 103);
	PEER_ACK(peer, 102); /* no count: credits no longer apply */
	EXPECT_PSNS(peer, 104, 104);
}

static void
send_without_credit_probes_with_one_packet(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + 0, .msn = 1);
	EXPECT_DONE(peer->node, 1, SEND);

	POST(peer->node, SEND, .id = 2, .length = 768);
	EXPECT_PACKET(peer, OP_SEND_FIRST, 101, .length = 256, .ack_req = true);
	EXPECT_SILENCE(peer);

	PEER_SEND(peer, OP_ACK, 101, .syndrome = ACK_CREDITS + 1, .msn = 1);
	EXPECT_PSNS(peer, 102, 103);
	PEER_SEND(peer, OP_ACK, 103, .syndrome = ACK_CREDITS + 0, .msn = 2);
	EXPECT_DONE(peer->node, 2, SEND);
}

static void
writes_neither_need_nor_use_credit(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + 1, .msn = 1);
	EXPECT_DONE(peer->node, 1, SEND);

	POST(peer->node, RDMA_WRITE, .length = 512);
	POST(peer->node, SEND, .length = 512);
	POST(peer->node, RDMA_WRITE, .length = 512);
	POST(peer->node, RDMA_WRITE_WITH_IMM, .length = 8);
	EXPECT_PSNS(peer, 101, 106);
}

static void
credit_codes_grow_by_halves(void **state)
{
	static const uint32_t credits[] = { 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48 };

	for (uint32_t code = 1; code < RTE_DIM(credits); code++) {
		struct peer *peer = peer_connect(state, NULL);

		POST(peer->node, SEND, .id = 1);
		EXPECT_PSNS(peer, 100, 100);
		PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + code, .msn = 1);
		EXPECT_DONE(peer->node, 1, SEND);
		for (int i = 0; i < 60; i++)
			POST(peer->node, SEND);
		EXPECT_PSNS(peer, 101, 100 + credits[code]);
	}
}

/* A responder announces new receives by repeating its last ACK with a new count. */
static void
repeated_ack_brings_new_credit(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + 1, .msn = 1);
	EXPECT_DONE(peer->node, 1, SEND);
	for (int i = 0; i < 4; i++)
		POST(peer->node, SEND);
	EXPECT_PSNS(peer, 101, 101);

	PEER_SEND(peer, OP_ACK, 100, .syndrome = ACK_CREDITS + 3, .msn = 1);
	EXPECT_PSNS(peer, 102, 103);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(send_completes_only_with_its_ack),
		SIM_TEST(long_send_is_cut_at_the_mtu),
		SIM_TEST(write_names_its_target_in_the_first_packet),
		SIM_TEST(immediate_data_rides_in_the_last_packet),
		SIM_TEST(solicited_bit_marks_only_the_packet_that_completes_a_receive),
		SIM_TEST(pad_bytes_are_sent_inside_the_icrc),
		SIM_TEST(empty_entries_are_skipped_whatever_their_key),
		SIM_TEST(inline_data_needs_no_key_and_outlives_its_buffer),
		SIM_TEST(one_ack_completes_all_that_it_covers),
		SIM_TEST(signal_all_completes_unsignaled_requests_with_the_context),
		SIM_TEST(last_packet_before_a_pause_asks_for_an_ack),
		SIM_TEST(window_fits_the_peers_ring_and_reopens_on_the_acks_it_asked_for),
		SIM_TEST(acks_for_old_or_unsent_psns_change_nothing),
		SIM_TEST(requests_cross_the_psn_wrap),
		SIM_TEST(bad_local_key_fails_in_its_turn),
		SIM_TEST(entry_that_leaves_its_region_fails),
		SIM_TEST(send_without_credit_waits_for_packets_in_flight),
		SIM_TEST(send_without_credit_probes_with_one_packet),
		SIM_TEST(writes_neither_need_nor_use_credit),
		SIM_TEST(credit_codes_grow_by_halves),
		SIM_TEST(repeated_ack_brings_new_credit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
