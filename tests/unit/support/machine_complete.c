// SPDX-License-Identifier: GPL-2.0-only
/* The places in which the model driver ends a request. */
#include "support/machine_state.h"

#define IRQ_POLL_BUDGET 2

static void end(struct kernel *kernel, struct code *code, void *io)
{
	io_end(machine_of(kernel), code, io);
}

/* @code takes up to @budget of the requests that wait for it, and ends them. Returns how many. */
static unsigned int take(struct machine *machine, struct code *code, unsigned int budget)
{
	bool per_cpu = machine->plan.ending == ENDS_IN_BLOCK_SOFTIRQ;
	unsigned int taken;

	for (taken = 0; taken < budget; taken++) {
		struct io *first = NULL;

		machine_for_each_io(io, machine) {
			if (io->place == PASSED_ON && (!per_cpu || io->home_cpu == code->cpu) &&
			    (!first || io->since < first->since))
				first = io;
		}
		if (!first)
			break;
		io_move(machine, first, ENDING);
		first->ender = code;
		spend(code, pick(100, 4000), end, first);
	}
	return taken;
}

static void raise_softirq(struct kernel *kernel, const struct code *code, unsigned int vector)
{
	script_event(kernel->script, code->cpu, kernel->now, DPERF_EV_RAISE, vector);
	kernel_raise_softirq(kernel, code, vector);
}

void tasklet_raise(struct kernel *kernel, const struct code *code)
{
	raise_softirq(kernel, code, SOFTIRQ_TASKLET);
}

static void softirq_ends(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_exit(kernel, code, DPERF_CONTEXT_SOFTIRQ);
}

static void block_softirq(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_enter(kernel, code, DPERF_CONTEXT_SOFTIRQ, DPERF_SOFTIRQ_BLOCK);
	code->for_driver = true;
	take(machine_of(kernel), code, MODEL_IOS);
	spend(code, pick(50, 300), softirq_ends, NULL);
}

static void tasklet_softirq(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	kernel_enter(kernel, code, DPERF_CONTEXT_SOFTIRQ, SOFTIRQ_TASKLET);
	code->for_driver = machine->plan.ending == ENDS_IN_TASKLET && machine->scheduled;
	if (machine->stranger_scheduled)
		spend(code, pick(200, 3000), NULL, NULL);
	machine->stranger_scheduled = false;
	if (code->for_driver) {
		machine->scheduled = false;
		take(machine, code, MODEL_IOS);
	}
	spend(code, pick(50, 300), softirq_ends, NULL);
}

/* It stays scheduled while there are leftovers, so that further interrupts raise nothing. */
static void irq_poll_ends(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	machine->scheduled = io_oldest(machine, PASSED_ON);
	if (machine->scheduled)
		raise_softirq(kernel, code, SOFTIRQ_IRQ_POLL);
	softirq_ends(kernel, code, NULL);
}

static void irq_poll_softirq(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_enter(kernel, code, DPERF_CONTEXT_SOFTIRQ, SOFTIRQ_IRQ_POLL);
	code->for_driver = true;
	take(machine_of(kernel), code, IRQ_POLL_BUDGET);
	spend(code, pick(50, 300), irq_poll_ends, NULL);
}

static void ipi_ends(struct kernel *kernel, struct code *code, void *unused)
{
	raise_softirq(kernel, code, DPERF_SOFTIRQ_BLOCK);
	kernel_exit(kernel, code, DPERF_CONTEXT_IPI);
}

static void ipi(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_enter(kernel, code, DPERF_CONTEXT_IPI, 0);
	code->for_driver = true;
	spend(code, pick(20, 100), ipi_ends, NULL);
}

void end_in_work(struct kernel *kernel, struct code *code, void *data)
{
	struct io *io = data;

	io_move(machine_of(kernel), io, ENDING);
	io->ender = code;
	spend(code, pick(100, 4000), end, io);
	spend(code, pick(50, 300), kworker_done, NULL);
}

static void shared_work_looks(struct kernel *kernel, struct code *code, void *unused)
{
	machine_of(kernel)->shared_work_will_look = false;
	take(machine_of(kernel), code, MODEL_IOS);
	spend(code, pick(50, 300), kworker_done, NULL);
}

static void shared_work(struct kernel *kernel, struct code *code, void *unused)
{
	machine_of(kernel)->shared_work_will_look = true;
	spend(code, pick(50, 1000), shared_work_looks, NULL);
}

static void thread_looks(struct kernel *kernel, struct code *code, void *unused)
{
	if (take(machine_of(kernel), code, MODEL_IOS))
		spend(code, pick(50, 300), thread_looks, NULL);
}

/* The module names a task as the driver's when it first finishes a request. */
static void note_finisher(struct kernel *kernel, struct code *code)
{
	if (code->pid && !(code->flags & DPERF_TASK_DRIVER)) {
		code->flags |= DPERF_TASK_DRIVER;
		kernel_name_task(kernel, code);
	}
}

/* With threaded handlers the block layer sends no IPI. */
static void pass_to_block_softirq(struct machine *machine, struct code *code, struct io *io)
{
	note_finisher(&machine->kernel, code);
	kernel_event(&machine->kernel, code, DPERF_EV_DONE, 0, io->id, 0);
	if (machine->plan.threaded)
		io->home_cpu = code->cpu;
	if (io->home_cpu == code->cpu)
		kernel_raise_softirq(&machine->kernel, code, DPERF_SOFTIRQ_BLOCK);
	else
		kernel_interrupt(&machine->kernel, io->home_cpu, ipi, NULL);
}

/* The handler's last step for a request. */
void pass_on(struct machine *machine, struct code *code, struct io *io)
{
	struct kernel *kernel = &machine->kernel;
	enum ending ending = machine->plan.ending;

	io_move(machine, io, PASSED_ON);
	switch (ending) {
	case ENDS_IN_BLOCK_SOFTIRQ:
		pass_to_block_softirq(machine, code, io);
		break;
	case ENDS_IN_TASKLET:
	case ENDS_IN_IRQ_POLL:
		if (!machine->scheduled)
			raise_softirq(kernel, code,
				      ending == ENDS_IN_TASKLET ? SOFTIRQ_TASKLET : SOFTIRQ_IRQ_POLL);
		machine->scheduled = true;
		break;
	case ENDS_IN_OWN_WORK:
		kworker_queue(machine, code, &io->end_work);
		break;
	case ENDS_IN_SHARED_WORK:
		kworker_queue(machine, code, &machine->shared_work);
		break;
	case ENDS_IN_THREAD:
		if (machine->own_thread->asleep)
			spend(machine->own_thread, pick(100, 1000), thread_looks, NULL);
		kernel_wake(kernel, code, machine->own_thread);
		break;
	case ENDS_IN_SUBMIT:
		spend(io->starter, pick(100, 4000), driver_resume, io);
		kernel_wake(kernel, code, io->starter);
		break;
	default:
		note_finisher(kernel, code);
		io_end(machine, code, io);
	}
}

static void poll_again(struct kernel *kernel, struct code *code, struct reader *reader)
{
	code->for_driver = false;
	kernel_yield(kernel, code);
	if (reader->outstanding)
		spend(code, pick(50, 500), driver_poll, reader);
	else
		reader_continue(machine_of(kernel), reader);
}

static void empty_poll_returns(struct kernel *kernel, struct code *code, void *reader)
{
	struct polls *polls = &machine_of(kernel)->polls[code->cpu];

	polls->empty++;
	polls->empty_ns += kernel->now - polls->entered;
	polls->last_empty = kernel->now;
	poll_again(kernel, code, reader);
}

static void poll_returns(struct kernel *kernel, struct code *code, void *reader)
{
	struct polls *polls = &machine_of(kernel)->polls[code->cpu];
	struct dperf_ev_poll *event =
		&script_event(kernel->script, code->cpu, kernel->now, DPERF_EV_POLL, 0)->poll;

	event->empty = polls->empty;
	event->found = polls->found;
	event->returns = 1;
	event->empty_ns = polls->empty_ns;
	event->since_empty_ns = kernel->now - polls->last_empty;
	polls->empty = 0;
	polls->empty_ns = 0;
	poll_again(kernel, code, reader);
}

/* It finds whatever is done, other readers' requests too. The module only counts empty calls. */
void driver_poll(struct kernel *kernel, struct code *code, void *reader)
{
	struct machine *machine = machine_of(kernel);
	struct polls *polls = &machine->polls[code->cpu];

	code->for_driver = true;
	polls->entered = kernel->now;
	for (struct io *io; (io = io_oldest(machine, FINISHED));)
		io_move(machine, io, PASSED_ON);
	/* As with the doorbell, no tracer can see when it first looks, so nothing interrupts that. */
	if (io_oldest(machine, PASSED_ON))
		spend_with_irqs_off(code, 1200, NULL, NULL);
	polls->found = take(machine, code, MODEL_IOS);
	if (polls->found) {
		kernel_enter(kernel, code, DPERF_CONTEXT_POLL, 0);
		spend(code, pick(50, 300), poll_returns, reader);
	} else {
		spend_with_irqs_off(code, pick(300, 3000), empty_poll_returns, reader);
	}
}

void completion_init(struct machine *machine)
{
	struct kernel *kernel = &machine->kernel;

	kernel->softirq_actions[DPERF_SOFTIRQ_BLOCK] = block_softirq;
	kernel->softirq_actions[SOFTIRQ_IRQ_POLL] = irq_poll_softirq;
	kernel->softirq_actions[SOFTIRQ_TASKLET] = tasklet_softirq;
	machine->shared_work = work_of(999, shared_work, NULL);
	if (machine->plan.stranger)
		kernel_after(kernel, pick(5000, 50000), stranger_tick, NULL);
}
