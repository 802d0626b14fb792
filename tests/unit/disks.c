// SPDX-License-Identifier: GPL-2.0-only
#include "capture/meta.h"
#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/environment.h"
#include "system/error.h"
#include "system/guard.h"

#define IDE	"pci0/0000:00:01.1"
#define UNIT	IDE "/ata2/host1/target1:0:1/1:0:1:0"
#define SDA	UNIT "/block/sda"
#define VDA	"pci0/0000:00:04.0/virtio1/block/vda"
#define MD0	"virtual/block/md0"
#define DM0	"virtual/block/dm-0"

FIXTURE(disks) {
	struct disk_set set;
};

/* dm-0 lies on md0, and that on sda2 and vda. */
FIXTURE_SETUP(disks)
{
	tree_enter();
	tree_disk(SDA, "8:0", true);
	tree_partition(SDA, "sda1", "8:1", "1");
	tree_partition(SDA, "sda2", "8:2", "2");
	tree_link("sys/devices/" UNIT, "sys/devices/" SDA "/device");
	tree_file("QEMU HARDDISK   ", "sys/devices/" UNIT "/model");
	tree_file("none [mq-deadline] bfq", "sys/devices/" SDA "/queue/scheduler");
	tree_file("write back", "sys/devices/" SDA "/queue/write_cache");
	tree_file("XFER_UDMA_5", "sys/class/ata_device/dev2.1/xfer_mode");
	tree_file("32", "sys/devices/" IDE "/dma_mask_bits");
	tree_file("", "drivers/sd");
	tree_file("", "drivers/ata_piix");
	tree_link("drivers/sd", "sys/devices/" UNIT "/driver");
	tree_link("drivers/ata_piix", "sys/devices/" IDE "/driver");
	tree_disk(VDA, "254:0", true);
	tree_disk(MD0, "9:0", false);
	tree_file("raid0", "sys/devices/" MD0 "/md/level");
	tree_link("sys/devices/" SDA "/sda2", "sys/devices/" MD0 "/slaves/sda2");
	tree_link("sys/devices/" VDA, "sys/devices/" MD0 "/slaves/vda");
	tree_disk(DM0, "253:0", false);
	tree_file("CRYPT-LUKS2-0123", "sys/devices/" DM0 "/dm/uuid");
	tree_link("sys/devices/" MD0, "sys/devices/" DM0 "/slaves/md0");
}

FIXTURE_TEARDOWN(disks)
{
	tree_leave();
}

TEST_F(disks, a_partition_has_its_adapters_driver_and_mode)
{
	const struct disk *disk = self->set.at;

	ASSERT_EQ(0, disk_set_add(&self->set, "sda2", SCOPE_PARTITION));
	EXPECT_STREQ("sda", disk->whole);
	EXPECT_EQ(2, disk->partition);
	EXPECT_EQ(2048, disk->start_sector);
	EXPECT_EQ(makedev(8, 2), disk_device(disk));
	EXPECT_FALSE(disk->bio_based);
	EXPECT_STREQ("ata_piix", disk->driver);
	EXPECT_STREQ("QEMU HARDDISK", disk->model);
	EXPECT_STREQ("mq-deadline", disk->scheduler);
	EXPECT_STREQ("write back", disk->write_cache);
	EXPECT_STREQ("UDMA5", disk->transfer_mode);
}

TEST_F(disks, a_stack_comes_with_all_below_it_once)
{
	const struct disk *at = self->set.at;

	ASSERT_EQ(0, disk_set_add(&self->set, "dm-0", SCOPE_WHOLE));
	ASSERT_EQ(0, disk_set_add(&self->set, "sda1", SCOPE_WHOLE));
	ASSERT_EQ(4, self->set.count);
	EXPECT_STREQ("crypt", at[0].driver);
	EXPECT_EQ(0x2, at[0].below.bits[0]);
	EXPECT_STREQ("raid0", at[1].driver);
	EXPECT_TRUE(at[1].bio_based);
	EXPECT_EQ(0xc, at[1].below.bits[0]);
	EXPECT_STREQ("sda", at[2].name);
	EXPECT_EQ(0, at[2].partition);
	EXPECT_STREQ("vda", at[3].name);
}

TEST_F(disks, a_multipath_head_has_its_hidden_paths)
{
	tree_disk("virtual/nvme-subsys0/nvme0n1", "259:0", false);
	tree_disk("pci0/nvme0/nvme0c0n1", NULL, true);
	tree_disk("pci0/nvme1/nvme0c1n1", NULL, true);
	tree_disk("pci0/nvme1/nvme0c1n11", NULL, true);
	ASSERT_EQ(0, disk_set_add(&self->set, "nvme0n1", SCOPE_WHOLE));
	ASSERT_EQ(3, self->set.count);
	EXPECT_EQ(0x6, self->set.at[0].below.bits[0]);
	EXPECT_STREQ("nvme", self->set.at[0].driver);
	EXPECT_STREQ("nvme0n1", self->set.at[2].head);
}

TEST_F(disks, one_too_many_is_refused)
{
	for (int i = 0; i < DPERF_MAX_DISKS; i++) {
		char folder[32], number[16];

		snprintf(folder, sizeof(folder), "virtual/block/nullb%d", i);
		snprintf(number, sizeof(number), "250:%d", i);
		tree_disk(folder, number, true);
		ASSERT_EQ(0, disk_set_add(&self->set, basename(folder), SCOPE_WHOLE));
	}
	EXPECT_EQ(-E2BIG, disk_set_add(&self->set, "vda", SCOPE_WHOLE));
	EXPECT_NE(NULL, strstr(error_last()->text, "disks can be traced at once"));
	EXPECT_EQ(-ENODEV, disk_set_add(&self->set, "sdz", SCOPE_WHOLE));
}

/* /proc stands in: like each of these, it has no device number. */
TEST_F(disks, a_file_system_without_a_disk_says_why)
{
	static const char *const cases[][2] = {
		{ "tmpfs none", "memory" }, { "nfs4 server:/", "another machine" },
		{ "9p host", "another machine" }, { "fuse.thing thing", "does not say" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char line[128];

		snprintf(line, sizeof(line), "2 1 0:9 / /proc rw - %s rw", cases[i][0]);
		tree_file(line, "proc/self/mountinfo");
		EXPECT_EQ(-ENOTBLK, disk_set_add(&self->set, "/proc/self", SCOPE_WHOLE));
		EXPECT_NE(NULL, strstr(error_last()->text, cases[i][1]))
			TH_LOG("%s", error_last()->text);
	}
}

TEST_F(disks, bouncing_is_suspected_only_with_a_reason)
{
	ASSERT_EQ(0, disk_set_add(&self->set, "sda", SCOPE_WHOLE));
	tree_file("        spanned  1000\n  start_pfn:           4096", "proc/zoneinfo");
	EXPECT_EQ(NULL, disk_bounce_reason(self->set.at));
	tree_file("quiet swiotlb=1024,force", "proc/cmdline");
	EXPECT_NE(NULL, strstr(disk_bounce_reason(self->set.at), "swiotlb=force"));
	tree_file("swiotlb=1024 libata.force=noncq", "proc/cmdline");
	EXPECT_EQ(NULL, disk_bounce_reason(self->set.at));
	tree_file("        spanned  1000\n  start_pfn:           1048576", "proc/zoneinfo");
	EXPECT_NE(NULL, strstr(disk_bounce_reason(self->set.at), "cannot address"));
	tree_file("DMA-FQ", "sys/devices/" IDE "/iommu_group/type");
	ASSERT_EQ(0, disk_describe(self->set.at, "sda"));
	EXPECT_EQ(NULL, disk_bounce_reason(self->set.at));
}

TEST_F(disks, each_iommu_mode_is_told)
{
	static const char *const modes[][2] = {
		{ "identity", "passthrough" }, { "DMA-FQ", "lazy" }, { "DMA", "strict" },
	};
	struct disk disk;

	ASSERT_EQ(0, disk_describe(&disk, "md0"));
	EXPECT_EQ(IOMMU_UNKNOWN, disk.iommu);
	ASSERT_EQ(0, disk_describe(&disk, "sda"));
	EXPECT_EQ(IOMMU_OFF, disk.iommu);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		tree_file(modes[i][0], "sys/devices/" IDE "/iommu_group/type");
		ASSERT_EQ(0, disk_describe(&disk, "sda1"));
		EXPECT_STREQ(modes[i][1], iommu_mode_names[disk.iommu]);
	}
}

static void device_bind(const char *folder, const char *bus, const char *driver, const char *module)
{
	char to[PATH_MAX];

	tree_file("", "sys/bus/%s/drivers/%s/bind", bus, driver);
	tree_file("", "sys/module/%s/uevent", module);
	snprintf(to, sizeof(to), "sys/module/%s", module);
	tree_link(to, "sys/bus/%s/drivers/%s/module", bus, driver);
	snprintf(to, sizeof(to), "sys/bus/%s", bus);
	tree_link(to, "sys/devices/%s/subsystem", folder);
	snprintf(to, sizeof(to), "sys/bus/%s/drivers/%s", bus, driver);
	tree_link(to, "sys/devices/%s/driver", folder);
}

TEST_F(disks, a_usb_disks_controller_is_the_usb_host)
{
	struct disk disk;

	tree_disk("pci0/xhci/usb2/2-1/host3/3:0:0:0/block/sdb", "8:16", true);
	device_bind("pci0/xhci/usb2/2-1/host3/3:0:0:0", "scsi", "sd", "sd_mod");
	device_bind("pci0/xhci/usb2/2-1", "usb", "uas", "uas");
	device_bind("pci0/xhci/usb2", "usb", "usb", "usbcore");
	device_bind("pci0/xhci", "pci", "xhci_hcd", "xhci_pci");
	ASSERT_EQ(0, disk_describe(&disk, "sdb"));
	EXPECT_STREQ("uas", disk.driver);
	EXPECT_STREQ("xhci_hcd", disk.controller);
}

TEST_F(disks, a_card_has_its_hosts_driver_and_the_modules_behind_that)
{
	__cleanup(setup_free) struct setup setup = {};
	struct environment *environment = &setup.environment;

	tree_disk("pci0/bridge/sdhc/mmc0/card/block/mmcblk0", "179:0", true);
	device_bind("pci0/bridge/sdhc/mmc0/card", "mmc", "mmcblk", "mmc_block");
	device_bind("pci0/bridge/sdhc", "pci", "sdhci-pci", "sdhci_pci");
	device_bind("pci0/bridge", "pci", "pcieport", "pcieportdrv");
	tree_file("1.2", "sys/module/sdhci_pci/version");
	tree_link("sys/module/sdhci_pci", "sys/module/sdhci/holders/sdhci_pci");
	tree_file("96", "sys/module/sdhci/parameters/debug_quirks");
	tree_file("secret", "sys/module/sdhci/parameters/key");
	ASSERT_EQ(0, chmod("sys/module/sdhci/parameters/debug_quirks", 0444));
	ASSERT_EQ(0, chmod("sys/module/sdhci/parameters/key", 0400));
	tree_file("Mitigation: PTI", "sys/devices/system/cpu/vulnerabilities/meltdown");

	ASSERT_EQ(0, disk_set_add(&environment->disks, "mmcblk0", SCOPE_WHOLE));
	ASSERT_EQ(0, environment_read_settings(environment));
	EXPECT_STREQ("sdhci-pci", environment->disks.at[0].driver);
	EXPECT_STREQ("sdhci-pci", environment->disks.at[0].controller);
	EXPECT_EQ(3, environment->modules.count);
	EXPECT_STREQ("1.2", setting_find(&environment->modules, "sdhci_pci")->value);
	ASSERT_EQ(1, environment->parameters.count);
	EXPECT_STREQ("96", setting_find(&environment->parameters, "sdhci.debug_quirks")->value);
	EXPECT_STREQ("Mitigation: PTI", setting_find(&environment->mitigations, "meltdown")->value);
}

static const char *refusal(unsigned int high, unsigned int low)
{
	struct stat node = { .st_mode = S_IFBLK, .st_rdev = makedev(high, low) };

	return guard_check_unused("X", &node) == -EBUSY ? strchr(error_last()->text, ':') + 2 : "";
}

TEST_F(disks, a_device_in_use_is_refused_with_the_reason)
{
	EXPECT_STREQ("", refusal(8, 0));
	tree_file("2 1 8:1 / /my\\040data rw - ext4 /nowhere rw", "proc/self/mountinfo");
	EXPECT_STREQ("it is mounted on /my data", refusal(8, 1));
	EXPECT_STREQ("its partition sda1 is mounted on /my data", refusal(8, 0));
	EXPECT_STREQ("", refusal(8, 2));
	tree_link("sys/devices/" MD0, "sys/devices/" VDA "/holders/md0");
	EXPECT_STREQ("it is a member of md0", refusal(254, 0));
	EXPECT_NE(NULL, strstr(refusal(99, 0), "sysfs does not list it"));
}

TEST_F(disks, a_file_in_use_is_refused_by_any_name)
{
	char path[PATH_MAX], line[2 * PATH_MAX];

	tree_file("precious", "image");
	ASSERT_NE(NULL, realpath("image", path));
	ASSERT_EQ(0, link("image", "alias"));
	snprintf(line, sizeof(line), "Filename\tType\tSize\tUsed\tPriority\n%s file 4 0 -2", path);
	tree_file(line, "proc/swaps");
	EXPECT_EQ(-EBUSY, guard_open("alias", true));
	EXPECT_NE(NULL, strstr(error_last()->text, "swap"));

	ASSERT_EQ(0, unlink("proc/swaps"));
	tree_disk("virtual/block/loop3", "7:3", true);
	tree_file(path, "sys/devices/virtual/block/loop3/loop/backing_file");
	EXPECT_EQ(-EBUSY, guard_open("alias", true));
	EXPECT_NE(NULL, strstr(error_last()->text, "loop3"));
	EXPECT_STREQ("precious\n", tree_read("image"));
}

TEST_F(disks, the_environment_lists_enabled_idle_states)
{
	struct environment environment = {};

	tree_file("model\t: 6\nmodel name\t: Some CPU\ncpu MHz\t\t: 2400.500", "proc/cpuinfo");
	tree_file("POLL", "sys/devices/system/cpu/cpu0/cpuidle/state0/name");
	tree_file("C1", "sys/devices/system/cpu/cpu0/cpuidle/state1/name");
	tree_file("C6", "sys/devices/system/cpu/cpu0/cpuidle/state2/name");
	tree_file("1", "sys/devices/system/cpu/cpu0/cpuidle/state2/disable");
	environment_read(&environment);
	EXPECT_STREQ("Some CPU", environment.cpu);
	EXPECT_EQ(2400500000, environment.cpu_hz);
	EXPECT_STREQ("POLL C1", environment.idle_states);
	EXPECT_STREQ("", environment.governor);
}

TEST_HARNESS_MAIN
