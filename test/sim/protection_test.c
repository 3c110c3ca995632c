/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Every kind of access, through every kind of key, on every connected transport, against every way
 * of being wrong. Each trial has QPs and keys of its own, and one thing wrong or nothing.
 */
#include "fixture/keys.h"

#include <stdio.h>
#include <time.h>

#define IOVA UINT64_C(0x4000000000)
#define WORD UINT64_C(0x0123456789abcdef)

enum {
	GUARD = 256,
	ARENA_SIZE = 4096,
	ONE_PACKET = 200,
	THREE_PACKETS = 2500,
	PATIENCE_SECONDS = 60,
	WRITING = UROCE_ACCESS_REMOTE_WRITE | UROCE_ACCESS_REMOTE_ATOMIC,
	REMOTE = ACCESS_REMOTE | UROCE_ACCESS_FLUSH_GLOBAL | UROCE_ACCESS_FLUSH_PERSISTENT,
};

/* Whose key it is. */
enum role {
	REQUEST_LKEY,
	RECEIVE_LKEY,
	RKEY,
	INVALIDATED_KEY,
};

/* clang-format off */
static const struct access {
	const char *name;
	enum uroce_wr_opcode opcode;
	enum role role;
	unsigned int right;
	uint32_t length; /* 0: one packet, then three */
} accesses[] = {
	{ "SEND's gather", UROCE_WR_SEND, REQUEST_LKEY, 0, 0 },
	{ "WRITE's gather", UROCE_WR_RDMA_WRITE, REQUEST_LKEY, 0, 0 },
	{ "READ's destination", UROCE_WR_RDMA_READ, REQUEST_LKEY, UROCE_ACCESS_LOCAL_WRITE, 0 },
	{ "atomic's result", UROCE_WR_ATOMIC_FETCH_AND_ADD, REQUEST_LKEY, UROCE_ACCESS_LOCAL_WRITE, 8 },
	{ "receive", UROCE_WR_SEND, RECEIVE_LKEY, UROCE_ACCESS_LOCAL_WRITE, 0 },
	{ "WRITE", UROCE_WR_RDMA_WRITE, RKEY, UROCE_ACCESS_REMOTE_WRITE, 0 },
	{ "READ", UROCE_WR_RDMA_READ, RKEY, UROCE_ACCESS_REMOTE_READ, 0 },
	{ "compare-and-swap", UROCE_WR_ATOMIC_CMP_AND_SWP, RKEY, UROCE_ACCESS_REMOTE_ATOMIC, 8 },
	{ "fetch-and-add", UROCE_WR_ATOMIC_FETCH_AND_ADD, RKEY, UROCE_ACCESS_REMOTE_ATOMIC, 8 },
	{ "ATOMIC WRITE", UROCE_WR_ATOMIC_WRITE, RKEY, UROCE_ACCESS_REMOTE_WRITE, 8 },
	{ "global FLUSH", UROCE_WR_FLUSH, RKEY, UROCE_ACCESS_FLUSH_GLOBAL, ONE_PACKET },
	{ "persistent FLUSH", UROCE_WR_FLUSH, RKEY, UROCE_ACCESS_FLUSH_PERSISTENT, ONE_PACKET },
	{ "invalidation", UROCE_WR_SEND_WITH_INV, INVALIDATED_KEY, UROCE_ACCESS_REMOTE_READ, ONE_PACKET },
};

#define VIAS(X) X(REGION) X(IOVA_REGION) X(FAST_REGION) X(WINDOW_1) X(WINDOW_2)
#define WRONGS(X) \
	X(NOTHING) X(UNKNOWN_KEY) X(STALE_BYTE) X(FREED) X(INVALIDATED) X(NEVER_BOUND) X(OTHER_PD) \
	X(OTHER_QP) X(KEY_LACKS_RIGHT) X(QP_LACKS_RIGHT) X(BYTE_BEFORE) X(BYTE_PAST) X(WRAPS) \
	X(VIRTUAL_ADDRESS) X(MISALIGNED) X(BACKING_GONE)
#define AS_VALUE(name) name,
#define AS_TEXT(name) #name,

enum via { VIAS(AS_VALUE) };
enum wrong { WRONGS(AS_VALUE) };
static const char *const via_names[] = { VIAS(AS_TEXT) };
static const char *const wrong_names[] = { WRONGS(AS_TEXT) };
/* clang-format on */

struct trial {
	struct node *near, *far;
	enum uroce_qp_type type;
	const struct access *access;
	enum via via;
	enum wrong wrong;
	uint32_t length;

	struct uroce_qp *requester, *responder;
	struct uroce_srq *srq;
	uint32_t key;
	uint64_t addr;
};

/* What the key is for lies at `target`, between guard bytes. */
static uint8_t *arena, *target;

/* Whether this kind of key can allow this kind of access at all. */
static bool
key_suits(const struct trial *trial)
{
	const enum role role = trial->access->role;

	if (trial->via == WINDOW_2 && trial->type == UROCE_QPT_XRC_SEND)
		return false; /* a target QP cannot post the bind */
	if (role == INVALIDATED_KEY)
		return trial->via == FAST_REGION || trial->via == WINDOW_2;
	if (trial->access->right == UROCE_ACCESS_FLUSH_PERSISTENT)
		return trial->via < FAST_REGION;
	return role == RKEY || trial->via < WINDOW_1;
}

static bool
can_be_tried(const struct trial *trial)
{
	const struct access *access = trial->access;
	const bool has_range = access->role != INVALIDATED_KEY;

	if (trial->type == UROCE_QPT_UC && access->opcode > UROCE_WR_SEND)
		return false;
	if (!key_suits(trial))
		return trial->wrong == NOTHING;
	switch (trial->wrong) {
	case INVALIDATED:
	case NEVER_BOUND:
		return has_range && trial->via >= FAST_REGION;
	case OTHER_QP:
		return trial->via == WINDOW_2;
	case KEY_LACKS_RIGHT:
		return has_range ? access->right : trial->via == FAST_REGION;
	case QP_LACKS_RIGHT:
		return access->role == RKEY;
	case BYTE_BEFORE:
	case BYTE_PAST:
	case WRAPS:
		return has_range;
	case VIRTUAL_ADDRESS:
		return has_range && (trial->via == IOVA_REGION || trial->via == FAST_REGION);
	case MISALIGNED:
		return access->role == RKEY && access->length == sizeof(WORD);
	case BACKING_GONE:
		return has_range && trial->via == FAST_REGION;
	default:
		return true;
	}
}

static void
make_xrc_target(struct trial *trial)
{
	struct uroce_xrcd *xrcd = OWN(uroce_open_xrcd(trial->far->device));
	const struct uroce_srq_init_attr srq = {
		.size = sizeof(srq), .max_wr = 1, .max_sge = 1, .xrcd = xrcd, .cq = trial->far->cq
	};
	const struct uroce_qp_init_attr qp = { .size = sizeof(qp),
					       .qp_type = UROCE_QPT_XRC_RECV,
					       .xrcd = xrcd };

	trial->srq = OWN(uroce_create_srq(trial->far->pd, &srq));
	trial->responder = OWN(uroce_create_qp(NULL, &qp));
}

static void
make_qps(struct trial *trial)
{
	const struct uroce_qp_attr attr = { .qp_access_flags = REMOTE & ~trial->access->right };

	trial->requester = own_qp(trial->near->pd, trial->near->cq, trial->type);
	if (trial->type == UROCE_QPT_XRC_SEND)
		make_xrc_target(trial);
	else
		trial->responder = own_qp(trial->far->pd, trial->far->cq, trial->type);
	connect_qps(trial->requester, trial->responder);
	if (trial->wrong == QP_LACKS_RIGHT)
		EXPECT_OK(uroce_modify_qp(trial->responder, &attr, UROCE_QP_ACCESS_FLAGS));
}

/* The one right that is needed, or every other. */
static unsigned int
key_rights(const struct trial *trial)
{
	unsigned int rights = trial->access->right;

	if (trial->wrong == KEY_LACKS_RIGHT) {
		if (trial->access->role == INVALIDATED_KEY)
			return UROCE_ACCESS_LOCAL_WRITE;
		rights = REMOTE & ~(rights == UROCE_ACCESS_LOCAL_WRITE ? WRITING : rights);
	} else if (!key_suits(trial)) {
		rights = REMOTE;
	}
	if (trial->via >= FAST_REGION)
		rights &= ~UROCE_ACCESS_FLUSH_PERSISTENT;
	return rights | (rights & WRITING && trial->via < WINDOW_1 ? UROCE_ACCESS_LOCAL_WRITE : 0);
}

/* What a key is to cover, and who makes it. */
struct plan {
	struct node *node;
	struct uroce_pd *pd;
	uint8_t *start;
	uint32_t length;
	uint64_t iova;
};

static struct uroce_mr *
make_backing(const struct plan *plan)
{
	return OWN(uroce_reg_mr(plan->pd, arena, ARENA_SIZE,
				UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND));
}

/* Only a type 2 window cares which QP of the domain has bound it. */
static struct uroce_qp *
make_binder(const struct trial *trial, const struct plan *plan)
{
	if (trial->via == WINDOW_2 && trial->wrong != OTHER_QP && trial->wrong != OTHER_PD &&
	    (trial->access->role == REQUEST_LKEY || !trial->srq))
		return plan->node == trial->near ? trial->requester : trial->responder;

	struct uroce_qp *qp = own_qp(plan->pd, plan->node->cq, UROCE_QPT_RC);

	connect_qps(qp, qp);
	return qp;
}

/* Two pages of two regions. The second holds only the end of the last packet. */
static void *
make_fast_region(struct trial *trial, const struct plan *plan)
{
	struct uroce_mr *mr = OWN(uroce_alloc_mr(plan->pd, 2));
	struct uroce_mr *head = make_backing(plan), *tail = make_backing(plan);
	struct uroce_qp *binder = make_binder(trial, plan);
	const uint32_t cut = trial->length > sizeof(WORD) ? plan->length - 3 : 0;
	const struct uroce_sge pages[] = {
		{ (uintptr_t)plan->start, cut, uroce_mr_lkey(head) },
		{ (uintptr_t)plan->start + cut, plan->length - cut, uroce_mr_lkey(tail) },
	};
	struct uroce_fast_reg attr = {
		.page_count = 2, .pages = pages, .iova = plan->iova, .access = key_rights(trial)
	};

	if (trial->wrong != NEVER_BOUND) {
		EXPECT_OK(post_fast_reg(binder, 1, mr, &attr));
		EXPECT_DONE(plan->node, 1, FAST_REG);
	}
	trial->key = uroce_mr_rkey(mr);
	if (trial->wrong == INVALIDATED) {
		EXPECT_OK(post_invalidate(binder, 2, trial->key, 0));
		EXPECT_DONE(plan->node, 2, LOCAL_INV);
	}
	if (trial->wrong == BACKING_GONE)
		EXPECT_OK(destroy(tail));
	return mr;
}

static void *
make_window(struct trial *trial, const struct plan *plan)
{
	const enum uroce_mw_type type = trial->via == WINDOW_1 ? UROCE_MW_TYPE_1 : UROCE_MW_TYPE_2;
	const struct uroce_mw_bind_info info = { make_backing(plan), plan->iova, plan->length,
						 key_rights(trial) };
	struct uroce_mw *mw = OWN(uroce_alloc_mw(plan->pd, type));
	struct uroce_qp *binder = make_binder(trial, plan);

	if (trial->wrong != NEVER_BOUND) {
		EXPECT_OK(post_bind(binder, 1, mw, type, info));
		EXPECT_DONE(plan->node, 1, BIND_MW);
	}
	trial->key = uroce_mw_rkey(mw);
	if (trial->wrong == INVALIDATED && type == UROCE_MW_TYPE_1) {
		EXPECT_OK(post_bind(binder, 2, mw, type, (struct uroce_mw_bind_info){ 0 }));
		EXPECT_DONE(plan->node, 2, BIND_MW);
		trial->key = uroce_mw_rkey(mw);
	} else if (trial->wrong == INVALIDATED) {
		EXPECT_OK(post_invalidate(binder, 2, trial->key, 0));
		EXPECT_DONE(plan->node, 2, LOCAL_INV);
	}
	return mw;
}

static void *
make_region(struct trial *trial, const struct plan *plan)
{
	struct uroce_mr *mr = OWN(uroce_reg_mr_iova(plan->pd, plan->start, plan->length, plan->iova,
						    key_rights(trial)));

	trial->key = trial->access->role < RKEY ? uroce_mr_lkey(mr) : uroce_mr_rkey(mr);
	return mr;
}

/* To be a byte off, the key shrinks and the access stays, so that a word is still aligned. */
static void
make_key(struct trial *trial)
{
	const enum wrong wrong = trial->wrong;
	const bool has_iova = trial->via == IOVA_REGION || trial->via == FAST_REGION;
	const uint64_t addr = has_iova ? IOVA : (uintptr_t)target;
	struct node *node = trial->access->role == REQUEST_LKEY ? trial->near : trial->far;
	const struct plan plan = {
		.node = node,
		.pd = wrong == OTHER_PD ? OWN(uroce_alloc_pd(node->device)) : node->pd,
		.start = target + (wrong == BYTE_BEFORE),
		.iova = addr + (wrong == BYTE_BEFORE),
		.length = trial->length - (wrong == BYTE_BEFORE || wrong == BYTE_PAST) +
			  (wrong == MISALIGNED ? sizeof(WORD) : 0),
	};
	void *object = trial->via < FAST_REGION	   ? make_region(trial, &plan)
		       : trial->via == FAST_REGION ? make_fast_region(trial, &plan)
						   : make_window(trial, &plan);

	if (wrong == FREED)
		EXPECT_OK(destroy(object));
	if (wrong == UNKNOWN_KEY)
		trial->key ^= 0x80000000;
	if (wrong == STALE_BYTE)
		trial->key = (trial->key & ~0xffU) | ((trial->key - 1) & 0xffU);
	trial->addr = wrong == WRAPS		 ? 0 - sizeof(WORD)
		      : wrong == VIRTUAL_ADDRESS ? (uintptr_t)target
		      : wrong == MISALIGNED	 ? addr + sizeof(WORD) / 2
						 : addr;
}

static bool
takes_receive(const struct trial *trial)
{
	return trial->access->opcode == UROCE_WR_SEND || trial->access->role == INVALIDATED_KEY;
}

static bool
fetches(const struct trial *trial)
{
	return trial->access->opcode >= UROCE_WR_RDMA_READ &&
	       trial->access->opcode <= UROCE_WR_ATOMIC_FETCH_AND_ADD;
}

/* The range under trial if its key has this role, or else a good one. */
static struct uroce_sge
range_for(const struct trial *trial, enum role role, struct node *node, const uint8_t *good)
{
	if (trial->access->role == role)
		return (struct uroce_sge){ trial->addr, trial->length, trial->key };
	return (struct uroce_sge){ (uintptr_t)good, trial->length, node->rkey };
}

static void
post_receive(const struct trial *trial)
{
	struct uroce_sge sge = range_for(trial, RECEIVE_LKEY, trial->far, trial->far->in);
	const struct uroce_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	EXPECT_OK(trial->srq ? uroce_post_srq_recv(trial->srq, &wr, NULL)
			     : uroce_post_recv(trial->responder, &wr, NULL));
}

static void
post_request(const struct trial *trial)
{
	struct node *near = trial->near, *far = trial->far;
	const enum uroce_wr_opcode opcode = trial->access->opcode;
	const struct uroce_sge remote =
		range_for(trial, RKEY, far, opcode == UROCE_WR_RDMA_READ ? far->out : far->in);
	struct uroce_sge local =
		range_for(trial, REQUEST_LKEY, near, fetches(trial) ? near->in : near->out);
	struct uroce_send_wr wr = {
		.opcode = opcode,
		.sg_list = &local,
		.num_sge = opcode < UROCE_WR_FLUSH,
		.invalidate_rkey = trial->key,
		.wr.rdma = { remote.addr, remote.lkey },
		.qp_type.xrc.remote_srqn = trial->srq ? uroce_srq_num(trial->srq) : 0,
	};

	if (opcode == UROCE_WR_ATOMIC_WRITE) {
		wr.wr.atomic_write.value = WORD;
	} else if (opcode == UROCE_WR_FLUSH) {
		wr.wr.flush.length = remote.length;
		wr.wr.flush.level = UROCE_FLUSH_RANGE;
		wr.wr.flush.type = trial->access->right == UROCE_ACCESS_FLUSH_GLOBAL
					   ? UROCE_FLUSH_GLOBAL
					   : UROCE_FLUSH_PERSISTENT;
	} else if (trial->length == sizeof(WORD)) {
		wr.wr.atomic.compare_add =
			opcode == UROCE_WR_ATOMIC_CMP_AND_SWP ? load64(target) : WORD;
		wr.wr.atomic.swap = WORD;
		wr.wr.atomic.rkey = remote.lkey;
	}
	EXPECT_OK(post_signaled(trial->requester, wr));
}

enum {
	NONE = -1
};

/* What the two applications can see. */
struct outcome {
	int request, receive, event;
	enum uroce_qp_state requester, responder;
	uint8_t arena[ARENA_SIZE], near_in[ARENA_SIZE], far_in[ARENA_SIZE];
};

static void
note_memory(const struct trial *trial, struct outcome *outcome)
{
	memcpy(outcome->arena, arena, ARENA_SIZE);
	memcpy(outcome->near_in, trial->near->in, ARENA_SIZE);
	memcpy(outcome->far_in, trial->far->in, ARENA_SIZE);
}

static void
predict_success(const struct trial *trial, struct outcome *want)
{
	const enum role role = trial->access->role;
	const enum uroce_wr_opcode opcode = trial->access->opcode;
	const bool is_remote = role == RKEY || role == RECEIVE_LKEY;
	uint8_t *near = role == REQUEST_LKEY ? want->arena + GUARD : want->near_in;
	uint8_t *far = is_remote ? want->arena + GUARD : want->far_in;

	want->receive = takes_receive(trial) ? UROCE_WC_SUCCESS : NONE;
	if (opcode == UROCE_WR_RDMA_READ) {
		memcpy(near, is_remote ? far : pattern, trial->length);
	} else if (trial->length == sizeof(WORD)) {
		if (fetches(trial))
			store64(near, load64(far));
		store64(far, WORD + (opcode == UROCE_WR_ATOMIC_FETCH_AND_ADD ? load64(far) : 0));
	} else if (opcode != UROCE_WR_FLUSH) {
		memcpy(far, role == REQUEST_LKEY ? near : pattern, trial->length);
	}
}

static void
predict_refusal(const struct trial *trial, struct outcome *want)
{
	const enum role role = trial->access->role;
	const bool is_reliable = trial->type != UROCE_QPT_UC;
	const bool is_invalid = trial->wrong == QP_LACKS_RIGHT || trial->wrong == MISALIGNED;

	if (role == REQUEST_LKEY) {
		want->request = UROCE_WC_LOC_PROT_ERR;
		want->requester = is_reliable ? UROCE_QPS_ERR : UROCE_QPS_SQE;
		return;
	}
	if (role != RKEY) {
		want->receive =
			role == RECEIVE_LKEY ? UROCE_WC_LOC_PROT_ERR : UROCE_WC_LOC_ACCESS_ERR;
		want->responder = UROCE_QPS_ERR;
	}
	if (!is_reliable)
		return;
	want->requester = want->responder = UROCE_QPS_ERR;
	want->request = role == RECEIVE_LKEY ? UROCE_WC_REM_OP_ERR
			: is_invalid	     ? UROCE_WC_REM_INV_REQ_ERR
					     : UROCE_WC_REM_ACCESS_ERR;
	if (role == RKEY)
		want->event = is_invalid ? UROCE_EVENT_QP_REQ_ERR : UROCE_EVENT_QP_ACCESS_ERR;
}

/* A persistent FLUSH takes real time. */
static void
observe(const struct trial *trial, struct outcome *got)
{
	const time_t start = time(NULL);
	struct uroce_async_event event;
	struct uroce_wc wc;

	do {
		CHECK(time(NULL) - start < PATIENCE_SECONDS, "the request has not completed");
		world_settle(trial->near->world);
	} while (!uroce_poll_cq(trial->near->cq, 1, &wc));
	got->request = wc.status;
	got->receive = uroce_poll_cq(trial->far->cq, 1, &wc) ? (int)wc.status : NONE;
	got->event = NONE;
	while (!uroce_get_async_event(trial->far->device, 0, &event)) {
		CHECK(event.element.qp == trial->responder, "the event names another QP");
		if (trial->srq && event.event_type == UROCE_EVENT_QP_LAST_WQE_REACHED)
			continue;
		CHECK(got->event == NONE, "a second event came");
		got->event = event.event_type;
	}
	EXPECT_NO_ASYNC(trial->near);
	got->requester = state_of(trial->requester);
	got->responder = state_of(trial->responder);
	note_memory(trial, got);
}

static void
print_outcome(const char *title, const struct outcome *outcome)
{
	print_error("  %s: request %d, receive %d, event %d, states %d and %d\n", title,
		    outcome->request, outcome->receive, outcome->event, outcome->requester,
		    outcome->responder);
}

static bool
passes(struct trial trial)
{
	struct outcome got, want = { .receive = NONE,
				     .event = NONE,
				     .requester = UROCE_QPS_RTS,
				     .responder = UROCE_QPS_RTS };

	memcpy(arena, pattern + ARENA_SIZE, ARENA_SIZE);
	memset(trial.near->in, BLANK, ARENA_SIZE);
	memset(trial.far->in, BLANK, ARENA_SIZE);
	note_memory(&trial, &want);
	if (trial.wrong == NOTHING && key_suits(&trial))
		predict_success(&trial, &want);
	else
		predict_refusal(&trial, &want);

	make_qps(&trial);
	make_key(&trial);
	if (takes_receive(&trial))
		post_receive(&trial);
	post_request(&trial);
	observe(&trial, &got);
	destroy_owned();
	if (!memcmp(&got, &want, sizeof(got)))
		return true;
	print_error("%s of %u bytes through %s, with %s wrong; memory is %s\n", trial.access->name,
		    trial.length, via_names[trial.via], wrong_names[trial.wrong],
		    memcmp(got.arena, want.arena, ARENA_SIZE) ? "wrong at the key"
							      : "right at the key");
	print_outcome("got", &got);
	print_outcome("not", &want);
	return false;
}

static void
try_each_key(struct trial trial, unsigned int *trials, unsigned int *failures)
{
	for (trial.via = 0; trial.via < RTE_DIM(via_names); trial.via++)
		for (trial.wrong = 0; trial.wrong < RTE_DIM(wrong_names); trial.wrong++)
			if (can_be_tried(&trial)) {
				++*trials;
				*failures += !passes(trial);
			}
}

static void
try_all(void **state, enum uroce_qp_type type)
{
	struct setup setup = default_setup;
	unsigned int trials = 0, failures = 0;

	setup.link.ip_mtu = 1500;

	struct world *world = world_open_pair(state, &setup);
	struct trial trial = { .near = &world->nodes[0], .far = &world->nodes[1], .type = type };

	for (trial.access = accesses; trial.access < accesses + RTE_DIM(accesses); trial.access++) {
		trial.length = trial.access->length ? trial.access->length : ONE_PACKET;
		try_each_key(trial, &trials, &failures);
		trial.length = THREE_PACKETS;
		if (!trial.access->length)
			try_each_key(trial, &trials, &failures);
	}
	print_message("%u trials\n", trials);
	assert_int_equal(failures, 0);
}

static void
rc_refuses_every_wrong_access_and_changes_no_byte(void **state)
{
	try_all(state, UROCE_QPT_RC);
}

static void
xrc_refuses_every_wrong_access_and_changes_no_byte(void **state)
{
	try_all(state, UROCE_QPT_XRC_SEND);
}

static void
uc_drops_every_wrong_access_and_changes_no_byte(void **state)
{
	try_all(state, UROCE_QPT_UC);
}

static int
map_arena(void **state)
{
	(void)state;
	arena = map_file(ARENA_SIZE);
	target = arena + GUARD;
	return 0;
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(rc_refuses_every_wrong_access_and_changes_no_byte),
		OWNING_TEST(xrc_refuses_every_wrong_access_and_changes_no_byte),
		OWNING_TEST(uc_drops_every_wrong_access_and_changes_no_byte),
	};

	return cmocka_run_group_tests(tests, map_arena, NULL);
}
