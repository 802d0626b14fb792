/* SPDX-License-Identifier: GPL-2.0-only */
/* A machine on paper: records with chosen times, for the analysis, with no timeline in between. */
#ifndef DPERF_TESTS_MODEL_H
#define DPERF_TESTS_MODEL_H

#include "analysis/result.h"
#include "analysis/slowest/slowest.h"

#define MODEL_TOOL_PID	100
#define US		1000ULL

/* One request, whose stages follow each other in this order, and the call around it. */
struct transfer {
	u64 at;			/* since the window opened; 0 for when the last one ended */
	enum op op;
	u32 bytes, thread;
	u8 disk;
	u16 cpu;		/* it has the queue of that number, and the line 30 higher */
	enum exact_op exact_op;
	u32 segments, batch;	/* 0 if they are not known */
	u64 kernel_ns, queue_ns, submit_ns, device_ns, unattributed_ns, irq_ns;
	u64 throttle_ns, recovery_ns, after_completion_ns;
	struct origin origin;	/* left out: the tool, and then there is a call */
	struct process interrupted;
	enum dperf_protocol protocol;
	int error;
	u32 window;		/* the model's own */
};

struct model {
	struct capture capture;
	struct setup *setup;
	struct window *window;	/* the latest */
	ARRAY(struct transfer) transfers;
	ARRAY(struct stacked_bio) bios;
	ARRAY(struct handler_call) handler_calls;
	ARRAY(struct incident) incidents;
	ARRAY(struct unfinished) unfinished;
	u64 unmatched, lost;
	struct result result;
};

/* Full detail, one disk "sda", one CPU of 1 GHz. A run has two threads. */
struct model *model_new(enum command command);
void model_free(struct model **model);
#define __model __cleanup(model_free)

struct disk *model_disk(struct model *model, const char *name);
void model_stack(struct model *model, const char *name, unsigned int member);
u32 model_point(struct model *model, u32 bytes);
void model_window(struct model *model, u32 repeat, u32 point);
void model_add(struct model *model, struct transfer transfer);
#define MODEL_ADD(model, ...) model_add(model, (struct transfer) { __VA_ARGS__ })

typeof(timeline_replay) model_replay;
int model_slowest(struct slowest *slowest, const struct capture *capture, size_t count,
		  typeof(timeline_replay) *replay);
/* The result lasts until the next. @filter may be NULL. */
struct result *model_analyse(struct model *model, const struct filter *filter);
const char *model_warning(const struct outcome *notes, const char *code);

/* From drand48(): a normal deviate. */
double model_noise(void);

bool model_is_near(double expected, double seen, double tolerance);
#define EXPECT_NEAR(...) EXPECT_TRUE(model_is_near(__VA_ARGS__))

#endif /* DPERF_TESTS_MODEL_H */
