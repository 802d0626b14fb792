// SPDX-License-Identifier: GPL-2.0-only
#include <json.h>
#include <math.h>

#include "capture/meta.h"
#include "kselftest_harness.h"
#include "system/error.h"

#define HOSTILE "=\"a\",<b>\033[2J\n\xff\xc0 é"

static char *sample_encode(void)
{
	struct sweep_point point = {
		OP_WRITE, true, PATTERN_RANDOM, IO_SYNC, API_POLL, 4096, 32, 2, 1ULL << 40
	};
	struct record_spec record = { 10, 2000 };
	struct setup setup = {
		.command = COMMAND_SWEEP, .label = HOSTILE, .detail = DETAIL_FULL,
		.environment = { .kernel = "6.12", .disks = { 2, {
			{ .name = "md0", .bio_based = true, .below = { { 2 } } },
			{ .name = "sda", .sectors = 1ULL << 35 },
		} } },
		.probe.costs[DPERF_EV_ISSUE] = { 11, 22 },
		.run = { .records = { &record, 1, 1 }, .slope = NAN },
		.sweep.points = { &point, 1, 1 },
	};

	return setup_encode(&setup);
}

FIXTURE(meta) {
	struct setup setup;
	char *text;
};

FIXTURE_SETUP(meta)
{
	self->text = sample_encode();
	ASSERT_EQ(0, setup_decode(&self->setup, self->text, strlen(self->text)));
}

FIXTURE_TEARDOWN(meta)
{
	setup_free(&self->setup);
	free(self->text);
}

TEST_F(meta, a_setup_survives_byte_for_byte)
{
	__autofree char *again = setup_encode(&self->setup);

	EXPECT_STREQ(self->text, again);
	EXPECT_STREQ(HOSTILE, self->setup.label);
	EXPECT_EQ(NULL, self->setup.target);
	EXPECT_TRUE(isnan(self->setup.run.slope));
	EXPECT_EQ(1ULL << 40, self->setup.sweep.points.at[0].offset_bytes);
	EXPECT_EQ(1ULL << 35, self->setup.environment.disks.at[1].sectors);
	EXPECT_EQ(22, self->setup.probe.costs[DPERF_EV_ISSUE].after_ns);
}

TEST(members_may_be_a_mask_as_in_format_1)
{
	__autofree char *text = sample_encode();
	__cleanup(setup_free) struct setup setup = {};

	memcpy(strchr(strstr(text, "\"members\":[1]"), '['), " 2 ", 3);
	ASSERT_EQ(0, setup_decode(&setup, text, strlen(text)));
	EXPECT_TRUE(disk_has_member(setup.environment.disks.at, 1));
}

TEST_F(meta, damage_is_refused)
{
	static const char *const changes[][2] = {
		{ "\"members\":[]", "\"members\":[0]" },
		{ "\"members\":[1]", "\"members\":[2]" },
		{ "\"members\":[1]", "\"members\":[65]" },
		{ "\"members\":[1]", "\"members\":[-1]" },
		{ "\"members\":[1]", "\"members\":4" },
		{ "\"iommu\":null", "\"iommu\":\"on\"" },
		{ "\"depth\":32", "\"depth\":0" },
		{ "\"depth\":32", "\"depth\":-32" },
		{ "\"bytes\":4096", "\"bytes\":4294967296" },
		{ "\"bytes\":4096", "\"bytes\":\"4096\"" },
		{ "\"op\":\"write\"", "\"op\":\"flush\"" },
		{ "\"slope\":null", "\"slope\":1e999" },
		{ "\"name\":\"sda\"", "\"name\":\"0123456789012345678901234567890123\"" },
		{ "\"points\":[", "\"points\":[null," },
		{ "\"command\":", "\"other\":" },
		{ "null}}", "null}}{}" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		const char *at = strstr(self->text, changes[i][0]);
		__autofree char *text = NULL;
		struct setup setup = {};

		ASSERT_NE(NULL, at);
		ASSERT_LT(0, asprintf(&text, "%.*s%s%s", (int)(at - self->text), self->text,
				      changes[i][1], at + strlen(changes[i][0])));
		EXPECT_EQ(-EBADMSG, setup_decode(&setup, text, strlen(text)))
			TH_LOG("%s was taken", changes[i][1]);
		setup_free(&setup);
	}
}

TEST_F(meta, every_truncation_is_refused)
{
	for (size_t len = 0; len < strlen(self->text); len++) {
		struct setup setup = {};

		ASSERT_EQ(-EBADMSG, setup_decode(&setup, self->text, len));
		setup_free(&setup);
	}
}

static int window_try(const struct setup *setup, struct window from, struct window *to)
{
	__autofree char *text = window_encode(&from);
	int err;

	*to = (struct window){};
	err = window_decode(to, setup, text, strlen(text));
	window_free(to);
	return err;
}

TEST_F(meta, a_window_must_fit_its_setup)
{
	struct thread_times two[2] = {};
	struct window out;

	EXPECT_EQ(0, window_try(&self->setup, (struct window){ .soaked_ns = -1 }, &out));
	EXPECT_EQ(-1, out.soaked_ns);
	EXPECT_EQ(0, out.disk_read_bytes);
	EXPECT_EQ(-EBADMSG, window_try(&self->setup, (struct window){ .point = 1 }, &out));
	EXPECT_EQ(-EBADMSG, window_try(&self->setup, (struct window){ .start_ns = 1 }, &out));
	EXPECT_EQ(-EBADMSG,
		  window_try(&self->setup, (struct window){ .threads = { two, 2 } }, &out));
}

TEST_F(meta, reports_get_nulls_and_members_by_name)
{
	struct json_object *object = environment_to_json(&self->setup.environment,
							 json_object_new_string);
	struct json_object *value;

	ASSERT_TRUE(json_object_object_get_ex(object, "cpu_hz", &value));
	EXPECT_EQ(NULL, value);
	ASSERT_EQ(0, json_pointer_get(object, "/disks/0/members/0", &value));
	EXPECT_STREQ("sda", json_object_get_string(value));
	json_object_put(object);
}

TEST_HARNESS_MAIN
