/* SPDX-License-Identifier: BSD-3-Clause */
/* confine PROFILE PROGRAM [ARGUMENT...]: runs a program under a seccomp filter. */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

static void
refuse(scmp_filter_ctx filter, int error, const char *const *names)
{
	for (; *names; names++)
		if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(error),
				     seccomp_syscall_resolve_name(*names), 0))
			errx(1, "no rule for %s", *names);
}

/* What Docker's default profile has refused a container without capabilities, of what we might use.
 */
static void
play_docker(scmp_filter_ctx filter)
{
	refuse(filter, EPERM,
	       (const char *[]){ "bpf",
				 "get_mempolicy",
				 "io_uring_enter",
				 "io_uring_register",
				 "io_uring_setup",
				 "kcmp",
				 "mbind",
				 "migrate_pages",
				 "mount",
				 "move_pages",
				 "perf_event_open",
				 "pidfd_getfd",
				 "process_madvise",
				 "process_vm_readv",
				 "process_vm_writev",
				 "ptrace",
				 "set_mempolicy",
				 "setns",
				 "unshare",
				 "userfaultfd",
				 NULL });
	refuse(filter, ENOSYS, (const char *[]){ "clone3", NULL });
}

int
main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3 || strcmp(argv[1], "docker") != 0)
		errx(2, "usage: confine docker PROGRAM [ARGUMENT...]");
	play_docker(filter);
	if (seccomp_load(filter))
		errx(1, "the filter was refused");
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
