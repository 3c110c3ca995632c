/* SPDX-License-Identifier: BSD-3-Clause */
/* Scripts cut perftest's tables up by label and by column, so both are as perftest has them. */
#include "report.h"

#include "terminal.h"
#include "watch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define RULE_WIDTH 87

static bool
prints_table(const struct session *session)
{
	return !session->is_quiet && !session->options->json;
}

static const char *
end_name(const struct session *session)
{
	return session->is_client ? "client" : "server";
}

static double
gbit_per_s(uint64_t size, double msg_per_s)
{
	return (double)size * msg_per_s * 8 / 1e9;
}

double
report_bandwidth(const struct session *session, uint64_t size, double msg_per_s)
{
	if (session->options->report_gbits)
		return gbit_per_s(size, msg_per_s);
	return (double)size * msg_per_s / (1 << 20);
}

static const char *
bandwidth_unit(const struct session *session)
{
	return session->options->report_gbits ? "Gb/sec" : "MB/sec";
}

static void
print_rule(void)
{
	for (int i = 0; i < RULE_WIDTH; i++)
		putchar('-');
	putchar('\n');
}

void
report_waiting(const struct session *session)
{
	if (prints_table(session))
		puts("\n************************************\n"
		     "* Waiting for client to connect... *\n"
		     "************************************");
	else
		terminal_say("Waiting for client to connect...");
	fflush(stdout);
}

static void
print_title(const struct session *session)
{
	static const char *const verbs[VERB_COUNT] = {
		[VERB_SEND] = "Send",
		[VERB_WRITE] = "RDMA_Write",
		[VERB_READ] = "RDMA_Read",
		[VERB_ATOMIC] = "Atomic",
	};
	const struct options *options = session->options;
	const struct settings *test = session->test;

	printf("%20s%s ", "", verbs[test->verb]);
	if (test->verb == VERB_ATOMIC)
		printf("%s ", options->compare_and_swap ? "CMP_AND_SWAP" : "FETCH_AND_ADD");
	printf("%s%s%s%s Test\n", test->bidirectional ? "Bidirectional " : "",
	       test->multicast ? "Multicast " : "", options->post_list > 1 ? "Post List " : "",
	       test->is_latency ? "Latency" : "BW");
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
	const char *spec = session->options->spec;
	char text[256];

	if (!spec || !*spec)
		spec = getenv("UROCE_DEVICE");
	snprintf(text, sizeof(text), "%s", spec && *spec ? spec : "udp");
	make_printable(text);
	print_text("Device", text);
	print_text("Mode", modes[session->limits.mode]);
	print_text("Hugepages", session->limits.hugepages ? "ON" : "OFF");
}

static void
print_settings(const struct session *session)
{
	const struct options *options = session->options;
	const struct settings *test = session->test;

	print_number("Number of qps", test->qps, "");
	print_text("Connection type", transport_name(test->transport));
	print_text("Using SRQ", options->use_srq || session->xrcd ? "ON" : "OFF");
	print_text("Using events", options->events ? "ON" : "OFF");
	if (session->sends)
		print_number("TX depth", options->tx_depth, "");
	if (options->post_list > 1)
		print_number("Post List", options->post_list, "");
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

static void
print_column_names(const struct session *session)
{
	const char *unit = bandwidth_unit(session);

	if (!session->test->is_latency)
		printf(" #bytes     #iterations    BW peak[%s]    BW average[%s]   MsgRate[Mpps]%s\n",
		       unit, unit, session->counts_loss ? "   #received      #lost" : "");
	else if (session->test->duration_s)
		puts(" #bytes        #iterations       t_avg[usec]    tps average");
	else
		puts(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    "
		     "t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
}

void
report_heading(const struct session *session)
{
	if (!prints_table(session))
		return;
	print_rule();
	print_title(session);
	print_device(session);
	print_settings(session);
	print_rule();
	for (uint32_t i = 0; i < session->lane_count; i++)
		print_address(session, "local", &session->lanes[i].own);
	for (uint32_t i = 0; i < session->lane_count; i++)
		print_address(session, "remote", &session->lanes[i].peer);
	print_rule();
	print_column_names(session);
	fflush(stdout);
}

static void
print_bandwidth_row(const struct session *session, const struct result *result)
{
	double average = report_bandwidth(session, result->size, result->msg_per_s);
	double peak = report_bandwidth(session, result->size, result->peak_msg_per_s);
	int decimals = average < 0.1 ? 6 : 2;

	printf(" %-10" PRIu64 " %-14" PRIu64 " %-18.*f %-20.*f ", result->size, result->iterations,
	       decimals, peak, decimals, average);
	if (session->counts_loss)
		printf("%-15.6f %-14" PRIu64 " %" PRIu64 "\n", result->msg_per_s / 1e6,
		       result->received, result->lost);
	else
		printf("%.6f\n", result->msg_per_s / 1e6);
}

static void
print_row(const struct session *session, const struct result *result)
{
	const struct latency *us = &result->latency_us;

	if (!session->test->is_latency)
		print_bandwidth_row(session, result);
	else if (session->test->duration_s)
		printf(" %-13" PRIu64 " %-17" PRIu64 " %-14.2f %.2f\n", result->size,
		       result->iterations, us->mean, result->msg_per_s);
	else
		printf(" %-7" PRIu64 " %-13" PRIu64
		       " %-14.2f %-12.2f %-18.2f %-14.2f %-15.2f %-22.2f %.2f\n",
		       result->size, result->iterations, us->min, us->max, us->median, us->mean,
		       us->deviation, us->p99, us->p999);
}

static uint64_t
counted_since(struct session *session, const char *name, uint64_t *reported)
{
	uint64_t before = *reported;

	*reported = session_counter(session, name);
	return *reported - before;
}

static void
print_object(struct session *session, const struct result *result)
{
	const struct latency *us = &result->latency_us;
	uint64_t retransmits =
		counted_since(session, "retransmits", &session->reported_retransmits);
	uint64_t timeouts = counted_since(session, "timeouts", &session->reported_timeouts);

	printf("{\"test\": \"%s\", \"size\": %" PRIu64 ", \"iterations\": %" PRIu64,
	       test_name(session->test), result->size, result->iterations);
	printf(", \"gbit_per_s\": %.6g, \"mmsg_per_s\": %.6g",
	       gbit_per_s(result->size, result->msg_per_s), result->msg_per_s / 1e6);
	printf(", \"retransmits\": %" PRIu64 ", \"timeouts\": %" PRIu64, retransmits, timeouts);
	printf(", \"mtu\": %u, \"verified\": %s", uroce_mtu_bytes(session->mtu),
	       session->test->verify ? "true" : "false");
	printf(", \"connection\": \"%s\"", transport_name(session->test->transport));
	if (session->counts_loss)
		printf(", \"received\": %" PRIu64 ", \"lost\": %" PRIu64, result->received,
		       result->lost);
	if (session->test->is_latency)
		printf(", \"latency_us\": {\"min\": %.3f, \"median\": %.3f, \"p99\": %.3f, "
		       "\"p999\": %.3f, \"max\": %.3f}",
		       us->min, us->median, us->p99, us->p999, us->max);
	puts("}");
}

void
report_result(struct session *session, const struct result *result)
{
	if (prints_table(session))
		print_row(session, result);
	else if (!session->is_quiet)
		print_object(session, result);
	fflush(stdout);
	if (session->counts_loss && !result->received && !session->is_quiet)
		terminal_say("no message of %" PRIu64 " bytes arrived; check the link, or lower -s",
			     result->size);
}

void
report_footing(const struct session *session)
{
	if (prints_table(session))
		print_rule();
	fflush(stdout);
}

void
report_progress(const struct session *session, uint64_t elapsed_ns)
{
	const struct settings *test = session->test;
	const struct round *round = &session->round;
	uint64_t messages = session->sends ? round->completed : round->arrived;
	double seconds = (double)elapsed_ns / NS_PER_S;
	double share = test->duration_s ? seconds / (double)test->duration_s
					: (double)messages / (double)(test->iterations * test->qps);
	char line[128];

	if (session->is_quiet)
		return;
	snprintf(line, sizeof(line), " %3d%%  %u bytes  %" PRIu64 " messages  %.2f %s",
		 (int)(100 * MIN(share, 1)), round->size, messages,
		 report_bandwidth(session, round->size, (double)messages / seconds),
		 bandwidth_unit(session));
	terminal_show_progress(line);
}

void
report_counters(const struct session *session)
{
	bool is_json = session->options->json;
	const char *separator = "";
	const char *name;

	if (is_json)
		printf("{\"end\": \"%s\", \"counters\": {", end_name(session));
	else
		printf(" Counters of the %s:\n", end_name(session));
	for (uint32_t i = 0; (name = uroce_counter_name(i)); i++) {
		uint64_t value = 0;

		if (uroce_read_counter(session->device, name, &value) || !value)
			continue;
		if (is_json)
			printf("%s\"%s\": %" PRIu64, separator, name, value);
		else
			printf("  %-24s %" PRIu64 "\n", name, value);
		separator = ", ";
	}
	if (is_json)
		puts("}}");
	fflush(stdout);
}
