/* SPDX-License-Identifier: BSD-3-Clause */
/* From frames to as few datagrams and system calls as their sizes and destinations allow. */
#include "link/pool.h"
#include "link/train.h"
#include "udp/parts.h"
#include "wire/opcode.h"

#include <errno.h>
#include <netinet/udp.h>

enum {
	MOST_FRAMES = LINK_SOCKET_BURST,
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
	unsigned int count;
	uint8_t *end; /* of what is on the stage */
	struct mmsghdr datagrams[MOST_FRAMES];
	uint16_t frames[MOST_FRAMES]; /* in each */
	bool is_segmented[MOST_FRAMES];
	union udp_address destinations[MOST_FRAMES];
	struct udp_controls controls[MOST_FRAMES];
	struct iovec pieces[MOST_FRAMES];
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
	return sizeof(struct rte_ether_hdr) + own_ip_udp_size(ip_header(frame));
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

static inline bool
are_of_one_flow(const struct rte_mbuf *a, const struct rte_mbuf *b)
{
	const struct rte_ipv4_hdr *first = (const struct rte_ipv4_hdr *)ip_header(a);
	const struct rte_ipv4_hdr *second = (const struct rte_ipv4_hdr *)ip_header(b);

	if (is_ipv6(a) || is_ipv6(b)) {
		const struct flow flows[] = { flow_of(a), flow_of(b) };

		return !memcmp(&flows[0], &flows[1], sizeof(flows[0]));
	}
	return first->src_addr == second->src_addr && first->dst_addr == second->dst_addr &&
	       first->type_of_service == second->type_of_service &&
	       first->time_to_live == second->time_to_live;
}

/* The ICRC covers what the kernel will put there. It numbers the segments of a datagram from 0. */
static inline void
foresee_headers(const struct batch *batch, struct rte_mbuf *frame, uint16_t segment)
{
	rte_pktmbuf_mtod_offset(frame, struct rte_udp_hdr *, headers_size(frame))[-1].src_port =
		batch->outlet->port;
	if (!is_ipv6(frame))
		((struct rte_ipv4_hdr *)ip_header(frame))->packet_id = rte_cpu_to_be_16(segment);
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

/* Segments are of one size, but the last may be shorter. */
static uint16_t
count_segments(const struct udp *udp, struct rte_mbuf **frames, uint16_t count)
{
	const uint32_t full = frames[0]->pkt_len;
	const uint32_t most =
		RTE_MIN(link_datagram_packets(full - headers_size(frames[0])), udp->most_segments);
	uint16_t taken = 1;

	while (taken < most && taken < count && frames[taken - 1]->pkt_len == full &&
	       frames[taken]->pkt_len <= full && are_of_one_flow(frames[0], frames[taken]) &&
	       are_steered_alike(udp, frames[0], frames[taken]))
		taken++;
	return taken;
}

/* Of the first `taken` of `count` frames. */
static void
add_datagram(const struct udp *udp, struct batch *batch, const struct flow *flow,
	     struct rte_mbuf **frames, uint16_t taken, uint16_t count)
{
	const uint16_t skip = headers_size(frames[0]), size = frames[0]->pkt_len - skip;
	uint8_t *start = batch->end;

	/* Backwards, so that a train has the number of its first segment here. */
	for (uint16_t i = taken; i--;)
		foresee_headers(batch, frames[i], i);
	for (uint16_t i = 0; i < taken; i++) {
		batch->end = seal_copy(batch->end, size, frames + i, count - i,
				       sizeof(struct rte_ether_hdr), skip);
		if (train_goes_on(frames[i])) {
			train_step(frames[i], 1);
			foresee_headers(batch, frames[i], i + 1);
		}
	}

	const unsigned int index = batch->count++;
	struct msghdr *message = &batch->datagrams[index].msg_hdr;

	batch->pieces[index] = (struct iovec){ start, batch->end - start };
	*message = (struct msghdr){
		.msg_name = &batch->destinations[index],
		.msg_namelen = udp_address_of(&batch->destinations[index], &flow->destination,
					      ROCE_UDP_PORT, batch->socket->interface),
		.msg_iov = &batch->pieces[index],
		.msg_iovlen = 1,
		.msg_control = &batch->controls[index],
	};
	batch->is_segmented[index] = taken > 1 || (size >= PAGED_SIZE && udp->most_segments > 1);
	if (batch->is_segmented[index])
		add_control(message, IPPROTO_UDP, UDP_SEGMENT, &size, sizeof(size));
	add_marks(message, flow);
	batch->frames[index] = taken;
}

/* Takes whole datagrams, as far as they fit and leave through one socket. Returns the frames. */
static uint16_t
fill_batch(struct udp *udp, struct batch *batch, struct rte_mbuf **frames, uint16_t count)
{
	const struct uroce_gid source = flow_of(frames[0]).source;
	const int index = addresses_find(&udp->link.addresses, &source);
	uint16_t at = 0;

	batch->socket = &udp->own[index];
	batch->outlet = &udp->outlets[index];
	batch->count = 0;
	batch->end = udp->stage;
	while (at < count) {
		const struct flow flow = flow_of(frames[at]);
		const uint16_t taken = count_segments(udp, frames + at, count - at);

		if (at + taken > MOST_FRAMES || !gid_equal(&flow.source, &batch->socket->gid))
			break;
		add_datagram(udp, batch, &flow, frames + at, taken, count - at);
		at += taken;
	}
	return at;
}

/* As sendmmsg(). The plainest call takes 3% off a lone message's way. */
static inline int
send_some(int fd, struct mmsghdr *datagrams, unsigned int count)
{
	const struct msghdr *first = &datagrams->msg_hdr;

	if (count > 1 || first->msg_controllen)
		return sendmmsg(fd, datagrams, count, 0);

	const ssize_t length = sendto(fd, first->msg_iov->iov_base, first->msg_iov->iov_len, 0,
				      (const struct sockaddr *)first->msg_name, first->msg_namelen);

	return length < 0 ? -1 : 1;
}

/*
 * Returns whether a datagram that was refused is to be sent in another form. Linux 5.10 refuses a
 * full batch of 64. gVisor cannot segment at all, nor, before Linux 6.11, an interface without
 * checksum offload. If a plain datagram is refused too, segmenting was not the cause.
 */
static bool
segment_less(struct udp *udp, const struct batch *batch, unsigned int at, int error)
{
	if (!batch->is_segmented[at]) {
		udp->most_segments = LINK_SOCKET_BURST;
		return false;
	}
	if (error != EINVAL && error != EIO)
		return false;
	udp->most_segments = batch->frames[at] == LINK_SOCKET_BURST ? LINK_SOCKET_BURST - 1 : 1;
	return true;
}

/* Returns how many frames are done with: sent, or refused for good. */
static uint16_t
send_batch(struct udp *udp, struct batch *batch)
{
	uint16_t done = 0;

	for (unsigned int at = 0; at < batch->count;) {
		int sent = send_some(batch->outlet->fd, batch->datagrams + at, batch->count - at);

		if (unlikely(sent < 0)) {
			if (errno == EAGAIN || segment_less(udp, batch, at, errno))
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

static inline bool
leads_another(struct rte_mbuf *const *frames, uint16_t at, uint16_t count)
{
	return at + 1 < count && frames[at + 1] == frames[at];
}

/* Of `count` frames, `done` are done with and `staged` more were not. A train is freed once. */
static inline void
settle_frames(struct udp *udp, struct rte_mbuf **frames, uint16_t done, uint16_t staged,
	      uint16_t count)
{
	uint16_t ended = 0;

	for (uint16_t i = done; i < done + staged; i++)
		if (leads_another(frames, i, count))
			train_step(frames[i], -1);
	for (uint16_t i = 0; i < done; i++)
		if (!leads_another(frames, i, count))
			frames[ended++] = frames[i];
	link_pool_free(udp->link.pool, frames, ended);
}

uint16_t
udp_send(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct udp *udp = (struct udp *)link;
	struct batch batch;
	uint16_t done = 0, taken, sent;

	do {
		taken = fill_batch(udp, &batch, frames + done, count - done);
		sent = send_batch(udp, &batch);
		done += sent;
		if (likely(sent))
			batch.outlet->full_since_ns = 0;
		else
			unclog(udp, batch.outlet);
	} while (sent == taken && done < count);
	settle_frames(udp, frames, done, taken - sent, count);
	return done;
}
