// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time between two events of a CPU, less the probes', belongs to the innermost border that
 * the running code has crossed. Outside any border, a context is the driver's or its callbacks',
 * and a task is in a layer only during a system call or while it works for another layer.
 *
 * Whether time was spent for a traced disk shows only later, so it is collected in a span. A
 * context's span counts as far as the context has served traced requests. A task's span is a call,
 * a work item, a kernel thread's run or else the outermost border. It counts if it has touched a
 * traced disk, or was set going by code that has.
 */
#include "timeline/cpu/layer.h"
#include "timeline/cpu/layer_stack.h"

struct span {
	struct function_tree tree;	/* the root's children are layers */
	double share;			/* that counts */
	bool below_stack;		/* the callback that runs is a stack's, for its member's bio */
};

struct layer_task {
	struct span span;
	u8 outside;			/* its layer outside any border, or NO_LAYER */
	bool followed;			/* all of its switches are recorded */
	bool in_workload;
	struct layer_stack stack;
};

struct layer_state {
	struct table tasks, spans;	/* the second is by a context's serial number */
	struct table works;		/* struct layer_work, by the id of each item that is queued */
	ARRAY(struct span *) ended;	/* the present event may still add to them */
	size_t tasks_limit;		/* beyond which those of no interest are forgotten */
	struct layer_cpu {
		u32 pid;
		s64 clock;		/* time less the probes', up to which it has been given out */
	} cpus[];
};

struct layer_work {
	u8 layer;
};

/* Where time goes. */
struct place {
	struct span *span;
	int node;
};

/* Each CPU has its own idle task. */
static u64 task_key(const struct cpu *cpu, u32 pid)
{
	return pid ?: (1ULL << 32) + cpu->id;
}

static struct layer_task *layer_task_find(const struct timeline *tl, const struct cpu *cpu, u32 pid)
{
	return table_get(&tl->layers->tasks, task_key(cpu, pid));
}

static struct layer_task *layer_task_get(struct timeline *tl, const struct cpu *cpu, u32 pid)
{
	struct layer_task *task = layer_task_find(tl, cpu, pid);

	if (task)
		return task;
	task = table_get_or_add(&tl->layers->tasks, task_key(cpu, pid), sizeof(*task));
	if (ensure(tl, task))
		task->outside = NO_LAYER;
	return task;
}

static u32 running_pid(const struct timeline *tl, const struct cpu *cpu)
{
	return tl->layers->cpus[cpu->id].pid;
}

static struct layer_task *running_task(struct timeline *tl, const struct cpu *cpu)
{
	struct layer_task *task = layer_task_get(tl, cpu, running_pid(tl, cpu));

	if (task)
		layer_stack_set_contexts(&task->stack, cpu->top ? cpu->top->depth + 1 : 0);
	return task;
}

/* A task's span is its first member, so this frees either. */
static bool span_free(void *span, void *unused)
{
	if (span)
		function_tree_free(&((struct span *)span)->tree);
	free(span);
	return true;
}

static struct span *span_of(struct timeline *tl, const struct context *ctx, struct layer_task *task)
{
	struct span *span = ctx ? table_get_or_add(&tl->layers->spans, ctx->serial, sizeof(*span)) :
				  &task->span;

	return ensure(tl, span) ? span : NULL;
}

static void span_end(struct timeline *tl, struct span *span)
{
	if (span->share && span->tree.nodes.count)
		deliver(tl, layers, (&(struct layer_time) {
			tl->window, tl->now, &span->tree, span->share
		}));
	span->tree.nodes.count = 0;
}

static void task_end_span(struct timeline *tl, struct layer_task *task)
{
	span_end(tl, &task->span);
	task->span.share = task->in_workload;
}

static void task_begin_span(struct layer_task *task, u8 layer, bool counts)
{
	task->span.tree.nodes.count = 0;
	task->span.share = counts;
	task->outside = layer;
	task->followed = true;
}

static bool has_stacks(const struct timeline *tl)
{
	const struct disk_set *disks = &tl->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		if (disk_has_members(&disks->at[i]))
			return true;
	}
	return false;
}

static u8 context_layer(const struct timeline *tl, const struct context *ctx)
{
	if (ctx->in_callback)
		return DPERF_LAYER_COMPLETION;
	return ctx->disk != NO_DISK && tl->disks[ctx->disk].makes_clones ? DPERF_LAYER_STACK :
									    DPERF_LAYER_DRIVER;
}

static u8 running_layer(struct timeline *tl, const struct cpu *cpu, struct layer_task *task,
			u8 except)
{
	const struct span *span = span_of(tl, cpu->top, task);
	u8 layer = layer_stack_layer(&task->stack, except,
				     cpu->top ? context_layer(tl, cpu->top) : task->outside);

	if (!span)
		return NO_LAYER;
	return layer == DPERF_LAYER_COMPLETION && span->below_stack ? DPERF_LAYER_STACK : layer;
}

static struct place layer_place(struct timeline *tl, struct span *span, u8 layer)
{
	int node = span ? function_tree_descend(&span->tree, 0, FUNCTION_LAYER + layer) : -1;

	return (struct place) { ensure(tl, node >= 0) ? span : NULL, node };
}

static struct place running_place(struct timeline *tl, const struct cpu *cpu)
{
	struct layer_task *task = running_task(tl, cpu);
	u8 layer = task ? running_layer(tl, cpu, task, NO_LAYER) : NO_LAYER;
	struct place place;

	if (layer == NO_LAYER)
		return (struct place) {};
	place = layer_place(tl, span_of(tl, cpu->top, task), layer);
	if (place.span && tl->setup->functions)
		place.node = layer_stack_descend(&task->stack, &place.span->tree, place.node);
	return ensure(tl, place.node >= 0) ? place : (struct place) {};
}

/* @ns can be negative, where more is taken out than this one step held. The sums even that out. */
static void place_add(struct place place, s64 ns, unsigned int calls)
{
	if (place.span)
		function_cost_add(&place.span->tree.nodes.at[place.node].parts[PART_OWN],
				  &(struct function_cost) { calls, ns }, 1);
}

/* The layer on whose behalf the running code sets other code going, or NO_LAYER if it does not count. */
static u8 asking_layer(struct timeline *tl, const struct cpu *cpu, struct layer_task *task)
{
	const struct context *ctx = cpu->top;

	if (ctx ? !ctx->served.count && ctx->disk == NO_DISK : !task->span.share)
		return NO_LAYER;
	return running_layer(tl, cpu, task, DPERF_LAYER_WAKEUP);
}

/* dperf's own process may be writing the capture to a traced disk. */
static void touch(struct timeline *tl, const struct cpu *cpu, struct layer_task *task)
{
	u32 pid = running_pid(tl, cpu);

	if (pid && pid != tl->setup->probe.recorder_tid && pid != tl->setup->probe.pid)
		task->span.share = 1;
}

/* As the module tells it: 0 in a task, 1 in a softirq, 2 in a hard interrupt. */
static u8 interrupt_level(const struct context *ctx)
{
	u8 level = 0;

	for (; ctx; ctx = ctx->outer)
		level = max(level, ctx->hard ? 2 : ctx->type == DPERF_CONTEXT_SOFTIRQ);
	return level;
}

static void on_call(struct timeline *tl, const struct cpu *cpu, struct layer_task *task,
		    const struct event *event)
{
	u32 function = event->body->pair.a, mark = event->body->pair.b;
	struct layer_frame frame = {
		.function = function,
		.layer = mark & DPERF_FUNCTION_BORDER ? DPERF_FUNCTION_LAYER(mark) : NO_LAYER,
		.tail = event->type != DPERF_EV_FUNCTION_ENTER,
		.hidden = event->arg > interrupt_level(cpu->top),
	};

	if (function >= DPERF_MAX_FUNCTIONS)
		return;
	/* A context knows exactly where its callbacks begin. A RAM disk is no stack. */
	if (frame.layer == DPERF_LAYER_COMPLETION && cpu->top)
		frame.layer = NO_LAYER;
	else if (frame.layer == DPERF_LAYER_STACK && !has_stacks(tl))
		frame.layer = DPERF_LAYER_DRIVER;
	if (mark & DPERF_FUNCTION_OURS && !cpu->top) {
		touch(tl, cpu, task);
		task->followed = true;
	}
	if (layer_stack_enter(&task->stack, frame) && tl->setup->functions)
		place_add(running_place(tl, cpu), 0, 1);
}

static void on_return(struct timeline *tl, const struct cpu *cpu, struct layer_task *task,
		      const struct event *event)
{
	layer_stack_exit(&task->stack, event->body->pair.a);
	if (!cpu->top && task->span.tree.nodes.count &&
	    layer_stack_layer(&task->stack, NO_LAYER, task->outside) == NO_LAYER)
		task_end_span(tl, task);
}

/* The kernel's way into an interrupt and out of it has no events, and was measured beforehand. */
static void on_interrupt(struct timeline *tl, const struct cpu *cpu, struct place interrupted)
{
	const struct context *ctx = cpu->top;
	struct dperf_cost way = context_way(cpu, ctx->type, ctx->hard);
	s64 ns = (s64)way.before_ns + way.after_ns;

	if (!ns || (!ctx->record.interrupts_task && ctx->record.process.tid))
		return;
	place_add(interrupted, -ns, 0);
	place_add(layer_place(tl, span_of(tl, ctx, NULL), DPERF_LAYER_WAKEUP), ns, 0);
}

/* Calls of the poll routine that found nothing are told only as a sum, and afterwards. */
static void on_poll(struct timeline *tl, const struct cpu *cpu, struct layer_task *task,
		    const struct dperf_ev_poll *poll)
{
	s64 ns = min_t(u64, poll->empty_ns, UINT32_MAX);
	s64 inner = poll->empty * probe_between(cpu, DPERF_EV_POLL_ENTER, DPERF_EV_POLL);
	s64 outer = poll->empty * probe_between(cpu, DPERF_EV_POLL, DPERF_EV_POLL_ENTER);

	touch(tl, cpu, task);
	if (!poll->empty)
		return;
	place_add(running_place(tl, cpu), -ns - outer, 0);
	place_add(layer_place(tl, &task->span, DPERF_LAYER_DRIVER), ns - min(inner, ns), 0);
}

/* Its way into the kernel and out of it is taken to cost what a bare one did before the capture. */
static void on_syscall(struct timeline *tl, struct layer_task *task, enum dperf_step step)
{
	const struct baseline *bare = tl->setup->sweep.baselines.at;

	if (step == DPERF_STEP_ENDS)
		task_end_span(tl, task);
	task_begin_span(task, step == DPERF_STEP_ENDS ? NO_LAYER : DPERF_LAYER_SYSCALL, false);
	if (step != DPERF_STEP_ENDS && tl->setup->sweep.baselines.count && bare->calls)
		place_add(layer_place(tl, &task->span, DPERF_LAYER_SYSCALL),
			  bare->cpu_ns / bare->calls, 0);
}

static void on_work(struct timeline *tl, const struct cpu *cpu, struct layer_task *task,
		    const struct event *event)
{
	struct table *works = &tl->layers->works;
	struct layer_work *work;

	if (event->arg == DPERF_STEP_ENDS) {
		/* The switch away from a worker that goes to sleep now counts as its item did. */
		span_end(tl, &task->span);
		task->outside = NO_LAYER;
		return;
	}
	work = table_take(works, event->body->pair.b);
	if (event->arg == DPERF_STEP_BEGINS)
		task_begin_span(task, work ? work->layer : NO_LAYER, work);
	free(work);
	if (event->arg != DPERF_STEP_QUEUED || asking_layer(tl, cpu, task) == NO_LAYER)
		return;
	work = table_get_or_add(works, event->body->pair.b, sizeof(*work));
	if (ensure(tl, work))
		work->layer = asking_layer(tl, cpu, task);
}

/* A kernel thread that waited for something to do goes on with the work of whoever wakes it. */
static void on_wake(struct timeline *tl, const struct cpu *cpu, struct layer_task *waker,
		    const struct dperf_ev_pair *wake)
{
	struct layer_task *task = layer_task_find(tl, cpu, wake->a);
	u8 layer = asking_layer(tl, cpu, waker);

	if (!task || !task->followed || layer == NO_LAYER)
		return;
	task->span.share = 1;
	if (wake->b & DPERF_WAKE_IDLE && task_get(tl, wake->a)->flags == DPERF_TASK_KERNEL)
		task->outside = layer;
}

/*
 * A task that is preempted for I/O, or runs again after it, switches for that I/O's sake. So its
 * half of a switch counts if the other task does. @left_context says that the previous one was in a context.
 */
static void on_switch(struct timeline *tl, const struct cpu *cpu, struct layer_task *prev,
		      const struct event *event, bool left_context)
{
	u32 prev_pid = event->body->pair.a, next_pid = event->body->pair.b;
	struct layer_task *next = layer_task_get(tl, cpu, next_pid);
	bool counts = next && (left_context || cpu->top || prev->span.share || next->span.share);

	tl->layers->cpus[cpu->id].pid = next_pid;
	if (!next || next == prev)
		return;
	if (prev->outside == NO_LAYER && !left_context &&
	    layer_stack_layer(&prev->stack, DPERF_LAYER_WAKEUP, NO_LAYER) == NO_LAYER) {
		if (event->arg == DPERF_SWITCH_PREEMPTED)
			prev->span.share = counts;
		task_end_span(tl, prev);
	} else if (event->arg != DPERF_SWITCH_PREEMPTED &&
		   task_get(tl, prev_pid)->flags == DPERF_TASK_KERNEL) {
		task_end_span(tl, prev);
	}
	if (!next->followed) {
		next->span.tree.nodes.count = 0;
		next->span.share = counts && next->stack.depth;
	}
	if (event->arg == DPERF_SWITCH_EXITS)
		span_free(table_take(&tl->layers->tasks, task_key(cpu, prev_pid)), NULL);
}

/* A path of an NVMe multipath head ends the head's own bios. */
static bool completes_for_stack(const struct timeline *tl, const struct event *event)
{
	const struct inflight_rq *rq = inflight_lookup(tl, event->body->pair.a);
	const struct disk_set *disks = &tl->setup->environment.disks;

	return rq && rq->above.count && !*disks->at[rq->event_disk].head;
}

/* Who runs, if the event says so. */
static u32 event_pid(const struct event *event, u32 otherwise)
{
	switch (event->type) {
	case DPERF_EV_FUNCTION_ENTER:
	case DPERF_EV_FUNCTION_TAIL:
	case DPERF_EV_FUNCTION_EXIT:
		return event->body->pair.b >> DPERF_FUNCTION_PID_SHIFT;
	case DPERF_EV_QUEUE:
	case DPERF_EV_STACK_QUEUE:
		return event->body->queue.pid;
	case DPERF_EV_ENTER:
	case DPERF_EV_SUBMIT_ENTER:
	case DPERF_EV_SWITCH:
	case DPERF_EV_SYSCALL:
	case DPERF_EV_WORK_STEP:
		return event->body->pair.a;
	default:
		return otherwise;
	}
}

/* What was so before the rest of the timeline handled an event. */
struct before {
	struct place place;
	u64 context;		/* the innermost one's serial number, or 0 */
	bool for_stack;
};

static void on_cpu_event(struct timeline *tl, const struct cpu *cpu, const struct event *event,
			 const struct before *before)
{
	struct layer_task *task = event->type == DPERF_EV_SWITCH ?
				  layer_task_get(tl, cpu, running_pid(tl, cpu)) : running_task(tl, cpu);
	struct span *span = task ? span_of(tl, cpu->top, task) : NULL;

	switch (span ? event->type : 0) {
	case DPERF_EV_FUNCTION_ENTER:
	case DPERF_EV_FUNCTION_TAIL:
	case DPERF_EV_FUNCTION_ROUTINE:
		on_call(tl, cpu, task, event);
		break;
	case DPERF_EV_FUNCTION_EXIT:
		on_return(tl, cpu, task, event);
		break;
	case DPERF_EV_ENTER:
		if (cpu->top && cpu->top->serial != before->context)
			on_interrupt(tl, cpu, before->place);
		break;
	case DPERF_EV_QUEUE:
	case DPERF_EV_STACK_QUEUE:
		task->followed = running_pid(tl, cpu);
		__attribute__((__fallthrough__));
	case DPERF_EV_SUBMIT_ENTER:
		if (!before->context)
			touch(tl, cpu, task);
		break;
	case DPERF_EV_COMPLETE:
	case DPERF_EV_STACK_END:
		span->below_stack = before->for_stack;
		break;
	case DPERF_EV_POLL:
		on_poll(tl, cpu, task, &event->body->poll);
		break;
	case DPERF_EV_SYSCALL:
		on_syscall(tl, task, event->arg);
		break;
	case DPERF_EV_WORK_STEP:
		on_work(tl, cpu, task, event);
		break;
	case DPERF_EV_WAKE:
		on_wake(tl, cpu, task, &event->body->pair);
		break;
	case DPERF_EV_SWITCH:
		on_switch(tl, cpu, task, event, before->context);
		break;
	}
}

static void advance(struct timeline *tl, const struct cpu *cpu, struct place place, u64 probe)
{
	s64 *clock = &tl->layers->cpus[cpu->id].clock, now = tl->now - probe;

	place_add(place, now - *clock, 0);
	*clock = now;
}

/* A span of our own workload is a call, or all since the last of those that overlap has ended. */
static void on_workload_event(struct timeline *tl, const struct task *thread, u8 type)
{
	const struct cpu *cpu = &tl->cpus[thread->cpu];
	struct layer_task *task = layer_task_get(tl, cpu, thread->process.tid);

	if (!task)
		return;
	if (running_pid(tl, cpu) == thread->process.tid)
		advance(tl, cpu, running_place(tl, cpu), cpu->probe_after);
	if (task->in_workload && (type == EV_CALL_END || type == EV_CALL_ASYNC))
		span_end(tl, &task->span);
	task->in_workload = true;
	task_begin_span(task, DPERF_LAYER_SYSCALL, true);
}

static void on_tool_event(struct timeline *tl, const struct event *event)
{
	for (unsigned int i = 0; event->type == EV_WINDOW_OPEN && i < META_MAX_THREADS; i++) {
		if (tl->threads[i])
			on_workload_event(tl, tl->threads[i], event->type);
	}
	if (event->stream >= STREAM_THREAD(0) && event->stream < STREAM_THREAD(META_MAX_THREADS) &&
	    tl->threads[event->stream - STREAM_THREAD(0)])
		on_workload_event(tl, tl->threads[event->stream - STREAM_THREAD(0)], event->type);
}

void layers_charge(struct timeline *tl, const struct context *ctx)
{
	struct span *span = table_take(&tl->layers->spans, ctx->serial);
	size_t parts = ctx->served.count + ctx->foreign;

	if (!span)
		return;
	span->share = parts ? (double)ctx->served.count / parts : ctx->disk != NO_DISK;
	if (ensure(tl, array_add(&tl->layers->ended)))
		tl->layers->ended.at[tl->layers->ended.count - 1] = span;
	else
		span_free(span, NULL);
}

static bool is_forgettable(void *value, void *unused)
{
	struct layer_task *task = value;

	return !task->followed && !task->stack.depth && span_free(task, NULL);
}

static void forget_all(struct layer_state *state)
{
	table_sweep(&state->tasks, span_free, NULL);
	table_sweep(&state->spans, span_free, NULL);
	table_free_with_values(&state->works);
}

int layers_on_event(struct timeline *tl, const struct event *event,
		    int (*handle)(void *tl, const struct event *event))
{
	struct cpu *cpu = event->stream < tl->nr_cpus ? &tl->cpus[event->stream] : NULL;
	struct layer_state *state = tl->layers;
	bool is_blind = tl->paused || event->time < tl->gap_end;
	struct before before = {};
	int err;

	if (!state) {
		state = calloc(1, sizeof(*state) + (tl->nr_cpus + 1) * sizeof(*state->cpus));
		if (!state)
			return error_nomem();
		tl->layers = state;
	}
	if (cpu && !is_blind) {
		u32 pid = event_pid(event, running_pid(tl, cpu));

		/* Switches between tasks of no interest are not recorded. */
		if (pid == running_pid(tl, cpu))
			before.place = running_place(tl, cpu);
		state->cpus[cpu->id].pid = pid;
		before.context = cpu->top ? cpu->top->serial : 0;
		before.for_stack = event->type == DPERF_EV_COMPLETE && completes_for_stack(tl, event);
	}
	err = handle(tl, event);
	/* A routine's entry is stamped together with its context's. */
	if (cpu && event->type != DPERF_EV_FUNCTION_ROUTINE)
		advance(tl, cpu, before.place, cpu->probe);
	if (!err && !is_blind && cpu)
		on_cpu_event(tl, cpu, event, &before);
	else if (!err && !is_blind)
		on_tool_event(tl, event);

	array_for_each(span, &state->ended) {
		span_end(tl, *span);
		span_free(*span, NULL);
	}
	state->ended.count = 0;
	if (event->type == DPERF_EV_GAP)
		deliver(tl, layers, (&(struct layer_time) { tl->window, tl->now }));
	if (event->type == DPERF_EV_GAP || event->type == EV_PAUSE)
		forget_all(state);
	if (state->tasks.count > state->tasks_limit) {
		table_sweep(&state->tasks, is_forgettable, NULL);
		state->tasks_limit = 2 * state->tasks.count + tl->nr_cpus;
	}
	return err ?: tl->err;
}

void layers_free(struct timeline *tl)
{
	struct layer_state *state = tl->layers;

	if (!state)
		return;
	forget_all(state);
	array_for_each(span, &state->ended)
		span_free(*span, NULL);
	array_free(&state->ended);
	table_free(&state->tasks);
	table_free(&state->spans);
	free(state);
	tl->layers = NULL;
}
