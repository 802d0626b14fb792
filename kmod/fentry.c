// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kprobes.h>

#include "fentry.h"

/* Only a kprobe lets a module look a name up. One that is disabled changes no code. */
void dperf_fentries_locate(struct dperf_fentry *fentries, unsigned int count)
{
	for (struct dperf_fentry *each = fentries; each < fentries + count; each++) {
		struct kprobe probe = { .symbol_name = each->function, .flags = KPROBE_FLAG_DISABLED };

		if (!each->function || register_kprobe(&probe))
			continue;
		each->addresses[0] = probe.addr;
		each->function = NULL;
		unregister_kprobe(&probe);
	}
}

#ifdef DPERF_CAN_REDIRECT
static notrace void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	container_of(ops, struct dperf_fentry, ops)->probe((void *)ftrace_regs_get_argument(fregs, 0),
							   ftrace_regs_get_argument(fregs, 1));
}

static int set_filter(struct dperf_fentry *fentry)
{
	char name[KSYM_NAME_LEN];
	int err = 0;

	if (fentry->function) {
		/* ftrace takes the pattern apart in place. */
		strscpy(name, fentry->function, sizeof(name));
		return ftrace_set_filter(&fentry->ops, (u8 *)name, strlen(name), true);
	}
	for (size_t i = 0; !err && i < ARRAY_SIZE(fentry->addresses) && fentry->addresses[i]; i++)
		err = ftrace_set_filter_ip(&fentry->ops, (unsigned long)fentry->addresses[i], 0, 0);
	return err;
}

bool dperf_fentries_attach(struct dperf_fentry *fentries, unsigned int count)
{
	for (struct dperf_fentry *each = fentries; each < fentries + count; each++) {
		each->ops = (struct ftrace_ops) { .func = on_entry };
		each->attached = !set_filter(each) && !register_ftrace_function(&each->ops);
		if (!each->attached) {
			ftrace_free_filter(&each->ops);
			dperf_fentries_detach(fentries, count);
			return false;
		}
	}
	return true;
}

void dperf_fentries_detach(struct dperf_fentry *fentries, unsigned int count)
{
	for (struct dperf_fentry *each = fentries; each < fentries + count; each++) {
		if (!each->attached)
			continue;
		unregister_ftrace_function(&each->ops);
		ftrace_free_filter(&each->ops);
		each->attached = false;
	}
}
#else
bool dperf_fentries_attach(struct dperf_fentry *fentries, unsigned int count)
{
	return false;
}

void dperf_fentries_detach(struct dperf_fentry *fentries, unsigned int count)
{
}
#endif
