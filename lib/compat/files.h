/* SPDX-License-Identifier: BSD-3-Clause */
/* The files by which programs recognise an RDMA device. They exist in this process's eyes only. */
#ifndef UROCE_COMPAT_FILES_H
#define UROCE_COMPAT_FILES_H

#include <dirent.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds any name in the tree, and any file's text. */
#define FILE_TEXT_SIZE 32

struct file {
	const struct node *node;
	unsigned char type; /* DT_DIR, DT_REG or DT_CHR */
	char name[FILE_TEXT_SIZE];
	char text[FILE_TEXT_SIZE]; /* of a regular file */
};

/* False for all that is not ours, and for NULL. */
bool file_find(const char *path, struct file *file);
/* False past the folder's last entry. */
bool file_in_folder(const struct node *folder, uint32_t position, struct file *file);

/* Neither opens the device: a child such as `ls` would find its parent's address taken. */
bool device_has_gid(uint32_t index);
/* False if no interface of the kernel's carries that GID's packets. */
bool device_interface(uint32_t gid_index, char name[IF_NAMESIZE]);

#endif
