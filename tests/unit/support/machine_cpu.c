// SPDX-License-Identifier: GPL-2.0-only
#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#include "support/machine_cpu.h"

#define FIRST_PID	200
#define NEVER		UINT64_MAX

u64 pick(u64 low, u64 high)
{
	return low + lrand48() % (high - low + 1);
}

static void steps_add(struct steps *steps, struct step step)
{
	struct step *last = array_add(steps);

	assert(last);
	*last = step;
}

static struct step steps_take(struct steps *steps, size_t index)
{
	struct step step = steps->at[index];

	memmove(steps->at + index, steps->at + index + 1, (--steps->count - index) * sizeof(step));
	return step;
}

void spend(struct code *code, u64 ns, step_fn *then, void *data)
{
	steps_add(&code->steps, (struct step) { ns, false, then, data });
}

void spend_with_irqs_off(struct code *code, u64 ns, step_fn *then, void *data)
{
	steps_add(&code->steps, (struct step) { ns, true, then, data });
}

static u32 current_pid(const struct kernel *kernel, unsigned int cpu)
{
	return kernel->cpus[cpu].task ? kernel->cpus[cpu].task->pid : 0;
}

void kernel_event(struct kernel *kernel, const struct code *code, u8 type, u8 arg, u32 a, u32 b)
{
	script_pair(kernel->script, code->cpu, kernel->now, type, arg, a, b);
}

void kernel_enter(struct kernel *kernel, const struct code *code, u8 context, u32 number)
{
	bool hard = code == &kernel->cpus[code->cpu].hard;

	kernel_event(kernel, code, DPERF_EV_ENTER, context | (hard ? DPERF_CONTEXT_HARD : 0),
		     current_pid(kernel, code->cpu), number);
}

struct dperf_ev_exit *kernel_exit(struct kernel *kernel, const struct code *code, u8 context)
{
	return &script_event(kernel->script, code->cpu, kernel->now, DPERF_EV_EXIT, context)->exit;
}

void kernel_name_task(struct kernel *kernel, const struct code *task)
{
	struct dperf_ev_task *event =
		&script_event(kernel->script, task->cpu, kernel->now, DPERF_EV_TASK, task->flags)->task;

	event->pid = task->pid;
	event->tgid = task->pid;
	snprintf(event->comm, sizeof(event->comm), "%s", task->name);
}

void kernel_after(struct kernel *kernel, u64 ns, step_fn *then, void *data)
{
	steps_add(&kernel->timers, (struct step) { kernel->now + ns, false, then, data });
}

void kernel_interrupt(struct kernel *kernel, unsigned int cpu, step_fn *handler, void *data)
{
	steps_add(&kernel->cpus[cpu].raised, (struct step) { 0, false, handler, data });
}

void kernel_raise_softirq(struct kernel *kernel, const struct code *code, unsigned int vector)
{
	kernel->cpus[code->cpu].softirqs |= 1U << vector;
}

struct code *kernel_add_task(struct kernel *kernel, const char *name, u8 flags,
			     unsigned int priority, unsigned int cpu)
{
	struct code *task = &kernel->tasks[kernel->nr_tasks];

	assert(kernel->nr_tasks < MODEL_TASKS);
	*task = (struct code) {
		.cpu = cpu,
		.pid = FIRST_PID + kernel->nr_tasks++,
		.name = name,
		.flags = flags,
		.priority = priority,
		.asleep = true,
		.wake_flags = DPERF_WAKE_IDLE,
	};
	return task;
}

void kernel_wake(struct kernel *kernel, const struct code *waker, struct code *task)
{
	if (!task->asleep)
		return;
	if (waker)
		kernel_event(kernel, waker, DPERF_EV_WAKE, 0, task->pid,
			     task->wake_flags |
			     (task->flags & DPERF_TASK_DRIVER ? DPERF_WAKE_DRIVER : 0));
	task->asleep = false;
	task->runnable_since = kernel->now;
}

void kernel_yield(struct kernel *kernel, struct code *task)
{
	task->runnable_since = kernel->now;
}

static const struct code *innermost(const struct model_cpu *cpu)
{
	if (cpu->hard.steps.count)
		return &cpu->hard;
	return cpu->soft.steps.count ? &cpu->soft : cpu->task;
}

bool kernel_is_running(const struct kernel *kernel, const struct code *code)
{
	return code && innermost(&kernel->cpus[code->cpu]) == code;
}

static struct step *current_step(const struct model_cpu *cpu)
{
	const struct code *code = innermost(cpu);

	return code && code->steps.count ? code->steps.at : NULL;
}

static struct code *next_task(struct kernel *kernel, unsigned int cpu)
{
	struct code *best = NULL;

	for (struct code *task = kernel->tasks; task < kernel->tasks + kernel->nr_tasks; task++) {
		if (task->cpu != cpu || task->asleep)
			continue;
		if (!best || task->priority > best->priority ||
		    (task->priority == best->priority &&
		     task->runnable_since < best->runnable_since))
			best = task;
	}
	return best;
}

enum move {
	MOVE_NONE,
	MOVE_INTERRUPT,
	MOVE_SOFTIRQ,
	MOVE_SWITCH,
};

/* What the CPU must do before it goes on with its current step. */
static enum move next_move(struct kernel *kernel, unsigned int number)
{
	const struct model_cpu *cpu = &kernel->cpus[number];
	const struct step *step = current_step(cpu);

	if (cpu->hard.steps.count || (step && step->irqs_off))
		return MOVE_NONE;
	if (cpu->raised.count)
		return MOVE_INTERRUPT;
	if (cpu->soft.steps.count)
		return MOVE_NONE;
	if (cpu->softirqs && !(cpu->task && cpu->task->holds_softirqs))
		return MOVE_SOFTIRQ;
	return next_task(kernel, number) != cpu->task ? MOVE_SWITCH : MOVE_NONE;
}

static void switch_tasks(struct kernel *kernel, unsigned int number)
{
	struct model_cpu *cpu = &kernel->cpus[number];
	struct code *next = next_task(kernel, number);

	if (next == cpu->task)
		return;
	script_pair(kernel->script, number, kernel->now, DPERF_EV_SWITCH,
		    cpu->task && cpu->task->asleep ? DPERF_SWITCH_SLEEPS : DPERF_SWITCH_PREEMPTED,
		    current_pid(kernel, number), next ? next->pid : 0);
	cpu->task = next;
	if (next)
		kernel_name_task(kernel, next);
}

static void leave_scheduler(struct kernel *kernel, struct code *task, void *unused)
{
	switch_tasks(kernel, task->cpu);
}

/* This comes before whatever the task was to do next. */
static void enter_scheduler(struct code *task)
{
	struct steps *steps = &task->steps;

	spend(task, 0, NULL, NULL);
	memmove(steps->at + 1, steps->at, (steps->count - 1) * sizeof(*steps->at));
	steps->at[0] = (struct step) { MODEL_SWITCH_NS, true, leave_scheduler, NULL };
}

static void act(struct kernel *kernel, unsigned int number)
{
	struct model_cpu *cpu = &kernel->cpus[number];
	struct code *code = (struct code *)innermost(cpu);
	unsigned int vector;
	struct step step;

	switch (next_move(kernel, number)) {
	case MOVE_INTERRUPT:
		step = steps_take(&cpu->raised, 0);
		step.then(kernel, &cpu->hard, step.data);
		break;
	case MOVE_SOFTIRQ:
		vector = __builtin_ctz(cpu->softirqs);
		cpu->softirqs &= ~(1U << vector);
		kernel->softirq_actions[vector](kernel, &cpu->soft, NULL);
		break;
	case MOVE_SWITCH:
		if (cpu->task)
			enter_scheduler(cpu->task);
		else
			switch_tasks(kernel, number);
		break;
	case MOVE_NONE:
		step = steps_take(&code->steps, 0);
		if (step.then)
			step.then(kernel, code, step.data);
		code->asleep = code->pid && !code->steps.count;
	}
}

static u64 time_until_action(struct kernel *kernel, unsigned int cpu)
{
	const struct step *step = current_step(&kernel->cpus[cpu]);

	if (next_move(kernel, cpu) != MOVE_NONE)
		return 0;
	return step ? step->ns : NEVER;
}

static void pass_time(struct kernel *kernel, u64 ns)
{
	kernel->elapse(kernel, ns);
	kernel->now += ns;
	for (unsigned int cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		struct step *step = current_step(&kernel->cpus[cpu]);

		if (step)
			step->ns -= min(step->ns, ns);
	}
}

/* Does the one thing that is due first. Returns false if there is none. */
static bool advance(struct kernel *kernel)
{
	const struct step *timer = NULL;
	unsigned int first = 0;
	u64 wait = NEVER;

	for (unsigned int cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		if (time_until_action(kernel, cpu) < wait) {
			wait = time_until_action(kernel, cpu);
			first = cpu;
		}
	}
	array_for_each(other, &kernel->timers) {
		if (max(other->ns, kernel->now) - kernel->now < wait) {
			wait = max(other->ns, kernel->now) - kernel->now;
			timer = other;
		}
	}
	if (wait == NEVER)
		return false;

	pass_time(kernel, wait ?: 1);
	if (timer) {
		struct step step = steps_take(&kernel->timers, timer - kernel->timers.at);

		step.then(kernel, NULL, step.data);
	} else {
		act(kernel, first);
	}
	return true;
}

void kernel_run(struct kernel *kernel)
{
	for (unsigned int cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		kernel->cpus[cpu].hard.cpu = cpu;
		kernel->cpus[cpu].soft.cpu = cpu;
	}
	while (advance(kernel))
		;
	for (unsigned int cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		array_free(&kernel->cpus[cpu].hard.steps);
		array_free(&kernel->cpus[cpu].soft.steps);
		array_free(&kernel->cpus[cpu].raised);
	}
	for (unsigned int i = 0; i < kernel->nr_tasks; i++)
		array_free(&kernel->tasks[i].steps);
	array_free(&kernel->timers);
}
