/* SPDX-License-Identifier: BSD-3-Clause */
/* Each opcode on each transport: carried out where the standard allows it, and else refused. */
#include "fixture/frame.h"
#include "fixture/keys.h"

enum {
	MTU = 256,
	LINK_MTU = 400, /* which makes MTU the largest datagram too */
	GAP = 24,	/* between the entries of a list */
	IMM = 0x1a2b3c4d,
	FAST_IOVA = 0x70001,
	ACCESS = ACCESS_REMOTE | UROCE_ACCESS_FLUSH_GLOBAL,
	RELIABLE = 1 << UROCE_QPT_RC | 1 << UROCE_QPT_XRC_SEND,
	CONNECTED = RELIABLE | 1 << UROCE_QPT_UC,
	ANY = CONNECTED | 1 << UROCE_QPT_UD,
};

static const struct transport {
	enum uroce_qp_type type;
	bool has_srq;
	uint8_t via;
} transports[] = {
	{ UROCE_QPT_RC, false, VIA_RC },       { UROCE_QPT_RC, true, VIA_RC },
	{ UROCE_QPT_UC, false, VIA_UC },       { UROCE_QPT_UC, true, VIA_UC },
	{ UROCE_QPT_UD, false, VIA_UD },       { UROCE_QPT_UD, true, VIA_UD },
	{ UROCE_QPT_XRC_SEND, true, VIA_XRC },
};

static const uint32_t lengths[] = {
	0, 1, 2, 3, 4, 5, MTU - 1, MTU, MTU + 1, 2 * MTU - 1, 2 * MTU, 2 * MTU + 1, 33 * MTU + 2,
};

/* Where a list's first entry ends, if the message is that long. */
static const uint32_t cuts[] = { 0, 1, UROCE_GRH_SIZE, MTU - 1, MTU, MTU + 1 };

struct trial {
	const struct transport *transport;
	const struct row *row;
	struct node *near, *far;
	struct uroce_mr *near_fast, *far_fast;
	uint32_t length, cut, far_cut;
	unsigned int flags;
	struct uroce_send_wr wr;
	struct uroce_sge list[3];
	uint8_t near_image[AREA_SIZE], far_image[AREA_SIZE]; /* what each `in` must become */
	uint32_t packets;
	uint8_t last_opcode;
};

struct row {
	enum uroce_wr_opcode opcode;
	enum uroce_wc_opcode completion;
	unsigned int types;
	void (*run)(struct trial *trial);
	bool is_sized;
	uint8_t only, last; /* how it ends on the wire, as one packet and as several */
};

static bool
watch_requests(void *context, const struct link *from, const uint8_t *bytes, uint32_t length)
{
	struct trial *trial = context;

	if (from == trial->near->link && length > AT_BTH_END + 3 && bytes[AT_IP] == 0x45) {
		trial->packets++;
		trial->last_opcode = bytes[AT_BTH];
	}
	return true;
}

/* Two entries with a gap, and an empty one between them. */
static void
split(struct uroce_sge *list, uint64_t addr, uint32_t lkey, uint32_t length, uint32_t cut)
{
	cut = RTE_MIN(cut, length);
	list[0] = (struct uroce_sge){ addr, cut, lkey };
	list[1] = (struct uroce_sge){ 0 };
	list[2] = (struct uroce_sge){ addr + cut + GAP, length - cut, lkey };
}

static uint32_t
past_gap(uint32_t offset, uint32_t cut)
{
	return offset < cut ? offset : offset + GAP;
}

static void
use_list(struct trial *trial, const uint8_t *area)
{
	split(trial->list, (uintptr_t)area, trial->near->lkey, trial->length, trial->cut);
	trial->wr.sg_list = trial->list;
	trial->wr.num_sge = RTE_DIM(trial->list);
}

static void
post(struct trial *trial, uint32_t byte_len)
{
	const struct uroce_wc want = {
		.wr_id = 1,
		.opcode = trial->row->completion,
		.byte_len = byte_len,
	};

	trial->packets = 0;
	EXPECT_OK(post_signaled(trial->near->qp, trial->wr));
	STEP(expect_completion(trial->near, &want));
}

static void
expect_wire(struct trial *trial, uint32_t packets)
{
	step_begin(__FILE__, __LINE__);
	CHECK_EQUAL(trial->packets, packets);
	CHECK_EQUAL(trial->last_opcode,
		    trial->transport->via | (packets > 1 ? trial->row->last : trial->row->only));
}

static void
post_data(struct trial *trial)
{
	use_list(trial, trial->near->out);
	post(trial, 0);
	expect_wire(trial, trial->length ? (trial->length + MTU - 1) / MTU : 1);
}

static void
post_receive(struct trial *trial, uint32_t length)
{
	struct node *far = trial->far;
	struct uroce_sge list[3];
	const struct uroce_recv_wr wr = { .wr_id = 2, .sg_list = list, .num_sge = RTE_DIM(list) };

	split(list, (uintptr_t)far->in, far->lkey, length, trial->far_cut);
	EXPECT_OK(far->srq ? uroce_post_srq_recv(far->srq, &wr, NULL)
			   : uroce_post_recv(far->qp, &wr, NULL));
}

/* Fails if the region is valid already. The target of XRC borrows a QP that can send. */
static uint32_t
register_fast(struct node *node, struct uroce_mr *mr)
{
	const struct uroce_sge page = { (uintptr_t)node->in, AREA_SIZE, node->lkey };
	struct uroce_fast_reg attr = {
		.page_count = 1,
		.pages = &page,
		.iova = FAST_IOVA,
		.access = ACCESS_ALL,
	};
	struct uroce_qp *qp = type_of(node->qp) == UROCE_QPT_XRC_RECV ? node->qps[1] : node->qp;

	EXPECT_OK(post_fast_reg(qp, 3, mr, &attr));
	EXPECT_DONE(node, 3, FAST_REG);
	return uroce_mr_rkey(mr);
}

static void
try_send(struct trial *trial)
{
	const uint32_t grh = trial->transport->type == UROCE_QPT_UD ? UROCE_GRH_SIZE : 0;
	unsigned int flags = grh ? UROCE_WC_GRH : 0;
	struct uroce_wc wc;

	if (trial->wr.opcode == UROCE_WR_SEND_WITH_INV) {
		trial->wr.invalidate_rkey = register_fast(trial->far, trial->far_fast);
		flags |= UROCE_WC_WITH_INV;
	} else if (trial->wr.opcode == UROCE_WR_SEND_WITH_IMM) {
		flags |= UROCE_WC_WITH_IMM;
	}
	post_receive(trial, grh + trial->length);
	post_data(trial);
	wc = EXPECT_DONE(trial->far, 2, RECV, .byte_len = grh + trial->length, .wc_flags = flags,
			 .imm_data = IMM);
	assert_int_equal(wc.src_qp, uroce_qp_num(trial->near->qp));
	if (flags & UROCE_WC_WITH_INV)
		assert_int_equal(wc.invalidated_rkey, trial->wr.invalidate_rkey);
	for (uint32_t i = 0; i < grh + trial->length; i++) {
		const uint32_t at = past_gap(i, trial->far_cut);

		trial->far_image[at] =
			i < grh ? trial->far->in[at] : pattern[past_gap(i - grh, trial->cut)];
	}
}

static void
try_write(struct trial *trial)
{
	const bool has_imm = trial->wr.opcode == UROCE_WR_RDMA_WRITE_WITH_IMM;

	trial->wr.wr.rdma.remote_addr += trial->far_cut;
	if (has_imm)
		post_receive(trial, 0);
	post_data(trial);
	if (has_imm)
		EXPECT_DONE(trial->far, 2, RECV_RDMA_WITH_IMM, .byte_len = trial->length,
			    .wc_flags = UROCE_WC_WITH_IMM, .imm_data = IMM);
	for (uint32_t i = 0; i < trial->length; i++)
		trial->far_image[trial->far_cut + i] = pattern[past_gap(i, trial->cut)];
}

static void
try_read(struct trial *trial)
{
	use_list(trial, trial->near->in);
	if (trial->wr.opcode == UROCE_WR_RDMA_READ_WITH_INV)
		split(trial->list, FAST_IOVA, register_fast(trial->near, trial->near_fast),
		      trial->length, trial->cut);
	trial->wr.wr.rdma.remote_addr = trial->near->remote_out + trial->far_cut;
	post(trial, trial->length);
	assert_int_equal(trial->last_opcode, trial->transport->via | OP_READ);
	for (uint32_t i = 0; i < trial->length; i++)
		trial->near_image[past_gap(i, trial->cut)] = pattern[trial->far_cut + i];
}

static void
try_atomic(struct trial *trial)
{
	const uint64_t old = load64(pattern), operand = load64(pattern + 8);
	const bool adds = trial->wr.opcode == UROCE_WR_ATOMIC_FETCH_AND_ADD;

	trial->length = sizeof(old);
	use_list(trial, trial->near->in);
	store64(trial->far->in, old);
	trial->wr.wr.atomic.compare_add = adds ? operand : old;
	trial->wr.wr.atomic.swap = operand;
	trial->wr.wr.atomic.rkey = trial->near->remote_key;
	post(trial, sizeof(old));
	expect_wire(trial, 1);
	store64(trial->far_image, adds ? old + operand : operand);
	for (uint32_t i = 0; i < sizeof(old); i++)
		trial->near_image[past_gap(i, trial->cut)] = pattern[i];
}

static void
try_atomic_write(struct trial *trial)
{
	trial->wr.wr.atomic_write.value = load64(pattern);
	post(trial, 0);
	expect_wire(trial, 1);
	store64(trial->far_image, load64(pattern));
}

static void
try_flush(struct trial *trial)
{
	trial->wr.wr.flush.length = trial->length;
	trial->wr.wr.flush.type = UROCE_FLUSH_GLOBAL;
	trial->wr.wr.flush.level = trial->cut ? UROCE_FLUSH_RANGE : UROCE_FLUSH_MR;
	post(trial, 0);
	expect_wire(trial, 1);
}

/* The next round's registration or bind would fail if this invalidation did nothing. */
static void
invalidate(struct trial *trial, uint32_t key)
{
	EXPECT_OK(post_invalidate(trial->near->qp, 4, key, 0));
	EXPECT_DONE(trial->near, 4, LOCAL_INV);
}

static void
try_fast_region(struct trial *trial)
{
	invalidate(trial, register_fast(trial->near, trial->near_fast));
}

static void
try_window(struct trial *trial)
{
	struct node *near = trial->near;
	struct uroce_mw *mw = OWN(uroce_alloc_mw(near->pd, UROCE_MW_TYPE_2));
	const struct uroce_mw_bind_info info = { near->mrs[1], (uintptr_t)near->in, 8,
						 UROCE_ACCESS_REMOTE_WRITE };

	for (int round = 0; round < 2; round++) {
		EXPECT_OK(post_bind(near->qp, 1, mw, UROCE_MW_TYPE_2, info));
		EXPECT_DONE(near, 1, BIND_MW);
		invalidate(trial, uroce_mw_rkey(mw));
	}
	EXPECT_OK(destroy(mw));
}

/* clang-format off */
#define ROW(op, completion, ...) { UROCE_WR_##op, UROCE_WC_##completion, __VA_ARGS__ }
/* clang-format on */

static const struct row rows[] = {
	ROW(SEND, SEND, ANY, try_send, true, OP_SEND_ONLY, OP_SEND_LAST),
	ROW(SEND_WITH_IMM, SEND, ANY, try_send, true, OP_SEND_ONLY_IMM, OP_SEND_LAST_IMM),
	ROW(SEND_WITH_INV, SEND, RELIABLE, try_send, true, OP_SEND_ONLY_INV, OP_SEND_LAST_INV),
	ROW(RDMA_WRITE, RDMA_WRITE, CONNECTED, try_write, true, OP_WRITE_ONLY, OP_WRITE_LAST),
	ROW(RDMA_WRITE_WITH_IMM, RDMA_WRITE, CONNECTED, try_write, true, OP_WRITE_ONLY_IMM,
	    OP_WRITE_LAST_IMM),
	ROW(RDMA_READ, RDMA_READ, RELIABLE, try_read, true, 0, 0),
	ROW(RDMA_READ_WITH_INV, RDMA_READ, RELIABLE, try_read, true, 0, 0),
	ROW(ATOMIC_CMP_AND_SWP, COMP_SWAP, RELIABLE, try_atomic, false, OP_COMPARE_SWAP, 0),
	ROW(ATOMIC_FETCH_AND_ADD, FETCH_ADD, RELIABLE, try_atomic, false, OP_FETCH_ADD, 0),
	ROW(ATOMIC_WRITE, ATOMIC_WRITE, RELIABLE, try_atomic_write, false, OP_ATOMIC_WRITE, 0),
	ROW(FLUSH, FLUSH, RELIABLE, try_flush, true, OP_FLUSH, 0),
	ROW(FAST_REG, FAST_REG, CONNECTED, try_fast_region, false, 0, 0),
	ROW(LOCAL_INV, LOCAL_INV, CONNECTED, try_fast_region, false, 0, 0),
	ROW(BIND_MW, BIND_MW, CONNECTED, try_window, false, 0, 0),
};

static struct trial *
open_trial(void **state, const struct transport *transport)
{
	static struct trial trial;
	struct setup setup = setup_of(transport->type, transport->has_srq);
	const unsigned int access = ACCESS | UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND;
	struct world *world;

	destroy_owned();
	setup.link.ip_mtu = LINK_MTU;
	setup.init.cap.max_inline_data = 2 * MTU + 1;
	setup.qp.qp_access_flags = ACCESS;
	world = world_open_pair(state, &setup);
	trial.transport = transport;
	trial.near = &world->nodes[0];
	trial.far = &world->nodes[1];
	trial.near_fast = OWN(uroce_alloc_mr(trial.near->pd, 1));
	trial.far_fast = OWN(uroce_alloc_mr(trial.far->pd, 1));
	node_reg_mr(trial.near, trial.near->in, AREA_SIZE, access);
	trial.near->remote_key = uroce_mr_rkey(
		node_reg_mr(trial.far, trial.far->out, 2 * (size_t)AREA_SIZE, access));
	node_create_qp(trial.far, NULL);
	connect_qps(trial.far->qps[1], trial.far->qps[1]);
	sim_wire_set_tap(world->wire, watch_requests, &trial);
	return &trial;
}

static void
begin_request(struct trial *trial, enum uroce_wr_opcode opcode)
{
	const struct node *near = trial->near;

	trial->wr = (struct uroce_send_wr){
		.wr_id = 1,
		.opcode = opcode,
		.send_flags = trial->flags,
		.imm_data = htonl(IMM),
		.wr.rdma = { near->remote_in, near->remote_key },
		.qp_type.xrc.remote_srqn = near->remote_srqn,
	};
	if (near->ah) {
		trial->wr.wr.ud.ah = near->ah;
		trial->wr.wr.ud.remote_qpn = near->remote_qpn;
		trial->wr.wr.ud.remote_qkey = QKEY;
	}
}

static void
run_trial(struct trial *trial)
{
	uint8_t *const areas[] = { trial->near->in, trial->far->in, trial->near_image,
				   trial->far_image };

	for (size_t i = 0; i < RTE_DIM(areas); i++)
		memset(areas[i], BLANK, AREA_SIZE);
	begin_request(trial, trial->row->opcode);
	trial->row->run(trial);
	EXPECT_NO_COMPLETION(trial->near);
	EXPECT_NO_COMPLETION(trial->far);
	CHECK(!memcmp(trial->near->in, trial->near_image, AREA_SIZE) &&
		      !memcmp(trial->far->in, trial->far_image, AREA_SIZE),
	      "opcode %d on type %d left wrong bytes: %u of them, cut at %u and %u",
	      trial->row->opcode, trial->transport->type, trial->length, trial->cut,
	      trial->far_cut);
}

static void
run_sizes(struct trial *trial)
{
	const bool can_be_inline = trial->row->completion <= UROCE_WC_RDMA_WRITE;

	for (size_t i = 0; i < (trial->row->is_sized ? RTE_DIM(lengths) : 1); i++) {
		if (trial->near->ah && lengths[i] > MTU)
			break;
		for (size_t j = 0; j < 2 * RTE_DIM(cuts); j++) {
			const bool is_inline = j % 2 && can_be_inline && lengths[i] <= 2 * MTU + 1;

			trial->length = lengths[i];
			trial->cut = cuts[j / 2];
			trial->far_cut = cuts[(j / 2 + j % 2 * (i + 1)) % RTE_DIM(cuts)];
			trial->flags = is_inline ? UROCE_SEND_INLINE : 0;
			run_trial(trial);
		}
	}
}

static void
each_opcode_works_on_each_transport_that_has_it(void **state)
{
	for (size_t i = 0; i < RTE_DIM(transports); i++) {
		struct trial *trial = open_trial(state, &transports[i]);

		for (trial->row = rows; trial->row < rows + RTE_DIM(rows); trial->row++)
			if (trial->row->types >> transports[i].type & 1)
				run_sizes(trial);
		assert_int_equal(node_drops(trial->near) + node_drops(trial->far), 0);
		EXPECT_COUNTER(trial->near, "retransmits", 0);
	}
}

static bool
is_allowed(uint32_t opcode, enum uroce_qp_type type)
{
	for (size_t i = 0; i < RTE_DIM(rows); i++)
		if (rows[i].opcode == opcode)
			return rows[i].types >> type & 1;
	return false;
}

static void
every_other_opcode_is_refused_at_the_call(void **state)
{
	for (size_t i = 0; i < RTE_DIM(transports); i++) {
		struct trial *trial = open_trial(state, &transports[i]);

		trial->flags = trial->packets = 0;
		for (int opcode = -2; opcode < 0x210; opcode++) {
			const struct uroce_send_wr *bad_wr = NULL;

			if (is_allowed(opcode, transports[i].type))
				continue;
			begin_request(trial, opcode);
			EXPECT_REFUSAL(uroce_post_send(trial->near->qp, &trial->wr, &bad_wr),
				       EINVAL, "opcode");
			assert_ptr_equal(bad_wr, &trial->wr);
		}
		EXPECT_NO_COMPLETION(trial->near);
		assert_int_equal(trial->packets, 0);
		assert_int_equal(state_of(trial->near->qp), UROCE_QPS_RTS);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(each_opcode_works_on_each_transport_that_has_it),
		OWNING_TEST(every_other_opcode_is_refused_at_the_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
