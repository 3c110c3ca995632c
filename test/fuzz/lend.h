/* SPDX-License-Identifier: BSD-3-Clause */
/* Apart from the rig, because the library's headers and the fixture's cannot meet. */
#ifndef TEST_FUZZ_LEND_H
#define TEST_FUZZ_LEND_H

struct uroce_device;

/* Has the device sort frames as on a borrowed port. The application's share is thrown away. */
void lend_port(struct uroce_device *device);

#endif
