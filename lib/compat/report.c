/* SPDX-License-Identifier: BSD-3-Clause */
/* `uroce run --counters`: a line of JSON from each process that opened the device, as it exits. */
#include "library.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A name need not be UTF-8, so each byte beyond ASCII stands for the character of that number. */
static void
print_string(FILE *to, const char *text)
{
	fputc('"', to);
	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
		if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\')
			fprintf(to, "\\u%04x", *byte);
		else
			fputc(*byte, to);
	fputc('"', to);
}

static void
print_address(FILE *to, struct uroce_device *device)
{
	union {
		struct uroce_gid gid;
		struct in6_addr ip;
	} address = { 0 };
	char text[INET6_ADDRSTRLEN];

	uroce.query_gid(device, 0, &address.gid);
	if (IN6_IS_ADDR_V4MAPPED(&address.ip))
		inet_ntop(AF_INET, &address.ip.s6_addr32[3], text, sizeof(text));
	else
		inet_ntop(AF_INET6, &address.ip, text, sizeof(text));
	print_string(to, text);
}

static void
print_report(FILE *to, struct uroce_device *device)
{
	const char *separator = "", *name;
	uint64_t value;

	fprintf(to, "{\"pid\": %d, \"program\": ", getpid());
	print_string(to, program_invocation_short_name);
	fputs(", \"address\": ", to);
	print_address(to, device);
	fputs(", \"counters\": {", to);
	for (uint32_t i = 0; (name = uroce.counter_name(i)); i++)
		if (!uroce.read_counter(device, name, &value) && value) {
			fprintf(to, "%s\"%s\": %" PRIu64, separator, name, value);
			separator = ", ";
		}
	fputs("}}\n", to);
}

__attribute__((destructor)) static void
report_counters(void)
{
	/* Holds the whole line: with one write(), those of several processes cannot mix. */
	static char buffer[16384];
	struct uroce_device *device = library_opened_device();
	const char *path = device ? secure_getenv("UROCE_COUNTERS") : NULL;

	if (!path)
		return;

	FILE *file = fopen(path, "ae");

	if (file) {
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
		print_report(file, device);
	}
	if (!file || fclose(file))
		library_complain("cannot add the counters to %s: %s", path, strerror(errno));
}
