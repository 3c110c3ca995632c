/* SPDX-License-Identifier: BSD-3-Clause */
/* The loop that moves packets between one link and its QPs. */
#ifndef UROCE_PIPELINE_PIPELINE_H
#define UROCE_PIPELINE_PIPELINE_H

#include "base/fork.h"
#include "transport/qp.h"

#include <pthread.h>
#include <sched.h>

enum {
	/* A link that takes nothing for so long is not just busy, and completions stop waiting. */
	STALL_NS = 20000,
	/* A helper thread's naps double from the first to the last. */
	FIRST_NAP_NS = 16000,
	LAST_NAP_NS = 1000000,
	MANAGEMENT_QPN = 1,
};

struct pipeline_call;

/* Whoever serves QP1. The holder of the pipeline makes its calls, and owns its fields. */
struct management {
	/* Sends nothing and frees no path, as it may run while the outbox is being looped back. */
	enum counter (*receive)(struct management *management, const struct packet *packet,
				const struct frame *frame);
	/* Runs in the first round at or after `due_ns`, before the QPs' turns. */
	void (*poll)(struct management *management);
	void (*free)(struct management *management);
	uint64_t due_ns;
	bool has_new_neighbour;
};

/* The frames of one round that are the application's. */
struct passed_frames {
	uint16_t count;
	struct rte_mbuf *mbufs[LINK_BURST];
};

/* How the helper thread of a link on sockets and the application's threads take turns. */
struct watch {
	int bell; /* an eventfd that wakes the helper; -1 if there is no such helper */
	/* Arrivals in a row that the application was polling for. Past a few, the helper only naps.
	 */
	atomic_uint streak;
	atomic_bool is_napping;
	/* The holder's. While the helper listens to the sockets, when it will wake; else 0. */
	uint64_t wake_ns;
};

struct pipeline {
	/* Constant. */
	struct link *link;
	enum uroce_mode mode;
	pthread_t thread; /* unless embedded */
	unsigned int fork_depth;
	struct event_queue events;

	/* Any thread. Who sets the token runs the pipeline; see pipeline_try_run(). */
	alignas(RTE_CACHE_LINE_SIZE) atomic_bool token;
	atomic_bool stopping;
	struct uroce_qp *_Atomic rung; /* a stack of QPs with new work */
	struct pipeline_call *_Atomic call;

	/* The holder writes, the helper thread reads. */
	alignas(RTE_CACHE_LINE_SIZE) _Atomic uint64_t last_round_ns;
	_Atomic uint64_t last_traffic_ns;
	struct watch watch;

	/* The rest is the holder's alone. */
	alignas(RTE_CACHE_LINE_SIZE) struct transport transport;
	struct id_table qps;
	TAILQ_HEAD(qp_list, uroce_qp) runnable;
	struct qp_list parked;
	LIST_HEAD(, uroce_qp) timers;
	uint64_t next_timer_ns;		/* no QP's deadline is sooner */
	LIST_HEAD(, uroce_qp) retiring; /* their completions wait for mbufs */
	struct management *management;	/* NULL until somebody needs it */
	struct passed_frames *passed;	/* only during pipeline_try_share() */
	uint16_t arrived;		/* in this round */
	struct event_source port_events;
	uint64_t port_check_ns;
	bool port_was_up;
	struct counters counters;
	struct net net;
};

/* Fails in a child that has inherited it. */
static inline int
pipeline_check_owner(const struct pipeline *pipeline)
{
	return fork_check(pipeline->fork_depth);
}

/* pipeline.c: one round, for the thread that holds the token. */

/* Records why it fails. pipeline_free() is due either way. */
int pipeline_init(struct pipeline *pipeline, struct link *link, enum uroce_mode mode);
void pipeline_free(struct pipeline *pipeline);
/* Returns how many frames moved. */
int pipeline_round(struct pipeline *pipeline);
/* Passes on the events that have been noted. */
void pipeline_signal(struct pipeline *pipeline);
/* Has the QP looked at, after a change from outside. */
void pipeline_wake(struct pipeline *pipeline, struct uroce_qp *qp);
/* Forgets a QP that nobody posts to any more. */
void pipeline_remove(struct pipeline *pipeline, struct uroce_qp *qp);
/* Gets back as much application memory from mbufs and syncs as can be had without waiting. */
void pipeline_release_memory(struct pipeline *pipeline);
uint64_t pipeline_deadline_ns(const struct pipeline *pipeline);
/* Until when no round is needed, unless a packet comes or work is posted. May err on the early
 * side. */
uint64_t pipeline_rest_until_ns(const struct pipeline *pipeline);

/* ingress.c and egress.c: the parts of a round. The bursts return how many frames moved. */

uint16_t ingress_burst(struct pipeline *pipeline);
void ingress_deliver(struct pipeline *pipeline, struct rte_mbuf *const *mbufs, uint16_t count);
uint16_t egress_burst(struct pipeline *pipeline);
/* At the end: gives the link a moment to take the last frames, such as ACKs and leaves. */
void egress_drain(struct pipeline *pipeline);
/* Has the link free the mbufs that it has sent. */
void egress_reclaim(struct pipeline *pipeline);
/* Completes the requests that were waiting for their mbufs. */
void egress_retire(struct pipeline *pipeline);

/* token.c: how other threads reach a pipeline. */

/* Runs a round, unless another thread is at it. Returns how many frames moved. */
int pipeline_try_run(struct pipeline *pipeline);
/* The same for an embedded pipeline on a shared port. The caller has to free what is passed. */
int pipeline_try_share(struct pipeline *pipeline, struct passed_frames *passed);
/* Gives the link the application's frames, unless another thread is at it. Returns how many. */
uint16_t pipeline_try_send(struct pipeline *pipeline, struct rte_mbuf **frames, uint16_t count);
/* Sends the ACKs that are being held, without receiving anything or starting a request. */
void pipeline_try_acknowledge(struct pipeline *pipeline);
/* Says that work has been posted. */
void pipeline_ring(struct uroce_qp *qp);
/*
 * Has `function` run between rounds, on this thread or the holder's, and waits for it. A negative
 * result brings its recorded reason along.
 */
int pipeline_call(struct pipeline *pipeline, int (*function)(void *argument), void *argument);
/* For the holder. */
void pipeline_serve_call(struct pipeline *pipeline);

static inline bool
pipeline_take_token(struct pipeline *pipeline)
{
	return !atomic_load(&pipeline->token) && !atomic_exchange(&pipeline->token, true);
}

/* Returns true if a poster may have lost the token to us and counts on us to look. */
static inline bool
pipeline_release_token(struct pipeline *pipeline)
{
	if (pipeline->mode != UROCE_MODE_ASSISTED) {
		atomic_store_explicit(&pipeline->token, false, memory_order_release);
		return false;
	}
	atomic_store(&pipeline->token, false);
	return atomic_load(&pipeline->rung);
}

/* watch.c: the helper thread of a link on sockets, which sleeps until there is work. */

void *watch_run(void *pipeline);
/* For any other holder, before it lets go: wakes the helper if that would sleep too long. */
void watch_hand_over(struct pipeline *pipeline, bool has_received);
/* Any thread: the application is about to sleep. */
void watch_expect_sleep(struct pipeline *pipeline);

/* thread.c: the thread of a dedicated or assisted pipeline. */

/* With no `cores`, the thread may run where the caller may. Records why it fails. */
int pipeline_start(struct pipeline *pipeline, const cpu_set_t *cores);
void pipeline_stop(struct pipeline *pipeline);

#endif
