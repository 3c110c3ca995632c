/* SPDX-License-Identifier: BSD-3-Clause */
/* A request's id tells its opcode and its bytes. Each buffer is poisoned once it is handed back. */
#include "pipelines/stress.h"

static const enum uroce_wr_opcode opcodes[] = {
	UROCE_WR_SEND_WITH_IMM,
	UROCE_WR_RDMA_WRITE_WITH_IMM,
	UROCE_WR_RDMA_READ,
	UROCE_WR_ATOMIC_FETCH_AND_ADD,
};

enum {
	EACH = REQUESTS / RTE_DIM(opcodes),
	SLOTS = REQUESTS + RECEIVES,
};

static enum uroce_wr_opcode
opcode_of(uint32_t id)
{
	return opcodes[id % RTE_DIM(opcodes)];
}

static bool
takes_receive(uint32_t id)
{
	return opcode_of(id) < UROCE_WR_RDMA_READ;
}

static uint32_t
length_of(uint32_t id)
{
	return opcode_of(id) == UROCE_WR_ATOMIC_FETCH_AND_ADD ? 8 : 1 + id * 997 % SLOT;
}

static uint32_t
offset_of(uint32_t id)
{
	return id * 61;
}

static uint32_t
lane_of(uint32_t id)
{
	return id / 5 % LANES;
}

static bool
holds_message(const uint8_t *bytes, uint32_t id)
{
	return !memcmp(bytes, pattern + offset_of(id), length_of(id));
}

static void
post_receive(struct party *party, uint32_t slot)
{
	REQUIRE(!TRY_POST_RECV(party->far, .id = slot, .local = party->far_slots.bytes[slot],
			       .length = SLOT, .lkey = party->far_slots.key));
}

static struct slots
register_slots(struct node *node, uint8_t (*bytes)[SLOT])
{
	const size_t size = SLOTS * sizeof(*bytes);

	memset(bytes, POISON, size);
	return (struct slots){ bytes, uroce_mr_rkey(node_reg_mr(node, bytes, size, ACCESS_ALL)) };
}

void
traffic_prepare(struct party *party)
{
	static uint8_t memory[2][SLOTS][SLOT];

	party->near_slots = register_slots(party->near, memory[0]);
	party->far_slots = register_slots(party->far, memory[1]);
	store64(party->far->in, 0);
	for (uint32_t slot = REQUESTS; slot < SLOTS; slot++)
		post_receive(party, slot);
	for (uint32_t i = 0; i < LANES; i++) {
		struct qp_pair *lane = &party->lanes[i];

		lane->near = QP_ON(party->near, UROCE_ANY_PIPELINE);
		lane->far = QP_ON(party->far, i % party->far->pipelines, .srq = party->far->srq);
		connect_qps(lane->near, lane->far);
	}
}

void
traffic_post(struct guest *guest)
{
	struct party *party = guest->party;
	const uint32_t first = ADD(party->next_poster, 1) * POSTS;

	for (uint32_t id = first; id < first + POSTS; id++) {
		struct work work = {
			.id = id,
			.opcode = opcode_of(id),
			.qp = party->lanes[lane_of(id)].near,
			.local = party->near_slots.bytes[id],
			.length = length_of(id),
			.lkey = party->near_slots.key,
			.imm = id,
			.compare_add = 1,
		};
		int result;

		if (takes_receive(id)) {
			memcpy(work.local, pattern + offset_of(id), work.length);
			work.remote = (uintptr_t)party->far_slots.bytes[id];
			work.rkey = party->far_slots.key;
		} else if (work.opcode == UROCE_WR_RDMA_READ) {
			work.remote = party->near->remote_out + offset_of(id);
		}
		while ((result = try_post(party->near, &work)) == -ENOMEM)
			usleep(1);
		REQUIRE(!result);
	}
}

/* One poster's requests on one lane keep their order, whoever polls them. */
struct order {
	uint32_t next_ids[POSTERS][LANES];
};

static void
check_order(struct order *order, uint32_t id)
{
	REQUIRE(id < REQUESTS && id >= order->next_ids[id / POSTS][lane_of(id)]);
	order->next_ids[id / POSTS][lane_of(id)] = id + 1;
}

static void
take_send(struct party *party, struct order *order, const struct uroce_wc *wc)
{
	if (wc->wr_id == FOREIGN_ID)
		return;

	const uint32_t id = wc->wr_id;

	check_order(order, id);

	uint8_t *bytes = party->near_slots.bytes[id];

	REQUIRE(wc->status == UROCE_WC_SUCCESS);
	REQUIRE(wc->qp_num == uroce_qp_num(party->lanes[lane_of(id)].near));
	if (opcode_of(id) == UROCE_WR_ATOMIC_FETCH_AND_ADD)
		REQUIRE(load64(bytes) < EACH && !ADD(party->fetched[load64(bytes)], 1));
	else
		REQUIRE(holds_message(bytes, id));
	memset(bytes, POISON, length_of(id));
	ADD(party->completed[id], 1);
	ADD(party->sends_done, 1);
}

static void
take_receive(struct party *party, struct order *order, const struct uroce_wc *wc)
{
	const uint32_t id = ntohl(wc->imm_data);

	REQUIRE(wc->status == UROCE_WC_SUCCESS);
	check_order(order, id);

	uint8_t *bytes = party->far_slots.bytes[wc->opcode == UROCE_WC_RECV ? wc->wr_id : id];

	REQUIRE(wc->qp_num == uroce_qp_num(party->lanes[lane_of(id)].far));
	REQUIRE(wc->byte_len == length_of(id) && holds_message(bytes, id));
	memset(bytes, POISON, wc->byte_len);
	post_receive(party, wc->wr_id);
	ADD(party->received[id], 1);
	ADD(party->receives_done, 1);
}

static void
poll_some(struct guest *guest, struct node *node, struct order *order)
{
	struct uroce_wc wcs[8];
	const int count = uroce_poll_cq(node->cq, 1 + (int)guest_draw(guest, RTE_DIM(wcs)), wcs);

	REQUIRE(count >= 0);
	for (int i = 0; i < count; i++)
		(node == guest->party->near ? take_send : take_receive)(guest->party, order,
									&wcs[i]);
	if (!count)
		usleep(1);
}

void
traffic_poll(struct guest *guest)
{
	struct order order = { 0 };

	while (PEEK(guest->party->sends_done) < REQUESTS)
		poll_some(guest, guest->party->near, &order);
}

void
traffic_receive(struct guest *guest)
{
	struct order order = { 0 };

	while (PEEK(guest->party->receives_done) < 2 * EACH)
		poll_some(guest, guest->party->far, &order);
}

void
traffic_check(struct party *party)
{
	for (uint32_t id = 0; id < REQUESTS; id++) {
		assert_int_equal(party->completed[id], 1);
		assert_int_equal(party->received[id], takes_receive(id));
	}
	assert_int_equal(__atomic_load_n((uint64_t *)party->far->in, __ATOMIC_RELAXED), EACH);
	assert_true(is_poisoned(*party->near_slots.bytes, (size_t)SLOTS * SLOT));
	assert_true(is_poisoned(*party->far_slots.bytes, (size_t)SLOTS * SLOT));
	/* A payload that had been poisoned when the link read it would show here. */
	assert_int_equal(node_counter(party->near, "drop_bad_icrc"), 0);
	assert_int_equal(node_counter(party->far, "drop_bad_icrc"), 0);
	if (party->far->pipelines > 1)
		assert_true(node_counter(party->near, "handed_over") &&
			    node_counter(party->far, "handed_over"));
}
