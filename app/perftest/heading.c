/* SPDX-License-Identifier: BSD-3-Clause */
#include "heading.h"

#include "terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

char *
heading_title(const struct session *session)
{
	static const char *const verbs[VERB_COUNT] = {
		[VERB_SEND] = "Send",
		[VERB_WRITE] = "RDMA_Write",
		[VERB_READ] = "RDMA_Read",
		[VERB_ATOMIC] = "Atomic",
	};
	static char title[80];
	const struct options *options = session->options;
	const struct settings *test = session->test;
	const char *variant = test->with_immediate ? "_imm" : "";

	if (test->verb == VERB_ATOMIC)
		variant = options->compare_and_swap ? " CMP_AND_SWAP" : " FETCH_AND_ADD";
	snprintf(title, sizeof(title), "%s%s %s%s%s%s Test", verbs[test->verb], variant,
		 test->bidirectional ? "Bidirectional " : "", test->multicast ? "Multicast " : "",
		 options->post_list > 1 ? "Post List " : "", test->is_latency ? "Latency" : "BW");
	return title;
}

const char *
heading_device(const struct session *session)
{
	static char text[256];
	const char *spec = session->options->spec;

	if (!spec || !*spec)
		spec = getenv("UROCE_DEVICE");
	snprintf(text, sizeof(text), "%s", spec && *spec ? spec : "udp");
	make_printable(text);
	return text;
}

static void
print_text(const char *label, const char *text)
{
	printf(" %-16s: %s\n", label, text);
}

static void
print_number(const char *label, uint64_t number, const char *unit)
{
	printf(" %-16s: %" PRIu64 "%s\n", label, number, unit);
}

static void
print_device(const struct session *session)
{
	static const char *const modes[] = {
		[UROCE_MODE_ASSISTED] = "assisted",
		[UROCE_MODE_EMBEDDED] = "embedded",
		[UROCE_MODE_DEDICATED] = "dedicated",
	};

	print_text("Device", heading_device(session));
	print_text("Mode", modes[session->limits.mode]);
	print_text("Hugepages", session->limits.hugepages ? "ON" : "OFF");
}

void
heading_print_settings(const struct session *session)
{
	const struct options *options = session->options;
	const struct settings *test = session->test;

	printf("%20s%s\n", "", heading_title(session));
	print_device(session);
	print_number("Number of qps", test->qps, "");
	print_text("Connection type", transport_name(test->transport));
	print_text("Using SRQ", options->use_srq || session->xrcd ? "ON" : "OFF");
	print_text("Using events", options->events ? "ON" : "OFF");
	if (session->sends)
		print_number("TX depth", options->tx_depth, "");
	if (options->post_list > 1)
		print_number("Post List", options->post_list, "");
	if (options->receive_list > 1)
		print_number("Recv Post List", options->receive_list, "");
	if (session->posts_receives)
		print_number("RX depth", options->rx_depth, "");
	if (!test->is_latency)
		print_number("CQ Moderation", options->cq_mod, "");
	print_number("Mtu", uroce_mtu_bytes(session->mtu), "[B]");
	print_text("Link type", "Ethernet");
	print_number("GID index", session->gid_index, "");
	if (test_pushes_data(test))
		print_number("Max inline data", options->inline_size, "[B]");
	else
		print_number("Outstand reads", session->outstanding_reads, "");
	print_text("rdma_cm QPs", test->rdma_cm ? "ON" : "OFF");
	print_text("Data ex. method", options->meets_through_cm ? "rdma_cm" : "Ethernet");
	if (options->tos)
		print_number("TOS", options->tos, "");
	print_text("Peer", session->peer_is_uroce ? "uroce-perftest" : "perftest");
	print_text("Verify data", test->verify ? "ON" : "OFF");
}

static void
print_address(const struct session *session, const char *side, const struct qp_address *address)
{
	enum verb verb = session->test->verb;

	printf(" %s address: LID 0000 QPN %#06x PSN %#06x", side, address->qpn, address->psn);
	if (verb == VERB_READ)
		printf(" OUT %#04x", address->outstanding_reads);
	if (verb == VERB_READ || verb == VERB_WRITE)
		printf(" RKey %#08x VAddr %#016" PRIx64, address->rkey, address->vaddr);
	if (session->xrcd)
		printf(" SRQn %#08x", address->srqn);
	printf("\n GID");
	for (size_t i = 0; i < sizeof(address->gid.raw); i++)
		printf(":%s%02d", i ? "" : " ", address->gid.raw[i]);
	putchar('\n');
}

void
heading_print_addresses(const struct session *session)
{
	for (uint32_t i = 0; i < session->lane_count; i++)
		print_address(session, "local", &session->lanes[i].own);
	for (uint32_t i = 0; i < session->lane_count && !session->options->connectionless; i++)
		print_address(session, "remote", &session->lanes[i].peer);
}
