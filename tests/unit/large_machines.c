// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "system/memory.h"
#include "workload/soaker.h"

/* Stands in for a kernel with 4,096 possible CPUs, which refuses a shorter mask. */
int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *cpus)
{
	memset(cpus, 0, bytes);
	if (bytes >= 4096 / 8)
		return syscall(SYS_sched_getaffinity, pid, bytes, cpus) < 0 ? -1 : 0;
	errno = EINVAL;
	return -1;
}

TEST(soakers_start_with_over_1024_cpus)
{
	struct soakers *soakers;

	ASSERT_EQ(0, soakers_start(&soakers, SOAK_CPU));
	soakers_free(soakers);
}

/* The sizes are those of the kernel's Documentation/arch/arm64/hugetlbpage.rst. */
TEST(a_huge_page_grows_with_the_page)
{
	EXPECT_EQ(2 << 20, huge_page_bytes(4 << 10));
	EXPECT_EQ(32 << 20, huge_page_bytes(16 << 10));
	EXPECT_EQ(512 << 20, huge_page_bytes(64 << 10));
}

TEST_HARNESS_MAIN
