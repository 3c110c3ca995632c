/* SPDX-License-Identifier: BSD-3-Clause */
#include "mailbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

pthread_mutex_t mail_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t mail_acknowledged = PTHREAD_COND_INITIALIZER;

int
mailbox_open(struct mailbox *mailbox)
{
	TAILQ_INIT(&mailbox->letters);
	mailbox->fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	return mailbox->fd < 0 ? -1 : 0;
}

void
mailbox_put(struct mailbox *mailbox, struct letter *letter)
{
	TAILQ_INSERT_TAIL(&mailbox->letters, letter, in_mailbox);
	eventfd_write(mailbox->fd, 1);
}

/* A taker may have read the letter's count already, and will then find no letter. */
void
mailbox_remove(struct mailbox *mailbox, struct letter *letter)
{
	eventfd_t one;

	TAILQ_REMOVE(&mailbox->letters, letter, in_mailbox);
	preadv2(mailbox->fd, &(struct iovec){ &one, sizeof(one) }, 1, -1, RWF_NOWAIT);
}

/* A real read(), so that O_NONBLOCK, signals and SA_RESTART act as on the kernel's descriptors. */
struct letter *
mailbox_take(struct mailbox *mailbox)
{
	struct letter *letter = NULL;
	int failed = 0;

	while (!letter && !failed) {
		eventfd_t one;

		pthread_mutex_unlock(&mail_lock);
		failed = eventfd_read(mailbox->fd, &one);
		pthread_mutex_lock(&mail_lock);
		letter = failed ? NULL : TAILQ_FIRST(&mailbox->letters);
	}
	if (letter)
		TAILQ_REMOVE(&mailbox->letters, letter, in_mailbox);
	return letter;
}

struct sorter {
	int fd;
	int stop; /* an eventfd */
	void (*sort)(void);
	pthread_t thread;
	pthread_barrier_t started;
};

static void *
keep_sorting(void *argument)
{
	struct sorter *sorter = argument;
	struct pollfd fds[] = { { .fd = sorter->fd, .events = POLLIN },
				{ .fd = sorter->stop, .events = POLLIN } };

	/*
	 * A thread's first use of the heap maps an arena, and must end before the program goes on:
	 * libfabric and UCX rewrite the code of munmap(), which crashes a thread that is inside it.
	 */
	void *volatile first_use = malloc(1);

	free(first_use);
	pthread_barrier_wait(&sorter->started);
	/* It also ends if the program closes descriptors that are not its own. */
	while (poll(fds, 2, -1) < 0 || !(fds[0].revents & POLLNVAL || fds[1].revents)) {
		pthread_mutex_lock(&mail_lock);
		sorter->sort();
		pthread_mutex_unlock(&mail_lock);
	}
	return NULL;
}

static void
lock_mail(void)
{
	pthread_mutex_lock(&mail_lock);
}

static void
unlock_mail(void)
{
	pthread_mutex_unlock(&mail_lock);
}

/* The condition's waiters have stayed in the parent. */
static void
start_afresh(void)
{
	mail_acknowledged = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	unlock_mail();
}

static void
watch_forks(void)
{
	pthread_atfork(lock_mail, unlock_mail, start_afresh);
}

static int
start_thread(struct sorter *sorter)
{
	pthread_attr_t attr;
	sigset_t signals;

	sigfillset(&signals);
	pthread_attr_init(&attr);
	pthread_attr_setsigmask_np(&attr, &signals);
	pthread_barrier_init(&sorter->started, NULL, 2);

	const int error = pthread_create(&sorter->thread, &attr, keep_sorting, sorter);

	if (!error)
		pthread_barrier_wait(&sorter->started);
	pthread_barrier_destroy(&sorter->started);
	pthread_attr_destroy(&attr);
	return error;
}

struct sorter *
sorter_start(int fd, void (*sort)(void))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sorter *sorter = malloc(sizeof(*sorter));

	if (!sorter)
		return NULL;
	pthread_once(&once, watch_forks);
	*sorter = (struct sorter){ .fd = fd, .stop = eventfd(0, EFD_CLOEXEC), .sort = sort };

	const int error = sorter->stop < 0 ? errno : start_thread(sorter);

	if (!error)
		return sorter;
	if (sorter->stop >= 0)
		close(sorter->stop);
	free(sorter);
	errno = error;
	return NULL;
}

void
sorter_stop(struct sorter *sorter)
{
	eventfd_write(sorter->stop, 1);
	pthread_join(sorter->thread, NULL);
	close(sorter->stop);
	free(sorter);
}
