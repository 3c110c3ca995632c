/* SPDX-License-Identifier: BSD-3-Clause */
/* Protection domains and XRC domains. */
#include "verbs/device.h"

#include <stdlib.h>
#include <uroce/srq.h>

struct uroce_pd *
uroce_alloc_pd(struct uroce_device *device)
{
	if (device_check_owner(device))
		return NULL;

	struct uroce_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return error_null(ENOMEM, "no memory for a protection domain");
	pd->device = device;
	device->users++;
	return pd;
}

int
uroce_dealloc_pd(struct uroce_pd *pd)
{
	if (device_check_owner(pd->device))
		return -EPERM;
	if (pd->users)
		return error_set(
			EBUSY,
			"the protection domain still has %u regions, QPs or other objects; free them first",
			pd->users);
	pd->device->users--;
	free(pd);
	return 0;
}

struct uroce_xrcd *
uroce_open_xrcd(struct uroce_device *device)
{
	if (device_check_owner(device))
		return NULL;

	struct uroce_xrcd *xrcd = calloc(1, sizeof(*xrcd));

	if (!xrcd || id_table_init(&xrcd->srqs)) {
		free(xrcd);
		return error_null(ENOMEM, "no memory for an XRC domain");
	}
	xrcd->device = device;
	device->users++;
	return xrcd;
}

int
uroce_close_xrcd(struct uroce_xrcd *xrcd)
{
	if (device_check_owner(xrcd->device))
		return -EPERM;
	if (xrcd->users)
		return error_set(EBUSY,
				 "the XRC domain still has %u SRQs and QPs; destroy them first",
				 xrcd->users);
	xrcd->device->users--;
	id_table_free(&xrcd->srqs);
	free(xrcd);
	return 0;
}
