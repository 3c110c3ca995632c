/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a pipeline out of memif's rings while they are unmapped. Each side stores its flag and
 * then loads the other's; the closer pays for both fences, with membarrier(2).
 */
#ifndef UROCE_DRIVERS_ETHDEV_MEMIF_GATE_H
#define UROCE_DRIVERS_ETHDEV_MEMIF_GATE_H

#include <linux/membarrier.h>
#include <rte_common.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

struct gate {
	alignas(RTE_CACHE_LINE_SIZE) _Atomic bool is_open; /* the relay writes */
	_Atomic bool is_occupied;			   /* the pipeline writes */
};

/* Returns 0, or -1 with errno set. */
static inline long
gate_prepare(void)
{
	return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

static inline void
gate_leave(struct gate *gate)
{
	atomic_store_explicit(&gate->is_occupied, false, memory_order_release);
}

static inline bool
gate_enter(struct gate *gate)
{
	/* So that a thread spinning at a closed gate does not look as if it were inside. */
	if (!atomic_load_explicit(&gate->is_open, memory_order_relaxed))
		return false;
	atomic_store_explicit(&gate->is_occupied, true, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	/* Acquires from gate_open(). */
	if (atomic_load_explicit(&gate->is_open, memory_order_acquire))
		return true;
	gate_leave(gate);
	return false;
}

static inline void
gate_open(struct gate *gate)
{
	gate->is_open = true;
}

/* Returns once nobody is inside or can enter, whether the pipeline is being polled or not. */
static inline void
gate_close(struct gate *gate)
{
	gate->is_open = false;
	syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
	while (gate->is_occupied) /* acquires from gate_leave() */
		usleep(50);
}

#endif
