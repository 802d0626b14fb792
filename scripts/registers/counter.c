// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: lab-registers DISK...
 *
 * The lab's $DPERF_REGISTER_COUNTER: see dperf-probe(8). It answers each line of input with the
 * accesses to those disks' controllers since the line before.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "table.h"

#define PCI_BARS		6
#define IORESOURCE_IO		0x100
#define PCI_CLASS_IDE		0x0101
#define IDE_BUS_MASTER_BAR	4
#define IVSHMEM_VENDOR		0x1af4
#define IVSHMEM_DEVICE		0x1110
#define MAX_RANGES		1024

static struct range {
	uint64_t start, bytes;
} ranges[MAX_RANGES];
static size_t nr_ranges;

static FILE *file_open(const char *folder, const char *name, const char *mode)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return fopen(path, mode);
}

/* -1 if there is no such file. */
static long number_read(const char *folder, const char *name)
{
	FILE *file = file_open(folder, name, "r");
	long number;

	if (!file)
		return -1;
	if (fscanf(file, "%li", &number) != 1)
		number = -1;
	fclose(file);
	return number;
}

static const struct table *table_map(void)
{
	glob_t devices;

	if (glob("/sys/bus/pci/devices/*", 0, NULL, &devices))
		errx(1, "there is no PCI bus");
	for (char **device = devices.gl_pathv; *device; device++) {
		FILE *enable, *memory;
		void *table;

		if (number_read(*device, "vendor") != IVSHMEM_VENDOR ||
		    number_read(*device, "device") != IVSHMEM_DEVICE)
			continue;
		enable = file_open(*device, "enable", "w");
		memory = file_open(*device, "resource2", "r");
		if (!enable || fputs("1", enable) < 0 || fclose(enable) || !memory)
			err(1, "cannot open %s", *device);
		table = mmap(NULL, TABLE_BYTES, PROT_READ, MAP_SHARED, fileno(memory), 0);
		if (table == MAP_FAILED)
			err(1, "cannot map %s", *device);
		fclose(memory);
		return table;
	}
	errx(1, "this guest was started without --count-registers");
}

/* An IDE channel is a controller of its own, with two BARs and half of the bus master's. */
static struct range channel_part(struct range range, int bar, long channel)
{
	if (bar == IDE_BUS_MASTER_BAR)
		return (struct range) { range.start + channel * range.bytes / 2, range.bytes / 2 };
	return bar / 2 == channel ? range : (struct range) {};
}

static void device_add(const char *folder, FILE *resources, long port_number)
{
	bool is_ide = number_read(folder, "class") >> 8 == PCI_CLASS_IDE && port_number > 0;
	uint64_t start, end, flags;

	for (int bar = 0; bar < PCI_BARS; bar++) {
		struct range range;

		if (fscanf(resources, "%" SCNx64 " %" SCNx64 " %" SCNx64, &start, &end, &flags) != 3)
			errx(1, "cannot read the resources of %s", folder);
		if (!flags)
			continue;
		if (nr_ranges == MAX_RANGES)
			errx(1, "too many disks");
		range = (struct range) { flags & IORESOURCE_IO ? SITE_PORT | start : start,
					 end - start + 1 };
		ranges[nr_ranges++] = is_ide ? channel_part(range, bar, port_number - 1) : range;
	}
}

/* The controller is the nearest PCI device above the disk. Returns whether there is one. */
static bool controller_add(const char *disk)
{
	char link[PATH_MAX], folder[PATH_MAX];
	long port_number = -1;

	snprintf(link, sizeof(link), "/sys/class/block/%s", disk);
	if (!realpath(link, folder))
		err(1, "%s", link);
	for (char *slash; (slash = strrchr(folder, '/')); *slash = 0) {
		FILE *resources = file_open(folder, "resource", "r");

		if (resources) {
			device_add(folder, resources, port_number);
			fclose(resources);
			return true;
		}
		snprintf(link, sizeof(link), "ata_port%s/port_no", slash);
		if (port_number < 0)
			port_number = number_read(folder, link);
	}
	return false;
}

static bool is_wanted(uint64_t address)
{
	for (size_t i = 0; i < nr_ranges; i++)
		if (address - ranges[i].start < ranges[i].bytes)
			return true;
	return false;
}

static void changes_print(const struct table *table)
{
	static struct { uint64_t reads, writes; } told[TABLE_MAX_SITES];
	uint64_t count = __atomic_load_n(&table->count, __ATOMIC_ACQUIRE);

	if (__atomic_load_n(&table->overflowed, __ATOMIC_RELAXED))
		errx(1, "the kernel has used registers in more than %u ways", TABLE_MAX_SITES);
	/* An answer with no line would say that these disks cannot be counted. */
	puts("0 0");
	for (size_t i = 0; i < count; i++) {
		const struct site *site = &table->sites[i];
		uint64_t reads = __atomic_load_n(&site->reads, __ATOMIC_RELAXED) - told[i].reads;
		uint64_t writes = __atomic_load_n(&site->writes, __ATOMIC_RELAXED) - told[i].writes;

		if (!(reads | writes) || !is_wanted(site->address))
			continue;
		printf("%" PRIu64 " %" PRIu64 " %" PRIx64 " %" PRIx64 "\n", reads, writes, site->pc,
		       site->caller);
		told[i].reads += reads;
		told[i].writes += writes;
	}
}

int main(int argc, char **argv)
{
	const struct table *table = table_map();
	bool countable = true;
	char line[64];

	for (int i = 1; i < argc; i++)
		countable &= controller_add(argv[i]);
	while (fgets(line, sizeof(line), stdin)) {
		if (countable)
			changes_print(table);
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}
