/* SPDX-License-Identifier: BSD-3-Clause */
/* An adapter that does RoCEv2 itself takes those packets before any driver sees them. */
#include "checks.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

static void
report(const char *name, const char *rdma_device, const char *driver, const char *id)
{
	const bool is_connectx = !strcmp(driver, "mlx5_core");

	find(is_connectx ? FAIL : NOTE,
	     "%s has a RoCE engine of its own, %s, which %s UDP port 4791 from uroce", name,
	     rdma_device, is_connectx ? "takes" : "may take");
	if (is_connectx)
		advise("as root, run `devlink dev param set pci/%s name enable_roce value false cmode "
		       "driverinit` and then `devlink dev reload pci/%s`, which resets the adapter",
		       id, id);
	else
		advise("if ping works and RoCE does not, turn RoCE off in the adapter, or unload the "
		       "RDMA driver that goes with %s",
		       driver);
}

/*
 * The GID table names VLANs and bonds too, and has no RoCEv2 entry once the engine is off. NULL
 * stands for any interface.
 */
static bool
has_roce_gid(const char *folder, const char *interface)
{
	char pattern[PATH_MAX];
	glob_t types;
	bool has_one = false;

	snprintf(pattern, sizeof(pattern), "%s/ports/*/gid_attrs/types/*", folder);
	glob(pattern, 0, NULL, &types);
	for (size_t i = 0; i < types.gl_pathc && !has_one; i++) {
		const char *type = types.gl_pathv[i], *index = basename(type);

		has_one = !strcmp(read_line("%s", type).text, "RoCE v2") &&
			  (!interface ||
			   !strcmp(read_line("%.*s../ndevs/%s", (int)(index - type), type, index)
					   .text,
				   interface));
	}
	globfree(&types);
	return has_one;
}

void
check_roce_engine(const char *name)
{
	glob_t devices;

	glob("/sys/class/infiniband/*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *folder = devices.gl_pathv[i];
		const struct text driver = read_link_name("%s/device/driver", folder);
		const struct text id = read_link_name("%s/device", folder);

		/* Soft-RoCE has no driver, or borrows that of its `parent`. */
		if (*driver.text && !exists("%s/parent", folder) &&
		    has_roce_gid(folder, strcmp(id.text, name) ? name : NULL))
			report(name, basename(folder), driver.text, id.text);
	}
	globfree(&devices);
}
