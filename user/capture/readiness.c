// SPDX-License-Identifier: GPL-2.0-only
#include <libgen.h>
#include <limits.h>
#include <sys/utsname.h>

#include "capture/readiness.h"
#include "system/error.h"
#include "system/module_file.h"
#include "uapi/version.h"

static int privilege_refuse(const char *state)
{
	return error_missing(-EPERM,
			     "dperf.ko is %s, but only root can use it. Run this with sudo%s",
			     state, geteuid() ? "" : ", outside any container");
}

static int module_bring_in(void)
{
	char program[PATH_MAX] = "";
	struct utsname system;

	if (uname(&system))
		return error_errno("uname");
	if (module_file_is_installed(system.release))
		return process_is_privileged() ? module_file_load() : privilege_refuse("installed");
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		*program = 0;
	return module_file_diagnose(system.release, dirname(dirname(program)));
}

int module_require(struct module_info *info)
{
	struct module_info own = {};
	int err = module_file_is_loaded() ? 0 : module_bring_in();

	if (err)
		return err;
	info = info ?: &own;
	err = module_query(info);
	if (err == -ENOENT)
		return error_missing(err,
				     "dperf.ko is loaded, but does not answer in this network namespace. Run this outside the container");
	if (err)
		return err;
	if (info->abi != DPERF_ABI)
		return error_missing(-EPROTO,
				     "the loaded dperf.ko is version %s (interface %u), but this tool is %s (interface %u). Run 'sudo rmmod dperf', and load the module that came with the tool",
				     info->version, info->abi, DPERF_VERSION, DPERF_ABI);
	if (!info->same_clock)
		return error_missing(-ETIME, "the clock is not the kernel's: leave this %s",
				     "time namespace");
	return process_is_privileged() ? 0 : privilege_refuse("loaded");
}

int clock_require(const struct environment *environment)
{
	if (!strstr(environment->clock_source, "jiffies"))
		return 0;
	return error_missing(-ETIME,
			     "the clock source is %s, which stands still between timer ticks and cannot time a driver. Choose another in /sys/devices/system/clocksource/clocksource0, or boot without clocksource=; 'dmesg | grep -i clocksource' says why the kernel chose it",
			     environment->clock_source);
}
