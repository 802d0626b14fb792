// SPDX-License-Identifier: GPL-2.0-only
/* The timeline's two containers, each against a plain array. */
#include "kselftest_harness.h"
#include "timeline/stage_map.h"
#include "timeline/table.h"

static u64 pick(u64 low, u64 high)
{
	return low + lrand48() % (high - low + 1);
}

TEST(a_stage_map_agrees_with_an_array_of_instants)
{
	for (long seed = 1; seed <= 500; seed++) {
		struct segment owner[100] = {};
		struct segments out = {};
		struct stage_map map = {};

		srand48(seed);
		ASSERT_TRUE(stage_map_enter(&map, 0, STAGE_BLOCK));
		for (int i = 0; i < 12; i++) {
			u64 start = pick(0, 99);
			struct segment new = { start, pick(start, 100), 0, pick(1, 4), 1 + i };

			ASSERT_TRUE(stage_map_overlay(&map, new));
			for (u64 at = new.start; at < new.end; at++)
				owner[at] = new.rank >= owner[at].rank ? new : owner[at];
		}
		ASSERT_TRUE(stage_map_compose(&map, 5, 95, &out));
		ASSERT_EQ(95, out.at[out.count - 1].end);
		array_for_each(segment, &out) {
			ASSERT_EQ(segment == out.at ? 5 : segment[-1].end, segment->start);
			for (u64 at = segment->start; at < segment->end; at++)
				ASSERT_EQ(owner[at].stage, segment->stage) TH_LOG("seed %ld", seed);
		}
		array_free(&out);
		stage_map_free(&map);
	}
}

TEST(a_table_agrees_with_an_array)
{
	struct table table = {};
	char *values[500] = {};
	char value[1];

	srand48(1);
	for (int i = 0; i < 100000; i++) {
		u32 key = pick(0, ARRAY_SIZE(values) - 1);

		ASSERT_EQ(values[key], table_get(&table, key));
		if (pick(0, 1)) {
			ASSERT_TRUE(table_put(&table, key, value));
			values[key] = value;
		} else {
			ASSERT_EQ(values[key], table_take(&table, key));
			values[key] = NULL;
		}
	}
	table_free(&table);
}

TEST_HARNESS_MAIN
