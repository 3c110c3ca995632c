/* SPDX-License-Identifier: BSD-3-Clause */
/** @file post.h Work requests. Their layouts are fixed for good. */
#ifndef UROCE_POST_H
#define UROCE_POST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uroce_qp;

/** A piece of a message. One of length 0 is skipped, whatever its address and key. */
struct uroce_sge {
	uint64_t addr;
	uint32_t length;
	uint32_t lkey;
};

enum uroce_wr_opcode {
	UROCE_WR_RDMA_WRITE = 0,
	UROCE_WR_RDMA_WRITE_WITH_IMM = 1,
	UROCE_WR_SEND = 2,
	UROCE_WR_SEND_WITH_IMM = 3,
	UROCE_WR_RDMA_READ = 4,
	UROCE_WR_ATOMIC_CMP_AND_SWP = 5,
	UROCE_WR_ATOMIC_FETCH_AND_ADD = 6,
};

enum uroce_send_flags {
	/** Begin only when earlier READs and atomics have finished. */
	UROCE_SEND_FENCE = 1 << 0,
	/** Give a completion on success too. It also vouches for the requests before it. */
	UROCE_SEND_SIGNALED = 1 << 1,
	/** Set the solicited event bit of a message that takes a receive. */
	UROCE_SEND_SOLICITED = 1 << 2,
	/** Copy a SEND's or WRITE's data during the post. It needs no key. */
	UROCE_SEND_INLINE = 1 << 3,
};

struct uroce_send_wr {
	uint64_t wr_id;
	struct uroce_send_wr *next;
	struct uroce_sge *sg_list;
	int num_sge;
	enum uroce_wr_opcode opcode;
	/** A set of ::uroce_send_flags. */
	unsigned int send_flags;
	/** Sent as it is; by convention in network order. */
	uint32_t imm_data;
	union {
		struct {
			uint64_t remote_addr;
			uint32_t rkey;
		} rdma;
		/**
		 * Acts on 8 aligned bytes in the peer's byte order, and stores their old value in
		 * `sg_list`, which must add up to 8 bytes.
		 */
		struct {
			uint64_t remote_addr;
			uint64_t compare_add;
			uint64_t swap;
			uint32_t rkey;
		} atomic;
	} wr;
	/** Not read. Keeps the size at 128 bytes as opcodes are added. */
	uint64_t reserved[7];
};

struct uroce_recv_wr {
	uint64_t wr_id;
	struct uroce_recv_wr *next;
	struct uroce_sge *sg_list;
	int num_sge;
};

/**
 * Queues a list of requests, in the RTS, SQD or ERR state. The list and its entries may be reused
 * at once. The buffers must stay as they are until this or a later request of the QP has completed,
 * and a signaled request keeps its place in the queue until its completion has been polled.
 *
 * @param bad_wr If not NULL, gets the refused request. Those before it have been queued.
 * @return 0; -ENOMEM if the queue is full; -EINVAL for a wrong state, opcode, flag or size. Keys
 * are checked later: a wrong one gives an error completion.
 */
int uroce_post_send(struct uroce_qp *qp, const struct uroce_send_wr *wr,
		    const struct uroce_send_wr **bad_wr);

/**
 * Queues a list of receives, in any state but RESET. Their buffers are uroce's until they complete.
 *
 * @return As uroce_post_send().
 */
int uroce_post_recv(struct uroce_qp *qp, const struct uroce_recv_wr *wr,
		    const struct uroce_recv_wr **bad_wr);

#ifdef __cplusplus
}
#endif

#endif
