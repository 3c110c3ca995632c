/* SPDX-License-Identifier: BSD-3-Clause */
/* Objects come and go under traffic. Memory is poisoned or freed once a call has let it go. */
#include "fixture/cm.h"
#include "pipelines/stress.h"

enum {
	NEAR,
	FAR,
	LEAST_ROUNDS = 8,
	LEAST_LANDINGS = 30,
	PIECE = 12 * 1024,
	PIECES = 4,
	SIZE = PIECES * PIECE,
	PATIENCE_MS = PATIENCE_SECONDS * 1000,
};

struct block {
	uint8_t *bytes;
	struct uroce_mr *mr;
	uint32_t key;
};

static struct node *
node_of(const struct guest *guest, int side)
{
	return side == NEAR ? guest->party->near : guest->party->far;
}

static bool
goes_on(const struct guest *guest, uint32_t round)
{
	return round < LEAST_ROUNDS || PEEK(guest->party->sends_done) < REQUESTS;
}

static void
dawdle(struct guest *guest)
{
	if (guest_draw(guest, 3))
		usleep(guest_draw(guest, 400));
}

static struct block
block_open(struct guest *guest, int side, unsigned int access)
{
	struct block block = { .bytes = malloc(SIZE) };

	REQUIRE(block.bytes);
	memcpy(block.bytes, pattern, SIZE);
	block.mr = uroce_reg_mr(node_of(guest, side)->pd, block.bytes, SIZE, ACCESS_ALL | access);
	REQUIRE(block.mr);
	block.key = uroce_mr_rkey(block.mr);
	return block;
}

static void
block_close(const struct block *block)
{
	REQUIRE(!uroce_dereg_mr(block->mr));
	explicit_bzero(block->bytes, SIZE);
	free(block->bytes);
}

/* On a pipeline by chance, and on the guest's own CQ unless `init` names one. */
static struct uroce_qp *
create_qp(struct guest *guest, int side, struct uroce_qp_init_attr init)
{
	struct node *node = node_of(guest, side);
	struct uroce_qp *qp;

	init.size = sizeof(init);
	init.cap = default_setup.init.cap;
	init.pipeline = guest_draw(guest, node->pipelines);
	init.send_cq = init.recv_cq = init.send_cq ? init.send_cq : guest->cqs[side];
	qp = uroce_create_qp(node->pd, &init);
	REQUIRE(qp);
	return qp;
}

#define CREATE_QP(guest, side, type, ...) \
	create_qp(guest, side, \
		  (struct uroce_qp_init_attr){ .qp_type = UROCE_QPT_##type, __VA_ARGS__ })

static struct qp_pair
join(struct uroce_qp *near, struct uroce_qp *far)
{
	struct uroce_endpoint near_end, far_end;

	REQUIRE(!uroce_query_endpoint(near, &near_end) && !uroce_query_endpoint(far, &far_end));
	REQUIRE(!uroce_connect_qp(far, &near_end) && !uroce_connect_qp(near, &far_end));
	return (struct qp_pair){ near, far };
}

static void
destroy_qp(struct uroce_qp *qp, struct uroce_cq *cq)
{
	const uint32_t qp_num = uroce_qp_num(qp);

	REQUIRE(!uroce_destroy_qp(qp) && !uroce_discard_completions(cq, qp_num));
}

static void
destroy_pair(struct guest *guest, struct qp_pair pair)
{
	destroy_qp(pair.near, guest->cqs[NEAR]);
	destroy_qp(pair.far, guest->cqs[FAR]);
}

/* It sleeps, so a notification that gets lost stops the test. */
static struct uroce_wc
await_completion(struct guest *guest, int side)
{
	struct uroce_cq *cq = guest->cqs[side];
	struct uroce_wc wc;

	for (bool is_armed = false; uroce_poll_cq(cq, 1, &wc) != 1; is_armed = !is_armed)
		REQUIRE(!(is_armed ? uroce_get_cq_event(guest->channels[side], PATIENCE_MS, &cq)
				   : uroce_req_notify_cq(cq, false)));
	return wc;
}

static void
require_status(bool is_right, enum uroce_wc_status status)
{
	if (!is_right)
		fprintf(stderr, "a request has ended with: %s\n", uroce_wc_status_str(status));
	REQUIRE(is_right);
}

static void
await_success(struct guest *guest, int side)
{
	const enum uroce_wc_status status = await_completion(guest, side).status;

	require_status(status == UROCE_WC_SUCCESS, status);
}

/* UC, since a WRITE that finds its key revoked is dropped and the QP goes on. */
struct loan {
	struct qp_pair pairs[PIECES];
	struct block block;
	struct uroce_mr *fast;
	struct uroce_mw *window;
};

static uint32_t
change_loan(struct guest *guest, const struct loan *loan, bool by_window, bool lends)
{
	struct uroce_qp *qp = loan->pairs[guest_draw(guest, PIECES)].far;
	const struct uroce_sge page = { (uintptr_t)loan->block.bytes, SIZE, loan->block.key };
	const struct uroce_mw_bind_info info = { loan->block.mr, page.addr, lends ? SIZE : 0,
						 UROCE_ACCESS_REMOTE_WRITE };
	struct uroce_fast_reg attr = {
		.page_count = 1,
		.pages = &page,
		.iova = page.addr,
		.access = UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE,
	};

	if (by_window)
		REQUIRE(!post_bind(qp, 0, loan->window, UROCE_MW_TYPE_1, info));
	else if (lends)
		REQUIRE(!post_fast_reg(qp, 0, loan->fast, &attr));
	else
		REQUIRE(!post_invalidate(qp, 0, uroce_mr_rkey(loan->fast), 0));
	await_success(guest, FAR);
	return by_window ? uroce_mw_rkey(loan->window) : attr.key;
}

/* Returns whether anything has landed. */
static bool
lend_once(struct guest *guest, const struct loan *loan, bool by_window)
{
	uint8_t *bytes = loan->block.bytes;
	const uint32_t rkey = change_loan(guest, loan, by_window, true);

	for (uint32_t i = 0; i < PIECES; i++)
		REQUIRE(!TRY_POST(guest->party->near, RDMA_WRITE, .qp = loan->pairs[i].near,
				  .offset = i * PIECE, .length = PIECE, .remote = (uintptr_t)bytes,
				  .rkey = rkey));
	await_success(guest, NEAR);
	dawdle(guest);
	change_loan(guest, loan, by_window, false);

	const bool has_landed = !is_poisoned(bytes, SIZE);

	memset(bytes, POISON, SIZE);
	for (uint32_t i = 1; i < PIECES; i++)
		await_success(guest, NEAR);
	dawdle(guest);
	REQUIRE(is_poisoned(bytes, SIZE));
	return has_landed;
}

void
churn_binds(struct guest *guest)
{
	struct loan loan = {
		.block = block_open(guest, FAR, UROCE_ACCESS_MW_BIND),
		.fast = uroce_alloc_mr(guest->party->far->pd, 1),
		.window = uroce_alloc_mw(guest->party->far->pd, UROCE_MW_TYPE_1),
	};

	REQUIRE(loan.fast && loan.window);
	memset(loan.block.bytes, POISON, SIZE);
	for (uint32_t i = 0; i < PIECES; i++)
		loan.pairs[i] = join(CREATE_QP(guest, NEAR, UC), CREATE_QP(guest, FAR, UC));
	for (uint32_t round = 0, landings = 0; goes_on(guest, round) || landings < LEAST_LANDINGS;
	     round++)
		landings += lend_once(guest, &loan, round % 2);
	for (uint32_t i = 0; i < PIECES; i++)
		destroy_pair(guest, loan.pairs[i]);
	REQUIRE(!uroce_dealloc_mw(loan.window) && !uroce_dereg_mr(loan.fast));
	block_close(&loan.block);
}

/* Pieces are written and read in turn, so both blocks hold the pattern throughout. */
static void
post_transfers(struct guest *guest, struct uroce_qp *qp, const struct block *local,
	       const struct block *remote, uint64_t id)
{
	for (uint32_t i = 0; i < 4 * PIECES; i++) {
		const struct work work = {
			.id = id,
			.opcode = i % 2 ? UROCE_WR_RDMA_READ : UROCE_WR_RDMA_WRITE,
			.qp = qp,
			.local = local->bytes,
			.offset = i % PIECES * PIECE,
			.length = PIECE,
			.lkey = local->key,
			.remote = (uintptr_t)remote->bytes,
			.rkey = remote->key,
		};

		REQUIRE(!try_post(guest->party->near, &work));
	}
}

/*
 * A NAK that overtakes a READ's response implies a loss, so the requester sends again. But the
 * responder has failed by then, and answers no more.
 */
static bool
fits_lost_region(enum uroce_wc_status status, struct qp_pair pair, bool was_remote)
{
	if (status == UROCE_WC_RETRY_EXC_ERR) {
		const char *failure = uroce_qp_failure(pair.far);

		return was_remote && failure && strstr(failure, "refused access");
	}
	return status == UROCE_WC_SUCCESS || status == UROCE_WC_WR_FLUSH_ERR ||
	       status == (was_remote ? UROCE_WC_REM_ACCESS_ERR : UROCE_WC_LOC_PROT_ERR);
}

void
churn_regions(struct guest *guest)
{
	for (uint32_t round = 0; goes_on(guest, round); round++) {
		const struct qp_pair pair =
			join(CREATE_QP(guest, NEAR, RC), CREATE_QP(guest, FAR, RC));
		const struct block blocks[] = { block_open(guest, NEAR, 0),
						block_open(guest, FAR, UROCE_ACCESS_STABLE) };
		const struct block *gone = &blocks[round % 2], *kept = &blocks[!(round % 2)];

		post_transfers(guest, pair.near, &blocks[NEAR], &blocks[FAR], 0);
		await_success(guest, NEAR);
		block_close(gone);
		for (uint32_t i = 1; i < 4 * PIECES; i++) {
			const enum uroce_wc_status status = await_completion(guest, NEAR).status;

			require_status(fits_lost_region(status, pair, gone == &blocks[FAR]),
				       status);
		}
		destroy_pair(guest, pair);
		REQUIRE(!memcmp(kept->bytes, pattern, SIZE));
		block_close(kept);
	}
}

/* These QPs use the CQs and the SRQ of the lanes. */
void
churn_qps(struct guest *guest)
{
	struct node *near = guest->party->near, *far = guest->party->far;

	for (uint32_t round = 0; goes_on(guest, round); round++) {
		const struct qp_pair pair =
			join(CREATE_QP(guest, NEAR, RC, .send_cq = near->cq),
			     CREATE_QP(guest, FAR, RC, .send_cq = far->cq, .srq = far->srq));
		const struct block blocks[] = { block_open(guest, NEAR, 0),
						block_open(guest, FAR, UROCE_ACCESS_STABLE) };

		post_transfers(guest, pair.near, &blocks[NEAR], &blocks[FAR], FOREIGN_ID);
		dawdle(guest);
		for (uint32_t i = round; i < round + 2; i++) {
			destroy_qp(i % 2 == NEAR ? pair.near : pair.far, node_of(guest, i % 2)->cq);
			REQUIRE(!memcmp(blocks[i % 2].bytes, pattern, SIZE));
			memset(blocks[i % 2].bytes, POISON, SIZE);
		}
		for (int side = NEAR; side <= FAR; side++) {
			REQUIRE(is_poisoned(blocks[side].bytes, SIZE));
			block_close(&blocks[side]);
		}
	}
}

static struct uroce_cm_id *
await_cm(struct uroce_cm_channel *channel, enum uroce_cm_event_type type)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	REQUIRE(!uroce_get_cm_event(channel, PATIENCE_MS, &event));
	REQUIRE(event.event == type && !event.status);
	return event.id;
}

static struct uroce_cm_id *
create_id(struct node *node, struct uroce_cm_channel *channel)
{
	const struct uroce_cm_id_attr attr = { .size = sizeof(attr), .channel = channel };
	struct uroce_cm_id *id = uroce_create_cm_id(node->device, &attr);

	REQUIRE(id);
	return id;
}

static void
connect_once(struct guest *guest, struct uroce_cm_channel *const *channels,
	     const struct sockaddr *address)
{
	const struct qp_pair pair = { CREATE_QP(guest, NEAR, RC), CREATE_QP(guest, FAR, RC) };
	struct uroce_cm_id *ids[2] = { create_id(guest->party->near, channels[NEAR]) };
	const uint32_t first = guest_draw(guest, 2), qps_go_first = guest_draw(guest, 2);

	REQUIRE(!uroce_cm_resolve(ids[NEAR], address, 0));
	await_cm(channels[NEAR], UROCE_CM_EVENT_ADDR_RESOLVED);
	REQUIRE(!uroce_cm_attach_qp(ids[NEAR], pair.near) && !uroce_cm_connect(ids[NEAR], NULL));
	ids[FAR] = await_cm(channels[FAR], UROCE_CM_EVENT_CONNECT_REQUEST);
	REQUIRE(!uroce_cm_attach_qp(ids[FAR], pair.far));
	REQUIRE(!TRY_POST_RECV(guest->party->far, .qp = pair.far) &&
		!uroce_cm_accept(ids[FAR], NULL));
	await_cm(channels[NEAR], UROCE_CM_EVENT_ESTABLISHED);
	REQUIRE(!TRY_POST(guest->party->near, SEND, .qp = pair.near));
	await_cm(channels[FAR], UROCE_CM_EVENT_ESTABLISHED);
	await_success(guest, FAR);

	REQUIRE(!TRY_POST(guest->party->near, RDMA_WRITE, .qp = pair.near, .rkey = 1, .length = 8));
	REQUIRE(!uroce_cm_disconnect(ids[first]));
	if (qps_go_first)
		destroy_pair(guest, pair);
	await_cm(channels[!first], UROCE_CM_EVENT_DISCONNECTED);
	REQUIRE(!uroce_destroy_cm_id(ids[NEAR]) && !uroce_destroy_cm_id(ids[FAR]));
	if (!qps_go_first)
		destroy_pair(guest, pair);
}

void
churn_connections(struct guest *guest)
{
	struct uroce_cm_channel *const channels[] = { uroce_create_cm_channel(),
						      uroce_create_cm_channel() };
	const struct socket_address address = address_parse("192.0.2.2", PORT);
	struct uroce_cm_id *listener = create_id(guest->party->far, channels[FAR]);

	REQUIRE(!uroce_cm_bind(listener, &address.any) && !uroce_cm_listen(listener, 0));
	for (uint32_t round = 0; goes_on(guest, round); round++)
		connect_once(guest, channels, &address.any);
	REQUIRE(!uroce_destroy_cm_id(listener));
	REQUIRE(!uroce_destroy_cm_channel(channels[NEAR]) &&
		!uroce_destroy_cm_channel(channels[FAR]));
}

/* Datagrams may be lost, so nothing waits for one. */
void
churn_groups(struct guest *guest)
{
	const struct uroce_ah_attr way = { .dgid = gid_of(0xef010203) };
	struct node *near = guest->party->near, *far = guest->party->far;

	for (uint32_t round = 0; goes_on(guest, round); round++) {
		const struct qp_pair pair = { CREATE_QP(guest, NEAR, UD),
					      CREATE_QP(guest, FAR, UD) };
		const struct block block = block_open(guest, FAR, 0);
		struct uroce_ah *ah = uroce_create_ah(near->pd, &way);

		REQUIRE(ah && !uroce_enable_ud_qp(pair.near, QKEY) &&
			!uroce_enable_ud_qp(pair.far, QKEY));
		REQUIRE(!uroce_attach_mcast(pair.near, &way.dgid) &&
			!uroce_attach_mcast(pair.far, &way.dgid));
		for (uint32_t i = 0; i < PIECES; i++)
			REQUIRE(!TRY_POST_RECV(far, .qp = pair.far, .local = block.bytes,
					       .offset = i * PIECE, .length = PIECE,
					       .lkey = block.key) &&
				!TRY_POST(near, SEND, .qp = pair.near, .ah = ah,
					  .qpn = UROCE_MULTICAST_QPN, .length = SLOT));
		dawdle(guest);
		REQUIRE(!uroce_destroy_ah(ah) && !uroce_detach_mcast(pair.near, &way.dgid));
		destroy_pair(guest, pair);
		block_close(&block);
	}
}

/* An XRC SRQ may go while its targets on several pipelines are filling its receives. */
static void
use_xrc_srq_once(struct guest *guest, struct uroce_xrcd *xrcd)
{
	const struct uroce_srq_init_attr attr = { .size = sizeof(attr),
						  .max_wr = PIECES,
						  .max_sge = 1,
						  .xrcd = xrcd,
						  .cq = guest->cqs[FAR] };
	struct uroce_srq *srq = uroce_create_srq(guest->party->far->pd, &attr);
	const struct block block = block_open(guest, FAR, 0);
	struct qp_pair pairs[PIECES];

	REQUIRE(srq);
	for (uint32_t i = 0; i < PIECES; i++) {
		pairs[i] = join(CREATE_QP(guest, NEAR, XRC_SEND),
				CREATE_QP(guest, FAR, XRC_RECV, .xrcd = xrcd));
		REQUIRE(!TRY_POST_RECV(guest->party->far, .srq = srq, .local = block.bytes,
				       .offset = i * PIECE, .length = PIECE, .lkey = block.key));
	}
	for (uint32_t i = 0; i < PIECES; i++)
		REQUIRE(!TRY_POST(guest->party->near, SEND, .qp = pairs[i].near, .length = PIECE,
				  .srqn = uroce_srq_num(srq)));
	await_success(guest, FAR);
	REQUIRE(!uroce_destroy_srq(srq));
	memset(block.bytes, POISON, SIZE);
	for (uint32_t i = 0; i < PIECES; i++)
		destroy_pair(guest, pairs[i]);
	REQUIRE(is_poisoned(block.bytes, SIZE));
	block_close(&block);
}

void
churn_xrc(struct guest *guest)
{
	struct uroce_xrcd *xrcd = uroce_open_xrcd(guest->party->far->device);

	REQUIRE(xrcd);
	for (uint32_t round = 0; goes_on(guest, round); round++)
		use_xrc_srq_once(guest, xrcd);
	REQUIRE(!uroce_close_xrcd(xrcd));
}

void
churn_settings(struct guest *guest)
{
	struct party *party = guest->party;

	for (uint32_t round = 0; goes_on(guest, round); round++) {
		const struct uroce_srq_attr srq = { .size = sizeof(srq),
						    .max_wr = RECEIVES + guest_draw(guest, 100),
						    .srq_limit = guest_draw(guest, RECEIVES) };
		struct node *node = node_of(guest, round % 2);
		struct uroce_async_event event;
		struct uroce_qp_attr attr;
		uint64_t frames;

		REQUIRE(!uroce_resize_cq(node->cq, default_setup.cqe + guest_draw(guest, 1000)));
		REQUIRE(!uroce_modify_srq(party->far->srq, &srq,
					  UROCE_SRQ_MAX_WR | UROCE_SRQ_LIMIT));
		REQUIRE(!uroce_query_qp(party->lanes[round % LANES].near, &attr, UROCE_QP_STATE) &&
			attr.qp_state == UROCE_QPS_RTS);
		REQUIRE(!uroce_read_counter(node->device, "rx_frames", &frames));
		while (!uroce_get_async_event(node->device, 0, &event))
			REQUIRE(event.event_type != UROCE_EVENT_CQ_ERR);
		dawdle(guest);
	}
}
