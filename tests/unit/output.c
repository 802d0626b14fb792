// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "support/tree.h"
#include "system/error.h"
#include "system/output.h"

FIXTURE(output) {
	struct output out;
};

FIXTURE_SETUP(output)
{
	tree_enter();
	tree_file("old", "file");
	ASSERT_EQ(0, output_open(&self->out, "file", OUTPUT_PRIVATE, NULL));
	ASSERT_EQ(3, write(self->out.fd, "new", 3));
}

FIXTURE_TEARDOWN(output)
{
	output_close(&self->out);
	tree_leave();
}

TEST_F(output, replaces_only_once_whole)
{
	struct stat file;

	EXPECT_STREQ("old\n", tree_read("file"));
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->out.fd, F_GETFD));
	ASSERT_EQ(0, output_commit(&self->out));
	EXPECT_STREQ("new", tree_read("file"));
	ASSERT_EQ(0, stat("file", &file));
	EXPECT_EQ(0600, file.st_mode & 0777);
	EXPECT_EQ(1, tree_count("."));
}

TEST_F(output, abandoned_leaves_nothing)
{
	output_close(&self->out);
	EXPECT_STREQ("old\n", tree_read("file"));
	EXPECT_EQ(1, tree_count("."));
}

TEST_F(output, salvage_replaces_nothing)
{
	tree_file("older", "file.partial");
	ASSERT_EQ(0, output_salvage(&self->out));
	EXPECT_STREQ("file.partial1", self->out.path);
	EXPECT_STREQ("new", tree_read("file.partial1"));
	EXPECT_STREQ("older\n", tree_read("file.partial"));
	EXPECT_STREQ("old\n", tree_read("file"));
}

TEST_F(output, a_link_that_appears_meanwhile_is_left_alone)
{
	ASSERT_EQ(0, rename("file", "real"));
	ASSERT_EQ(0, symlink("real", "file"));
	EXPECT_EQ(-ELOOP, output_commit(&self->out));
	EXPECT_STREQ("old\n", tree_read("file"));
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
		EXPECT_GT(0, output_open(&other, paths[i], OUTPUT_PRIVATE, inputs));
		EXPECT_GT(0, output_open_append(paths[i], inputs));
	}
	EXPECT_STREQ("old\n", tree_read("file"));
	EXPECT_EQ(5, tree_count("."));
	EXPECT_TRUE(paths_collide("fresh", "./fresh"));
	EXPECT_FALSE(paths_collide("fresh", "other"));
}

TEST_HARNESS_MAIN
