/* SPDX-License-Identifier: BSD-3-Clause */
/* The order being carried out: a line of the form `NAME KEY=VALUE...`. */
#ifndef PUPPET_ORDER_H
#define PUPPET_ORDER_H

#include <stdint.h>

/* Reads the next one from the standard input. Returns its name, or NULL at the end. */
const char *order_read(void);

/* 0 if the order has no such key. */
uint64_t order_number(const char *key);

/* Stores the value of `gid`, which is written as an IPv6 address. */
void order_gid(uint8_t raw[16]);

#endif
