/* SPDX-License-Identifier: BSD-3-Clause */
/* From frames to as few datagrams and system calls as their sizes and destinations allow. */
#include "udp/parts.h"
#include "wire/opcode.h"

#include <errno.h>
#include <netinet/udp.h>

enum {
	MOST_FRAMES = 2 * LINK_BURST,
	/* The kernel's limits for one send with UDP_SEGMENT. */
	MOST_SEGMENTS = 64,
	MOST_BYTES = UINT16_MAX - sizeof(struct ipv6_udp),
	/* With UDP_SEGMENT a lone packet this long goes into pages, and takes less of the peer's
	 * buffer. */
	PAGED_SIZE = 2048,
	/* Well within an RC timeout. */
	CLOGGED_NS = 20000000,
};

/* What the packets of one datagram have in common. */
struct flow {
	struct uroce_gid source, destination;
	int traffic_class, hop_limit;
};

struct batch {
	const struct udp_socket *socket;
	struct udp_outlet *outlet;
	unsigned int count, piece_count;
	struct mmsghdr datagrams[MOST_FRAMES];
	uint16_t frames[MOST_FRAMES]; /* in each */
	union udp_address destinations[MOST_FRAMES];
	struct udp_controls controls[MOST_FRAMES];
	struct iovec pieces[MOST_FRAMES * LINK_CHAIN_SEGMENTS];
};

static inline uint8_t *
ip_header(const struct rte_mbuf *frame)
{
	return rte_pktmbuf_mtod_offset(frame, uint8_t *, sizeof(struct rte_ether_hdr));
}

static inline bool
is_ipv6(const struct rte_mbuf *frame)
{
	return *ip_header(frame) >> 4 == 6;
}

static inline uint32_t
headers_size(const struct rte_mbuf *frame)
{
	return sizeof(struct rte_ether_hdr) +
	       (is_ipv6(frame) ? sizeof(struct ipv6_udp) : sizeof(struct ipv4_udp));
}

static inline struct flow
flow_of(const struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ipv4 = (const struct rte_ipv4_hdr *)ip_header(frame);
	const struct rte_ipv6_hdr *ipv6 = (const struct rte_ipv6_hdr *)ip_header(frame);
	struct flow flow;

	if (!is_ipv6(frame))
		return (struct flow){ gid_from_ipv4(ipv4->src_addr), gid_from_ipv4(ipv4->dst_addr),
				      ipv4->type_of_service, ipv4->time_to_live };
	memcpy(&flow.source, &ipv6->src_addr, sizeof(flow.source));
	memcpy(&flow.destination, &ipv6->dst_addr, sizeof(flow.destination));
	flow.traffic_class = (uint8_t)(rte_be_to_cpu_32(ipv6->vtc_flow) >> RTE_IPV6_HDR_TC_SHIFT);
	flow.hop_limit = ipv6->hop_limits;
	return flow;
}

static inline uint32_t
destination_qpn(const struct rte_mbuf *frame)
{
	rte_be32_t word;

	memcpy(&word, rte_pktmbuf_mtod_offset(frame, void *, headers_size(frame) + UDP_QPN_WORD),
	       sizeof(word));
	return rte_be_to_cpu_32(word) & ((1 << ID_BITS) - 1);
}

static inline bool
is_uc(const struct rte_mbuf *frame)
{
	return (*rte_pktmbuf_mtod_offset(frame, uint8_t *, headers_size(frame)) & TRANSPORT_MASK) ==
	       TRANSPORT_UC;
}

/*
 * A whole datagram goes to one socket of the peer, which is taken to have as many as we have. A
 * wrong guess reorders packets, and UC would lose its message.
 */
static inline bool
are_steered_alike(const struct udp *udp, const struct rte_mbuf *a, const struct rte_mbuf *b)
{
	if (unlikely(is_uc(b)))
		return destination_qpn(a) == destination_qpn(b);
	return udp->queues == 1 ||
	       id_part(destination_qpn(a), udp->queues) == id_part(destination_qpn(b), udp->queues);
}

/* The kernel numbers the segments of a datagram from 0, and the ICRC covers that number. */
static inline void
add_packet(struct batch *batch, struct rte_mbuf *frame, uint16_t segment)
{
	uint8_t *ip = ip_header(frame);
	uint32_t skip = headers_size(frame);
	const size_t length =
		frame->data_len - sizeof(struct rte_ether_hdr) - (frame->next ? 0 : ICRC_SIZE);
	struct rte_mbuf *part = frame;
	uint32_t crc;

	rte_pktmbuf_mtod_offset(frame, struct rte_udp_hdr *, skip)[-1].src_port =
		batch->outlet->port;
	if (is_ipv6(frame)) {
		crc = icrc_begin_ipv6(ip, length);
	} else {
		((struct rte_ipv4_hdr *)ip)->packet_id = rte_cpu_to_be_16(segment);
		crc = icrc_begin_ipv4(ip, length);
	}
	for (;; skip = 0) {
		batch->pieces[batch->piece_count++] =
			(struct iovec){ rte_pktmbuf_mtod_offset(part, void *, skip),
					part->data_len - skip };
		if (!part->next)
			break;
		part = part->next;
		crc = icrc_extend(crc, rte_pktmbuf_mtod(part, uint8_t *),
				  part->data_len - (part->next ? 0 : ICRC_SIZE));
	}
	icrc_store(rte_pktmbuf_mtod_offset(part, uint8_t *, part->data_len - ICRC_SIZE), crc);
}

static void
add_control(struct msghdr *message, int level, int type, const void *value, size_t size)
{
	struct cmsghdr *control =
		(struct cmsghdr *)((uint8_t *)message->msg_control + message->msg_controllen);

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(size),
				     .cmsg_level = level,
				     .cmsg_type = type };
	memcpy(CMSG_DATA(control), value, size);
	message->msg_controllen += CMSG_SPACE(size);
}

static void
add_marks(struct msghdr *message, const struct flow *flow)
{
	const bool is_ipv4 = gid_is_ipv4(&flow->source);
	const int level = is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6;

	if (flow->traffic_class != UDP_TRAFFIC_CLASS)
		add_control(message, level, is_ipv4 ? IP_TOS : IPV6_TCLASS, &flow->traffic_class,
			    sizeof(int));
	if (flow->hop_limit != UDP_HOP_LIMIT)
		add_control(message, level, is_ipv4 ? IP_TTL : IPV6_HOPLIMIT, &flow->hop_limit,
			    sizeof(int));
}

/* Segments are of one size, but the last may be shorter. Returns how many frames it has taken. */
static uint16_t
add_datagram(const struct udp *udp, struct batch *batch, const struct flow *flow,
	     struct rte_mbuf **frames, uint16_t count)
{
	const unsigned int index = batch->count++, first_piece = batch->piece_count;
	const uint32_t full = frames[0]->pkt_len;
	const uint16_t size = full - headers_size(frames[0]);
	const uint16_t most =
		udp->can_segment ? RTE_MIN(RTE_MIN(MOST_BYTES / size, MOST_SEGMENTS), count) : 1;
	struct msghdr *message = &batch->datagrams[index].msg_hdr;
	uint16_t taken = 1;

	add_packet(batch, frames[0], 0);
	for (; taken < most && frames[taken - 1]->pkt_len == full && frames[taken]->pkt_len <= full;
	     taken++) {
		const struct flow next = flow_of(frames[taken]);

		if (memcmp(&next, flow, sizeof(next)) != 0 ||
		    !are_steered_alike(udp, frames[0], frames[taken]))
			break;
		add_packet(batch, frames[taken], taken);
	}
	*message = (struct msghdr){
		.msg_name = &batch->destinations[index],
		.msg_namelen = udp_address_of(&batch->destinations[index], &flow->destination,
					      ROCE_UDP_PORT, batch->socket->interface),
		.msg_iov = batch->pieces + first_piece,
		.msg_iovlen = batch->piece_count - first_piece,
		.msg_control = &batch->controls[index],
	};
	if (taken > 1 || (size >= PAGED_SIZE && udp->can_segment))
		add_control(message, IPPROTO_UDP, UDP_SEGMENT, &size, sizeof(size));
	add_marks(message, flow);
	batch->frames[index] = taken;
	return taken;
}

/* Takes the first frames, as far as they leave through one socket. */
static void
fill_batch(struct udp *udp, struct batch *batch, struct rte_mbuf **frames, uint16_t count)
{
	const struct uroce_gid source = flow_of(frames[0]).source;
	const int index = addresses_find(&udp->link.addresses, &source);

	batch->socket = &udp->own[index];
	batch->outlet = &udp->outlets[index];
	batch->count = batch->piece_count = 0;
	for (uint16_t at = 0; at < count;) {
		const struct flow flow = flow_of(frames[at]);

		if (!gid_equal(&flow.source, &batch->socket->gid))
			return;
		at += add_datagram(udp, batch, &flow, frames + at, count - at);
	}
}

/* Returns how many frames are done with: sent, or refused for good. */
static uint16_t
send_batch(struct udp *udp, struct batch *batch)
{
	uint16_t done = 0;

	for (unsigned int at = 0; at < batch->count;) {
		int sent = sendmmsg(batch->outlet->fd, batch->datagrams + at, batch->count - at, 0);

		if (unlikely(sent < 0)) {
			/* Before Linux 6.11, an interface without checksum offload cannot segment.
			 */
			const bool must_not_segment = errno == EIO && udp->can_segment;

			udp->can_segment &= !must_not_segment;
			if (errno == EAGAIN || must_not_segment)
				break;
			counter_add(udp->link.counters, COUNTER_drop_link_refused,
				    batch->frames[at]);
			sent = 1;
		}
		while (sent--)
			done += batch->frames[at++];
	}
	return done;
}

/*
 * What waits for an absent host's ARP reply stays charged to the socket for seconds, so a few such
 * hosts would keep us from all the others.
 */
static void
unclog(struct udp *udp, struct udp_outlet *outlet)
{
	const uint64_t now_ns = udp->link.ops->now_ns(&udp->link);

	if (!outlet->full_since_ns)
		outlet->full_since_ns = now_ns;
	else if (now_ns - outlet->full_since_ns >= CLOGGED_NS)
		udp_renew_outlet(udp, outlet - udp->outlets);
}

uint16_t
udp_send(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct udp *udp = (struct udp *)link;
	struct batch batch;

	fill_batch(udp, &batch, frames, RTE_MIN(count, (uint16_t)MOST_FRAMES));

	const uint16_t done = send_batch(udp, &batch);

	if (likely(done))
		batch.outlet->full_since_ns = 0;
	else
		unclog(udp, batch.outlet);
	rte_pktmbuf_free_bulk(frames, done);
	return done;
}
