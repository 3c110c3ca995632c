/* SPDX-License-Identifier: BSD-3-Clause */
/* The fast regions and windows that a plan works with. */
#ifndef TEST_SIM_MODEL_GRANTS_H
#define TEST_SIM_MODEL_GRANTS_H

#include "fixture/world.h"
#include "model/plan.h"

/* `lender` is an idle QP of the far node that can send; for RC, the plan's peer. */
void grants_open(struct plan *plan, struct node *near, struct node *far, struct uroce_qp *lender);
/* Proves that the loans which the plan revoked are revoked, and frees everything. */
void grants_close(struct plan *plan, struct node *far, struct uroce_qp *lender);

#endif
