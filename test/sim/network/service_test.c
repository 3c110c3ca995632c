/* SPDX-License-Identifier: BSD-3-Clause */
/* How the QPs of one device share its link: service classes, rate limits, and keeping it full. */
#include "network/rig.h"

#include <stdlib.h>

enum {
	BULK_STREAMS = 8,
	SAMPLES = 200,
	KBIT_PER_GBIT = 1000000,
};

#define RUN_NS (4 * MS)

static struct rig *
open_pair(void **state, uint64_t seed)
{
	struct rig *rig = rig_open(state, seed, (struct sim_faults){ 0 });

	rig_add_host(rig);
	rig_add_host(rig);
	return rig;
}

static struct stream *
add_bulk(struct rig *rig, unsigned int from, bool reads)
{
	return rig_add_stream(
		rig, (struct stream_plan){ &rig->hosts[from], &rig->hosts[!from], .reads = reads });
}

static int
compare_times(const void *a, const void *b)
{
	return (int)(*(const uint32_t *)a - *(const uint32_t *)b);
}

/* From post to completion. Bulk WRITEs and READs fill the link in both directions. */
static uint32_t
small_message_p99_ns(void **state, uint64_t seed, unsigned int bulk_streams)
{
	struct rig *rig = open_pair(state, seed);
	struct stream *small = rig_add_stream(
		rig, (struct stream_plan){ &rig->hosts[0], &rig->hosts[1], .is_urgent = true,
					   .size = 64, .depth = 1, .pause_ns = 5000 });
	double gbits = 0;

	small->post_at_ns = sim_wire_now_ns(rig->wire) + 100 * US;
	for (unsigned int i = 0; i < bulk_streams; i++)
		add_bulk(rig, i % 2, i / 2 % 2);
	rig_run(rig, RUN_NS);
	for (unsigned int i = 1; i <= bulk_streams; i++)
		gbits += stream_gbits(&rig->streams[i], RUN_NS);
	assert_true(!bulk_streams || gbits > 2 * 0.9 * LINK_GBITS);
	assert_true(small->completed > SAMPLES);
	/* The first one may have waited for ARP. */
	qsort(small->times_ns + 1, SAMPLES, sizeof(small->times_ns[0]), compare_times);
	return small->times_ns[1 + SAMPLES * 99 / 100];
}

static void
small_urgent_message_overtakes_bulk_streams(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		const uint32_t idle_ns = small_message_p99_ns(state, seed, 0);
		const uint32_t busy_ns = small_message_p99_ns(state, seed, BULK_STREAMS);

		print_message("p99: %u ns on an idle link, %u ns beside %d bulk QPs\n", idle_ns,
			      busy_ns, BULK_STREAMS);
		assert_true(busy_ns <= 3 * idle_ns);
	}
}

static void
rare_rounds_still_fill_the_link(void **state)
{
	struct rig *rig = open_pair(state, 1);
	const struct stream *stream = add_bulk(rig, 0, false);

	rig->round_ns = 8000;
	rig_run(rig, RUN_NS);
	print_message("a round every 8 us: %.1f Gbit/s\n", stream_gbits(stream, RUN_NS));
	assert_true(stream_gbits(stream, RUN_NS) > 0.9 * LINK_GBITS);
}

static void
limit_rate(struct uroce_qp *qp, uint32_t gbits)
{
	const struct uroce_qp_attr attr = { .rate_limit = gbits * KBIT_PER_GBIT };

	EXPECT_OK(uroce_modify_qp(qp, &attr, UROCE_QP_RATE_LIMIT));
}

static void
expect_near(const struct stream *stream, double gbits)
{
	const double got = stream_gbits(stream, RUN_NS);

	STEP(CHECK(got <= gbits && got > 0.94 * gbits, "%.2f Gbit/s, not %.0f", got, gbits));
}

static void
limited_qp_keeps_its_rate_and_leaves_the_rest(void **state)
{
	for (int reads = 0; reads < 2; reads++) {
		struct rig *rig = open_pair(state, 1);
		struct stream *limited = add_bulk(rig, 0, reads), *other = add_bulk(rig, 0, reads);

		limit_rate(limited->qps[reads], 10);
		rig_run(rig, RUN_NS);
		expect_near(limited, 10);
		expect_near(other, LINK_GBITS - 10);
		assert_int_equal(rig_counter(rig, "retransmits"), 0);
	}
}

static void
limited_qp_makes_up_for_late_rounds(void **state)
{
	struct rig *rig = open_pair(state, 1);
	struct stream *stream = add_bulk(rig, 0, false);

	rig->round_ns = 20000;
	limit_rate(stream->qps[0], 10);
	rig_run(rig, RUN_NS);
	expect_near(stream, 10);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(small_urgent_message_overtakes_bulk_streams),
		RIG_TEST(rare_rounds_still_fill_the_link),
		RIG_TEST(limited_qp_keeps_its_rate_and_leaves_the_rest),
		RIG_TEST(limited_qp_makes_up_for_late_rounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
