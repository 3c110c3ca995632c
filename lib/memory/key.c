/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/key.h"

#include "base/bits.h"

#include <sched.h>

const char *
key_verdict_text(enum key_verdict verdict)
{
	static const char *const texts[] = {
		[KEY_GRANTED] = "is good",
		[KEY_UNKNOWN] = "is not registered",
		[KEY_INVALID] = "is not bound, or has been invalidated",
		[KEY_OTHER_DOMAIN] = "belongs to another protection domain",
		[KEY_OTHER_QP] = "is bound to another QP",
		[KEY_OTHER_PIPELINE] = "has T10-DIF, and was registered on another pipeline",
		[KEY_LACKS_RIGHT] = "lacks the access right",
		[KEY_OUT_OF_RANGE] = "does not cover the range",
		[KEY_WRONG_KIND] = "is of the wrong kind of region or window",
		[KEY_STILL_VALID] = "has to be invalidated first",
		[KEY_BAD_DIF] = "has T10-DIF settings that were changed after the post",
		[KEY_HAS_DIF] = "has T10-DIF, which allows no atomics",
		[KEY_MEMORY_LOST] = "is for memory that has been unmapped, freed or replaced since",
		[KEY_MEMORY_FAULTED] =
			"is for memory that is unmapped, protected, or past the end of its file",
	};

	return texts[verdict];
}

/* With key_await_readers(): we see it changing, or that sees our bit and our odd epoch. */
enum grant_state
key_enter(struct key_view *keys, struct grant *grant)
{
	const uint32_t bit = 1U << keys->pipeline;
	enum grant_state state;

	if (!(keys->epoch & 1))
		keys->epoch++;
	do {
		if (!(grant->readers & bit))
			grant->readers |= bit;
		state = grant->state;
	} while (!(grant->readers & bit)); /* an invalidation has cleared it meanwhile */
	return state;
}

void
key_await_readers(struct key_view *keys, struct grant *grant)
{
	FOR_EACH_BIT(i, atomic_exchange(&grant->readers, 0) & ~(1U << keys->pipeline)) {
		const struct key_view *other = keys->all[i];
		const uint32_t epoch = other->epoch;

		key_leave(keys); /* it may be waiting for us */
		while (epoch & 1 && other->epoch == epoch)
			sched_yield();
	}
}

enum key_verdict
key_admit_bound(const struct key_scope *scope, struct grant *grant, uint32_t key, uint32_t access)
{
	const enum grant_state state = key_enter(scope->keys, grant);

	if (grant->key != key)
		return KEY_UNKNOWN;
	if (state != GRANT_VALID)
		return KEY_INVALID;

	const enum key_verdict verdict = key_admit_rights(scope, grant, access);

	if (verdict != KEY_GRANTED)
		return verdict;
	if (grant->kind == GRANT_FAST_REGION)
		return grant->has_dif && grant->bound_on != scope->keys->pipeline
			       ? KEY_OTHER_PIPELINE
			       : KEY_GRANTED;
	if (!(access & REMOTE_RIGHTS))
		return KEY_WRONG_KIND;
	return grant->kind == GRANT_WINDOW_2 && grant->qpn != scope->qpn ? KEY_OTHER_QP
									 : KEY_GRANTED;
}

enum key_verdict
key_admit_backing(const struct key_scope *scope, uint32_t key, uint64_t addr, uint64_t length,
		  uint32_t rights, struct uroce_mr **mr)
{
	const uint32_t access =
		(rights & UROCE_ACCESS_MW_BIND) |
		(rights & (REMOTE_WRITING | UROCE_ACCESS_LOCAL_WRITE) ? UROCE_ACCESS_LOCAL_WRITE
								      : 0);
	struct grant *grant;
	const enum key_verdict verdict = key_admit(scope, key, addr, length, access, &grant);

	if (verdict != KEY_GRANTED)
		return verdict;
	*mr = grant_region(grant);
	return grant->kind == GRANT_REGION ? KEY_GRANTED : KEY_WRONG_KIND;
}

/* The first piece that ends behind the offset, so empty ones are passed over. */
static const struct piece *
piece_at(const struct grant *grant, uint64_t offset)
{
	uint32_t low = 0, high = grant->piece_count - 1;

	while (low < high) {
		const uint32_t middle = (low + high) / 2;

		if (grant->pieces[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return &grant->pieces[low];
}

enum key_verdict
key_follow_pieces(const struct key_scope *scope, const struct grant *grant, uint64_t offset,
		  uint32_t length, uint32_t access, struct span *span)
{
	const struct piece *piece = piece_at(grant, offset);
	const uint64_t addr = piece->addr + offset - (piece == grant->pieces ? 0 : piece[-1].end);
	const uint32_t part = RTE_MIN((uint64_t)length, piece->end - offset);
	struct uroce_mr *mr;
	const enum key_verdict verdict =
		key_admit_backing(scope, piece->lkey, addr, part, access, &mr);

	if (verdict == KEY_GRANTED)
		*span = (struct span){ mr->base + (addr - mr->grant.iova), part, NULL, &mr->pages };
	return verdict;
}

enum key_verdict
key_follow(const struct key_scope *scope, const struct grant *grant, uint64_t offset,
	   uint32_t length, uint32_t access, struct span *span)
{
	return grant->has_dif ? KEY_HAS_DIF
			      : key_follow_pieces(scope, grant, offset, length, access, span);
}
