/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/plan.h"

#include "fixture/work.h"

enum {
	MAX_PACKETS = 70,
	MAX_MESSAGE = 40 * 1024,
	MAX_GUARD = 16,
	SIGNAL_PERCENT = 60,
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

static uint8_t *
shadow_of(const struct arena *arena, uint64_t addr)
{
	return arena->shadow + (addr - (uintptr_t)arena->real);
}

static uint8_t *
arena_take(const struct plan *plan, struct arena *arena, uint32_t length)
{
	const uint32_t before = draw(plan, 1, MAX_GUARD), size = before + length + 1;
	const uint8_t *content = pattern + draw(plan, 0, AREA_SIZE - size);
	uint8_t *real = arena->real + arena->used;

	CHECK(arena->used + size <= ARENA_SIZE, "the arena is full");
	memcpy(real, content, size);
	memcpy(arena->shadow + arena->used, content, size);
	arena->used += size;
	return real + before;
}

static void
draw_buffer(const struct plan *plan, struct arena *arena, struct buffer *buffer, uint32_t length,
	    uint32_t max_sge)
{
	buffer->count = (int)(one_in(plan, 2) ? 1 : draw(plan, length ? 1 : 0, max_sge));
	for (int i = 0; i < buffer->count; i++) {
		const uint32_t left = buffer->count - i;
		uint32_t piece = draw(plan, 0, RTE_MIN(length, 2 * length / left + 1));

		if (one_in(plan, 4))
			piece = RTE_MIN(length, draw(plan, 0, 1) * plan->mtu);
		if (left == 1)
			piece = length;
		buffer->sges[i] = (struct uroce_sge){ 0 };
		if (piece)
			buffer->sges[i] = (struct uroce_sge){
				.addr = (uintptr_t)arena_take(plan, arena, piece),
				.length = piece,
				.lkey = arena->lkeys[draw(plan, 0, ARENA_KEYS - 1)],
			};
		length -= piece;
	}
}

static void
gather(const struct arena *arena, const struct buffer *buffer, uint8_t *out)
{
	for (const struct uroce_sge *sge = buffer->sges; sge < buffer->sges + buffer->count; sge++)
		if (sge->length)
			out = mempcpy(out, shadow_of(arena, sge->addr), sge->length);
}

static void
scatter(struct arena *arena, const struct buffer *buffer, const uint8_t *bytes, uint32_t length)
{
	for (const struct uroce_sge *sge = buffer->sges; length; sge++) {
		const uint32_t piece = RTE_MIN(sge->length, length);

		if (piece)
			memcpy(shadow_of(arena, sge->addr), bytes, piece);
		bytes += piece;
		length -= piece;
	}
}

static uint32_t
draw_length(const struct plan *plan)
{
	const bool is_crowded = RTE_MAX(plan->near->used, plan->far->used) > ARENA_SIZE / 2;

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
draw_source(struct plan *plan, struct request *request)
{
	request->length = draw_length(plan);
	if (one_in(plan, 6)) {
		request->length = draw(plan, 0, plan->cap.max_inline_data);
		request->wr.send_flags |= UROCE_SEND_INLINE;
	}
	draw_buffer(plan, plan->near, &request->local, request->length, plan->cap.max_send_sge);
}

static void
draw_receive(struct plan *plan, struct request *request, uint32_t least,
	     enum uroce_wc_opcode opcode)
{
	const uint32_t spare = one_in(plan, 2) ? 0 : draw(plan, 1, 300);

	request->takes_receive = true;
	request->receive_opcode = opcode;
	draw_buffer(plan, plan->far, &request->receive, least + spare, plan->cap.max_recv_sge);
}

/* Returns the shadow of the range. */
static uint8_t *
aim(struct plan *plan, struct request *request)
{
	request->target_length = request->length;
	request->target_offset = draw(plan, 0, plan->target_size - request->length);
	request->wr.wr.rdma.remote_addr = (uintptr_t)plan->target + request->target_offset;
	request->wr.wr.rdma.rkey = plan->far->rkeys[draw(plan, 0, ARENA_KEYS - 1)];
	return shadow_of(plan->far, request->wr.wr.rdma.remote_addr);
}

static void
model_send(struct plan *plan, struct request *request)
{
	uint8_t message[MAX_MESSAGE];

	draw_source(plan, request);
	draw_receive(plan, request, request->length, UROCE_WC_RECV);
	gather(plan->near, &request->local, message);
	scatter(plan->far, &request->receive, message, request->length);
}

static void
model_write(struct plan *plan, struct request *request)
{
	draw_source(plan, request);
	gather(plan->near, &request->local, aim(plan, request));
	if (request->wr.opcode == UROCE_WR_RDMA_WRITE_WITH_IMM)
		draw_receive(plan, request, 0, UROCE_WC_RECV_RDMA_WITH_IMM);
}

static void
model_read(struct plan *plan, struct request *request)
{
	request->length = draw_length(plan);
	draw_buffer(plan, plan->near, &request->local, request->length, plan->cap.max_send_sge);
	scatter(plan->near, &request->local, aim(plan, request), request->length);
}

static void
model_atomic(struct plan *plan, struct request *request)
{
	struct uroce_send_wr *wr = &request->wr;
	uint8_t *word;
	uint64_t old;

	request->length = request->target_length = sizeof(old);
	request->target_offset = -(uintptr_t)plan->target % 8 + 8 * draw(plan, 0, 3);
	wr->wr.atomic.remote_addr = (uintptr_t)plan->target + request->target_offset;
	wr->wr.atomic.rkey = plan->far->rkeys[0];
	wr->wr.atomic.compare_add = sim_random_next(plan->random);
	wr->wr.atomic.swap = sim_random_next(plan->random);
	word = shadow_of(plan->far, wr->wr.atomic.remote_addr);
	old = load64(word);

	if (wr->opcode == UROCE_WR_ATOMIC_FETCH_AND_ADD) {
		store64(word, old + wr->wr.atomic.compare_add);
	} else if (one_in(plan, 2)) {
		wr->wr.atomic.compare_add = old;
		store64(word, wr->wr.atomic.swap);
	}
	draw_buffer(plan, plan->near, &request->local, sizeof(old), plan->cap.max_send_sge);
	scatter(plan->near, &request->local, (const uint8_t *)&old, sizeof(old));
}

static const struct {
	void (*model)(struct plan *plan, struct request *request);
	enum uroce_wc_opcode completion;
} opcodes[] = {
	[UROCE_WR_RDMA_WRITE] = { model_write, UROCE_WC_RDMA_WRITE },
	[UROCE_WR_RDMA_WRITE_WITH_IMM] = { model_write, UROCE_WC_RDMA_WRITE },
	[UROCE_WR_SEND] = { model_send, UROCE_WC_SEND },
	[UROCE_WR_SEND_WITH_IMM] = { model_send, UROCE_WC_SEND },
	[UROCE_WR_RDMA_READ] = { model_read, UROCE_WC_RDMA_READ },
	[UROCE_WR_ATOMIC_CMP_AND_SWP] = { model_atomic, UROCE_WC_COMP_SWAP },
	[UROCE_WR_ATOMIC_FETCH_AND_ADD] = { model_atomic, UROCE_WC_FETCH_ADD },
};

/* A READ may be carried out again, so a request that changes its source must wait for it. */
static void
order_after_earlier(struct plan *plan, struct request *request)
{
	bool is_fenced = false;

	if (request->wr.opcode == UROCE_WR_RDMA_READ)
		return;
	for (struct request *earlier = request; earlier-- > plan->requests;) {
		if (earlier->target_offset < request->target_offset + request->target_length &&
		    request->target_offset < earlier->target_offset + earlier->target_length) {
			earlier->has_last_word = false;
			if (earlier->wr.opcode == UROCE_WR_RDMA_READ && !is_fenced)
				request->wr.send_flags |= UROCE_SEND_FENCE;
		}
		is_fenced |= earlier->wr.send_flags & UROCE_SEND_FENCE;
	}
}

void
plan_draw(struct plan *plan)
{
	/* Half of the plans leave out some opcodes, so that the others come in long runs. */
	const uint32_t every = (1 << RTE_DIM(opcodes)) - 1;
	const uint32_t allowed = one_in(plan, 2) ? every : draw(plan, 1, every);
	uint32_t unsignaled = 0;

	plan->target_size = RTE_MIN(MAX_PACKETS * plan->mtu, (uint32_t)MAX_MESSAGE);
	plan->target = arena_take(plan, plan->far, plan->target_size);
	plan->count = draw(plan, 1, PLAN_MAX_REQUESTS);
	for (uint32_t i = 0; i < plan->count; i++) {
		struct request *request = &plan->requests[i];
		struct uroce_send_wr *wr = &request->wr;

		*request = (struct request){ .has_last_word = true };
		do
			wr->opcode = draw(plan, 0, RTE_DIM(opcodes) - 1);
		while (!(allowed >> wr->opcode & 1));
		wr->imm_data = sim_random_next(plan->random);
		wr->send_flags = one_in(plan, 12) ? UROCE_SEND_FENCE : 0;
		if (++unsignaled == plan->cap.max_send_wr || i + 1 == plan->count ||
		    draw(plan, 1, 100) <= SIGNAL_PERCENT) {
			wr->send_flags |= UROCE_SEND_SIGNALED;
			unsignaled = 0;
		}
		opcodes[wr->opcode].model(plan, request);
		order_after_earlier(plan, request);
		request->send_opcode = opcodes[wr->opcode].completion;
		wr->sg_list = request->local.sges;
		wr->num_sge = request->local.count;
	}
}

ptrdiff_t
arena_mismatch(const struct arena *arena, const uint8_t *real, size_t length)
{
	const uint8_t *shadow = shadow_of(arena, (uintptr_t)real);

	if (!memcmp(real, shadow, length))
		return -1;
	while (*real == *shadow++)
		real++;
	return real - arena->real;
}

ptrdiff_t
buffer_mismatch(const struct arena *arena, const struct buffer *buffer)
{
	ptrdiff_t offset = -1;

	for (int i = 0; i < buffer->count && offset < 0; i++)
		if (buffer->sges[i].length)
			offset = arena_mismatch(arena, (const uint8_t *)buffer->sges[i].addr,
						buffer->sges[i].length);
	return offset;
}

void
buffer_reuse(struct arena *arena, const struct buffer *buffer)
{
	for (const struct uroce_sge *sge = buffer->sges; sge < buffer->sges + buffer->count; sge++)
		if (sge->length) {
			memset((void *)sge->addr, BLANK, sge->length);
			memset(shadow_of(arena, sge->addr), BLANK, sge->length);
		}
}
