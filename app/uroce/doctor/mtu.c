/* SPDX-License-Identifier: BSD-3-Clause */
/* The MTU at this end, by the table in doc/links.md. */
#include "checks.h"

#include <sys/param.h>

enum {
	XDP_MTU = 3438,
	/* IP, UDP, the longest transport headers that come with a payload, and the ICRC. */
	IPV4_OVERHEAD = 20 + 8 + 36 + 4,
	IPV6_OVERHEAD = IPV4_OVERHEAD + 20,
};

uint32_t
packet_size(const struct patient *patient, uint32_t payload)
{
	return payload + (patient->has_ipv6 ? IPV6_OVERHEAD : IPV4_OVERHEAD);
}

uint32_t
payload_size(const struct patient *patient, uint32_t ip_mtu)
{
	for (enum uroce_mtu mtu = UROCE_MTU_4096; mtu >= UROCE_MTU_256; mtu--)
		if (packet_size(patient, uroce_mtu_bytes(mtu)) <= ip_mtu)
			return uroce_mtu_bytes(mtu);
	return 0;
}

static void
advise_raising(const struct patient *patient, uint32_t best)
{
	const char *const condition = "if the peer and the network carry that much";

	if (*patient->interface && patient->interface_mtu < best)
		advise("%s, run `ip link set %s mtu %u` as root%s", condition, patient->interface,
		       best, patient->spec.ip_mtu ? ", and leave mtu= out" : "");
	else
		advise("%s, use mtu=%u", condition, best);
}

void
check_mtu(struct patient *patient)
{
	const bool is_nic = is_link(patient, "pci") || is_link(patient, "vdev");
	const uint32_t best = is_link(patient, "af_xdp") ? XDP_MTU : FULL_MTU;
	const uint32_t limit = *patient->interface ? MIN(best, patient->interface_mtu) : best;
	const uint32_t mtu = patient->spec.ip_mtu ?: is_nic ? ETHERNET_MTU : limit;
	const uint32_t payload = payload_size(patient, mtu);

	/* Its interface is missing, which has been said. */
	if (!*patient->interface && !is_nic && !is_link(patient, "memif"))
		return;
	set_topic("mtu");
	patient->ip_mtu = mtu;
	if (mtu > limit) {
		find(FAIL, "mtu=%u is more than the %u that the link carries", mtu, limit);
		advise("use mtu=%u or less", limit);
	} else if (!payload) {
		find(FAIL, "%u is too small for RoCE", mtu);
		advise_raising(patient, best);
	} else if (payload < payload_size(patient, best)) {
		find(NOTE, "%u holds %u bytes of payload; %u would hold %u, in fewer packets", mtu,
		     payload, best, payload_size(patient, best));
		advise_raising(patient, best);
	} else {
		find(OK, "%u holds %u bytes of payload, the most on this link", mtu, payload);
	}
}
