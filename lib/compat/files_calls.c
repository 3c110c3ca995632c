/* SPDX-License-Identifier: BSD-3-Clause */
/* libc's calls that inspect or open a file. All paths but ours pass through. */
#include "libc.h"

#include "files.h"
#include "verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ANY_DEVICE "/dev/null"

/* For one of our paths, a real file of the same type and permissions. */
static const char *
stand_in(const char *path)
{
	struct file file;

	if (!file_find(path, &file))
		return path;
	return file.type == DT_CHR ? ANY_DEVICE : file.type == DT_DIR ? "/proc" : "/proc/version";
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define INSPECT(type, name, parameters, ...) \
	INTERPOSED type name parameters; \
	HIDES(name) \
	type name parameters \
	{ \
		path = stand_in(path); \
		return next_##name()(__VA_ARGS__); \
	}

#define STAT_CALLS(bits) \
	INSPECT(int, stat##bits, (const char *path, struct stat##bits *to), path, to) \
	INSPECT(int, lstat##bits, (const char *path, struct stat##bits *to), path, to) \
	INSPECT(int, fstatat##bits, (int at, const char *path, struct stat##bits *to, int flags), \
		at, path, to, flags) \
	/* What programs call that were built before glibc 2.33. */ \
	INSPECT(int, __xstat##bits, (int abi, const char *path, void *to), abi, path, to) \
	INSPECT(int, __lxstat##bits, (int abi, const char *path, void *to), abi, path, to) \
	INSPECT(int, __fxstatat##bits, (int abi, int at, const char *path, void *to, int flags), \
		abi, at, path, to, flags)
/* NOLINTEND(bugprone-macro-parentheses) */

STAT_CALLS()
STAT_CALLS(64)
INSPECT(int, statx, (int at, const char *path, int flags, unsigned int mask, struct statx *to), at,
	path, flags, mask, to)
INSPECT(int, access, (const char *path, int mode), path, mode)
INSPECT(int, eaccess, (const char *path, int mode), path, mode)
INSPECT(int, euidaccess, (const char *path, int mode), path, mode)
INSPECT(int, faccessat, (int at, const char *path, int mode, int flags), at, path, mode, flags)
INSPECT(ssize_t, getxattr, (const char *path, const char *name, void *to, size_t size), path, name,
	to, size)
INSPECT(ssize_t, lgetxattr, (const char *path, const char *name, void *to, size_t size), path, name,
	to, size)

static int
refuse(int error)
{
	errno = error;
	return -1;
}

/* The kernel would list a folder's descriptor itself, so only opendir() can open one. */
static int
open_ours(const struct file *file, int flags)
{
	if (file->type == DT_DIR)
		return refuse(EOPNOTSUPP);
	if (file->type == DT_CHR)
		return open(ANY_DEVICE, flags & ~O_CREAT);
	if (flags & O_DIRECTORY)
		return refuse(ENOTDIR);
	if ((flags & O_ACCMODE) != O_RDONLY)
		return refuse(EACCES);

	const int fd = memfd_create(file->name, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);

	if (fd < 0 || pwrite(fd, file->text, strlen(file->text), 0) >= 0)
		return fd;
	close(fd);
	return -1;
}

static FILE *
fopen_ours(const struct file *file, const char *mode)
{
	const int flags = strpbrk(mode, "wa+") ? O_RDWR : O_RDONLY;
	const int fd = open_ours(file, flags | (strchr(mode, 'e') ? O_CLOEXEC : 0));
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

/* The argument that follows `flags` if they create a file. */
#define MODE_AFTER(flags) \
	({ \
		va_list rest; \
		va_start(rest, flags); \
		const bool creates = (flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE; \
		const mode_t mode = creates ? va_arg(rest, mode_t) : 0; \
		va_end(rest); \
		mode; \
	})

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define OPEN(name, parameters, ...) \
	INTERPOSED int name parameters; \
	HIDES(name) \
	int name parameters \
	{ \
		struct file file; \
		return file_find(path, &file) ? open_ours(&file, flags) \
					      : next_##name()(__VA_ARGS__); \
	}

#define FOPEN(name) \
	HIDES(name) \
	INTERPOSED FILE *name(const char *path, const char *mode) \
	{ \
		struct file file; \
		return file_find(path, &file) ? fopen_ours(&file, mode) \
					      : next_##name()(path, mode); \
	}

#define OPEN_CALLS(bits) \
	OPEN(open##bits, (const char *path, int flags, ...), path, flags, MODE_AFTER(flags)) \
	OPEN(openat##bits, (int at, const char *path, int flags, ...), at, path, flags, \
	     MODE_AFTER(flags)) \
	/* What programs call that were built with _FORTIFY_SOURCE. */ \
	OPEN(__open##bits##_2, (const char *path, int flags), path, flags) \
	OPEN(__openat##bits##_2, (int at, const char *path, int flags), at, path, flags) \
	FOPEN(fopen##bits)
/* NOLINTEND(bugprone-macro-parentheses) */

OPEN_CALLS()
OPEN_CALLS(64)
