/* SPDX-License-Identifier: BSD-3-Clause */
/* A verbs program with an EAL of its own, as SPDK is. Its first argument says when it closes. */
#include "verbs_rig.h"

#include <rte_eal.h>
#include <string.h>

int
main(int argc, char **argv)
{
	const char *when = argv[1];

	assert_true(rte_eal_init(argc - 1, argv + 1) >= 0);
	rig_setup(NULL);
	if (!strcmp(when, "before"))
		assert_int_equal(rig_teardown(NULL), 0);
	assert_int_equal(rte_eal_cleanup(), 0);
	if (!strcmp(when, "before"))
		return 0;
	/* Within the device, packets need no link. */
	post_signaled(&left, left.qp, write_with(right.mr->rkey));
	await_completion(left.cq, IBV_WC_SUCCESS);
	return strcmp(when, "after") ? 0 : rig_teardown(NULL);
}
