// SPDX-License-Identifier: GPL-2.0-only
#include "system/kernel_gap.h"
#include "uapi/dperf.h"

const struct kernel_gap kernel_gaps[] = {
	{ DPERF_LACKS_FUNCTION_TRACE, "no_function_trace",
	  "--functions=trace is n/a: it needs x86-64, CONFIG_FUNCTION_GRAPH_TRACER, CONFIG_KPROBES and rethook (Linux 5.18), and from Linux 6.14 CONFIG_FPROBE. Try --functions=sample" },
	{ DPERF_LACKS_URING_CALLS, "no_io_uring_calls",
	  "io_uring's calls are n/a, though their requests are timed: this kernel does not show modules an io_uring request (Linux 6.0 does)" },
	{ DPERF_LACKS_AIO_CALLS, "no_aio_calls",
	  "some or all of aio's calls are n/a, though their requests are timed: ftrace cannot hook aio's functions with their arguments in this kernel, or the compiler has inlined them, as clang does with aio's fsync" },
	{ DPERF_LACKS_PIO_COPIES, "no_pio_copies",
	  "the time of libata's PIO copies is n/a, though it counts in the driver's: this kernel has no ata_sff tracepoints (Linux 5.17 has)" },
	{ DPERF_LACKS_LATE_REMAPS, "no_late_remaps",
	  "below dm-crypt, dm-delay and the like, a request's submitter and its time in the stack are n/a, so it counts from its arrival at the disk: this kernel does not trace a bio that a dm target passes on later (Linux 5.18 does)" },
	{ DPERF_LACKS_KPROBES, "no_kprobes",
	  "time-outs, resets, throttling, polling and page faults are n/a, and so is the split into driver and disk where ftrace cannot wrap the submit routine: this kernel was built without CONFIG_KPROBES" },
	{ DPERF_LACKS_FTRACE, "no_ftrace",
	  "only a kprobe can hook the submit routine, which costs more: this kernel was built without CONFIG_FUNCTION_TRACER or CONFIG_DYNAMIC_FTRACE" },
	{ DPERF_LACKS_CGROUPS, "no_cgroups",
	  "--by cgroup is n/a: this kernel was built without CONFIG_BLK_CGROUP" },
	{}
};
