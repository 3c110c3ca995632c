/* SPDX-License-Identifier: BSD-3-Clause */
/* Random T10-DIF regions move their blocks to each other over a faulty wire, as a model says. */
#include "fixture/seeds.h"
#include "fixture/tuples.h"
#include "sim/random.h"

enum {
	SEEDS = 300,
	MAX_QPS = 3,
	MAX_BLOCKS = 12,
	MAX_IMAGE = MAX_BLOCKS * (4096 + TUPLE),
	MAX_PAGES = 48,
	MAX_GAP = 9,
	/* Plain bytes that a SEND carries before and behind its blocks. */
	MAX_MARGIN = 300,
	MARGINS_AT = AREA_SIZE - 2 * MAX_MARGIN,
};

struct image {
	uint32_t length;
	uint8_t bytes[MAX_IMAGE];
};

/* A fast region whose pages lie backwards in its node's `in`, with gaps between them. */
struct end {
	struct node *node;
	struct uroce_qp *qps[MAX_QPS];
	struct uroce_dif dif; /* a layout of 0 stands for none */
	struct uroce_mr *mr;
	struct uroce_fast_reg attr;
	struct uroce_sge pages[MAX_PAGES];
	struct image memory; /* what it holds, or will */
	uint32_t completions_due;
};

static struct sim_random dice;
static struct end source, sink;
static struct image wire;
static uint32_t qp_count;
static uint32_t longest_margin;
static struct {
	uint32_t failures[UROCE_DIF_BAD_REF_TAG + 1];
	uint64_t retransmits, duplicates;
} seen;

static uint32_t
between(uint32_t low, uint32_t high)
{
	return sim_random_between(&dice, low, high);
}

static bool
one_in(uint32_t count)
{
	return between(1, count) == 1;
}

static void
open_nodes(void **state, uint64_t seed)
{
	struct world *world = world_open(state, seed);
	struct setup setup = default_setup;

	setup.link.kind = between(0, SIM_LINK_KINDS - 1);
	setup.qp.path_mtu = between(UROCE_MTU_256, UROCE_MTU_4096);
	source = (struct end){ .node = node_add(world, &setup) };
	sink = (struct end){ .node = node_add(world, &setup) };
	qp_count = between(1, MAX_QPS);
	for (uint32_t i = 0; i < qp_count; i++) {
		source.qps[i] = own_qp(source.node->pd, source.node->cq, UROCE_QPT_RC);
		sink.qps[i] = own_qp(sink.node->pd, sink.node->cq, UROCE_QPT_RC);
		qp_join(source.qps[i], sink.qps[i], &setup.qp);
	}
	sim_wire_set_faults(world->wire, &(struct sim_faults){ .loss = 0.04,
							       .duplication = 0.05,
							       .reordering = 0.05,
							       .max_hold_ns = 20 * US,
							       .latency_ns = US });
}

static struct uroce_dif
draw_settings(void)
{
	struct uroce_dif dif = { .size = sizeof(dif) };

	dif.block_size = one_in(4) ? 4096 : 512;
	for (unsigned int flag = UROCE_DIF_SKIP_GUARD; flag <= UROCE_DIF_SKIP_REF_TAG; flag <<= 1)
		dif.flags |= one_in(6) ? flag : 0;
	dif.flags |= one_in(3) ? 0 : UROCE_DIF_COUNT_REF_TAG;
	dif.ref_tag = one_in(4) ? UINT32_MAX - 1 : between(0, UINT32_MAX);
	dif.guard_seed = one_in(2) ? 0 : between(0, UINT16_MAX);
	dif.app_tag = between(0, UINT16_MAX);
	dif.app_tag_mask = one_in(2) ? UINT16_MAX : between(1, UINT16_MAX);
	return dif;
}

static enum uroce_dif_layout
draw_layout(bool wire_has_tuples)
{
	if (one_in(5))
		return 0;
	if (!wire_has_tuples)
		return UROCE_DIF_IN_MEMORY;
	return one_in(2) ? UROCE_DIF_ON_WIRE : UROCE_DIF_BOTH;
}

static void
convert(const struct uroce_dif *dif, struct image *to, const struct image *from, bool adds,
	bool strips)
{
	if (adds)
		to->length = add_tuples(dif, to->bytes, from->bytes, from->length);
	else if (strips)
		to->length = strip_tuples(dif, to->bytes, from->bytes, from->length);
	else
		*to = *from;
}

static void
flip_a_bit(struct image *image, uint32_t stride)
{
	const uint32_t start = between(0, (image->length - 1) / stride) * stride;
	const uint32_t end = RTE_MIN(start + stride, image->length);
	const uint32_t at = between(one_in(4) ? start : end - TUPLE, end - 1);

	image->bytes[at] ^= 1 << between(0, 7);
}

/* Returns the length of a block on the wire. */
static uint32_t
draw_images(void)
{
	const struct uroce_dif dif = draw_settings();
	const bool wire_has_tuples = !one_in(3);
	uint32_t length = between(1, MAX_BLOCKS) * dif.block_size;

	if (one_in(2))
		length -= one_in(4) ? dif.block_size - 1 : between(1, dif.block_size - 1);
	source.dif = sink.dif = dif;
	source.dif.layout = draw_layout(wire_has_tuples);
	sink.dif.layout = draw_layout(wire_has_tuples);
	if (source.dif.layout ? source.dif.layout != UROCE_DIF_ON_WIRE : wire_has_tuples) {
		source.memory.length = add_tuples(&dif, source.memory.bytes, pattern, length);
		if (!one_in(3))
			flip_a_bit(&source.memory, dif.block_size + TUPLE);
	} else {
		source.memory.length = length;
		memcpy(source.memory.bytes, pattern, length);
	}
	convert(&dif, &wire, &source.memory, source.dif.layout == UROCE_DIF_ON_WIRE,
		source.dif.layout == UROCE_DIF_IN_MEMORY);
	convert(&dif, &sink.memory, &wire, sink.dif.layout == UROCE_DIF_IN_MEMORY,
		sink.dif.layout == UROCE_DIF_ON_WIRE);
	return dif.block_size + (wire_has_tuples ? TUPLE : 0);
}

static void
register_end(struct end *end)
{
	uint32_t at = MARGINS_AT, count = 0;

	for (uint32_t rest = end->memory.length; rest; count++) {
		/* Some pages are tiny or empty, and some end inside a tuple. */
		const uint32_t to_tuple =
			end->dif.block_size + TUPLE / 2 -
			(end->memory.length - rest) % (end->dif.block_size + TUPLE);
		const uint32_t wish = one_in(3)	  ? between(0, 5)
				      : one_in(2) ? to_tuple
						  : between(1, 5000);
		const uint32_t length = count == MAX_PAGES - 1 ? rest : RTE_MIN(wish, rest);

		at -= length + between(1, MAX_GAP);
		end->pages[count] = (struct uroce_sge){ (uintptr_t)end->node->in + at, length,
							end->node->lkey };
		rest -= length;
	}
	end->mr = OWN(uroce_alloc_mr(end->node->pd, MAX_PAGES));
	end->attr = (struct uroce_fast_reg){
		.page_count = count,
		.pages = end->pages,
		.iova = one_in(2) ? 0 : sim_random_next(&dice) / 2,
		.access = ACCESS_ALL & ~UROCE_ACCESS_REMOTE_ATOMIC,
		.dif = end->dif.layout ? &end->dif : NULL,
	};
	EXPECT_OK(post_fast_reg(end->qps[0], 1, end->mr, &end->attr));
	EXPECT_DONE(end->node, 1, FAST_REG);
}

/* Lays the end's image out in `area` as its pages lie in `in`. */
static void
spread(const struct end *end, uint8_t *area)
{
	const uint8_t *from = end->memory.bytes;

	for (uint32_t i = 0; i < end->attr.page_count; from += end->pages[i++].length)
		memcpy(area + (end->pages[i].addr - (uintptr_t)end->node->in), from,
		       end->pages[i].length);
}

/* Two entries, cut anywhere. */
static void
name_range(const struct end *end, struct uroce_sge *sges, uint32_t offset, uint32_t length)
{
	const uint32_t cut = between(0, length);

	sges[0] = (struct uroce_sge){ end->attr.iova + offset, cut, end->attr.key };
	sges[1] = (struct uroce_sge){ end->attr.iova + offset + cut, length - cut, end->attr.key };
}

static void
post_send(uint32_t qp, uint32_t offset, uint32_t length)
{
	const uint32_t margin = between(0, MAX_MARGIN);
	struct uroce_sge from[4], to[4];

	for (int i = 0; i < 2; i++) {
		from[3 * i] = (struct uroce_sge){ (uintptr_t)source.node->out, margin,
						  source.node->lkey };
		to[3 * i] =
			(struct uroce_sge){ (uintptr_t)sink.node->in + MARGINS_AT + i * MAX_MARGIN,
					    margin, sink.node->lkey };
	}
	longest_margin = RTE_MAX(longest_margin, margin);
	name_range(&source, from + 1, offset, length);
	name_range(&sink, to + 1, offset, length);
	EXPECT_OK(uroce_post_recv(sink.qps[qp],
				  &(struct uroce_recv_wr){ .sg_list = to, .num_sge = 4 }, NULL));
	EXPECT_OK(post_signaled(
		source.qps[qp],
		(struct uroce_send_wr){ .sg_list = from, .num_sge = 4, .opcode = UROCE_WR_SEND }));
	source.completions_due++;
	sink.completions_due++;
}

static void
post_move(enum uroce_wr_opcode opcode, uint32_t qp, uint32_t offset, uint32_t length)
{
	struct end *near = opcode == UROCE_WR_RDMA_READ ? &sink : &source;
	const struct end *far = near == &sink ? &source : &sink;
	struct uroce_sge sges[2];

	if (opcode == UROCE_WR_SEND) {
		post_send(qp, offset, length);
		return;
	}
	name_range(near, sges, offset, length);
	EXPECT_OK(post_signaled(
		near->qps[qp],
		(struct uroce_send_wr){ .sg_list = sges,
					.num_sge = 2,
					.opcode = opcode,
					.wr.rdma = { far->attr.iova + offset, far->attr.key } }));
	near->completions_due++;
}

/* Each run of blocks has its own QP and opcode, and takes two messages that are cut anywhere. */
static void
post_moves(uint32_t stride)
{
	static const enum uroce_wr_opcode opcodes[] = { UROCE_WR_SEND, UROCE_WR_RDMA_WRITE,
							UROCE_WR_RDMA_READ };

	for (uint32_t offset = 0, length; offset < wire.length; offset += length) {
		const enum uroce_wr_opcode opcode = opcodes[between(0, RTE_DIM(opcodes) - 1)];
		const uint32_t qp = between(0, qp_count - 1);
		const uint32_t wish = between(1, MAX_BLOCKS / 2) * stride;

		length = RTE_MIN(wish, wire.length - offset);

		const uint32_t cut =
			between(one_in(3) && length > TUPLE ? length - TUPLE : 0, length);

		post_move(opcode, qp, offset, cut);
		post_move(opcode, qp, offset + cut, length - cut);
	}
}

static void
reap(struct end *end)
{
	for (struct uroce_wc wc; uroce_poll_cq(end->node->cq, 1, &wc) == 1; end->completions_due--)
		assert_int_equal(wc.status, UROCE_WC_SUCCESS);
}

static void
expect_end(const struct end *end, uint32_t margin, const struct image *verified)
{
	static uint8_t area[AREA_SIZE];
	const struct uroce_mr_status want =
		verified ? judge_tuples(&end->dif, verified->bytes, verified->length)
			 : (struct uroce_mr_status){ 0 };

	memset(area, BLANK, sizeof(area));
	spread(end, area);
	memcpy(area + MARGINS_AT, pattern, margin);
	memcpy(area + MARGINS_AT + MAX_MARGIN, pattern, margin);
	assert_true(!memcmp(end->node->in, area, sizeof(area)));
	seen.retransmits += node_counter(end->node, "retransmits");
	seen.duplicates += node_counter(end->node, "duplicate_requests");
	if (!end->dif.layout)
		return;
	STEP(expect_status(end->mr, want));
	assert_int_equal(node_counter(end->node, "dif_failures") > 0, want.failure > 0);
	seen.failures[want.failure]++;
}

static void
run_seed(void **state, uint64_t seed)
{
	dice = (struct sim_random){ seed };
	longest_margin = 0;
	open_nodes(state, seed);

	struct world *world = source.node->world;
	const uint32_t stride = draw_images();

	register_end(&source);
	register_end(&sink);
	spread(&source, source.node->in);
	post_moves(stride);
	while (source.completions_due || sink.completions_due) {
		assert_true(world_now_ns(world) < 10 * SECOND);
		world_step(world, world_now_ns(world) + MS);
		reap(&source);
		reap(&sink);
	}
	world_run(world, MS); /* for stray duplicates */
	expect_end(&source, 0, source.dif.layout & UROCE_DIF_IN_MEMORY ? &source.memory : NULL);
	expect_end(&sink, longest_margin, sink.dif.layout & UROCE_DIF_ON_WIRE ? &wire : NULL);
	destroy_owned();
}

static void
memory_and_reports_match_the_model(void **state)
{
	if (!seeds_run(state, run_seed))
		return;
	for (size_t i = 0; i < RTE_DIM(seen.failures); i++)
		assert_true(seen.failures[i] > 0);
	assert_true(seen.retransmits > 0 && seen.duplicates > 0);
}

static int
run_group(void)
{
	const struct CMUnitTest tests[] = { OWNING_TEST(memory_and_reports_match_the_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int
main(int argc, char **argv)
{
	return seeds_main(argc, argv, SEEDS, run_group);
}
