// SPDX-License-Identifier: GPL-2.0-only
/*
 * --layers and --functions say where a change lies, and disturb the figures that
 * show it. So where all sides also have captures that were disturbed less, the
 * figures rest on those, and the others only explain.
 */
#include "analysis/compare/compare.h"
#include "system/error.h"

static unsigned int probes_of(const struct compared_capture *capture)
{
	const struct setup *setup = capture->result.setup;

	return (setup->functions == FUNCTIONS_SAMPLE ? PROBED_BY_SAMPLES : 0) |
	       (setup->layers ? PROBED_FOR_LAYERS : 0) |
	       (setup->functions == FUNCTIONS_TRACE ? PROBED_BY_TRACING : 0);
}

/* A bit for each set of probes with which every side has a capture. */
static unsigned int common_probes(const struct comparison *comparison)
{
	unsigned int common = ~0U;

	for_each_side(i, comparison) {
		unsigned int own = 0;

		array_for_each(capture, &comparison->captures)
			if (capture->side == i)
				own |= 1U << probes_of(capture);
		common &= own;
	}
	return common;
}

int explaining_set_apart(struct comparison *comparison)
{
	unsigned int common = common_probes(comparison);
	unsigned int apart = common & (common - 1);	/* all but the least disturbed */
	struct capture_list *all = &comparison->captures;
	size_t kept = 0;

	for (unsigned int set = 0; set < PROBED_SETS; set++)
		if (apart & 1U << set && !array_reserve(&comparison->explaining[set], all->count))
			return -ENOMEM;
	array_for_each(capture, all) {
		struct capture_list *list = &comparison->explaining[probes_of(capture)];

		if (apart & 1U << probes_of(capture))
			list->at[list->count++] = *capture;
		else
			all->at[kept++] = *capture;
	}
	all->count = kept;
	return 0;
}

const struct capture_list *captures_with(const struct comparison *comparison, unsigned int probes)
{
	if (probes_of(comparison->captures.at) & probes)
		return &comparison->captures;
	for (unsigned int set = 0; set < PROBED_SETS; set++)
		if (set & probes && comparison->explaining[set].count)
			return &comparison->explaining[set];
	return &comparison->captures;
}
