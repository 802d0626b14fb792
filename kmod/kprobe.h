/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_KPROBE_H
#define _DPERF_KPROBE_H

#include <linux/kprobes.h>

/* What a return probe's two handlers may share, in the instance's data. */
#define DPERF_KRETPROBE_BYTES 16

/* A routine that has no name here: a driver's, or one that is exported. NULL is left alone. */
#define AT_ADDRESS(routine)	((struct kprobe) { .addr = (void *)(routine) })
#define AT_SYMBOL(name)		((struct kprobe) { .symbol_name = name })

void dperf_kprobes_init(void);
/* One routine can serve many disks, as SCSI's does, and is probed once. */
int dperf_kprobe_add(struct kprobe where, kprobe_pre_handler_t on_entry);
/* @on_entry returns 0 if the routine's return is to be probed too. */
int dperf_kretprobe_add(struct kprobe where, kretprobe_handler_t on_entry,
			kretprobe_handler_t on_return);
/* Only kprobes can tell a module the address of a function that is not exported. NULL if none. */
void *dperf_kprobe_lookup(const char *name);
/* They can be switched off at any time, and then stay registered. The canary shows that. */
int dperf_kprobes_add_canary(void);
bool dperf_kprobes_fire(void);
/* No handler is running once this returns. */
void dperf_kprobes_detach(void);
u64 dperf_kprobes_missed(void);

#endif /* _DPERF_KPROBE_H */
