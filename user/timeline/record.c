// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/record.h"

const char *const origin_names[ORIGIN_COUNT] = {
	[ORIGIN_PROCESS]	= "process",
	[ORIGIN_TOOL]		= "tool",
	[ORIGIN_CAPTURE]	= "capture",
	[ORIGIN_WRITEBACK]	= "writeback",
	[ORIGIN_KERNEL]		= "kernel",
	[ORIGIN_UNKNOWN]	= "unknown",
};

const char *const activity_names[ACTIVITY_COUNT] = {
	[ACTIVITY_SUBMIT]	= "submit",
	[ACTIVITY_IRQ]		= "irq",
	[ACTIVITY_TIMER]	= "timer",
	[ACTIVITY_IRQ_THREAD]	= "irq_thread",
	[ACTIVITY_IPI]		= "ipi",
	[ACTIVITY_SOFTIRQ]	= "softirq",
	[ACTIVITY_WORKER]	= "worker",
	[ACTIVITY_POLL]		= "poll",
};

const char *const incident_names[INCIDENT_COUNT] = {
	[INCIDENT_TIMEOUT]	= "timeout",
	[INCIDENT_RESET]	= "reset",
	[INCIDENT_STALL]	= "stall",
	[INCIDENT_UNFINISHED]	= "unfinished",
};

const char *const exact_op_names[EXACT_COUNT] = {
	[EXACT_READ]		= "read",
	[EXACT_WRITE]		= "write",
	[EXACT_FLUSH]		= "flush",
	[EXACT_DISCARD]		= "discard",
	[EXACT_PASSTHROUGH]	= "passthrough",
	[EXACT_SECURE_ERASE]	= "secure_erase",
	[EXACT_WRITE_ZEROES]	= "write_zeroes",
	[EXACT_ZONE_APPEND]	= "zone_append",
	[EXACT_ZONE_OPEN]	= "zone_open",
	[EXACT_ZONE_CLOSE]	= "zone_close",
	[EXACT_ZONE_FINISH]	= "zone_finish",
	[EXACT_ZONE_RESET]	= "zone_reset",
	[EXACT_ZONE_RESET_ALL]	= "zone_reset_all",
};

const struct call_kind call_kinds[DPERF_CALL_COUNT] = {
	[DPERF_CALL_READ] = { "read", OP_READ },
	[DPERF_CALL_PREAD64] = { "pread64", OP_READ },
	[DPERF_CALL_READV] = { "readv", OP_READ },
	[DPERF_CALL_PREADV] = { "preadv", OP_READ },
	[DPERF_CALL_PREADV2] = { "preadv2", OP_READ },
	[DPERF_CALL_WRITE] = { "write", OP_WRITE },
	[DPERF_CALL_PWRITE64] = { "pwrite64", OP_WRITE },
	[DPERF_CALL_WRITEV] = { "writev", OP_WRITE },
	[DPERF_CALL_PWRITEV] = { "pwritev", OP_WRITE },
	[DPERF_CALL_PWRITEV2] = { "pwritev2", OP_WRITE },
	[DPERF_CALL_FSYNC] = { "fsync", OP_FLUSH },
	[DPERF_CALL_FDATASYNC] = { "fdatasync", OP_FLUSH },
	[DPERF_CALL_SYNC_FILE_RANGE] = { "sync_file_range", OP_FLUSH },
	[DPERF_CALL_SYNCFS] = { "syncfs", OP_FLUSH },
	[DPERF_CALL_SYNC] = { "sync", OP_FLUSH },
	[DPERF_CALL_MSYNC] = { "msync", OP_FLUSH },
	[DPERF_CALL_URING_READ] = { "io_uring", OP_READ },
	[DPERF_CALL_URING_WRITE] = { "io_uring", OP_WRITE },
	[DPERF_CALL_URING_FSYNC] = { "io_uring", OP_FLUSH },
	[DPERF_CALL_AIO_READ] = { "aio", OP_READ },
	[DPERF_CALL_AIO_WRITE] = { "aio", OP_WRITE },
	[DPERF_CALL_AIO_FSYNC] = { "aio", OP_FLUSH },
	[DPERF_CALL_FAULT] = { "fault", OP_READ },
	[DPERF_CALL_SWAP_FAULT] = { "fault", OP_READ },
};
