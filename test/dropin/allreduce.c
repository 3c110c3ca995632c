/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums vectors over all MPI ranks, each of which checks the result. */
#include <mpi.h>
#include <stdio.h>

enum {
	/* Long enough for a rendezvous, which moves data with RDMA. */
	LONGEST = 1 << 18
};

static long mine[LONGEST], sum[LONGEST];

static long
count_wrong_sums(long rank, long ranks, int length)
{
	long wrong = 0;

	for (int i = 0; i < length; i++)
		mine[i] = (rank + 1) * (i + length);
	MPI_Allreduce(mine, sum, length, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < length; i++)
		wrong += sum[i] != ranks * (ranks + 1) / 2 * (i + length);
	return wrong;
}

int
main(int argc, char **argv)
{
	int rank, ranks;
	long wrong = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int length = 1; length <= LONGEST; length *= 64)
		wrong += count_wrong_sums(rank, ranks, length);
	printf("rank %d of %d: %ld wrong\n", rank, ranks, wrong);
	MPI_Finalize();
	return wrong != 0;
}
