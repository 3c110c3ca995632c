/* SPDX-License-Identifier: BSD-3-Clause */
#include "log.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	LINE_BYTES = 1024,
	REFUSALS_PER_SECOND = 10,
};

static void __attribute__((format(printf, 1, 0))) write_line(const char *format, va_list arguments)
{
	char raw[LINE_BYTES], escaped[LINE_BYTES * sizeof("\\xff")];
	char *to = escaped;

	vsnprintf(raw, sizeof(raw), format, arguments);
	for (const unsigned char *from = (unsigned char *)raw; *from; from++) {
		if (*from < ' ' || *from > '~' || *from == '\\')
			to += snprintf(to, sizeof("\\xff"), "\\x%02x", *from);
		else
			*to++ = (char)*from;
	}
	*to = '\0';
	fprintf(stderr, "uroce-nvmf: %s\n", escaped);
}

int
log_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(format, arguments);
	va_end(arguments);
	return -1;
}

void
log_refusal(uint64_t now_ms, const char *format, ...)
{
	static uint64_t second, lines;
	va_list arguments;

	if (now_ms / 1000 != second) {
		second = now_ms / 1000;
		lines = 0;
	}
	if (++lines > REFUSALS_PER_SECOND)
		return;
	va_start(arguments, format);
	write_line(format, arguments);
	va_end(arguments);
}
