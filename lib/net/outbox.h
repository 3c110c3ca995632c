/* SPDX-License-Identifier: BSD-3-Clause */
/* Packets on their way to the link. They stay here for as long as its ring is full. */
#ifndef UROCE_NET_OUTBOX_H
#define UROCE_NET_OUTBOX_H

#include "base/counters.h"
#include "link/link.h"
#include "memory/key.h"

struct path;

enum {
	OUTBOX_SIZE = 2 * LINK_SOCKET_BURST
};

struct outbox {
	const struct link *link;
	struct rte_mempool *pool;
	struct counters *counters;
	uint8_t pipeline;
	bool can_attach;       /* the link takes chains */
	uint32_t attachments;  /* mbufs, here or in the link, that refer to application memory */
	uint64_t last_sent_ns; /* when the link last took a frame */
	uint64_t departed;     /* frames that the link has taken, ever */
	uint16_t burst;	       /* it takes twice as many */
	uint16_t framed;       /* the first so many are whole frames */
	uint16_t count;
	bool is_link_down; /* as of the last burst; only a link that takes nothing is asked */
	bool has_local;	   /* a packet that is not framed yet is for this device too */
	struct rte_mbuf *mbufs[OUTBOX_SIZE];
	/* Until framing, which follows in the same round; NULL for what needs none. */
	const struct path *paths[OUTBOX_SIZE];
};

static inline uint32_t
outbox_room(const struct outbox *outbox)
{
	return 2U * outbox->burst - outbox->count;
}

/* An empty mbuf to fill and then add or free, or NULL if there is no room for now. */
static inline struct rte_mbuf *
outbox_alloc(struct outbox *outbox)
{
	if (!outbox_room(outbox))
		return NULL;

	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(outbox->pool);

	if (unlikely(!mbuf))
		counter_bump(outbox->counters, COUNTER_tx_no_mbuf);
	return mbuf;
}

/* With a path, the mbuf runs from the BTH to the end of the pad. */
static inline void
outbox_add(struct outbox *outbox, struct rte_mbuf *mbuf, const struct path *path)
{
	outbox->mbufs[outbox->count] = mbuf;
	outbox->paths[outbox->count++] = path;
}

/*
 * Chains the span behind `head` without a copy, and an empty mbuf behind that for the pad and the
 * ICRC. The region's pins, and `pins` unless NULL, count it until the link lets go. Returns the
 * last mbuf, or NULL if the span has to be copied.
 */
struct rte_mbuf *outbox_attach(struct outbox *outbox, struct rte_mbuf *head,
			       const struct span *span, uint32_t *pins);

/*
 * Makes a train of the last packet, which has a payload attached, and of as many more as `span`
 * fills. Returns how many those are: none unless the span goes on from that payload.
 */
uint32_t outbox_extend(struct outbox *outbox, const struct span *span);

/* Replaces the application memory in held frames with copies. They must have been framed. */
void outbox_detach_all(struct outbox *outbox);
/* The same where no request keeps it from changing, or it may go away. */
void outbox_detach_unowned(struct outbox *outbox);

/* Forgets the first frames, which the link has taken. */
void outbox_remove(struct outbox *outbox, uint16_t count);

#endif
