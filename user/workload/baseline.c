// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/syscall.h>

#include "system/error.h"
#include "workload/baseline.h"
#include "workload/buffer.h"
#include "workload/usage.h"

#define CPU_TEST_NS	(200 * NSEC_PER_MSEC)
#define OUTER_LOOPS	50
#define INNER_LOOPS	10000
#define BASELINE_NS	(5 * NSEC_PER_MSEC)

/*
 * The mix that the 1991 test describes: 16-bit moves, compares, conditional
 * branches and stack operations. The stack is volatile so that a compiler can
 * drop none of them, and the empty asm statements keep the branches real.
 */
static void __attribute__((__noinline__)) cpu_test_pass(void)
{
	volatile u16 stack[4] = { 0, 1, 2, 3 };

	for (u16 outer = 0; outer < OUTER_LOOPS; outer++) {
		for (u16 inner = 0; inner < INNER_LOOPS; inner++) {
			u16 first, second;

			stack[0] = inner;
			stack[1] = outer;
			first = stack[2];
			second = stack[3];
			if (first < inner) {
				asm volatile("");
				first = stack[0];
			}
			if (second != outer) {
				asm volatile("");
				second = stack[1];
			}
			stack[3] = first;
			stack[2] = second;
		}
	}
}

u64 baseline_cpu_test(void)
{
	u64 start = thread_cpu_now(), elapsed, passes = 0;

	do {
		cpu_test_pass();
		passes++;
		elapsed = thread_cpu_now() - start;
	} while (elapsed < CPU_TEST_NS);
	return elapsed / passes;
}

static int baseline_add(struct sweep_setup *sweep, int zero, u32 bytes)
{
	__cleanup(buffer_free) struct buffer buffer = {};
	struct baseline *baseline;

	array_for_each(known, &sweep->baselines)
		if (known->bytes == bytes)
			return 0;
	if (buffer_alloc(&buffer, max(bytes, 1U), sweep->buffer))
		return -ENOMEM;
	baseline = array_add(&sweep->baselines);
	if (!baseline)
		return -ENOMEM;
	baseline->bytes = bytes;

	/* Only the last and longest batch counts. Those before it warm up. */
	while (baseline->cpu_ns < BASELINE_NS) {
		u64 start = thread_cpu_now();

		baseline->calls = baseline->calls * 2 + 1;
		for (u64 i = 0; i < baseline->calls; i++)
			if ((bytes ? read(zero, buffer.data, bytes) : syscall(SYS_getppid)) < 0)
				return error_errno("cannot read /dev/zero");
		baseline->cpu_ns = thread_cpu_now() - start;
	}
	return 0;
}

int baseline_measure(struct sweep_setup *sweep)
{
	__autoclose int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	int err;

	if (zero < 0)
		return error_errno("cannot open /dev/zero");
	err = baseline_add(sweep, zero, 0);
	array_for_each(point, &sweep->points)
		err = err ?: baseline_add(sweep, zero, point->bytes);
	return err;
}
