/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asynchronous and CM events. uroce has one queue of each for the process, so a thread sorts them
 * into a mailbox for each context or channel, whose descriptor is readable exactly when it has one.
 */
#ifndef UROCE_COMPAT_MAILBOX_H
#define UROCE_COMPAT_MAILBOX_H

#include <pthread.h>
#include <sys/queue.h>

/* Guards all mailboxes, and is held while an event is sorted. So destroy an object under it. */
extern pthread_mutex_t mail_lock;

/* A member of each event. */
struct letter {
	TAILQ_ENTRY(letter) in_mailbox;
};

struct mailbox {
	int fd; /* the program's, which may set O_NONBLOCK */
	TAILQ_HEAD(, letter) letters;
};

/* These return 0, or -1 with errno set. */
int mailbox_open(struct mailbox *mailbox);
/* Has a thread call `sort`, under the lock, whenever `fd` is readable. Once per source and process.
 */
int mail_watch(int fd, void (*sort)(void));

/* The rest need the lock. */

void mailbox_put(struct mailbox *mailbox, struct letter *letter);
void mailbox_remove(struct mailbox *mailbox, struct letter *letter);
/*
 * Removes the oldest. Waits for it as a read() would: without the lock, open to cancellation, and
 * unless the descriptor has O_NONBLOCK. NULL with errno set.
 */
struct letter *mailbox_take(struct mailbox *mailbox);

#endif
