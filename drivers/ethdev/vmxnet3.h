/* SPDX-License-Identifier: BSD-3-Clause */
/* Sending from registered memory on vmxnet3, whose driver has no call for taking mbufs back. */
#ifndef UROCE_DRIVERS_ETHDEV_VMXNET3_H
#define UROCE_DRIVERS_ETHDEV_VMXNET3_H

#include "link/link.h"

/* As in link_ops, for a struct port. */
uint16_t vmxnet3_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count);
void vmxnet3_tx_reclaim(struct link *link);

#endif
