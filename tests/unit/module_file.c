// SPDX-License-Identifier: GPL-2.0-only
#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/error.h"
#include "system/module_file.h"

FIXTURE(module) {};

FIXTURE_SETUP(module)
{
	tree_enter();
}

FIXTURE_TEARDOWN(module)
{
	tree_leave();
}

static bool diagnosis_says(const char *reason, const char *cure)
{
	return module_file_diagnose("6.12.1", "tree") < 0 &&
	       error_last()->exit_code == EXIT_MISSING && strstr(error_last()->text, reason) &&
	       strstr(error_last()->text, cure);
}

TEST_F(module, each_reason_has_its_own_cure)
{
	EXPECT_TRUE(diagnosis_says("not built", "make module"));

	tree_file("kernel/a.ko:\nupdates/dkms/dperf.ko.xz:", "lib/modules/6.1.9/modules.dep");
	tree_file("kernel/not-dperf.ko: dperf.ko", "lib/modules/6.12.1/modules.dep");
	EXPECT_TRUE(module_file_is_installed("6.1.9"));
	EXPECT_FALSE(module_file_is_installed("6.12.1"));
	EXPECT_TRUE(diagnosis_says("installed for Linux 6.1.9", "dkms"));

	tree_file("vermagic=6.12.10 SMP", "tree/kmod/dperf.ko");
	EXPECT_TRUE(diagnosis_says("built for Linux 6.12.10", "make module"));

	tree_file("vermagic=6.12.1 SMP", "tree/kmod/dperf.ko");
	tree_file("[none] integrity", "sys/kernel/security/lockdown");
	EXPECT_TRUE(diagnosis_says("not loaded", "insmod tree/kmod/dperf.ko"));

	tree_file("none [integrity]", "sys/kernel/security/lockdown");
	EXPECT_TRUE(diagnosis_says("not signed", "mokutil"));

	tree_file("vermagic=6.12.1 SMP ~Module signature appended~", "tree/kmod/dperf.ko");
	EXPECT_TRUE(diagnosis_says("not loaded", "insmod"));
}

TEST_F(module, root_of_a_user_namespace_is_not_privileged)
{
	tree_file("CapEff:\t000001ffffffffff", "proc/self/status");
	tree_file("         0          0 4294967295", "proc/self/uid_map");
	EXPECT_TRUE(process_is_privileged());
	tree_file("         0       1000          1", "proc/self/uid_map");
	EXPECT_FALSE(process_is_privileged());
}

TEST_HARNESS_MAIN
