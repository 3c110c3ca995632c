/* SPDX-License-Identifier: BSD-3-Clause */
#include "lanes.h"

#include "verify.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define PAGE_BYTES 4096
/* What --verify spreads over the lanes: enough to keep a link busy, and still in the cache. */
#define VERIFY_BYTES (2U << 20)
/* A stock peer asks its adapter for as many as we announce, and many adapters stop here. */
#define STOCK_OUTSTANDING_READS 16
#define RNR_TIMER_640_US 12
#define MAX_RETRIES 7
#define ENDLESS_RNR_RETRIES 7

static unsigned int
remote_access(const struct settings *test)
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
	/* A stock peer spreads small messages over a page of its own size. */
	size_t bytes = MAX(test->size, session->peer_page_size);

	/* Both ends must arrive at the same figure, as it decides the slots. */
	if (test->verify)
		bytes = MAX(test->size, test->is_latency ? 0 : VERIFY_BYTES / test->qps);
	return roundup(bytes, PAGE_BYTES);
}

static void
create_memory(struct session *session)
{
	session->area_bytes = area_bytes(session);
	size_t target_bytes = session->is_target ? session->area_bytes : 0;
	size_t lane_bytes =
		CREDIT_OFFSET + target_bytes + (session->sends ? session->area_bytes : 0);
	unsigned int access = UROCE_ACCESS_LOCAL_WRITE | remote_access(session->test);

	session->buffer_bytes = lane_bytes * session->lane_count;
	session->buffer = uroce_alloc_buffer(session->device, session->buffer_bytes);
	session_require(session, session->buffer, "allocate the buffer (lower -s or -q)");
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->credit = session->buffer + i * lane_bytes;
		lane->target = lane->credit + CREDIT_OFFSET;
		lane->local = lane->target + target_bytes;
		verify_fill_areas(session, lane);
	}

	/* Nothing writes to a target while the peer reads it, so responses need no copy. */
	if (session->test->verb == VERB_READ)
		access |= UROCE_ACCESS_STABLE;
	session->mr = uroce_reg_mr(session->pd, session->buffer, session->buffer_bytes, access);
	session_require(session, session->mr, "register the buffer");
}

/* Asks for no more than the test uses, since smaller queue entries mean fewer cache lines. */
static struct uroce_qp_cap
qp_capacity(const struct session *session)
{
	const struct options *options = session->options;
	const struct settings *test = session->test;
	bool has_inline = test->all_sizes || test->size <= options->inline_size;
	bool posts_receives = session->is_target && test->verb == VERB_SEND;
	uint32_t inline_bytes = has_inline ? (uint32_t)MIN(test->size, options->inline_size) : 0;

	return (struct uroce_qp_cap){
		.max_send_wr = (session->sends ? (uint32_t)options->tx_depth : 0) +
			       (test->verify || !session->sends ? CREDIT_REQUESTS : 0),
		.max_recv_wr = posts_receives ? (uint32_t)options->rx_depth : 1,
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
	session->cq = uroce_create_cq(session->device, &attr);
	session_require(session, session->cq, "create the CQ");
}

static void
create_qp(struct session *session, struct lane *lane, const struct uroce_qp_cap *cap)
{
	struct uroce_qp_init_attr init = {
		.size = sizeof(init),
		.qp_type = UROCE_QPT_RC,
		.send_cq = session->cq,
		.recv_cq = session->cq,
		.cap = *cap,
		.flags = UROCE_QP_SINGLE_THREAD,
		.qp_context = lane,
	};
	struct uroce_qp_attr attr = {
		.qp_state = UROCE_QPS_INIT,
		.qp_access_flags = remote_access(session->test),
	};
	struct uroce_endpoint endpoint;

	lane->qp = uroce_create_qp(session->pd, &init);
	session_require(session, lane->qp, "create a QP");
	session_require(session,
			!uroce_modify_qp(lane->qp, &attr, UROCE_QP_STATE | UROCE_QP_ACCESS_FLAGS),
			"initialise a QP");
	uroce_query_endpoint(lane->qp, &endpoint);
	lane->own = (struct qp_address){
		.gid = session->gid,
		.qpn = uroce_qp_num(lane->qp),
		.psn = be32toh(endpoint.psn_be),
		.outstanding_reads = session->outstanding_reads,
		.rkey = uroce_mr_rkey(session->mr),
		.vaddr = (uintptr_t)lane->target,
	};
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
	create_memory(session);
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->requests = session_allocate(session, list, sizeof(*lane->requests));
		lane->sges = session_allocate(session, list, sizeof(*lane->sges));
		create_qp(session, lane, &cap);
	}
}

/* uroce_connect_qp() would do, but for -u, -o and -x. */
static void
connect_qp(struct session *session, struct lane *lane)
{
	const unsigned int to_rtr = UROCE_QP_STATE | UROCE_QP_AV | UROCE_QP_PATH_MTU |
				    UROCE_QP_DEST_QPN | UROCE_QP_RQ_PSN |
				    UROCE_QP_MAX_DEST_RD_ATOMIC | UROCE_QP_MIN_RNR_TIMER;
	const unsigned int to_rts = UROCE_QP_STATE | UROCE_QP_SQ_PSN | UROCE_QP_TIMEOUT |
				    UROCE_QP_RETRY_CNT | UROCE_QP_RNR_RETRY |
				    UROCE_QP_MAX_QP_RD_ATOMIC;
	struct uroce_qp_attr attr = {
		.qp_state = UROCE_QPS_RTR,
		.ah_attr.dgid = lane->peer.gid,
		.ah_attr.sgid_index = (uint8_t)session->options->gid_index,
		.path_mtu = session->mtu,
		.dest_qp_num = lane->peer.qpn,
		.rq_psn = lane->peer.psn,
		.max_dest_rd_atomic = session->outstanding_reads,
		.min_rnr_timer = RNR_TIMER_640_US,
		.sq_psn = lane->own.psn,
		.timeout = (uint8_t)session->options->qp_timeout,
		.retry_cnt = MAX_RETRIES,
		.rnr_retry = ENDLESS_RNR_RETRIES,
		.max_rd_atomic = MIN(session->outstanding_reads, lane->peer.outstanding_reads),
	};

	session_require(session, !uroce_modify_qp(lane->qp, &attr, to_rtr),
			"connect to the GID that the peer chose (its -x)");
	attr.qp_state = UROCE_QPS_RTS;
	session_require(session, !uroce_modify_qp(lane->qp, &attr, to_rts), "start a QP");
}

void
lanes_connect(struct session *session)
{
	for (uint32_t i = 0; i < session->lane_count; i++)
		connect_qp(session, &session->lanes[i]);
}

bool
lanes_destroy(struct session *session)
{
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		if (lane->qp && uroce_destroy_qp(lane->qp))
			return false;
		free(lane->requests);
		free(lane->sges);
	}
	free(session->lanes);
	if (session->mr && uroce_dereg_mr(session->mr))
		return false;
	uroce_free_buffer(session->device, session->buffer, session->buffer_bytes);
	if (session->cq && uroce_destroy_cq(session->cq))
		return false;
	return !session->pd || !uroce_dealloc_pd(session->pd);
}
