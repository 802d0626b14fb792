/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lab's count of register accesses. plugin.c keeps it in a file, which the guest sees as the
 * memory of an ivshmem device, and counter.c reads it there. Reading it therefore never waits for
 * the host, which would let the instruction clock leap and an idle controller go to sleep.
 */
#ifndef DPERF_REGISTERS_TABLE_H
#define DPERF_REGISTERS_TABLE_H

#include <stdint.h>

#define TABLE_BYTES	(4U << 20)
#define TABLE_MAX_SITES	(1U << 16)

/* Set in an address that is a port's number. */
#define SITE_PORT	(1ULL << 63)

/* One instruction of the kernel, reached from one caller, with one register. */
struct site {
	uint64_t address;	/* physical */
	uint64_t pc;
	uint64_t caller;	/* the call or jump that led to the function around @pc; or 0 */
	uint64_t reads, writes;
};

/* Sites are only appended, and their counts only grow. */
struct table {
	uint64_t count;		/* stored with release, after the last site's first three words */
	uint64_t overflowed;
	struct site sites[TABLE_MAX_SITES];
};

_Static_assert(sizeof(struct table) <= TABLE_BYTES, "the table must fit the device's memory");

#endif /* DPERF_REGISTERS_TABLE_H */
