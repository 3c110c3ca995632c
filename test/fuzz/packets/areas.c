/* SPDX-License-Identifier: BSD-3-Clause */
#include "packets/areas.h"

#include <sanitizer/asan_interface.h>

enum {
	STRIDE = 3072,
	AREAS = KEYS + BUFFERS,
	/* The first piece of a fast region. A gap follows it. */
	PIECE = 1000,
	GAP = 24,
	DIF_BLOCK = 512,
	REMOTE_RIGHTS = ACCESS_REMOTE | UROCE_ACCESS_FLUSH_GLOBAL,
	ALL_RIGHTS = REMOTE_RIGHTS | UROCE_ACCESS_LOCAL_WRITE,
};

/* The first row is only a margin. */
static _Alignas(64) uint8_t memory[1 + AREAS][STRIDE];
static uint8_t secrets[STRIDE];

static struct area {
	uint32_t open_length; /* 0 while it is closed */
	bool is_read_only;
	struct remote_range range;
	void *object; /* behind its key */
} areas[AREAS];

static struct uroce_mr *backing;

bool
has_secrets(const void *bytes, size_t length, size_t count)
{
	const uint8_t *at = bytes;
	size_t run = 0;

	for (size_t i = 0; i < length && run < count; i++)
		run = at[i] == SECRET ? run + 1 : 0;
	return run == count;
}

static uint8_t *
bytes_of(unsigned int area)
{
	return memory[1 + area];
}

static void
expect_untouched(const uint8_t *bytes, size_t length)
{
	ASAN_UNPOISON_MEMORY_REGION(bytes, length);
	CHECK(!memcmp(bytes, secrets, length), "closed memory has changed near byte %td",
	      bytes - memory[0]);
}

static void
open_area(unsigned int area, uint32_t length, bool has_pattern)
{
	expect_untouched(bytes_of(area), STRIDE);
	ASAN_POISON_MEMORY_REGION(bytes_of(area) + length, STRIDE - length);
	areas[area].open_length = length;
	if (has_pattern)
		memcpy(bytes_of(area), pattern, length);
}

static void
close_area(unsigned int area)
{
	uint8_t *bytes = bytes_of(area);
	const uint32_t length = areas[area].open_length;

	ASAN_UNPOISON_MEMORY_REGION(bytes, STRIDE);
	if (length && (area == KEY_FAST || area == KEY_FAST_DIF))
		expect_untouched(bytes + PIECE, GAP);
	CHECK(!areas[area].is_read_only || !memcmp(bytes, pattern, length),
	      "memory that may only be read has changed");
	memset(bytes, SECRET, length);
	areas[area].open_length = 0;
	ASAN_POISON_MEMORY_REGION(bytes, STRIDE);
}

static void
note_key(enum key key, void *object, uint32_t rkey, uint64_t va, uint32_t length)
{
	areas[key].object = object;
	areas[key].range = (struct remote_range){ va, rkey, length };
}

static void
add_region(enum key key, struct uroce_pd *pd, unsigned int access)
{
	struct uroce_mr *mr = OWN(uroce_reg_mr(pd, bytes_of(key), AREA_ROOM, access));

	note_key(key, mr, uroce_mr_rkey(mr), (uintptr_t)bytes_of(key), AREA_ROOM);
}

static void
add_window(struct node *node, enum key key, struct uroce_qp *qp, enum uroce_mw_type type)
{
	struct uroce_mw *mw = OWN(uroce_alloc_mw(node->pd, type));
	const bool is_zero_based = type == UROCE_MW_TYPE_2;
	const struct uroce_mw_bind_info info = {
		backing, (uintptr_t)bytes_of(key), AREA_ROOM,
		REMOTE_RIGHTS | (is_zero_based ? UROCE_ACCESS_ZERO_BASED : 0)
	};

	EXPECT_OK(post_bind(qp, 0, mw, type, info));
	EXPECT_DONE(node, 0, BIND_MW);
	note_key(key, mw, uroce_mw_rkey(mw), is_zero_based ? 0 : info.addr, AREA_ROOM);
}

/* Its addresses end where they would wrap. */
static void
add_fast_region(struct node *node, enum key key, struct uroce_qp *qp, const struct uroce_dif *dif)
{
	const uint32_t with_tuples = 4 * (DIF_BLOCK + UROCE_DIF_TUPLE_SIZE);
	const uint32_t in_memory =
		dif && dif->layout != UROCE_DIF_ON_WIRE ? with_tuples : 4 * DIF_BLOCK;
	const uint32_t on_wire =
		dif && dif->layout != UROCE_DIF_IN_MEMORY ? with_tuples : 4 * DIF_BLOCK;
	uint8_t *bytes = bytes_of(key);
	const struct uroce_sge pages[] = {
		{ (uintptr_t)bytes + PIECE + GAP, in_memory - PIECE, uroce_mr_lkey(backing) },
		{ (uintptr_t)bytes, PIECE, uroce_mr_lkey(backing) },
	};
	struct uroce_mr *mr = OWN(uroce_alloc_mr(node->pd, RTE_DIM(pages)));
	struct uroce_fast_reg attr = {
		.page_count = RTE_DIM(pages),
		.pages = pages,
		.iova = -(uint64_t)on_wire,
		.access = dif ? ACCESS_ALL & ~UROCE_ACCESS_REMOTE_ATOMIC : ALL_RIGHTS,
		.dif = dif,
	};

	open_area(key, in_memory + GAP, true);
	memset(bytes + PIECE, SECRET, GAP);
	ASAN_POISON_MEMORY_REGION(bytes + PIECE, GAP);
	EXPECT_OK(post_fast_reg(qp, 0, mr, &attr));
	EXPECT_DONE(node, 0, FAST_REG);
	note_key(key, mr, uroce_mr_rkey(mr), attr.iova, on_wire);
}

static void
add_windows(struct node *node, struct uroce_qp *other_qp)
{
	const enum uroce_qp_type type = type_of(node->qp);
	const bool can_bind = type == UROCE_QPT_RC || type == UROCE_QPT_UC;

	add_window(node, KEY_WINDOW_1, other_qp, UROCE_MW_TYPE_1);
	open_area(KEY_WINDOW_1, AREA_ROOM, true);
	add_window(node, KEY_OF_OTHER_QP, other_qp, UROCE_MW_TYPE_2);
	add_window(node, KEY_WINDOW_2, can_bind ? node->qp : other_qp, UROCE_MW_TYPE_2);
	if (can_bind)
		open_area(KEY_WINDOW_2, AREA_ROOM, true);
}

void
areas_open(struct node *node, struct uroce_qp *other_qp, enum uroce_dif_layout layout)
{
	const struct uroce_dif dif = { .size = sizeof(dif),
				       .layout = layout,
				       .block_size = DIF_BLOCK,
				       .flags = UROCE_DIF_COUNT_REF_TAG,
				       .app_tag_mask = UINT16_MAX };

	memset(secrets, SECRET, sizeof(secrets));
	memset(areas, 0, sizeof(areas));
	memset(memory, SECRET, sizeof(memory));
	ASAN_POISON_MEMORY_REGION(memory, sizeof(memory));
	EXPECT_OK(node_dereg_mr(node, node->mrs[0])); /* the fixture's, which allows everything */

	backing = OWN(uroce_reg_mr(node->pd, memory, sizeof(memory),
				   UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND));
	note_key(KEY_LOCAL, NULL, uroce_mr_rkey(backing), (uintptr_t)bytes_of(KEY_LOCAL),
		 AREA_ROOM);
	add_region(KEY_OF_OTHER_PD, OWN(uroce_alloc_pd(node->device)), ALL_RIGHTS);
	add_region(KEY_FOR_ALL, node->pd, ALL_RIGHTS);
	open_area(KEY_FOR_ALL, AREA_ROOM, true);
	add_region(KEY_TO_READ, node->pd,
		   UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_READ | UROCE_ACCESS_STABLE);
	open_area(KEY_TO_READ, AREA_ROOM, true);
	areas[KEY_TO_READ].is_read_only = true;
	add_region(KEY_TO_WRITE, node->pd, UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE);
	open_area(KEY_TO_WRITE, AREA_ROOM, false);
	add_windows(node, other_qp);
	add_fast_region(node, KEY_FAST, other_qp, NULL);
	add_fast_region(node, KEY_FAST_DIF, other_qp, &dif);
}

void
areas_close(void)
{
	for (unsigned int area = 0; area < AREAS; area++)
		close_area(area);
	for (size_t row = 0; row < RTE_DIM(memory); row++)
		expect_untouched(memory[row], STRIDE);
}

struct remote_range
range_of_key(enum key key)
{
	return areas[key].range;
}

void
revoke_key(enum key key)
{
	if (!areas[key].object)
		return;
	EXPECT_OK(destroy(areas[key].object));
	areas[key].object = NULL;
	close_area(key);
}

void
note_invalidation(uint32_t rkey)
{
	enum key key = 0;

	while (areas[key].range.rkey != rkey)
		CHECK(++key < KEYS, "the peer has invalidated %#x, which is no key", rkey);
	CHECK(key == KEY_WINDOW_2 || key == KEY_FAST || key == KEY_FAST_DIF,
	      "the peer has invalidated a key that it may not");
	close_area(key);
}

struct uroce_sge
buffer_open(unsigned int number, uint32_t length, bool is_source)
{
	const unsigned int area = KEYS + number;

	open_area(area, length, is_source);
	areas[area].is_read_only = is_source;
	return (struct uroce_sge){ (uintptr_t)bytes_of(area), length, uroce_mr_lkey(backing) };
}

void
buffer_close(unsigned int number)
{
	close_area(KEYS + number);
}
