// SPDX-License-Identifier: GPL-2.0-only
/* The parameters that may change at run time. A request keeps those that it was submitted with. */
#include <linux/module.h>

#include "knowncost.h"

static struct kc_costs current_costs = {
	.irqs = 1,
	.complete_in = KC_IRQ,
	.stall_in = KC_DEVICE,
};

static atomic_t stall_countdown;

static const char * const place_names[] = {
	[KC_SUBMIT] = "submit",
	[KC_DEVICE] = "device",
	[KC_IRQ] = "irq",
	[KC_SOFTIRQ] = "softirq",
	[KC_TASKLET] = "tasklet",
	[KC_WORKER] = "worker",
};

static int place_set(const char *text, const struct kernel_param *param)
{
	enum kc_place *place = param->arg;
	int found = sysfs_match_string(place_names, text);

	if (found < 0 || (place == &current_costs.stall_in ? found > KC_IRQ : found < KC_IRQ))
		return -EINVAL;
	*place = found;
	return 0;
}

static int place_get(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", place_names[*(enum kc_place *)param->arg]);
}

static const struct kernel_param_ops place_ops = { .set = place_set, .get = place_get };

#define COST(name, description)						\
	module_param_named(name, current_costs.name, uint, 0644);	\
	MODULE_PARM_DESC(name, description)

COST(submit_before_ns, "CPU time in the submit routine before the request starts");
COST(submit_after_ns, "CPU time in the submit routine after the request starts");
COST(page_ns, "more of the latter for each 4096 bytes, unrounded");
COST(worker_ns, "CPU time in a worker that then starts the device; 0 for no worker");
COST(device_ns, "the device's delay, in equal parts before each interrupt");
COST(irq_ns, "CPU time in the handler for each interrupt");
COST(irqs, "interrupts per request");
COST(complete_ns, "CPU time where the request completes, before it ends");
COST(stall_ns, "the length of the stall");
module_param_cb(complete_in, &place_ops, &current_costs.complete_in, 0644);
MODULE_PARM_DESC(complete_in, "where requests complete: irq, softirq, tasklet or worker");
module_param_cb(stall_in, &place_ops, &current_costs.stall_in, 0644);
MODULE_PARM_DESC(stall_in, "where the stall is: submit, device or irq");
module_param_named(stall_at, stall_countdown.counter, int, 0644);
MODULE_PARM_DESC(stall_at, "stall the Nth request from now, once");

void kc_costs_next(struct kc_costs *costs)
{
	*costs = current_costs;
	costs->irqs = max(costs->irqs, 1U);
	if (atomic_dec_if_positive(&stall_countdown) != 0)
		costs->stall_ns = 0;
}
