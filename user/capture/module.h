/* SPDX-License-Identifier: GPL-2.0-only */
/* The conversation with dperf.ko, which uapi/dperf.h describes. */
#ifndef DPERF_CAPTURE_MODULE_H
#define DPERF_CAPTURE_MODULE_H

#include "capture/meta.h"
#include "capture/ring.h"

struct genl_reply;
struct module;
struct nl_msg;

struct module_info {
	u32 abi;
	char version[32];
	u32 owner;		/* the process that holds a capture, or 0 */
	u32 lacks;		/* the DPERF_LACKS_* that follow from how the kernel was built */
	bool same_clock;	/* ours is the kernel's, which in a time namespace it need not be */
};

/* Needs no privilege. -ENOENT if the module is not loaded. */
int module_query(struct module_info *info);

/*
 * Attaches the probes to the setup's disks and fills in setup->probe. A
 * @ring_bytes of 0 asks for the default. -EBUSY if another capture runs.
 */
int module_start(struct module **out, struct setup *setup, u64 ring_bytes);
/* The calling thread's id as events give it, which in a pid namespace is not gettid()'s. */
int module_identify(struct module *module, u32 *tid);
/* The same, and from now on all that keeps the thread from running is recorded. */
int module_enrol(struct module *module, u32 *tid);
/* In between nothing is stamped. Both take effect at once, and disturb no other CPU. */
int module_pause(struct module *module);
int module_resume(struct module *module);
int module_read_cpu_time(struct module *module, struct dperf_cpu_time *time);
int module_stop(struct module *module);
int module_count(struct module *module, struct outcome *outcome);
/* As of the start or the last count: which probes do not fire and what to do, or NULL. */
const char *module_dead_probes(const struct module *module);
/* Returns 1 and the name, which may be empty, or 0 if events have not used @id yet. */
int module_name_function(struct module *module, u32 id, char name[SYMBOL_MAX]);
/* The same for the traced disks' submit and poll routines, which are numbered from 0. */
int module_name_routine(struct module *module, u32 number, char name[SYMBOL_MAX]);
int module_name_address(struct module *module, u64 address, char name[SYMBOL_MAX]);
void module_close(struct module *module);

/* Drains every CPU's ring. */
int module_drain(struct module *module, ring_consumer consume, void *context);

/* For counting.h: a descriptor without a capture, and the parts of a request about it. */
int module_open(struct module **out);
struct nl_msg *module_request(const struct module *module, enum dperf_cmd cmd);
/* The flags that follow from the machine's clock and its state of ftrace. */
u32 module_machine_flags(void);
void module_put_disk(struct nl_msg *request, const struct disk *disk, int fd);
/* It frees @request, which may be NULL if memory ran out. */
int module_ask(struct module *module, struct nl_msg *request, struct genl_reply *reply);

#endif /* DPERF_CAPTURE_MODULE_H */
