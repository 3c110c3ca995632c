/* SPDX-License-Identifier: BSD-3-Clause */
#include <uroce/library.h>

const char *
uroce_version(void)
{
	return UROCE_VERSION;
}
