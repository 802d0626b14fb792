// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "capture/format.h"
#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/error.h"
#include "system/output.h"

#define OLD FORMAT_MAGIC "old"

FIXTURE(output) {
	struct output out;
};

FIXTURE_SETUP(output)
{
	tree_enter();
	tree_file(OLD, "file");
	ASSERT_EQ(0, output_open(&self->out, "file", OUTPUT_CAPTURE, NULL));
	ASSERT_EQ(3, write(self->out.fd, "new", 3));
}

FIXTURE_TEARDOWN(output)
{
	output_close(&self->out);
	tree_leave();
}

TEST_F(output, replaces_only_once_whole)
{
	EXPECT_STREQ(OLD "\n", tree_read("file"));
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->out.fd, F_GETFD));
	ASSERT_EQ(0, output_commit(&self->out));
	EXPECT_STREQ("new", tree_read("file"));
	EXPECT_EQ(1, tree_count("."));
}

TEST_F(output, abandoned_leaves_nothing)
{
	output_close(&self->out);
	EXPECT_STREQ(OLD "\n", tree_read("file"));
	EXPECT_EQ(1, tree_count("."));
}

TEST_F(output, salvage_replaces_nothing)
{
	tree_file("older", "file.partial");
	ASSERT_EQ(0, output_salvage(&self->out));
	EXPECT_STREQ("file.partial1", self->out.path);
	EXPECT_STREQ("new", tree_read("file.partial1"));
	EXPECT_STREQ("older\n", tree_read("file.partial"));
	EXPECT_STREQ(OLD "\n", tree_read("file"));
}

TEST_F(output, a_link_that_appears_meanwhile_is_left_alone)
{
	ASSERT_EQ(0, rename("file", "real"));
	ASSERT_EQ(0, symlink("real", "file"));
	EXPECT_EQ(-ELOOP, output_commit(&self->out));
	EXPECT_STREQ(OLD "\n", tree_read("file"));
}

TEST_F(output, links_pipes_folders_and_inputs_are_refused)
{
	static const char *const paths[] = { "link", "dangling", "pipe", ".", "alias", "",
					     "no/such" };
	const char *const inputs[] = { "file", NULL };
	struct output other;

	ASSERT_EQ(0, symlink("file", "link") || symlink("nothing", "dangling") ||
		  mkfifo("pipe", 0600) || link("file", "alias"));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		EXPECT_GT(0, output_open(&other, paths[i], OUTPUT_CAPTURE, inputs));
		EXPECT_GT(0, output_open_append(paths[i], inputs));
	}
	EXPECT_STREQ(OLD "\n", tree_read("file"));
	EXPECT_EQ(5, tree_count("."));
	EXPECT_TRUE(paths_collide("fresh", "./fresh"));
	EXPECT_FALSE(paths_collide("fresh", "other"));
}

static int mode_of(const char *path)
{
	struct stat file;

	return stat(path, &file) ? -1 : (int)(file.st_mode & ALLPERMS);
}

TEST_F(output, a_new_capture_is_private)
{
	ASSERT_EQ(0, unlink("file"));
	ASSERT_EQ(0, output_commit(&self->out));
	EXPECT_EQ(0600, mode_of("file"));
}

TEST_F(output, a_replaced_file_keeps_its_mode)
{
	ASSERT_EQ(0, chmod("file", 0640));
	ASSERT_EQ(0, output_commit(&self->out));
	EXPECT_EQ(0640, mode_of("file"));

	output_close(&self->out);
	tree_file("# HELP dperf_paused Text.", "metrics");
	ASSERT_EQ(0, chmod("metrics", 0600));
	ASSERT_EQ(0, output_open(&self->out, "metrics", OUTPUT_METRICS, NULL));
	ASSERT_EQ(0, output_commit(&self->out));
	EXPECT_EQ(0600, mode_of("metrics"));
}

#define METRICS "# HELP dperf_paused Text.\n# TYPE dperf_paused gauge\ndperf_paused 0"

TEST_F(output, each_kind_takes_only_its_own_content)
{
	static const struct {
		const char *content;
		int kind;
	} files[] = {
		{ OLD, OUTPUT_CAPTURE },
		{ METRICS, OUTPUT_METRICS },
		{ METRICS "\n\ndperf_a 1\ndperf_b 2", OUTPUT_METRICS },
		{ "==== dperf 1.0.0 ====\nRemarks: any", OUTPUT_LOG },
		{ METRICS "\nup 1\ndperf_b 2", -1 },
		{ METRICS "\n# HELP node_load1 Text.", -1 },
		{ "SQLite format 3", -1 },
		{ "\211dperf", -1 },
		{ "\377", -1 },
		{ "", -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		tree_file(files[i].content, "any");
		for (int kind = OUTPUT_CAPTURE; kind <= OUTPUT_LOG; kind++) {
			EXPECT_EQ(kind == files[i].kind ? 0 : -EEXIST,
				  output_check_usable("any", kind, NULL))
				TH_LOG("file %zu, kind %d", i, kind);
		}
	}
	ASSERT_EQ(0, truncate("any", 0));
	for (int kind = OUTPUT_CAPTURE; kind <= OUTPUT_LOG; kind++)
		EXPECT_EQ(0, output_check_usable("any", kind, NULL));
	ASSERT_EQ(0, truncate("any", 4096));
	EXPECT_EQ(-EEXIST, output_check_usable("any", OUTPUT_CAPTURE, NULL));
}

TEST_F(output, a_foreign_file_that_appears_meanwhile_is_left_alone)
{
	tree_file("data", "file");
	EXPECT_EQ(-EEXIST, output_commit(&self->out));
	EXPECT_STREQ("data\n", tree_read("file"));
}

TEST_HARNESS_MAIN
