/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue/event.h"

#include "base/error.h"
#include "base/fork.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

int
event_queue_init(struct event_queue *queue)
{
	*queue = (struct event_queue){ .fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE),
				       .fork_depth = fork_depth,
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&queue->waiting);
	return queue->fd < 0 ? error_set(errno, "no descriptor for events: %s", strerror(errno))
			     : 0;
}

void
event_queue_free(struct event_queue *queue)
{
	if (queue->fd >= 0)
		close(queue->fd);
}

struct event_source *
event_take_noted(struct event_source **noted)
{
	struct event_source *oldest = NULL;

	for (struct event_source *source; (source = *noted); oldest = source) {
		*noted = source->next_noted;
		source->next_noted = oldest;
	}
	return oldest;
}

static void
push(struct event_queue *queue, struct event_source *source)
{
	source->next_posted = queue->posted;
	while (!atomic_compare_exchange_weak(&queue->posted, &source->next_posted, source))
		;
}

/* Returns false for want of memory. */
static bool
push_repeat(struct event_source *source, uint32_t types)
{
	struct event_source *repeat = malloc(sizeof(*repeat));

	if (!repeat)
		return false;
	*repeat = (struct event_source){ .object = source->object,
					 .pending = types,
					 .origin = source };
	source->repeats++;
	push(source->queue, repeat);
	return true;
}

/* Returns the types that have not been merged. */
static uint32_t
enqueue(struct event_source *source, uint32_t types)
{
	uint32_t before = 0;

	if (!atomic_compare_exchange_strong(&source->pending, &before, types)) {
		if (types & source->queue->repeated_types && push_repeat(source, types))
			return types;
		before = atomic_fetch_or(&source->pending, types);
	}
	if (!before)
		push(source->queue, source);
	return types & ~before;
}

void
event_post(struct event_source *source, uint32_t types)
{
	struct event_queue *queue = source->queue;
	const int count = __builtin_popcount(enqueue(source, types));

	if (count) {
		queue->count += count;
		eventfd_write(queue->fd, count);
	}
}

/*
 * O_NONBLOCK is the application's to set, and RWF_NOWAIT needs Linux 5.8. So each taker first
 * claims one of `count`, and no other can then take what it has seen in the descriptor.
 */
static bool
take_count(struct event_queue *queue)
{
	unsigned int count = queue->count;
	eventfd_t one;
	int state;

	do
		if (!count)
			return false;
	while (!atomic_compare_exchange_weak(&queue->count, &count, count - 1));
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);

	const bool is_taken =
		poll(&(struct pollfd){ .fd = queue->fd, .events = POLLIN }, 1, 0) > 0 &&
		!eventfd_read(queue->fd, &one);

	pthread_setcancelstate(state, NULL);
	queue->count += !is_taken;
	return is_taken;
}

/* Under the lock. The stack has the newest on top. */
static void
collect(struct event_queue *queue)
{
	struct event_source *newer = NULL;

	for (struct event_source *at = atomic_exchange(&queue->posted, NULL); at;
	     at = at->next_posted) {
		if (newer)
			TAILQ_INSERT_BEFORE(newer, at, in_waiting);
		else
			TAILQ_INSERT_TAIL(&queue->waiting, at, in_waiting);
		newer = at;
	}
}

/* Under the lock, for one that has no events left. */
static void
dequeue(struct event_queue *queue, struct event_source *source)
{
	TAILQ_REMOVE(&queue->waiting, source, in_waiting);
	if (source->origin) {
		source->origin->repeats--;
		free(source);
	}
}

/* Returns -1 if the event has been withdrawn. */
static int
take_oldest(struct event_queue *queue, void **object)
{
	int type = -1;

	pthread_mutex_lock(&queue->lock);
	collect(queue);

	struct event_source *source = TAILQ_FIRST(&queue->waiting);

	if (source) {
		const uint32_t pending = source->pending;

		type = __builtin_ctz(pending & queue->early_types ? pending & queue->early_types
								  : pending);
		*object = source->object;
		if (atomic_fetch_and(&source->pending, ~(1U << type)) == 1U << type)
			dequeue(queue, source);
	}
	pthread_mutex_unlock(&queue->lock);
	return type;
}

static int64_t
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int
event_take(struct event_queue *queue, int timeout_ms, void **object)
{
	const int64_t end_ms = timeout_ms > 0 ? now_ms() + timeout_ms : 0;

	if (fork_check(queue->fork_depth))
		return -EPERM;
	for (;;) {
		while (take_count(queue)) {
			const int type = take_oldest(queue, object);

			if (type >= 0)
				return type;
		}

		const int64_t left_ms = timeout_ms > 0 ? end_ms - now_ms() : timeout_ms;

		if (timeout_ms >= 0 && left_ms <= 0)
			return error_set(EAGAIN, "no event came in time");
		if (poll(&(struct pollfd){ .fd = queue->fd, .events = POLLIN }, 1, (int)left_ms) <
		    0)
			return error_set(errno, "the wait for an event ended: %s", strerror(errno));
	}
}

/* Under the lock, for one that waits. */
static uint32_t
withdraw(struct event_queue *queue, struct event_source *source)
{
	const uint32_t types = atomic_exchange(&source->pending, 0);

	dequeue(queue, source);
	for (int i = __builtin_popcount(types); i; i--)
		take_count(queue);
	return types;
}

uint32_t
event_withdraw(struct event_source *source, uint32_t if_any_of)
{
	struct event_queue *queue = source->queue;
	uint32_t types = 0;

	if (!queue || queue->fork_depth != fork_depth)
		return 0;
	pthread_mutex_lock(&queue->lock);
	collect(queue);
	for (struct event_source *next, *at = TAILQ_FIRST(&queue->waiting); at && source->repeats;
	     at = next) {
		next = TAILQ_NEXT(at, in_waiting);
		if (at->origin == source && at->pending & if_any_of)
			types |= withdraw(queue, at);
	}
	if (source->pending & if_any_of)
		types |= withdraw(queue, source);
	pthread_mutex_unlock(&queue->lock);
	return types;
}
