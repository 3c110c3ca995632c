/* SPDX-License-Identifier: BSD-3-Clause */
/* What all ids of a process share, from the first call to the exit. */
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

/* In a child uroce refuses any call on the parent's channel, and gives the words for it. */
int
cm_check_process(const struct cm_process *process)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	if (process->pid == getpid())
		return 0;
	return cm_checked(uroce.get_cm_event(process->native, 0, &event));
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

/* The first thread cannot be taken back, so it is left idle if there can be no second. */
static int
start_threads(struct cm_process *process)
{
	sem_init(&process->ids_closed, 0, 0);
	process->exit_fd = eventfd(0, EFD_CLOEXEC);
	if (process->exit_fd < 0)
		return -1;
	if (mail_watch(process->exit_fd, close_all_ids)) {
		close(process->exit_fd);
		return -1;
	}
	return mail_watch(uroce.cm_channel_fd(process->native), sort_current);
}

static void
describe_device(struct cm_process *process)
{
	struct uroce_device_attr limits = { .size = sizeof(limits) };
	const char *spec = getenv("UROCE_DEVICE");

	process->device = native_device(process->verbs);
	uroce.query_device(process->device, &limits);
	process->max_depth = (uint8_t)limits.max_qp_rd_atom;
	process->is_on_loopback =
		ntohl(cm_own_ipv4(process).s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	process->takes_addresses = process->is_on_loopback && !(spec && strcasestr(spec, "addr"));
}

/* No event can come, and so none is sorted, before the result has become `current`. */
static struct cm_process *
start(void)
{
	struct cm_process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = getpid();
	process->verbs = open_verbs();
	if (!process->verbs)
		goto free_process;
	describe_device(process);
	process->pd = ibv_alloc_pd(process->verbs);
	if (!process->pd)
		goto close_verbs;
	process->native = uroce.create_cm_channel();
	if (!process->native)
		goto free_pd;
	if (!start_threads(process))
		return process;
	uroce.destroy_cm_channel(process->native);
free_pd:
	ibv_dealloc_pd(process->pd);
close_verbs:
	ibv_close_device(process->verbs);
free_process:
	free(process);
	return NULL;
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
cm_process(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct cm_process *process = current;
	int state;

	if (process && process->pid == getpid())
		return process;
	pthread_once(&once, watch_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&start_lock);
	if (!current || current->pid != getpid())
		current = start();
	process = current;
	pthread_mutex_unlock(&start_lock);
	pthread_setcancelstate(state, NULL);
	return process;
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
	const struct cm_process *process = cm_process();
	struct ibv_context **list = process ? calloc(2, sizeof(*list)) : NULL;

	if (list)
		list[0] = process->verbs;
	if (num_devices)
		*num_devices = list ? 1 : 0;
	return list;
}

INTERPOSED void
rdma_free_devices(struct ibv_context **list)
{
	free(list);
}
