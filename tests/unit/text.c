// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>
#include <math.h>

#include "analysis/units.h"
#include "report/table.h"
#include "system/text.h"

/* Each test is a process of its own, so each can choose the locale once. */
#define EXPECT_TEXT(expected, made)				\
	do {							\
		__autofree char *text = made;			\
								\
		EXPECT_STREQ(expected, text);			\
	} while (0)

#define PRINTED(statement)					\
	({							\
		char *printed;					\
		size_t len;					\
		FILE *out = open_memstream(&printed, &len);	\
								\
		statement;					\
		fclose(out);					\
		printed;					\
	})

TEST(what_is_not_utf8_is_replaced)
{
	EXPECT_TEXT("é\t\"日本", text_valid("é\t\"日本"));
	EXPECT_TEXT("a\ufffdb", text_valid("a\377b"));
	EXPECT_TEXT("\ufffd\ufffd", text_valid("\xc0\xaf"));
	EXPECT_TEXT("\ufffd\ufffd\ufffd", text_valid("\xed\xa0\x80"));
	EXPECT_TEXT("\ufffd\ufffd\ufffd\ufffd", text_valid("\xf4\x90\x80\x80"));
	EXPECT_TEXT("\ufffd\ufffd", text_valid("\xe6\x97"));
	EXPECT_TEXT("", text_valid(NULL));
}

TEST(nothing_can_steer_a_terminal)
{
	setenv("LC_ALL", "C.UTF-8", 1);
	EXPECT_TEXT("\\x1b[2J\\x0d\\x0a\\x7f", text_printable("\033[2J\r\n\177"));
	EXPECT_TEXT("\\xc2\\x9b \\x9b", text_printable("\xc2\x9b \x9b"));
	EXPECT_TEXT("\\xe2\\x80\\xa8", text_printable("\u2028"));
	EXPECT_TEXT("4 µs 日本", text_printable("4 µs 日本"));
	EXPECT_EQ(9, text_width("4 µs 日本"));
}

TEST(other_locales_get_ascii)
{
	setenv("LC_ALL", "C", 1);
	EXPECT_TEXT("4 +- 1 us \\xc3\\xa9", text_printable("4 ± 1 µs é"));
	EXPECT_STREQ("#####", table_bar(0.5, 10).text);
}

TEST(csv_fields_are_not_formulas)
{
	EXPECT_TEXT("plain", PRINTED(text_csv_field(out, "plain")));
	EXPECT_TEXT("\"a,\"\"b\"\"\"", PRINTED(text_csv_field(out, "a,\"b\"")));
	EXPECT_TEXT("\"'=1+1\"", PRINTED(text_csv_field(out, "=1+1")));
	EXPECT_TEXT("\"' @x\"", PRINTED(text_csv_field(out, " @x")));
	EXPECT_TEXT("\\x09=1\\x0a", PRINTED(text_csv_field(out, "\t=1\n")));
}

TEST(a_narrow_terminal_gets_fewer_columns_and_shorter_lines)
{
	struct text_table *table;

	setenv("COLUMNS", "16", 1);
	table = table_new("lrRrR");
	table_add(table, "name", "mean", "p50", "empty", "p99");
	table_add(table, "a", "1", "2", "", "3");
	EXPECT_TEXT("name  mean  p50\na        1    2\n", PRINTED(table_print(table, out)));
	EXPECT_TEXT("one two three\n  four\n", PRINTED(text_paragraph(out, 2, "one two three four")));
}

TEST(a_long_name_loses_its_middle_between_characters)
{
	struct text_table *table;

	setenv("LC_ALL", "C.UTF-8", 1);
	setenv("COLUMNS", "20", 1);
	table = table_new("lr");
	table_add(table, "name", "mean");
	table_add(table, "é漢字漢字漢字漢字漢字漢字漢字-b", "1");
	EXPECT_TEXT("name          mean\né漢字...字-b     1\n", PRINTED(table_print(table, out)));
}

TEST(quantities_have_three_figures)
{
	EXPECT_STREQ("999 ns", units_time(999).text);
	EXPECT_STREQ("1.00 µs", units_time(999.7).text);
	EXPECT_STREQ("100 ms", units_time(99.96e6).text);
	EXPECT_STREQ("1,234 s", units_time(1234e9).text);
	EXPECT_STREQ("n/a", units_time(NAN).text);
	EXPECT_STREQ("-1,234,567", units_count(-1234567).text);
	EXPECT_STREQ("1.50 KiB", units_bytes(1536).text);
	EXPECT_STREQ("0.4%", units_percent(0.004).text);
	EXPECT_STREQ("1.052", units_ratio(1.0521).text);
}

TEST_HARNESS_MAIN
