// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "system/environment.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

#define CPU0 "/sys/devices/system/cpu/cpu0"

/* The nominal rate where it is known, since the current one changes from moment to moment. */
static u64 cpu_hz_read(void)
{
	u64 khz = sysfs_number(CPU0 "/cpufreq/base_frequency") ?:
		  sysfs_number(CPU0 "/cpufreq/cpuinfo_max_freq");
	char mhz[32];

	if (khz)
		return khz * 1000;
	sysfs_field(mhz, sizeof(mhz), "/proc/cpuinfo", "cpu MHz");
	return strtod(mhz, NULL) * 1e6;
}

static void idle_states_read(char *text, size_t size)
{
	SYSFS_LIST(states);

	*text = 0;
	sysfs_list(&states, CPU0 "/cpuidle/state*");
	sysfs_for_each(state, &states) {
		char name[32];

		if (!sysfs_number("%s/disable", state) &&
		    sysfs_text(name, sizeof(name), "%s/name", state))
			string_append(text, size, " ", name);
	}
	if (!*text)
		sysfs_text(text, size, "/sys/devices/system/cpu/cpuidle/current_driver");
}

#if defined(__x86_64__) || defined(__i386__)
static void hypervisor_read(char *text, size_t size)
{
	static const char *const known[][2] = {
		{ "KVMKVMKVM", "kvm" }, { "TCGTCGTCGTCG", "qemu-tcg" },
		{ "VMwareVMware", "vmware" },
		{ "Microsoft Hv", "hyper-v" }, { "XenVMMXenVMM", "xen" },
		{ "VBoxVBoxVBox", "virtualbox" },
	};
	unsigned int words[4] = {}, eax;

	__cpuid(1, eax, words[0], words[1], words[2]);
	if (!(words[1] >> 31)) {
		string_copy(text, size, "none");
		return;
	}
	__cpuid(0x40000000, eax, words[0], words[1], words[2]);
	string_copy(text, size, (char *)words);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(text, known[i][0]))
			string_copy(text, size, known[i][1]);
}
#else
static void hypervisor_read(char *text, size_t size)
{
	char vendor[64];

	if (sysfs_text(text, size, "/sys/hypervisor/type"))
		return;
	sysfs_text(vendor, sizeof(vendor), "/sys/class/dmi/id/sys_vendor");
	if (!strcmp(vendor, "QEMU"))
		string_copy(text, size, "qemu");
}
#endif

void environment_read(struct environment *environment)
{
	const size_t size = ENVIRONMENT_TEXT_MAX;
	struct utsname system;

	if (!uname(&system)) {
		string_copy(environment->kernel, size, system.release);
		string_copy(environment->architecture, size, system.machine);
	}
	sysfs_field(environment->cpu, size, "/proc/cpuinfo", "model name");
	/* arm64 has no such line. A board's device tree names the core, and a server numbers it. */
	if (!*environment->cpu &&
	    !sysfs_text(environment->cpu, size, CPU0 "/of_node/compatible"))
		sysfs_text(environment->cpu, size, CPU0 "/regs/identification/midr_el1");
	environment->cpus = max(sysconf(_SC_NPROCESSORS_ONLN), 0L);
	environment->cpu_hz = cpu_hz_read();
	sysfs_text(environment->governor, size, CPU0 "/cpufreq/scaling_governor");
	idle_states_read(environment->idle_states, size);
	sysfs_text(environment->clock_source, size,
		   "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	hypervisor_read(environment->virtualisation, size);
	environment->page_bytes = sysconf(_SC_PAGESIZE);
	sysfs_choice(environment->huge_pages, size, "/sys/kernel/mm/transparent_hugepage/enabled");
}

int idle_states_forbid(void)
{
	int fd = open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC);
	const s32 latency_us = 0;
	int err = errno;

	if (fd < 0)
		return error_missing(-err, "--no-idle needs /dev/cpu_dma_latency%s: %s",
				     err == EACCES ? ", and so root" : "", strerror(err));
	if (write(fd, &latency_us, sizeof(latency_us)) == sizeof(latency_us))
		return fd;
	err = error_errno("--no-idle: cannot write to /dev/cpu_dma_latency");
	close(fd);
	return err;
}
