// SPDX-License-Identifier: GPL-2.0-only
/* A capture's result as JSON. docs/reference/json.md lists every key. */
#include "analysis/fit/cost.h"
#include "analysis/units.h"
#include "report/calls.h"
#include "report/disturbance.h"
#include "report/functions.h"
#include "report/layers.h"
#include "report/group.h"
#include "report/incident.h"
#include "report/registers.h"
#include "report/summary.h"

static void put_setup(struct json_object *to, const struct result *result)
{
	const struct setup *setup = result->setup;

	json_put_text(to, "version", setup->version);
	json_put_text(to, "started_at", units_date(setup->started_at).text);
	json_put_text(to, "target", setup->target);
	json_put_text(to, "target_kind",
		      setup->target_kind ? target_kind_names[setup->target_kind] : NULL);
	if (!result->has_workload)
		json_put_text(to, "traced_command", setup->traced_command);
	json_put_text(to, "detail", detail_names[setup->detail]);
	json_put_bool(to, "no_idle", setup->no_idle);
	json_put_environment(to, &setup->environment);
}

static void put_conditions(struct json_object *array, const struct filter *filter, int dimension)
{
	array_for_each(condition, filter)
		if (condition->dimension == &dimensions[dimension] && !condition->value)
			json_put_text(array, NULL, condition->key.text);
}

static void put_filter(struct json_object *to, const struct filter *filter)
{
	struct json_object *object, *where;
	double pid = NAN;

	if (!filter_is_set(filter)) {
		json_put_null(to, "filter");
		return;
	}
	object = json_put_object(to, "filter");
	put_conditions(json_put_array(object, "disks"), filter, DIM_DISK);
	put_conditions(json_put_array(object, "ops"), filter, DIM_OP);
	array_for_each(condition, filter)
		if (condition->dimension == &dimensions[DIM_PROCESS] && !condition->value)
			pid = condition->key.number;
	json_put_number(object, "pid", pid);
	json_put_count(object, "from_ns", filter->from_ns);
	json_put_number(object, "to_ns", filter->to_ns ? (double)filter->to_ns : NAN);
	where = json_put_array(object, "where");
	array_for_each(condition, filter) {
		if (!condition->value)
			continue;
		object = json_put_object(where, NULL);
		json_put_text(object, "dimension", condition->dimension->name);
		json_put_text(object, "value", condition->value);
	}
}

static void put_capture(struct json_object *to, const struct result *result)
{
	struct json_object *object = json_put_object(to, "capture");
	double traced = result->all.traced ? 1 : NAN, ended = result->truncated ? NAN : traced;

	json_put_number(object, "requests", traced * result->counts.requests);
	json_put_number(object, "bytes", traced * result->counts.bytes);
	json_put_number(object, "unmatched_requests", traced * result->counts.unmatched);
	json_put_number(object, "lost_requests", result->lost_requests);
	json_put_number(object, "unfinished_requests", traced * result->incidents.hung);
	json_put_number(object, "cut_requests", traced * result->counts.cut);
	json_put_number(object, "lost_events", ended * result->lost_events);
	json_put_number(object, "missed_probes", ended * result->missed_probes);
	if (result->has_workload) {
		json_put_number(object, "foreign_requests", traced * result->foreign_requests);
		json_put_number(object, "trial_requests",
				result->counts.lost_known ? (double)result->counts.in_pauses : NAN);
	}
	json_put_bool(object, "truncated", result->truncated);
}

static void put_split(struct json_object *to, const struct time_split *time)
{
	json_put_number(to, "elapsed_ns", time->elapsed_ns);
	json_put_number(to, "raw_disk_ns", time->raw_disk_ns);
	json_put_number(to, "host_ns", time->host_ns);
	json_put_number(to, "unattributed_ns", time->unattributed_ns);
	json_put_number(to, "idle_ns", time->idle_ns);
	json_put_number(to, "recovery_ns", time->recovery_ns);
	json_put_number(to, "driver_cpu_ns", time->driver_cpu_ns);
	json_put_number(to, "driver_own_ns", time->driver_own_ns);
}

static void put_disk(struct json_object *to, const struct group_row *row, const struct setup *setup)
{
	const struct disk_set *all = &setup->environment.disks;
	const struct disk *disk = &all->at[row->key->number];
	struct json_object *members;

	json_put_text(to, "name", disk->name);
	json_put_bool(to, "bio_based", disk->bio_based);
	members = json_put_array(to, "members");
	for (unsigned int i = 0; i < all->count; i++)
		if (disk_has_member(disk, i))
			json_put_text(members, NULL, all->at[i].name);
	json_put_summary(to, "own", &row->breakdown.own);
}

/* Each of the standing tables has its own keys for what a row is about. */
static void put_table(struct json_object *to, const char *name, const struct group_list *list,
		      const struct setup *setup)
{
	struct json_object *array = json_put_array(to, name);

	array_for_each(row, list) {
		struct json_object *object = json_put_object(array, NULL);
		const struct key *key = row->key;

		switch (list->by.at[0] - dimensions) {
		case DIM_DISK:
			put_disk(object, row, setup);
			break;
		case DIM_OP:
		case DIM_EXACT_OP:
		case DIM_SYSCALL:
			json_put_text(object, list->by.at[0]->name, key->text);
			break;
		case DIM_SIZE:
			json_put_count(object, "min_bytes", key_least_bytes(key));
			json_put_number(object, "max_bytes",
					key->number == UINT32_MAX ? NAN : (double)key->number);
			break;
		default:
			json_put_text(object, "origin",
				      row->is_rest ? "others" : origin_names[key_origin(key)]);
			json_put_number(object, "pid", key->text ? (double)key_pid(key) : NAN);
			json_put_text(object, "comm", key->text);
		}
		json_put_breakdown(object, &row->breakdown);
	}
}

static void put_sizes(struct json_object *array, const struct result *result)
{
	array_for_each(size, &result->request_sizes) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_count(object, "bytes", size->bytes);
		json_put_count(object, "requests", size->requests);
		json_put_number(object, "share", size->share);
	}
}

void json_put_repeats(struct json_object *to, const struct result *result)
{
	struct json_object *array = json_put_array(to, "blocks");
	double traced = result->all.traced ? 1 : NAN;

	array_for_each(repeat, &result->repeats) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_count(object, "index", repeat->repeat);
		put_split(object, &repeat->time);
		json_put_number(object, "requests", traced * repeat->requests);
		json_put_number(object, "request_bytes", traced * repeat->bytes);
	}
}

static void put_fit(struct json_object *to, const struct cost_fit *fit)
{
	struct json_object *object, *array;

	json_put_text(to, "cost", cost_names[fit->cost]);
	if (fit->series.threads) {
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
	json_put_bool(to, "has_slope", fit->has_slope);
	json_put_number(to, "mean_ns", fit->mean_ns);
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
		json_put_text(object, "description", fit_steps(fit).text);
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
		put_fit(json_put_object(array, NULL), fit);
}

static void put_outliers(struct json_object *array, const struct outliers *outliers)
{
	array_for_each(outlier, outliers) {
		struct json_object *to = json_put_object(array, NULL);

		json_put_text(to, "disk", outlier->disk->name);
		json_put_text(to, "dimension", outlier->dimension->name);
		json_put_count(to, "value", outlier->value);
		json_put_count(to, "requests", outlier->requests);
		json_put_number(to, "p50_ns", outlier->p50_ns);
		json_put_number(to, "peers_p50_ns", outlier->peers_p50_ns);
		json_put_text(to, "stage", stage_name(outlier->stage));
		json_put_text(to, "sentence", *outlier->sentence ? outlier->sentence : NULL);
	}
}

static void put_usual(struct json_object *to, const struct result *result)
{
	const struct usual *usual = &result->usual;
	const struct stall *stall = &result->stall;
	struct json_object *object, *stages;

	if (usual->requests) {
		object = json_put_object(to, "usual");
		json_put_count(object, "requests", usual->requests);
		json_put_number(object, "total_ns", usual->total_ns);
		stages = json_put_object(object, "stages");
		for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
			json_put_number(stages, stage_name(stage), usual->stage_ns[stage]);
	} else {
		json_put_null(to, "usual");
	}
	if (!stall->requests) {
		json_put_null(to, "stall");
		return;
	}
	object = json_put_object(to, "stall");
	json_put_count(object, "requests", stall->requests);
	json_put_number(object, "share", stall->share);
	json_put_count(object, "max_ns", stall->max_ns);
	json_put_count(object, "start_ns", time_since(result->epoch, stall->start));
	json_put_text(object, "stage", stage_name(stall->stage));
}

struct json_object *result_to_json(const struct result *result)
{
	const struct setup *setup = result->setup;
	struct json_object *to = json_document(command_names[setup->command], setup->label,
					       &result->notes);

	json_put_text(to, "conclusion", result->conclusion);
	put_setup(to, result);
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
	json_put_disturbance(to, &result->disturbance);
	json_put_text(to, "no_range_reason", result->no_range);
	put_usual(to, result);
	report_ops_of(setup)->put_json(to, result);
	put_table(to, "disks", &result->disks, setup);
	put_table(to, "ops", &result->ops, setup);
	put_table(to, "exact_ops", &result->exact_ops, setup);
	put_table(to, "size_classes", &result->size_classes, setup);
	put_sizes(json_put_array(to, "request_sizes"), result);
	put_table(to, "processes", &result->processes, setup);
	if (setup->calls) {
		put_table(to, "syscalls", &result->syscalls, setup);
		json_put_program(to, result);
	}
	json_put_handlers(to, result);
	json_put_incidents(to, &result->incidents, setup, result->epoch, false);
	json_put_layers(to, &result->layers);
	json_put_functions(to, &result->profile);
	json_put_register_functions(to, &result->registers.functions, result);
	json_put_groups(to, &result->groups);
	put_outliers(json_put_array(to, "outliers"), &result->outliers);
	return to;
}
