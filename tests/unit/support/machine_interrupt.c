// SPDX-License-Identifier: GPL-2.0-only
/* The model's interrupts: the disk's, with its handler in a thread or not, and a stranger's. */
#include "support/machine_state.h"

#define DISK_IRQ		14
#define DISK_HANDLER		0xd15c0000
#define STRANGER_IRQ		15
#define STRANGER_HANDLER	0x57a00000

static step_fn thread_round, handle_next;

static void hard_interrupt_ends(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);
	struct dperf_ev_exit *event = kernel_exit(kernel, code, DPERF_CONTEXT_IRQ);
	struct code *thread = machine->irq_thread;

	event->source = DISK_HANDLER;
	machine_for_each_io(io, machine)
		io->interrupt = NULL;
	if (!machine->plan.threaded)
		return;

	event->thread = thread->pid;
	machine->irq_thread_due = true;
	if (thread->asleep)
		spend(thread, pick(100, 1000), thread_round, NULL);
	kernel_wake(kernel, code, thread);
}

static void thread_round_ends(struct kernel *kernel, struct code *code, void *unused)
{
	code->holds_softirqs = false;
	if (machine_of(kernel)->irq_thread_due)
		spend(code, pick(50, 200), thread_round, NULL);
}

static void handle(struct kernel *kernel, struct code *code, void *io)
{
	pass_on(machine_of(kernel), code, io);
	handle_next(kernel, code, NULL);
}

static void handle_next(struct kernel *kernel, struct code *code, void *unused)
{
	struct io *io = io_oldest(machine_of(kernel), HANDLED);

	if (io)
		spend(code, pick(100, 4000), handle, io);
	else
		spend(code, pick(50, 500), code->pid ? thread_round_ends : hard_interrupt_ends, NULL);
}

/* It looks once. What is signalled after that is left for its next call. */
static void call_handler(struct kernel *kernel, struct code *code)
{
	struct machine *machine = machine_of(kernel);

	for (struct io *io; (io = io_oldest(machine, SIGNALLED));)
		io_move(machine, io, HANDLED);
	handle_next(kernel, code, NULL);
}

static void thread_round(struct kernel *kernel, struct code *code, void *unused)
{
	machine_of(kernel)->irq_thread_due = false;
	code->holds_softirqs = true;
	call_handler(kernel, code);
}

static void hard_interrupt(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);
	struct io *io = io_oldest(machine, FINISHED);

	kernel_enter(kernel, code, DPERF_CONTEXT_IRQ, DISK_IRQ);
	code->for_driver = true;
	machine->truth->interrupts++;
	do {
		io_move(machine, io, SIGNALLED);
		io->interrupt = code;
	} while (machine->plan.merges && (io = io_oldest(machine, FINISHED)));

	if (machine->plan.threaded)
		spend(code, pick(100, 400), hard_interrupt_ends, NULL);
	else
		call_handler(kernel, code);
}

void device_finish(struct kernel *kernel, struct code *code, void *io)
{
	struct machine *machine = machine_of(kernel);
	bool raised_already = machine->plan.merges && io_oldest(machine, FINISHED);

	io_move(machine, io, FINISHED);
	if (machine->plan.ending != ENDS_IN_POLL && !raised_already)
		kernel_interrupt(kernel, machine->irq_cpu, hard_interrupt, NULL);
}

static void stranger_ends(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	if (!machine->stranger_scheduled)
		tasklet_raise(kernel, code);
	machine->stranger_scheduled = true;
	kernel_exit(kernel, code, DPERF_CONTEXT_IRQ)->source = STRANGER_HANDLER;
}

static void stranger_interrupt(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_enter(kernel, code, DPERF_CONTEXT_IRQ, STRANGER_IRQ);
	code->for_driver = false;
	spend(code, pick(200, 3000), stranger_ends, NULL);
}

void stranger_tick(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	kernel_interrupt(kernel, machine->irq_cpu, stranger_interrupt, NULL);
	if (machine->ended < MODEL_REQUESTS)
		kernel_after(kernel, pick(5000, 50000), stranger_tick, NULL);
}
