/* SPDX-License-Identifier: BSD-3-Clause */
/* Large messages and one-sided calls around a ring of MPI ranks, each of which checks its data. */
#include <mpi.h>
#include <stdio.h>

enum {
	WORDS = 1 << 19,
	TICKETS = 50,
};

static long mine[WORDS], taken[WORDS], wrong;
static int rank, ranks, next, previous;

static long
word_of(int owner, int round, int index)
{
	return ((long)owner << 40) + ((long)round << 32) + index;
}

static void
fill(long *words, int round)
{
	for (int i = 0; i < WORDS; i++)
		words[i] = word_of(rank, round, i);
}

static void
check(const long *words, int count, int owner, int round)
{
	for (int i = 0; i < count; i++)
		wrong += words[i] != word_of(owner, round, i);
}

static void
pass_messages(int count, int round)
{
	fill(mine, round);
	MPI_Sendrecv(mine, count, MPI_LONG, next, 0, taken, count, MPI_LONG, previous, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	check(taken, count, previous, round);
}

static void
put_and_get(MPI_Win window, const long *exposed, int count, int round)
{
	fill(mine, round);
	MPI_Win_fence(0, window);
	MPI_Put(mine, count, MPI_LONG, next, 0, count, MPI_LONG, window);
	MPI_Win_fence(0, window);
	check(exposed, count, previous, round);
	MPI_Get(taken, count, MPI_LONG, next, 0, count, MPI_LONG, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	check(taken, count, rank, round);
}

/* Rank 0's first word hands out each number once. */
static void
draw_tickets(MPI_Win window, long *exposed)
{
	const long one = 1, all = (long)ranks * TICKETS;
	long ticket, sum = 0;

	*exposed = 0;
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Win_lock_all(0, window);
	for (int i = 0; i < TICKETS; i++) {
		MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 0, 0, MPI_SUM, window);
		MPI_Win_flush(0, window);
		sum += ticket;
	}
	MPI_Win_unlock_all(window);
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	wrong += sum != all * (all - 1) / 2;
}

static void
accumulate_under_lock(MPI_Win window, long *exposed)
{
	enum {
		COUNT = 1000
	};

	fill(exposed, 0);
	fill(mine, 0);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
	MPI_Accumulate(mine, COUNT, MPI_LONG, next, 0, COUNT, MPI_LONG, MPI_SUM, window);
	MPI_Win_unlock(next, window);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; i < COUNT; i++)
		wrong += exposed[i] != word_of(rank, 0, i) + word_of(previous, 0, i);
}

int
main(int argc, char **argv)
{
	static const int counts[] = { 1, 1000, WORDS };
	static long exposed[WORDS];
	MPI_Win window;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;
	MPI_Win_create(exposed, sizeof(exposed), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD,
		       &window);
	for (int round = 0; round < 3; round++) {
		pass_messages(counts[round], round);
		put_and_get(window, exposed, counts[round], round);
	}
	draw_tickets(window, exposed);
	accumulate_under_lock(window, exposed);
	MPI_Win_free(&window);
	printf("rank %d of %d: %ld wrong\n", rank, ranks, wrong);
	MPI_Finalize();
	return wrong != 0;
}
