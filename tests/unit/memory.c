// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring_size.h"
#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/memory.h"
#include "system/number.h"
#include "system/room.h"

static void machine_has(u64 mebibytes)
{
	char text[128];

	snprintf(text, sizeof(text), "MemFree: 1 kB\nMemAvailable:   %lu kB", mebibytes << 10);
	tree_file(text, "proc/meminfo");
}

FIXTURE(memory) {
	int unused;
};

FIXTURE_SETUP(memory)
{
	tree_enter();
	machine_has(1024);
}

FIXTURE_TEARDOWN(memory)
{
	tree_leave();
}

TEST_F(memory, the_tightest_ancestor_binds_and_page_cache_is_free)
{
	tree_file("1 0 0:2 / /cg rw - cgroup2 none rw", "proc/self/mountinfo");
	tree_file("0::/slice/job", "proc/self/cgroup");
	tree_file("", "cg/slice/cgroup.procs");
	tree_file("", "cg/slice/job/cgroup.procs");
	tree_file("max", "cg/slice/job/memory.max");
	EXPECT_EQ(GIB, memory_available());

	tree_file("9000", "cg/slice/memory.max");
	tree_file("8000", "cg/slice/memory.current");
	tree_file("file 5000\nshmem 4700\ninactive_file 200\nactive_file 100",
		  "cg/slice/memory.stat");
	EXPECT_EQ(1300, memory_available());

	tree_file("700", "cg/slice/job/memory.high");
	tree_file("701", "cg/slice/job/memory.current");
	EXPECT_EQ(0, memory_available());
}

TEST_F(memory, a_container_sees_its_part_of_version_1)
{
	tree_file("1 0 0:2 / /unified rw - cgroup2 none rw\n"
		  "2 0 0:3 /box /cpu rw - cgroup none rw,cpu\n"
		  "3 0 0:4 /box /memory rw - cgroup none rw,memory", "proc/self/mountinfo");
	tree_file("5:cpu:/box\n4:memory:/box\n0::/", "proc/self/cgroup");
	tree_file("", "memory/cgroup.procs");
	tree_file("9000", "memory/memory.limit_in_bytes");
	tree_file("8000", "memory/memory.usage_in_bytes");
	tree_file("inactive_file 1\ntotal_inactive_file 200", "memory/memory.stat");
	EXPECT_EQ(1200, memory_available());
}

TEST_F(memory, rings_fit_the_cpus_and_the_memory)
{
	tree_file("0-1", "sys/devices/system/cpu/present");
	EXPECT_EQ(16 * MIB, ring_size_choose(0));
	EXPECT_EQ(64 * MIB, ring_size_choose(64 * MIB));
	EXPECT_EQ(128 * MIB, ring_size_choose(GIB));

	tree_file("0-62,64,66-129", "sys/devices/system/cpu/present");
	EXPECT_EQ(MIB, ring_size_choose(0));
	machine_has(1 << 20);
	EXPECT_EQ(2 * MIB, ring_size_choose(0));
	EXPECT_EQ(32 * MIB, ring_size_choose(GIB));
	tree_file("0-1023", "sys/devices/system/cpu/present");
	EXPECT_EQ(2 * MIB, ring_size_choose(0));
	machine_has(0);
	EXPECT_EQ(getpagesize(), ring_size_choose(0));
}

TEST_F(memory, a_file_on_tmpfs_leaves_as_much_as_it_takes)
{
	struct room room;

	tree_file("1 0 0:2 / / rw - tmpfs none rw", "proc/self/mountinfo");
	machine_has(8);
	room_init(&room, -1, ".");
	EXPECT_EQ(4 * MIB, room_left(&room, 0));
	machine_has(7);
	EXPECT_EQ(3 * MIB, room_left(&room, MIB));
	/* Another program has grown. */
	machine_has(2);
	EXPECT_EQ(0, room_left(&room, 2 * MIB));
	EXPECT_TRUE(room.memory_binds);

	tree_file("1 0 8:1 / / rw - ext4 /dev/sda1 rw", "proc/self/mountinfo");
	room_init(&room, -1, ".");
	EXPECT_EQ(INT64_MAX, room_left(&room, 2 * MIB));
}

TEST_HARNESS_MAIN
