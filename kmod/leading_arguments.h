/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For hook.c alone, after its other headers. Some tracepoints change their arguments every few
 * releases, and their probes need only the first few, or none. Under kCFI a call through any
 * other prototype is a panic. So these headers are read a second time, as define_trace.h reads
 * them, and each event that is listed here becomes adapt_NAME(), with this kernel's prototype.
 */
#ifndef _DPERF_LEADING_ARGUMENTS_H
#define _DPERF_LEADING_ARGUMENTS_H

#include "compat_probes.h"

#define LEADING_balance_dirty_pages	PARAMS(0, PASS_NONE)
#define LEADING_swiotlb_bounced		PARAMS(0, PASS_NONE)
#define LEADING_io_uring_submit_sqe	PARAMS(0, PASS_ONE)
#define LEADING_io_uring_complete	PARAMS(0, PASS_TWO)

#define PASS_NONE(name, parameters, ...)		ADAPT(name, parameters)
#define PASS_ONE(name, parameters, one, ...)		ADAPT(name, parameters, one)
#define PASS_TWO(name, parameters, one, two, ...)	ADAPT(name, parameters, one, two)
#define NOT_LISTED(...)

/* The comma in a listed event's macro moves its PASS_* into second place. */
#define SECOND_OF(...) __take_second_arg(__VA_ARGS__)

#undef DEFINE_EVENT
#undef TRACE_EVENT
#define DEFINE_EVENT(class, name, proto, args) \
	SECOND_OF(LEADING_##name, NOT_LISTED, class)(name, (proto), args)
#define TRACE_EVENT(name, proto, args, ...) DEFINE_EVENT(name, name, PARAMS(proto), PARAMS(args))

#define TRACE_HEADER_MULTI_READ
#include <trace/events/swiotlb.h>
#include <trace/events/writeback.h>
#ifdef DPERF_CAN_FOLLOW_URING
#include <trace/events/io_uring.h>
#endif
#undef TRACE_HEADER_MULTI_READ

#endif /* _DPERF_LEADING_ARGUMENTS_H */
