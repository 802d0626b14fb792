// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/slowest/cause.h"
#include "analysis/units.h"

/* Below this many times its peers' median, nothing special happened to it. */
#define OUTLIER_RATIO 1.25
/* A hold explains a stage if it has one such part of it. */
#define HOLD_PARTS 4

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

/* The hold that explains most of the time in @stage, if one does. */
static enum dperf_hold hold_to_blame(const struct io *io, enum stage stage)
{
	bool asleep = stage == STAGE_INDIRECT || stage == STAGE_BLOCKED;
	enum dperf_hold longest = DPERF_HOLD_NONE;

	if (!io->holds)
		return DPERF_HOLD_NONE;
	for_each_hold(by) {
		if ((asleep || hold_kinds[by].stages & 1U << stage) &&
		    io->holds->ns[by] > io->holds->ns[longest])
			longest = by;
	}
	return io->holds->ns[longest] >= io->stage_ns[stage] / HOLD_PARTS ? longest : DPERF_HOLD_NONE;
}

static void hold_write(char *text, size_t size, const struct io *io,
		       enum stage stage, const struct setup *setup)
{
	enum dperf_hold by = hold_to_blame(io, stage);
	struct hold_row row;

	*text = '\0';
	if (!by)
		return;
	row = hold_row_of(io->holds, by, setup);
	if (stage == STAGE_THROTTLE)
		snprintf(text, size, " (%s)", *row.setting ? row.setting : hold_kinds[by].name);
	else
		snprintf(text, size, ", %sheld %s by %s",
			 hold_kinds[by].stages & 1U << stage ? "" : "whose I/O was ",
			 units_time(row.ns).text, hold_phrase(&row).text);
}

static void sentence_write(struct cause *cause, const struct io *io, struct queueing ahead,
			   const struct setup *setup)
{
	enum stage stage = cause->stage;
	bool queues = stage == STAGE_BLOCK || stage == STAGE_QUEUE || stage == STAGE_DEVICE ||
		      stage == STAGE_UNATTRIBUTED;
	char behind[80] = "", usual[80] = "", held[600];
	const char *phrase = stage_table[stage].phrase;

	hold_write(held, sizeof(held), io, stage, setup);
	/* The disk is idle while a request is held, and yet it is the disk that is waited for. */
	if (stage == STAGE_BLOCKED && *held)
		phrase = "asleep";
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

	snprintf(cause->sentence, sizeof(cause->sentence), "It spent %s (%s) %s%s%s%s.",
		 units_time(io->stage_ns[stage]).text, units_percent(cause->shares[stage]).text,
		 phrase, behind, held, usual);
}

/* One is no peer of itself. */
static double median_of(const struct histogram *histogram)
{
	return histogram->count > 1 ? (double)histogram_percentile(histogram, 0.5) : NAN;
}

void cause_find(struct cause *cause, const struct io *io, const struct tally *peers,
		struct queueing ahead, const struct setup *setup)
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
			 "Where the time went is not known: %s.", why_no_stages(io, setup->detail));
		return;
	}
	cause->stage = stage_to_blame(cause, io);
	sentence_write(cause, io, ahead, setup);
}
