/* SPDX-License-Identifier: BSD-3-Clause */
/* A SPEC, for programs that look before they open. */
#include "ethdev/shared_address.h"
#include "udp/udp.h"
#include "verbs/device.h"

#include <rte_string_fns.h>
#include <uroce/spec.h>

static void
preview_addresses(struct spec *spec)
{
	if (spec->link == SPEC_UDP)
		udp_preview_default(&spec->addresses);
	else if (spec->link == SPEC_AF_PACKET)
		shared_address_preview(&spec->addresses, spec->target);
}

static int
describe_spec(const char *text, bool previews, struct uroce_spec_attr *attr)
{
	struct spec spec;
	const int error = spec_parse(text, &spec) ?: spec_resolve(&spec);

	if (error)
		return error;
	if (previews && !spec.addresses.count)
		preview_addresses(&spec);

	struct uroce_spec_attr ours = {
		.is_server = spec.is_server,
		.ip_mtu = spec.ip_mtu,
		.vlan_id = spec.vlan_id,
		.buffer_size = spec.buffer_size,
		.pipelines = spec.pipelines,
		.gid_count = spec.addresses.count,
	};

	_Static_assert(RTE_DIM(ours.gids) == MAX_ADDRESSES, "each address has a place");
	rte_strscpy(ours.link, spec_link_name(spec.link), sizeof(ours.link));
	rte_strscpy(ours.target, spec.target, sizeof(ours.target));
	for (uint32_t i = 0; i < spec.addresses.count; i++)
		ours.gids[i] = spec.addresses.list[i].gid;
	for (size_t cpu = 0; cpu < 64 * RTE_DIM(ours.cores); cpu++)
		ours.cores[cpu / 64] |= (uint64_t)CPU_ISSET(cpu, &spec.cores) << cpu % 64;
	return SIZED_WRITE(attr, &ours, struct uroce_spec_attr, cores);
}

int
uroce_parse_spec(const char *text, struct uroce_spec_attr *attr)
{
	return describe_spec(text, false, attr);
}

int
uroce_preview_spec(const char *text, struct uroce_spec_attr *attr)
{
	return describe_spec(text, true, attr);
}
