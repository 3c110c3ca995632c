/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A ring for each ordered pair of pipelines, with one producer and one consumer. It carries copies,
 * since a pool belongs to one pipeline, and a socket's packets are in no mbuf.
 */
/* The rings' other form orders by barriers that ThreadSanitizer cannot see. */
#define RTE_USE_C11_MEM_MODEL

#include "base/bits.h"
#include "pipeline/pipeline.h"

#include <rte_ring_elem.h>
#include <stdlib.h>

enum {
	/* Twice what a peer keeps in flight. */
	RING_SLOTS = 512
};

enum parcel_kind {
	PARCEL_PACKET,
	PARCEL_FRAME,
	PARCEL_OWN_FRAME,
	PARCEL_LESSON,
};

struct parcel {
	enum parcel_kind kind;
	uint32_t qpn;
	struct frame frame; /* points into the parcel; of a whole frame, only the body is set */
	union {
		struct neighbour_lesson lesson;
		struct {
			struct rte_ether_hdr ethernet;
			struct rte_ipv6_hdr ip;
		};
	};
	alignas(RTE_CACHE_LINE_SIZE) uint8_t bytes[LINK_FRAME_ROOM];
};

static inline uint32_t
others_of(const struct pipeline *pipeline)
{
	return crew_all(pipeline->crew) & ~(1U << pipeline->index);
}

/* The slots are not touched until they are used. */
int
handover_init(struct pipeline *pipeline)
{
	const size_t size = rte_ring_get_memsize_elem(sizeof(struct parcel), RING_SLOTS);

	FOR_EACH_BIT(i, others_of(pipeline)) {
		pipeline->rings_in[i] = aligned_alloc(RTE_CACHE_LINE_SIZE, size);
		if (!pipeline->rings_in[i])
			return -ENOMEM;
		rte_ring_init(pipeline->rings_in[i], "uroce", RING_SLOTS,
			      RING_F_SP_ENQ | RING_F_SC_DEQ);
	}
	return 0;
}

void
handover_free(struct pipeline *pipeline)
{
	for (size_t i = 0; i < RTE_DIM(pipeline->rings_in); i++)
		free(pipeline->rings_in[i]);
}

static inline struct rte_ring *
ring_to(const struct pipeline *pipeline, uint32_t to)
{
	return pipeline->crew->pipelines[to].rings_in[pipeline->index];
}

/* NULL if the ring is full. */
static inline struct parcel *
begin_parcel(const struct pipeline *pipeline, uint32_t to, enum parcel_kind kind)
{
	struct rte_ring_zc_data place;

	if (!rte_ring_enqueue_zc_bulk_elem_start(ring_to(pipeline, to), sizeof(struct parcel), 1,
						 &place, NULL))
		return NULL;

	struct parcel *parcel = place.ptr1;

	parcel->kind = kind;
	return parcel;
}

static inline void
send_parcel(struct pipeline *pipeline, uint32_t to)
{
	rte_ring_enqueue_zc_elem_finish(ring_to(pipeline, to), 1);
	pipeline->knocks |= 1U << to;
}

static enum counter
send_bytes(struct pipeline *pipeline, uint32_t to, struct parcel *parcel, const void *bytes,
	   uint32_t length)
{
	parcel->frame.body = memcpy(parcel->bytes, bytes, length);
	parcel->frame.body_length = length;
	send_parcel(pipeline, to);
	counter_bump(&pipeline->counters, COUNTER_handed_over);
	return NO_DROP;
}

enum counter
handover_packet(struct pipeline *pipeline, const struct frame *frame, uint32_t qpn)
{
	const uint32_t to = id_part(qpn, pipeline->crew->count);

	if (frame->body_length > LINK_FRAME_ROOM)
		return COUNTER_drop_oversize;

	struct parcel *parcel = begin_parcel(pipeline, to, PARCEL_PACKET);

	if (!parcel)
		return COUNTER_drop_handover_full;
	parcel->qpn = qpn;
	parcel->frame = *frame;
	if (frame->ethernet) {
		parcel->ethernet = *frame->ethernet;
		parcel->frame.ethernet = &parcel->ethernet;
	}
	parcel->frame.ip = frame->is_ipv6
				   ? memcpy(&parcel->ip, frame->ip, sizeof(parcel->ip))
				   : memcpy(&parcel->ip, frame->ip, sizeof(struct rte_ipv4_hdr));
	return send_bytes(pipeline, to, parcel, frame->body, frame->body_length);
}

enum counter
handover_frame(struct pipeline *pipeline, const struct rte_mbuf *mbuf, bool is_own)
{
	if (mbuf->nb_segs != 1 || mbuf->data_len > LINK_FRAME_ROOM)
		return COUNTER_drop_oversize;

	struct parcel *parcel =
		begin_parcel(pipeline, FIRST_PIPELINE, is_own ? PARCEL_OWN_FRAME : PARCEL_FRAME);

	return parcel ? send_bytes(pipeline, FIRST_PIPELINE, parcel, rte_pktmbuf_mtod(mbuf, void *),
				   mbuf->data_len)
		      : COUNTER_drop_handover_full;
}

/* A pipeline that misses it asks again. */
void
handover_lesson(struct pipeline *pipeline)
{
	pipeline->net.neighbours.has_lesson = false;
	FOR_EACH_BIT(to, others_of(pipeline)) {
		struct parcel *parcel = begin_parcel(pipeline, to, PARCEL_LESSON);

		if (parcel) {
			parcel->lesson = pipeline->net.neighbours.lesson;
			send_parcel(pipeline, to);
		}
	}
}

static void
take_frame(struct pipeline *pipeline, struct parcel *parcel)
{
	struct rte_mbuf view = { .buf_addr = parcel->bytes,
				 .data_len = parcel->frame.body_length,
				 .nb_segs = 1 };

	if (parcel->kind == PARCEL_FRAME)
		ingress_deliver(pipeline, &(struct rte_mbuf *){ &view }, 1);
	else if (ingress_deliver_own(pipeline, &view))
		counter_bump(&pipeline->counters, COUNTER_looped_frames);
}

static void
take_lesson(struct net *net, const struct neighbour_lesson *lesson)
{
	neighbour_learn(&net->neighbours, &lesson->gid, lesson->has_mac ? &lesson->mac : NULL,
			net->now_ns);
	net->neighbours.has_lesson = false;
}

static unsigned int
take_burst(struct pipeline *pipeline, struct rte_ring *ring)
{
	struct rte_ring_zc_data place;
	unsigned int left = 0;
	const unsigned int count = rte_ring_dequeue_zc_burst_elem_start(ring, sizeof(struct parcel),
									LINK_BURST, &place, &left);

	for (unsigned int i = 0; i < count; i++) {
		struct parcel *parcel = i < place.n1 ? (struct parcel *)place.ptr1 + i
						     : (struct parcel *)place.ptr2 + (i - place.n1);

		if (likely(parcel->kind == PARCEL_PACKET))
			ingress_deliver_handed(pipeline, &parcel->frame, parcel->qpn);
		else if (parcel->kind == PARCEL_LESSON)
			take_lesson(&pipeline->net, &parcel->lesson);
		else
			take_frame(pipeline, parcel);
	}
	if (count)
		rte_ring_dequeue_zc_elem_finish(ring, count);
	if (left)
		pipeline->knocks |= 1U << pipeline->index;
	return count;
}

uint16_t
handover_receive(struct pipeline *pipeline)
{
	uint16_t count = 0;

	FOR_EACH_BIT(from, others_of(pipeline))
		count += take_burst(pipeline, pipeline->rings_in[from]);
	return count;
}
