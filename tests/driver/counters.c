// SPDX-License-Identifier: GPL-2.0-only
/* What the driver saw for itself, in /sys/block/knowncostN/counters. */
#include <linux/device.h>

#include "knowncost.h"

struct counter_attribute {
	struct device_attribute attr;
	enum kc_counter counter;
};

static atomic64_t *counters_of(struct device *dev)
{
	struct kc_disk *disk = dev_to_disk(dev)->private_data;

	return disk->counters;
}

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *text)
{
	enum kc_counter counter = container_of(attr, struct counter_attribute, attr)->counter;

	return sysfs_emit(text, "%lld\n", atomic64_read(&counters_of(dev)[counter]));
}

static ssize_t reset_store(struct device *dev, struct device_attribute *attr, const char *text,
			   size_t length)
{
	int i;

	for (i = 0; i < KC_COUNTERS; i++)
		atomic64_set(&counters_of(dev)[i], 0);
	return length;
}
static DEVICE_ATTR_WO(reset);

#define COUNTER(name, index) \
	(&((struct counter_attribute){ __ATTR(name, 0444, counter_show, NULL), index }).attr.attr)

static struct attribute *counter_attrs[] = {
	COUNTER(requests, KC_REQUESTS),
	COUNTER(bytes, KC_BYTES),
	COUNTER(interrupts, KC_INTERRUPTS),
	COUNTER(submit_ns, KC_SUBMIT_NS),
	COUNTER(worker_ns, KC_WORKER_NS),
	COUNTER(device_ns, KC_DEVICE_NS),
	COUNTER(irq_ns, KC_IRQ_NS),
	COUNTER(complete_ns, KC_COMPLETE_NS),
	&dev_attr_reset.attr,
	NULL
};

static const struct attribute_group counter_group = { .name = "counters", .attrs = counter_attrs };

const struct attribute_group *kc_counter_groups[] = { &counter_group, NULL };
