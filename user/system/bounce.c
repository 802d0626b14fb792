// SPDX-License-Identifier: GPL-2.0-only
/* How a disk's transfers reach memory: directly, through an IOMMU, or copied by swiotlb. */
#include <inttypes.h>
#include <string.h>

#include "system/disk.h"
#include "system/sysfs.h"

#define VIRTIO_F_ACCESS_PLATFORM 33

const char *const iommu_mode_names[] = { NULL, "off", "passthrough", "lazy", "strict" };

static u64 memory_top(void)
{
	__autofclose FILE *file = sysfs_open("/proc/zoneinfo");
	u64 spanned = 0, start, top = 0;
	char line[256];

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, " spanned %" SCNu64, &spanned) != 1 &&
		    sscanf(line, " start_pfn: %" SCNu64, &start) == 1)
			top = max(top, start + spanned);
	return top * sysconf(_SC_PAGESIZE);
}

/* A virtio device uses physical addresses, and so no bounce buffer, unless it says otherwise. */
static bool bypasses_mapping(const char *folder)
{
	char path[PATH_MAX], features[256];

	strcpy(path, folder);
	if (!strstr(path, "/virtio") || !sysfs_climb(path, "features"))
		return false;
	sysfs_text(features, sizeof(features), "%s/features", path);
	return strlen(features) <= VIRTIO_F_ACCESS_PLATFORM ||
	       features[VIRTIO_F_ACCESS_PLATFORM] != '1';
}

enum iommu_mode disk_iommu_mode(const char *folder)
{
	char path[PATH_MAX], type[32];

	strcpy(path, folder);
	if (!sysfs_climb(path, "iommu_group"))
		return strstr(folder, "/devices/virtual/") ? IOMMU_UNKNOWN : IOMMU_OFF;
	sysfs_text(type, sizeof(type), "%s/iommu_group/type", path);
	if (!strcmp(type, "identity") || bypasses_mapping(folder))
		return IOMMU_PASSTHROUGH;
	if (!strcmp(type, "DMA-FQ"))
		return IOMMU_LAZY;
	return strcmp(type, "DMA") ? IOMMU_UNKNOWN : IOMMU_STRICT;
}

/* No file says so, but several together do. */
const char *disk_bounce_reason(const struct disk *disk)
{
	char path[PATH_MAX], text[PATH_MAX];
	char *option;
	u64 bits;

	if (!strncmp(disk->transfer_mode, "PIO", 3) || disk->iommu >= IOMMU_LAZY ||
	    !sysfs_resolve(path, SYSFS_BLOCK "%s", disk->whole) || bypasses_mapping(path) ||
	    !sysfs_climb(path, "dma_mask_bits"))
		return NULL;

	sysfs_text(text, sizeof(text), "/proc/cmdline");
	option = strstr(text, "swiotlb=");
	option = option ? strsep(&option, " ") : "";
	if (strstr(option, "noforce"))
		return NULL;
	if (strstr(option, "force"))
		return "the kernel was booted with swiotlb=force";
	sysfs_field(text, sizeof(text), "/proc/cpuinfo", "flags");
	if (strstr(text, "tdx_guest") || (strstr(text, " hypervisor") && strstr(text, " sev")))
		return "this guest's memory is encrypted";
	bits = sysfs_number("%s/dma_mask_bits", path);
	if (bits && bits < 64 && memory_top() > 1ULL << bits)
		return "its controller cannot address all of memory, and no IOMMU maps for it";
	return NULL;
}
