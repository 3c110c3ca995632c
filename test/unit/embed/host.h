/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Two applications, each with a net_ring port and a pool, and a cable between them. The calls that
 * net_ring lacks are this program's own, so that a port can pose as a NIC.
 */
#ifndef TEST_UNIT_EMBED_HOST_H
#define TEST_UNIT_EMBED_HOST_H

#include "../unit.h"

#include <rte_ethdev.h>
#include <uroce/uroce.h>

#define HOST_TEST(name) cmocka_unit_test_teardown(name, hosts_reset)

enum {
	HOST_QUEUES = 2,
	HOST_QUEUE = 1, /* the one that the cable serves */
	HOST_MBUFS = 511,
};

struct host {
	uint16_t port_id;
	struct rte_mempool *pool;
	struct rte_ring *rx[HOST_QUEUES], *tx[HOST_QUEUES];

	/* As a NIC it describes its queues, reads by IOVA, and frees only when it is asked to. */
	bool is_nic, lacks_cleanup, is_stalled;
	struct rte_eth_rxq_info rx_info;
	struct rte_eth_txq_info tx_info;
	struct rte_ring *sent;

	/* For host_open(); a test may change them first. */
	struct uroce_port_queues queues;
	struct uroce_embed_attr attr;

	struct rte_ring *passed; /* what the callback has got */
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
};

/* 192.0.2.1 and 2001:db8::1, and the same with 2. */
extern struct host near, far;

int hosts_start(void **state);
/* Closes their devices, and fails if an mbuf is missing. */
int hosts_reset(void **state);

void host_pose_as_nic(struct host *host);
/* Starts another port, for host_open() to use. */
void host_take_port(struct host *host, uint16_t id);
void host_open(struct host *host);
void host_open_spec(struct host *host, const char *spec);
void host_close(struct host *host);
uint64_t host_counter(const struct host *host, const char *name);
/* A frame from the host's pool with these bytes. */
struct rte_mbuf *host_frame(const struct host *host, const void *bytes, uint16_t length);
/* NULL if the ring is empty. */
struct rte_mbuf *take_frame(struct rte_ring *ring);

/* Gives both a QP, and connects those from the GIDs with this index. */
void hosts_join(uint8_t gid_index);
/* Opens both first. */
void hosts_connect(uint8_t gid_index);
/* Polls both, and carries their frames across until none is left. */
void hosts_settle(void);

#endif
