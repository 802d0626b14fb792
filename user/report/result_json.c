// SPDX-License-Identifier: GPL-2.0-only
/* A capture's result as JSON. docs/json.md lists every key. */
#include "analysis/units.h"
#include "report/json.h"

static void put_setup(struct json_object *to, const struct setup *setup)
{
	json_put_text(to, "version", setup->version);
	json_put_text(to, "started_at", units_date(setup->started_at).text);
	json_put_text(to, "target", setup->target);
	json_put_text(to, "target_kind",
		      setup->target_kind ? target_kind_names[setup->target_kind] : NULL);
	if (setup->command == COMMAND_TRACE)
		json_put_text(to, "traced_command", setup->traced_command);
	json_put_text(to, "detail", detail_names[setup->detail]);
	json_put_bool(to, "no_idle", setup->no_idle);
	json_put_environment(to, &setup->environment);
}

static void put_filter(struct json_object *to, const struct filter *filter)
{
	struct json_object *object, *array;

	if (!filter_is_set(filter)) {
		json_put_null(to, "filter");
		return;
	}
	object = json_put_object(to, "filter");
	array = json_put_array(object, "disks");
	for (unsigned int i = 0; i < filter->nr_disks; i++)
		json_put_text(array, NULL, filter->disks[i]);
	array = json_put_array(object, "ops");
	for (int op = 0; op < OP_COUNT; op++)
		if (filter->ops >> op & 1)
			json_put_text(array, NULL, op_names[op]);
	json_put_number(object, "pid", filter->pid ? (double)filter->pid : NAN);
	json_put_count(object, "from_ns", filter->from_ns);
	json_put_number(object, "to_ns", filter->to_ns ? (double)filter->to_ns : NAN);
}

static void put_capture(struct json_object *to, const struct result *result)
{
	struct json_object *object = json_put_object(to, "capture");
	double traced = result->all.traced ? 1 : NAN, ended = result->truncated ? NAN : traced;

	json_put_number(object, "requests", traced * result->counts.requests);
	json_put_number(object, "bytes", traced * result->counts.bytes);
	json_put_number(object, "unmatched_requests", traced * result->counts.unmatched);
	json_put_number(object, "cut_requests", traced * result->counts.cut);
	json_put_number(object, "lost_events", ended * result->lost_events);
	json_put_number(object, "missed_probes", ended * result->missed_probes);
	if (result->setup->command != COMMAND_TRACE)
		json_put_number(object, "foreign_requests", traced * result->foreign_requests);
	json_put_bool(object, "truncated", result->truncated);
}

static void put_split(struct json_object *to, const struct time_split *time)
{
	json_put_number(to, "elapsed_ns", time->elapsed_ns);
	json_put_number(to, "raw_disk_ns", time->raw_disk_ns);
	json_put_number(to, "host_ns", time->host_ns);
	json_put_number(to, "idle_ns", time->idle_ns);
	json_put_number(to, "driver_cpu_ns", time->driver_cpu_ns);
}

static void put_disks(struct json_object *to, const struct result *result)
{
	const struct disk_set *all = &result->setup->environment.disks;
	struct json_object *array = json_put_array(to, "disks");

	array_for_each(disk, &result->disks) {
		struct json_object *object = json_put_object(array, NULL), *members;

		json_put_text(object, "name", disk->disk->name);
		json_put_bool(object, "bio_based", disk->disk->bio_based);
		members = json_put_array(object, "members");
		for (unsigned int i = 0; i < all->count; i++)
			if (disk->disk->members >> i & 1)
				json_put_text(members, NULL, all->at[i].name);
		json_put_summary(object, "own", &disk->own);
		json_put_breakdown(object, &disk->breakdown);
	}
}

static void put_ops(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "ops");

	array_for_each(op, &result->ops) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "op", op_names[op->op]);
		json_put_breakdown(object, &op->breakdown);
	}
}

static void put_sizes(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "size_classes");

	array_for_each(class, &result->size_classes) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_count(object, "min_bytes", class->min_bytes);
		json_put_number(object, "max_bytes",
				class->max_bytes == UINT32_MAX ? NAN : (double)class->max_bytes);
		json_put_breakdown(object, &class->breakdown);
	}
	array = json_put_array(to, "request_sizes");
	array_for_each(size, &result->request_sizes) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_count(object, "bytes", size->bytes);
		json_put_count(object, "requests", size->requests);
		json_put_number(object, "share", size->share);
	}
}

static void put_processes(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "processes");

	array_for_each(process, &result->processes) {
		struct json_object *object = json_put_object(array, NULL);
		const struct process *who = &process->origin.process;

		json_put_text(object, "origin",
			      process->others ? "others" : origin_names[process->origin.kind]);
		json_put_number(object, "pid", process->has_process ? (double)who->pid : NAN);
		json_put_text(object, "comm", process->has_process ? who->comm : NULL);
		json_put_breakdown(object, &process->breakdown);
	}
}

static void put_blocks(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "blocks");
	double traced = result->all.traced ? 1 : NAN;

	array_for_each(block, &result->blocks) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_count(object, "index", block->repeat);
		put_split(object, &block->time);
		json_put_number(object, "requests", traced * block->requests);
		json_put_number(object, "request_bytes", traced * block->bytes);
	}
}

static void put_fit(struct json_object *to, const struct cost_fit *fit, enum command command)
{
	struct json_object *object, *array;

	json_put_text(to, "cost", cost_names[fit->cost]);
	if (command == COMMAND_SWEEP) {
		json_put_series(to, &fit->series);
	} else {
		json_put_text(to, "op", op_names[fit->series.op]);
		json_put_text(to, "io", io_mode_names[fit->series.io]);
	}
	json_put_text(to, "cpu_source",
		      fit->cost == COST_CPU ? cpu_source_names[fit->cpu_source] : NULL);
	json_put_number(to, "fixed_ns", fit->fixed_ns);
	json_put_number(to, "per_page_ns", fit->per_page_ns);
	json_put_number(to, "fixed_ci95_ns", fit->fixed_ci95_ns);
	json_put_number(to, "per_page_ci95_ns", fit->per_page_ci95_ns);
	json_put_number(to, "r2", fit->r2);
	if (fit->linearity == LINEARITY_UNKNOWN)
		json_put_null(to, "linear");
	else
		json_put_bool(to, "linear", fit->linearity == LINEARITY_LINE);
	if (fit->linearity == LINEARITY_BENT) {
		object = json_put_object(to, "step");
		json_put_number(object, "from_bytes", fit->step_from_bytes);
		json_put_number(object, "to_bytes", fit->step_to_bytes);
		json_put_number(object, "extra_ns", fit->step_ns);
	} else {
		json_put_null(to, "step");
	}
	array = json_put_array(to, "samples");
	array_for_each(point, &fit->points) {
		object = json_put_object(array, NULL);
		json_put_number(object, "bytes", point->bytes);
		json_put_number(object, "cost_ns", point->ns);
		json_put_number(object, "fitted_ns", point->fitted_ns);
	}
}

void json_put_fits(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "fits");

	array_for_each(fit, &result->fits)
		put_fit(json_put_object(array, NULL), fit, result->setup->command);
}

static void put_thread(struct json_object *to, const struct thread_result *thread)
{
	json_put_count(to, "record_bytes", thread->records.bytes);
	json_put_count(to, "records", thread->records.count);
	json_put_number(to, "write_ns", thread->phases[DIRECTION_WRITE].ns);
	json_put_number(to, "read_ns", thread->phases[DIRECTION_READ].ns);
	for (int i = 0; i < DIRECTION_COUNT; i++) {
		const struct phase_result *phase = &thread->phases[i];
		struct json_object *object = json_put_object(to, direction_names[i]);

		json_put_number(object, "min_ns", phase->min_ns);
		json_put_number(object, "max_ns", phase->max_ns);
		json_put_breakdown(object, &phase->breakdown);
	}
}

static void put_run(struct json_object *to, const struct result *result)
{
	const struct run_setup *setup = &result->setup->run;
	const struct run_result *run = &result->run;
	struct json_object *array, *object;

	json_put_text(to, "io", io_mode_names[setup->io]);
	json_put_bool(to, "read_only", setup->read_only);
	json_put_bool(to, "keep_cache", setup->keep_cache);
	json_put_text(to, "system", setup->system);
	json_put_text(to, "tester", setup->tester);
	json_put_text(to, "remarks", setup->remarks);
	json_put_count(to, "repeats", run->repeats);
	json_put_number(to, "min_elapsed_ns", run->min_elapsed_ns);
	json_put_number(to, "max_elapsed_ns", run->max_elapsed_ns);
	json_put_number(to, "disk_read_share", run->disk_read_share);
	json_put_number(to, "cpu_test_ns", run->cpu_test_ns);
	json_put_number(to, "cpu_performance", run->cpu_performance);
	json_put_number(to, "score_1991", run->score);
	json_put_text(to, "no_score_reason", run->no_score);
	json_put_text(to, "raw_disk_source",
		      result->no_raw_disk ? NULL : run->from_slope ? "slope" : "measured");
	if (isnan(setup->slope)) {
		json_put_null(to, "normalised");
	} else {
		object = json_put_object(to, "normalised");
		json_put_number(object, "slope", setup->slope);
		json_put_number(object, "raw_disk_ns", run->slope_raw_disk_ns);
		json_put_number(object, "score_1991", run->slope_score);
	}
	array = json_put_array(to, "threads");
	array_for_each(thread, &run->threads)
		put_thread(json_put_object(array, NULL), thread);
}

static void put_point(struct json_object *to, const struct point_result *point)
{
	struct json_object *cpu;

	json_put_series(to, &point->point);
	json_put_count(to, "bytes", point->point.bytes);
	json_put_count(to, "repeats", point->repeats);
	json_put_count(to, "transfers", point->transfers);
	json_put_number(to, "elapsed_ns", point->elapsed_ns);
	json_put_number(to, "user_ns", point->user_ns);
	json_put_number(to, "system_ns", point->system_ns);
	json_put_number(to, "bytes_per_s", point->bytes_per_s);
	json_put_number(to, "transfers_per_s", point->iops);
	json_put_number(to, "disk_read_share", point->disk_read_share);
	cpu = json_put_object(to, "cpu_ns_per_transfer");
	for (int source = CPU_SOURCE_COUNT; source--;)
		json_put_number(cpu, cpu_source_names[source], point->cpu_ns[source]);
	json_put_text(to, "cpu_source", cpu_source_names[point->cpu_source]);
	json_put_number(to, "cpu_utilisation", point->cpu_utilisation);
	json_put_number(to, "clocks_per_byte", point->clocks_per_byte);
	json_put_number(to, "cpu_percent_per_mb_s", point->cpu_percent_per_mb_s);
	json_put_number(to, "driver_ns_per_transfer", point->driver_ns);
	json_put_number(to, "interrupts_per_transfer", point->interrupts);
	json_put_breakdown(to, &point->breakdown);
}

static void put_sweep(struct json_object *to, const struct result *result)
{
	const struct sweep_result *sweep = &result->sweep;
	struct json_object *object, *array;

	json_put_count(to, "region_bytes", result->setup->sweep.region_bytes);
	json_put_text(to, "soak", soak_names[result->setup->sweep.soak]);
	object = json_put_object(to, "baselines");
	json_put_number(object, "syscall_ns", sweep->syscall_ns);
	json_put_number(object, "dev_zero_fixed_ns", sweep->zero_fixed_ns);
	json_put_number(object, "dev_zero_per_page_ns", sweep->zero_per_page_ns);
	array = json_put_array(to, "points");
	array_for_each(point, &sweep->points)
		put_point(json_put_object(array, NULL), point);
}

struct json_object *result_to_json(const struct result *result)
{
	const struct setup *setup = result->setup;
	struct json_object *to = json_document(command_names[setup->command], setup->label,
					       &result->notes);

	json_put_text(to, "conclusion", result->conclusion);
	put_setup(to, setup);
	put_filter(to, &result->filter);
	put_capture(to, result);
	put_split(to, &result->time);
	json_put_text(to, "no_raw_disk_reason", result->no_raw_disk);
	json_put_number(to, "measured_ns", result->measured_ns);
	json_put_number(to, "mean_depth", result->mean_depth);
	json_put_number(to, "requests_per_s", result->iops);
	json_put_number(to, "bytes_per_s", result->bytes_per_s);
	json_put_number(to, "driver_cpu_percent_per_mb_s", result->cpu_percent_per_mb_s);
	json_put_breakdown(to, &result->all);
	if (setup->command == COMMAND_RUN)
		put_run(to, result);
	if (setup->command == COMMAND_SWEEP)
		put_sweep(to, result);
	else
		put_blocks(to, result);
	if (setup->command != COMMAND_TRACE)
		json_put_fits(to, result);
	put_disks(to, result);
	put_ops(to, result);
	put_sizes(to, result);
	put_processes(to, result);
	return to;
}
