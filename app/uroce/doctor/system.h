/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel says of the machine and of this process. Paths are printf() formats. */
#ifndef UROCE_APP_DOCTOR_SYSTEM_H
#define UROCE_APP_DOCTOR_SYSTEM_H

#include <sched.h>
#include <stdbool.h>

#define PCI_DEVICE "/sys/bus/pci/devices/%s"
#define PATH_AT(index) __attribute__((format(printf, index, (index) + 1)))

/* Empty for what is not there. */
struct text {
	char text[4096];
};

PATH_AT(1) bool exists(const char *path, ...);
/* A file's first line. */
PATH_AT(1) struct text read_line(const char *path, ...);
PATH_AT(2) long read_number(long if_missing, const char *path, ...);
/* The last part of a symbolic link's target. */
PATH_AT(1) struct text read_link_name(const char *path, ...);
/* What follows the colon, on the first line that begins with `name`. */
struct text read_field(const char *file, const char *name);

bool has_word(const char *text, const char *word);

/* From the kernel's `0-3,8`. */
cpu_set_t parse_cpus(const char *list);
/* As `cores=` takes them: `0-3+8`. */
struct text format_cpus(const cpu_set_t *cpus);

#endif
