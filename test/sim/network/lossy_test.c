/* SPDX-License-Identifier: BSD-3-Clause */
/* What one stream keeps of its goodput on a wire that loses or reorders. */
#include "network/rig.h"

#include <inttypes.h>

#define RUN_NS (4 * MS)

static double
goodput(void **state, bool reads, uint64_t seed, struct sim_faults faults)
{
	struct rig *rig = rig_open(state, seed, faults);
	struct host *near = rig_add_host(rig), *far = rig_add_host(rig);
	const struct stream *stream =
		rig_add_stream(rig, (struct stream_plan){ near, far, .reads = reads });

	rig_run(rig, RUN_NS);
	return stream_gbits(stream, RUN_NS);
}

static void
check_losses(void **state, bool reads)
{
	static const struct {
		double loss, least_share;
	} rows[] = { { 0.001, 0.9 }, { 0.01, 0.6 } };
	const double clean = goodput(state, reads, 0, (struct sim_faults){ 0 });

	print_message("no loss: %.1f Gbit/s\n", clean);
	assert_true(clean > 0.95 * LINK_GBITS);
	assert_int_equal(rig_counter(*state, "retransmits") + rig_counter(*state, "loss_probes"),
			 0);
	for (size_t i = 0; i < RTE_DIM(rows); i++)
		for (uint64_t seed = 1; seed <= SEEDS; seed++) {
			const struct sim_faults faults = { .loss = rows[i].loss };
			const double share = goodput(state, reads, seed, faults) / clean;
			const uint64_t lost = sim_wire_counts(((struct rig *)*state)->wire).lost;

			print_message("%.1f%% loss, seed %" PRIu64 ": %.3f of that; %" PRIu64
				      " frames lost, %" PRIu64 " probes\n",
				      100 * faults.loss, seed, share, lost,
				      rig_counter(*state, "loss_probes"));
			assert_true(lost);
			assert_true(share >= rows[i].least_share);
		}
}

static void
writes_keep_most_of_their_goodput_under_loss(void **state)
{
	check_losses(state, false);
}

static void
reads_keep_most_of_their_goodput_under_loss(void **state)
{
	check_losses(state, true);
}

static bool
lose_one(void *context, const struct link *from, const uint8_t *frame, uint32_t length)
{
	int *full_frames_left = context;

	(void)from, (void)frame;
	return length < 4096 || --*full_frames_left;
}

/* The steps take the lost packet through every part of a message, and of a READ's piece. */
static void
one_lost_packet_is_one_loss(void **state)
{
	for (int reads = 0; reads < 2; reads++)
		for (int nth = 160; nth < 192; nth += 3) {
			struct rig *rig = rig_open(state, 1, (struct sim_faults){ 0 });
			struct host *near = rig_add_host(rig), *far = rig_add_host(rig);
			int left = nth;

			sim_wire_set_tap(rig->wire, lose_one, &left);
			rig_add_stream(rig, (struct stream_plan){ near, far, .reads = reads });
			rig_run(rig, 200 * US);
			sim_wire_set_tap(rig->wire, NULL, NULL);
			assert_int_equal(rig_counter(rig, "implied_naks") +
						 rig_counter(rig, "rx_sequence_naks") +
						 rig_counter(rig, "loss_probes"),
					 1);
		}
}

static void
one_frame_in_ten_lost_causes_no_timeout(void **state)
{
	for (int reads = 0; reads < 2; reads++) {
		const double gbits = goodput(state, reads, 1, (struct sim_faults){ .loss = 0.1 });

		print_message("10%% loss: %.1f Gbit/s\n", gbits);
		assert_true(rig_counter(*state, "probed_losses"));
		assert_true(gbits > 0.03 * LINK_GBITS);
		assert_int_equal(rig_counter(*state, "timeouts"), 0);
	}
}

static void
mild_reordering_causes_no_resend(void **state)
{
	const struct sim_faults faults = { .reordering = 0.1, .max_hold_ns = 3000 };

	for (int reads = 0; reads < 2; reads++) {
		assert_true(goodput(state, reads, 1, faults) > 0.95 * LINK_GBITS);
		assert_true(rig_counter(*state, "held_packets") > 1000);
		assert_int_equal(rig_counter(*state, "retransmits"), 0);
	}
}

static void
wider_reordering_is_learnt(void **state)
{
	const struct sim_faults faults = { .reordering = 0.02, .max_hold_ns = 15000 };

	for (int reads = 0; reads < 2; reads++) {
		const double gbits = goodput(state, reads, 1, faults);

		print_message("reordered by up to 15 us: %.1f Gbit/s, %" PRIu64 " resent\n", gbits,
			      rig_counter(*state, "retransmits"));
		assert_true(gbits > 0.85 * LINK_GBITS);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(writes_keep_most_of_their_goodput_under_loss),
		RIG_TEST(reads_keep_most_of_their_goodput_under_loss),
		RIG_TEST(one_lost_packet_is_one_loss),
		RIG_TEST(one_frame_in_ten_lost_causes_no_timeout),
		RIG_TEST(mild_reordering_causes_no_resend),
		RIG_TEST(wider_reordering_is_learnt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
