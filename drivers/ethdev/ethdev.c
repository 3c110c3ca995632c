/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/ethdev.h"

#include "base/eal.h"
#include "base/error.h"
#include "ethdev/port.h"

#include <numa.h>
#include <stdlib.h>

static const struct port_kind *const kinds[] = {
	[SPEC_MEMIF] = &memif_kind,   [SPEC_AF_PACKET] = &af_packet_kind,
	[SPEC_AF_XDP] = &af_xdp_kind, [SPEC_PCI] = &pci_kind,
	[SPEC_VDEV] = &vdev_kind,
};

/* The node of the CPU that will probably poll. An unknown one is -1, as SOCKET_ID_ANY is. */
static int
polling_node(const struct spec *spec)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &spec->cores))
			return numa_node_of_cpu(cpu);
	return numa_node_of_cpu(sched_getcpu());
}

struct link *
ethdev_open(const struct spec *spec)
{
	const struct port_kind *kind = kinds[spec->link];
	struct port *port;
	int error;

	if (eal_start())
		return NULL;
	port = calloc(1, kind->size);
	if (!port)
		return error_null(ENOMEM, "no memory for a link");
	port_init(port, spec, polling_node(spec));
	port->target = spec->target;

	error = kind->open(port, spec);
	if (error) {
		port->link.ops->close(&port->link);
		errno = -error;
		return NULL;
	}
	port->target = NULL;
	return &port->link;
}
