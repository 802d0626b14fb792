// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/functions/changes.h"
#include "timeline/cpu/function_stack.h"

enum { HANDLER = 1, UNMAP, END_REQUEST, CALLBACK, PART, IRQ_ENTRY };

#define ENTER(ns, function)	ASSERT_EQ(0, function_stack_enter(&stack, ns, function, 0, false))
#define TAIL(ns, function)	ASSERT_EQ(0, function_stack_enter(&stack, ns, function, 0, true))
#define EXIT(ns, function)	ASSERT_EQ(0, function_stack_exit(&stack, ns, function))
#define COMPLETE(ns)		ASSERT_EQ(0, function_stack_callback(&stack, ns, true, false))
#define FINISH(ns)		ASSERT_EQ(0, function_stack_finish(&stack, ns))

static struct function_cost cost_of(const struct function_tree *tree, u32 function,
				    enum function_part part)
{
	struct function_cost sum = {};

	array_for_each(node, &tree->nodes) {
		if (node->function == function)
			function_cost_add(&sum, &node->parts[part], 1);
	}
	return sum;
}

#define SELF(function, part)	((long)cost_of(&stack.tree, function, part).self_ns)
#define CALLS(function, part)	((long)cost_of(&stack.tree, function, part).calls)

TEST(work_between_completions_is_the_drivers_and_callbacks_are_not)
{
	struct function_stack stack = {};

	ENTER(0, HANDLER);
	for (s64 at = 0; at < 2000; at += 1000) {
		ENTER(at + 100, UNMAP);
		EXIT(at + 300, UNMAP);
		ENTER(at + 300, END_REQUEST);
		COMPLETE(at + 310);
		ENTER(at + 320, CALLBACK);
		EXIT(at + 900, CALLBACK);
		EXIT(at + 910, END_REQUEST);
	}
	EXIT(2000, HANDLER);
	FINISH(2000);

	EXPECT_EQ(400, SELF(UNMAP, PART_OWN));
	EXPECT_EQ(2, CALLS(UNMAP, PART_OWN));
	EXPECT_EQ(100 + 90 + 100, SELF(HANDLER, PART_OWN));
	EXPECT_EQ(90, SELF(HANDLER, PART_UPPER));
	EXPECT_EQ(0, SELF(CALLBACK, PART_OWN));
	EXPECT_EQ(2 * 580, SELF(CALLBACK, PART_UPPER));
	function_tree_free(&stack.tree);
}

TEST(a_tail_call_returns_with_its_caller)
{
	struct function_stack stack = {};

	ENTER(0, HANDLER);
	ENTER(10, UNMAP);
	TAIL(30, PART);
	EXIT(70, UNMAP);
	EXIT(100, HANDLER);
	FINISH(100);

	EXPECT_EQ(40, SELF(HANDLER, PART_OWN));
	EXPECT_EQ(20, SELF(UNMAP, PART_OWN));
	EXPECT_EQ(40, SELF(PART, PART_OWN));
	function_tree_free(&stack.tree);
}

TEST(a_thread_that_wakes_inside_a_function_has_its_time_there)
{
	struct function_stack stack = {};

	ENTER(10, UNMAP);
	EXIT(30, UNMAP);
	EXIT(50, HANDLER);
	FINISH(50);

	EXPECT_EQ(30, SELF(HANDLER, PART_OWN));
	EXPECT_EQ(0, CALLS(HANDLER, PART_OWN));
	EXPECT_EQ(HANDLER, stack.tree.nodes.at[stack.tree.nodes.at[0].child].function);
	EXPECT_EQ(50, (long)function_tree_total(&stack.tree, stack.tree.nodes.at[0].child,
						PART_OWN).self_ns);
	function_tree_free(&stack.tree);
}

TEST(calls_beyond_the_depth_count_as_their_callers_time)
{
	struct function_stack stack = {};

	for (u32 depth = 1; depth <= 3 * FUNCTION_MAX_DEPTH; depth++)
		ENTER(depth, depth);
	for (u32 depth = 3 * FUNCTION_MAX_DEPTH; depth; depth--)
		EXIT(1000 - depth, depth);
	FINISH(1000);

	EXPECT_EQ(1 + FUNCTION_MAX_DEPTH, stack.tree.nodes.count);
	EXPECT_EQ(1000, (long)function_tree_total(&stack.tree, 0, PART_OWN).self_ns);
	function_tree_free(&stack.tree);
}

/* Five repeats of one request, in which the first function calls the second. */
static void profile_make(struct profile *profile, struct meta *meta, const char *caller,
			 const char *callee, double caller_ns, double callee_ns)
{
	const char *const names[] = { "", caller, callee };
	struct function_tree tree = {};
	u32 path[] = { FUNCTION_SUBMIT, 1, 2 }, node = 0;

	*meta = (struct meta) { .setup.functions = FUNCTIONS_TRACE };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		*array_add(&meta->functions) = strdup(names[i]);
		node = function_tree_descend(&tree, node, path[i]);
		tree.nodes.at[node].parts[PART_OWN] = (struct function_cost) {
			.calls = i > 0, .self_ns = i == 1 ? caller_ns : i == 2 ? callee_ns : 0
		};
	}
	for (u32 repeat = 0; repeat < 5; repeat++)
		array_add(&meta->windows)->repeat = repeat;
	if (profile_init(profile, meta))
		abort();
	for (u32 window = 0; window < 5; window++)
		profile_add(profile, &(struct request) { .window = window, .functions = &tree });
	profile_finish(profile);
	function_tree_free(&tree);
}

TEST(a_burst_in_a_long_trace_is_batched_evenly)
{
	struct function_tree tree __cleanup(function_tree_free) = {};
	u32 node = function_tree_descend(&tree, function_tree_descend(&tree, 0, FUNCTION_SUBMIT), 1);
	struct meta meta = { .setup.functions = FUNCTIONS_TRACE };

	*array_add(&meta.functions) = strdup("");
	*array_add(&meta.functions) = strdup("prepare");
	array_add(&meta.windows)->end_ns = 60 * NSEC_PER_SEC;
	for (int requests = 2 * ESTIMATE_BATCHES; requests < 700; requests++) {
		struct profile profile;

		ASSERT_EQ(0, profile_init(&profile, &meta));
		for (int i = 0; i < requests; i++) {
			tree.nodes.at[node].parts[PART_OWN].self_ns = 2 * i + 1;
			ASSERT_EQ(0, profile_add(&profile, &(struct request) { .functions = &tree }));
		}
		ASSERT_EQ(0, profile_finish(&profile));
		array_for_each(cell, &profile.cells) {
			EXPECT_GT(cell->requests, requests / 8.0);
			EXPECT_LT(cell->requests, requests / 2.9);
		}
		EXPECT_EQ(requests, lround(profile.functions.at[0].self_ns));
		EXPECT_GT(profile.functions.at[0].self_ci95_ns, 0);
		profile_free(&profile);
	}
	meta_free(&meta);
}

FIXTURE(pair) {
	struct meta metas[2];
	struct profile profiles[2];
	struct function_changes changes;
};

FIXTURE_SETUP(pair)
{
	profile_make(&self->profiles[0], &self->metas[0], "prepare.isra.0 [drv]", "dma_map_sg_attrs",
		     700, 300);
}

FIXTURE_TEARDOWN(pair)
{
	function_changes_free(&self->changes);
	for (int i = 0; i < 2; i++) {
		profile_free(&self->profiles[i]);
		meta_free(&self->metas[i]);
	}
}

static int compare_with(struct _test_data_pair *self, const char *caller, const char *callee,
			double caller_ns, double callee_ns)
{
	const struct profile *profiles[] = { &self->profiles[0], &self->profiles[1] };

	profile_make(&self->profiles[1], &self->metas[1], caller, callee, caller_ns, callee_ns);
	return function_changes_make(&self->changes, (struct profile_pool[]) {
		{ &profiles[0], 1 }, { &profiles[1], 1 }
	}, false);
}

TEST_F(pair, compiler_suffixes_do_not_make_another_function)
{
	ASSERT_EQ(0, compare_with(self, "prepare.constprop.3 [drv]", "dma_map_sg_attrs", 703, 300));
	EXPECT_EQ(2, self->changes.list.count);
	EXPECT_STREQ("prepare", self->changes.list.at[0].name.name);
	EXPECT_STREQ("drv", self->changes.list.at[0].name.module);
	EXPECT_EQ(NULL, self->changes.top);
	EXPECT_EQ(300, lround(self->profiles[0].mapping_ns));
}

TEST_F(pair, the_part_of_a_split_function_is_no_further_call)
{
	ASSERT_EQ(0, compare_with(self, "prepare [drv]", "prepare.part.0 [drv]", 100, 600));
	ASSERT_EQ(1, self->profiles[1].functions.count);
	EXPECT_EQ(1, lround(self->profiles[1].functions.at[0].calls));
	EXPECT_EQ(700, lround(self->profiles[1].functions.at[0].total_ns));
}

TEST_F(pair, functions_that_came_and_went_are_listed_by_size)
{
	ASSERT_EQ(0, compare_with(self, "prepare [drv]", "kmalloc", 700, 450));
	ASSERT_NE(NULL, self->changes.top);
	EXPECT_STREQ("kmalloc", self->changes.top->name.name);
	EXPECT_STREQ("new", self->changes.top->fate);
	EXPECT_EQ(450, lround(self->changes.top->delta_ns));
	EXPECT_STREQ("gone", self->changes.list.at[1].fate);
	EXPECT_EQ(-300, lround(self->changes.list.at[1].delta_ns));
	EXPECT_NE(NULL, strstr(self->changes.sentence, "kmalloc"));
}

TEST_F(pair, a_rise_is_explained_by_what_rose)
{
	ASSERT_EQ(0, compare_with(self, "prepare [drv]", "kmalloc", 900, 250));
	EXPECT_STREQ("dma_map_sg_attrs", self->changes.top->name.name);
	EXPECT_TRUE(strstr(self->changes.sentence, "The function that rose most is kmalloc") ==
		    self->changes.sentence);
}

TEST_HARNESS_MAIN
