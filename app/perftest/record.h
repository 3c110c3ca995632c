/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The records that the two ends trade, to and from bytes. Nothing here does I/O or keeps
 * state. A decoder takes any bytes at all, and returns false unless they are a valid record.
 */
#ifndef PERFTEST_RECORD_H
#define PERFTEST_RECORD_H

#include "options.h"

#include <uroce/uroce.h>

#define GREETING_BYTES 16
#define SETTINGS_BYTES 40
#define ALIGNMENT_BYTES 4
#define MTU_BYTES 2
#define ADDRESS_BYTES 108
#define PACKED_ADDRESS_BYTES 56
#define REPORT_BYTES 40
#define REPORT_FIELD_BYTES 8
#define COUNT_BYTES 8

/* One end of a connection, and the memory behind it. */
struct qp_address {
	struct uroce_gid gid;
	uint32_t qpn;
	uint32_t psn;
	uint32_t outstanding_reads;
	uint32_t rkey;
	uint32_t srqn; /* for XRC */
	uint64_t vaddr;
};

/* A row of the bandwidth table. The two bandwidths are in whichever unit their sender prints. */
struct bandwidth_report {
	uint64_t size;
	uint64_t iterations;
	double peak;
	double average;
	double mmsg_per_s;
};

/* perftest's version, with a mark behind it that only uroce-perftest looks at. */
void greeting_encode(uint8_t bytes[GREETING_BYTES]);
bool greeting_decode(const uint8_t bytes[GREETING_BYTES], bool *is_uroce);

/* Only between two uroce ends. */
void settings_encode(uint8_t bytes[SETTINGS_BYTES], const struct settings *settings);
bool settings_decode(const uint8_t bytes[SETTINGS_BYTES], struct settings *settings);

/* The size of a page or of a cache line. */
void alignment_encode(uint8_t bytes[ALIGNMENT_BYTES], uint32_t alignment);
bool alignment_decode(const uint8_t bytes[ALIGNMENT_BYTES], uint32_t *alignment);

void mtu_encode(uint8_t bytes[MTU_BYTES], enum uroce_mtu mtu);
bool mtu_decode(const uint8_t bytes[MTU_BYTES], enum uroce_mtu *mtu);

void address_encode(uint8_t bytes[ADDRESS_BYTES], const struct qp_address *address);
bool address_decode(const uint8_t bytes[ADDRESS_BYTES], struct qp_address *address);

/* The form that an address has with -R and -z. Every value is valid. */
void address_pack(uint8_t bytes[PACKED_ADDRESS_BYTES], const struct qp_address *address);
struct qp_address address_unpack(const uint8_t bytes[PACKED_ADDRESS_BYTES]);

void report_encode(uint8_t bytes[REPORT_BYTES], const struct bandwidth_report *report);
bool report_decode(const uint8_t bytes[REPORT_BYTES], struct bandwidth_report *report);

/* Only between two uroce ends. Every value is valid. */
void count_encode(uint8_t bytes[COUNT_BYTES], uint64_t count);
uint64_t count_decode(const uint8_t bytes[COUNT_BYTES]);

#endif
