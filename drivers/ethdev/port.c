/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/port.h"

#include "base/eal.h"
#include "base/error.h"

#include <rte_cycles.h>
#include <rte_dev.h>
#include <rte_jhash.h>

#define OWNER_NAME "uroce"

void
port_init(struct port *port, const struct spec *spec, int numa_node)
{
	port->link = (struct link){
		.addresses = spec->addresses,
		.vlan_id = spec->vlan_id,
		.least_probe_ns = LINK_LEAST_PROBE_NS,
		.max_tx_segments = 1,
		.numa_node = numa_node,
	};
	port->ns_per_tick = ((uint64_t)NS_PER_S << 32) / rte_get_tsc_hz();
}

static bool
find_port(struct port *port)
{
	struct rte_eth_dev_info info;

	for (port->id = 0; port->id < RTE_MAX_ETHPORTS; port->id++)
		if (rte_eth_dev_is_valid_port(port->id) && !rte_eth_dev_info_get(port->id, &info) &&
		    info.device && !strcmp(rte_dev_name(info.device), port->name))
			return true;
	return false;
}

/* Opens take turns, so the first makes the id. */
static const struct rte_eth_dev_owner *
our_owner(void)
{
	static struct rte_eth_dev_owner owner = { .name = OWNER_NAME };

	if (owner.id == RTE_ETH_DEV_NO_OWNER)
		rte_eth_dev_owner_new(&owner.id);
	return &owner;
}

bool
port_is_claimed(uint16_t id)
{
	struct rte_eth_dev_owner owner;

	return !rte_eth_dev_owner_get(id, &owner) && owner.id != RTE_ETH_DEV_NO_OWNER &&
	       !strcmp(owner.name, OWNER_NAME);
}

static int
refusal(const struct port *port, int error, const char *step)
{
	/* Many drivers say -1 for anything. */
	const int errnum = error < -1 && -error < RTE_MIN_ERRNO ? -error : EIO;

	return error_set(errnum,
			 "DPDK could not %s %s (%s); UROCE_EAL='--log-level=*:debug' shows more",
			 step, port->target, eal_complaint(errnum));
}

int
port_attach(struct port *port, const char *bus, const char *name, const char *args)
{
	port->bus = bus;
	snprintf(port->name, sizeof(port->name), "%s", name);
	if (!find_port(port)) {
		const int error = rte_eal_hotplug_add(bus, name, args);

		if (error)
			return refusal(port, error, "attach");
		port->is_ours = true;
		if (!find_port(port))
			return error_set(ENODEV, "%s is no Ethernet device; name one that is",
					 port->target);
	}
	if (rte_eth_dev_owner_set(port->id, our_owner()))
		return error_set(
			EBUSY,
			"%s is in use in this process; close it, or open it by the same SPEC "
			"to share it",
			port->target);
	port->is_claimed = true;
	rte_eth_macaddr_get(port->id, &port->link.mac);
	return 0;
}

int
port_choose_mtu(struct port *port, const struct spec *spec, uint32_t usual, uint32_t limit)
{
	limit = RTE_MIN(limit, (uint32_t)PORT_MAX_MTU);
	if (spec->ip_mtu > limit)
		return error_set(EINVAL, "mtu=%u is more than uroce can carry on %s; use mtu=%u%s",
				 spec->ip_mtu, port->target, limit,
				 limit == PORT_MAX_MTU ? ", which is all that RoCE needs"
						       : " or less");
	port->link.ip_mtu = spec->ip_mtu ? spec->ip_mtu : RTE_MIN(usual, limit);
	return 0;
}

int
port_create_pool(struct port *port, struct rte_mempool *(*create)(unsigned int, int),
		 unsigned int driver_mbufs)
{
	struct link *link = &port->link;

	link->pool = create(driver_mbufs, link->numa_node);
	if (!link->pool && link->numa_node != SOCKET_ID_ANY) {
		link->numa_node = SOCKET_ID_ANY;
		link->pool = create(driver_mbufs, link->numa_node);
	}
	return link->pool ? 0 : -ENOMEM;
}

int
port_configure(struct port *port, const struct rte_eth_conf *conf,
	       const struct rte_eth_txconf *tx_conf)
{
	static const struct rte_eth_conf defaults;
	uint16_t rx_slots = PORT_SLOTS, tx_slots = PORT_SLOTS;
	const unsigned int node = (unsigned int)port->link.numa_node;
	int error = rte_eth_dev_configure(port->id, 1, 1, conf ? conf : &defaults);

	if (!error) {
		port->is_ours = true;
		error = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rx_slots, &tx_slots);
	}
	errno = 0;
	if (!error)
		error = rte_eth_rx_queue_setup(port->id, 0, rx_slots, node, NULL, port->link.pool);
	port->queue_errno = errno;
	if (!error)
		error = rte_eth_tx_queue_setup(port->id, 0, tx_slots, node, tx_conf);
	port->link.rx_slots = rx_slots;
	return error ? refusal(port, error, "set up") : 0;
}

int
port_start(struct port *port)
{
	const int error = rte_eth_dev_start(port->id);

	return error ? refusal(port, error, "start") : 0;
}

void
port_detach(struct port *port)
{
	if (port->is_claimed)
		rte_eth_dev_owner_unset(port->id, our_owner()->id);
	if (port->is_claimed && port->is_ours) {
		rte_eth_dev_stop(port->id);
		rte_eth_dev_close(port->id);
	}
	if (port->is_ours)
		rte_eal_hotplug_remove(port->bus, port->name);
	rte_mempool_free(port->link.pool);
}

void
port_derive_mac(struct port *port)
{
	const struct uroce_gid *first = &port->link.addresses.list[0].gid;
	uint8_t *mac = port->link.mac.addr_bytes;
	uint32_t words[4];

	memcpy(words, first, sizeof(words));
	/* IPv6 hosts on one link may differ in any part of their addresses. */
	const rte_be32_t tail = gid_is_ipv4(first)
					? gid_to_ipv4(first)
					: rte_cpu_to_be_32(rte_jhash_32b(words, RTE_DIM(words), 0));

	mac[0] = RTE_ETHER_LOCAL_ADMIN_ADDR;
	mac[1] = gid_is_ipv4(first) ? 'u' : 'v';
	memcpy(mac + 2, &tail, sizeof(tail));
}

uint16_t
port_rx_burst(struct link *link, struct rte_mbuf **frames, uint16_t max)
{
	return rte_eth_rx_burst(((struct port *)link)->id, 0, frames, max);
}

uint16_t
port_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	return rte_eth_tx_burst(((struct port *)link)->id, 0, frames, count);
}

uint64_t
port_now_ns(struct link *link)
{
	return (uint64_t)((__uint128_t)rte_rdtsc() * ((struct port *)link)->ns_per_tick >> 32);
}

bool
port_is_up(struct link *link)
{
	struct rte_eth_link state;

	return !rte_eth_link_get_nowait(((struct port *)link)->id, &state) && state.link_status;
}

uint64_t
port_rx_missed(struct link *link)
{
	struct rte_eth_stats stats;

	if (rte_eth_stats_get(((struct port *)link)->id, &stats))
		return 0;
	return stats.imissed + stats.ierrors;
}
