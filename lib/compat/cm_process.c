/* SPDX-License-Identifier: BSD-3-Clause */
/* What all ids of a process share, for as long as anything needs it. */
#include "cm_parts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum {
	EXIT_PATIENCE_S = 1,
};

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static struct cm_process *_Atomic current;
static _Thread_local int cancel_state;

void
cm_lock(void)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&mail_lock);
}

int
cm_unlock(int result)
{
	pthread_mutex_unlock(&mail_lock);
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

int
cm_check_process(const struct cm_process *process)
{
	return process->pid == getpid() ? 0 : cm_fail(library_refuse_inherited());
}

struct cm_id *
cm_enter(struct rdma_cm_id *rdma)
{
	struct cm_id *id = cm_id_of(rdma);

	if (cm_check_process(id->process))
		return NULL;
	cm_lock();
	if (id->native)
		return id;
	cm_unlock(cm_fail(EBADF));
	return NULL;
}

static struct ibv_context *
open_verbs(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	if (!list)
		return NULL;

	struct ibv_context *verbs = ibv_open_device(list[0]);

	ibv_free_device_list(list);
	return verbs;
}

static void
sort_current(void)
{
	cm_sort(current);
}

static void
close_all_ids(void)
{
	struct cm_process *process = current;
	eventfd_t asked;

	eventfd_read(process->exit_fd, &asked);
	while (!LIST_EMPTY(&process->ids))
		cm_close_id(LIST_FIRST(&process->ids));
	sem_post(&process->ids_closed);
}

static void
describe_device(struct cm_process *process)
{
	struct uroce_device_attr limits = { .size = sizeof(limits) };
	const char *spec = getenv("UROCE_DEVICE");

	uroce.query_device(process->device, &limits);
	process->max_depth = (uint8_t)limits.max_qp_rd_atom;
	process->is_on_loopback =
		ntohl(cm_own_ipv4(process).s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	process->takes_addresses = process->is_on_loopback && !(spec && strcasestr(spec, "addr"));
}

/* Undoes as much of start() as has been done. */
static void
stop(struct cm_process *process)
{
	const int error = errno;

	if (process->event_sorter)
		sorter_stop(process->event_sorter);
	if (process->exit_sorter)
		sorter_stop(process->exit_sorter);
	if (process->exit_fd >= 0)
		close(process->exit_fd);
	if (process->native)
		uroce.destroy_cm_channel(process->native);
	if (process->pd)
		ibv_dealloc_pd(process->pd);
	if (process->verbs)
		ibv_close_device(process->verbs);
	library_release();
	process->device = NULL;
	errno = error;
}

/* It holds the device itself, since a program may close the context. */
static int
start(struct cm_process *process)
{
	*process = (struct cm_process){ .pid = getpid(), .exit_fd = -1, .device = library_hold() };
	if (!process->device)
		return -1;
	describe_device(process);
	sem_init(&process->ids_closed, 0, 0);
	process->verbs = open_verbs();
	if (process->verbs)
		process->pd = ibv_alloc_pd(process->verbs);
	if (process->pd)
		process->native = uroce.create_cm_channel();
	if (process->native)
		process->exit_fd = eventfd(0, EFD_CLOEXEC);
	if (process->exit_fd >= 0)
		process->exit_sorter = sorter_start(process->exit_fd, close_all_ids);
	if (process->exit_sorter)
		process->event_sorter =
			sorter_start(uroce.cm_channel_fd(process->native), sort_current);
	if (process->event_sorter)
		return 0;
	stop(process);
	return -1;
}

/* A child uses nothing of what its parent was starting, so it needs only a free lock. */
static void
free_start_lock(void)
{
	pthread_mutex_init(&start_lock, NULL);
}

static void
watch_forks(void)
{
	pthread_atfork(NULL, NULL, free_start_lock);
}

struct cm_process *
cm_hold(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);

	const int state = lock_uncancelled(&start_lock);

	if (!current || current->pid != getpid())
		current = calloc(1, sizeof(*current));

	struct cm_process *process = current;

	if (process && !process->device && start(process))
		process = NULL;
	if (process)
		process->holds++;
	unlock_uncancelled(&start_lock, state);
	return process;
}

void
cm_release(struct cm_process *process)
{
	const int state = lock_uncancelled(&start_lock);

	if (!--process->holds && !process->is_shown)
		stop(process);
	unlock_uncancelled(&start_lock, state);
}

/*
 * Linux tells the peers when a process ends. This may run in a signal handler that has interrupted
 * the holder of a lock, so another thread does the work, and the wait for it has a limit.
 */
__attribute__((destructor)) void
cm_exit(void)
{
	struct cm_process *process = current;
	struct timespec limit;

	if (!process || process->pid != getpid() || LIST_EMPTY(&process->ids))
		return;
	clock_gettime(CLOCK_MONOTONIC, &limit);
	limit.tv_sec += EXIT_PATIENCE_S;
	eventfd_write(process->exit_fd, 1);
	while (sem_clockwait(&process->ids_closed, CLOCK_MONOTONIC, &limit) && errno == EINTR)
		;
}

INTERPOSED struct ibv_context **
rdma_get_devices(int *num_devices)
{
	struct cm_process *process = cm_hold();
	struct ibv_context **list = process ? calloc(2, sizeof(*list)) : NULL;

	if (list) {
		process->is_shown = true;
		list[0] = process->verbs;
	}
	if (process)
		cm_release(process);
	if (num_devices)
		*num_devices = list ? 1 : 0;
	return list;
}

INTERPOSED void
rdma_free_devices(struct ibv_context **list)
{
	free(list);
}
