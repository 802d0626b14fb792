// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/slowest/cause.h"
#include "analysis/units.h"

/* Below this many times its peers' median, nothing special happened to it. */
#define OUTLIER_RATIO 1.25

/*
 * An outlier is explained by the stage that grew most, which need not be its
 * longest: a 3 ms stall in the driver, on a disk that always takes 5 ms.
 */
static enum stage stage_to_blame(const struct cause *cause, const struct io *io)
{
	enum stage worst = 0;
	double most = -INFINITY;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		double usual = cause->is_unusual ? fmax(cause->usual_stage_ns[stage], 0) : 0;
		double ns = io->stage_ns[stage] - usual;

		if (ns > most) {
			most = ns;
			worst = stage;
		}
	}
	return worst;
}

static const char *why_no_stages(const struct io *io, enum detail detail)
{
	if (io->kind == IO_BIO)
		return "its disk takes bios and has no requests";
	if (detail == DETAIL_NONE)
		return "the capture was taken without dperf.ko";
	if (detail == DETAIL_LIGHT)
		return "the capture was taken in light detail";
	return "it was one of several in flight or left to a worker, or some of its events were lost";
}

static void sentence_write(struct cause *cause, const struct io *io, struct queueing ahead)
{
	enum stage stage = cause->stage;
	bool queues = stage == STAGE_BLOCK || stage == STAGE_QUEUE || stage == STAGE_DEVICE ||
		      stage == STAGE_UNATTRIBUTED;
	char behind[80] = "", usual[80] = "";

	if ((stage == STAGE_INDIRECT || stage == STAGE_BLOCKED) && cause->wait != WAIT_COUNT)
		snprintf(behind, sizeof(behind), ", waiting for %s", wait_kinds[cause->wait].phrase);
	else if (stage == STAGE_QUEUE && io->requeues)
		snprintf(behind, sizeof(behind), ", sent back by the driver %u time%s",
			 io->requeues, units_plural(io->requeues));
	else if (ahead.stalled)
		snprintf(behind, sizeof(behind), ", behind a stalled request");
	else if (queues && ahead.requests && ahead.ns >= io->stage_ns[stage] / 2)
		snprintf(behind, sizeof(behind), ", behind %s other request%s",
			 units_count(ahead.requests).text, units_plural(ahead.requests));

	if (cause->is_unusual && !(cause->usual_stage_ns[stage] > 0))
		snprintf(usual, sizeof(usual), "; it is usual to spend none there");
	else if (cause->is_unusual)
		snprintf(usual, sizeof(usual), "; %s is usual",
			 units_time(cause->usual_stage_ns[stage]).text);
	else if (!isnan(cause->usual_ns))
		snprintf(usual, sizeof(usual), "; others like it take about as long");

	snprintf(cause->sentence, sizeof(cause->sentence), "It spent %s (%s) %s%s%s.",
		 units_time(io->stage_ns[stage]).text, units_percent(cause->shares[stage]).text,
		 stage_table[stage].phrase, behind, usual);
}

/* One is no peer of itself. */
static double median_of(const struct histogram *histogram)
{
	return histogram->count > 1 ? (double)histogram_percentile(histogram, 0.5) : NAN;
}

void cause_find(struct cause *cause, const struct io *io, const struct tally *peers,
		struct queueing ahead, enum detail detail)
{
	const struct stage_tally *tally = io->kind == IO_CALL ? &peers->call : &peers->request;
	const struct histogram *total = io->staged ? &tally->total : &tally->unstaged;
	double wait_ns[WAIT_COUNT];

	cause->usual_ns = median_of(total);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		const struct histogram times = stage_histogram(tally, stage);

		cause->shares[stage] = quotient(io->stage_ns[stage], io_ns(io));
		cause->usual_stage_ns[stage] = median_of(&times);
	}
	for (enum wait wait = 0; wait < WAIT_COUNT; wait++)
		wait_ns[wait] = io->wait_ns[wait];
	cause->wait = wait_ns[wait_longest(wait_ns)] ? wait_longest(wait_ns) : WAIT_COUNT;
	cause->is_unusual = io_ns(io) > OUTLIER_RATIO * cause->usual_ns;
	if (!io->staged) {
		cause->stage = STAGE_COUNT;
		snprintf(cause->sentence, sizeof(cause->sentence),
			 "Where the time went is not known: %s.", why_no_stages(io, detail));
		return;
	}
	cause->stage = stage_to_blame(cause, io);
	sentence_write(cause, io, ahead);
}
