/* SPDX-License-Identifier: BSD-3-Clause */
/** @file srq.h Shared receive queues, and XRC domains. */
#ifndef UROCE_SRQ_H
#define UROCE_SRQ_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uroce_cq;
struct uroce_device;
struct uroce_pd;
struct uroce_recv_wr;
/** Receives for whichever of several QPs gets the next message. */
struct uroce_srq;
/** The SRQs that an XRC target QP may deliver to. It lives within one process. */
struct uroce_xrcd;

/** @return NULL with ENOMEM. */
struct uroce_xrcd *uroce_open_xrcd(struct uroce_device *device);

/** @return 0; -EBUSY while an SRQ or QP belongs to it. */
int uroce_close_xrcd(struct uroce_xrcd *xrcd);

enum uroce_srq_flags {
	/** A promise that no two threads post to or resize the SRQ at once. */
	UROCE_SRQ_SINGLE_THREAD = 1 << 0,
};

struct uroce_srq_init_attr {
	uint32_t size;
	/** From 1 to `max_srq_wr`. */
	uint32_t max_wr;
	uint32_t max_sge;
	/** A set of ::uroce_srq_flags. */
	uint32_t flags;
	void *srq_context;
	/** Both for an XRC SRQ, whose receives complete on `cq`; otherwise neither. */
	struct uroce_xrcd *xrcd;
	struct uroce_cq *cq;
};

/**
 * The receives' keys must be of @p pd. So must the rkeys of XRC requests that name this SRQ.
 *
 * @return NULL with EINVAL or ENOMEM.
 */
struct uroce_srq *uroce_create_srq(struct uroce_pd *pd, const struct uroce_srq_init_attr *attr);

/** Receives still posted get no completion. @return 0; -EBUSY while a QP was created with it. */
int uroce_destroy_srq(struct uroce_srq *srq);

/** What XRC senders put in `remote_srqn`. It is random. */
uint32_t uroce_srq_num(const struct uroce_srq *srq);

void *uroce_srq_context(const struct uroce_srq *srq);

enum uroce_srq_attr_mask {
	UROCE_SRQ_MAX_WR = 1 << 0,
	UROCE_SRQ_LIMIT = 1 << 1,
};

struct uroce_srq_attr {
	uint32_t size;
	uint32_t max_wr;
	/** Can only be queried. */
	uint32_t max_sge;
	/** Raises UROCE_EVENT_SRQ_LIMIT_REACHED once, when a message leaves fewer. 0 for none. */
	uint32_t srq_limit;
};

/**
 * Resizes the queue, keeping its receives, or sets its limit, or both.
 *
 * @param mask A set of ::uroce_srq_attr_mask.
 * @return 0; -EINVAL if `max_wr` would be less than the limit or the receives posted; -ENOMEM.
 */
int uroce_modify_srq(struct uroce_srq *srq, const struct uroce_srq_attr *attr, unsigned int mask);

/** @return 0; -EINVAL if `attr->size` is unset. */
int uroce_query_srq(struct uroce_srq *srq, struct uroce_srq_attr *attr);

/** As uroce_post_recv(). A receive leaves the queue when a message begins to fill it. */
int uroce_post_srq_recv(struct uroce_srq *srq, const struct uroce_recv_wr *wr,
			const struct uroce_recv_wr **bad_wr);

#ifdef __cplusplus
}
#endif

#endif
