// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stats/estimate.h"
#include "system/error.h"
#include "workload/trial.h"
#include "workload/usage.h"

/* Of the windows' time. */
#define TRIAL_SHARE		0.4
/* There are so many in the end, however long they take. Two outliers then leave no mark. */
#define LEAST_PAIRS		12
#define MOST_PAIRS_PER_TRIAL	128
/* Many short slices follow a drifting machine better than a few long ones. */
#define MOST_SLICE_TRANSFERS	128
/* The workload rests so often before a trial, each time for this share of the window. */
#define RESTS			5
#define REST_SHARE		0.005
#define LEAST_REST_NS		(NSEC_PER_MSEC / 2)
/* So little may be no more than the interrupt that ends a rest. */
#define NEGLIGIBLE_CPUS		0.05

struct meter {
	u64 time;
	struct dperf_cpu_time all;
	u64 overhead_ns;	/* of that, in the recorder and in the thread that runs the trial */
	struct soak_mark soak;
};

u64 trial_slice_transfers(u64 transfers)
{
	return fmin(transfers * TRIAL_SHARE / (2 * LEAST_PAIRS), MOST_SLICE_TRANSFERS);
}

static int meter_read(const struct trial *trial, struct meter *meter)
{
	meter->overhead_ns = thread_cpu_now() + recorder_cpu_ns(trial->recorder);
	meter->time = clock_now();
	if (trial->soakers)
		meter->soak = soakers_mark(trial->soakers);
	return module_read_cpu_time(recorder_module(trial->recorder), &meter->all);
}

/* Beside soakers no CPU is ever idle. */
static double cpu_between(const struct trial *trial, const struct meter *from,
			  const struct meter *to)
{
	s64 ns = trial->soakers ? soakers_lost_between(trial->soakers, from->soak, to->soak) :
				  to->all.busy_ns - from->all.busy_ns;

	return ns - (s64)(to->overhead_ns - from->overhead_ns);
}

/*
 * How many CPUs other programs keep busy, or NAN. A stamped slice takes longer, and what those
 * programs do in the extra time must not pass for the probes' cost.
 */
static int background_measure(const struct trial *trial, u64 rest_ns, double *cpus)
{
	const struct timespec rest = { rest_ns / NSEC_PER_SEC, rest_ns % NSEC_PER_SEC };
	double each[RESTS];
	struct meter from, to;
	int err = meter_read(trial, &to);

	for (int i = 0; !err && i < RESTS; i++) {
		from = to;
		nanosleep(&rest, NULL);
		err = meter_read(trial, &to);
		each[i] = cpu_between(trial, &from, &to) / (to.time - from.time);
	}
	*cpus = err || !to.all.busy_ns ? NAN : estimate_median(each, RESTS);
	if (*cpus < NEGLIGIBLE_CPUS)
		*cpus = 0;
	return err;
}

static int slice_run(const struct trial *trial, bool stamped, double background_cpus)
{
	struct module *module = recorder_module(trial->recorder);
	struct meter from, to;
	struct work_done done;
	double cpu_ns;
	int err;

	/* Resuming cools the caches, so either kind of slice begins with it. */
	err = module_resume(module) ?: (stamped ? 0 : module_pause(module)) ?:
	      meter_read(trial, &from) ?: thread_pool_run(trial->pool, trial->job, NULL) ?:
	      meter_read(trial, &to) ?: module_pause(module);
	if (err)
		return err;
	done = thread_pool_done(trial->pool);
	cpu_ns = cpu_between(trial, &from, &to) - background_cpus * (to.time - from.time);
	recorder_log_slice(trial->recorder, &(struct ev_slice) {
		.head = DPERF_HEAD(EV_SLICE, stamped, clock_now()),
		.transfers = done.transfers,
		.bytes = done.bytes,
		.cpu_ns = llround(cpu_ns),
		.drops = to.all.drops - from.all.drops,
		.renewals = to.all.renewals - from.all.renewals,
	});
	return 0;
}

static bool wants_more(const struct trial *trial, u64 spent_ns)
{
	return (trial->may_be_last && trial->account->pairs < LEAST_PAIRS) ||
	       trial->account->credit_ns > (s64)spent_ns;
}

static int pairs_run(const struct trial *trial, double background_cpus, u64 start)
{
	unsigned int pairs = 0;
	int err;

	do {
		/* Each kind comes first as often as the other, which cancels a steady drift. */
		bool stamped = trial->account->pairs++ % 2;

		err = slice_run(trial, stamped, background_cpus) ?:
		      slice_run(trial, !stamped, background_cpus);
	} while (!err && ++pairs < MOST_PAIRS_PER_TRIAL && wants_more(trial, clock_now() - start));
	/* The kernel counts a request only after waking its thread. Let it count the last one. */
	nanosleep(&(struct timespec) { .tv_nsec = LEAST_REST_NS }, NULL);
	return err;
}

int trial_run(const struct trial *trial, const struct window *window)
{
	u64 window_ns = window->end_ns - window->start_ns, start = clock_now();
	double background_cpus;
	int err;

	trial->account->credit_ns += TRIAL_SHARE * window_ns;
	if (!recorder_allows_trials(trial->recorder) || !wants_more(trial, 0))
		return 0;
	/* The rests also let the window's last handler return before the pause would cut it off. */
	err = background_measure(trial, fmax(window_ns * REST_SHARE, LEAST_REST_NS),
				 &background_cpus);
	/* On a busier machine interrupts would strike other programs, and pass for their time. */
	if (background_cpus < sysconf(_SC_NPROCESSORS_ONLN) / 2.0)
		err = recorder_open_trial(trial->recorder) ?: pairs_run(trial, background_cpus, start) ?:
		      recorder_close_trial(trial->recorder);
	trial->account->credit_ns -= clock_now() - start;
	return err;
}
