// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "system/disk.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

#define EXTENDED_MAJOR 259

bool disk_name_of(char name[DISK_NAME_MAX], dev_t device)
{
	return sysfs_link_name(name, DISK_NAME_MAX, "/sys/dev/block/%u:%u", major(device),
			       minor(device));
}

static dev_t device_of(const char *name)
{
	unsigned int high, low;
	char text[32];

	sysfs_text(text, sizeof(text), SYSFS_BLOCK "%s/dev", name);
	return sscanf(text, "%u:%u", &high, &low) == 2 ? makedev(high, low) : 0;
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcmp(word, *words))
		words++;
	return *words;
}

/*
 * "sd" serves every SCSI disk, and "mmcblk" every card. The driver that costs the
 * time is further up. The controller is the first device that is not on a bus of
 * peripherals: above usb-storage, for one, that is the USB host.
 */
static bool hardware_driver_find(struct disk *disk, const char *folder)
{
	static const char *const generic_drivers[] = { "sd", "sr", "mmcblk", NULL };
	static const char *const peripheral_buses[] = { "scsi", "mmc", "memstick", "usb", NULL };
	char path[PATH_MAX], driver[DISK_TEXT_MAX], bus[DISK_TEXT_MAX];

	strcpy(path, folder);
	for (; !*disk->controller && sysfs_climb(path, "driver"); *strrchr(path, '/') = 0) {
		sysfs_link_name(driver, sizeof(driver), "%s/driver", path);
		sysfs_link_name(bus, sizeof(bus), "%s/subsystem", path);
		if (is_one_of(driver, generic_drivers))
			continue;
		if (!*disk->driver)
			strcpy(disk->driver, driver);
		if (!is_one_of(bus, peripheral_buses))
			strcpy(disk->controller, driver);
	}
	return *disk->driver;
}

/* Only its table says what a mapped device does, but the usual tools mark its UUID. */
static const char *mapper_kind(const char *name)
{
	char uuid[16];

	sysfs_text(uuid, sizeof(uuid), SYSFS_BLOCK "%s/dm/uuid", name);
	if (!strncmp(uuid, "CRYPT-", 6))
		return "crypt";
	if (!strncmp(uuid, "LVM-", 4))
		return "lvm";
	return strncmp(uuid, "mpath-", 6) ? "dm" : "multipath";
}

static bool major_owner_find(struct disk *disk)
{
	__autofclose FILE *file = sysfs_open("/proc/devices");
	bool among_block_devices = false;
	unsigned int number;
	char line[128];

	while (file && disk->major != EXTENDED_MAJOR && fgets(line, sizeof(line), file)) {
		among_block_devices |= !strncmp(line, "Block", 5);
		if (among_block_devices && sscanf(line, "%u %63s", &number, disk->driver) == 2 &&
		    number == disk->major)
			return true;
	}
	return false;
}

static void driver_find(struct disk *disk, const char *folder)
{
	if (hardware_driver_find(disk, folder) ||
	    sysfs_text(disk->driver, sizeof(disk->driver), "%s/md/level", folder))
		return;
	if (sysfs_exists("%s/dm", folder)) {
		strcpy(disk->driver, mapper_kind(disk->whole));
		return;
	}
	if (!major_owner_find(disk))
		snprintf(disk->driver, sizeof(disk->driver), "%.*s",
			 (int)strcspn(disk->whole, "0123456789"), disk->whole);
	if (!strcmp(disk->driver, "nullb"))
		strcpy(disk->driver, "null_blk");
}

/* From .../ata2/host1/target1:0:1/... to device 2.1, and from its "XFER_PIO_4" to "PIO4". */
static void transfer_mode_find(struct disk *disk, const char *folder)
{
	const char *target = strstr(folder, "/target");
	const char *ata = strstr(folder, "/ata");
	char *to = disk->transfer_mode;
	unsigned int port, unit;
	char mode[DISK_TEXT_MAX];

	if (!ata || !target || sscanf(ata, "/ata%u", &port) != 1 ||
	    sscanf(target, "/target%*u:%*u:%u", &unit) != 1)
		return;
	sysfs_text(mode, sizeof(mode), "/sys/class/ata_device/dev%u.%u/xfer_mode", port, unit);
	if (strncmp(mode, "XFER_", 5))
		return;
	for (const char *from = mode + 5; *from && *from != ','; from++)
		if (*from != '_')
			*to++ = *from;
}

int disk_describe(struct disk *disk, const char *name)
{
	unsigned int subsystem, namespace;
	char folder[PATH_MAX];
	dev_t device;

	*disk = (struct disk){};
	if (strlen(name) >= DISK_NAME_MAX || !sysfs_exists(SYSFS_BLOCK "%s/size", name) ||
	    !sysfs_resolve(folder, SYSFS_BLOCK "%s", name))
		return error_set(-ENODEV, "there is no disk %s", name);

	strcpy(disk->name, name);
	disk->inode = sysfs_inode("%s", folder);
	device = device_of(name);
	disk->major = major(device);
	disk->minor = minor(device);
	disk->sectors = sysfs_number("%s/size", folder);
	disk->partition = sysfs_number("%s/partition", folder);
	if (disk->partition) {
		disk->start_sector = sysfs_number("%s/start", folder);
		*strrchr(folder, '/') = 0;
	}
	string_copy(disk->whole, sizeof(disk->whole), basename(folder));
	if (sscanf(name, "nvme%uc%*un%u", &subsystem, &namespace) == 2)
		snprintf(disk->head, sizeof(disk->head), "nvme%un%u", subsystem, namespace);

	disk->sector_bytes = sysfs_number("%s/queue/logical_block_size", folder);
	disk->max_segment_bytes = sysfs_number("%s/queue/max_segment_size", folder);
	disk->rotational = sysfs_number("%s/queue/rotational", folder);
	disk->bio_based = !sysfs_exists("%s/mq", folder);
	if (!disk->bio_based)
		sysfs_choice(disk->scheduler, sizeof(disk->scheduler), "%s/queue/scheduler",
			     folder);
	sysfs_text(disk->write_cache, sizeof(disk->write_cache), "%s/queue/write_cache", folder);
	if (!sysfs_text(disk->model, sizeof(disk->model), "%s/device/model", folder))
		sysfs_text(disk->model, sizeof(disk->model), "%s/dm/name", folder);
	driver_find(disk, folder);
	transfer_mode_find(disk, folder);
	disk->iommu = disk_iommu_mode(folder);
	return 0;
}

bool disk_is_present(const struct disk *disk)
{
	return sysfs_inode(SYSFS_BLOCK "%s", disk->name) == disk->inode;
}

int disk_open(const struct disk *disk)
{
	const char *name = *disk->head ? disk->head : disk->name;
	char path[sizeof("/dev/") + DISK_NAME_MAX];
	struct stat node;
	int fd;

	/* A name in sysfs has '!' where the node's path has '/'. */
	snprintf(path, sizeof(path), "/dev/%s", name);
	for (char *mark; (mark = strchr(path, '!'));)
		*mark = '/';
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return error_errno("cannot open %s", path);
	if (fstat(fd, &node) || !S_ISBLK(node.st_mode) || node.st_rdev != device_of(name)) {
		close(fd);
		return error_set(-ENODEV, "%s is not the disk that the kernel calls %s", path,
				 name);
	}
	return fd;
}
