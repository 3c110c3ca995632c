/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What each message holds under --verify, and the checks of it. Messages are numbered per lane,
 * from 0 in each round. A check that finds a difference fails the session.
 */
#ifndef PERFTEST_VERIFY_H
#define PERFTEST_VERIFY_H

#include "session.h"

/* Where message `number` lies in an area. */
static inline size_t
slot_offset(const struct round *round, uint64_t number)
{
	return number % round->slots * round->slot_bytes;
}

/*
 * A WRITE gives its target no completion, so one that is awaited ends in a byte that counts the
 * uses of its slot. With a single slot that is the convention of perftest's write_lat.
 */
static inline uint8_t
write_mark(const struct round *round, uint64_t number)
{
	return (uint8_t)(number / round->slots + 1);
}

/* Gives the areas their first contents, with or without --verify. That also faults them in. */
void verify_fill_areas(const struct session *session, struct lane *lane);

/* Points `request` at the slots of message `number`, and gives it its data. */
void verify_prepare_request(const struct session *session, struct lane *lane,
			    struct uroce_send_wr *request, uint64_t number);

/* Checks what a READ or an atomic has fetched. */
void verify_fetched(struct session *session, const struct lane *lane, uint64_t number);

/* Checks a SEND or a WRITE that has arrived in `slot`. */
void verify_arrived(struct session *session, const struct lane *lane, uint64_t number,
		    const uint8_t *slot);

/* Checks that the peer's `count` messages, and no others, have had their effect here. */
void verify_round(struct session *session, uint64_t count);

#endif
