/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel keeps a refused frame at the head of the ring and says ENOBUFS, whether the interface
 * is busy, has no carrier, or objects to that one frame. Only in the last case does a probe pass.
 */
#include "ethdev/af_packet_jam.h"

#include "base/error.h"

#include <linux/if_packet.h>
#include <sys/mman.h>

enum {
	PROBE_EVERY_NS = 20000000,
	/* One may have slipped into the only room that a busy interface had. */
	PROBES_TO_PASS = 2,
	SUSPICION_NS = 1000000000,
};

static size_t
ring_bytes(const struct jam *jam)
{
	return (size_t)jam->shape.slot_bytes * jam->shape.slots;
}

int
jam_open(struct jam *jam, int ring_socket, struct ring_shape shape)
{
	char *both;

	jam->shape = shape;
	both = mmap(NULL, 2 * ring_bytes(jam), PROT_READ | PROT_WRITE, MAP_SHARED, ring_socket, 0);
	if (both == MAP_FAILED)
		return error_set(errno, "cannot map the packet rings (%s)", strerror(errno));
	/* The kernel maps only the pair, with the receive ring first. */
	munmap(both, ring_bytes(jam));
	jam->ring = both + ring_bytes(jam);
	return 0;
}

void
jam_close(struct jam *jam)
{
	if (jam->ring)
		munmap(jam->ring, ring_bytes(jam));
}

static volatile struct tpacket2_hdr *
frame_in(const struct jam *jam, uint32_t slot)
{
	return (void *)(jam->ring + (size_t)(slot % jam->shape.slots) * jam->shape.slot_bytes);
}

static bool
waits(const struct jam *jam, uint32_t slot)
{
	return frame_in(jam, slot)->tp_status == TP_STATUS_SEND_REQUEST;
}

/* The ring is never full, so the frames that wait have a first. */
static uint32_t
find_head(const struct jam *jam)
{
	const uint32_t slots = jam->shape.slots;
	uint32_t slot = jam->slot + slots;

	while (slot < jam->slot + 2 * slots && (!waits(jam, slot) || waits(jam, slot - 1)))
		slot++;
	return slot % slots;
}

/* After a refusal: whether the interface takes other frames, and this one has had its time. */
static bool
head_is_to_blame(struct jam *jam, struct link *link, uint64_t now_ns)
{
	const struct iface *iface = (struct iface *)((struct port *)link)->first;
	const uint32_t head = find_head(jam);

	if (!jam->probe_at_ns || head != jam->slot) {
		const bool is_suspect = now_ns < jam->suspect_until_ns &&
					frame_in(jam, head)->tp_len >= jam->suspect_bytes;

		jam->slot = head;
		jam->probes_passed = is_suspect ? PROBES_TO_PASS - 1 : 0;
		jam->probe_at_ns = is_suspect ? now_ns : now_ns + PROBE_EVERY_NS;
	}
	if (now_ns < jam->probe_at_ns)
		return false;
	jam->probe_at_ns = now_ns + PROBE_EVERY_NS;
	jam->probes_passed = iface_takes_probe(iface) ? jam->probes_passed + 1 : 0;
	return jam->probes_passed >= PROBES_TO_PASS;
}

static void
give_up_head(struct jam *jam, struct link *link, uint64_t now_ns)
{
	volatile struct tpacket2_hdr *frame = frame_in(jam, jam->slot);

	if (now_ns >= jam->suspect_until_ns || frame->tp_len < jam->suspect_bytes)
		jam->suspect_bytes = frame->tp_len;
	jam->suspect_until_ns = now_ns + SUSPICION_NS;
	jam->probe_at_ns = 0;
	/* The driver sets PACKET_LOSS, so the kernel steps over a frame that outgrows its slot. */
	frame->tp_len = jam->shape.slot_bytes;
	counter_bump(link->counters, COUNTER_drop_link_refused);
}

bool
jam_flush(struct jam *jam, int ring_socket, struct link *link)
{
	bool is_last_try = false;
	ssize_t sent;

	while ((sent = send(ring_socket, NULL, 0, MSG_DONTWAIT)) < 0 && errno == ENOBUFS) {
		const uint64_t now_ns = port_now_ns(link);

		/* It gets a try after the probe, as the interface may only just have recovered. */
		if (is_last_try && find_head(jam) == jam->slot) {
			give_up_head(jam, link, now_ns);
			is_last_try = false;
		} else if (head_is_to_blame(jam, link, now_ns)) {
			is_last_try = true;
		} else {
			return false;
		}
	}
	jam->probe_at_ns = 0;
	return !sent;
}
