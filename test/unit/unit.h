/* SPDX-License-Identifier: BSD-3-Clause */
/* cmocka, behind the headers that it needs first. */
#ifndef UROCE_TEST_UNIT_H
#define UROCE_TEST_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* For the state that most tests have no use for. */
#define UNUSED __attribute__((unused))

#endif
