/* SPDX-License-Identifier: GPL-2.0-only */
/* What the model's files share. A request goes through them in the order in which they are listed. */
#ifndef DPERF_TESTS_MACHINE_STATE_H
#define DPERF_TESTS_MACHINE_STATE_H

#include <sys/queue.h>

#include "support/machine.h"

#define MODEL_READERS	8
#define MODEL_BATCH	4
#define MODEL_IOS	(MODEL_READERS * MODEL_BATCH)

#define SOFTIRQ_IRQ_POLL	5
#define SOFTIRQ_TASKLET		6

/* Where a request really is. It goes through these in order, and skips some. */
enum place {
	FREE,
	IN_BLOCK_LAYER,
	QUEUED,
	IN_SUBMIT,
	AWAITS_WORKER,
	IN_WORKER,
	IN_DEVICE,
	FINISHED,	/* by the device, but the host cannot know yet */
	SIGNALLED,
	HANDLED,	/* the handler has it */
	PASSED_ON,	/* to where it will end */
	ENDING,		/* that place has taken it from its list */
};

struct work {
	u32 id;
	step_fn *function;
	void *data;
	bool pending;

	STAILQ_ENTRY(work) link;
};

static inline struct work work_of(u32 id, step_fn *function, void *data)
{
	return (struct work) { .id = id, .function = function, .data = data };
}

/* A request. Its id is reused at once, as the kernel's are. */
struct io {
	u32 id;
	enum place place;
	u64 since;			/* orders those that are in one place */
	u64 *stage_ns;
	unsigned int sector;
	struct reader *reader;
	bool rung;			/* the device has it, though its starter has yet to return */
	unsigned int home_cpu;
	struct code *starter;		/* the submit routine or worker that it is in */
	struct code *interrupt;		/* the hard interrupt that signalled it, while that runs */
	struct code *ender;
	struct work start_work, end_work;
};

struct reader {
	struct code *task;
	struct io *ios;			/* MODEL_BATCH of them */
	unsigned int outstanding;
};

struct machine {
	struct kernel kernel;
	struct machine_plan plan;
	struct machine_truth *truth;
	struct reader readers[MODEL_READERS];
	struct io ios[MODEL_IOS];
	struct io *lost;		/* in an attempt that will time out, or has */
	unsigned int begun, ended;
	u64 moves;

	unsigned int irq_cpu;
	struct code *workers[SCRIPT_CPUS], *irq_thread, *own_thread, *kblockd;

	STAILQ_HEAD(work_list, work) work_lists[SCRIPT_CPUS];
	struct work shared_work;
	bool shared_work_will_look;	/* it is running, and has yet to take its list */
	bool irq_thread_due;		/* for another round */
	bool scheduled;			/* the tasklet or irq_poll */
	bool stranger_scheduled;
	struct polls {
		u64 entered, empty_ns, last_empty;
		u16 empty, found;
	} polls[SCRIPT_CPUS];
};

static inline struct machine *machine_of(struct kernel *kernel)
{
	return (struct machine *)kernel;
}

#define machine_for_each_io(io, machine) \
	for (struct io *io = (machine)->ios; io < (machine)->ios + MODEL_IOS; io++)

/* machine.c */
void io_move(struct machine *machine, struct io *io, enum place place);
struct io *io_oldest(struct machine *machine, enum place place);
void io_end(struct machine *machine, struct code *code, struct io *io);
void reader_continue(struct machine *machine, struct reader *reader);
void kworker_queue(struct machine *machine, const struct code *code, struct work *work);
step_fn kworker_done;

/* machine_submit.c */
step_fn driver_submit, driver_resume, start_in_work;

/* machine_interrupt.c */
step_fn device_finish, stranger_tick;

/* machine_complete.c */
void completion_init(struct machine *machine);
void pass_on(struct machine *machine, struct code *code, struct io *io);
void tasklet_raise(struct kernel *kernel, const struct code *code);
step_fn end_in_work, driver_poll;

#endif /* DPERF_TESTS_MACHINE_STATE_H */
