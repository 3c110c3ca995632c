/* SPDX-License-Identifier: BSD-3-Clause */
/* What a link driver offers: Ethernet frames in bursts of mbufs. */
#ifndef UROCE_LINK_LINK_H
#define UROCE_LINK_LINK_H

#include "base/address.h"
#include "base/counters.h"

#include <poll.h>
#include <rte_ether.h>
#include <rte_mbuf.h>

enum {
	LINK_BURST = 32,
	/* A link on sockets pays by the datagram, which the kernel lets have so many packets. */
	LINK_SOCKET_BURST = 64,
	/* The kernel's limit for one, less the IPv6 and UDP headers. */
	LINK_DATAGRAM_BYTES = UINT16_MAX - 48,
	/* No link's MTU allows a longer frame. An mbuf holds any frame that its own link's allows.
	 */
	LINK_FRAME_ROOM = 4352,
	/* Of a frame that is sent without a copy: the headers, the payload and the ICRC. */
	LINK_CHAIN_SEGMENTS = 3,
	/* The most mbufs that the layers above hold at one time. */
	LINK_MBUFS_ABOVE = 512,
	/* A link on sockets has one for each address and group. */
	LINK_SOCKET_GROUPS = 64,
	LINK_SOCKETS = MAX_ADDRESSES + LINK_SOCKET_GROUPS + 1,
	/* A peer in software is often away for so long, without anything having been lost. */
	LINK_LEAST_PROBE_NS = 1000000,
};

struct frame;
struct link;

/* Registered memory that the link can send from. */
struct link_mapping {
	rte_iova_t iova; /* of its first byte; the rest follows without a gap */
	void *cookie;	 /* the driver's own */
};

struct link_ops {
	/* These four run on the thread that holds the pipeline, the only one to touch the pool. */
	uint16_t (*rx_burst)(struct link *link, struct rte_mbuf **frames, uint16_t max);
	/* Follows each rx_burst that brings frames, before any other call. NULL if they are freed.
	 */
	void (*rx_return)(struct link *link, struct rte_mbuf **frames, uint16_t count);
	/* Takes the first frames, as many as there is room for, and never waits. */
	uint16_t (*tx_burst)(struct link *link, struct rte_mbuf **frames, uint16_t count);
	/* Frees the mbufs that have been sent. NULL if tx_burst does so, or takes no chains. */
	void (*tx_reclaim)(struct link *link);

	/* The rest run on any thread. Time is monotonic, and never 0. */
	uint64_t (*now_ns)(struct link *link);
	bool (*is_up)(struct link *link);
	/* What the field of that name should be now. NULL if it never changes. */
	uint64_t (*bits_per_s)(struct link *link);
	/* Frames lost before rx_burst saw them, as far as the link can tell. May be NULL. */
	uint64_t (*rx_missed)(struct link *link);
	/*
	 * Whether payloads in this range may be attached to mbufs; if not, they are copied. NULL if
	 * the link reads with the CPU, and so can send from anywhere.
	 */
	bool (*map)(struct link *link, void *addr, size_t length, struct link_mapping *mapping);
	void (*unmap)(struct link *link, const struct link_mapping *mapping);
	/* All of `close` but freeing the link itself. NULL unless it is on a DPDK port. */
	void (*release)(struct link *link);
	/* Frees the link, and the pool with its mbufs unless that is the application's. */
	void (*close)(struct link *link);
};

/*
 * What a link has besides, and in place of rx_burst, if the kernel does Ethernet and IP for it. Its
 * tx_burst fills in each ICRC. All run on the thread that holds the pipeline, and those that return
 * an int record why they fail.
 */
struct link_socket_ops {
	/* RoCE packets with a good ICRC, valid until the next call. It counts the frames itself. */
	uint16_t (*receive)(struct link *link, struct frame *frames, uint16_t max);
	/* What to sleep on, up to LINK_SOCKETS. Brings `needs_round` up to date. */
	unsigned int (*descriptors)(struct link *link, struct pollfd *fds);
	int (*check_route)(const struct link *link, uint32_t source,
			   const struct uroce_gid *destination);
	/* Adds one of the machine's addresses to the link's, if it has been left to choose them. */
	int (*claim)(struct link *link, const struct uroce_gid *gid);
	/* For up to LINK_SOCKET_GROUPS, of a family that the link has an address of. */
	int (*join)(struct link *link, const struct uroce_gid *group);
	void (*leave)(struct link *link, const struct uroce_gid *group);
	/* In a forked child, which must not keep its parent's addresses taken. */
	void (*close_sockets)(struct link *link);
};

/*
 * Filled by the driver, then constant, but for the addresses and MTU after a `claim`, and the
 * speed, which its pipeline keeps up to date. A port with several pairs of queues is a chain of
 * links, one for each pipeline, each with a pool of its own. Any frame may come in on any of them.
 * Only the first is asked to map, unmap, claim, join, leave and close, and for rx_missed and
 * close_sockets; it does so for all, and `claim` finds all idle.
 */
struct link {
	struct link *next_queue;
	const struct link_ops *ops;
	const struct link_socket_ops *sockets; /* NULL on Ethernet */
	struct counters *counters;	       /* set by the pipeline */
	bool needs_round; /* packets wait that no descriptor shows, or the descriptors have changed
			   */
	/* It reads a chain's payload once, as it copies it, and adds the ICRC. May change in a
	 * burst. */
	bool seals_chains;
	bool takes_trains;	  /* see link/train.h; it must always seal chains */
	struct rte_mempool *pool; /* from link_pool_create(), or the application's */
	struct rte_ether_addr mac;
	struct addresses addresses; /* at least one */
	bool kernel_answers;	    /* another stack has them too, and answers ARP, ND and ping */
	uint16_t vlan_id;	    /* 0: untagged */
	uint32_t ip_mtu;
	uint32_t rx_slots;   /* frames that can wait unpolled; a peer is taken to have as many */
	uint64_t bits_per_s; /* of a real wire; 0 if there is none, or its speed is unknown */
	uint32_t least_probe_ns;  /* a loss is not suspected after a shorter silence */
	uint16_t max_tx_segments; /* of one frame; under 3, every payload is copied */
	int numa_node;		  /* or SOCKET_ID_ANY */
};

/*
 * The packets that a pipeline may have in flight. A receive ring takes the peer's requests, the
 * data of our READs and the ACKs, and has to have room left for QPs that go over the budget.
 */
static inline uint32_t
link_budget(const struct link *link)
{
	return RTE_MAX(link->rx_slots / 4, 1U);
}

/* Two bursts have to fit the budget. */
static inline uint16_t
link_burst(const struct link *link)
{
	return link->sockets && link_budget(link) >= 2 * LINK_SOCKET_BURST ? LINK_SOCKET_BURST
									   : LINK_BURST;
}

/* `length` runs from the BTH to the ICRC. */
static inline uint32_t
link_datagram_packets(uint32_t length)
{
	return RTE_MIN(LINK_DATAGRAM_BYTES / length, (uint32_t)LINK_SOCKET_BURST);
}

static inline uint32_t
link_count_queues(const struct link *link)
{
	uint32_t count = 0;

	for (; link; link = link->next_queue)
		count++;
	return count;
}

#endif
