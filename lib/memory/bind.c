/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/bind.h"

#include <sched.h>

static enum key_verdict
check_unbound(const struct key_scope *scope, const struct grant *grant, bool is_window)
{
	if (!grant)
		return KEY_UNKNOWN;
	if (is_window ? grant->kind < GRANT_WINDOW_1 : grant->kind != GRANT_FAST_REGION)
		return KEY_WRONG_KIND;
	if (grant->pd != scope->pd)
		return KEY_OTHER_DOMAIN;
	return grant->state == GRANT_VALID && grant->kind != GRANT_WINDOW_1 ? KEY_STILL_VALID
									    : KEY_GRANTED;
}

/* Only an application or peer that changes one key on two pipelines at once gets here. */
static void
await_change(struct key_view *keys, const struct grant *grant)
{
	while (grant->state == GRANT_CHANGING) {
		key_leave(keys);
		sched_yield();
	}
}

/* Returns false if it was not in that state. */
static bool
begin_change(struct key_view *keys, struct grant *grant, enum grant_state from)
{
	if (atomic_compare_exchange_strong(&grant->state, &from, GRANT_CHANGING))
		return true;
	await_change(keys, grant);
	return false;
}

/* A region cannot go while a window is bound to it, so its key still finds it. */
void
bind_release(struct key_view *keys, struct grant *grant)
{
	if (!grant || !begin_change(keys, grant, GRANT_VALID))
		return;
	key_await_readers(keys, grant);
	if (grant->kind >= GRANT_WINDOW_1)
		grant_region(key_owner(keys, grant->pieces->lkey))->windows--;
	atomic_store_explicit(&grant->state, GRANT_FREE, memory_order_release);
}

/* Releases the grant's fields to key_enter(). */
static struct refusal
end_bind(const struct key_scope *scope, struct grant *grant, uint32_t key, enum grant_state state)
{
	atomic_store_explicit(&grant->key, key, memory_order_relaxed);
	atomic_store_explicit(&grant->bound_on, scope->keys->pipeline, memory_order_relaxed);
	atomic_store_explicit(&grant->state, state, memory_order_release);
	return (struct refusal){ KEY_GRANTED, key };
}

struct refusal
bind_window(const struct key_scope *scope, uint32_t key, const struct window_bind *bind)
{
	struct grant *grant = key_owner(scope->keys, key);
	enum key_verdict verdict = check_unbound(scope, grant, true);
	struct uroce_mr *mr = NULL;

	if (verdict != KEY_GRANTED)
		return (struct refusal){ verdict, key };
	if (bind->length) {
		verdict = key_admit_backing(scope, bind->lkey, bind->addr, bind->length,
					    bind->access | UROCE_ACCESS_MW_BIND, &mr);
		if (verdict != KEY_GRANTED)
			return (struct refusal){ verdict, bind->lkey };
	}
	if (grant->kind == GRANT_WINDOW_1)
		bind_release(scope->keys, grant);
	if (!begin_change(scope->keys, grant, GRANT_FREE))
		return (struct refusal){ KEY_STILL_VALID, key };
	if (mr)
		mr->windows++;
	grant->iova = bind->access & UROCE_ACCESS_ZERO_BASED ? 0 : bind->addr;
	grant->length = bind->length;
	grant->access = bind->access;
	grant->qpn = scope->qpn;
	grant->pieces[0] = (struct piece){ bind->length, bind->addr, bind->lkey };
	grant->piece_count = 1;
	return end_bind(scope, grant, key, mr ? GRANT_VALID : GRANT_FREE);
}

static struct refusal
fill_pieces(const struct key_scope *scope, struct grant *grant, const struct uroce_fast_reg *attr,
	    uint64_t *length)
{
	for (uint32_t i = 0; i < attr->page_count; i++) {
		const struct uroce_sge *page = &attr->pages[i];
		enum key_verdict verdict = KEY_GRANTED;
		struct uroce_mr *mr;

		if (page->length)
			verdict = key_admit_backing(scope, page->lkey, page->addr, page->length,
						    attr->access, &mr);
		if (verdict != KEY_GRANTED)
			return (struct refusal){ verdict, page->lkey };
		*length += page->length;
		grant->pieces[i] = (struct piece){ *length, page->addr, page->lkey };
	}
	return (struct refusal){ KEY_GRANTED, 0 };
}

/* The attributes are still the caller's, so what memory safety rests on is checked again. */
static struct refusal
fill_fast_region(const struct key_scope *scope, struct grant *grant, uint32_t key,
		 const struct uroce_fast_reg *attr, struct counters *counters)
{
	const uint64_t iova = attr->access & UROCE_ACCESS_ZERO_BASED ? 0 : attr->iova;
	const struct uroce_dif *dif = dif_settings_of(attr);
	uint64_t memory_length = 0;

	if (attr->page_count > grant->max_pieces)
		return (struct refusal){ KEY_OUT_OF_RANGE, key };

	const struct refusal refusal = fill_pieces(scope, grant, attr, &memory_length);

	if (refusal.verdict)
		return refusal;
	if (dif && dif_check_settings(dif, memory_length, attr->access))
		return (struct refusal){ KEY_BAD_DIF, key };

	const uint64_t length = dif ? dif_wire_length(dif, memory_length) : memory_length;

	if (length && length - 1 > UINT64_MAX - iova)
		return (struct refusal){ KEY_OUT_OF_RANGE, key };
	if (grant->has_dif)
		dif_end(grant_dif(grant));
	if (dif)
		dif_begin(grant_dif(grant), dif, memory_length, key, counters);
	grant->has_dif = dif;
	grant->iova = iova;
	grant->length = length;
	grant->access = attr->access;
	grant->piece_count = attr->page_count;
	return end_bind(scope, grant, key, GRANT_VALID);
}

struct refusal
bind_fast_region(const struct key_scope *scope, uint32_t key, const struct uroce_fast_reg *attr,
		 struct counters *counters)
{
	struct grant *grant = key_owner(scope->keys, key);
	const enum key_verdict verdict = check_unbound(scope, grant, false);

	if (verdict != KEY_GRANTED)
		return (struct refusal){ verdict, key };
	if (!begin_change(scope->keys, grant, GRANT_FREE))
		return (struct refusal){ KEY_STILL_VALID, key };

	const struct refusal refusal = fill_fast_region(scope, grant, key, attr, counters);

	if (refusal.verdict)
		grant->state = GRANT_FREE;
	return refusal;
}

static enum key_verdict
check_release(const struct key_scope *scope, const struct grant *grant, uint32_t key,
	      bool needs_peer_right)
{
	if (grant->key != key)
		return KEY_UNKNOWN;
	if (grant->kind != GRANT_FAST_REGION && grant->kind != GRANT_WINDOW_2)
		return KEY_WRONG_KIND;
	if (grant->pd != scope->pd)
		return KEY_OTHER_DOMAIN;
	if (!needs_peer_right)
		return KEY_GRANTED;
	if (grant->kind == GRANT_WINDOW_2)
		return grant->qpn == scope->qpn ? KEY_GRANTED : KEY_OTHER_QP;
	return grant->access & REMOTE_RIGHTS ? KEY_GRANTED : KEY_LACKS_RIGHT;
}

struct refusal
bind_may_release(const struct key_scope *scope, uint32_t key, bool by_peer, struct grant **valid)
{
	struct grant *grant = key_owner(scope->keys, key);
	enum grant_state state = GRANT_FREE;

	if (!grant)
		return (struct refusal){ KEY_UNKNOWN, key };
	while (grant->kind != GRANT_REGION &&
	       (state = key_enter(scope->keys, grant)) == GRANT_CHANGING)
		await_change(scope->keys, grant);
	*valid = state == GRANT_VALID ? grant : NULL;
	return (struct refusal){ check_release(scope, grant, key, by_peer && *valid), key };
}
