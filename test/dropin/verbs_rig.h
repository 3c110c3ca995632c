/* SPDX-License-Identifier: BSD-3-Clause */
/* Two QPs of one process, made with libibverbs alone, for tests that run under `uroce run`. */
#ifndef UROCE_TEST_VERBS_RIG_H
#define UROCE_TEST_VERBS_RIG_H

#include <infiniband/verbs.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

enum {
	DEPTH = 80,
	MAX_INLINE = 64,
	QKEY = 0x1111,
	ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
};

/* Each has a context of its own. */
struct end {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	uint64_t memory[64];
};

/* Connected by RC. */
extern struct end left, right;
/* Where QPs are connected to, if not to this device. */
extern const struct ibv_ah_attr *far_address;

int rig_setup(void **state);
/* Leaves it to the closing of the contexts to destroy what a test has made. */
int rig_teardown(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

#define assert_refused(call, error) \
	do { \
		errno = 0; \
		assert_null(call); \
		assert_int_equal(errno, error); \
	} while (0)

struct ibv_context *open_context(void);
struct ibv_ah_attr own_address(void);
struct ibv_qp_init_attr_ex qp_description(const struct end *end, enum ibv_qp_type type);
struct ibv_qp *make_qp(const struct end *end, enum ibv_qp_type type);
void move_qp(struct ibv_qp *qp, enum ibv_qp_state state);
/* To RTR. */
void prepare_qp(struct ibv_qp *qp, uint32_t peer);
/* To RTS. */
void connect_qp(struct ibv_qp *qp, uint32_t peer);

struct ibv_sge word_of(const struct end *end, int index);
/* Of the first word. */
void post_receive(const struct end *end, struct ibv_qp *qp, uint64_t id);
void post_signaled(const struct end *end, struct ibv_qp *qp, struct ibv_send_wr wr);
/* From the first word of `left` to that of `right`. */
struct ibv_send_wr write_with(uint32_t rkey);
struct ibv_wc await_completion(struct ibv_cq *cq, enum ibv_wc_status status);
bool is_readable(int fd, int within_ms);

#endif
