// SPDX-License-Identifier: GPL-2.0-only
/* The model's readers and work queues, and the rule that gives each instant its true stage. */
#undef NDEBUG
#include <assert.h>

#include "support/machine_state.h"

enum priority {
	PRIORITY_READER,
	PRIORITY_WORKER,
	PRIORITY_IRQ_THREAD,
};

void io_move(struct machine *machine, struct io *io, enum place place)
{
	io->place = place;
	io->since = machine->moves++;
}

struct io *io_oldest(struct machine *machine, enum place place)
{
	struct io *oldest = NULL;

	machine_for_each_io(io, machine) {
		if (io->place == place && (!oldest || io->since < oldest->since))
			oldest = io;
	}
	return oldest;
}

/* From the interrupt that signals a request to its end. */
static enum stage stage_after_device(const struct machine *machine, const struct io *io)
{
	const struct kernel *kernel = &machine->kernel;

	if (kernel_is_running(kernel, io->interrupt))
		return STAGE_IRQ;
	if (kernel_is_running(kernel, machine->irq_thread) &&
	    (io->place < PASSED_ON || machine->plan.ending == ENDS_IN_HANDLER))
		return STAGE_IRQ;

	switch (machine->plan.ending) {
	case ENDS_IN_SHARED_WORK:
		if (machine->shared_work_will_look &&
		    kernel_is_running(kernel, machine->workers[machine->irq_cpu]))
			return STAGE_WORKER;
		return kernel_is_running(kernel, io->ender) ? STAGE_WORKER : STAGE_COMPLETE;
	case ENDS_IN_OWN_WORK:
		return kernel_is_running(kernel, io->ender) ? STAGE_WORKER : STAGE_COMPLETE;
	case ENDS_IN_THREAD:
		return kernel_is_running(kernel, machine->own_thread) ? STAGE_WORKER : STAGE_COMPLETE;
	case ENDS_IN_SUBMIT:
		return kernel_is_running(kernel, io->starter) ? STAGE_SUBMIT : STAGE_COMPLETE;
	case ENDS_IN_POLL:
		return kernel_is_running(kernel, io->ender) ? STAGE_POLL : STAGE_COMPLETE;
	default:
		return STAGE_COMPLETE;
	}
}

static enum stage true_stage(const struct machine *machine, const struct io *io)
{
	bool starter_runs = kernel_is_running(&machine->kernel, io->starter);

	if (io == machine->lost)
		return starter_runs && io->place == IN_SUBMIT && !io->rung ? STAGE_SUBMIT :
									     STAGE_RECOVERY;
	switch (io->place) {
	case IN_BLOCK_LAYER:
		return STAGE_BLOCK;
	case QUEUED:
	case AWAITS_WORKER:
		return STAGE_QUEUE;
	case IN_SUBMIT:
	case IN_WORKER:
		if (io->rung)
			return STAGE_DEVICE;
		if (!starter_runs)
			return STAGE_QUEUE;
		return io->place == IN_SUBMIT ? STAGE_SUBMIT : STAGE_WORKER;
	case IN_DEVICE:
	case FINISHED:
		return STAGE_DEVICE;
	default:
		return stage_after_device(machine, io);
	}
}

static void elapse(struct kernel *kernel, u64 ns)
{
	struct machine *machine = machine_of(kernel);

	machine_for_each_io(io, machine) {
		if (io->place != FREE)
			io->stage_ns[true_stage(machine, io)] += ns;
	}
	for (unsigned int i = 0; i < kernel->nr_cpus; i++) {
		const struct model_cpu *cpu = &kernel->cpus[i];
		const struct code *codes[] = { &cpu->hard, &cpu->soft, cpu->task };

		for (size_t j = 0; j < ARRAY_SIZE(codes); j++) {
			if (kernel_is_running(kernel, codes[j]) && codes[j]->for_driver)
				machine->truth->cpu_ns += ns;
		}
	}
}

static void work_begin(struct kernel *kernel, struct code *code, void *unused)
{
	struct work_list *list = &machine_of(kernel)->work_lists[code->cpu];
	struct work *work = STAILQ_FIRST(list);

	STAILQ_REMOVE_HEAD(list, link);
	work->pending = false;
	kernel_enter(kernel, code, DPERF_CONTEXT_WORK, work->id);
	code->for_driver = true;
	work->function(kernel, code, work->data);
}

void kworker_done(struct kernel *kernel, struct code *code, void *unused)
{
	kernel_exit(kernel, code, DPERF_CONTEXT_WORK);
	code->for_driver = false;
	if (!STAILQ_EMPTY(&machine_of(kernel)->work_lists[code->cpu]))
		spend(code, pick(50, 300), work_begin, NULL);
}

/* Work that is pending already is left alone, and no event tells of the attempt. */
void kworker_queue(struct machine *machine, const struct code *code, struct work *work)
{
	const struct code *current = machine->kernel.cpus[code->cpu].task;
	struct code *worker = machine->workers[code->cpu];

	if (work->pending)
		return;
	work->pending = true;
	STAILQ_INSERT_TAIL(&machine->work_lists[code->cpu], work, link);
	kernel_event(&machine->kernel, code, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, work->id,
		     current ? current->pid : 0);
	if (worker->asleep)
		spend(worker, pick(200, 1000), work_begin, NULL);
	kernel_wake(&machine->kernel, code, worker);
}

static void queue_bio(struct kernel *kernel, struct code *code, void *data)
{
	struct io *io = data;

	script_queue(kernel->script, code->cpu, kernel->now, io->id, code->pid, 0);
	io_move(machine_of(kernel), io, IN_BLOCK_LAYER);
}

static void get_request(struct kernel *kernel, struct code *code, void *data)
{
	struct io *io = data;

	kernel_event(kernel, code, DPERF_EV_GETRQ, 0, io->id, 0);
	io_move(machine_of(kernel), io, QUEUED);
	io->starter = code;
}

/* Gives a reader whose requests have all ended its next batch, if any is left. */
void reader_continue(struct machine *machine, struct reader *reader)
{
	unsigned int count = pick(1, machine->plan.batch);

	for (unsigned int i = 0; i < count && machine->begun < MODEL_REQUESTS; i++) {
		struct io *io = &reader->ios[i];

		io->sector = machine->begun++;
		io->stage_ns = machine->truth->stage_ns[io->sector];
		reader->outstanding++;
		spend(reader->task, pick(100, 3000), queue_bio, io);
		spend(reader->task, pick(10, 1000), get_request, io);
	}
	spend(reader->task, pick(10, 1000), reader->outstanding ? driver_submit : NULL, NULL);
}

void io_end(struct machine *machine, struct code *code, struct io *io)
{
	struct kernel *kernel = &machine->kernel;
	struct reader *reader = io->reader;
	struct code *task = reader->task;

	kernel_event(kernel, code, DPERF_EV_COMPLETE, DPERF_EXTENT_FINAL, io->id, 0);
	io_move(machine, io, FREE);
	io->starter = io->interrupt = io->ender = NULL;
	machine->ended++;
	/* A reader that polls, or sleeps in the submit routine, goes on by itself. */
	if (--reader->outstanding || machine->plan.ending >= ENDS_IN_SUBMIT)
		return;

	if (kernel->cpus[task->cpu].task != task)
		task->cpu = pick(0, kernel->nr_cpus - 1);
	reader_continue(machine, reader);
	kernel_wake(kernel, code, task);
}

static void add_reader(struct machine *machine, struct reader *reader)
{
	struct kernel *kernel = &machine->kernel;

	reader->task = kernel_add_task(kernel, "reader", 0, PRIORITY_READER,
				       pick(0, kernel->nr_cpus - 1));
	reader->ios = machine->ios + (reader - machine->readers) * MODEL_BATCH;
	reader->task->wake_flags = DPERF_WAKE_BLOCKED;
	for (unsigned int i = 0; i < MODEL_BATCH; i++) {
		struct io *io = &reader->ios[i];

		io->reader = reader;
		io->id = 1 + io - machine->ios;
		io->start_work = work_of(1000 + io->id, start_in_work, io);
		io->end_work = work_of(2000 + io->id, end_in_work, io);
	}
	reader_continue(machine, reader);
	kernel_wake(kernel, NULL, reader->task);
}

void machine_run(const struct machine_plan *plan, struct script *script,
		 struct machine_truth *truth)
{
	const u8 worker = DPERF_TASK_KERNEL | DPERF_TASK_WORKER;
	struct machine machine = {
		.kernel = { .script = script, .nr_cpus = plan->cpus, .elapse = elapse },
		.plan = *plan,
		.truth = truth,
		.irq_cpu = pick(0, plan->cpus - 1),
	};
	struct kernel *kernel = &machine.kernel;

	assert(plan->cpus <= SCRIPT_CPUS && plan->readers <= MODEL_READERS &&
	       plan->batch <= MODEL_BATCH);
	*truth = (struct machine_truth) {};
	for (unsigned int cpu = 0; cpu < plan->cpus; cpu++) {
		machine.workers[cpu] = kernel_add_task(kernel, "kworker", worker, PRIORITY_WORKER, cpu);
		STAILQ_INIT(&machine.work_lists[cpu]);
	}
	machine.kblockd = kernel_add_task(kernel, "kblockd", worker, PRIORITY_WORKER, 0);
	machine.own_thread = kernel_add_task(kernel, "driver", DPERF_TASK_KERNEL | DPERF_TASK_DRIVER,
					     PRIORITY_WORKER, pick(0, plan->cpus - 1));
	machine.irq_thread = kernel_add_task(kernel, "irq/14", DPERF_TASK_KERNEL,
					     PRIORITY_IRQ_THREAD, machine.irq_cpu);
	machine.own_thread->for_driver = true;
	machine.irq_thread->for_driver = true;
	completion_init(&machine);
	for (unsigned int i = 0; i < plan->readers; i++)
		add_reader(&machine, &machine.readers[i]);

	kernel_run(kernel);
	assert(machine.ended == MODEL_REQUESTS);
	/* No event has told of the empty polls since a CPU last found something. */
	for (unsigned int cpu = 0; cpu < plan->cpus; cpu++)
		truth->cpu_ns -= machine.polls[cpu].empty_ns;
}
