// SPDX-License-Identifier: GPL-2.0-only
/* The model driver, from its submit routine to the start of the device, and its time-outs. */
#include "support/machine_state.h"

/*
 * No tracer can see the doorbell. So the model keeps clear of the doubtful stretch: it rings after a
 * long while with interrupts off, and returns very soon after that.
 */
#define BEFORE_DOORBELL_NS	8000

#define TIME_OUT_NS		300000

#define for_each_io_in(io, machine, code, where) \
	machine_for_each_io(io, machine)		\
		if (io->starter == (code) && io->place == (where))

static void time_out(struct kernel *kernel, struct code *code, void *data)
{
	struct machine *machine = machine_of(kernel);

	kernel_event(kernel, code, DPERF_EV_TIMEOUT, 0, machine->lost->id, 0);
	machine->truth->time_outs++;
}

static void requeue(struct kernel *kernel, struct code *code, void *data)
{
	struct machine *machine = machine_of(kernel);

	kernel_event(kernel, code, DPERF_EV_REQUEUE, 0, machine->lost->id, 0);
	io_move(machine, machine->lost, QUEUED);
	machine->lost->starter = code;
}

static void wake_kblockd(struct kernel *kernel, struct code *code, void *data)
{
	struct code *kblockd = machine_of(kernel)->kblockd;

	spend(kblockd, pick(100, 1000), time_out, NULL);
	spend(kblockd, pick(100, 10000), requeue, NULL);
	spend(kblockd, pick(100, 10000), driver_submit, NULL);
	kernel_wake(kernel, NULL, kblockd);
}

static void device_start(struct machine *machine, struct io *io)
{
	io_move(machine, io, IN_DEVICE);
	if (machine->plan.ending != ENDS_IN_SUBMIT)
		io->starter = NULL;
	if (io == machine->lost)
		kernel_after(&machine->kernel, TIME_OUT_NS, wake_kblockd, NULL);
	else
		kernel_after(&machine->kernel, pick(10000, 150000), device_finish, io);
}

static void ring_doorbell(struct kernel *kernel, struct code *code, void *unused)
{
	machine_for_each_io(io, machine_of(kernel)) {
		if (io->starter == code)
			io->rung = true;
	}
}

static void start_work_returns(struct kernel *kernel, struct code *code, void *io)
{
	device_start(machine_of(kernel), io);
	kworker_done(kernel, code, NULL);
}

void start_in_work(struct kernel *kernel, struct code *code, void *data)
{
	struct io *io = data;

	io_move(machine_of(kernel), io, IN_WORKER);
	io->starter = code;
	spend(code, pick(100, 4000), NULL, NULL);
	spend_with_irqs_off(code, BEFORE_DOORBELL_NS, ring_doorbell, NULL);
	spend(code, MODEL_RETURN_NS, start_work_returns, io);
}

static void submit_exit(struct kernel *kernel, struct code *code)
{
	script_event(kernel->script, code->cpu, kernel->now, DPERF_EV_SUBMIT_EXIT, 1);
	code->for_driver = false;
}

static void hand_to_device(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);
	struct reader *reader = NULL;

	for_each_io_in(io, machine, code, IN_SUBMIT) {
		reader = io->reader;
		device_start(machine, io);
	}
	if (machine->plan.ending != ENDS_IN_SUBMIT)
		submit_exit(kernel, code);
	if (machine->plan.ending == ENDS_IN_POLL)
		spend(code, pick(50, 500), driver_poll, reader);
}

static void hand_to_worker(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	for_each_io_in(io, machine, code, IN_SUBMIT) {
		io_move(machine, io, AWAITS_WORKER);
		io->starter = NULL;
	}
	submit_exit(kernel, code);
}

static void issue(struct kernel *kernel, struct code *code, void *data)
{
	struct machine *machine = machine_of(kernel);
	struct script *script = kernel->script;
	struct dperf_ev_issue *event;
	struct io *io = data;

	script_issue(script, code->cpu, kernel->now, DPERF_EV_ISSUE, io->id, io->id, OP_READ);
	event = &script->events.at[script->events.count - 1].body.issue;
	event->sector = io->sector;
	event->queue = 1;
	event->flags = machine->plan.ending == ENDS_IN_POLL ? DPERF_RQ_POLLED : 0;

	/* An attempt lasts from one issue to the next. */
	if (io == machine->lost)
		machine->lost = NULL;
	else if (machine->plan.time_outs && !machine->lost && !pick(0, 20))
		machine->lost = io;
	if (machine->plan.worker_starts)
		kworker_queue(machine, code, &io->start_work);
}

void driver_submit(struct kernel *kernel, struct code *code, void *unused)
{
	struct machine *machine = machine_of(kernel);

	kernel_event(kernel, code, DPERF_EV_SUBMIT_ENTER, 0, code->pid, 0);
	code->for_driver = true;
	for_each_io_in(io, machine, code, QUEUED) {
		io_move(machine, io, IN_SUBMIT);
		io->rung = false;
		io->home_cpu = code->cpu;
		/* Or the worker would preempt the routine, and start the device before it returns. */
		if (machine->plan.worker_starts)
			spend_with_irqs_off(code, pick(50, 2000), issue, io);
		else
			spend(code, pick(50, 2000), issue, io);
	}
	if (machine->plan.worker_starts) {
		spend_with_irqs_off(code, pick(50, 3000), hand_to_worker, NULL);
	} else {
		spend(code, pick(50, 3000), NULL, NULL);
		spend_with_irqs_off(code, BEFORE_DOORBELL_NS, ring_doorbell, NULL);
		spend(code, MODEL_RETURN_NS, hand_to_device, NULL);
	}
}

static void sleeper_returns(struct kernel *kernel, struct code *code, void *reader)
{
	submit_exit(kernel, code);
	reader_continue(machine_of(kernel), reader);
}

/* A submit routine that slept on the device ends its request. */
void driver_resume(struct kernel *kernel, struct code *code, void *data)
{
	struct io *io = data;

	io_end(machine_of(kernel), code, io);
	spend(code, pick(50, 500), sleeper_returns, io->reader);
}
