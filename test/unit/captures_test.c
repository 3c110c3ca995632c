/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The parser against what Linux sent: test/captures. Counts and field values are tshark's, but for
 * FLUSH and ATOMIC WRITE, which it does not know.
 */
#include "unit.h"
#include "wire/frame.h"
#include "wire/icrc.h"
#include "wire/packet.h"

#include <glob.h>
#include <pcap/pcap.h>
#include <stdlib.h>

enum {
	MAX_FRAMES = 128,
	IP_START = 14, /* in an untagged frame */
	MUTABLE_SPAN = 60,
};

/* The file last loaded. Each frame has a heap block of its own size, for ASan's sake. */
static struct {
	struct captured {
		uint8_t *bytes;
		uint32_t length;
	} frames[MAX_FRAMES];
	unsigned int count;
} capture;

static int
unload(UNUSED void **state)
{
	while (capture.count)
		free(capture.frames[--capture.count].bytes);
	memset(&capture, 0, sizeof(capture));
	return 0;
}

static uint8_t *
copy_of(const uint8_t *bytes, uint32_t length)
{
	return memcpy(malloc(length), bytes, length);
}

static void
load(const char *name)
{
	char path[PATH_MAX], error[PCAP_ERRBUF_SIZE];
	struct pcap_pkthdr *header;
	const uint8_t *bytes;
	pcap_t *file;

	unload(NULL);
	snprintf(path, sizeof(path), "%s/%s.pcap", CAPTURES, name);
	file = pcap_open_offline(path, error);
	if (!file)
		fail_msg("%s", error);
	while (pcap_next_ex(file, &header, &bytes) == 1) {
		assert_in_range(capture.count, 0, MAX_FRAMES - 1);
		assert_int_equal(header->caplen, header->len);
		capture.frames[capture.count++] =
			(struct captured){ copy_of(bytes, header->len), header->len };
	}
	pcap_close(file);
}

/* All that a receiver checks before it looks for the QP. */
static enum counter
judge(const uint8_t *bytes, uint32_t length, struct frame *frame, struct packet *packet)
{
	const enum counter drop = frame_parse(bytes, length, frame);

	if (drop != NO_DROP || frame->kind != FRAME_ROCE)
		return drop;
	if (!frame_icrc_is_good(frame))
		return COUNTER_drop_bad_icrc;
	return packet_parse(frame->body, frame->body_length, packet);
}

/* Frames count from 1, as in tshark. */
static struct frame
frame_of(const char *name, unsigned int number)
{
	struct frame frame;

	load(name);
	assert_in_range(number, 1, capture.count);
	assert_int_equal(frame_parse(capture.frames[number - 1].bytes,
				     capture.frames[number - 1].length, &frame),
			 NO_DROP);
	return frame;
}

static struct packet
packet_of(const char *name, unsigned int number)
{
	const struct frame frame = frame_of(name, number);
	struct packet packet = { 0 };

	assert_int_equal(packet_parse(frame.body, frame.body_length, &packet), NO_DROP);
	return packet;
}

static const struct census {
	const char *name;
	unsigned int rc, uc, ud, arp, icmpv6, bad_icrc;
} censuses[] = {
	{ "cm-rej", .ud = 2 },
	{ "cm-rping", .rc = 12, .ud = 5, .arp = 2 },
	{ "cm-sidr", .ud = 6 },
	{ "ipv6-cm-rping", .rc = 12, .ud = 5, .icmpv6 = 4 },
	{ "ipv6-rc", .rc = 18, .icmpv6 = 4 },
	{ "ipv6-ud", .ud = 2 },
	{ "nvme-1-connect", .rc = 81, .ud = 6 },
	{ "nvme-2-scan", .rc = 88 },
	{ "nvme-3-write-read", .rc = 30 },
	{ "nvme-4-disconnect", .rc = 30, .ud = 4 },
	{ "rc-atomic", .rc = 4 },
	{ "rc-atomic-write", .rc = 4 },
	{ "rc-flush", .rc = 4, .bad_icrc = 2 },
	{ "rc-nak-access", .rc = 2 },
	{ "rc-nak-invalid", .rc = 2 },
	{ "rc-nak-sequence", .rc = 3 },
	{ "rc-psn-wrap", .rc = 6 },
	{ "rc-read", .rc = 6 },
	{ "rc-rnr", .rc = 6 },
	{ "rc-send", .rc = 14, .arp = 2 },
	{ "rc-send-mtu4096", .rc = 8, .arp = 2 },
	{ "rc-write", .rc = 6 },
	{ "rc-write-imm", .rc = 6 },
	{ "uc", .uc = 16 },
	{ "ud", .ud = 2 },
	{ "vlan-cm-rping", .rc = 12, .ud = 5, .arp = 2 },
};

static void
count_frame(const struct captured *captured, struct census *census)
{
	struct frame frame;
	struct packet packet;
	const enum counter drop = judge(captured->bytes, captured->length, &frame, &packet);

	if (drop == COUNTER_drop_bad_icrc) {
		census->bad_icrc++;
	} else if (drop != NO_DROP) {
		fail_msg("%s: a frame is dropped as counter %d", census->name, drop);
	} else if (frame.kind != FRAME_ROCE) {
		census->arp += frame.kind == FRAME_ARP;
		census->icmpv6 += frame.kind == FRAME_ICMPV6;
	} else {
		const unsigned int transport = packet.bth->opcode & TRANSPORT_MASK;

		census->rc += transport == TRANSPORT_RC;
		census->uc += transport == TRANSPORT_UC;
		census->ud += transport == TRANSPORT_UD;
	}
}

static void
check_census(const struct census *want)
{
	struct census got = { .name = want->name };

	load(want->name);
	for (unsigned int i = 0; i < capture.count; i++)
		count_frame(&capture.frames[i], &got);
	if (got.rc != want->rc || got.uc != want->uc || got.ud != want->ud ||
	    got.arp != want->arp || got.icmpv6 != want->icmpv6 || got.bad_icrc != want->bad_icrc)
		fail_msg("%s with %s: %u RC, %u UC, %u UD, %u ARP, %u ICMPv6, %u bad ICRCs",
			 got.name, icrc_kernel->name, got.rc, got.uc, got.ud, got.arp, got.icmpv6,
			 got.bad_icrc);
}

static void
every_packet_parses_with_a_good_icrc_by_every_kernel(UNUSED void **state)
{
	const struct icrc_kernel *const chosen = icrc_kernel;
	glob_t files;

	assert_int_equal(glob(CAPTURES "/*.pcap", 0, NULL, &files), 0);
	assert_int_equal(files.gl_pathc, RTE_DIM(censuses));
	globfree(&files);

	for (const struct icrc_kernel *const *kernel = icrc_kernels; *kernel; kernel++) {
		if (!(*kernel)->is_supported()) {
			print_message("this CPU cannot run the %s kernel\n", (*kernel)->name);
			continue;
		}
		icrc_kernel = *kernel;
		for (size_t i = 0; i < RTE_DIM(censuses); i++)
			check_census(&censuses[i]);
	}
	icrc_kernel = chosen;
}

static void
the_two_bad_icrcs_are_the_flush_requests(UNUSED void **state)
{
	for (unsigned int number = 1; number <= 6; number++) {
		const struct frame frame = frame_of("rc-flush", number);

		assert_int_equal(frame_icrc_is_good(&frame), number != 3 && number != 5);
	}
	assert_string_equal(opcode_name(packet_of("rc-flush", 3).bth->opcode), "RC_FLUSH");
	assert_string_equal(opcode_name(packet_of("rc-flush", 5).bth->opcode), "RC_FLUSH");
}

static void
base_headers_read_as_in_tshark(UNUSED void **state)
{
	static const struct {
		const char *file;
		unsigned int number;
		const char *opcode;
		uint32_t qpn, psn;
		bool ack_requested;
		uint32_t payload_length;
	} rows[] = {
		{ "rc-send", 3, "RC_SEND_ONLY", 0x11, 256, true, 0 },
		{ "rc-send", 7, "RC_SEND_FIRST", 0x11, 258, false, 1024 },
		{ "rc-send", 15, "RC_SEND_LAST_IMM", 0x11, 264, true, 453 },
		{ "rc-write-imm", 1, "RC_WRITE_ONLY_IMM", 0x13, 256, true, 13 },
		{ "rc-psn-wrap", 3, "RC_WRITE_FIRST", 0x1a, 16777215, false, 1024 },
		{ "rc-psn-wrap", 4, "RC_WRITE_MIDDLE", 0x1a, 0, false, 1024 },
		{ "rc-read", 6, "RC_READ_RESPONSE_LAST", 0x14, 259, false, 453 },
		{ "rc-atomic", 3, "RC_COMPARE_SWAP", 0x15, 257, true, 0 },
		{ "rc-atomic-write", 1, "RC_ATOMIC_WRITE", 0x1b, 256, true, 8 },
		{ "nvme-3-write-read", 16, "RC_SEND_ONLY_INV", 0x24, 6166936, true, 16 },
		{ "vlan-cm-rping", 14, "RC_WRITE_ONLY", 0x27, 7674333, true, 64 },
		{ "ud", 2, "UD_SEND_ONLY_IMM", 0x1d, 257, false, 1024 },
		{ "ipv6-rc", 9, "RC_SEND_LAST", 0x1e, 259, true, 453 },
		{ "ipv6-ud", 2, "UD_SEND_ONLY_IMM", 0x1f, 257, false, 1024 },
		{ "uc", 4, "UC_SEND_LAST", 0x1c, 259, false, 453 },
	};

	for (size_t i = 0; i < RTE_DIM(rows); i++) {
		const struct packet packet = packet_of(rows[i].file, rows[i].number);

		assert_string_equal(opcode_name(packet.bth->opcode), rows[i].opcode);
		assert_int_equal(packet.qpn, rows[i].qpn);
		assert_int_equal(packet.psn, rows[i].psn);
		assert_int_equal(packet.ack_requested, rows[i].ack_requested);
		assert_int_equal(packet.payload_length, rows[i].payload_length);
	}
}

#define FIELD32(header, field) rte_be_to_cpu_32(PACKET_HEADER(&packet, header)->field)
#define FIELD64(header, field) rte_be_to_cpu_64(PACKET_HEADER(&packet, header)->field)

static void
request_headers_read_as_in_tshark(UNUSED void **state)
{
	struct packet packet = packet_of("rc-write-imm", 1);

	assert_int_equal(FIELD64(reth, addr), 0x555ea2fc7000);
	assert_int_equal(FIELD32(reth, rkey), 0x4c1);
	assert_int_equal(FIELD32(reth, length), 13);
	assert_int_equal(FIELD32(immdt, value), 0x01020304);

	packet = packet_of("rc-atomic", 3);
	assert_int_equal(FIELD64(atomiceth, addr), 0x55dea6d43000);
	assert_int_equal(FIELD32(atomiceth, rkey), 0x67e);
	assert_int_equal(FIELD64(atomiceth, swap_add), 0x1122334455667788);
	assert_int_equal(FIELD64(atomiceth, compare), 17940646550795321088U);

	packet = packet_of("nvme-3-write-read", 16);
	assert_int_equal(FIELD32(ieth, rkey), 0x3587);

	packet = packet_of("ud", 2);
	assert_int_equal(FIELD32(deth, qkey), 0x11111111);
	assert_int_equal(FIELD32(deth, source_qpn), 0x1d);
	assert_int_equal(FIELD32(immdt, value), 0x01020304);

	/* It names the range that frame 1 wrote. */
	packet = packet_of("rc-flush", 3);
	assert_int_equal(FIELD32(feth, level_and_type), 1);
	assert_int_equal(FIELD64(reth, addr), 0x5609b98d5000);
	assert_int_equal(FIELD32(reth, length), 64);
}

static uint32_t
syndrome_of(const char *name, unsigned int number)
{
	const struct packet packet = packet_of(name, number);

	return FIELD32(aeth, syndrome_and_msn) >> AETH_SYNDROME_SHIFT;
}

static void
acknowledgements_read_as_in_tshark(UNUSED void **state)
{
	const struct packet packet = packet_of("rc-atomic", 4);

	assert_int_equal(FIELD32(aeth, syndrome_and_msn), 0x1f000002);
	assert_int_equal(FIELD64(atomicacketh, original), 17940646550795321088U);

	assert_int_equal(syndrome_of("rc-send", 4), AETH_ACK_NO_CREDITS);
	assert_int_equal(syndrome_of("rc-rnr", 2), AETH_RNR_NAK | 14);
	assert_int_equal(syndrome_of("rc-nak-sequence", 2), AETH_NAK_SEQUENCE);
	assert_int_equal(syndrome_of("rc-nak-invalid", 2), AETH_NAK_INVALID_REQUEST);
	assert_int_equal(syndrome_of("rc-nak-access", 2), AETH_NAK_ACCESS);
}

static void
addresses_are_found_behind_a_vlan_tag(UNUSED void **state)
{
	const struct frame frame = frame_of("vlan-cm-rping", 6);

	assert_int_equal(frame.vlan_id, 5);
	assert_string_equal(gid_format(&frame.source).text, "192.0.2.130");
	assert_string_equal(gid_format(&frame.destination).text, "192.0.2.129");
}

static void
ipv6_addresses_read_as_in_tshark(UNUSED void **state)
{
	const struct frame frame = frame_of("ipv6-rc", 5);

	assert_string_equal(gid_format(&frame.source).text, "2001:db8::2");
	assert_string_equal(gid_format(&frame.destination).text, "2001:db8::1");
}

static void
three_payloads_join_into_the_written_message(UNUSED void **state)
{
	uint32_t offset = 0;

	for (unsigned int number = 3; number <= 5; number++) {
		const struct packet packet = packet_of("rc-write-imm", number);

		for (uint32_t i = 0; i < packet.payload_length; i++)
			assert_int_equal(packet.payload[i], offset++ % 251);
	}
	assert_int_equal(offset, 2501);
}

static void
cut_every_frame(const char *name, unsigned int count)
{
	struct frame frame;
	struct packet packet;

	load(name);
	assert_int_equal(capture.count, count);
	for (unsigned int i = 0; i < capture.count; i++)
		for (uint32_t length = 1; length < capture.frames[i].length; length++) {
			uint8_t *bytes = copy_of(capture.frames[i].bytes, length);

			assert_int_equal(judge(bytes, length, &frame, &packet),
					 COUNTER_drop_truncated);
			free(bytes);
		}
}

static void
frame_cut_short_anywhere_counts_as_truncated(UNUSED void **state)
{
	cut_every_frame("vlan-cm-rping", 19);
	cut_every_frame("ipv6-cm-rping", 21);
}

/* `mutable` has the bits that may change, from the IP header on. */
static void
flip_every_bit(const char *name, unsigned int number, const uint8_t mutable[MUTABLE_SPAN])
{
	const struct frame frame = frame_of(name, number);
	const struct captured *captured = &capture.frames[number - 1];

	for (uint32_t at = 0; at < captured->length; at++) {
		const uint8_t bits = at < IP_START		    ? 0xff
				     : at < IP_START + MUTABLE_SPAN ? mutable[at - IP_START]
								    : 0;

		for (int bit = 0; bit < 8; bit++) {
			captured->bytes[at] ^= 1 << bit;
			if (frame_icrc_is_good(&frame) != (bits >> bit & 1))
				fail_msg("%s: bit %d of byte %u", name, bit, at);
			captured->bytes[at] ^= 1 << bit;
		}
	}
}

/* The traffic class, flow label, hop limit, checksums and congestion bits. */
static void
icrc_notices_every_bit_but_those_that_routers_change(UNUSED void **state)
{
	static const uint8_t ipv4[MUTABLE_SPAN] = { [1] = 0xff,	    [8] = 0xff,	     [10] = 0xff,
						    0xff,	    [20 + 6] = 0xff, 0xff,
						    [28 + 4] = 0xff };
	static const uint8_t ipv6[MUTABLE_SPAN] = { 0x0f, 0xff,		  0xff,
						    0xff, [7] = 0xff,	  [40 + 6] = 0xff,
						    0xff, [48 + 4] = 0xff };

	flip_every_bit("rc-write-imm", 1, ipv4);
	flip_every_bit("ipv6-rc", 6, ipv6);
}

/* As the udp link checks a frame: from a header with a guess for the ID and DF. */
static bool
passes_with_guess(const struct frame *frame, uint16_t id, uint16_t flags)
{
	struct rte_ipv4_hdr *ip = (struct rte_ipv4_hdr *)frame->ip;
	const uint8_t *end = frame->body + frame->body_length;
	const uint16_t lowest_id = rte_be_to_cpu_16(ip->packet_id) & -ICRC_IDS_IN_RANGE;

	ip->packet_id = rte_cpu_to_be_16(id);
	ip->fragment_offset = rte_cpu_to_be_16(flags);
	return icrc_find_ipv4_id(ip, icrc_load(end) ^ icrc_begin(frame->ip, end - frame->ip),
				 lowest_id, ICRC_IDS_IN_RANGE);
}

static void
ipv4_id_and_df_are_found_from_the_icrc(UNUSED void **state)
{
	static const char *const names[] = { "rc-send", "rc-send-mtu4096", "rc-write", "rc-read",
					     "ud" };
	unsigned int tried = 0;

	for (size_t i = 0; i < RTE_DIM(names); i++) {
		load(names[i]);
		for (unsigned int number = 1; number <= capture.count; number++) {
			const struct frame frame = frame_of(names[i], number);
			struct rte_ipv4_hdr sent;

			if (frame.kind != FRAME_ROCE)
				continue;
			memcpy(&sent, frame.ip, sizeof(sent));
			for (uint32_t id = 0; id <= UINT16_MAX; id += 257, tried++) {
				assert_true(passes_with_guess(&frame, id,
							      id & 1 ? RTE_IPV4_HDR_DF_FLAG : 0));
				assert_memory_equal(frame.ip, &sent, sizeof(sent));
			}
		}
	}
	assert_true(tried > 256 * RTE_DIM(names));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_packet_parses_with_a_good_icrc_by_every_kernel),
		cmocka_unit_test(the_two_bad_icrcs_are_the_flush_requests),
		cmocka_unit_test(base_headers_read_as_in_tshark),
		cmocka_unit_test(request_headers_read_as_in_tshark),
		cmocka_unit_test(acknowledgements_read_as_in_tshark),
		cmocka_unit_test(addresses_are_found_behind_a_vlan_tag),
		cmocka_unit_test(ipv6_addresses_read_as_in_tshark),
		cmocka_unit_test(three_payloads_join_into_the_written_message),
		cmocka_unit_test(frame_cut_short_anywhere_counts_as_truncated),
		cmocka_unit_test(icrc_notices_every_bit_but_those_that_routers_change),
		cmocka_unit_test(ipv4_id_and_df_are_found_from_the_icrc),
	};

	return cmocka_run_group_tests(tests, NULL, unload);
}
