/* SPDX-License-Identifier: BSD-3-Clause */
/* The sentence behind uroce_last_error(). */
#ifndef UROCE_BASE_ERROR_H
#define UROCE_BASE_ERROR_H

#include <errno.h>
#include <stddef.h>

enum {
	ERROR_SIZE = 512
};

/* Records why the calling thread fails, with control characters masked, and sets errno. */
__attribute__((cold, format(printf, 2, 3))) void error_record(int errnum, const char *format, ...);

/* The same as expressions, for `return`: -errnum and NULL. errnum is read once, first. */
#define error_set(errnum, ...) \
	__extension__({ \
		const int error_number = (errnum); \
		error_record(error_number, __VA_ARGS__); \
		-error_number; \
	})
#define error_null(errnum, ...) (error_record(errnum, __VA_ARGS__), NULL)

#endif
