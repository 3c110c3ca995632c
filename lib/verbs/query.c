/* SPDX-License-Identifier: BSD-3-Clause */
/* What a device says of itself. */
#include "verbs/device.h"

#include <rte_eal.h>
#include <rte_ip.h>
#include <rte_udp.h>

static const char *const counter_names[] = {
#define X(name) #name,
	COUNTERS(X)
#undef X
};

static size_t
ip_header_size(const struct addresses *addresses)
{
	const struct uroce_gid any_ipv6 = { 0 };

	return addresses_first_like(addresses, &any_ipv6) < 0 ? sizeof(struct rte_ipv4_hdr)
							      : sizeof(struct rte_ipv6_hdr);
}

/* 0 if even the smallest does not fit. */
enum uroce_mtu
device_active_mtu(const struct uroce_device *device)
{
	const uint32_t overhead =
		ip_header_size(&device->link->addresses) + sizeof(struct rte_udp_hdr) +
		opcode_table[TRANSPORT_XRC | OPERATION_WRITE_ONLY_IMM].payload + ICRC_SIZE;
	enum uroce_mtu mtu = UROCE_MTU_4096;

	while (mtu && uroce_mtu_bytes(mtu) + overhead > device->link->ip_mtu)
		mtu--;
	return mtu;
}

/* A link on sockets has started no EAL to ask, and an unplugged one has outlived it. */
bool
device_has_hugepages(const struct uroce_device *device)
{
	return device->link->ops->release && rte_eal_has_hugepages();
}

int
uroce_query_device(struct uroce_device *device, struct uroce_device_attr *attr)
{
	const struct uroce_device_attr ours = {
		.mode = device->pipelines->mode,
		.pipelines = device->crew.count,
		.max_qp = ID_TABLE_MAX,
		.max_qp_wr = MAX_QP_WR,
		.max_sge = MAX_SGE,
		.max_inline_data = MAX_INLINE_DATA,
		.max_cqe = MAX_CQE,
		.max_mr = ID_TABLE_MAX,
		.max_qp_rd_atom = MAX_RD_ATOMIC,
		.numa_node = device->link->numa_node,
		.hugepages = device_has_hugepages(device),
		.max_srq = MAX_SRQS,
		.max_srq_wr = MAX_SRQ_WR,
		.max_ah = ID_TABLE_MAX,
		.max_fast_reg_pages = MAX_FAST_REG_PAGES,
		.max_mcast_grp = group_limit(device->link),
		.max_mcast_qp_attach = MAX_GROUP_MEMBERS,
	};

	return SIZED_WRITE(attr, &ours, struct uroce_device_attr, max_mcast_qp_attach);
}

int
uroce_query_port(struct uroce_device *device, struct uroce_port_attr *attr)
{
	if (device_check_owner(device))
		return -EPERM;

	struct link *link = device->link;
	struct uroce_port_attr ours = {
		.state = link->ops->is_up(link) ? UROCE_PORT_ACTIVE : UROCE_PORT_DOWN,
		.active_mtu = device_active_mtu(device),
		.ip_mtu = link->ip_mtu,
		.max_msg_sz = MAX_MESSAGE_SIZE,
		.gid_tbl_len = link->addresses.count,
		.vlan_id = link->vlan_id,
	};

	memcpy(ours.mac, &link->mac, sizeof(ours.mac));
	return SIZED_WRITE(attr, &ours, struct uroce_port_attr, vlan_id);
}

int
uroce_query_gid(struct uroce_device *device, uint32_t index, struct uroce_gid *gid)
{
	const struct addresses *ours = &device->link->addresses;

	if (index >= ours->count)
		return error_set(EINVAL, "there is no GID %u; the device's last is GID %u", index,
				 ours->count - 1);
	*gid = ours->list[index].gid;
	return 0;
}

uint64_t
uroce_device_time_ns(struct uroce_device *device)
{
	return device->link->ops->now_ns(device->link);
}

const char *
uroce_counter_name(uint32_t index)
{
	return index < COUNTER_COUNT ? counter_names[index] : NULL;
}

uint64_t
device_sum_counter(struct uroce_device *device, enum counter counter)
{
	struct link *link = device->link;
	uint64_t sum = 0;

	if (counter == COUNTER_drop_link_missed && link->ops->rx_missed)
		return link->ops->rx_missed(link);
	for (uint32_t i = 0; i < device->crew.count; i++)
		sum += counter_read(&device->pipelines[i].counters, counter);
	return sum;
}

int
uroce_read_counter(struct uroce_device *device, const char *name, uint64_t *value)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		if (strcmp(name, counter_names[counter]) != 0)
			continue;
		*value = device_sum_counter(device, counter);
		return 0;
	}
	return error_set(ENOENT, "there is no counter '%.64s'; uroce_counter_name() lists them",
			 name);
}
