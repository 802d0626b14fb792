// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/breakdown.h"
#include "analysis/slowest/cause.h"
#include "analysis/units.h"

/* Below this many times its peers' mean, nothing special happened to it. */
#define OUTLIER_RATIO 1.25

void peers_add(struct peers *peers, const struct span *span)
{
	peers->count++;
	peers->total_ns += span_ns(span);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		peers->stage_ns[stage] += span->stage_ns[stage];
}

/*
 * An outlier is explained by the stage that grew most, which need not be its
 * longest: a 3 ms stall in the driver, on a disk that always takes 5 ms.
 */
static enum stage stage_to_blame(const struct cause *cause, const struct span *span, bool outlier)
{
	enum stage worst = 0;
	double most = -INFINITY;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		double ns = span->stage_ns[stage] - (outlier ? cause->usual_stage_ns[stage] : 0);

		if (ns > most) {
			most = ns;
			worst = stage;
		}
	}
	return worst;
}

static const char *why_no_stages(const struct span *span, enum detail detail)
{
	if (span->kind == SPAN_BIO)
		return "its disk takes bios and has no requests";
	if (detail == DETAIL_NONE)
		return "the capture was taken without dperf.ko";
	if (detail == DETAIL_LIGHT)
		return "the capture was taken in light detail";
	return "it was one of several in flight, or some of its events were lost";
}

static void sentence_write(struct cause *cause, const struct span *span, struct company ahead,
			   bool outlier)
{
	enum stage stage = cause->stage;
	bool queues = stage == STAGE_BLOCK || stage == STAGE_QUEUE || stage == STAGE_DEVICE ||
		      stage == STAGE_UNATTRIBUTED;
	char company[80] = "", usual[80] = "";

	if (stage == STAGE_QUEUE && span->requeues)
		snprintf(company, sizeof(company), ", sent back by the driver %u time%s",
			 span->requeues, units_plural(span->requeues));
	else if (queues && ahead.requests && ahead.ns >= span->stage_ns[stage] / 2)
		snprintf(company, sizeof(company), ", behind %s other request%s",
			 units_count(ahead.requests).text, units_plural(ahead.requests));

	if (outlier)
		snprintf(usual, sizeof(usual), "; %s is usual",
			 units_time(cause->usual_stage_ns[stage]).text);
	else if (!isnan(cause->usual_ns))
		snprintf(usual, sizeof(usual), "; others like it take about as long");

	snprintf(cause->sentence, sizeof(cause->sentence), "It spent %s (%s) %s%s%s.",
		 units_time(span->stage_ns[stage]).text, units_percent(cause->shares[stage]).text,
		 stage_table[stage].phrase, company, usual);
}

void cause_find(struct cause *cause, const struct span *span, const struct peers *peers,
		struct company ahead, enum detail detail)
{
	double others = peers->count - 1.0;
	bool outlier;

	cause->usual_ns = quotient(peers->total_ns - span_ns(span), others);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		u64 ns = span->stage_ns[stage];

		cause->shares[stage] = quotient(ns, span_ns(span));
		cause->usual_stage_ns[stage] = quotient(peers->stage_ns[stage] - ns, others);
	}
	if (!span->staged) {
		cause->stage = STAGE_COUNT;
		snprintf(cause->sentence, sizeof(cause->sentence),
			 "Where the time went is not known: %s.", why_no_stages(span, detail));
		return;
	}
	outlier = span_ns(span) > OUTLIER_RATIO * cause->usual_ns;
	cause->stage = stage_to_blame(cause, span, outlier);
	sentence_write(cause, span, ahead, outlier);
}
