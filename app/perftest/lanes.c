/* SPDX-License-Identifier: BSD-3-Clause */
#include "lanes.h"

#include "buffer.h"
#include "qps.h"
#include "verify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define PAGE_BYTES 4096
/* What --verify spreads over the lanes: enough to keep a link busy, and still in the cache. */
#define VERIFY_BYTES (2U << 20)
/* A stock peer asks its adapter for as many as we announce, and many adapters stop here. */
#define STOCK_OUTSTANDING_READS 16

unsigned int
lanes_remote_access(const struct settings *test)
{
	if (test->verb == VERB_READ)
		return UROCE_ACCESS_REMOTE_READ;
	if (test->verb == VERB_ATOMIC)
		return UROCE_ACCESS_REMOTE_ATOMIC;
	return test->verb == VERB_WRITE || test->verify ? UROCE_ACCESS_REMOTE_WRITE : 0;
}

static size_t
area_bytes(const struct session *session)
{
	const struct settings *test = session->test;
	size_t largest = session->largest_size + lanes_header_bytes(session);
	/* A stock peer spreads small messages over a page of its own size. */
	size_t bytes = MAX(largest, session->peer_page_size);

	/* Both ends must arrive at the same figure, as it decides the slots. */
	if (test->verify)
		bytes = MAX(largest, test->is_latency ? 0 : VERIFY_BYTES / test->qps);
	return roundup(bytes, PAGE_BYTES);
}

static void
create_memory(struct session *session)
{
	session->area_bytes = area_bytes(session);
	size_t target_bytes = session->is_target ? session->area_bytes : 0;

	session->lane_bytes =
		CREDIT_OFFSET + target_bytes + (session->sends ? session->area_bytes : 0);
	session->buffer_bytes = session->lane_bytes * session->lane_count;
	buffer_create(session);
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->credit = session->buffer + i * session->lane_bytes;
		*lane->credit = 0;
		lane->target = lane->credit + CREDIT_OFFSET;
		lane->local = lane->target + target_bytes;
		verify_fill_areas(session, lane);
	}
	if (session->options->payload_path)
		buffer_load_payload(session);
}

static bool
owns_region(const struct session *session, const struct lane *lane)
{
	return session->options->mr_per_qp || lane == session->lanes;
}

static void
register_memory(struct session *session, struct lane *lane)
{
	const struct options *options = session->options;
	unsigned int access = UROCE_ACCESS_LOCAL_WRITE | lanes_remote_access(session->test);
	size_t length = options->mr_per_qp ? session->lane_bytes : session->buffer_bytes;

	/* Nothing writes to a target while the peer reads it, so responses need no copy. */
	if (session->test->verb == VERB_READ && !options->mmap_path)
		access |= UROCE_ACCESS_STABLE;
	if (options->on_demand)
		access |= UROCE_ACCESS_ON_DEMAND;
	lane->mr = owns_region(session, lane)
			   ? uroce_reg_mr(session->pd, lane->credit, length, access)
			   : session->lanes[0].mr;
	session_require(session, lane->mr, "register the buffer");
}

static void
create_receive_list(struct session *session)
{
	uint64_t wish = session->options->receive_list;

	session->receive_batch = wish ? (uint32_t)wish : RECEIVE_BATCH;
	session->receive_list =
		session_allocate(session, session->receive_batch, sizeof(*session->receive_list));
	session->receive_sges =
		session_allocate(session, session->receive_batch, sizeof(*session->receive_sges));
}

/* Asks for no more than the test uses, since smaller queue entries mean fewer cache lines. */
static struct uroce_qp_cap
qp_capacity(const struct session *session)
{
	const struct options *options = session->options;
	const struct settings *test = session->test;
	uint32_t size = session->largest_size;
	bool has_inline = test->all_sizes || size <= options->inline_size;
	uint32_t inline_bytes = has_inline ? (uint32_t)MIN(size, options->inline_size) : 0;

	return (struct uroce_qp_cap){
		.max_send_wr = (session->sends ? (uint32_t)options->tx_depth : 0) +
			       (test->verify || !session->sends ? CREDIT_REQUESTS : 0),
		.max_recv_wr = session->posts_receives ? lanes_receive_depth(session) : 1,
		.max_send_sge = 1,
		.max_recv_sge = 1,
		.max_inline_data = test->verify ? MAX(inline_bytes, 1) : inline_bytes,
	};
}

static void
create_cq(struct session *session, const struct uroce_qp_cap *cap)
{
	uint64_t entries = (uint64_t)session->lane_count * (cap->max_send_wr + cap->max_recv_wr);
	struct uroce_cq_init_attr attr = {
		.size = sizeof(attr),
		.cqe = (uint32_t)entries,
		.flags = UROCE_CQ_SINGLE_THREAD,
	};

	if (entries > session->limits.max_cqe)
		session_fail(session,
			     "the queues add up to %" PRIu64 " entries, and a CQ holds %u; "
			     "lower -q, -t or -r",
			     entries, session->limits.max_cqe);
	if (session->options->events) {
		attr.channel = session->channel = uroce_create_comp_channel(session->device);
		session_require(session, session->channel, "create a completion channel");
	}
	session->cq = uroce_create_cq(session->device, &attr);
	session_require(session, session->cq, "create the CQ");
}

/* Every XRC request names an SRQ, even one that takes no receive. */
static void
create_srq(struct session *session)
{
	struct uroce_srq_init_attr attr = {
		.size = sizeof(attr),
		.max_wr = session->posts_receives ? (uint32_t)session->options->rx_depth : 1,
		.max_sge = 1,
		.flags = UROCE_SRQ_SINGLE_THREAD,
	};

	if (session->test->transport == TRANSPORT_XRC) {
		attr.xrcd = session->xrcd = uroce_open_xrcd(session->device);
		session_require(session, session->xrcd, "open an XRC domain");
		attr.cq = session->cq;
	}
	session->srq = uroce_create_srq(session->pd, &attr);
	session_require(session, session->srq, "create the SRQ");
}

static uint8_t
outstanding_reads(const struct session *session)
{
	uint32_t most = session->peer_is_uroce ? UINT8_MAX : STOCK_OUTSTANDING_READS;

	if (session->options->outstanding_reads)
		return (uint8_t)session->options->outstanding_reads;
	return test_pushes_data(session->test) ? 1 : MIN(session->limits.max_qp_rd_atom, most);
}

void
lanes_create(struct session *session)
{
	size_t list = session->options->post_list;
	struct uroce_qp_cap cap = qp_capacity(session);

	session->lanes = session_allocate(session, session->test->qps, sizeof(*session->lanes));
	session->lane_count = (uint32_t)session->test->qps;
	session->outstanding_reads = outstanding_reads(session);
	session->pd = uroce_alloc_pd(session->device);
	session_require(session, session->pd, "allocate a protection domain");
	create_cq(session, &cap);
	if (session->test->transport == TRANSPORT_XRC ||
	    (session->options->use_srq && session->posts_receives))
		create_srq(session);
	create_memory(session);
	create_receive_list(session);
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->requests = session_allocate(session, list, sizeof(*lane->requests));
		lane->sges = session_allocate(session, list, sizeof(*lane->sges));
		register_memory(session, lane);
		qps_create(session, lane, &cap);
	}
}

bool
lanes_destroy(struct session *session)
{
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		if (!qps_destroy(lane))
			return false;
		free(lane->requests);
		free(lane->sges);
	}
	free(session->receive_list);
	free(session->receive_sges);
	if (session->srq && uroce_destroy_srq(session->srq))
		return false;
	if (session->xrcd && uroce_close_xrcd(session->xrcd))
		return false;
	for (uint32_t i = 0; i < session->lane_count; i++) {
		const struct lane *lane = &session->lanes[i];

		if (lane->mr && owns_region(session, lane) && uroce_dereg_mr(lane->mr))
			return false;
	}
	free(session->lanes);
	buffer_destroy(session);
	if (session->cq && uroce_destroy_cq(session->cq))
		return false;
	if (session->channel && uroce_destroy_comp_channel(session->channel))
		return false;
	return !session->pd || !uroce_dealloc_pd(session->pd);
}
