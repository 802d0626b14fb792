/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial lies within a pause, so its events join nothing. Only their cost is added up. */
#ifndef DPERF_TIMELINE_TRIAL_H
#define DPERF_TIMELINE_TRIAL_H

#include "timeline/state.h"

void trial_note_event(struct timeline *tl, const struct cpu *cpu, const struct event *event);
void trial_on_slice(struct timeline *tl, const struct event *event);

#endif /* DPERF_TIMELINE_TRIAL_H */
