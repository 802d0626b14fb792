// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"
#include "kselftest_harness.h"
#include "system/error.h"
#include "workload/records.h"

static u64 parsed(const char *text, enum unit unit)
{
	u64 value;

	return number_parse(text, unit, 0, UINT64_MAX - 1, &value) ? UINT64_MAX : value;
}

TEST(numbers_have_units)
{
	EXPECT_EQ(4096, parsed("4k", UNIT_SIZE));
	EXPECT_EQ(4096, parsed("4KiB", UNIT_SIZE));
	EXPECT_EQ(1572864, parsed("1.5M", UNIT_SIZE));
	EXPECT_EQ(10, parsed("010", UNIT_COUNT));
	EXPECT_EQ(2000000000, parsed("2", UNIT_TIME));
	EXPECT_EQ(300000000, parsed("0.3s", UNIT_TIME));
	EXPECT_EQ(20000000, parsed("20ms", UNIT_TIME));
	EXPECT_EQ(120000000000, parsed("2m", UNIT_TIME));
}

TEST(junk_is_refused)
{
	static const char *const junk[] = { "", " 4", "4 ", "-4", "+4", "4x", "4kk", "0x10", "1e3",
					    "k", ".", "4.", "nan", "1,5", "99999999999999999999" };
	double real;

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++) {
		for (enum unit unit = UNIT_COUNT; unit <= UNIT_TIME; unit++) {
			EXPECT_EQ(UINT64_MAX, parsed(junk[i], unit))
				TH_LOG("'%s' was taken", junk[i]);
		}
	}
	EXPECT_EQ(UINT64_MAX, parsed("1.5", UNIT_SIZE));
	EXPECT_EQ(UINT64_MAX, parsed("16777216T", UNIT_SIZE));
	EXPECT_EQ(-EINVAL, number_parse_real("nan", 0, 9, &real));
	EXPECT_EQ(-EINVAL, number_parse_real("2.5x", 0, 9, &real));
}

TEST(a_refusal_states_the_limits)
{
	u64 value;

	ASSERT_EQ(-EINVAL, number_parse("2G", UNIT_SIZE, 512, 64 * MIB, &value));
	EXPECT_STREQ("2G is not between 512 and 64MiB", error_last()->text);
	EXPECT_EQ(EXIT_USAGE, error_last()->exit_code);
}

struct chosen {
	struct probe_options probe;
	struct number_list sizes, modes;
	enum soak soak;
	const char *output;
	struct operands operands;
};

static int words_parse(struct chosen *to, char **argv)
{
	static const struct usage usage = { .command = "try", .operands = "[FILE]", .most = 1 };
	const struct flag flags[] = {
		FLAG_NUMBERS("sizes", "LIST", &to->sizes, UNIT_SIZE, 1, MIB, ""),
		FLAG_CHOICES("io", "LIST", &to->modes, io_mode_names, ""),
		FLAG_CHOICE("soak", "KIND", &to->soak, soak_names, "", .value_is_optional = true,
			    .constant = SOAK_CPU),
		FLAG_TEXT("output", "FILE", &to->output, "", .letter = 'o'),
		FLAGS_PROBE(&to->probe),
		{}
	};
	int argc = 0;

	*to = (struct chosen){ .probe = PROBE_OPTIONS_DEFAULT };
	while (argv[argc])
		argc++;
	return options_parse(&usage, flags, argc, argv, &to->operands);
}

#define WORDS(...) ((char *[]){ "try", __VA_ARGS__, NULL })

TEST(flags_may_follow_operands)
{
	char **words = WORDS("--soak", "disk", "--sizes=512,4k", "--io", "sync,direct", "-o", "x");
	struct chosen settings;

	ASSERT_EQ(0, words_parse(&settings, words));
	EXPECT_EQ(SOAK_CPU, settings.soak);
	EXPECT_EQ(2, settings.sizes.count);
	EXPECT_EQ(4096, settings.sizes.at[1]);
	EXPECT_EQ(IO_SYNC, settings.modes.at[0]);
	EXPECT_STREQ("x", settings.output);
	EXPECT_FALSE(settings.probe.detail_given);
	ASSERT_EQ(1, settings.operands.count);
	EXPECT_STREQ("disk", settings.operands.at[0]);
}

TEST(each_mistake_is_named)
{
	const struct {
		char **words;
		const char *text;
	} cases[] = {
		{ WORDS("--sizes", "4k,,8k"), "--sizes: '' is not a size" },
		{ WORDS("--sizes", "4k,4096"), "--sizes: 4096 is in the list twice" },
		{ WORDS("--io", "raw"), "--io: 'raw' is not one of: direct, sync, buffered" },
		{ WORDS("--ring-size", "12k"), "--ring-size: 12k is not a power of two" },
		{ WORDS("-o"), "--output needs a value" },
		{ WORDS("--no-idle=1"), "--no-idle takes no value" },
		{ WORDS("--bogus"), "try has no flag --bogus" },
		{ WORDS("-q"), "try has no flag -q" },
		{ WORDS("a", "b"), "'b' is one argument too many" },
	};
	struct chosen settings;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-EINVAL, words_parse(&settings, cases[i].words));
		EXPECT_NE(NULL, strstr(error_last()->text, cases[i].text))
			TH_LOG("%s", error_last()->text);
	}
}

TEST(only_the_unchanged_workload_is_standard)
{
	struct run_setup same = {}, scaled = {}, other = {};

	ASSERT_EQ(0, records_parse(&same, "1x3000,10x2000,100x1000,1000x300,10000x100", 1));
	ASSERT_EQ(0, records_parse(&scaled, RECORDS_1991, 0.001));
	ASSERT_EQ(0, records_parse(&other, "4kx7", 2));
	EXPECT_TRUE(same.standard);
	EXPECT_FALSE(scaled.standard);
	EXPECT_EQ(3, scaled.records.at[0].count);
	EXPECT_EQ(1, scaled.records.at[4].count);
	EXPECT_FALSE(other.standard);
	EXPECT_EQ(4096, other.records.at[0].bytes);
	EXPECT_EQ(14, other.records.at[0].count);
	array_free(&same.records);
	array_free(&scaled.records);
	array_free(&other.records);
}

TEST_HARNESS_MAIN
