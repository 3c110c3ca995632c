/* SPDX-License-Identifier: BSD-3-Clause */
#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct library uroce;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct uroce_device *device;
static pid_t owner;

void
library_complain(const char *format, ...)
{
	const int error = errno;
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "uroce: %s\n", text);
	errno = error;
}

int
library_failed(int result)
{
	/* No errno tells a program's user these causes, so each process says them once. */
	static _Atomic pid_t told_of_fork, told_of_route;
	_Atomic pid_t *told = result == -EPERM	       ? &told_of_fork
			      : result == -ENETUNREACH ? &told_of_route
						       : NULL;

	if ((told && atomic_exchange(told, getpid()) != getpid()) || getenv("UROCE_DEBUG"))
		library_complain("%s", uroce.last_error());
	return errno = -result;
}

/* By its path: when a sanitizer stands in for dlopen(), the caller's RUNPATH is not searched. */
static void *
open_library(void)
{
	char path[PATH_MAX];
	Dl_info self;

	dladdr(&lock, &self);
	snprintf(path, sizeof(path), "%.*s../liburoce.so.0",
		 (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
	return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static bool
load(void)
{
	void *library = open_library();
	bool is_whole = library;

#define X(name) is_whole = is_whole && (uroce.name = dlsym(library, "uroce_" #name));
	LIBRARY_CALLS(X)
#undef X
	if (!is_whole) {
		library_complain("%s; install uroce again", dlerror());
		errno = ELIBACC;
	}
	return is_whole;
}

/* The program knows nothing of uroce_poll_pipeline(). */
static bool
makes_progress(void)
{
	struct uroce_device_attr attr = { .size = sizeof(attr) };

	uroce.query_device(device, &attr);
	return attr.mode != UROCE_MODE_EMBEDDED;
}

/* Programs try again for each port or provider, and would repeat the message. */
static void
open_device(void)
{
	static bool has_complained;

	owner = getpid();
	device = load() ? uroce.open_device(NULL, NULL) : NULL;
	if (!device && errno != ELIBACC && !has_complained)
		library_complain("%s", uroce.last_error());
	if (device && !makes_progress()) {
		uroce.close_device(device);
		device = NULL;
		errno = EINVAL;
		if (!has_complained)
			library_complain(
				"nobody would poll a device with mode=embedded; leave mode= out");
	}
	has_complained |= !device;
}

/* Its holder may be a thread that the child does not have. */
static void
renew_lock(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void
watch_forks(void)
{
	pthread_atfork(NULL, NULL, renew_lock);
}

struct uroce_device *
library_device(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int state;

	pthread_once(&once, watch_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	if (!device || owner != getpid())
		open_device();

	struct uroce_device *opened = device;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
	return opened;
}

struct uroce_device *
library_opened_device(void)
{
	return device && owner == getpid() ? device : NULL;
}
