/* SPDX-License-Identifier: BSD-3-Clause */
#include "record.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* What Debian's perftest 4.5+0.17 calls itself, and the oldest that it works with. */
#define VERSION "6.06"
#define OLDEST_VERSION "5.70"
/* Its number changes whenever our additions to the exchange do. */
#define UROCE_MARK "uroce/2"

#define MAX_ALIGNMENT (1U << 20)
#define MAX_MESSAGE_SIZE (1U << 31)
/* Beyond any link, and small enough that sums and products stay finite. */
#define MAX_RATE 1e12
#define MIN_RATE 1e-18

/* Each is a bit in the first byte of the count of QPs, which never reaches it. */
#define VARIANTS_AT 16
#define VARIANT_WITH_IMMEDIATE 1
#define VARIANT_REVERSED 2
#define VARIANT_ENDLESS 4
#define ALL_VARIANTS 7

static const char greeting[GREETING_BYTES] = VERSION "\0" UROCE_MARK;

void
count_encode(uint8_t bytes[COUNT_BYTES], uint64_t count)
{
	uint64_t big_endian = htobe64(count);

	memcpy(bytes, &big_endian, sizeof(big_endian));
}

uint64_t
count_decode(const uint8_t bytes[COUNT_BYTES])
{
	uint64_t big_endian;

	memcpy(&big_endian, bytes, sizeof(big_endian));
	return be64toh(big_endian);
}

void
greeting_encode(uint8_t bytes[GREETING_BYTES])
{
	memcpy(bytes, greeting, GREETING_BYTES);
}

bool
greeting_decode(const uint8_t bytes[GREETING_BYTES], bool *is_uroce)
{
	const char *version = (const char *)bytes;
	size_t length = strnlen(version, GREETING_BYTES);

	if (length == GREETING_BYTES || strspn(version, "0123456789.") != length)
		return false;
	*is_uroce = !memcmp(bytes, greeting, GREETING_BYTES);
	return strverscmp(version, OLDEST_VERSION) >= 0;
}

void
settings_encode(uint8_t bytes[SETTINGS_BYTES], const struct settings *settings)
{
	memset(bytes, 0, SETTINGS_BYTES);
	bytes[0] = (uint8_t)settings->verb;
	bytes[1] = settings->is_latency;
	bytes[2] = settings->all_sizes;
	bytes[3] = settings->bidirectional;
	bytes[4] = settings->verify;
	bytes[5] = (uint8_t)settings->transport;
	bytes[6] = settings->multicast;
	bytes[7] = settings->rdma_cm;
	count_encode(bytes + 8, settings->size);
	count_encode(bytes + 16, settings->qps);
	count_encode(bytes + 24, settings->iterations);
	count_encode(bytes + 32, settings->duration_s);
	bytes[VARIANTS_AT] = (settings->with_immediate ? VARIANT_WITH_IMMEDIATE : 0) |
			     (settings->reversed ? VARIANT_REVERSED : 0) |
			     (settings->endless ? VARIANT_ENDLESS : 0);
}

bool
settings_decode(const uint8_t bytes[SETTINGS_BYTES], struct settings *settings)
{
	if (bytes[0] >= VERB_COUNT || bytes[5] >= TRANSPORT_COUNT ||
	    bytes[VARIANTS_AT] > ALL_VARIANTS ||
	    (bytes[1] | bytes[2] | bytes[3] | bytes[4] | bytes[6] | bytes[7]) > 1)
		return false;
	*settings = (struct settings){
		.verb = bytes[0],
		.is_latency = bytes[1],
		.all_sizes = bytes[2],
		.bidirectional = bytes[3],
		.verify = bytes[4],
		.transport = bytes[5],
		.multicast = bytes[6],
		.rdma_cm = bytes[7],
		.with_immediate = bytes[VARIANTS_AT] & VARIANT_WITH_IMMEDIATE,
		.reversed = bytes[VARIANTS_AT] & VARIANT_REVERSED,
		.endless = bytes[VARIANTS_AT] & VARIANT_ENDLESS,
		.size = count_decode(bytes + 8),
		.qps = count_decode(bytes + 16) & UINT64_MAX >> 8,
		.iterations = count_decode(bytes + 24),
		.duration_s = count_decode(bytes + 32),
	};
	return true;
}

void
alignment_encode(uint8_t bytes[ALIGNMENT_BYTES], uint32_t alignment)
{
	uint32_t big_endian = htobe32(alignment);

	memcpy(bytes, &big_endian, sizeof(big_endian));
}

bool
alignment_decode(const uint8_t bytes[ALIGNMENT_BYTES], uint32_t *alignment)
{
	uint32_t big_endian;

	memcpy(&big_endian, bytes, sizeof(big_endian));
	*alignment = be32toh(big_endian);
	return *alignment && powerof2(*alignment) && *alignment <= MAX_ALIGNMENT;
}

void
mtu_encode(uint8_t bytes[MTU_BYTES], enum uroce_mtu mtu)
{
	bytes[0] = (uint8_t)('0' + mtu);
	bytes[1] = '\0';
}

bool
mtu_decode(const uint8_t bytes[MTU_BYTES], enum uroce_mtu *mtu)
{
	if (bytes[0] < '0' + UROCE_MTU_256 || bytes[0] > '0' + UROCE_MTU_4096 || bytes[1])
		return false;
	*mtu = bytes[0] - '0';
	return true;
}

/*
 * An address is a row of fixed-width hexadecimal fields, each followed by a colon, and then a NUL:
 * LID, outstanding reads, QPN, PSN, rkey, virtual address, the GID byte by byte, SRQ number.
 */
void
address_encode(uint8_t bytes[ADDRESS_BYTES], const struct qp_address *address)
{
	char *text = (char *)bytes;

	text += sprintf(text, "0000:%04x:%06x:%06x:%08x:%016" PRIx64 ":",
			address->outstanding_reads & 0xffff, address->qpn & 0xffffff,
			address->psn & 0xffffff, address->rkey, address->vaddr);
	for (size_t i = 0; i < sizeof(address->gid.raw); i++)
		text += sprintf(text, "%02x:", address->gid.raw[i]);
	sprintf(text, "%08x:", address->srqn);
}

struct field_reader {
	const uint8_t *next;
	bool is_valid;
};

static uint64_t
read_field(struct field_reader *reader, int width)
{
	static const char digits[] = "0123456789abcdef";
	uint64_t value = 0;

	for (int i = 0; i < width; i++) {
		const char *digit = memchr(digits, *reader->next++, sizeof(digits) - 1);

		if (digit)
			value = value << 4 | (uint64_t)(digit - digits);
		else
			reader->is_valid = false;
	}
	if (*reader->next++ != ':')
		reader->is_valid = false;
	return value;
}

bool
address_decode(const uint8_t bytes[ADDRESS_BYTES], struct qp_address *address)
{
	struct field_reader reader = { .next = bytes, .is_valid = true };

	read_field(&reader, 4);
	address->outstanding_reads = (uint32_t)read_field(&reader, 4);
	address->qpn = (uint32_t)read_field(&reader, 6);
	address->psn = (uint32_t)read_field(&reader, 6);
	address->rkey = (uint32_t)read_field(&reader, 8);
	address->vaddr = read_field(&reader, 16);
	for (size_t i = 0; i < sizeof(address->gid.raw); i++)
		address->gid.raw[i] = (uint8_t)read_field(&reader, 2);
	address->srqn = (uint32_t)read_field(&reader, 8);
	return reader.is_valid && *reader.next == '\0';
}

/* perftest sends a C struct of big-endian fields, with the padding of a 64-bit machine. */
struct packed_address {
	uint32_t lid;
	uint32_t outstanding_reads;
	uint32_t qpn;
	uint32_t psn;
	uint32_t rkey;
	uint32_t padding;
	uint64_t vaddr;
	struct uroce_gid gid;
	uint32_t srqn;
	uint32_t gid_index; /* which nobody reads */
};

static_assert(sizeof(struct packed_address) == PACKED_ADDRESS_BYTES, "perftest's layout");

void
address_pack(uint8_t bytes[PACKED_ADDRESS_BYTES], const struct qp_address *address)
{
	const struct packed_address packed = {
		.outstanding_reads = htobe32(address->outstanding_reads),
		.qpn = htobe32(address->qpn),
		.psn = htobe32(address->psn),
		.rkey = htobe32(address->rkey),
		.vaddr = htobe64(address->vaddr),
		.gid = address->gid,
		.srqn = htobe32(address->srqn),
	};

	memcpy(bytes, &packed, sizeof(packed));
}

struct qp_address
address_unpack(const uint8_t bytes[PACKED_ADDRESS_BYTES])
{
	struct packed_address packed;

	memcpy(&packed, bytes, sizeof(packed));
	return (struct qp_address){
		.outstanding_reads = be32toh(packed.outstanding_reads),
		.qpn = be32toh(packed.qpn) & 0xffffff,
		.psn = be32toh(packed.psn) & 0xffffff,
		.rkey = be32toh(packed.rkey),
		.vaddr = be64toh(packed.vaddr),
		.gid = packed.gid,
		.srqn = be32toh(packed.srqn),
	};
}

static void
rate_encode(uint8_t *bytes, double rate)
{
	uint64_t bits;

	memcpy(&bits, &rate, sizeof(bits));
	count_encode(bytes, bits);
}

static bool
rate_decode(const uint8_t *bytes, double *rate)
{
	uint64_t bits = count_decode(bytes);

	memcpy(rate, &bits, sizeof(bits));
	return bits == 0 || (*rate >= MIN_RATE && *rate <= MAX_RATE);
}

void
report_encode(uint8_t bytes[REPORT_BYTES], const struct bandwidth_report *report)
{
	count_encode(bytes, report->size);
	count_encode(bytes + 8, report->iterations);
	rate_encode(bytes + 16, report->peak);
	rate_encode(bytes + 24, report->average);
	rate_encode(bytes + 32, report->mmsg_per_s);
}

bool
report_decode(const uint8_t bytes[REPORT_BYTES], struct bandwidth_report *report)
{
	report->size = count_decode(bytes);
	report->iterations = count_decode(bytes + 8);
	/* perftest's peak is a quotient of whole cycle counts, and may come out as anything. */
	if (!rate_decode(bytes + 16, &report->peak))
		report->peak = 0;
	return report->size <= MAX_MESSAGE_SIZE && rate_decode(bytes + 24, &report->average) &&
	       rate_decode(bytes + 32, &report->mmsg_per_s);
}
