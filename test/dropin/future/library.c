/* SPDX-License-Identifier: BSD-3-Clause */
/* As the real one's would, its functions crash on an object of uroce's. */
#include "library.h"

#include <stdlib.h>

#define CRASH(type, name) \
	type name(void *object __attribute__((unused))) \
	{ \
		abort(); \
	}
FUTURE_CALLS(CRASH)
