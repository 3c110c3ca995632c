/* SPDX-License-Identifier: BSD-3-Clause */
/* Events on their way from a pipeline to the application, behind a descriptor. */
#ifndef UROCE_QUEUE_EVENT_H
#define UROCE_QUEUE_EVENT_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/*
 * A part of each object that can have events, so raising one needs no memory. While it waits in the
 * queue, further events wait in repeats of it, which are allocated.
 */
struct event_source {
	struct event_queue *queue;
	void *object;
	/* A bit for each type. Whoever sets the first hands the source to the queue. */
	_Atomic uint32_t pending;
	atomic_uint repeats;
	struct event_source *origin; /* of a repeat */
	struct event_source *next_posted;
	TAILQ_ENTRY(event_source) in_waiting;
	/* The pipeline's: noted during a round, and posted after it. */
	uint32_t noted;
	struct event_source *next_noted;
};

struct event_queue {
	int fd;			 /* a semaphore that counts the events */
	unsigned int fork_depth; /* a child shares the descriptor, and must leave it alone */
	atomic_uint count; /* no less than `fd` has, so that an empty queue costs no system call */
	/* Those posted together are taken in the order of their numbers, but these first. */
	uint32_t early_types;
	uint32_t repeated_types; /* any other is merged with one of its type that waits */
	struct event_source *_Atomic posted; /* a stack, so that the pipeline takes no lock */
	pthread_mutex_t lock;		     /* among takers */
	TAILQ_HEAD(, event_source) waiting;
};

/* Records why it fails. */
int event_queue_init(struct event_queue *queue);
void event_queue_free(struct event_queue *queue);

/* For the pipeline. Makes no system call. */
static inline void
event_note(struct event_source **noted, struct event_source *source, unsigned int type)
{
	if (!source->noted) {
		source->next_noted = *noted;
		*noted = source;
	}
	source->noted |= 1U << type;
}

/* Empties the list, and returns its sources oldest first, linked by next_noted. */
struct event_source *event_take_noted(struct event_source **noted);
void event_post(struct event_source *source, uint32_t types);

/* For the application. Returns the type; or -EAGAIN or -EINTR, with the reason. */
int event_take(struct event_queue *queue, int timeout_ms, void **object);
/* Withdraws and returns all of a source's events, if one of these waits. None may be raised
 * meanwhile. */
uint32_t event_withdraw(struct event_source *source, uint32_t if_any_of);

/* For a source that the pipeline has done with. */
static inline void
event_forget(struct event_source *source)
{
	event_withdraw(source, UINT32_MAX);
}

#endif
