// SPDX-License-Identifier: GPL-2.0-only
#include "kselftest_harness.h"
#include "workload/cursor.h"

TEST(a_lap_visits_each_slot_once)
{
	for (u64 slots = 1; slots < 600; slots++) {
		for (int shuffled = 0; shuffled < 2; shuffled++) {
			struct cursor cursor = cursor_make(slots, shuffled, slots * 31);
			u8 visits[600] = {};

			for (u64 i = 0; i < 3 * slots; i++) {
				u64 slot = cursor_next(&cursor);

				ASSERT_LT(slot, slots);
				ASSERT_EQ(i / slots, visits[slot]++);
				ASSERT_TRUE(shuffled || slot == i % slots);
				ASSERT_EQ(slots - 1 - i % slots, cursor.left);
			}
		}
	}
}

/* Two uniform points on a line are on average a third of its length apart. */
TEST(shuffled_seeks_are_as_long_as_random_ones)
{
	const u64 slots = 200000, seeks = 20000;
	struct cursor cursor = cursor_make(slots, true, 1);
	s64 last = cursor_next(&cursor), sum = 0;

	for (u64 i = 0; i < seeks; i++) {
		s64 next = cursor_next(&cursor);

		sum += llabs(next - last);
		last = next;
	}
	EXPECT_LT(llabs(sum / (s64)seeks - (s64)slots / 3), slots / 100);
}

TEST_HARNESS_MAIN
