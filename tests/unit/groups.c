// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <kselftest_harness.h>

#include "analysis/busiest.h"
#include "cli/selection.h"
#include "report/group.h"
#include "report/section.h"
#include "support/model.h"
#include "system/error.h"

#define USUAL .submit_ns = 50 * US, .irq_ns = 40 * US

/* From the words of --by, and of each --where up to a NULL. */
static struct filter *filter_of(const char *const *words)
{
	const char *by = *words, *const *where = words + 1;
	static struct filter filter;
	const struct flag flag = { .to = &filter };

	filter = (struct filter) {};
	if (by && flag_parse_by(&flag, by))
		return NULL;
	for (; *where; where++)
		if (flag_parse_where(&flag, *where))
			return NULL;
	return &filter;
}

#define FILTER(...) filter_of((const char *[]) { __VA_ARGS__, NULL })

/* CPU n issues 30 * (n + 1) requests, of which every third is a write of 64 KiB. */
static struct model *four_cpus(u16 slow_cpu, u64 slow_ns)
{
	struct model *model = model_new(COMMAND_TRACE);

	model_window(model, 0, 0);
	for (u16 cpu = 0; cpu < 4; cpu++)
		for (int i = 0; i < 30 * (cpu + 1); i++)
			MODEL_ADD(model, USUAL, .cpu = cpu, .op = i % 3 ? OP_READ : OP_WRITE,
				  .bytes = i % 3 ? 4096 : 65536,
				  .device_ns = (200 + i % 7) * US + (cpu == slow_cpu) * slow_ns,
				  .origin.process = { 7 + cpu % 2, 70 + cpu, "fio" });
	return model;
}

TEST(each_combination_has_a_row_in_the_order_of_the_keys)
{
	__model struct model *model = four_cpus(2, 500 * US);
	const struct group_list *groups = &model_analyse(model, FILTER("cpu,op"))->groups;

	ASSERT_EQ(8, groups->count);
	array_for_each(row, groups) {
		size_t cpu = (row - groups->at) / 2, is_write = (row - groups->at) % 2;

		EXPECT_EQ(cpu, row->key[0].number);
		EXPECT_STREQ(is_write ? "write" : "read", row->key[1].text);
		EXPECT_EQ((is_write ? 10 : 20) * (cpu + 1), row->breakdown.counts.requests);
		EXPECT_NEAR((cpu == 2 ? 703 : 203) * US,
			    row->breakdown.request.stages[STAGE_DEVICE].mean_ns, US);
	}
}

TEST(values_of_one_dimension_are_alternatives_and_dimensions_narrow)
{
	__model struct model *model = four_cpus(0, 0);

#define SELECTED(...) model_analyse(model, FILTER(NULL, __VA_ARGS__))->all.counts.requests
	EXPECT_EQ(30 + 120, SELECTED("cpu=0,3"));
	EXPECT_EQ(30 + 120, SELECTED("cpu=0", "cpu=3"));
	EXPECT_EQ(10 + 40, SELECTED("cpu=0,3", "size=64k"));
	EXPECT_EQ(60 + 120, SELECTED("process=8"));
	EXPECT_EQ(90, SELECTED("process=72"));
	EXPECT_EQ(200, SELECTED("process=fio", "op=read", "disk=sda"));
	EXPECT_EQ(0, SELECTED("op=discard"));
	EXPECT_EQ(0, SELECTED("cpu=none"));
}

TEST(what_is_not_known_is_refused_with_what_is)
{
	__model struct model *model = four_cpus(0, 0);
	struct filter *filter;

#define EXPECT_ERROR(words) EXPECT_TRUE(strstr(error_last()->text, words))
	EXPECT_EQ(NULL, FILTER("cpu,colour"));
	EXPECT_ERROR("'colour' is not one of: disk, op, size, process, exact_op");
	EXPECT_EQ(NULL, FILTER(NULL, "size=8k"));
	EXPECT_ERROR("4KiB, 16KiB, 64KiB, 256KiB, 1MiB, max");
	EXPECT_EQ(NULL, model_analyse(model, FILTER(NULL, "process=dd")));
	EXPECT_ERROR("fio (8), fio (7)");
	filter = FILTER(NULL, "cpu=1,9");
	EXPECT_EQ(NULL, model_analyse(model, filter));
	EXPECT_ERROR("cpu 9; those that were seen are: 0, 1, 2, 3");
	EXPECT_EQ(EXIT_USAGE, error_last()->exit_code);
	filter->lenient = true;
	EXPECT_EQ(60, model_analyse(model, filter)->all.counts.requests);
	EXPECT_NE(NULL, model_warning(&model->result.notes, "unknown_value"));
}

TEST(rows_are_bounded_and_the_last_holds_the_rest)
{
	__model struct model *model = model_new(COMMAND_TRACE);
	struct json_object *document = json_object_new_object(), *key;
	const struct group_list *groups;
	u64 requests = 0;

	model_window(model, 0, 0);
	for (u32 i = 0; i < 4000; i++)
		MODEL_ADD(model, USUAL, .origin.process = { i % 4 ? 1000 + i : 5, 1, "sh" });
	groups = &model_analyse(model, FILTER("process,cpu"))->groups;
	ASSERT_EQ(GROUP_ROWS_MAX + 1, groups->count);
	EXPECT_EQ(1000, groups->at[0].breakdown.counts.requests);
	array_for_each(row, groups)
		requests += row->breakdown.counts.requests;
	EXPECT_EQ(4000, requests);
	json_put_groups(document, groups);
	EXPECT_TRUE(!json_pointer_getf(document, &key, "/groups/%d/key", GROUP_ROWS_MAX) && !key);
	ASSERT_EQ(0, json_pointer_get(document, "/groups/0/key/process", &key));
	EXPECT_STREQ("{ \"pid\": 5, \"comm\": \"sh\" }", json_object_to_json_string(key));
	json_object_put(document);
}

/* One process makes 50 requests, each of @others makes one, and the first makes 5 more. */
static struct model *one_busy_among(u32 others)
{
	struct model *model = model_new(COMMAND_TRACE);

	model_window(model, 0, 0);
	for (u32 i = 0; i < 55 + others; i++) {
		bool busy = i < 50 || i >= 50 + others;

		MODEL_ADD(model, USUAL, .device_ns = (busy ? 700 : 200) * US,
			  .origin.process = { busy ? 5 : 1000 + i, 1, "sh" },
			  .interrupted = { busy ? 5 : 1000 + i, 1, "sh" },
			  .origin.owner.cgroup = busy ? "/busy" : "/small");
	}
	return model;
}

TEST(the_busiest_row_of_a_capture_is_exact_however_many_there_are)
{
	for (u32 others = 600; others <= 30000; others *= 7) {
		__model struct model *model = one_busy_among(others);
		const struct result *result = model_analyse(model, FILTER("cgroup,process"));
		const struct group_list *lists[] = { &result->processes, &result->groups };

		for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
			const struct group_row *first = lists[i]->at;
			const struct group_row *rest = &first[lists[i]->count - 1];

			EXPECT_EQ(5, key_pid(&first->key[i]));
			EXPECT_EQ(55, first->breakdown.counts.requests);
			EXPECT_EQ(55 * 700 * US, first->breakdown.request.stages[STAGE_DEVICE].sum_ns);
			EXPECT_EQ(others - (lists[i]->count - 2), rest->breakdown.counts.requests);
			EXPECT_EQ(0, lists[i]->max_missed);
		}
		EXPECT_EQ(55 * 40 * US, result->all.interrupted.list.at->irq_ns);
		EXPECT_EQ(55 + others, result->all.counts.requests);
	}
}

TEST(keys_that_are_too_many_to_count_at_once_take_more_replays)
{
	__cleanup(busiest_free) struct busiest table = { { BY_ONE(DIM_PROCESS) }, 20, 3000 };
	const struct stacked_bio bio = {};
	int replays = 0;

	/* Of 10,000 processes, every 500th makes a request in each of three rounds. */
	for (; table.step != BUSIEST_DONE; replays++) {
		for (u32 i = 0; i < 30000; i++)
			if (i < 10000 || i % 500 == 0)
				busiest_add(&table, &(struct io) {
					IO_BIO, .bio = &bio, .origin.process.pid = i % 10000
				}, NULL);
		ASSERT_EQ(0, busiest_end_replay(&table));
	}
	EXPECT_GT(replays, 10000 / 3000 + 1);
	ASSERT_EQ(20, table.groups.rows.count);
	array_for_each(row, &table.groups.rows)
		EXPECT_EQ(3, (*row)->tally.counts.requests);
	EXPECT_EQ(10000 - 20, table.groups.rest.counts.requests);
}

TEST(a_live_table_states_how_much_a_row_may_lack)
{
	__cleanup(groups_free) struct groups total = { BY_ONE(DIM_PROCESS), .limit = 16 };
	__cleanup(group_list_free) struct group_list list = {};
	const struct tally one = { .counts.requests = 1 };
	u64 made[400] = {}, shown[400] = {};

	srand48(1);
	for (int second = 0; second < 10; second++) {
		__cleanup(groups_free) struct groups interval = { total.by, total.limit };

		for (int i = 0; i < 1000; i++) {
			u32 pid = pow(drand48(), 6) * ARRAY_SIZE(made);

			made[pid]++;
			groups_add_tally(&interval, &(struct io) { .origin.process.pid = pid }, &one);
		}
		ASSERT_EQ(0, groups_merge(&total, &interval));
	}
	ASSERT_EQ(0, group_list_make(&list, &total, (struct scope) { &(struct setup) {} }));
	array_for_each(row, &list)
		if (!row->is_rest)
			shown[key_pid(row->key)] = row->breakdown.counts.requests;
	for (size_t pid = 0; pid < ARRAY_SIZE(made); pid++)
		EXPECT_LE(made[pid] - shown[pid], list.max_missed);
	EXPECT_LE(list.max_missed, 2 * 10000 / total.limit);
	EXPECT_LT(0, shown[0]);
}

TEST(a_stack_is_never_added_to_its_members)
{
	__model struct model *model = four_cpus(0, 0);

	model_stack(model, "dm-0", 0);
	*array_add(&model->bios) = (struct stacked_bio) { .disk = 1, .end = 300 * US };
	EXPECT_EQ(200, model_analyse(model, FILTER("op"))->groups.at[0].breakdown.counts.requests);
	EXPECT_EQ(3, model_analyse(model, FILTER("disk,op"))->groups.count);
}

TEST(a_part_of_a_sweep_does_not_pass_for_a_cheaper_driver)
{
	__model struct model *model = model_new(COMMAND_SWEEP);

	model_window(model, 0, model_point(model, 4096));
	for (u16 i = 0; i < 8; i++)
		MODEL_ADD(model, USUAL, .cpu = i % 4);
	EXPECT_NEAR(90 * US, model_analyse(model, FILTER(NULL, "cpu=1"))->sweep.points.at->driver_ns,
		    1);
}

TEST(one_that_is_slower_than_its_peers_is_named)
{
	__model struct model *model = four_cpus(2, 100 * US);
	const struct outliers *outliers = &model_analyse(model, NULL)->outliers;

	ASSERT_LE(2, outliers->count);
	EXPECT_TRUE(strstr(outliers->at->sentence, "queue 2 of sda is slower than its peers"));
	array_for_each(outlier, outliers) {
		EXPECT_EQ(2, outlier->value % 30);
		EXPECT_EQ(90, outlier->requests);
		EXPECT_EQ(STAGE_DEVICE, outlier->stage);
		EXPECT_NEAR(100 * US, outlier->p50_ns - outlier->peers_p50_ns, 5 * US);
		EXPECT_EQ(outlier == outliers->at, !!*outlier->sentence);
	}
}

TEST(neither_other_work_nor_a_stall_nor_noise_makes_an_outlier)
{
	__model struct model *model = four_cpus(0, 0);

	srand48(1);
	MODEL_ADD(model, USUAL, .cpu = 1, .device_ns = NSEC_PER_SEC);
	for (u16 i = 0; i < 500; i++) {
		MODEL_ADD(model, USUAL, .cpu = 3, .bytes = 1 << 20, .device_ns = 5000 * US);
		MODEL_ADD(model, USUAL, .cpu = i % 16, .bytes = 8192,
			  .device_ns = 200 * US * exp(model_noise()));
	}
	EXPECT_EQ(0, model_analyse(model, NULL)->outliers.count);
}

TEST(segments_and_batches_are_means_of_those_that_are_known)
{
	__model struct model *model = four_cpus(0, 0);

	EXPECT_TRUE(isnan(model_analyse(model, NULL)->all.segments));
	EXPECT_TRUE(isnan(model->result.all.requests_per_submit));
	MODEL_ADD(model, USUAL, .segments = 16, .batch = 1);
	for (int i = 0; i < 3; i++)
		MODEL_ADD(model, USUAL, .segments = 4, .batch = 3);
	EXPECT_NEAR(7, model_analyse(model, NULL)->all.segments, 0);
	EXPECT_NEAR(2, model->result.all.requests_per_submit, 1e-9);
}

TEST(operations_without_data_are_named_and_are_no_throughput)
{
	__model struct model *model = model_new(COMMAND_TRACE);
	const struct result *result;

	model_window(model, 0, 0);
	MODEL_ADD(model, .device_ns = 1000 * US, .bytes = 4000);
	MODEL_ADD(model, .device_ns = 1000 * US, .bytes = 1 << 30, .op = OP_DISCARD,
		  .exact_op = EXACT_DISCARD);
	EXPECT_EQ(&model->result.ops, result_ops(model_analyse(model, NULL)));
	MODEL_ADD(model, .device_ns = 2000 * US, .bytes = 1 << 30, .op = OP_OTHER,
		  .exact_op = EXACT_WRITE_ZEROES);
	result = model_analyse(model, NULL);
	EXPECT_NEAR(1e6, result->bytes_per_s, 1e-3);
	EXPECT_EQ(4000 + (2ULL << 30), result->all.counts.bytes);
	EXPECT_STREQ("other", result->ops.at[2].key->text);
	EXPECT_STREQ("write_zeroes", result_ops(result)->at[2].key->text);
}

TEST(an_interrupt_lasts_as_long_as_its_handler_and_its_thread)
{
	__model struct model *model = four_cpus(0, 0);
	const struct handlers *handlers;
	u64 start = model->window->start_ns;

	for (u32 i = 0; i < 10; i++) {
		*array_add(&model->handler_calls) = (struct handler_call) {
			.irq = 31, .name = "nvme0q1", .start = start, .cpu_ns = US,
		};
		*array_add(&model->handler_calls) = (struct handler_call) {
			.irq = 30, .name = "ahci", .start = start, .cpu_ns = 7 * US, .requests = i % 2,
		};
		*array_add(&model->handler_calls) = (struct handler_call) {
			.irq = 31, .name = "nvme0q1", .start = start, .cpu_ns = 40 * US, .requests = 3,
			.thread = true, .delay_ns = i ? 5 * US : UNKNOWN_NS,
		};
	}
	handlers = &model_analyse(model, NULL)->handlers;
	ASSERT_EQ(2, handlers->count);
	EXPECT_STREQ("ahci", handlers->at[0].name);
	EXPECT_NEAR(0.5, handlers->at[0].requests_per_interrupt, 0);
	EXPECT_EQ(0, handlers->at[0].thread_delay.count);
	EXPECT_EQ(10, handlers->at[1].duration.count);
	EXPECT_NEAR(41 * US, handlers->at[1].duration.p50_ns, 0);
	EXPECT_NEAR(3, handlers->at[1].requests_per_interrupt, 0);
	EXPECT_EQ(9 * 5 * US, handlers->at[1].thread_delay.sum_ns);
}

TEST(a_handler_and_its_thread_are_shown_apart_and_add_up)
{
	__model struct model *model = four_cpus(0, 0);
	struct json_object *document = json_object_new_object(), *value;
	__autofree char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	/* Three interrupts in four wake the thread. */
	for (u32 i = 0; i < 20; i++) {
		struct handler_call call = {
			.irq = 31, .name = "ufshcd", .start = model->window->start_ns, .cpu_ns = 2 * US,
		};

		*array_add(&model->handler_calls) = call;
		call.thread = true;
		call.cpu_ns = 40 * US;
		if (i % 4)
			*array_add(&model->handler_calls) = call;
	}
	json_put_handlers(document, model_analyse(model, NULL));
#define MEAN(key) (json_pointer_get(document, "/handlers/0/" key "/mean_ns", &value) ? \
		   NAN : json_object_get_double(value))
	EXPECT_NEAR(32 * US, MEAN("duration"), 0);
	EXPECT_NEAR(2 * US, MEAN("hard"), 0);
	EXPECT_NEAR(30 * US, MEAN("thread"), 0);
	EXPECT_NEAR(40 * US, MEAN("thread_duration"), 0);
	json_object_put(document);
	ASSERT_EQ(0, section_handlers(out, &model->result, true, false));
	fclose(out);
	EXPECT_EQ(0, fnmatch("*ufshcd*42.0*hard handler*2.00*thread*40.0*", text, 0));
}

TEST_HARNESS_MAIN
