/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries out a store's jobs. */
#include "log.h"
#include "store.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* Zeroing goes in steps of this size, so that a long range holds nobody up. */
static uint8_t zeroes[256 << 10];

void
store_start(struct store *store, struct job *job)
{
	if (job->kind == JOB_SYNC && !store->memory)
		STAILQ_INSERT_TAIL(&store->unsynced, job, link);
	else
		STAILQ_INSERT_TAIL(&store->waiting, job, link);
}

static struct job *
take_first(struct job_list *list)
{
	struct job *job = STAILQ_FIRST(list);

	if (job)
		STAILQ_REMOVE_HEAD(list, link);
	return job;
}

static void
advance(struct store *store, struct job *job, uint32_t bytes)
{
	job->offset += bytes;
	job->length -= bytes;
	if (job->kind == JOB_READ || job->kind == JOB_WRITE)
		job->data += bytes;
	if (job->length)
		STAILQ_INSERT_TAIL(&store->waiting, job, link);
	else if (job->is_durable && !store->memory)
		STAILQ_INSERT_TAIL(&store->unsynced, job, link);
	else
		job->finish(job, NVME_SUCCESS);
}

static uint32_t
poll_ram(struct store *store)
{
	struct job *job = take_first(&store->waiting);

	if (!job)
		return 0;

	const uint32_t bytes = MIN(job->length, sizeof(zeroes));

	memset(store->memory + job->offset, 0, bytes);
	advance(store, job, bytes);
	return 1;
}

/* A write would regrow a truncated file, and the lost blocks would then read as zeroes. */
static void
check_length(struct store *store)
{
	struct statx status;

	if (statx(store->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE,
		  &status) ||
	    !S_ISREG(status.stx_mode) || status.stx_size >= store->intact_bytes)
		return;
	if (store->intact_bytes == store->bytes)
		log_line("%s has shrunk; flushes, and I/O past its end, fail until a restart",
			 store->path);
	store->intact_bytes = status.stx_size;
}

static enum nvme_status
failure_of(const struct job *job)
{
	return job->kind == JOB_READ ? NVME_READ_ERROR : NVME_WRITE_FAULT;
}

static void
end_transfer(struct store *store, struct job *job, int result)
{
	if (result > 0) {
		advance(store, job, result);
		return;
	}

	const int error = result ? -result : ENODATA;

	if (error != store->logged_error)
		log_line("cannot %s %s: %s", job->kind == JOB_READ ? "read" : "write", store->path,
			 strerror(error));
	store->logged_error = error;
	job->finish(job,
		    error == ENOSPC || error == EDQUOT ? NVME_CAPACITY_EXCEEDED : failure_of(job));
}

static void
end_sync(struct store *store, int result)
{
	if (result && !store->has_lost_writes) {
		log_line("cannot sync %s: %s; writes and flushes fail until a restart", store->path,
			 strerror(-result));
		store->has_lost_writes = true;
	}
	check_length(store);

	const bool is_whole = !store->has_lost_writes && store->intact_bytes == store->bytes;

	for (struct job *job; (job = take_first(&store->syncing));)
		job->finish(job, is_whole ? NVME_SUCCESS : failure_of(job));
}

static bool
has_room(const struct store *store)
{
	return store->in_ring < store->ring.sq.ring_entries;
}

/* There has to be room. A sync has no job. */
static struct io_uring_sqe *
take_entry(struct store *store, struct job *job)
{
	struct io_uring_sqe *entry = io_uring_get_sqe(&store->ring);

	io_uring_sqe_set_data(entry, job);
	store->in_ring++;
	return entry;
}

/* One at a time: of two, one could take the only report of an error, and the other succeed. */
static void
begin_sync(struct store *store)
{
	if (STAILQ_EMPTY(&store->unsynced) || !STAILQ_EMPTY(&store->syncing) || !has_room(store))
		return;
	STAILQ_CONCAT(&store->syncing, &store->unsynced);
	io_uring_prep_fsync(take_entry(store, NULL), store->fd, IORING_FSYNC_DATASYNC);
}

static void
begin_transfer(struct store *store, struct job *job)
{
	if (job->offset + job->length > store->intact_bytes ||
	    (store->has_lost_writes && job->kind != JOB_READ))
		job->finish(job, failure_of(job));
	else if (job->kind == JOB_READ)
		io_uring_prep_read(take_entry(store, job), store->fd, job->data, job->length,
				   job->offset);
	else
		io_uring_prep_write(take_entry(store, job), store->fd,
				    job->kind == JOB_ZERO ? zeroes : job->data,
				    MIN(job->length, sizeof(zeroes)), job->offset);
}

static void
submit(struct store *store)
{
	begin_sync(store);
	if (!STAILQ_EMPTY(&store->waiting) && has_room(store))
		check_length(store);
	for (struct job *job; has_room(store) && (job = take_first(&store->waiting));)
		begin_transfer(store, job);
	/* What the kernel has no memory for stays in the ring, for the next call. */
	if (io_uring_sq_ready(&store->ring))
		io_uring_submit(&store->ring);
}

uint32_t
store_poll(struct store *store)
{
	uint32_t ended = 0;

	if (store->memory)
		return poll_ram(store);
	submit(store);
	for (struct io_uring_cqe *done; !io_uring_peek_cqe(&store->ring, &done); ended++) {
		struct job *job = io_uring_cqe_get_data(done);
		const int result = done->res;

		io_uring_cqe_seen(&store->ring, done);
		store->in_ring--;
		if (job)
			end_transfer(store, job, result);
		else
			end_sync(store, result);
	}
	return ended;
}
