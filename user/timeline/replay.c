// SPDX-License-Identifier: GPL-2.0-only
/* Runs a saved capture through a timeline. */
#include "timeline/state.h"

#define LOOK_AHEAD_EVENTS 30000

struct scout {
	struct event_sink input;
	unsigned int events;
};

static struct timeline *timeline_for(const struct capture *capture,
				     const struct timeline_sink *sink)
{
	struct timeline *tl = timeline_new(&capture->meta.setup, sink);

	if (tl) {
		tl->format_1 = capture->version == 1;
		tl->windows = capture->meta.windows.count;
	}
	return tl;
}

static int scout_event(void *context, const struct event *event)
{
	struct scout *scout = context;

	if (scout->events++ == LOOK_AHEAD_EVENTS)
		return -ECANCELED;
	return scout->input.event(scout->input.context, event);
}

/*
 * A disk that answers at once can interrupt a long row of submit calls. Those at the start
 * have no undisturbed call before them to be measured by (irq_overhead.h), so @tl is given
 * some from further on. Whatever fails here fails again in the replay itself.
 */
static void look_ahead(struct timeline *tl, const struct capture *capture)
{
	struct timeline *ahead = timeline_for(capture, &(struct timeline_sink) {});
	struct scout scout = {};

	if (!ahead)
		return;
	scout.input = timeline_input(ahead);
	capture_replay(capture, &(struct event_sink) { .event = scout_event, .context = &scout });
	memcpy(tl->irq_overhead.ahead, ahead->irq_overhead.undisturbed,
	       sizeof(tl->irq_overhead.ahead));
	timeline_free(ahead);
}

int timeline_replay(const struct capture *capture, const struct timeline_sink *sink,
		    struct timeline_counts *counts)
{
	struct timeline *tl = timeline_for(capture, sink);
	struct event_sink input;
	int err;

	if (!tl)
		return -ENOMEM;
	if (tl->full)
		look_ahead(tl, capture);
	input = timeline_input(tl);
	err = capture_replay(capture, &input) ?: timeline_finish(tl);
	if (counts)
		*counts = *timeline_counts(tl);
	timeline_free(tl);
	return err;
}
