/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload.h"

#include "command.h"

#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMPAT "liburoce-compat.so"
/* Both from the folder of this binary. */
#define INSTALLED "../" UROCE_LIBDIR "/uroce/" COMPAT
#define IN_BUILD_TREE "../../lib/compat/" COMPAT
/* What the dynamic linker splits its lists at. There is no way to escape them. */
#define PRELOAD_SEPARATORS " :"
#define PATH_SEPARATORS ":;"

static bool
resolve(const char *folder, const char *relative, char path[PATH_MAX])
{
	char joined[2 * PATH_MAX];

	snprintf(joined, sizeof(joined), "%s/%s", folder, relative);
	return realpath(joined, path) && !access(path, R_OK);
}

static void
find_compat(char path[PATH_MAX])
{
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		err(STATUS_OUR_FAILURE, "is /proc mounted? /proc/self/exe");

	const char *folder = dirname(self);

	if (!resolve(folder, INSTALLED, path) && !resolve(folder, IN_BUILD_TREE, path))
		errx(STATUS_OUR_FAILURE,
		     "cannot read %s/" INSTALLED "; install uroce again, and link to this program "
		     "instead of copying it",
		     folder);
}

static bool
is_listed(const char *list, const char *separators, const char *path)
{
	while (*list) {
		const size_t length = strcspn(list, separators);

		if (length == strlen(path) && !strncmp(list, path, length))
			return true;
		list += length + strspn(list + length, separators);
	}
	return false;
}

/* Ours goes last: sanitizers and tracers have to come before what they watch. */
static void
append(const char *variable, const char *separators, const char *path)
{
	const char *others = getenv(variable) ?: "";
	char *list;

	if (strpbrk(path, separators))
		errx(STATUS_OUR_FAILURE,
		     "%s cannot hold '%s'; move uroce to a path without colons or semicolons",
		     variable, path);
	if (is_listed(others, separators, path))
		return;
	if (asprintf(&list, "%s%s%s", others, *others ? ":" : "", path) < 0 ||
	    setenv(variable, list, true))
		err(STATUS_OUR_FAILURE, "cannot set %s", variable);
	free(list);
}

void
preload_compat(void)
{
	char path[PATH_MAX];

	find_compat(path);

	/* Only the search path can hold a space. The folder has no other library. */
	const bool has_space = strchr(path, ' ');

	if (has_space)
		append("LD_LIBRARY_PATH", PATH_SEPARATORS, dirname(path));
	append("LD_PRELOAD", PRELOAD_SEPARATORS, has_space ? COMPAT : path);
}
