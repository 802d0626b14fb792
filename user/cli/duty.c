// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "cli/duty.h"

#define ROUND_NS	NSEC_PER_SEC
/* Requests that a slice cuts are left out, so a shorter one would favour the quick ones. */
#define LEAST_SLICE_NS	(50 * NSEC_PER_MSEC)
#define LEAST_SHARE	0.01
/* With the analysis hardly busy, events are lost for a ring that is too small. */
#define BUSY_IF_LOSING	0.25
#define BUSY_ANYWAY	0.9
#define EASY		0.2
#define EASY_ROUNDS	30
/* The part of the wanted share for which slices may keep one CPU busy. */
#define ALLOWANCE	0.2
/* Only a slice can find a request that hangs. */
#define LONGEST_REST_NS	(10 * NSEC_PER_SEC)

static void round_begin(struct duty *duty, u64 now)
{
	u64 round_ns = fmax(min(duty->interval_ns, ROUND_NS), LEAST_SLICE_NS / duty->share);

	duty->slice_ns = duty->share * round_ns;
	duty->round_start = now;
	duty->round_end = now + duty->rest_ns + round_ns;
	duty->slice_start = now + duty->rest_ns + drand48() * (round_ns - duty->slice_ns);
	duty->slice_end = duty->slice_start + duty->slice_ns;
	duty->busy_ns = 0;
	duty->cpu_ns = 0;
}

double duty_allowance(const struct duty *duty)
{
	return duty->wanted * ALLOWANCE;
}

/* Slices become rarer and not shorter, which would leave out the requests of a slow disk. */
static u64 rest_owed(const struct duty *duty, u64 round_end)
{
	u64 paid_at = duty->round_start + duty->rest_ns + duty->cpu_ns / duty_allowance(duty);

	return duty->wanted < 1 ? min(time_since(round_end, paid_at), LONGEST_REST_NS) : 0;
}

void duty_start(struct duty *duty, double share, u64 interval_ns, u64 now)
{
	*duty = (struct duty) { .wanted = share, .share = share, .interval_ns = interval_ns };
	round_begin(duty, now);
	/* The probes have just been attached. */
	duty->slice_end -= duty->slice_start - now;
	duty->slice_start = now;
}

void duty_next_round(struct duty *duty, u64 lost_events, u64 now)
{
	double busy = (double)duty->busy_ns / (now - duty->round_start);
	bool is_losing = lost_events > duty->lost_events;
	bool is_long = now - duty->round_start >= ROUND_NS;

	duty->easy_rounds = !is_losing && busy < EASY ? duty->easy_rounds + 1 : 0;
	if (is_losing ? busy > BUSY_IF_LOSING : busy > BUSY_ANYWAY && is_long) {
		duty->share = fmax(duty->share / 2, fmin(LEAST_SHARE, duty->wanted));
	} else if (duty->easy_rounds == EASY_ROUNDS) {
		duty->share = fmin(duty->share * 2, duty->wanted);
		duty->easy_rounds = 0;
	}
	duty->lost_events = lost_events;
	duty->rest_ns = rest_owed(duty, now);
	round_begin(duty, now);
}

u64 duty_next_change(const struct duty *duty, u64 now)
{
	if (now < duty->slice_start)
		return duty->slice_start;
	return now < duty->slice_end ? duty->slice_end : duty->round_end;
}

double duty_pause_in_slices(const struct duty *duty)
{
	return 1 / duty->share - 1 + (double)rest_owed(duty, duty->round_end) / duty->slice_ns;
}
