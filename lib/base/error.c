/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <uroce/library.h>

static _Thread_local char sentence[ERROR_SIZE];

void
error_record(int errnum, const char *format, ...)
{
	char text[ERROR_SIZE]; /* an argument may be the previous sentence */
	va_list args;
	size_t i;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (i = 0; text[i]; i++)
		sentence[i] =
			(char)((unsigned char)text[i] < ' ' || text[i] == 0x7f ? '?' : text[i]);
	sentence[i] = '\0';
	errno = errnum;
}

const char *
uroce_last_error(void)
{
	return sentence;
}
