// SPDX-License-Identifier: GPL-2.0-only
/* The parameters that may change at run time. A request keeps those that it was submitted with. */
#include <linux/hash.h>
#include <linux/module.h>

#include "knowncost.h"

static struct kc_costs current_costs = { .irqs = 1, .complete_in = KC_IRQ };
static unsigned int jitter_ns, stall_ns, slow_ns, slow_queue;
static enum kc_place stall_in = KC_DEVICE, slow_in = KC_DEVICE;
static atomic_t stall_countdown, lose_countdown, jitter_draws;

unsigned int kc_poll_ns, kc_reset_ms = 100;
enum kc_remedy kc_on_timeout = KC_RETRY;

static const char * const place_names[KC_PLACES] = {
	[KC_SUBMIT] = "submit",
	[KC_DEVICE] = "device",
	[KC_IRQ] = "irq",
	[KC_SOFTIRQ] = "softirq",
	[KC_TASKLET] = "tasklet",
	[KC_IRQ_POLL] = "irq_poll",
	[KC_WORKER] = "worker",
	[KC_SHARED_WORKER] = "shared_worker",
	[KC_THREAD] = "thread",
};

static const char * const remedy_names[KC_REMEDIES] = {
	[KC_RETRY] = "retry",
	[KC_RESET] = "reset",
	[KC_REAP] = "reap",
	[KC_FAIL] = "fail",
	[KC_WAIT] = "wait",
};

/* An enum that is set by name, to a value from @first to @last. */
struct choice {
	unsigned int *value;
	const char * const *names;
	unsigned int first, last;
};

static int choice_set(const char *text, const struct kernel_param *param)
{
	const struct choice *choice = param->arg;
	int found = __sysfs_match_string(choice->names, choice->last + 1, text);

	if (found < (int)choice->first)
		return -EINVAL;
	*choice->value = found;
	return 0;
}

static int choice_get(char *text, const struct kernel_param *param)
{
	const struct choice *choice = param->arg;

	return sysfs_emit(text, "%s\n", choice->names[*choice->value]);
}

static const struct kernel_param_ops choice_ops = { .set = choice_set, .get = choice_get };

#define CHOICE(name, variable, names, first, last, description)				\
	static struct choice name##_choice = { &(variable), names, first, last };	\
	module_param_cb(name, &choice_ops, &name##_choice, 0644);			\
	MODULE_PARM_DESC(name, description)

#define NUMBER(name, variable, description)		\
	module_param_named(name, variable, uint, 0644);	\
	MODULE_PARM_DESC(name, description)

#define COST(name, description) NUMBER(name, current_costs.name, description)

COST(submit_before_ns, "CPU time in the submit routine before the request starts");
COST(submit_after_ns, "CPU time in the submit routine after the request starts");
COST(page_ns, "more of the latter for each 4096 bytes, unrounded");
COST(worker_ns, "CPU time in a worker that then starts the device; 0 for no worker");
COST(device_ns, "the device's delay, in equal parts before each interrupt");
NUMBER(jitter_ns, jitter_ns, "add up to this much to each request's delay");
COST(coalesce_ns, "hold an interrupt back for this long, so that it serves several requests");
COST(nap_ns, "with sleeps: no interrupt, but a look at the device after each nap of this length");
COST(irq_ns, "CPU time in the handler for each interrupt");
COST(irqs, "interrupts per request");
NUMBER(poll_ns, kc_poll_ns, "CPU time in each call of the poll routine");
COST(complete_ns, "CPU time where the request completes, before it ends");
CHOICE(complete_in, current_costs.complete_in, place_names, KC_IRQ, KC_THREAD, "where that is");

NUMBER(submit_calls, current_costs.submit_calls.count, "calls of kc_counted_submit()");
NUMBER(submit_insns, current_costs.submit_calls.insns, "the instructions in each");
NUMBER(worker_calls, current_costs.worker_calls.count, "calls of kc_counted_worker()");
NUMBER(worker_insns, current_costs.worker_calls.insns, "the instructions in each");
NUMBER(irq_calls, current_costs.irq_calls.count, "calls of kc_counted_irq()");
NUMBER(irq_insns, current_costs.irq_calls.insns, "the instructions in each");
NUMBER(complete_calls, current_costs.complete_calls.count, "calls of kc_counted_complete()");
NUMBER(complete_insns, current_costs.complete_calls.insns, "the instructions in each");

NUMBER(stall_ns, stall_ns, "the length of the stall");
CHOICE(stall_in, stall_in, place_names, KC_SUBMIT, KC_IRQ, "where it is: submit, device or irq");
module_param_named(stall_at, stall_countdown.counter, int, 0644);
MODULE_PARM_DESC(stall_at, "stall the Nth request from now, once");

NUMBER(slow_ns, slow_ns, "a delay for every request of one hardware queue");
CHOICE(slow_in, slow_in, place_names, KC_SUBMIT, KC_IRQ, "where it is: submit, device or irq");
NUMBER(slow_queue, slow_queue, "which queue that is");

module_param_named(lose_at, lose_countdown.counter, int, 0644);
MODULE_PARM_DESC(lose_at, "raise no interrupt for the Nth request from now, once");
CHOICE(on_timeout, kc_on_timeout, remedy_names, KC_RETRY, KC_WAIT, "the cure for a time-out");
NUMBER(reset_ms, kc_reset_ms, "how long a reset takes");

/* Scattered, and the same in every run. */
static u32 draw_jitter(void)
{
	u32 draw = atomic_inc_return(&jitter_draws);

	return reciprocal_scale(__hash_32(draw * draw), jitter_ns);
}

void kc_costs_next(struct kc_costs *costs, unsigned int queue)
{
	*costs = current_costs;
	costs->irqs = max(costs->irqs, 1U);
	costs->lost = atomic_dec_if_positive(&lose_countdown) == 0;
	if (jitter_ns)
		costs->extra_ns[KC_DEVICE] += draw_jitter();
	if (queue == slow_queue)
		costs->extra_ns[slow_in] += slow_ns;
	if (atomic_dec_if_positive(&stall_countdown) == 0)
		costs->extra_ns[stall_in] += stall_ns;
}
