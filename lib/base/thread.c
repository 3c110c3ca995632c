/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/thread.h"

#include "base/error.h"

#include <signal.h>
#include <string.h>

int
thread_start(pthread_t *thread, const char *name, const cpu_set_t *cores,
	     void *(*run)(void *argument), void *argument)
{
	pthread_attr_t attr;
	sigset_t signals;

	sigfillset(&signals);
	pthread_attr_init(&attr);

	int error = pthread_attr_setsigmask_np(&attr, &signals);

	if (!error && CPU_COUNT(cores))
		error = pthread_attr_setaffinity_np(&attr, sizeof(*cores), cores);
	if (!error)
		error = pthread_create(thread, &attr, run, argument);
	pthread_attr_destroy(&attr);
	if (error == EINVAL)
		return error_set(error, "cores= names no CPU that this process may use");
	if (error)
		return error_set(error, "cannot start the thread %s (%s); raise `ulimit -u`", name,
				 strerror(error));
	pthread_setname_np(*thread, name);
	return 0;
}
