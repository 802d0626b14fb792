// SPDX-License-Identifier: GPL-2.0-only
#include "compat.h"

#include <linux/module.h>

#include "device.h"
#include "netlink.h"
#include "uapi/version.h"

static int __init dperf_init(void)
{
	int err;

	err = dperf_device_register();
	if (err)
		return err;

	err = dperf_netlink_register();
	if (err)
		dperf_device_unregister();
	return err;
}

static void __exit dperf_exit(void)
{
	dperf_netlink_unregister();
	dperf_device_unregister();
}

module_init(dperf_init);
module_exit(dperf_exit);

MODULE_DESCRIPTION("Tells driver time from disk time for every block request");
MODULE_LICENSE("GPL");
MODULE_VERSION(DPERF_VERSION);
