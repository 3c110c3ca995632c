/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * `uroce run --counters`: a line of JSON from each process that opened the device, as it exits.
 * That may be in a signal handler, so nothing here allocates or locks.
 */
#include "verbs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Has room for every counter. With one write(), the lines of several processes cannot mix. */
static char line[16384];

__attribute__((format(printf, 1, 2))) static void
add(const char *format, ...)
{
	const size_t used = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + used, sizeof(line) - used, format, arguments);
	va_end(arguments);
}

/* A name need not be UTF-8, so each byte beyond ASCII stands for the character of that number. */
static void
add_program(void)
{
	const unsigned char *name = (const unsigned char *)program_invocation_short_name;

	for (int i = 0; i < NAME_MAX && name[i]; i++)
		if (name[i] < ' ' || name[i] > '~' || name[i] == '"' || name[i] == '\\')
			add("\\u%04x", name[i]);
		else
			add("%c", name[i]);
}

static void
add_address(struct uroce_device *device)
{
	union {
		struct uroce_gid gid;
		struct in6_addr ip;
	} address = { 0 };
	char text[INET6_ADDRSTRLEN];

	uroce.query_gid(device, 0, &address.gid);
	if (IN6_IS_ADDR_V4MAPPED(&address.ip))
		add("%s", inet_ntop(AF_INET, &address.ip.s6_addr32[3], text, sizeof(text)));
	else
		add("%s", inet_ntop(AF_INET6, &address.ip, text, sizeof(text)));
}

static void
compose(struct uroce_device *device)
{
	const char *separator = "", *name;
	uint64_t value;

	*line = '\0';
	add("{\"pid\": %d, \"program\": \"", getpid());
	add_program();
	add("\", \"address\": \"");
	add_address(device);
	add("\", \"counters\": {");
	for (uint32_t i = 0; (name = uroce.counter_name(i)); i++)
		if (!uroce.read_counter(device, name, &value) && value) {
			add("%s\"%s\": %" PRIu64, separator, name, value);
			separator = ", ";
		}
	add("}}\n");
}

__attribute__((destructor)) static void
report_counters(void)
{
	static _Atomic pid_t reported;
	struct uroce_device *device = library_opened_device();
	const char *path = device ? secure_getenv("UROCE_COUNTERS") : NULL;

	if (!path || atomic_exchange(&reported, getpid()) == getpid())
		return;
	compose(device);

	const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);

	if (fd < 0 || write(fd, line, strlen(line)) < 0)
		library_complain("cannot add the counters to %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
}

/* Runs no destructors, and is how forked workers end: fio's and Python's, for example. */
INTERPOSED void
_exit(int status)
{
	struct uroce_device *device = library_opened_device();

	if (device)
		uroce.send_acks(device);
	cm_exit();
	report_counters();
	_Exit(status);
}
