// SPDX-License-Identifier: GPL-2.0-only
/* Every table here lies on y = 1000.5 + 2.5 x, however it is written. */
#include <kselftest_harness.h>

#include "analysis/fit/normalisation.h"
#include "system/error.h"

static int fit(struct normalisation *n, const char *csv, struct column_choice choice)
{
	*n = (struct normalisation) {};
	return normalisation_add_csv(n, csv, strlen(csv), &choice) ?: normalisation_finish(n);
}

static bool reads_right(const char *csv, struct column_choice choice, size_t warnings)
{
	__cleanup(normalisation_free) struct normalisation n;

	return !fit(&n, csv, choice) && fabs(n.line.slope - 2.5) < 1e-9 &&
	       fabs(n.line.intercept - 1000.5) < 1e-6 && n.regression.count == 3 &&
	       n.notes.warnings.count == warnings;
}

static bool is_refused(const char *csv, struct column_choice choice, const char *reason)
{
	__cleanup(normalisation_free) struct normalisation n;

	return fit(&n, csv, choice) < 0 && strstr(error_last()->text, reason);
}

#define CHOICE(...) ((struct column_choice) { __VA_ARGS__ })

TEST(files_are_read_as_people_save_them)
{
	static const char *const files[] = {
		"x,y\n0,1000.5\n1,1003\n1000,3500.5\n",
		"0,1000.5\n1,1003\n1e3,3500.5",
		"\xef\xbb\xbfx;y\r\n0;1000,5\r\n1;1003\r\n1000;3500,5\r\n",
		"x;y\r0,0;1.000,5\r1,0;1.003\r1.000;3.500,5\r",
		"sep=;\nx;y\n0;1 000,5\n1;1\u00a0003\n1 000;3\u202f500,5\n",
		"x\ty\n0\t1,000.5\n1\t1,003\n1,000\t3,500.5\n",
		"x,y\n\"0\",\"1000,5\"\n\"1\",\"1003\"\n\"1000\",\"3500,5\"\n",
		"Disk test, 1991,,\n,,\n\nname,x,y,\n\"a,\nb\", 0 , 1000.5,\n,,\nc,1,1003,\nd,1000,3500.5,\n",
		"x,y,note\n# a remark, in passing\n\u22121,998,ok\nx,y,note\n+1,1003,\n1000,3500.5,a;b\nEnd\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		EXPECT_TRUE(reads_right(files[i], CHOICE(), 0))
			TH_LOG("file %zu: %s", i, error_last()->text);
	}
}

TEST(gaps_and_totals_are_left_out_with_a_warning)
{
	EXPECT_TRUE(reads_right("x,y\n7,\n0,1000.5\n1,1003\nNA,4\n1000,3500.5\n", CHOICE(), 1));
	EXPECT_TRUE(reads_right("n,x,y\na,0,1000.5\nb,1,1003\nc,1000,3500.5\nTotal,1001,5504\n",
				CHOICE(), 1));
}

TEST(columns_are_chosen_by_heading_or_number)
{
	const char *csv = "Y,x,other\n1000.5,0,5\n1003,1,6\n3500.5,1000,9\n";

	EXPECT_TRUE(reads_right(csv, CHOICE(.x = "x", .y = "y"), 0));
	EXPECT_TRUE(reads_right(csv, CHOICE(.x = "2", .y = "1"), 0));
	EXPECT_TRUE(is_refused(csv, CHOICE(.x = "z"), "are: Y, x, other"));
	EXPECT_TRUE(is_refused("a,b\nms,s\n1,2\n3,4\n", CHOICE(.x = "z"), "are: a, b"));
	EXPECT_TRUE(is_refused(csv, CHOICE(.x = "x", .y = "2"), "the same column"));
	EXPECT_TRUE(is_refused("a,a\n1,2\n3,4\n", CHOICE(.x = "a"), "2 columns are called"));
}

TEST(what_is_ambiguous_is_named)
{
	const char *csv = "x;y\n1;1.003\n3;1.008\n1.001;3.503\n";

	EXPECT_TRUE(is_refused(csv, CHOICE(), "line 2: '1.003' could be 1.003 or 1003"));
	EXPECT_TRUE(reads_right(csv, CHOICE(.decimal = DECIMAL_COMMA), 0));
	EXPECT_TRUE(is_refused("x;y\n1;2.5\n\n2;3,5\n", CHOICE(), "line 4: '3,5'"));
	EXPECT_TRUE(is_refused("x,y\r\n1,2\r\n2,3,5\r\n", CHOICE(), "line 3 has 3 fields"));
	EXPECT_TRUE(is_refused("x,y\n1,2\n2,3 ms\n3,4\n", CHOICE(), "line 3: '3 ms'"));
	EXPECT_TRUE(is_refused("x,y\n1,2\n\"2,3\n3,4\n", CHOICE(), "line 3 opens a quotation"));
}

TEST(no_line_is_made_up)
{
	EXPECT_TRUE(is_refused("", CHOICE(), "no row holds two"));
	EXPECT_TRUE(is_refused("x,y\n1,2\n", CHOICE(), "at least two samples"));
	EXPECT_TRUE(is_refused("x,y\n1,2\n1,3\n", CHOICE(), "x is the same"));
	EXPECT_TRUE(is_refused("x,y\n1e300,2\n-1e300,3\n", CHOICE(), "too large"));
}

TEST_HARNESS_MAIN
