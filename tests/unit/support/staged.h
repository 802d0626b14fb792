/* SPDX-License-Identifier: GPL-2.0-only */
/* What the timeline's tests share. Include it after the harness. */
#ifndef DPERF_TESTS_STAGED_H
#define DPERF_TESTS_STAGED_H

#include "support/script.h"

#define PID	7
#define HANDLER	0xabc

FIXTURE(timeline)
{
	struct script script;
};

FIXTURE_SETUP(timeline)
{
	script_init(&self->script, DETAIL_FULL);
}

FIXTURE_TEARDOWN(timeline)
{
	script_free(&self->script);
}

#define SCRIPT (&self->script)

/* Plays the script, which must give so many requests and leave none out. */
#define PLAY(expected)						\
	do {							\
		script_play(SCRIPT, 100);			\
		ASSERT_EQ(expected, SCRIPT->requests.count);	\
		ASSERT_EQ(expected, SCRIPT->counts.requests);	\
		ASSERT_EQ(0, SCRIPT->counts.unmatched);		\
		ASSERT_EQ(0, SCRIPT->counts.cut);		\
	} while (0)

/* The stages that are not named must be zero. */
#define EXPECT_STAGES(record, ...)							\
	do {										\
		const u64 wanted[STAGE_COUNT] = { __VA_ARGS__ };			\
											\
		for (size_t stage = 0; stage < ARRAY_SIZE((record).stage_ns); stage++) {	\
			EXPECT_EQ(wanted[stage], (record).stage_ns[stage])		\
				TH_LOG("in %s", stage_name(stage));			\
		}									\
	} while (0)

static inline void complete(struct script *script, unsigned int cpu, u64 time, u32 rq)
{
	script_pair(script, cpu, time, DPERF_EV_COMPLETE, DPERF_EXTENT_FINAL, rq, 0);
}

/* An interrupt of an idle CPU that completes @rq after 40 ns, and returns 5 ns later. */
static inline void interrupt(struct script *script, unsigned int cpu, u64 time, u32 rq)
{
	script_irq_enter(script, cpu, time, 0);
	complete(script, cpu, time + 40, rq);
	script_irq_exit(script, cpu, time + 45, HANDLER);
}

#endif /* DPERF_TESTS_STAGED_H */
