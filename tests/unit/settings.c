// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's arguments and the queues' settings, as a capture records them. */
#include <kselftest_harness.h>
#include <sys/stat.h>

#include "capture/meta.h"
#include "support/tree.h"

#define QUEUE "sys/devices/virtual/block/nullb0/queue/"

FIXTURE(machine) {
	struct setup setup;
};

FIXTURE_SETUP(machine)
{
	tree_enter();
	self->setup = (struct setup){};
}

FIXTURE_TEARDOWN(machine)
{
	setup_free(&self->setup);
	tree_leave();
}

static const char *value_of(const struct settings *settings, const char *name)
{
	const struct setting *setting = setting_find(settings, name);

	return setting ? setting->value : "missing";
}

TEST_F(machine, arguments_are_kept_but_for_what_may_be_private)
{
	const struct settings *arguments = &self->setup.environment.kernel_arguments;
	__autofree char *saved = NULL;

	tree_file("quiet  isolcpus=1,3 console=tty0 console=ttyS0 rd.iscsi.password=hunter2 netroot=iscsi:bob:hunter2@host dyndbg=\"file hunter2 +p\" -- hunter2",
		  "proc/cmdline");
	ASSERT_EQ(0, environment_read_settings(&self->setup.environment));
	EXPECT_EQ(6, arguments->count);
	EXPECT_STREQ("given", value_of(arguments, "quiet"));
	EXPECT_STREQ("1,3", value_of(arguments, "isolcpus"));
	EXPECT_STREQ("tty0 + ttyS0", value_of(arguments, "console"));
	EXPECT_NE(NULL, strstr(value_of(arguments, "netroot"), "checksum"));
	saved = setup_encode(&self->setup);
	EXPECT_EQ(NULL, strstr(saved, "hunter2"));
}

TEST_F(machine, what_can_be_set_in_a_queue_is_kept)
{
	struct environment *environment = &self->setup.environment;

	tree_disk("virtual/block/nullb0", "250:0", true);
	tree_file("2000", QUEUE "wbt_lat_usec");
	tree_file("8", QUEUE "iosched/slice_idle");
	tree_file("128", QUEUE "max_segments");
	ASSERT_EQ(0, chmod(QUEUE "wbt_lat_usec", 0644) ?: chmod(QUEUE "iosched/slice_idle", 0644) ?:
		     chmod(QUEUE "max_segments", 0444));
	ASSERT_EQ(0, disk_set_add(&environment->disks, "nullb0", SCOPE_WHOLE));
	ASSERT_EQ(0, environment_read_settings(environment));
	EXPECT_STREQ("2000", value_of(&environment->queue_settings, "wbt_lat_usec"));
	EXPECT_STREQ("8", value_of(&environment->queue_settings, "iosched/slice_idle"));
	EXPECT_STREQ("missing", value_of(&environment->queue_settings, "max_segments"));
}

TEST_HARNESS_MAIN
