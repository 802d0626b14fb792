/* SPDX-License-Identifier: GPL-2.0-only */
/* Kinds of call. Those of enum dperf_call come first, and a capture may name any others. */
#ifndef DPERF_TIMELINE_CALL_KIND_H
#define DPERF_TIMELINE_CALL_KIND_H

#include "timeline/state.h"

/* @name need not end in a NUL. Beyond MAX_CALL_KINDS, all are DPERF_CALL_NAMED. */
u32 call_kind_named(struct timeline *tl, const char *name, size_t size);
/* NULL for 0. It lasts until the next event. */
const char *call_name(const struct timeline *tl, u32 kind);
/* OP_OTHER where only its I/O can tell. */
enum op call_op(u32 kind);
bool call_returns_bytes(u32 kind);

#endif /* DPERF_TIMELINE_CALL_KIND_H */
