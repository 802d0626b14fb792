// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>
#include <sys/mman.h>

#include "report/comparison.h"
#include "report/json.h"
#include "report/summary.h"
#include "support/model.h"
#include "system/text.h"

#define HOSTILE "=\",\033[2J\n\377\xc2\x9b<b>"

static struct model *model_of(enum command command, const char *name, enum dperf_protocol protocol)
{
	struct model *model = model_new(command);
	struct setup *setup = model->setup;
	struct process process = { 7, 7, "" };

	strcpy(process.comm, name);
	strcpy(setup->environment.kernel, name);
	strcpy(setup->environment.disks.at[0].model, name);
	setup->label = strdup(name);
	setup->target = strdup(name);
	setup->run.remarks = strdup(name);
	setup->run.cpu_test_ns = 300 * US;
	for (u32 i = 0; command == COMMAND_SWEEP && i < 2; i++)
		model_point(model, 4096 << i);
	for (u32 i = 0; i < 6; i++) {
		model_window(model, i / 2, command == COMMAND_SWEEP ? i % 2 : 0);
		for (int op = OP_READ; op <= OP_WRITE; op++)
			MODEL_ADD(model, .op = op, .thread = i % 2, .bytes = 4096 << i % 2,
				  .kernel_ns = 4 * US, .submit_ns = 9 * US, .device_ns = 90 * US,
				  .irq_ns = protocol == DPERF_PROTOCOL_PIO ? 400 * US : 5 * US,
				  .protocol = protocol, .interrupted = process);
	}
	if (!strcmp(name, HOSTILE))
		MODEL_ADD(model, .device_ns = US, .origin.process = process);
	return model;
}

static void print_text(FILE *out, const struct result *result, bool verbose)
{
	report_ops_of(result->setup)->print_text(out, result, verbose);
}

static FILE *scratch(void)
{
	return fdopen(memfd_create("printed", MFD_CLOEXEC), "r+");
}

static char *contents(FILE *file)
{
	char *text = NULL;
	size_t room = 0;

	rewind(file);
	if (getdelim(&text, &room, 0, file) < 0)
		abort();
	fclose(file);
	return text;
}

static bool is_harmless(const char *text)
{
	__autofree char *valid = text_valid(text);

	return !strcmp(text, valid) && !strchr(text, '\033') && !strstr(text, "2J\n");
}

TEST(hostile_names_are_harmless_in_every_format)
{
	setenv("LC_ALL", "C.UTF-8", 1);
	for (enum command command = COMMAND_RUN; command <= COMMAND_TRACE; command++) {
		__model struct model *hostile = model_of(command, HOSTILE, DPERF_PROTOCOL_PIO);
		__model struct model *plain = model_of(command, "plain", DPERF_PROTOCOL_DMA);
		struct result *result = model_analyse(hostile, NULL);
		__cleanup(comparison_free) struct comparison comparison = {};
		__autofree char *text = NULL;
		FILE *out = scratch();

		print_text(out, result, true);
		warnings_print(out, &result->notes);
		ASSERT_EQ(0, json_print(out, result_to_json(result)));
		ASSERT_EQ(0, sweep_csv_print(out, result));
		fflush(out);
		ASSERT_EQ(0, log_append(fileno(out), result));
		fseek(out, 0, SEEK_END);
		ASSERT_EQ(0, comparison_add(&comparison, result, HOSTILE));
		ASSERT_EQ(0, comparison_add(&comparison, model_analyse(plain, NULL), "plain"));
		ASSERT_EQ(0, comparison_finish(&comparison));
		ASSERT_EQ(0, comparison_print(out, &comparison, true));
		ASSERT_EQ(0, json_print(out, comparison_to_json(&comparison)));
		text = contents(out);
		EXPECT_TRUE(is_harmless(text));
		EXPECT_NE(NULL, strstr(text, "Remarks:          =\",\\x1b[2J\\x0a\\xff\\xc2\\x9b<b>\n"));
		EXPECT_NE(NULL, strstr(text, "\"comm\": \"=\\\",\\u001b[2J\\n\ufffd\ufffd<b>\""));
		EXPECT_NE(NULL, strstr(text, "Who paid"));
		EXPECT_EQ(command == COMMAND_SWEEP, !!strstr(text, ",\"'=\"\",\\x1b[2J"));
	}
}

TEST(the_report_of_a_run_fits_one_screen)
{
	__model struct model *model = model_of(COMMAND_RUN, "plain", DPERF_PROTOCOL_PIO);
	__autofree char *text = NULL;
	FILE *out = scratch();
	size_t lines = 0;

	setenv("LC_ALL", "C.UTF-8", 1);
	print_text(out, model_analyse(model, NULL), false);
	text = contents(out);
	EXPECT_NE(NULL, strstr(text, "(PIO)"));
	for (char *rest = text, *line; (line = strsep(&rest, "\n")); lines++)
		EXPECT_GE(80, text_width(line));
	EXPECT_GE(31, lines);
}

TEST(what_was_not_measured_is_null)
{
	static const char *const paths[] = {
		"/request", "/call/stages", "/driver/cpu_ns_per_request", "/interrupted",
		"/capture/requests", "/capture/lost_events", "/raw_disk_ns", "/host_ns", "/idle_ns",
		"/mean_depth", "/score_1991", "/merges", "/disks/0/requests", "/unattributed_ns",
		"/incidents", "/handlers", "/segments_per_request", "/usual",
	};
	__model struct model *model = model_of(COMMAND_RUN, "plain", DPERF_PROTOCOL_UNKNOWN);
	struct json_object *document, *value;

	model->setup->detail = DETAIL_NONE;
	document = result_to_json(model_analyse(model, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		EXPECT_TRUE(!json_pointer_get(document, paths[i], &value) && !value)
			TH_LOG("%s", paths[i]);
	}
	ASSERT_EQ(0, json_pointer_get(document, "/call/total/count", &value));
	EXPECT_EQ(12, json_object_get_int(value));
	json_object_put(document);
}

TEST_HARNESS_MAIN
