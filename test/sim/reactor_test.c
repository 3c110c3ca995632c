/* SPDX-License-Identifier: BSD-3-Clause */
/* Teardown that never sleeps. This program's msync() waits at a gate, and its usleep() counts. */
#include "fixture/keys.h"
#include "fixture/peer.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	MTU = 4096,
	PATIENCE_SECONDS = 30,
};

static sem_t sync_begun, sync_allowed;
static _Thread_local unsigned int sleeps;

int
msync(void *addr __rte_unused, size_t len __rte_unused, int flags __rte_unused)
{
	sem_post(&sync_begun);
	return sem_wait(&sync_allowed);
}

int
usleep(useconds_t useconds)
{
	sleeps++;
	return nanosleep(&(struct timespec){ .tv_nsec = useconds * 1000L }, NULL);
}

static struct peer *
connect_on(void **state, enum sim_link_kind kind)
{
	struct setup setup = default_setup;

	setup.link.kind = kind;
	setup.qp.path_mtu = UROCE_MTU_4096;
	setup.qp.qp_access_flags |= UROCE_ACCESS_FLUSH_PERSISTENT;

	struct peer *peer = peer_connect(state, &setup);

	sleeps = 0;
	return peer;
}

/* Takes the node's QP from the fixture, with a SEND of it stuck on the way out. */
static struct uroce_qp *
strand_a_send(struct peer *peer)
{
	struct node *node = peer->node;

	sim_link_stall(node->link, true);
	POST(node, SEND, .length = MTU);
	world_settle(peer->world);
	EXPECT_COUNTER(node, "tx_zero_copy", 1);
	assert_ptr_equal(node->qps[0], node->qp);
	node->qps[0] = NULL;
	return node->qp;
}

static void
resume(struct peer *peer)
{
	sim_link_stall(peer->node->link, false);
	world_run(peer->world, MS);
}

static void
qp_stops_at_once_and_goes_when_the_nic_lets_go(void **state)
{
	struct peer *peer = connect_on(state, SIM_LINK_NIC);
	struct uroce_qp *qp = strand_a_send(peer);

	EXPECT_REFUSAL(uroce_try_destroy_qp(qp), EAGAIN, "link");
	PEER_SEND(peer, OP_WRITE_ONLY, 500, .va = va_of(peer->node->in), .dma_length = 8,
		  .length = 8);
	EXPECT_RECEIVED(peer->node, 0);
	EXPECT_REFUSAL(uroce_try_destroy_qp(qp), EAGAIN, "link");

	resume(peer);
	EXPECT_OK(uroce_try_destroy_qp(qp));
	EXPECT_NO_COMPLETION(peer->node);
	assert_int_equal(sleeps, 0);
}

static void
qp_goes_at_once_if_the_link_has_not_taken_its_frames(void **state)
{
	struct peer *peer = connect_on(state, SIM_LINK_VIRTUAL);

	EXPECT_OK(uroce_try_destroy_qp(strand_a_send(peer)));
	memset(peer->node->out, 0, MTU);
	resume(peer);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .data = pattern, .length = MTU);
}

static void
region_is_revoked_at_once_and_goes_when_the_nic_lets_go(void **state)
{
	struct peer *peer = connect_on(state, SIM_LINK_NIC);
	struct node *node = peer->node;
	struct uroce_mr *mr =
		uroce_reg_mr(node->pd, node->out, MTU, ACCESS_ALL | UROCE_ACCESS_STABLE);
	const uint32_t rkey = uroce_mr_rkey(mr);

	sim_link_stall(node->link, true);
	PEER_SEND(peer, OP_READ, 500, .va = va_of(node->out), .rkey = rkey, .dma_length = MTU);
	EXPECT_COUNTER(node, "tx_zero_copy", 1);
	EXPECT_REFUSAL(uroce_try_dereg_mr(mr), EAGAIN, "link");
	PEER_SEND(peer, OP_FETCH_ADD, 501, .va = va_of(node->out), .rkey = rkey, .swap_add = 1);
	EXPECT_COUNTER(node, "drop_access_denied", 1);

	resume(peer);
	EXPECT_OK(uroce_try_dereg_mr(mr));
	EXPECT_PACKET(peer, OP_RESPONSE_ONLY, 500, .syndrome = ACK_PLAIN, .length = MTU);
	assert_int_equal(sleeps, 0);
}

static void
region_goes_when_its_sync_has_ended(void **state)
{
	struct peer *peer = connect_on(state, SIM_LINK_VIRTUAL);
	uint8_t *file = map_file(MTU);
	struct uroce_mr *mr =
		uroce_reg_mr(peer->node->pd, file, MTU, ACCESS_ALL | UROCE_ACCESS_FLUSH_PERSISTENT);
	const struct timespec limit = { .tv_sec = time(NULL) + PATIENCE_SECONDS };
	int result;

	PEER_SEND(peer, OP_FLUSH, 500, .feth = UROCE_FLUSH_PERSISTENT, .va = va_of(file),
		  .rkey = uroce_mr_rkey(mr), .dma_length = 64);
	world_settle(peer->world);
	assert_int_equal(sem_timedwait(&sync_begun, &limit), 0);
	result = uroce_try_dereg_mr(mr);
	sem_post(&sync_allowed);
	EXPECT_REFUSAL(result, EAGAIN, "sync");

	while ((result = uroce_try_dereg_mr(mr)) == -EAGAIN && time(NULL) < limit.tv_sec)
		sched_yield();
	EXPECT_OK(result);
	assert_int_equal(sleeps, 0);
	munmap(file, MTU);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(qp_stops_at_once_and_goes_when_the_nic_lets_go),
		SIM_TEST(qp_goes_at_once_if_the_link_has_not_taken_its_frames),
		SIM_TEST(region_is_revoked_at_once_and_goes_when_the_nic_lets_go),
		SIM_TEST(region_goes_when_its_sync_has_ended),
	};

	sem_init(&sync_begun, 0, 0);
	sem_init(&sync_allowed, 0, 0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
