/* SPDX-License-Identifier: BSD-3-Clause */
/* Two functions of today, and one of the future for each way to fail. */
#ifndef UROCE_TEST_FUTURE_LIBRARY_H
#define UROCE_TEST_FUTURE_LIBRARY_H

#define FUTURE_CALLS(X) \
	X(void **, ibv_get_device_list) \
	X(void *, ibv_open_device) \
	X(void *, ibv_create_novelty) \
	X(int, ibv_export_novelty_fd) \
	X(const char *, ibv_novelty_str) \
	X(int, ibv_query_novelty) \
	X(int, rdma_create_novelty)

#define DECLARE(type, name) type name(void *object);
FUTURE_CALLS(DECLARE)

#endif
