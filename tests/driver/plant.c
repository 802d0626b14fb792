// SPDX-License-Identifier: GPL-2.0-only
/* A known cost in any function of the kernel, by a kprobe at its start. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "knowncost.h"

static char name[KSYM_NAME_LEN];
static struct kprobe probe;
static unsigned int plant_ns;
static atomic_t plant_calls;

module_param(plant_ns, uint, 0644);
MODULE_PARM_DESC(plant_ns, "CPU time in each call of the function that plant_in names");
module_param_named(plant_calls, plant_calls.counter, int, 0644);
MODULE_PARM_DESC(plant_calls, "counts those calls");

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	atomic_inc(&plant_calls);
	kc_burn(READ_ONCE(plant_ns));
	return 0;
}

static void uproot(void *unused)
{
	if (*name)
		unregister_kprobe(&probe);
	*name = '\0';
}

/* While the module loads, kc_burn() is not calibrated yet. */
static int plant(const char *text, const struct kernel_param *param)
{
	int err;

	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;
	uproot(NULL);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "\n"), text);
	probe = (struct kprobe) { .symbol_name = name, .pre_handler = on_call };
	err = *name ? register_kprobe(&probe) : 0;
	if (err)
		*name = '\0';
	return err;
}

static const struct kernel_param_ops plant_ops = { .set = plant, .free = uproot };

module_param_cb(plant_in, &plant_ops, NULL, 0200);
MODULE_PARM_DESC(plant_in, "a function of the kernel or of any module, or nothing");
