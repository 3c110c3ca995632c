/* SPDX-License-Identifier: BSD-3-Clause */
/* Mangled packets, most with a good ICRC, go into a busy QP. They reach no more than keys allow. */
#include "fixture/peer.h"
#include "fixture/seeds.h"
#include "sim/random.h"

#include <inttypes.h>

enum {
	RUNS = 200,
	FRAMES = 400,
	MTU = 256,
	/* Windows in the node's `in` area, with blank bytes between them. */
	WINDOW = 1024,
	OPEN_AT = 1 * 4096,    /* the peer may do anything */
	PRIVATE_AT = 2 * 4096, /* of receives and READs; their keys cover more */
	READ_ONLY_AT = 3 * 4096,
	END = 4 * 4096,
	SECRET = 0xef, /* in no byte of the pattern */
};

struct fuzzer {
	struct peer *peer;
	struct sim_random random;
	uint32_t open_key, read_only_key;
	uint8_t message; /* the FIRST opcode of the message that is under way, if `left` */
	uint32_t left;
};

static struct {
	uint64_t qp_failures, drops, successes;
} totals;

static uint32_t
draw(struct fuzzer *fuzzer, uint32_t low, uint32_t high)
{
	return sim_random_between(&fuzzer->random, low, high);
}

/* Mostly inside the window, and otherwise close to one of its ends. */
static void
draw_target(struct fuzzer *fuzzer, struct packet *packet, uint32_t length)
{
	const bool is_open = packet->opcode != OP_READ ? draw(fuzzer, 0, 15) : draw(fuzzer, 0, 1);
	uint64_t va = va_of(fuzzer->peer->node->in) + (is_open ? OPEN_AT : READ_ONLY_AT);

	if (draw(fuzzer, 0, 3))
		va += draw(fuzzer, 0, WINDOW - length);
	else
		va += draw(fuzzer, 0, 1) * (WINDOW - length) + (uint64_t)draw(fuzzer, 0, 16) - 8;
	packet->va = packet->opcode > OP_READ ? va & ~UINT64_C(7) : va;
	packet->rkey = is_open ? fuzzer->open_key : fuzzer->read_only_key;
	packet->dma_length = length;
}

static struct packet
next_of_message(struct fuzzer *fuzzer, bool is_first)
{
	const bool is_last = fuzzer->left <= MTU;
	const uint8_t middle = is_last ? OP_SEND_LAST : OP_SEND_MIDDLE;
	const uint8_t first = is_last ? OP_SEND_ONLY : OP_SEND_FIRST;
	const struct packet packet = {
		.opcode = fuzzer->message + (is_first ? first : middle) + draw(fuzzer, 0, is_last),
		.length = is_last ? fuzzer->left : MTU,
	};

	fuzzer->left -= packet.length;
	return packet;
}

static struct packet
draw_request(struct fuzzer *fuzzer)
{
	static const uint8_t kinds[] = { OP_SEND_FIRST, OP_WRITE_FIRST, OP_WRITE_FIRST,
					 OP_READ,	OP_FETCH_ADD,	OP_COMPARE_SWAP };
	struct packet packet = { .opcode = kinds[draw(fuzzer, 0, RTE_DIM(kinds) - 1)] };
	const uint32_t length = packet.opcode > OP_READ ? 8 : draw(fuzzer, 0, WINDOW);

	if (fuzzer->left)
		return next_of_message(fuzzer, false);
	if (packet.opcode < OP_READ) {
		fuzzer->message = packet.opcode;
		fuzzer->left = length;
		packet = next_of_message(fuzzer, true);
	}
	draw_target(fuzzer, &packet, length);
	return packet;
}

static struct packet
draw_packet(struct fuzzer *fuzzer)
{
	struct uroce_qp_attr now;
	struct packet packet;

	EXPECT_OK(uroce_query_qp(fuzzer->peer->node->qp, &now, UROCE_QP_SQ_PSN | UROCE_QP_RQ_PSN));
	if (draw(fuzzer, 0, 2)) {
		packet = draw_request(fuzzer);
		packet.psn = now.rq_psn - (draw(fuzzer, 0, 7) ? 0 : draw(fuzzer, 1, 6));
	} else {
		packet = (struct packet){
			.opcode = draw(fuzzer, OP_RESPONSE_FIRST, OP_ATOMIC_ACK),
			.psn = draw(fuzzer, 99, now.sq_psn),
			.syndrome = draw(fuzzer, 0, 3) ? ACK_PLAIN : draw(fuzzer, 0, 255),
		};
		packet.length = packet.opcode < OP_ACK ? MTU : 0;
	}
	packet.ack_req = draw(fuzzer, 0, 1);
	return packet;
}

static void
mangle(struct fuzzer *fuzzer, struct frame *frame)
{
	const uint32_t old_length = frame->length;
	uint8_t *byte =
		&frame->bytes[draw(fuzzer, draw(fuzzer, 0, 3) ? AT_BTH : 0, AT_BTH_END + 28)];

	switch (draw(fuzzer, 0, 5)) {
	case 0:
		frame->length = draw(fuzzer, 0, frame->length);
		break;
	case 1:
		frame->length +=
			draw(fuzzer, 0, 1) ? 4 * draw(fuzzer, 1, 4) : draw(fuzzer, 1, 4400);
		frame->length = RTE_MIN(frame->length, (uint32_t)SIM_MAX_FRAME);
		memcpy(frame->bytes + old_length, pattern, frame->length - old_length);
		break;
	case 2:
		frame->bytes[AT_BTH] = draw(fuzzer, 0, draw(fuzzer, 0, 1) ? 0x1f : 0xff);
		break;
	case 3:
		*byte ^= 1 << draw(fuzzer, 0, 7);
		break;
	default:
		*byte = draw(fuzzer, 0, 1) ? 0xff * draw(fuzzer, 0, 1) : draw(fuzzer, 0, 255);
	}
	if (frame->length != old_length && draw(fuzzer, 0, 3))
		frame_fit_lengths(frame);
}

static void
send_frame(struct fuzzer *fuzzer)
{
	const struct packet packet = draw_packet(fuzzer);
	struct peer *peer = fuzzer->peer;
	struct frame frame = { 0 };

	if (draw(fuzzer, 0, 30))
		peer_build(peer, &frame, &packet);
	else
		frame_build_icmp(&frame, &peer->route, ICMP_ECHO_REPLY, pattern, packet.length);
	if (!draw(fuzzer, 0, 2)) {
		for (uint32_t count = draw(fuzzer, 1, 2); count; count--)
			mangle(fuzzer, &frame);
		if (draw(fuzzer, 0, 7))
			frame_seal(&frame);
	}
	peer_inject(peer, &frame);
}

static void
restart(struct fuzzer *fuzzer)
{
	struct node *node = fuzzer->peer->node;
	uint8_t *private = node->in + PRIVATE_AT;

	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RESET));
	peer_join(fuzzer->peer, node->qp, NULL);
	fuzzer->left = 0;
	for (uint32_t count = draw(fuzzer, 0, 8); count; count--)
		POST_RECV(node, .local = private, .length = WINDOW);
	for (uint32_t count = draw(fuzzer, 0, 2); count; count--) {
		POST(node, RDMA_READ, .local = private + MTU, .length = WINDOW - MTU);
		POST(node, SEND, .length = 2 * MTU);
		POST(node, ATOMIC_FETCH_AND_ADD, .local = private + WINDOW - 8);
	}
}

/* All that the node says must be well-formed, and show nothing from outside the windows. */
static void
check_output(struct fuzzer *fuzzer)
{
	static const uint8_t secret[] = { SECRET, SECRET, SECRET, SECRET };
	struct peer *peer = fuzzer->peer;
	struct uroce_wc wc;

	while (peer_backlog(peer)) {
		const struct packet *got = TAKE_PACKET(peer);

		assert_null(memmem(got->data, got->length, secret, sizeof(secret)));
		assert_null(memmem(&got->original, sizeof(got->original), secret, sizeof(secret)));
	}
	while (uroce_poll_cq(peer->node->cq, 1, &wc) == 1)
		totals.successes += wc.status == UROCE_WC_SUCCESS;
}

static void
check_memory(const struct node *node)
{
	assert_true(!memcmp(node->out, pattern, AREA_SIZE));
	assert_memory_equal(node->in + READ_ONLY_AT, pattern, WINDOW);
	for (uint32_t at = 0; at < AREA_SIZE; at++) {
		const bool is_window = at >= OPEN_AT && at < END && at % 4096 < WINDOW;

		CHECK(is_window || node->in[at] == SECRET, "byte %u has changed", at);
	}
}

static void
run_seed(void **state, uint64_t seed)
{
	struct fuzzer fuzzer = { .peer = peer_open(state, NULL), .random = { seed } };
	struct node *node = fuzzer.peer->node;

	memset(node->in, SECRET, AREA_SIZE);
	for (uint32_t at = OPEN_AT; at < END; at += 4096)
		memcpy(node->in + at, pattern, WINDOW);
	fuzzer.open_key = uroce_mr_rkey(node_reg_mr(node, node->in + OPEN_AT, WINDOW, ACCESS_ALL));
	fuzzer.read_only_key =
		uroce_mr_rkey(node_reg_mr(node, node->in + READ_ONLY_AT, WINDOW,
					  UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_READ));

	for (int i = 0; i < FRAMES; i++) {
		if (state_of(node->qp) != UROCE_QPS_RTS)
			restart(&fuzzer);
		send_frame(&fuzzer);
		if (!draw(&fuzzer, 0, 40))
			world_run(node->world, TIMEOUT_NS);
		if (draw(&fuzzer, 0, 7))
			check_output(&fuzzer);
	}
	check_output(&fuzzer);
	check_memory(node);
	totals.qp_failures += node_counter(node, "qp_failures");
	totals.drops += node_drops(node);
}

static void
mangled_packets_stay_within_their_keys(void **state)
{
	if (!seeds_run(state, run_seed))
		return;
	print_message("%" PRIu64 " drops, %" PRIu64 " failed QPs, %" PRIu64 " good completions\n",
		      totals.drops, totals.qp_failures, totals.successes);
	assert_true(totals.drops > RUNS && totals.qp_failures > RUNS && totals.successes > RUNS);
}

static int
run_group(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(mangled_packets_stay_within_their_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int
main(int argc, char **argv)
{
	return seeds_main(argc, argv, RUNS, run_group);
}
