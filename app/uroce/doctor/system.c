/* SPDX-License-Identifier: BSD-3-Clause */
#include "system.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_PATH(buffer, format) \
	do { \
		va_list args; \
		va_start(args, format); \
		vsnprintf(buffer, sizeof(buffer), format, args); \
		va_end(args); \
	} while (0)

static struct text
first_line_with(const char *path, const char *start)
{
	FILE *file = fopen(path, "re");
	struct text line;
	bool is_found = false;

	while (file && !is_found && fgets(line.text, sizeof(line.text), file))
		is_found = !strncmp(line.text, start, strlen(start));
	if (file)
		fclose(file);
	line.text[is_found ? strcspn(line.text, "\n") : 0] = '\0';
	return line;
}

bool
exists(const char *path, ...)
{
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	return !access(full, F_OK);
}

struct text
read_line(const char *path, ...)
{
	char full[PATH_MAX];

	FORMAT_PATH(full, path);
	return first_line_with(full, "");
}

long
read_number(long if_missing, const char *path, ...)
{
	char full[PATH_MAX], *end;

	FORMAT_PATH(full, path);

	const struct text line = first_line_with(full, "");
	const long number = strtol(line.text, &end, 0);

	return end == line.text ? if_missing : number;
}

struct text
read_link_name(const char *path, ...)
{
	char full[PATH_MAX], target[PATH_MAX] = "";
	struct text name = { "" };

	FORMAT_PATH(full, path);
	if (readlink(full, target, sizeof(target) - 1) > 0)
		snprintf(name.text, sizeof(name.text), "%s", basename(target));
	return name;
}

struct text
read_field(const char *file, const char *name)
{
	const struct text line = first_line_with(file, name);
	const char *colon = strchr(line.text, ':');
	struct text value;

	snprintf(value.text, sizeof(value.text), "%s", colon ? colon + 1 : "");
	return value;
}

bool
has_word(const char *text, const char *word)
{
	for (size_t length; *text; text += length + !!text[length]) {
		length = strcspn(text, " \t\r\n");
		if (length && length == strlen(word) && !strncmp(text, word, length))
			return true;
	}
	return false;
}

cpu_set_t
parse_cpus(const char *list)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
		const unsigned long first = strtoul(list, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, &cpus);
	}
	return cpus;
}

/* Even the most broken set, of 1024 CPUs, fits. */
struct text
format_cpus(const cpu_set_t *cpus)
{
	struct text list = { "" };
	char *end = list.text;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		if (!cpu || !CPU_ISSET(cpu - 1, cpus))
			end += sprintf(end, "%s%d", end == list.text ? "" : "+", cpu);
		else if (!CPU_ISSET(cpu + 1, cpus))
			end += sprintf(end, "-%d", cpu);
	}
	return list;
}
