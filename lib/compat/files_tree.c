/* SPDX-License-Identifier: BSD-3-Clause */
/* Which files the device has under /dev and /sys, and what they hold. */
#include "files.h"
#include "verbs.h"

#include <stdio.h>
#include <string.h>

#define DEV_ROOT "/dev/infiniband"
#define SYS_ROOT "/sys/class/infiniband"

struct node {
	unsigned char type;
	const char *name;
	/* A folder has fixed entries, which end with a nameless one, or a function that lists them.
	 */
	const struct node *entries;
	bool (*list)(uint32_t position, struct file *file);
};

#define FOLDER(name, ...) \
	{ \
		DT_DIR, name, (const struct node[]){ __VA_ARGS__, { 0 } }, NULL \
	}

static bool
list_nothing(uint32_t position, struct file *file)
{
	(void)position;
	(void)file;
	return false;
}

static bool
list_interface(uint32_t position, struct file *file)
{
	static const struct node empty = { DT_DIR, .list = list_nothing };

	*file = (struct file){ .node = &empty, .type = DT_DIR };
	return !position && device_interface(0, file->name);
}

static bool
describe_gid(uint32_t index, const char *text, struct file *file)
{
	*file = (struct file){ .type = DT_REG };
	snprintf(file->name, sizeof(file->name), "%u", index);
	snprintf(file->text, sizeof(file->text), "%s\n", text);
	return device_has_gid(index);
}

static bool
list_gid_types(uint32_t position, struct file *file)
{
	return describe_gid(position, "RoCE v2", file);
}

static bool
list_gid_interfaces(uint32_t position, struct file *file)
{
	char name[IF_NAMESIZE];

	return device_interface(position, name) && describe_gid(position, name, file);
}

static const struct node dev_root = FOLDER(DEV_ROOT, { DT_CHR, .name = VERBS_NODE_NAME });

/* clang-format off */
static const struct node sys_root = FOLDER(SYS_ROOT,
	FOLDER(DEVICE_NAME,
		FOLDER("device", { DT_DIR, "net", .list = list_interface }),
		FOLDER("ports", FOLDER("1", FOLDER("gid_attrs",
			{ DT_DIR, "ndevs", .list = list_gid_interfaces },
			{ DT_DIR, "types", .list = list_gid_types })))));
/* clang-format on */

bool
file_in_folder(const struct node *folder, uint32_t position, struct file *file)
{
	if (folder->list)
		return folder->list(position, file);
	for (const struct node *entry = folder->entries; entry->name; entry++)
		if (!position--) {
			*file = (struct file){ .node = entry, .type = entry->type };
			snprintf(file->name, sizeof(file->name), "%s", entry->name);
			return true;
		}
	return false;
}

static bool
step_into(struct file *file, const char *name, size_t length)
{
	const struct node *folder = file->node;

	for (uint32_t position = 0; file_in_folder(folder, position, file); position++)
		if (strlen(file->name) == length && !memcmp(file->name, name, length))
			return true;
	return false;
}

static bool
walk(const struct node *root, const char *rest, struct file *file)
{
	*file = (struct file){ .node = root, .type = DT_DIR };
	while (*rest == '/' && file->type == DT_DIR) {
		const size_t length = strcspn(++rest, "/");

		if (length && !step_into(file, rest, length))
			return false;
		rest += length;
	}
	return !*rest;
}

bool
file_find(const char *path, struct file *file)
{
	if (!path || *path != '/')
		return false;
	if (path[1] == DEV_ROOT[1])
		return !strncmp(path, DEV_ROOT, strlen(DEV_ROOT)) &&
		       walk(&dev_root, path + strlen(DEV_ROOT), file);
	return !strncmp(path, SYS_ROOT, strlen(SYS_ROOT)) &&
	       walk(&sys_root, path + strlen(SYS_ROOT), file);
}
