/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples the kernel's stack on every CPU with perf events, and makes events of the samples. */
#ifndef DPERF_CAPTURE_SAMPLER_H
#define DPERF_CAPTURE_SAMPLER_H

#include "capture/symbols.h"

struct sampler;

/* Whether there is a cycle counter whose interrupt can strike inside a handler. */
bool sampler_has_nmi(void);
/* With such a counter if @nmi, and else with a timer. @symbols must outlive it. */
int sampler_start(struct sampler **out, struct symbols *symbols, u32 cpus, bool nmi);
/* Hands over the samples from before @time, as one stream in order. */
int sampler_drain(struct sampler *sampler, u64 time, ring_consumer consume, void *context);
void sampler_close(struct sampler *sampler);

#endif /* DPERF_CAPTURE_SAMPLER_H */
