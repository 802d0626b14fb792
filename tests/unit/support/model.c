// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <stdio.h>

#include "support/model.h"

#define must(pointer) ({ __auto_type _made = (pointer); assert(_made); _made; })

struct disk *model_disk(struct model *model, const char *name)
{
	struct disk_set *disks = &model->setup->environment.disks;
	struct disk *disk = &disks->at[disks->count++];

	strcpy(disk->name, name);
	strcpy(disk->whole, name);
	return disk;
}

void model_stack(struct model *model, const char *name, unsigned int member)
{
	disk_mask_set(&model_disk(model, name)->below, member);
}

struct model *model_new(enum command command)
{
	struct model *model = must(calloc(1, sizeof(*model)));

	model->setup = &model->capture.meta.setup;
	*model->setup = (struct setup) {
		.command = command,
		.detail = DETAIL_FULL,
		.environment = { .kernel = "6.12", .cpus = 1, .cpu_hz = 1000000000 },
		.probe = { .pid = MODEL_TOOL_PID, .hooks = DPERF_HOOK_KPROBES },
		.run = { .standard = true, .slope = NAN },
	};
	model_disk(model, "sda");
	for (u32 i = 0; command == COMMAND_RUN && i < 2; i++)
		*must(array_add(&model->setup->run.records)) = (struct record_spec){ 512 << i, 10 };
	return model;
}

void model_free(struct model **model)
{
	result_free(&(*model)->result);
	meta_free(&(*model)->capture.meta);
	array_free(&(*model)->transfers);
	array_free(&(*model)->bios);
	array_free(&(*model)->handler_calls);
	array_free(&(*model)->incidents);
	array_free(&(*model)->unfinished);
	free(*model);
}

u32 model_point(struct model *model, u32 bytes)
{
	*must(array_add(&model->setup->sweep.points)) =
		(struct sweep_point) { .bytes = bytes, .depth = 1, .threads = 1 };
	return model->setup->sweep.points.count - 1;
}

void model_window(struct model *model, u32 repeat, u32 point)
{
	u64 start = (model->window ? model->window->end_ns : 0) + NSEC_PER_SEC;

	model->window = must(array_add(&model->capture.meta.windows));
	*model->window = (struct window) {
		.index = model->capture.meta.windows.count - 1,
		.start_ns = start,
		.end_ns = start,
		.repeat = repeat,
		.point = point,
		.soaked_ns = -1,
		.disk_read_bytes = -1,
	};
	for (size_t i = 0; i < model->setup->run.records.count; i++)
		must(array_add(&model->window->threads));
}

static u64 duration_of(const struct transfer *t)
{
	return t->kernel_ns + t->queue_ns + t->submit_ns + t->device_ns + t->unattributed_ns +
	       t->irq_ns + t->throttle_ns + t->recovery_ns;
}

void model_add(struct model *model, struct transfer t)
{
	struct window *window = model->window;

	t.at = t.at ? window->start_ns + t.at : window->end_ns;
	t.window = window->index;
	t.bytes = t.bytes ?: 4096;
	t.exact_op = t.exact_op ?: t.op == OP_READ ? EXACT_READ : EXACT_UNKNOWN;
	window->end_ns = max(window->end_ns, t.at + duration_of(&t));
	if (t.origin.kind == ORIGIN_PROCESS && !t.origin.process.pid) {
		t.origin.kind = ORIGIN_TOOL;
		t.origin.process = (struct process) { MODEL_TOOL_PID, 0, "dperf-probe" };
		window->transfers++;
		window->bytes += t.bytes;
		window->read_bytes += t.op == OP_READ ? t.bytes : 0;
		window->system_ns += t.kernel_ns + t.submit_ns;
		if (t.thread < window->threads.count)
			*(t.op == OP_READ ? &window->threads.at[t.thread].read_ns :
			  &window->threads.at[t.thread].write_ns) += duration_of(&t);
	}
	*must(array_add(&model->transfers)) = t;
}

static const struct segment *segments_of(const struct request *request, size_t *count)
{
	static const enum stage order[] = {
		STAGE_THROTTLE, STAGE_QUEUE, STAGE_SUBMIT, STAGE_RECOVERY,
		STAGE_DEVICE, STAGE_UNATTRIBUTED, STAGE_IRQ
	};
	static struct segment segments[ARRAY_SIZE(order)];
	u64 time = request->start;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		segments[i] = (struct segment) { .start = time, .stage = order[i] };
		time += request->stage_ns[order[i]];
		segments[i].end = time;
	}
	*count = ARRAY_SIZE(order);
	return segments;
}

static int replay_request(const struct timeline_sink *sink, const struct transfer *t,
			  struct request *request)
{
	const struct served served = { request->id, t->window, t->disk, t->op };
	const struct activity interrupt = {
		.kind = ACTIVITY_IRQ, .start = request->end - t->irq_ns, .end = request->end,
		.cpu_ns = t->irq_ns + t->after_completion_ns, .process = t->interrupted,
		.interrupts_task = t->interrupted.pid, .served = &served, .nr_served = 1,
	};

	request->segments = segments_of;
	return (sink->activity ? sink->activity(sink->context, &interrupt) : 0) ?:
	       sink->request(sink->context, request);
}

static int replay_transfer(const struct model *model, const struct timeline_sink *sink,
			   const struct transfer *t, u64 id)
{
	bool traced = model->setup->detail != DETAIL_NONE;
	bool called = t->origin.kind == ORIGIN_TOOL && model->setup->command != COMMAND_TRACE;
	struct request request = {
		.id = id, .call = called ? id : 0, .window = t->window, .disk = t->disk,
		.op = t->op, .bytes = t->bytes, .origin = t->origin, .error = t->error,
		.issue_cpu = t->cpu, .queue = t->cpu, .irq = 30 + t->cpu, .exact_op = t->exact_op,
		.phys_segments = t->segments ?: UNKNOWN, .batch = t->batch ?: UNKNOWN,
		.depth = 1, .protocol = t->protocol, .start = t->at + t->kernel_ns,
		.issue = t->at + t->kernel_ns + t->queue_ns, .end = t->at + duration_of(t),
		.stage_ns = {
			[STAGE_QUEUE] = t->queue_ns, [STAGE_SUBMIT] = t->submit_ns,
			[STAGE_DEVICE] = t->device_ns, [STAGE_UNATTRIBUTED] = t->unattributed_ns,
			[STAGE_IRQ] = t->irq_ns, [STAGE_THROTTLE] = t->throttle_ns,
			[STAGE_RECOVERY] = t->recovery_ns,
		},
		.cost.cpu_ns = t->submit_ns + t->irq_ns + t->after_completion_ns,
		.cost.irq_ns = t->irq_ns + t->after_completion_ns,
		.cost.after_completion_ns = t->after_completion_ns, .cost.interrupts = 1,
	};
	struct call call = {
		.id = id, .window = t->window, .thread = t->thread, .op = t->op, .bytes = t->bytes,
		.start = t->at, .end = request.end, .staged = traced, .requests = traced,
		.last_request = traced ? id : 0, .last_disk = t->disk, .cpu_ns = t->kernel_ns,
		.stage_ns[STAGE_KERNEL] = t->kernel_ns,
	};
	int err = traced ? replay_request(sink, t, &request) : 0;

	memcpy(call.stage_ns, request.stage_ns, sizeof(request.stage_ns));
	return err ?: called ? sink->call(sink->context, &call) : 0;
}

/* Transfers come in order of their starts, so each start is a horizon. */
int model_replay(const struct capture *capture, const struct timeline_sink *sink,
		 struct timeline_counts *counts)
{
	const struct model *model = (const struct model *)capture;
	struct timeline_counts unwanted;
	int err = 0;

	counts = counts ?: &unwanted;
	*counts = (struct timeline_counts) {
		.unmatched = model->unmatched, .lost = model->lost, .lost_known = true
	};
	array_for_each(bio, &model->bios)
		err = err ?: sink->stacked_bio(sink->context, bio);
	array_for_each(t, &model->transfers)
		err = err ?: (sink->horizon ? sink->horizon(sink->context, t->at) : 0) ?:
		      replay_transfer(model, sink, t, ++counts->requests);
	array_for_each(call, &model->handler_calls)
		err = err ?: sink->handler ? sink->handler(sink->context, call) : 0;
	array_for_each(incident, &model->incidents)
		err = err ?: sink->incident ? sink->incident(sink->context, incident) : 0;
	array_for_each(unfinished, &model->unfinished)
		err = err ?: sink->unfinished ? sink->unfinished(sink->context, unfinished) : 0;
	return err;
}

int model_slowest(struct slowest *slowest, const struct capture *capture, size_t count,
		  typeof(timeline_replay) *replay)
{
	struct timeline_sink sink;
	struct selection all;
	int err = selection_make(&all, &(struct filter) {}, &capture->meta);

	sink = io_sink(must(slowest_begin(slowest, &capture->meta.setup, &all, count)));
	return err ?: replay(capture, &sink, NULL) ?:
	       slowest_finish(slowest, capture, true, replay);
}

struct result *model_analyse(struct model *model, const struct filter *filter)
{
	result_free(&model->result);
	return result_make_with(&model->result, &model->capture, filter, NULL, model_replay) ?
	       NULL : &model->result;
}

const char *model_warning(const struct outcome *notes, const char *code)
{
	array_for_each(warning, &notes->warnings)
		if (!strcmp(warning->code, code))
			return warning->message;
	return NULL;
}

double model_noise(void)
{
	double radius = sqrt(-2 * log(1 - drand48()));

	return radius * cos(2 * M_PI * drand48());
}

bool model_is_near(double expected, double seen, double tolerance)
{
	if (fabs(seen - expected) <= tolerance)
		return true;
	fprintf(stderr, "# saw %.9g, not %.9g\n", seen, expected);
	return false;
}
