/* SPDX-License-Identifier: BSD-3-Clause */
/* T10-DIF against the scripted peer: bytes on the wire, reports, and refusals. */
#include "fixture/peer.h"
#include "fixture/tuples.h"

enum {
	MTU = 256,
	BLOCK = 512,
	STRIDE = BLOCK + TUPLE,
	DATA = 3 * BLOCK + 100,
	IMAGE = DATA + 4 * TUPLE,
	IOVA = 0x7001,
	APP_TAG = 0x1234,
	REF_TAG = 0x56789abc,
	OPEN_BLOCKS = 32, /* as doc/dif.md says */
	ACCESS = ACCESS_ALL & ~UROCE_ACCESS_REMOTE_ATOMIC,
};

static struct peer *peer;
static struct node *node;
static uint32_t peer_psn;
/* A fast region over the start of `in`. */
static struct uroce_mr *mr;
static struct uroce_sge pages[2];
static struct uroce_dif dif;
static struct uroce_fast_reg attr;
/* DATA bytes of the pattern, with their tuples. */
static uint8_t image[IMAGE];

static void
open_peer(void **state, enum uroce_dif_layout layout)
{
	destroy_owned();
	peer = peer_connect(state, NULL);
	node = peer->node;
	peer_psn = default_setup.qp.rq_psn;
	mr = OWN(uroce_alloc_mr(node->pd, RTE_DIM(pages)));
	dif = (struct uroce_dif){ .size = sizeof(dif),
				  .layout = layout,
				  .block_size = BLOCK,
				  .flags = UROCE_DIF_COUNT_REF_TAG,
				  .ref_tag = REF_TAG,
				  .app_tag = APP_TAG,
				  .app_tag_mask = UINT16_MAX };
	pages[0] = (struct uroce_sge){ va_of(node->in), layout == UROCE_DIF_ON_WIRE ? DATA : IMAGE,
				       node->lkey };
	attr = (struct uroce_fast_reg){
		.page_count = 1, .pages = pages, .iova = IOVA, .access = ACCESS, .dif = &dif
	};
	add_tuples(&dif, image, pattern, DATA);
}

static void
register_region(void)
{
	attr.key = 0;
	EXPECT_OK(post_fast_reg(node->qp, 9, mr, &attr));
	EXPECT_DONE(node, 9, FAST_REG);
}

static void
register_again(void)
{
	EXPECT_OK(post_invalidate(node->qp, 8, attr.key, 0));
	EXPECT_DONE(node, 8, LOCAL_INV);
	register_region();
}

static void
open_region(void **state, enum uroce_dif_layout layout)
{
	open_peer(state, layout);
	register_region();
}

static void
peer_writes(uint32_t offset, const uint8_t *bytes, uint32_t length)
{
	static const uint8_t opcodes[2][2] = { { OP_WRITE_MIDDLE, OP_WRITE_LAST },
					       { OP_WRITE_FIRST, OP_WRITE_ONLY } };

	for (uint32_t at = 0; at < length; at += MTU)
		PEER_SEND(peer, opcodes[!at][length - at <= MTU], peer_psn++, .va = IOVA + offset,
			  .rkey = attr.key, .dma_length = length, .data = bytes + at,
			  .length = RTE_MIN(length - at, (uint32_t)MTU),
			  .ack_req = length - at <= MTU);
	world_settle(node->world);
}

static void
peer_writes_acked(uint32_t offset, const uint8_t *bytes, uint32_t length)
{
	peer_writes(offset, bytes, length);
	EXPECT_PACKET(peer, OP_ACK, peer_psn - 1, .syndrome = ACK_PLAIN);
}

static void
peer_reads(uint32_t offset, uint32_t length)
{
	PEER_SEND(peer, OP_READ, peer_psn, .va = IOVA + offset, .rkey = attr.key,
		  .dma_length = length);
	peer_psn += (length + MTU - 1) / MTU;
}

static void
post_send_of(uint32_t length)
{
	POST(node, SEND, .id = 1, .local = (void *)IOVA, .length = length, .lkey = attr.key);
}

/* The next packets carry these bytes, and no more follow. */
static void
expect_on_wire(const uint8_t *bytes, uint32_t length)
{
	for (uint32_t at = 0; at < length; at += MTU) {
		const struct packet *packet = TAKE_PACKET(peer);

		assert_int_equal(packet->length, RTE_MIN(length - at, (uint32_t)MTU));
		assert_memory_equal(packet->data, bytes + at, packet->length);
	}
	EXPECT_SILENCE(peer);
}

static void
expect_in_memory(const uint8_t *bytes, uint32_t length)
{
	assert_memory_equal(node->in, bytes, length);
	for (uint32_t i = length; i < length + STRIDE; i++)
		assert_int_equal(node->in[i], BLANK);
}

/* 0xd0db is the check value of CRC-16/T10-DIF in the CRC catalogues. */
static void
guard_of_the_check_string_is_the_published_one(void **state)
{
	static const uint8_t want[] = "123456789\xd0\xdb\x12\x34\x56\x78\x9a\xbc";

	assert_int_equal(guard_by_bits(0, want, 9), 0xd0db);
	open_peer(state, UROCE_DIF_ON_WIRE);
	pages[0].length = 9;
	memcpy(node->in, want, 9);
	register_region();
	post_send_of(9 + TUPLE);
	expect_on_wire(want, 9 + TUPLE);
}

static void
tuples_are_inserted_going_out_and_again_in_a_retry(void **state)
{
	open_region(state, UROCE_DIF_ON_WIRE);
	memcpy(node->in, pattern, DATA);
	post_send_of(IMAGE);
	expect_on_wire(image, IMAGE);
	PEER_NAK(peer, 102, NAK_SEQUENCE);
	expect_on_wire(image + 2 * MTU, IMAGE - 2 * MTU);
	EXPECT_GOOD(mr);
}

static void
read_may_begin_and_end_inside_a_tuple(void **state)
{
	open_region(state, UROCE_DIF_ON_WIRE);
	memcpy(node->in, pattern, DATA);
	peer_reads(BLOCK + 1, STRIDE + 4);
	expect_on_wire(image + BLOCK + 1, STRIDE + 4);
}

static void
each_layout_converts_both_ways(void **state)
{
	for (enum uroce_dif_layout layout = UROCE_DIF_ON_WIRE; layout <= UROCE_DIF_BOTH; layout++) {
		const bool on_wire = layout != UROCE_DIF_IN_MEMORY;
		const bool in_memory = layout != UROCE_DIF_ON_WIRE;
		const uint32_t length = on_wire ? IMAGE : DATA;

		open_region(state, layout);
		peer_writes_acked(0, on_wire ? image : pattern, length);
		expect_in_memory(in_memory ? image : pattern, in_memory ? IMAGE : DATA);
		peer_reads(0, length);
		expect_on_wire(on_wire ? image : pattern, length);
		EXPECT_GOOD(mr);
		EXPECT_COUNTER(node, "dif_failures", 0);
		peer_writes(length - 1, pattern, 2);
		EXPECT_NAK(peer, peer_psn - 1, NAK_ACCESS);
		expect_in_memory(in_memory ? image : pattern, in_memory ? IMAGE : DATA);
	}
}

static void
each_bad_field_is_reported_unless_it_is_skipped(void **state)
{
	const uint32_t guard = guard_by_bits(0, pattern + 2 * BLOCK, BLOCK);
	const struct {
		uint32_t at, skip;
		enum uroce_dif_failure failure;
		uint32_t expected, actual;
	} cases[] = {
		{ AT_GUARD, UROCE_DIF_SKIP_GUARD, UROCE_DIF_BAD_GUARD, guard, guard ^ 0x100 },
		{ AT_APP_TAG, UROCE_DIF_SKIP_APP_TAG, UROCE_DIF_BAD_APP_TAG, APP_TAG, 0x1334 },
		{ AT_REF_TAG, UROCE_DIF_SKIP_REF_TAG, UROCE_DIF_BAD_REF_TAG, 0x56789abe,
		  0x57789abe },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		open_region(state, UROCE_DIF_ON_WIRE);
		image[2 * STRIDE + BLOCK + cases[i].at] ^= 1;
		peer_writes_acked(0, image, IMAGE);
		expect_in_memory(pattern, DATA);
		EXPECT_STATUS(mr, .failure = cases[i].failure, .block = 2, .offset = 2 * STRIDE,
			      .expected = cases[i].expected, .actual = cases[i].actual);
		dif.flags |= cases[i].skip;
		register_again();
		peer_writes_acked(0, image, IMAGE);
		EXPECT_GOOD(mr);
		EXPECT_COUNTER(node, "dif_failures", 1);
	}
}

static void
application_tag_is_verified_under_its_mask(void **state)
{
	open_peer(state, UROCE_DIF_BOTH);
	dif.app_tag_mask = 0xff00;
	register_region();
	put_be(image + BLOCK + AT_APP_TAG, 2, 0x12ff);
	put_be(image + STRIDE + BLOCK + AT_APP_TAG, 2, 0x9234);
	peer_writes_acked(0, image, IMAGE);
	expect_in_memory(image, IMAGE);
	EXPECT_STATUS(mr, .failure = UROCE_DIF_BAD_APP_TAG, .block = 1, .offset = STRIDE,
		      .expected = APP_TAG, .actual = 0x9234);
}

static void
escape_passes_a_bad_block_and_says_so(void **state)
{
	const struct {
		uint32_t flag, app_tag, ref_tag;
		bool escapes;
	} cases[] = {
		{ 0, UINT16_MAX, UINT32_MAX, false },
		{ UROCE_DIF_ESCAPE_APP, UINT16_MAX, 0, true },
		{ UROCE_DIF_ESCAPE_APP, UINT16_MAX - 1, UINT32_MAX, false },
		{ UROCE_DIF_ESCAPE_APP_REF, UINT16_MAX, UINT32_MAX, true },
		{ UROCE_DIF_ESCAPE_APP_REF, UINT16_MAX, 0, false },
		{ UROCE_DIF_ESCAPE_APP_REF, 0, UINT32_MAX, false },
	};
	const uint32_t guard = guard_by_bits(0, pattern, BLOCK);

	open_region(state, UROCE_DIF_ON_WIRE);
	put_be(image + BLOCK + AT_GUARD, 2, guard ^ 1);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		dif.flags = cases[i].flag;
		register_again();
		put_be(image + BLOCK + AT_APP_TAG, 2, cases[i].app_tag);
		put_be(image + BLOCK + AT_REF_TAG, 4, cases[i].ref_tag);
		peer_writes_acked(0, image, STRIDE);
		if (cases[i].escapes)
			EXPECT_STATUS(mr, .has_escaped = true);
		else
			EXPECT_STATUS(mr, .failure = UROCE_DIF_BAD_GUARD, .expected = guard,
				      .actual = guard ^ 1);
	}
}

static void
one_byte_going_out_has_its_whole_block_verified(void **state)
{
	open_region(state, UROCE_DIF_IN_MEMORY);
	memcpy(node->in, image, IMAGE);
	node->in[3 * STRIDE + 99] ^= 1;
	peer_reads(3 * BLOCK + 5, 1);
	expect_on_wire(pattern + 3 * BLOCK + 5, 1);
	EXPECT_STATUS(mr, .failure = UROCE_DIF_BAD_GUARD, .block = 3, .offset = 3 * BLOCK,
		      .expected = guard_by_bits(0, node->in + 3 * STRIDE, 100),
		      .actual = guard_by_bits(0, pattern + 3 * BLOCK, 100));
}

static void
first_failure_outlasts_later_ones_and_a_new_registration(void **state)
{
	open_region(state, UROCE_DIF_ON_WIRE);

	const uint32_t key = attr.key;

	peer_writes_acked(STRIDE, image, 2 * STRIDE);
	EXPECT_COUNTER(node, "dif_failures", 2);
	register_again();
	EXPECT_REFUSAL(uroce_check_mr(mr, &(struct uroce_mr_status){ 0 }), EINVAL, "size");
	EXPECT_STATUS(mr, .failure = UROCE_DIF_BAD_REF_TAG, .block = 1, .offset = STRIDE,
		      .expected = REF_TAG + 1, .actual = REF_TAG, .key = key);
}

static void
block_is_incomplete_until_the_rest_of_it_comes(void **state)
{
	open_region(state, UROCE_DIF_ON_WIRE);
	peer_writes_acked(0, image, STRIDE + BLOCK + 3);
	EXPECT_STATUS(mr, .failure = UROCE_DIF_INCOMPLETE, .block = 1, .offset = STRIDE);
	peer_writes_acked(STRIDE + BLOCK + 3, image + STRIDE + BLOCK + 3, TUPLE - 3);
	EXPECT_GOOD(mr);
}

static void
block_without_its_start_gets_no_tuple(void **state)
{
	open_region(state, UROCE_DIF_IN_MEMORY);
	peer_writes_acked(BLOCK + 1, pattern, BLOCK - 1);
	EXPECT_STATUS(mr, .failure = UROCE_DIF_INCOMPLETE, .block = 1, .offset = BLOCK);
	assert_memory_equal(node->in + STRIDE + 1, pattern, BLOCK - 1);
	assert_memory_equal(node->in + STRIDE + BLOCK, node->in + IMAGE, TUPLE);
	peer_writes_acked(0, pattern, 10);
	peer_writes_acked(11, pattern, BLOCK - 11);
	EXPECT_STATUS(mr, .failure = UROCE_DIF_INCOMPLETE);
	assert_memory_equal(node->in + BLOCK, node->in + IMAGE, TUPLE);
}

static void
new_registration_does_not_hide_an_incomplete_block(void **state)
{
	struct uroce_mr_status status = { .size = sizeof(status) };

	open_region(state, UROCE_DIF_BOTH);
	peer_writes_acked(2 * STRIDE, image, 1);
	attr.dif = NULL;
	register_again();
	EXPECT_OK(uroce_check_mr(mr, &status));
	assert_int_equal(status.failure, UROCE_DIF_INCOMPLETE);
	assert_int_equal(status.offset, 2 * STRIDE);
	EXPECT_REFUSAL(uroce_check_mr(mr, &status), EINVAL, "no T10-DIF");
	EXPECT_REFUSAL(uroce_check_mr(node->mrs[0], &status), EINVAL, "no T10-DIF");
	peer_writes_acked(0, pattern, IMAGE);
	expect_in_memory(pattern, IMAGE);
}

static void
one_open_block_too_many_is_reported(void **state)
{
	for (uint32_t count = OPEN_BLOCKS; count <= OPEN_BLOCKS + 1; count++) {
		open_peer(state, UROCE_DIF_IN_MEMORY);
		pages[0].length = count * STRIDE;
		register_region();
		for (uint32_t i = 0; i < count; i++)
			peer_writes_acked(i * BLOCK, pattern, 1);
		for (uint32_t i = 0; i < count; i++)
			peer_writes_acked(i * BLOCK + 1, pattern, BLOCK - 1);
		EXPECT_STATUS(mr, .failure = count > OPEN_BLOCKS ? UROCE_DIF_INCOMPLETE : 0);
	}
}

static void
block_whose_tuple_has_lost_its_page_is_not_touched(void **state)
{
	for (int reads = 0; reads < 2; reads++) {
		open_peer(state, UROCE_DIF_IN_MEMORY);

		struct uroce_mr *other =
			node_reg_mr(node, node->in + BLOCK, TUPLE, UROCE_ACCESS_LOCAL_WRITE);

		pages[0].length = BLOCK;
		pages[1] =
			(struct uroce_sge){ va_of(node->in + BLOCK), TUPLE, uroce_mr_lkey(other) };
		attr.page_count = 2;
		register_region();
		EXPECT_OK(node_dereg_mr(node, other));
		if (reads)
			peer_reads(0, 1);
		else
			peer_writes(0, pattern, 1);
		EXPECT_NAK(peer, peer_psn - 1, NAK_ACCESS);
		EXPECT_RECEIVED(node, 0);
	}
}

static void
send_past_the_wire_length_never_leaves(void **state)
{
	open_region(state, UROCE_DIF_IN_MEMORY);
	post_send_of(DATA + 1);
	EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
	EXPECT_SILENCE(peer);
}

static void
flush_is_answered_and_atomic_write_refused(void **state)
{
	open_peer(state, UROCE_DIF_ON_WIRE);
	attr.access |= UROCE_ACCESS_FLUSH_GLOBAL | UROCE_ACCESS_ZERO_BASED;
	register_region();
	EXPECT_OK(uroce_modify_qp(
		node->qp,
		&(struct uroce_qp_attr){ .qp_access_flags =
						 ACCESS_REMOTE | UROCE_ACCESS_FLUSH_GLOBAL },
		UROCE_QP_ACCESS_FLAGS));
	PEER_SEND(peer, OP_FLUSH, 500, .feth = UROCE_FLUSH_GLOBAL, .rkey = attr.key,
		  .dma_length = IMAGE);
	EXPECT_PACKET(peer, OP_RESPONSE_ONLY, 500, .syndrome = ACK_PLAIN);
	PEER_SEND(peer, OP_ATOMIC_WRITE, 501, .va = 8, .rkey = attr.key, .dma_length = 8,
		  .length = 8);
	EXPECT_NAK(peer, 501, NAK_ACCESS);
	EXPECT_WORDS(uroce_qp_failure(node->qp), "T10-DIF, which allows no atomics");
	EXPECT_RECEIVED(node, 0);
}

static void
window_cannot_bypass_the_checks(void **state)
{
	open_region(state, UROCE_DIF_BOTH);
	EXPECT_OK(post_bind(node->qp, 1, OWN(uroce_alloc_mw(node->pd, UROCE_MW_TYPE_2)),
			    UROCE_MW_TYPE_2,
			    (struct uroce_mw_bind_info){ mr, IOVA, 8, UROCE_ACCESS_REMOTE_READ }));
	EXPECT_FAILED(node, 1, UROCE_WC_MW_BIND_ERR);
}

#define EXPECT_BAD_SETTING(field, value, words) \
	do { \
		const __typeof__(field) good = field; \
\
		(field) = value; \
		EXPECT_REFUSAL(post_fast_reg(node->qp, 1, mr, &attr), EINVAL, words); \
		(field) = good; \
	} while (0)

static void
bad_setting_is_refused_at_the_call(void **state)
{
	open_peer(state, UROCE_DIF_BOTH);

	const uint32_t key = uroce_mr_rkey(mr);

	EXPECT_BAD_SETTING(dif.size, 0, "sizeof(struct uroce_dif)");
	EXPECT_BAD_SETTING(dif.layout, 0, "layout is 0");
	EXPECT_BAD_SETTING(dif.layout, 4, "layout is 4");
	EXPECT_BAD_SETTING(dif.block_size, 0, "block_size is 0");
	EXPECT_BAD_SETTING(dif.block_size, STRIDE, "without the tuple");
	EXPECT_BAD_SETTING(dif.flags, 0x41, "flags 0x40");
	EXPECT_BAD_SETTING(dif.flags, UROCE_DIF_ESCAPE_APP | UROCE_DIF_ESCAPE_APP_REF, "both");
	EXPECT_BAD_SETTING(dif.app_tag_mask, 0, "UROCE_DIF_SKIP_APP_TAG");
	EXPECT_BAD_SETTING(dif.app_tag_mask, 0x10000, "16 bits");
	EXPECT_BAD_SETTING(attr.access, ACCESS_ALL, "REMOTE_ATOMIC");
	EXPECT_BAD_SETTING(pages[0].length, STRIDE + TUPLE, "leaves 8 for the last block");
	assert_int_equal(uroce_mr_rkey(mr), key);
	EXPECT_NO_COMPLETION(node);
	register_region();
}

static void
setting_spoilt_after_the_post_fails_the_request(void **state)
{
	open_peer(state, UROCE_DIF_BOTH);
	EXPECT_OK(post_fast_reg(node->qp, 1, mr, &attr));
	dif.block_size = 0;
	EXPECT_FAILED(node, 1, UROCE_WC_MW_BIND_ERR);
	EXPECT_WORDS(uroce_qp_failure(node->qp), "changed after the post");
}

static void
wire_addresses_may_not_wrap(void **state)
{
	open_peer(state, UROCE_DIF_ON_WIRE);
	attr.iova = UINT64_MAX - DATA;
	EXPECT_OK(post_fast_reg(node->qp, 1, mr, &attr));
	EXPECT_FAILED(node, 1, UROCE_WC_MW_BIND_ERR);
}

/* What lies behind the short struct would turn T10-DIF on, if it were read. */
static void
program_with_the_shorter_struct_gets_a_region_without_dif(void **state)
{
	open_peer(state, UROCE_DIF_ON_WIRE);
	attr.size = offsetof(struct uroce_fast_reg, dif);
	attr.key = uroce_mr_rkey(mr);
	EXPECT_OK(post_signaled(node->qp, (struct uroce_send_wr){ .wr_id = 1,
								  .opcode = UROCE_WR_FAST_REG,
								  .fast_reg = { mr, &attr } }));
	EXPECT_DONE(node, 1, FAST_REG);
	peer_writes_acked(0, pattern, DATA);
	EXPECT_RECEIVED(node, DATA);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(guard_of_the_check_string_is_the_published_one),
		OWNING_TEST(tuples_are_inserted_going_out_and_again_in_a_retry),
		OWNING_TEST(read_may_begin_and_end_inside_a_tuple),
		OWNING_TEST(each_layout_converts_both_ways),
		OWNING_TEST(each_bad_field_is_reported_unless_it_is_skipped),
		OWNING_TEST(application_tag_is_verified_under_its_mask),
		OWNING_TEST(escape_passes_a_bad_block_and_says_so),
		OWNING_TEST(one_byte_going_out_has_its_whole_block_verified),
		OWNING_TEST(first_failure_outlasts_later_ones_and_a_new_registration),
		OWNING_TEST(block_is_incomplete_until_the_rest_of_it_comes),
		OWNING_TEST(block_without_its_start_gets_no_tuple),
		OWNING_TEST(new_registration_does_not_hide_an_incomplete_block),
		OWNING_TEST(one_open_block_too_many_is_reported),
		OWNING_TEST(block_whose_tuple_has_lost_its_page_is_not_touched),
		OWNING_TEST(send_past_the_wire_length_never_leaves),
		OWNING_TEST(flush_is_answered_and_atomic_write_refused),
		OWNING_TEST(window_cannot_bypass_the_checks),
		OWNING_TEST(bad_setting_is_refused_at_the_call),
		OWNING_TEST(setting_spoilt_after_the_post_fails_the_request),
		OWNING_TEST(wire_addresses_may_not_wrap),
		OWNING_TEST(program_with_the_shorter_struct_gets_a_region_without_dif),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
