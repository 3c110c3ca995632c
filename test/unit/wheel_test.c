/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/wheel.h"
#include "unit.h"

#include <rte_common.h>
#include <stdlib.h>

#define LONGEST_NS (UINT64_C(1) << 44)
#define UNSET UINT64_MAX

enum {
	ALARMS = 200,
	STEPS = 20000
};

static struct wheel wheel;
static struct alarm {
	struct timer timer;
	uint64_t deadline_ns;
} alarms[ALARMS];
static uint64_t now_ns;
static unsigned int fired;
static unsigned short seed[3] = { 1, 2, 3 };

/* Of any order of magnitude from a nanosecond to hours. */
static uint64_t
random_delay_ns(void)
{
	return (uint64_t)(erand48(seed) * (double)(LONGEST_NS >> nrand48(seed) % 45)) + 1;
}

static void
set_or_cancel_one(void)
{
	struct alarm *alarm = &alarms[nrand48(seed) % ALARMS];

	alarm->deadline_ns = nrand48(seed) % 4 ? now_ns + random_delay_ns() : UNSET;
	if (alarm->deadline_ns == UNSET)
		wheel_cancel(&wheel, &alarm->timer);
	else
		wheel_set(&wheel, &alarm->timer, alarm->deadline_ns);
}

static void
ring(struct timer *timer)
{
	struct alarm *alarm = container_of(timer, struct alarm, timer);

	assert_true(alarm->deadline_ns <= now_ns);
	alarm->deadline_ns = UNSET;
	fired++;
	set_or_cancel_one();
}

static uint64_t
deadline_of(struct timer *timer)
{
	return timer->deadline_ns;
}

static void
timers_fire_once_and_on_time(UNUSED void **state)
{
	for (int i = 0; i < ALARMS; i++)
		alarms[i].deadline_ns = UNSET;
	for (int step = 0; step < STEPS; step++) {
		set_or_cancel_one();
		if (step % 2 && wheel.count)
			now_ns = wheel_due_ns(&wheel);
		else
			now_ns += random_delay_ns() / (step % 100 ? 256 : 1);
		wheel_expire(&wheel, now_ns, ring);
		assert_true(wheel_due_ns(&wheel) > now_ns);

		uint64_t least_ns = UNSET;

		for (int i = 0; i < ALARMS; i++)
			least_ns = RTE_MIN(least_ns, alarms[i].deadline_ns);
		assert_true(wheel_due_ns(&wheel) <= least_ns);
		assert_int_equal(wheel_least_ns(&wheel, deadline_of), least_ns);
	}
	assert_true(fired > STEPS / 4);
	for (int i = 0; i < ALARMS; i++)
		wheel_cancel(&wheel, &alarms[i].timer);
	assert_int_equal(wheel_due_ns(&wheel), UINT64_MAX);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_once_and_on_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
