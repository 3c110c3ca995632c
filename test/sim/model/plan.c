/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/plan.h"

#include "fixture/work.h"

enum {
	SIGNAL_PERCENT = 60,
	RELIABLE = 1 << UROCE_QPT_RC | 1 << UROCE_QPT_XRC_SEND,
	CONNECTED = RELIABLE | 1 << UROCE_QPT_UC,
	ANY = CONNECTED | 1 << UROCE_QPT_UD,
};

static uint32_t
draw(const struct plan *plan, uint32_t low, uint32_t high)
{
	return sim_random_between(plan->random, low, high);
}

static bool
one_in(const struct plan *plan, uint32_t count)
{
	return draw(plan, 1, count) == 1;
}

static bool
is_read(const struct request *request)
{
	return plan_opcodes[request->kind].completion == UROCE_WC_RDMA_READ;
}

static uint32_t
draw_length(const struct plan *plan)
{
	const bool is_crowded = RTE_MAX(plan->near->used, plan->far->used) > ARENA_SIZE / 4;

	switch (draw(plan, 0, is_crowded ? 2 : 9)) {
	case 0:
		return 0;
	case 1:
	case 2:
		return draw(plan, 1, 64);
	case 3:
	case 4:
	case 5:
		return draw(plan, 1, 3) * plan->mtu + draw(plan, 0, 2) - 1;
	case 6:
		return draw(plan, 1, plan->target_size);
	default:
		return draw(plan, 1, 4 * plan->mtu);
	}
}

static void
draw_list(struct plan *plan, struct request *request, uint32_t length)
{
	request->length = length;
	buffer_draw(plan->near, &request->local, length, plan->cap.max_send_sge, plan->mtu);
	request->wr.sg_list = request->local.sges;
	request->wr.num_sge = request->local.count;
}

/* The pages of a fast region serve one request. */
static void
draw_local(struct plan *plan, struct request *request, uint32_t most)
{
	const struct request *fast_reg = plan->unused_fast_reg;

	if (fast_reg) {
		request->local = fast_reg->pages;
		request->fast_sge = fast_reg->fast_sge;
		request->length = request->fast_sge.length;
		request->wr.sg_list = &request->fast_sge;
		request->wr.num_sge = 1;
		plan->unused_fast_reg = NULL;
	} else if (!is_read(request) && one_in(plan, 6)) {
		request->wr.send_flags |= UROCE_SEND_INLINE;
		draw_list(plan, request, draw(plan, 0, plan->cap.max_inline_data));
	} else {
		const uint32_t length = draw_length(plan);

		draw_list(plan, request, length > most ? length % (most + 1) : length);
	}
}

static struct pool *
draw_pool(struct plan *plan, struct request *request)
{
	struct pool *pool = plan->pools[draw(plan, 0, plan->pool_count - 1)];

	if (plan->type == UROCE_QPT_XRC_SEND)
		request->wr.qp_type.xrc.remote_srqn = uroce_srq_num(pool->srq);
	return pool;
}

/* The model's own copies lie in the near arena, where nothing may touch them either. */
static const uint8_t *
keep_copy(struct plan *plan, const struct buffer *buffer, uint32_t length)
{
	uint8_t *copy = arena_take(plan->near, length);

	buffer_read(buffer, copy, length);
	buffer_read(buffer, arena_shadow(plan->near, copy), length);
	return copy;
}

/* Returns the shadow of the range. UC may repeat and reorder, so its ranges do not overlap. */
static uint8_t *
aim(struct plan *plan, struct request *request)
{
	const uint32_t offset = draw(plan, 0, plan->target_size - request->length);
	struct grant_model *loan = &plan->loans[draw(plan, 0, PLAN_LOANS - 1)];

	request->target = plan->type == UROCE_QPT_UC ? arena_take(plan->far, request->length)
						     : plan->target + offset;
	request->target_length = request->length;
	request->wr.wr.rdma.remote_addr = (uintptr_t)request->target;
	request->wr.wr.rdma.rkey = plan->far->rkeys[draw(plan, 0, ARENA_KEYS - 1)];
	if (loan->is_valid && one_in(plan, 2)) {
		request->wr.wr.rdma.remote_addr = offset;
		request->wr.wr.rdma.rkey = loan->key;
		loan->is_read |= is_read(request);
	}
	return arena_shadow(plan->far, request->target);
}

static bool
model_send(struct plan *plan, struct request *request)
{
	const bool is_datagram = plan->type == UROCE_QPT_UD;

	request->pool = draw_pool(plan, request);
	draw_local(plan, request,
		   request->pool->is_exact ? plan->target_size
		   : is_datagram	   ? plan->mtu
					   : 3 * plan->mtu + 1);
	request->message = keep_copy(plan, &request->local, request->length);
	pool_expect(request->pool, request->length + (is_datagram ? UROCE_GRH_SIZE : 0));
	if (is_datagram) {
		request->wr.wr.ud.ah = plan->ah;
		request->wr.wr.ud.remote_qpn = plan->remote_qpn;
		request->wr.wr.ud.remote_qkey = one_in(plan, 2) ? QKEY : UINT32_MAX;
	}
	return true;
}

static bool
model_send_with_inv(struct plan *plan, struct request *request)
{
	struct grant_model *loan = &plan->loans[draw(plan, 0, PLAN_LOANS - 1)];

	if (!loan->is_valid)
		return false;
	loan->is_valid = false;
	request->wr.invalidate_rkey = loan->key;
	if (loan->is_read)
		request->wr.send_flags |= UROCE_SEND_FENCE;
	return model_send(plan, request);
}

static bool
model_write(struct plan *plan, struct request *request)
{
	draw_local(plan, request, plan->target_size);
	buffer_read(&request->local, aim(plan, request), request->length);
	if (plan->type == UROCE_QPT_UC) {
		const struct buffer old = { { { (uintptr_t)request->target, request->length, 0 } },
					    1 };

		request->replaced = keep_copy(plan, &old, request->length);
	}
	if (request->wr.opcode == UROCE_WR_RDMA_WRITE_WITH_IMM) {
		request->pool = draw_pool(plan, request);
		pool_expect(request->pool, 0);
	}
	return true;
}

static bool
model_read(struct plan *plan, struct request *request)
{
	draw_local(plan, request, plan->target_size);
	buffer_expect(plan->near, &request->local, aim(plan, request), request->length);
	return true;
}

static bool
model_read_with_inv(struct plan *plan, struct request *request)
{
	if (!plan->unused_fast_reg)
		return false;
	plan->fast.is_valid = false;
	plan->fast.is_read = true;
	return model_read(plan, request);
}

static uint8_t *
aim_at_word(struct plan *plan, struct request *request)
{
	request->target = RTE_PTR_ALIGN_CEIL(plan->target, 8) + sizeof(uint64_t) * draw(plan, 0, 3);
	request->target_length = sizeof(uint64_t);
	return arena_shadow(plan->far, request->target);
}

static bool
model_atomic(struct plan *plan, struct request *request)
{
	struct uroce_send_wr *wr = &request->wr;
	uint8_t *word = aim_at_word(plan, request);
	const uint64_t old = load64(word);

	wr->wr.atomic.remote_addr = (uintptr_t)request->target;
	wr->wr.atomic.rkey = plan->far->rkeys[0];
	wr->wr.atomic.compare_add = sim_random_next(plan->random);
	wr->wr.atomic.swap = sim_random_next(plan->random);
	if (wr->opcode == UROCE_WR_ATOMIC_FETCH_AND_ADD) {
		store64(word, old + wr->wr.atomic.compare_add);
	} else if (one_in(plan, 2)) {
		wr->wr.atomic.compare_add = old;
		store64(word, wr->wr.atomic.swap);
	}
	draw_list(plan, request, sizeof(old));
	buffer_expect(plan->near, &request->local, (const uint8_t *)&old, sizeof(old));
	return true;
}

static bool
model_atomic_write(struct plan *plan, struct request *request)
{
	request->wr.wr.atomic_write.value = sim_random_next(plan->random);
	store64(aim_at_word(plan, request), request->wr.wr.atomic_write.value);
	request->wr.wr.atomic_write.remote_addr = (uintptr_t)request->target;
	request->wr.wr.atomic_write.rkey = plan->far->rkeys[0];
	return true;
}

static bool
model_flush(struct plan *plan, struct request *request)
{
	request->wr.wr.flush.remote_addr = (uintptr_t)plan->target;
	request->wr.wr.flush.rkey = plan->far->rkeys[0];
	request->wr.wr.flush.length = draw_length(plan);
	request->wr.wr.flush.type = UROCE_FLUSH_GLOBAL;
	request->wr.wr.flush.level = draw(plan, UROCE_FLUSH_RANGE, UROCE_FLUSH_MR);
	return true;
}

/* A key that is still valid cannot be renewed, so each renewal proves the last invalidation. */
static bool
renew(struct grant_model *grant, struct request *request)
{
	if (grant->is_valid)
		return false;
	if (grant->is_read)
		request->wr.send_flags |= UROCE_SEND_FENCE;
	grant->key = uroce_inc_rkey(grant->key);
	grant->is_valid = true;
	grant->is_read = false;
	return true;
}

static bool
model_fast_reg(struct plan *plan, struct request *request)
{
	const uint32_t length = draw(plan, 1, 3 * plan->mtu);

	if (!renew(&plan->fast, request))
		return false;
	buffer_draw(plan->near, &request->pages, length, BUFFER_MAX_SGE, plan->mtu);
	request->fast_sge =
		(struct uroce_sge){ sim_random_next(plan->random) >> 1, length, plan->fast.key };
	request->fast_reg = (struct uroce_fast_reg){
		.size = sizeof(request->fast_reg),
		.page_count = request->pages.count,
		.pages = request->pages.sges,
		.iova = request->fast_sge.addr,
		.access = UROCE_ACCESS_LOCAL_WRITE,
		.key = plan->fast.key,
	};
	request->wr.fast_reg.mr = plan->fast.mr;
	request->wr.fast_reg.attr = &request->fast_reg;
	plan->unused_fast_reg = request;
	return true;
}

static bool
model_bind(struct plan *plan, struct request *request)
{
	if (!renew(&plan->window, request))
		return false;
	request->wr.bind_mw.mw = plan->window.mw;
	request->wr.bind_mw.rkey = plan->window.key;
	request->wr.bind_mw.bind_info =
		(struct uroce_mw_bind_info){ plan->near->mr, (uintptr_t)plan->near->real,
					     ARENA_SIZE, UROCE_ACCESS_REMOTE_READ };
	return true;
}

static bool
model_local_inv(struct plan *plan, struct request *request)
{
	const bool is_fast = one_in(plan, 2);
	struct grant_model *grant = is_fast ? &plan->fast : &plan->window;

	if (!grant->is_valid)
		return false;
	grant->is_valid = false;
	request->wr.invalidate_rkey = grant->key;
	if (is_fast) {
		request->wr.send_flags |= UROCE_SEND_FENCE; /* a retry reads through it again */
		plan->unused_fast_reg = NULL;
	}
	return true;
}

/* clang-format off */
#define ROW(op, completion, types, model) { #op, UROCE_WR_##op, UROCE_WC_##completion, types, model }
/* clang-format on */

const struct plan_opcode plan_opcodes[PLAN_OPCODES] = {
	ROW(SEND, SEND, ANY, model_send),
	ROW(SEND_WITH_IMM, SEND, ANY, model_send),
	ROW(SEND_WITH_INV, SEND, RELIABLE, model_send_with_inv),
	ROW(RDMA_WRITE, RDMA_WRITE, CONNECTED, model_write),
	ROW(RDMA_WRITE_WITH_IMM, RDMA_WRITE, CONNECTED, model_write),
	ROW(RDMA_READ, RDMA_READ, RELIABLE, model_read),
	ROW(RDMA_READ_WITH_INV, RDMA_READ, RELIABLE, model_read_with_inv),
	ROW(ATOMIC_CMP_AND_SWP, COMP_SWAP, RELIABLE, model_atomic),
	ROW(ATOMIC_FETCH_AND_ADD, FETCH_ADD, RELIABLE, model_atomic),
	ROW(ATOMIC_WRITE, ATOMIC_WRITE, RELIABLE, model_atomic_write),
	ROW(FLUSH, FLUSH, RELIABLE, model_flush),
	ROW(FAST_REG, FAST_REG, CONNECTED, model_fast_reg),
	ROW(BIND_MW, BIND_MW, CONNECTED, model_bind),
	ROW(LOCAL_INV, LOCAL_INV, CONNECTED, model_local_inv),
};

/* A READ may be carried out again, so a request that changes its source must wait for it. */
static void
order_after_earlier(struct plan *plan, struct request *request)
{
	bool is_fenced = false;

	if (is_read(request) || !request->target)
		return;
	for (struct request *earlier = request; earlier-- > plan->requests;) {
		if (earlier->target && earlier->target < request->target + request->target_length &&
		    request->target < earlier->target + earlier->target_length) {
			earlier->has_last_word = false;
			if (is_read(earlier) && !is_fenced)
				request->wr.send_flags |= UROCE_SEND_FENCE;
		}
		is_fenced |= earlier->wr.send_flags & UROCE_SEND_FENCE;
	}
}

static void
draw_request(struct plan *plan, struct request *request, uint32_t favoured)
{
	const struct plan_opcode *row;

	do {
		*request = (struct request){
			.kind = draw(plan, 0, PLAN_OPCODES - 1),
			.has_last_word = true,
		};
		row = &plan_opcodes[request->kind];
		request->wr.opcode = row->opcode;
		request->wr.imm_data = sim_random_next(plan->random);
		request->wr.send_flags = one_in(plan, 12) ? UROCE_SEND_FENCE : 0;
		draw_pool(plan, request);
	} while (!(row->types >> plan->type & 1) ||
		 !(favoured >> request->kind & 1 || one_in(plan, 16)) ||
		 !row->model(plan, request));
}

void
plan_draw(struct plan *plan)
{
	/* Half of the plans favour some opcodes, so that those come in long runs. */
	const uint32_t every = (1 << PLAN_OPCODES) - 1;
	const uint32_t favoured = one_in(plan, 2) ? every : draw(plan, 1, every);
	uint32_t unsignaled = 0;

	plan->count = draw(plan, 1, PLAN_MAX_REQUESTS);
	for (uint32_t i = 0; i < plan->count; i++) {
		struct request *request = &plan->requests[i];

		draw_request(plan, request, favoured);
		if (++unsignaled == plan->cap.max_send_wr || i + 1 == plan->count ||
		    draw(plan, 1, 100) <= SIGNAL_PERCENT) {
			request->wr.send_flags |= UROCE_SEND_SIGNALED;
			unsignaled = 0;
		}
		order_after_earlier(plan, request);
	}
}
