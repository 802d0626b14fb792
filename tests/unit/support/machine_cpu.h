/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel of the model machine: CPUs that run tasks, softirqs and hard interrupts, and write the
 * events that the module would. It knows nothing of disks.
 *
 * Code is a queue of steps. A step takes some CPU time and then calls a function, which may queue
 * further steps. Only one thing happens in any nanosecond, so the order of events is never in doubt.
 */
#ifndef DPERF_TESTS_MACHINE_CPU_H
#define DPERF_TESTS_MACHINE_CPU_H

#include "support/script.h"

#define MODEL_TASKS	24
#define MODEL_SOFTIRQS	10
#define MODEL_SWITCH_NS	1500	/* what a task spends in the scheduler as it leaves the CPU */

struct kernel;
struct code;

/* @code is NULL in a timer, which stands for hardware and runs on no CPU. */
typedef void step_fn(struct kernel *kernel, struct code *code, void *data);

struct step {
	u64 ns;			/* what is left of it; for a timer, when it is due */
	bool irqs_off;
	step_fn *then;
	void *data;
};

/* Laid out as an ARRAY(). */
struct steps {
	struct step *at;
	size_t count, room;
};

/* A task, or a CPU's softirq or hard interrupt. It runs for as long as it has steps. */
struct code {
	unsigned int cpu;
	struct steps steps;
	bool for_driver;	/* its time is driver CPU */

	/* Of a task. */
	u32 pid;
	const char *name;
	u8 flags;		/* DPERF_TASK_* */
	unsigned int priority;
	bool asleep, holds_softirqs;
	u32 wake_flags;		/* DPERF_WAKE_* */
	u64 runnable_since;
};

struct model_cpu {
	struct code hard, soft;
	struct code *task;		/* NULL while idle */
	struct steps raised;			/* interrupts that wait for the CPU */
	unsigned int softirqs;		/* a bit for each that is pending */
};

struct kernel {
	struct script *script;
	u64 now;
	unsigned int nr_cpus, nr_tasks;
	struct model_cpu cpus[SCRIPT_CPUS];
	struct code tasks[MODEL_TASKS];
	struct steps timers;
	step_fn *softirq_actions[MODEL_SOFTIRQS];
	/* Is told of each stretch of time, before anything changes at its end. */
	void (*elapse)(struct kernel *kernel, u64 ns);
};

u64 pick(u64 low, u64 high);

void spend(struct code *code, u64 ns, step_fn *then, void *data);
void spend_with_irqs_off(struct code *code, u64 ns, step_fn *then, void *data);
void kernel_event(struct kernel *kernel, const struct code *code, u8 type, u8 arg, u32 a, u32 b);
void kernel_enter(struct kernel *kernel, const struct code *code, u8 context, u32 number);
struct dperf_ev_exit *kernel_exit(struct kernel *kernel, const struct code *code, u8 context);
void kernel_name_task(struct kernel *kernel, const struct code *task);

void kernel_after(struct kernel *kernel, u64 ns, step_fn *then, void *data);
void kernel_interrupt(struct kernel *kernel, unsigned int cpu, step_fn *handler, void *data);
void kernel_raise_softirq(struct kernel *kernel, const struct code *code, unsigned int vector);

/* A task begins asleep, and falls asleep whenever it has no steps left. */
struct code *kernel_add_task(struct kernel *kernel, const char *name, u8 flags,
			     unsigned int priority, unsigned int cpu);
void kernel_wake(struct kernel *kernel, const struct code *waker, struct code *task);
/* Lets the other tasks of its priority have the CPU first. */
void kernel_yield(struct kernel *kernel, struct code *task);

bool kernel_is_running(const struct kernel *kernel, const struct code *code);
/* Until nothing is left to do. It then frees what it holds. */
void kernel_run(struct kernel *kernel);

#endif /* DPERF_TESTS_MACHINE_CPU_H */
