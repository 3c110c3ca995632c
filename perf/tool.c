/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
	EXIT_USAGE = 2,
	LINK_LIMIT_S = 10,
	LONGEST_RUN_S = 86400,
};

static void
say(const char *format, va_list arguments)
{
	char line[1024];

	vsnprintf(line, sizeof(line), format, arguments);
	for (char *c = line; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

void
fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void
refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_USAGE);
}

void
check(int result, const char *what)
{
	if (result < 0)
		fail("cannot %s: %s", what, uroce_last_error());
}

void *
check_made(void *object, const char *what)
{
	if (!object)
		fail("cannot %s: %s", what, uroce_last_error());
	return object;
}

char *
trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

uint64_t
parse_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	uint64_t value;

	if (uroce_parse_size(text, &value) || value < least || value > most)
		refuse("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
		       least, most, text);
	return value;
}

uint64_t
parse_duration_ns(const char *option, char *text)
{
	char *end;
	const double seconds = strtod(text, &end);
	const char *unit = trim(end);

	if ((*unit && strcasecmp(unit, "s")) || !(seconds >= 0.001 && seconds <= LONGEST_RUN_S))
		refuse("%s takes seconds, from 0.001 to %d, not '%s'", option, LONGEST_RUN_S, text);
	return (uint64_t)(seconds * NS_PER_S);
}

struct sockaddr_storage
parse_address(char *text, uint16_t port)
{
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	struct sockaddr_storage address = { 0 };

	text = trim(text);
	if (inet_pton(AF_INET, text, &v4.sin_addr) == 1)
		memcpy(&address, &v4, sizeof(v4));
	else if (inet_pton(AF_INET6, text, &v6.sin6_addr) == 1)
		memcpy(&address, &v6, sizeof(v6));
	else
		refuse("'%s' is no IP address; give one such as 192.0.2.1, and a port with --port",
		       text);
	return address;
}

struct uroce_device *
open_device(const char *spec)
{
	const struct uroce_open_attr attr = { .size = sizeof(attr), .mode = UROCE_MODE_EMBEDDED };

	return check_made(uroce_open_device(spec, &attr), "open the device");
}

void
wait_for_link(struct uroce_device *device)
{
	const uint64_t limit_ns = uroce_device_time_ns(device) + LINK_LIMIT_S * NS_PER_S;
	struct uroce_port_attr port = { .size = sizeof(port) };

	for (;;) {
		uroce_poll_pipeline(device, 0);
		check(uroce_query_port(device, &port), "query the port");
		if (port.state == UROCE_PORT_ACTIVE)
			return;
		if (uroce_device_time_ns(device) > limit_ns)
			fail("the link has been down for %d s; is the other end running?",
			     LINK_LIMIT_S);
		usleep(1000);
	}
}
