/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The link on an XDP socket. The kernel reads and writes the pool itself, and takes each frame from
 * one mbuf, so every payload is copied.
 */
#include "base/error.h"
#include "ethdev/iface.h"
#include "link/pool.h"

#include <linux/bpf.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	FILL_RING_MBUFS = 2048, /* fixed by the driver */
	/* Those that have been sent come back with the next burst. */
	DRIVER_MBUFS = FILL_RING_MBUFS + PORT_SLOTS + LINK_BURST,
	MTU_LIMIT = LINK_PAGE_FRAME_ROOM - XDP_PACKET_HEADROOM - PORT_FRAMING,
};

struct af_xdp {
	struct iface iface;
	int lock_socket;
};

static void
af_xdp_tx_reclaim(struct link *link)
{
	port_tx_burst(link, NULL, 0);
}

static void
af_xdp_close(struct link *link)
{
	struct af_xdp *self = (struct af_xdp *)link;

	iface_close(&self->iface);
	if (self->lock_socket >= 0)
		close(self->lock_socket);
	free(self);
}

static const struct link_ops af_xdp_ops = {
	.rx_burst = port_rx_burst,
	.tx_burst = port_tx_burst,
	.tx_reclaim = af_xdp_tx_reclaim,
	.now_ns = port_now_ns,
	.is_up = iface_is_up,
	.rx_missed = port_rx_missed,
	.close = af_xdp_close,
};

/* Frames on other queues would go to the kernel. A driver that cannot say has one queue. */
static int
check_one_queue(const struct iface *iface)
{
	struct ethtool_channels channels = { .cmd = ETHTOOL_GCHANNELS };
	struct ifreq request = { .ifr_data = (char *)&channels };

	memcpy(request.ifr_name, iface->name, IFNAMSIZ);
	ioctl(iface->packet_socket, SIOCETHTOOL, &request);
	if (channels.combined_count + channels.rx_count <= 1)
		return 0;
	return error_set(EINVAL,
			 "%s has %u receive queues, and af_xdp reads one; run `ethtool -L %s %s 1`",
			 iface->name, channels.combined_count + channels.rx_count, iface->name,
			 channels.combined_count ? "combined" : "rx");
}

/*
 * A port that fails to start still removes the interface's XDP program, whoever is using that. An
 * abstract socket's name is a lock for one network namespace that ends with its process.
 */
static int
lock_interface(struct af_xdp *self)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "uroce-af_xdp-%d",
		 self->iface.index);
	self->lock_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (!bind(self->lock_socket, (const struct sockaddr *)&name, sizeof(name)))
		return 0;
	return error_set(EBUSY, "another uroce has af_xdp on %s; close it first, or use af_packet",
			 self->iface.name);
}

static int
af_xdp_open(struct port *port, const struct spec *spec)
{
	struct af_xdp *self = (struct af_xdp *)port;
	int error;

	port->link.ops = &af_xdp_ops;
	self->lock_socket = -1;
	error = iface_open(&self->iface, spec, MTU_LIMIT);
	if (!error)
		error = check_one_queue(&self->iface);
	if (!error)
		error = lock_interface(self);
	if (!error)
		error = iface_attach(&self->iface, "net_af_xdp", "");
	if (!error)
		error = port_create_pool(port, link_pool_create_paged, DRIVER_MBUFS);
	if (!error)
		error = port_configure(port, NULL, NULL);
	return error ? error : iface_start(&self->iface);
}

const struct port_kind af_xdp_kind = { sizeof(struct af_xdp), af_xdp_open };
