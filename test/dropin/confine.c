/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * confine docker|old-kernel|gvisor PROGRAM [ARGUMENT...]
 *
 * Runs a program under a seccomp filter that refuses or ignores what that platform does. At the
 * end, says how many segmented datagrams it has refused.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMES(...) ((const char *[]){ __VA_ARGS__, NULL })
#define RULE(action, call, ...) \
	require(seccomp_rule_add(filter, action, SCMP_SYS(call), \
				 sizeof((struct scmp_arg_cmp[]){ __VA_ARGS__ }) / \
					 sizeof(struct scmp_arg_cmp), \
				 __VA_ARGS__))

static scmp_filter_ctx filter;
/* A datagram of at least so many segments is refused; 0: none is. */
static size_t too_many_segments;

static void
require(int result)
{
	if (result)
		errx(1, "seccomp: %s", strerror(-result));
}

static void
refuse(int error, const char *const *names)
{
	for (; *names; names++)
		require(seccomp_rule_add(filter, SCMP_ACT_ERRNO(error),
					 seccomp_syscall_resolve_name(*names), 0));
}

/* What Docker's default profile has refused a container without capabilities, of what we might use.
 */
static void
play_docker(void)
{
	refuse(EPERM, NAMES("bpf", "get_mempolicy", "io_uring_enter", "io_uring_register",
			    "io_uring_setup", "kcmp", "mbind", "migrate_pages", "mount",
			    "move_pages", "perf_event_open", "pidfd_getfd", "process_madvise",
			    "process_vm_readv", "process_vm_writev", "ptrace", "set_mempolicy",
			    "setns", "unshare", "userfaultfd"));
	refuse(ENOSYS, NAMES("clone3"));
}

/* Linux 5.4, with 5.10's limit on segments. */
static void
play_old_kernel(void)
{
	refuse(ENOSYS, NAMES("close_range", "epoll_pwait2", "faccessat2", "futex_waitv", "openat2",
			     "pidfd_getfd", "process_madvise"));
	RULE(SCMP_ACT_ERRNO(EINVAL), madvise, SCMP_A2(SCMP_CMP_GE, MADV_POPULATE_READ, 0));
	RULE(SCMP_ACT_ERRNO(EOPNOTSUPP), preadv2,
	     SCMP_A5(SCMP_CMP_MASKED_EQ, RWF_NOWAIT, RWF_NOWAIT));
	too_many_segments = 64;
}

/* It answers socket options that it does not have with success. */
static void
play_gvisor(void)
{
	static const int ignored[] = { SO_ATTACH_REUSEPORT_CBPF, SO_TIMESTAMPNS };

	play_old_kernel();
	refuse(ENOSYS, NAMES("bpf", "io_uring_setup", "perf_event_open", "userfaultfd"));
	RULE(SCMP_ACT_ERRNO(EINVAL), madvise, SCMP_A2(SCMP_CMP_EQ, MADV_FREE, 0));
	RULE(SCMP_ACT_ERRNO(0), setsockopt, SCMP_A1(SCMP_CMP_EQ, IPPROTO_UDP, 0));
	for (size_t i = 0; i < sizeof(ignored) / sizeof(*ignored); i++)
		RULE(SCMP_ACT_ERRNO(0), setsockopt, SCMP_A1(SCMP_CMP_EQ, SOL_SOCKET, 0),
		     SCMP_A2(SCMP_CMP_EQ, ignored[i], 0));
	RULE(SCMP_ACT_ERRNO(ENOPROTOOPT), getsockopt, SCMP_A1(SCMP_CMP_EQ, SOL_SOCKET, 0),
	     SCMP_A2(SCMP_CMP_EQ, SO_MEMINFO, 0));
	too_many_segments = 1;
}

static bool
peek(pid_t pid, void *to, const void *from, size_t size)
{
	return process_vm_readv(pid, &(struct iovec){ to, size }, 1,
				&(struct iovec){ (void *)from, size }, 1, 0) == (ssize_t)size;
}

/* A filter cannot follow pointers. uroce puts UDP_SEGMENT first, and a datagram in one piece. */
static bool
is_refused(const struct seccomp_notif *call)
{
	struct cmsghdr header;
	uint16_t size;
	struct msghdr message;
	struct iovec data;

	return peek((pid_t)call->pid, &message, (void *)call->data.args[1], sizeof(message)) &&
	       message.msg_controllen &&
	       peek((pid_t)call->pid, &header, message.msg_control, sizeof(header)) &&
	       header.cmsg_level == IPPROTO_UDP && header.cmsg_type == UDP_SEGMENT &&
	       peek((pid_t)call->pid, &size, (char *)message.msg_control + CMSG_LEN(0),
		    sizeof(size)) &&
	       peek((pid_t)call->pid, &data, message.msg_iov, sizeof(data)) &&
	       data.iov_len >= too_many_segments * size;
}

static void
supervise(int listener, pid_t child)
{
	struct pollfd fds[] = { { listener, POLLIN, 0 },
				{ (int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0 } };
	struct seccomp_notif_resp *answer;
	struct seccomp_notif *call;
	int refused = 0;

	require(seccomp_notify_alloc(&call, &answer));
	while (poll(fds, 2, -1) > 0 && !fds[1].revents) {
		memset(call, 0, sizeof(*call));
		if (seccomp_notify_receive(listener, call))
			continue;
		*answer = (struct seccomp_notif_resp){ .id = call->id };
		if (is_refused(call) && ++refused)
			answer->error = -EINVAL;
		else
			answer->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		seccomp_notify_respond(listener, answer);
	}
	fprintf(stderr, "confine: %d refused\n", refused);
}

int
main(int argc, char **argv)
{
	const char *platform = argc > 2 ? argv[1] : "";
	int status;

	filter = seccomp_init(SCMP_ACT_ALLOW);
	if (strcmp(platform, "docker") == 0)
		play_docker();
	else if (strcmp(platform, "old-kernel") == 0)
		play_old_kernel();
	else if (strcmp(platform, "gvisor") == 0)
		play_gvisor();
	else
		errx(2, "usage: confine docker|old-kernel|gvisor PROGRAM [ARGUMENT...]");
	if (too_many_segments)
		require(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(sendmmsg), 0));
	require(seccomp_load(filter));

	const pid_t child = too_many_segments ? fork() : 0;

	if (!child) {
		if (too_many_segments)
			prctl(PR_SET_PDEATHSIG, SIGKILL);
		execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}
	supervise(seccomp_notify_fd(filter), child);
	return wait(&status) < 0 || !WIFEXITED(status) ? 1 : WEXITSTATUS(status);
}
