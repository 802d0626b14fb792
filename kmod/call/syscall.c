// SPDX-License-Identifier: GPL-2.0-only
/* The names come from the tables that the kernel was built with, so a new call has its name too. */
#include <linux/sched/task_stack.h>
#include <linux/stringify.h>

#include "../uapi/event.h"
#include "syscall.h"

/* Entry points that are not named as their manual pages are. */
#define sys_newfstat	sys_fstat
#define sys_newlstat	sys_lstat
#define sys_newstat	sys_stat
#define sys_sendfile64	sys_sendfile
#define sys_umount	sys_umount2

#undef __SYSCALL
#define __SYSCALL(number, entry) \
	[number] = __stringify(entry),
#define __SYSCALL_WITH_COMPAT(number, entry, ...)	__SYSCALL(number, entry)
#define __SYSCALL_NORETURN				__SYSCALL
/* Before Linux 5.14, x86 had a macro for each ABI. */
#define __SYSCALL_COMMON				__SYSCALL
#define __SYSCALL_64					__SYSCALL
#define __SYSCALL_I386					__SYSCALL
#define __SYSCALL_X32(...)

static const char *const entry_points[2][DPERF_SYSCALL_MASK + 1] = {
	{
#if defined(CONFIG_X86)
#include <asm/syscalls_64.h>
#elif defined(DPERF_HAS_SYSCALL_TABLES)
#include <asm/syscall_table_64.h>
#else
#include <asm/unistd.h>
#endif
	}, {
#if defined(CONFIG_IA32_EMULATION)
#include <asm/syscalls_32.h>
#elif defined(DPERF_HAS_SYSCALL_TABLES) && defined(CONFIG_COMPAT)
#include <asm/syscall_table_32.h>
#endif
	},
};

static const char *const kind_names[DPERF_CALL_COUNT] = {
	[DPERF_CALL_READ]		= "read",
	[DPERF_CALL_PREAD64]		= "pread64",
	[DPERF_CALL_READV]		= "readv",
	[DPERF_CALL_PREADV]		= "preadv",
	[DPERF_CALL_PREADV2]		= "preadv2",
	[DPERF_CALL_WRITE]		= "write",
	[DPERF_CALL_PWRITE64]		= "pwrite64",
	[DPERF_CALL_WRITEV]		= "writev",
	[DPERF_CALL_PWRITEV]		= "pwritev",
	[DPERF_CALL_PWRITEV2]		= "pwritev2",
	[DPERF_CALL_FSYNC]		= "fsync",
	[DPERF_CALL_FDATASYNC]		= "fdatasync",
	[DPERF_CALL_SYNC_FILE_RANGE]	= "sync_file_range",
	[DPERF_CALL_SYNCFS]		= "syncfs",
	[DPERF_CALL_SYNC]		= "sync",
	[DPERF_CALL_MSYNC]		= "msync",
	[DPERF_CALL_SENDFILE]		= "sendfile",
	[DPERF_CALL_SPLICE]		= "splice",
	[DPERF_CALL_COPY_FILE_RANGE]	= "copy_file_range",
};

u8 dperf_syscall_kinds[2][DPERF_SYSCALL_MASK + 1] __read_mostly;

/* The entry point's name less its prefixes, or NULL. */
static const char *name_of(bool compat, unsigned int number)
{
	static const char *const prefixes[] = { "compat_", "sys_", "ia32_", "aarch32_" };
	const char *name = entry_points[compat][number & DPERF_SYSCALL_MASK];

	for (size_t i = 0; name && i < ARRAY_SIZE(prefixes); i++)
		name += str_has_prefix(name, prefixes[i]);
	return name;
}

static u8 kind_of(const char *name)
{
	for (u8 kind = 0; name && kind < DPERF_CALL_COUNT; kind++) {
		if (kind_names[kind] && !strcmp(kind_names[kind], name))
			return kind;
	}
	return DPERF_CALL_NONE;
}

void dperf_syscalls_init(void)
{
	for (unsigned int number = 0; number <= DPERF_SYSCALL_MASK; number++) {
		dperf_syscall_kinds[false][number] = kind_of(name_of(false, number));
		dperf_syscall_kinds[true][number] = kind_of(name_of(true, number));
	}
}

void dperf_syscall_name(char *name, size_t size, bool compat, long number)
{
	const char *known = name_of(compat, number);

	memset(name, 0, size);
	if (known)
		strscpy(name, known, size);
	else
		snprintf(name, size, "syscall_%ld", number);
}
