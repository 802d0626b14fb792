// SPDX-License-Identifier: GPL-2.0-only
#include "capture/readiness.h"
#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/error.h"

static u32 loaded_abi;

/* Stands in for the module, since no build of this tree has another interface. */
int module_query(struct module_info *info)
{
	*info = (struct module_info){ .abi = loaded_abi, .version = "0.9", .same_clock = true };
	return 0;
}

TEST(a_module_with_another_interface_is_refused)
{
	tree_enter();
	tree_file("live", "sys/module/dperf/initstate");
	tree_file("CapEff:\t000001ffffffffff", "proc/self/status");

	loaded_abi = DPERF_ABI;
	EXPECT_EQ(0, module_require(NULL));
	loaded_abi = DPERF_ABI + 1;
	EXPECT_EQ(-EPROTO, module_require(NULL));
	EXPECT_EQ(EXIT_MISSING, error_last()->exit_code);
	EXPECT_NE(NULL, strstr(error_last()->text, "version 0.9"));
	EXPECT_NE(NULL, strstr(error_last()->text, "rmmod"));
	tree_leave();
}

TEST_HARNESS_MAIN
