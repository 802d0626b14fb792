// SPDX-License-Identifier: GPL-2.0-only
/* Seeded random histories. script_play() checks that every record's stages add up. */
#include "kselftest_harness.h"
#include "support/machine.h"
#include "support/staged.h"

#define THREADS		5
#define REQUESTS	300

struct truth {
	u64 submit, device, irq, complete;
};

struct world {
	struct script *script;
	u64 cpu_free[SCRIPT_CPUS], thread_free[THREADS];
	struct truth truths[REQUESTS];
};

/* When @cpu can first give @ns to something, which it then does. */
static u64 book(struct world *world, unsigned int cpu, u64 earliest, u64 ns)
{
	u64 start = max(earliest, world->cpu_free[cpu]) + 1;

	world->cpu_free[cpu] = start + ns;
	return start;
}

/*
 * CPUs 0 and 1 submit, CPU 2 takes the interrupts, and CPU 3 the deferred
 * completions and the threads that they wake. So requests overlap.
 */
static void invent_request(struct world *world, unsigned int index)
{
	unsigned int thread = pick(0, THREADS - 1), cpu = pick(0, 1);
	struct truth *truth = &world->truths[index];
	struct script *script = world->script;
	u32 id = 1 + thread, pid = 200 + thread;
	u64 time, handed, end;

	truth->submit = pick(2, 5000);
	truth->irq = pick(2, 3000);
	time = book(world, cpu, world->thread_free[thread] + pick(1, 100000), truth->submit + 20);
	script_event(script, STREAM_THREAD(thread), time - 1, EV_CALL_BEGIN, 0);
	script_queue(script, cpu, time, id, pid, 0);
	script_pair(script, cpu, time + 5, DPERF_EV_GETRQ, 0, id, 0);
	script_pair(script, cpu, time + 10, DPERF_EV_SUBMIT_ENTER, 0, pid, 0);
	script_issue(script, cpu, time + 11, DPERF_EV_ISSUE, id, id, OP_READ);
	script->events.at[script->events.count - 1].body.issue.sector = index;
	handed = time + 10 + truth->submit;
	script_event(script, cpu, handed, DPERF_EV_SUBMIT_EXIT, 1);
	script_pair(script, cpu, handed + 5, DPERF_EV_SWITCH, 1, pid, 0);

	time = book(world, 2, handed + pick(10, 2000000), truth->irq);
	truth->device = time - handed;
	end = time + truth->irq;
	script_irq_enter(script, 2, time, 0);
	if (pick(0, 1)) {
		complete(script, 2, end, id);
	} else {
		script_pair(script, 2, time + 1, DPERF_EV_DONE, 0, id, 0);
		time = book(world, 3, end, 10);
		script_pair(script, 3, time, DPERF_EV_ENTER, DPERF_CONTEXT_SOFTIRQ, 0, 4);
		complete(script, 3, time + 5, id);
		script_event(script, 3, time + 10, DPERF_EV_EXIT, DPERF_CONTEXT_SOFTIRQ);
		truth->complete = time + 5 - end;
	}
	script_irq_exit(script, 2, end, HANDLER);

	time = book(world, 3, end + truth->complete + 10, 10);
	script_pair(script, 3, time, DPERF_EV_SWITCH, 0, 0, pid);
	script_event(script, STREAM_THREAD(thread), time + 5, EV_CALL_END, OP_READ);
	script_pair(script, 3, time + 8, DPERF_EV_SWITCH, 0, pid, 0);
	world->thread_free[thread] = time + 10;
}

static void invent(struct world *world, struct script *script, long seed)
{
	*world = (struct world) { .script = script };
	srand48(seed);
	script_init(script, DETAIL_FULL);
	for (unsigned int i = 0; i < THREADS; i++)
		script_pair(script, STREAM_THREAD(i), 0, EV_THREAD, 0, 200 + i, 0);
	for (unsigned int i = 0; i < REQUESTS; i++)
		invent_request(world, i);
}

TEST(interleaved_requests_get_their_own_stages)
{
	for (long seed = 1; seed <= 25; seed++) {
		struct script script;
		struct world world;

		invent(&world, &script, seed);
		script_play(&script, pick(1000, 50 * NSEC_PER_MSEC));
		ASSERT_EQ(REQUESTS, script.requests.count) TH_LOG("seed %ld", seed);
		ASSERT_EQ(REQUESTS, script.calls.count);
		array_for_each(request, &script.requests) {
			const struct truth *truth = &world.truths[request->sector];

			EXPECT_STAGES(*request, [STAGE_BLOCK] = 5, [STAGE_QUEUE] = 5,
				      [STAGE_SUBMIT] = truth->submit, [STAGE_IRQ] = truth->irq,
				      [STAGE_DEVICE] = truth->device,
				      [STAGE_COMPLETE] = truth->complete);
		}
		array_for_each(call, &script.calls) {
			ASSERT_EQ(1, call->requests);
			ASSERT_EQ(6, call->stage_ns[STAGE_KERNEL]);
		}
		script_free(&script);
	}
}

/* Drops all that @cpu wrote from @start until the round that drains it, as a full ring does. */
static void overflow(struct script *script, unsigned int cpu, u64 start, u64 round_ns)
{
	u64 end = start + round_ns - start % round_ns;
	size_t kept = 0;

	array_for_each(event, &script->events) {
		if (event->stream != cpu || event->time < SCRIPT_EPOCH + start ||
		    event->time >= SCRIPT_EPOCH + end)
			script->events.at[kept++] = *event;
	}
	script->events.count = kept;
	script_event(script, cpu, start, DPERF_EV_GAP, 0);
	script->events.at[kept].order = UINT32_MAX;
}

TEST(what_survives_an_overflow_is_right)
{
	for (long seed = 1; seed <= 25; seed++) {
		const u64 round_ns = 10 * NSEC_PER_MSEC;
		struct script script;
		struct world world;

		invent(&world, &script, seed);
		for (u64 round = 1; round < 7; round += 3)
			overflow(&script, pick(0, 3), round * round_ns + pick(0, round_ns / 2),
				 round_ns);
		script_play(&script, round_ns);
		ASSERT_GT(script.requests.count, REQUESTS / 2) TH_LOG("seed %ld", seed);
		ASSERT_LT(script.requests.count, REQUESTS);
		ASSERT_GT(script.counts.unmatched, 0);
		array_for_each(request, &script.requests) {
			const struct truth *truth = &world.truths[request->sector];

			ASSERT_EQ(10 + truth->submit + truth->device + truth->irq + truth->complete,
				  request->end - request->start) TH_LOG("seed %ld", seed);
		}
		script_free(&script);
	}
}

/* With so few ids, every event meets every state. */
TEST(nonsense_still_adds_up)
{
	size_t requests = 0;

	for (long seed = 1; seed <= 200; seed++) {
		struct script script;

		srand48(seed);
		script_init(&script, DETAIL_FULL);
		for (int type = 0; type < DPERF_EV_COUNT; type++)
			script.setup.probe.costs[type] = (struct dperf_cost) { pick(0, 30), pick(0, 30) };
		for (u64 time = 1; time < 400000; time += pick(0, 100)) {
			u8 type = pick(DPERF_EV_TASK, DPERF_EV_COPY_END);
			bool context = type == DPERF_EV_ENTER || type == DPERF_EV_EXIT;
			u8 arg = context ? pick(1, 5) | (type == DPERF_EV_ENTER) * pick(0, 1) << 7 :
					   pick(0, 1);

			script_pair(&script, pick(0, 1), time, type, arg, pick(0, 3), pick(0, 3));
			if (!pick(0, 20))
				script_pair(&script, STREAM_THREAD(pick(0, 1)), time,
					    pick(EV_THREAD, EV_CALL_ASYNC), 0, pick(0, 3), 0);
		}
		script_play(&script, 10000);
		requests += script.requests.count;
		script_free(&script);
	}
	EXPECT_GT(requests, 200);
}

TEST_HARNESS_MAIN
