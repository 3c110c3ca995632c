/* SPDX-License-Identifier: BSD-3-Clause */
#include "mailbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

pthread_mutex_t mail_lock = PTHREAD_MUTEX_INITIALIZER;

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

struct source {
	struct pollfd fd;
	void (*sort)(void);
	pthread_barrier_t *started;
};

static void *
sort_forever(void *argument)
{
	struct source source = *(struct source *)argument;

	/*
	 * A thread's first use of the heap maps an arena, and must end before the program goes on:
	 * libfabric and UCX rewrite the code of munmap(), which crashes a thread that is inside it.
	 */
	free(argument);
	pthread_barrier_wait(source.started);
	/* It ends if the program closes descriptors that are not its own. */
	while (poll(&source.fd, 1, -1) < 0 || !(source.fd.revents & POLLNVAL)) {
		pthread_mutex_lock(&mail_lock);
		source.sort();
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

static void
watch_forks(void)
{
	pthread_atfork(lock_mail, unlock_mail, unlock_mail);
}

int
mail_watch(int fd, void (*sort)(void))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct source *source = malloc(sizeof(*source));
	pthread_barrier_t started;
	pthread_attr_t attr;
	pthread_t thread;
	sigset_t signals;

	if (!source)
		return -1;
	*source = (struct source){ { .fd = fd, .events = POLLIN }, sort, &started };
	pthread_barrier_init(&started, NULL, 2);
	pthread_once(&once, watch_forks);
	sigfillset(&signals);
	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setsigmask_np(&attr, &signals);

	const int error = pthread_create(&thread, &attr, sort_forever, source);

	if (!error)
		pthread_barrier_wait(&started);
	pthread_barrier_destroy(&started);
	pthread_attr_destroy(&attr);
	if (!error)
		return 0;
	free(source);
	errno = error;
	return -1;
}
