/* SPDX-License-Identifier: BSD-3-Clause */
/* The mbuf pool of one pipeline. */
#ifndef UROCE_LINK_POOL_H
#define UROCE_LINK_POOL_H

#include <rte_mbuf.h>

/*
 * Makes a pool of `driver_mbufs` for the driver's rings plus LINK_MBUFS_ABOVE. Only one thread at a
 * time may use it, but any thread, lcore or not. Free it with rte_mempool_free(). Returns NULL with
 * the reason recorded.
 */
struct rte_mempool *link_pool_create(unsigned int driver_mbufs, int numa_node);

enum {
	/* The pool's header and an mbuf, padded to the same size for cache lines of 64 and 128. */
	LINK_PAGE_HEADER_SIZE = 256,
	/* What a 4 KiB page has left behind those and the headroom. */
	LINK_PAGE_FRAME_ROOM = 4096 - LINK_PAGE_HEADER_SIZE - RTE_PKTMBUF_HEADROOM
};

/* The same, as one run of pages with an mbuf of LINK_PAGE_FRAME_ROOM in each, and without IOVAs. */
struct rte_mempool *link_pool_create_paged(unsigned int driver_mbufs, int numa_node);

/* LINK_MBUFS_ABOVE in libc's memory, so without an EAL. Free it with free(). May return NULL. */
struct rte_mempool *link_pool_create_plain(void);

/* rte_pktmbuf_free_bulk() but faster, for a pool made here and frames that nobody shares. */
void link_pool_free(struct rte_mempool *pool, struct rte_mbuf **frames, uint16_t count);

#endif
