/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/grants.h"

#include "fixture/work.h"

enum {
	LOAN_ACCESS = UROCE_ACCESS_REMOTE_READ | UROCE_ACCESS_REMOTE_WRITE | UROCE_ACCESS_ZERO_BASED
};

static struct grant_model
grant_alloc(struct node *node, bool is_window)
{
	struct grant_model grant = {
		.mw = is_window ? uroce_alloc_mw(node->pd, UROCE_MW_TYPE_2) : NULL,
		.mr = is_window ? NULL : uroce_alloc_mr(node->pd, BUFFER_MAX_SGE),
	};

	CHECK(grant.mw || grant.mr, "%s", uroce_last_error());
	grant.key = is_window ? uroce_mw_rkey(grant.mw) : uroce_mr_rkey(grant.mr);
	return grant;
}

static void
grant_free(const struct grant_model *grant)
{
	if (grant->mw)
		EXPECT_OK(uroce_dealloc_mw(grant->mw));
	if (grant->mr)
		EXPECT_OK(uroce_dereg_mr(grant->mr));
}

/* Fails if the loan is valid already. */
static void
lend(const struct plan *plan, struct grant_model *loan, struct node *far, struct uroce_qp *lender)
{
	const uint64_t addr = (uintptr_t)plan->target;
	const uint32_t cut = sim_random_between(plan->random, 1, plan->target_size - 1);
	const struct uroce_sge pages[] = {
		{ addr, cut, plan->far->lkeys[0] },
		{ addr + cut, plan->target_size - cut, plan->far->lkeys[1] },
	};
	const struct uroce_fast_reg attr = {
		.size = sizeof(attr),
		.page_count = RTE_DIM(pages),
		.pages = pages,
		.access = LOAN_ACCESS | UROCE_ACCESS_LOCAL_WRITE,
		.key = uroce_inc_rkey(loan->key),
	};
	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_FAST_REG,
		.send_flags = UROCE_SEND_SIGNALED,
		.fast_reg = { loan->mr, &attr },
	};

	if (loan->mw) {
		wr.opcode = UROCE_WR_BIND_MW;
		wr.bind_mw.mw = loan->mw;
		wr.bind_mw.rkey = attr.key;
		wr.bind_mw.bind_info =
			(struct uroce_mw_bind_info){ plan->far->mr, addr, plan->target_size,
						     LOAN_ACCESS };
	}
	EXPECT_OK(uroce_post_send(lender, &wr, NULL));
	STEP(expect_completion(far, &(struct uroce_wc){ .opcode = loan->mw ? UROCE_WC_BIND_MW
									   : UROCE_WC_FAST_REG }));
	loan->key = attr.key;
	loan->is_valid = true;
}

void
grants_open(struct plan *plan, struct node *near, struct node *far, struct uroce_qp *lender)
{
	plan->fast = grant_alloc(near, false);
	plan->window = grant_alloc(near, true);
	if (plan->type != UROCE_QPT_RC && plan->type != UROCE_QPT_XRC_SEND)
		return;
	for (int i = 0; i < PLAN_LOANS; i++) {
		/* A window serves the QP that bound it, and an XRC target cannot bind. */
		plan->loans[i] = grant_alloc(far, plan->type == UROCE_QPT_RC && i % 2);
		lend(plan, &plan->loans[i], far, lender);
	}
}

void
grants_close(struct plan *plan, struct node *far, struct uroce_qp *lender)
{
	for (struct grant_model *loan = plan->loans; loan < plan->loans + PLAN_LOANS; loan++) {
		if ((loan->mr || loan->mw) && !loan->is_valid)
			lend(plan, loan, far, lender);
		grant_free(loan);
	}
	grant_free(&plan->fast);
	grant_free(&plan->window);
}
