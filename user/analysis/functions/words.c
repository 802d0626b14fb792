// SPDX-License-Identifier: GPL-2.0-only
/* What a report says about its functions. */
#include "analysis/breakdown.h"
#include "analysis/functions/profile.h"
#include "analysis/units.h"

static double event_ns(const struct setup *setup, enum dperf_event_type type)
{
	return (double)setup->probe.costs[type].before_ns + setup->probe.costs[type].after_ns;
}

void profile_note_write(struct profile *profile)
{
	const struct setup *setup = &profile->meta->setup;
	char *note = profile->note;
	size_t size = sizeof(profile->note);

	if (profile->method == FUNCTIONS_TRACE)
		snprintf(note, size,
			 "Tracing takes %s a call, which is taken out. On real hardware, shorter functions are rough. All other times are disturbed by it.",
			 units_time(event_ns(setup, DPERF_EV_FUNCTION_ENTER) +
				    event_ns(setup, DPERF_EV_FUNCTION_EXIT)).text);
	else if (setup->samples_by_nmi)
		snprintf(note, size, "From %s samples of the cycle counter.",
			 units_count(profile->samples).text);
	else
		snprintf(note, size,
			 "From %s samples by a timer, which cannot look into handlers or other code that runs with interrupts off: %s of driver CPU was not seen. --functions=trace sees it.",
			 units_count(profile->samples).text,
			 units_percent(profile->unseen_share).text);
}

void profile_conclude(FILE *out, const struct profile *profile)
{
	array_for_each(figure, &profile->functions) {
		if (figure->function >= DPERF_MAX_FUNCTIONS)
			continue;
		fprintf(out, " The dearest function%s is %s, with %s of %s CPU.",
			profile->unseen_share > 0 ? " that was seen" : "", figure->name.name,
			units_percent(quotient(figure->self_ns, profile->own_ns)).text,
			profile->meta->setup.layers ? "all" : "driver");
		return;
	}
}
