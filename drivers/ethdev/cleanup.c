/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/cleanup.h"

#include "base/error.h"
#include "ethdev/port.h"
#include "link/pool.h"

#include <pthread.h>
#include <rte_alarm.h>
#include <rte_dev.h>
#include <semaphore.h>
#include <stdlib.h>

#define SENTINEL "net_null_uroce"

void (*cleanup_handler)(void);
atomic_bool cleanup_ends_interrupts;

static atomic_bool has_begun;

struct last_alarm {
	sem_t rung;
	pthread_t thread;
};

/* The thread ends at its next wait, where it holds no lock. */
static void
cancel_self(void *argument)
{
	struct last_alarm *alarm = argument;

	alarm->thread = pthread_self();
	pthread_cancel(alarm->thread);
	sem_post(&alarm->rung);
}

static void
end_interrupt_thread(void)
{
	struct last_alarm alarm;

	sem_init(&alarm.rung, 0, 0);
	if (!rte_eal_alarm_set(1, cancel_self, &alarm)) {
		while (sem_wait(&alarm.rung))
			;
		pthread_join(alarm.thread, NULL);
	}
	sem_destroy(&alarm.rung);
}

static int
note_cleanup(uint16_t id __rte_unused, enum rte_eth_event_type event __rte_unused,
	     void *argument __rte_unused, void *result __rte_unused)
{
	has_begun = true;
	if (cleanup_handler)
		cleanup_handler();
	if (cleanup_ends_interrupts)
		end_interrupt_thread();
	return 0;
}

/* It has an owner, so that the application's RTE_ETH_FOREACH_DEV passes over it. */
static void
add_sentinel(void)
{
	struct rte_eth_dev_owner owner = { .name = SENTINEL };
	uint16_t id;

	if (rte_eal_hotplug_add("vdev", SENTINEL, "") ||
	    rte_eth_dev_get_port_by_name(SENTINEL, &id))
		return;
	if (!rte_eth_dev_owner_new(&owner.id))
		rte_eth_dev_owner_set(id, &owner);
	rte_eth_dev_callback_register(id, RTE_ETH_EVENT_DESTROY, note_cleanup, NULL);
}

int
cleanup_watch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, add_sentinel);
	if (has_begun)
		return error_set(ENODEV,
				 "the program has called rte_eal_cleanup(), and DPDK cannot "
				 "start again; use the udp link");
	return 0;
}

bool
cleanup_has_begun(void)
{
	return has_begun;
}

static uint16_t
unplugged_rx_burst(struct link *link __rte_unused, struct rte_mbuf **frames __rte_unused,
		   uint16_t max __rte_unused)
{
	return 0;
}

static uint16_t
unplugged_tx_burst(struct link *link __rte_unused, struct rte_mbuf **frames, uint16_t count)
{
	rte_pktmbuf_free_bulk(frames, count);
	return count;
}

static bool
unplugged_is_up(struct link *link __rte_unused)
{
	return false;
}

static void
unplugged_close(struct link *link)
{
	for (struct link *each = link; each; each = each->next_queue)
		free(each->pool);
	free(link);
}

void
cleanup_unplug(struct link *link)
{
	static const struct link_ops unplugged_ops = {
		.rx_burst = unplugged_rx_burst,
		.tx_burst = unplugged_tx_burst,
		.now_ns = port_now_ns,
		.is_up = unplugged_is_up,
		.close = unplugged_close,
	};
	void (*const release)(struct link * link) = link->ops->release;

	/* First, as any thread may ask for the state or the counters meanwhile. */
	for (struct link *each = link; each; each = each->next_queue)
		each->ops = &unplugged_ops;
	release(link);
	for (struct link *each = link; each; each = each->next_queue) {
		each->pool = link_pool_create_plain();
		RTE_VERIFY(each->pool);
	}
}
