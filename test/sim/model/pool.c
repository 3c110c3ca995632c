/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/pool.h"

#include "fixture/world.h"

enum {
	MAX_REUSED = 6
};

static uint32_t
draw(const struct pool *pool, uint32_t low, uint32_t high)
{
	return sim_random_between(pool->arena->random, low, high);
}

void
pool_expect(struct pool *pool, uint32_t length)
{
	pool->lengths[pool->messages++] = length;
	pool->largest = RTE_MAX(pool->largest, length);
}

static void
resize(struct pool *pool)
{
	const struct uroce_srq_attr attr = {
		.size = sizeof(attr),
		.max_wr = pool->depth + draw(pool, 0, 40),
	};

	EXPECT_OK(uroce_modify_srq(pool->srq, &attr, UROCE_SRQ_MAX_WR));
}

void
pool_fill(struct pool *pool, bool is_ample)
{
	pool->count = pool->messages;
	if (pool->count && !pool->is_exact && !is_ample)
		pool->count = pool->uc_qps + draw(pool, 1, MAX_REUSED);
	if (pool->count && pool->srq) {
		pool->depth = pool->count;
		resize(pool);
	}
	for (uint32_t i = 0; i < pool->count; i++) {
		const uint32_t least = pool->is_exact ? pool->lengths[i] : pool->largest;
		const uint32_t spare = draw(pool, 0, 1) ? 0 : draw(pool, 1, 300);

		pool->receives[i].pool = pool;
		pool->receives[i].state = RECEIVE_FREE;
		buffer_draw(pool->arena, &pool->receives[i].buffer, least + spare, pool->max_sge,
			    uroce_mtu_bytes(draw(pool, UROCE_MTU_256, UROCE_MTU_4096)));
	}
}

static struct receive *
next_to_post(struct pool *pool)
{
	for (uint32_t i = 0; i < pool->count && pool->posted - pool->done < pool->depth; i++)
		if (pool->receives[i].state == RECEIVE_FREE)
			return &pool->receives[i];
	return NULL;
}

static void
post_some(struct pool *pool)
{
	struct uroce_recv_wr list[POOL_MAX_RECEIVES];
	uint32_t count = 0;

	do {
		struct receive *receive = next_to_post(pool);

		list[count] = (struct uroce_recv_wr){
			.wr_id = (uintptr_t)receive | RECEIVE_BIT,
			.next = &list[count + 1],
			.sg_list = receive->buffer.sges,
			.num_sge = receive->buffer.count,
		};
		count++;
		receive->state = RECEIVE_POSTED;
		receive->ticket = pool->posted++;
	} while (next_to_post(pool) && draw(pool, 0, 2));
	list[count - 1].next = NULL;
	EXPECT_OK(pool->srq ? uroce_post_srq_recv(pool->srq, list, NULL)
			    : uroce_post_recv(pool->qp, list, NULL));
	if (pool->srq && !draw(pool, 0, 7))
		resize(pool);
}

uint64_t
pool_post(struct pool *pool, uint64_t now_ns)
{
	while (next_to_post(pool) && pool->next_post_ns <= now_ns) {
		post_some(pool);
		pool->next_post_ns = now_ns + draw(pool, 0, pool->pause_ns);
	}
	return next_to_post(pool) ? pool->next_post_ns : UINT64_MAX;
}

const uint8_t *
pool_take_back(struct receive *receive, uint32_t length)
{
	static uint8_t bytes[AREA_SIZE];
	struct pool *pool = receive->pool;

	CHECK(receive->state == RECEIVE_POSTED, "a receive completed twice, or unposted");
	CHECK(pool->srq || receive->ticket == pool->done, "a receive completed out of turn");
	CHECK(length <= pool->largest, "a message of %u bytes is longer than any sent", length);
	buffer_read(&receive->buffer, bytes, length);
	buffer_expect(pool->arena, &receive->buffer, bytes, length);
	CHECK(pool->uc_qps || buffer_mismatch(pool->arena, &receive->buffer) < 0,
	      "a receive has changed behind its message");
	buffer_reuse(pool->arena, &receive->buffer);
	receive->state = pool->is_exact ? RECEIVE_SPENT : RECEIVE_FREE;
	pool->done++;
	return bytes;
}

void
pool_finish(struct pool *pool)
{
	for (uint32_t i = 0; i < pool->count && pool->uc_qps; i++)
		if (pool->receives[i].state == RECEIVE_POSTED)
			buffer_reuse(pool->arena, &pool->receives[i].buffer);
}
