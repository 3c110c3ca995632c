/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/bind.h"

static enum key_verdict
check_unbound(const struct key_scope *scope, const struct grant *grant, bool is_window)
{
	if (!grant)
		return KEY_UNKNOWN;
	if (is_window ? grant->kind < GRANT_WINDOW_1 : grant->kind != GRANT_FAST_REGION)
		return KEY_WRONG_KIND;
	if (grant->pd != scope->pd)
		return KEY_OTHER_DOMAIN;
	return grant->is_valid && grant->kind != GRANT_WINDOW_1 ? KEY_STILL_VALID : KEY_GRANTED;
}

/* A region cannot go while a window is bound to it, so its key still finds it. */
void
bind_release(const struct id_table *keys, struct grant *grant)
{
	if (grant->is_valid && grant->kind >= GRANT_WINDOW_1)
		grant_region(key_owner(keys, grant->pieces->lkey))->windows--;
	grant->is_valid = false;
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
		mr->windows++;
	}
	bind_release(scope->keys, grant);
	grant->key = key;
	grant->iova = bind->access & UROCE_ACCESS_ZERO_BASED ? 0 : bind->addr;
	grant->length = bind->length;
	grant->access = bind->access;
	grant->qpn = scope->qpn;
	grant->pieces[0] = (struct piece){ bind->length, bind->addr, bind->lkey };
	grant->piece_count = 1;
	grant->is_valid = bind->length;
	return (struct refusal){ KEY_GRANTED, key };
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
	return (struct refusal){ KEY_GRANTED, attr->key };
}

/* The attributes are still the caller's, so what memory safety rests on is checked again. */
struct refusal
bind_fast_region(const struct key_scope *scope, const struct uroce_fast_reg *attr,
		 struct counters *counters)
{
	struct grant *grant = key_owner(scope->keys, attr->key);
	enum key_verdict verdict = check_unbound(scope, grant, false);
	const uint64_t iova = attr->access & UROCE_ACCESS_ZERO_BASED ? 0 : attr->iova;
	const struct uroce_dif *dif = dif_settings_of(attr);
	uint64_t memory_length = 0;

	if (verdict == KEY_GRANTED && attr->page_count > grant->max_pieces)
		verdict = KEY_OUT_OF_RANGE;
	if (verdict != KEY_GRANTED)
		return (struct refusal){ verdict, attr->key };

	const struct refusal refusal = fill_pieces(scope, grant, attr, &memory_length);

	if (refusal.verdict)
		return refusal;
	if (dif && dif_check_settings(dif, memory_length, attr->access))
		return (struct refusal){ KEY_BAD_DIF, attr->key };

	const uint64_t length = dif ? dif_wire_length(dif, memory_length) : memory_length;

	if (length && length - 1 > UINT64_MAX - iova)
		return (struct refusal){ KEY_OUT_OF_RANGE, attr->key };
	if (grant->has_dif)
		dif_end(grant_dif(grant));
	if (dif)
		dif_begin(grant_dif(grant), dif, memory_length, attr->key, counters);
	grant->has_dif = dif;
	grant->key = attr->key;
	grant->iova = iova;
	grant->length = length;
	grant->access = attr->access;
	grant->piece_count = attr->page_count;
	grant->is_valid = true;
	return (struct refusal){ KEY_GRANTED, attr->key };
}

static enum key_verdict
check_release(const struct key_scope *scope, const struct grant *grant, uint32_t key, bool by_peer)
{
	if (!grant || grant->key != key)
		return KEY_UNKNOWN;
	if (grant->kind != GRANT_FAST_REGION && grant->kind != GRANT_WINDOW_2)
		return KEY_WRONG_KIND;
	if (grant->pd != scope->pd)
		return KEY_OTHER_DOMAIN;
	if (!by_peer || !grant->is_valid)
		return KEY_GRANTED;
	if (grant->kind == GRANT_WINDOW_2)
		return grant->qpn == scope->qpn ? KEY_GRANTED : KEY_OTHER_QP;
	return grant->access & REMOTE_RIGHTS ? KEY_GRANTED : KEY_LACKS_RIGHT;
}

struct refusal
bind_may_release(const struct key_scope *scope, uint32_t key, bool by_peer, struct grant **grant)
{
	*grant = key_owner(scope->keys, key);
	return (struct refusal){ check_release(scope, *grant, key, by_peer), key };
}
