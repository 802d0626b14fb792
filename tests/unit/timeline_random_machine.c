// SPDX-License-Identifier: GPL-2.0-only
/*
 * The timeline against a model machine, which knows each request's true stages. Each test is one
 * kind of driver. Its seeds vary the CPUs, the readers, the batches and all times.
 */
#include <inttypes.h>

#include "kselftest_harness.h"
#include "support/machine.h"

#define SEEDS		12

static bool shares_softirq(const struct machine_plan *plan)
{
	return plan->stranger && plan->ending == ENDS_IN_TASKLET;
}

static bool ends_deferred(const struct machine_plan *plan)
{
	return plan->threaded || (plan->ending >= ENDS_IN_TASKLET && plan->ending <= ENDS_IN_THREAD);
}

/*
 * No event says when a handler's thread is through with a request that it passes on, nor which of
 * two interrupts signalled a request if either may have signalled several. The driver's stages
 * after the disk are then judged by their sum. So are a lost attempt and its submit call.
 */
static void pool_unknowable(const struct machine_plan *plan, u64 *stage_ns)
{
	bool passed_on = plan->threaded && plan->ending != ENDS_IN_HANDLER;
	bool merged = plan->merges && ends_deferred(plan);

	if (passed_on || merged || shares_softirq(plan)) {
		stage_ns[STAGE_COMPLETE] += stage_ns[STAGE_IRQ] + stage_ns[STAGE_WORKER];
		stage_ns[STAGE_IRQ] = stage_ns[STAGE_WORKER] = 0;
	}
	if (plan->time_outs) {
		stage_ns[STAGE_RECOVERY] += stage_ns[STAGE_SUBMIT];
		stage_ns[STAGE_SUBMIT] = 0;
	}
	if (passed_on && plan->ending == ENDS_IN_SUBMIT) {
		stage_ns[STAGE_COMPLETE] += stage_ns[STAGE_SUBMIT];
		stage_ns[STAGE_SUBMIT] = 0;
	}
}

/*
 * No stage may have time that is not its own. The disk has a request from the doorbell on, and the
 * hand-over is later than that by the way to the return, or into the scheduler.
 */
static bool is_right(const struct machine_plan *plan, const struct request *request,
		     const u64 *true_ns)
{
	u64 got[REQUEST_STAGE_COUNT], most[REQUEST_STAGE_COUNT];
	u64 way_ns = MODEL_RETURN_NS + 2 + (plan->ending == ENDS_IN_SUBMIT ? MODEL_SWITCH_NS : 0);

	memcpy(got, request->stage_ns, sizeof(got));
	memcpy(most, true_ns, sizeof(most));
	most[plan->worker_starts ? STAGE_WORKER : STAGE_SUBMIT] += way_ns * (1 + request->timeouts);
	most[STAGE_UNATTRIBUTED] = UINT64_MAX;
	pool_unknowable(plan, got);
	pool_unknowable(plan, most);
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		if (got[stage] > most[stage])
			return false;
	}
	return true;
}

/* With MODEL_EVENTS set in the environment, it also prints the events of the request's life. */
static void explain(const struct script *script, const struct request *request, const u64 *true_ns)
{
	array_for_each(event, &script->events) {
		if (getenv("MODEL_EVENTS") && event->time >= request->start &&
		    event->time <= request->end)
			printf("#   %llu, CPU %u: type %u, %u, %u, %u\n", event->time - SCRIPT_EPOCH,
			       event->stream, DPERF_HEAD_TYPE(event->body.head),
			       DPERF_HEAD_ARG(event->body.head), event->body.pair.a,
			       event->body.pair.b);
	}
	printf("# sector %" PRIu64 ", from %llu to %llu:", request->sector,
	       request->start - SCRIPT_EPOCH, request->end - SCRIPT_EPOCH);
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		if (request->stage_ns[stage] != true_ns[stage])
			printf(" %s is %" PRIu64 " for %" PRIu64 ";", stage_name(stage),
			       request->stage_ns[stage], true_ns[stage]);
	}
	putchar('\n');
}

/* No event divides a softirq among its tasklets, so a stranger's part of one is an estimate. */
static bool cpu_is_right(const struct machine_plan *plan, double ns, u64 true_ns)
{
	return ns >= (shares_softirq(plan) ? 0.95 : 0.99) * true_ns && ns <= 1.001 * true_ns;
}

/* Live, the same events come in other pieces and rounds than those of the file. */
static bool is_the_same_live(struct script *script)
{
	size_t count = script->requests.count;
	struct request *replayed __autofree = calloc(count, sizeof(*replayed));

	memcpy(replayed, script->requests.at, count * sizeof(*replayed));
	script_play_live(script, pick(10000, 10 * NSEC_PER_MSEC));
	for (size_t i = 0; i < min(count, script->requests.count); i++) {
		const struct request *a = &replayed[i], *b = &script->requests.at[i];

		if (a->id != b->id || memcmp(a->stage_ns, b->stage_ns, sizeof(a->stage_ns)) ||
		    a->cost.cpu_ns != b->cost.cpu_ns || a->cost.interrupts != b->cost.interrupts)
			return false;
	}
	return script->requests.count == count;
}

static void check_history(struct __test_metadata *_metadata, struct machine_plan plan, long seed)
{
	struct machine_truth truth;
	double cpu_ns = 0, interrupts = 0, unattributed_ns = 0, total_ns = 0;
	struct script script;
	size_t wrong = 0;

	srand48(seed);
	plan.cpus = pick(1, SCRIPT_CPUS);
	plan.readers = pick(1, 8);
	plan.batch = plan.ending == ENDS_IN_SUBMIT ? 1 : pick(1, 4);
	script_init(&script, DETAIL_FULL);
	machine_run(&plan, &script, &truth);
	script_play(&script, pick(10000, 10 * NSEC_PER_MSEC));

	array_for_each(request, &script.requests) {
		const u64 *true_ns = truth.stage_ns[request->sector];

		if (!is_right(&plan, request, true_ns) && !wrong++)
			explain(&script, request, true_ns);
		cpu_ns += request->cost.cpu_ns;
		interrupts += request->cost.interrupts;
		unattributed_ns += request->stage_ns[STAGE_UNATTRIBUTED];
		total_ns += request->end - request->start;
	}
	/* What the driver does after the last request is nobody's, so the sums may fall short. */
	if (script.requests.count != MODEL_REQUESTS || wrong ||
	    !cpu_is_right(&plan, cpu_ns, truth.cpu_ns) ||
	    interrupts < truth.interrupts - 1.01 || interrupts > truth.interrupts + 0.01) {
		printf("# seed %ld, %u CPUs, %u readers, batches of %u: %zu of %zu wrong, ", seed,
		       plan.cpus, plan.readers, plan.batch, wrong, script.requests.count);
		printf("CPU %.0f for %" PRIu64 ", interrupts %.2f for %u\n", cpu_ns, truth.cpu_ns,
		       interrupts, truth.interrupts);
		EXPECT_TRUE(false);
	}
	/* The model's pollers often leave their queue alone, to submit or to take turns. */
	EXPECT_TRUE(unattributed_ns < (plan.ending == ENDS_IN_POLL ? 0.2 : 0.1) * total_ns)
		TH_LOG("seed %ld: %.1f%% is unattributed", seed, 100 * unattributed_ns / total_ns);
	EXPECT_EQ(plan.time_outs, truth.time_outs > 0);
	if (seed == 1)
		EXPECT_TRUE(is_the_same_live(&script));
	script_free(&script);
}

#define MODEL(name, ...)								\
	TEST(name)									\
	{										\
		struct machine_plan plan = { .ending = __VA_ARGS__ };			\
											\
		for (long seed = 1; seed <= SEEDS; seed++)				\
			check_history(_metadata, plan, seed);				\
	}

MODEL(a_handler, ENDS_IN_HANDLER)
MODEL(the_block_softirq, ENDS_IN_BLOCK_SOFTIRQ)
MODEL(a_tasklet, ENDS_IN_TASKLET)
MODEL(irq_poll_with_leftovers, ENDS_IN_IRQ_POLL)
MODEL(a_work_item_each, ENDS_IN_OWN_WORK)
MODEL(one_work_item_for_many, ENDS_IN_SHARED_WORK)
MODEL(a_thread_of_its_own, ENDS_IN_THREAD)
MODEL(a_submit_routine_that_sleeps, ENDS_IN_SUBMIT)
MODEL(polling, ENDS_IN_POLL)
MODEL(a_worker_that_starts_the_device, ENDS_IN_HANDLER, .worker_starts = true)
MODEL(workers_at_both_ends, ENDS_IN_SHARED_WORK, .worker_starts = true)

MODEL(a_threaded_handler, ENDS_IN_HANDLER, .threaded = true)
MODEL(a_threaded_handler_and_the_block_softirq, ENDS_IN_BLOCK_SOFTIRQ, .threaded = true)
MODEL(a_threaded_handler_and_a_tasklet, ENDS_IN_TASKLET, .threaded = true)
MODEL(a_threaded_handler_and_irq_poll, ENDS_IN_IRQ_POLL, .threaded = true)
MODEL(a_threaded_handler_and_a_work_item_each, ENDS_IN_OWN_WORK, .threaded = true)
MODEL(a_threaded_handler_and_one_work_item, ENDS_IN_SHARED_WORK, .threaded = true)
MODEL(a_threaded_handler_and_a_thread, ENDS_IN_THREAD, .threaded = true)
MODEL(a_threaded_handler_and_a_sleeper, ENDS_IN_SUBMIT, .threaded = true)

MODEL(merged_interrupts, ENDS_IN_HANDLER, .merges = true)
MODEL(merged_interrupts_and_the_block_softirq, ENDS_IN_BLOCK_SOFTIRQ, .merges = true)
MODEL(merged_interrupts_and_one_work_item, ENDS_IN_SHARED_WORK, .merges = true)
MODEL(merged_interrupts_and_a_threaded_handler, ENDS_IN_HANDLER, .merges = true, .threaded = true)

MODEL(a_stranger, ENDS_IN_HANDLER, .stranger = true)
MODEL(a_stranger_in_the_same_softirq, ENDS_IN_TASKLET, .stranger = true)
MODEL(a_stranger_and_a_threaded_handler, ENDS_IN_HANDLER, .stranger = true, .threaded = true)
MODEL(a_stranger_and_polling, ENDS_IN_POLL, .stranger = true)

MODEL(time_outs, ENDS_IN_HANDLER, .time_outs = true)
MODEL(time_outs_and_a_tasklet, ENDS_IN_TASKLET, .time_outs = true)
MODEL(time_outs_and_a_threaded_handler, ENDS_IN_HANDLER, .time_outs = true, .threaded = true)

TEST_HARNESS_MAIN
