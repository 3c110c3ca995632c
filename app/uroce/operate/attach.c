/* SPDX-License-Identifier: BSD-3-Clause */
#include "attach.h"

#include <err.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET_NAME "/dpdk_telemetry.v2"
#define WHO_ANSWERS \
	"a program answers while it has a device open; one in embedded mode needs UROCE_TELEMETRY=on"

enum {
	/* Among the flags in /proc/net/unix. */
	IS_LISTENING = 1 << 16
};

static bool
has_process(const struct processes *processes, pid_t pid)
{
	for (size_t i = 0; i < processes->count; i++)
		if (processes->list[i].connection.pid == pid)
			return true;
	return false;
}

static int
compare_numbers(const void *first, const void *second)
{
	const long a = *(const long *)first, b = *(const long *)second;

	return (a > b) - (a < b);
}

static void
list_devices(struct process *process, json_t *answer)
{
	const char *number;
	json_t *address;

	process->devices = calloc(json_object_size(answer), sizeof(*process->devices));
	if (!process->devices)
		err(EXIT_FAILURE, "no memory");
	json_object_foreach(answer, number, address)
		process->devices[process->device_count++] = strtol(number, NULL, 10);
	qsort(process->devices, process->device_count, sizeof(*process->devices), compare_numbers);
}

/* A DPDK application that answers, and has no device of ours, is passed over. */
static bool
greet(struct process *process)
{
	connection_await_greeting(&process->connection);

	json_t *answer = connection_ask(&process->connection, "/uroce/devices");

	if (json_object_size(answer))
		list_devices(process, answer);
	json_decref(answer);
	return process->device_count || process->connection.error == ETIMEDOUT;
}

/* `wanted` is 0 for any process. */
static void
try_socket(struct processes *processes, const char *name, pid_t wanted)
{
	struct process process = { 0 };

	if (!connection_open(&process.connection, name))
		return;
	if ((wanted && process.connection.pid != wanted) ||
	    has_process(processes, process.connection.pid) || !greet(&process)) {
		close(process.connection.fd);
		return;
	}
	processes->list = reallocarray(processes->list, processes->count + 1, sizeof(process));
	if (!processes->list)
		err(EXIT_FAILURE, "no memory");
	processes->list[processes->count++] = process;
}

/* A line is "address: references protocol flags type state inode name". NULL if it is of no use. */
static const char *
telemetry_socket_in(char *line)
{
	char flags[16], type[16];
	int name_at = 0;

	line[strcspn(line, "\n")] = '\0';
	sscanf(line, "%*s %*s %*s %15s %15s %*s %*s %n", flags, type, &name_at);
	return name_at && strtoul(flags, NULL, 16) & IS_LISTENING &&
			       strtoul(type, NULL, 16) == SOCK_SEQPACKET &&
			       strstr(line + name_at, SOCKET_NAME)
		       ? line + name_at
		       : NULL;
}

/* The kernel's list needs no guess at a runtime directory, and has no socket that is dead. */
static void
search_namespace(struct processes *processes, pid_t pid)
{
	char path[PATH_MAX], root[32], line[512];

	snprintf(path, sizeof(path), "/proc/%d/net/unix", pid ? pid : getpid());
	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	if (access(root, X_OK))
		root[0] = '\0';

	FILE *table = fopen(path, "re");

	if (!table)
		return;
	while (fgets(line, sizeof(line), table)) {
		const char *name = telemetry_socket_in(line);

		if (!name)
			continue;
		snprintf(path, sizeof(path), "%s%s", *name == '/' ? root : "", name);
		try_socket(processes, path, pid);
	}
	fclose(table);
}

/* Where dpdk-telemetry.py looks. This finds the processes of other network namespaces too. */
static void
search_runtime_directory(struct processes *processes)
{
	const char *folder = getenv("RUNTIME_DIRECTORY");
	char pattern[PATH_MAX];
	glob_t found;

	if (!folder)
		folder = getuid() ? getenv("XDG_RUNTIME_DIR") : "/var/run";
	snprintf(pattern, sizeof(pattern), "%s/dpdk/*" SOCKET_NAME "*", folder ? folder : "/tmp");
	if (!glob(pattern, 0, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			try_socket(processes, found.gl_pathv[i], 0);
	globfree(&found);
}

static int
compare_pids(const void *first, const void *second)
{
	return ((const struct process *)first)->connection.pid -
	       ((const struct process *)second)->connection.pid;
}

struct processes
attach(const pid_t *pids)
{
	struct processes processes = { 0 };

	if (!*pids) {
		search_namespace(&processes, 0);
		search_runtime_directory(&processes);
	}
	for (; *pids; pids++)
		search_namespace(&processes, *pids);
	if (processes.count)
		qsort(processes.list, processes.count, sizeof(*processes.list), compare_pids);
	return processes;
}

void
detach(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++) {
		close(processes->list[i].connection.fd);
		free(processes->list[i].devices);
	}
	free(processes->list);
}

void
require_attached(const struct processes *processes, const pid_t *pids)
{
	for (; *pids; pids++) {
		if (has_process(processes, *pids))
			continue;
		if (!kill(*pids, 0))
			errx(EXIT_FAILURE, "process %d shows no uroce device; " WHO_ANSWERS, *pids);
		if (errno == EPERM)
			errx(EXIT_FAILURE,
			     "process %d is another user's; attach as that user, or as root",
			     *pids);
		errx(EXIT_FAILURE,
		     "there is no process %d; `uroce stat` lists those that there are", *pids);
	}
}

void
fail_for_no_process(void)
{
	errx(EXIT_FAILURE, "found no process of yours that uses uroce; " WHO_ANSWERS
			   ". For one in a container, give its process id");
}
