// SPDX-License-Identifier: GPL-2.0-only
/* The driver's files in /sys/block/knowncostN: what it saw for itself, and two switches. */
#include <linux/device.h>

#include "knowncost.h"

struct counter_attribute {
	struct device_attribute attr;
	enum kc_counter counter;
};

static struct kc_disk *disk_of(struct device *dev)
{
	return dev_to_disk(dev)->private_data;
}

static s64 counter_read(struct kc_queue *queue, struct device_attribute *attr)
{
	enum kc_counter counter = container_of(attr, struct counter_attribute, attr)->counter;

	return atomic64_read(&queue->counters[counter]);
}

static ssize_t sum_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct kc_disk *disk = disk_of(dev);
	s64 sum = 0;

	for (unsigned int i = 0; i < disk->nr_queues; i++)
		sum += counter_read(&disk->queues[i], attr);
	return sysfs_emit(text, "%lld\n", sum);
}

static ssize_t each_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct kc_disk *disk = disk_of(dev);
	int length = 0;

	for (unsigned int i = 0; i < disk->nr_queues; i++)
		length += sysfs_emit_at(text, length, "%lld%c", counter_read(&disk->queues[i], attr),
					i + 1 < disk->nr_queues ? ' ' : '\n');
	return length;
}

static ssize_t reset_store(struct device *dev, struct device_attribute *attr, const char *text,
			   size_t length)
{
	struct kc_disk *disk = disk_of(dev);

	for (unsigned int i = 0; i < disk->nr_queues; i++) {
		for (int counter = 0; counter < KC_COUNTERS; counter++)
			atomic64_set(&disk->queues[i].counters[counter], 0);
	}
	atomic_set(&disk->log.count, 0);
	return length;
}
static DEVICE_ATTR_WO(reset);

#define COUNTER(name, index, show) \
	(&((struct counter_attribute){ __ATTR(name, 0444, show, NULL), index }).attr.attr)

#define COUNTERS(show, ...) {						\
	COUNTER(requests, KC_REQUESTS, show),				\
	COUNTER(bytes, KC_BYTES, show),					\
	COUNTER(interrupts, KC_INTERRUPTS, show),			\
	COUNTER(polls, KC_POLLS, show),					\
	COUNTER(timeouts, KC_TIMEOUTS, show),				\
	COUNTER(resets, KC_RESETS, show),				\
	COUNTER(stranger_interrupts, KC_STRANGER_INTERRUPTS, show),	\
	COUNTER(submit_ns, KC_SUBMIT_NS, show),				\
	COUNTER(worker_ns, KC_WORKER_NS, show),				\
	COUNTER(device_ns, KC_DEVICE_NS, show),				\
	COUNTER(irq_ns, KC_IRQ_NS, show),				\
	COUNTER(complete_ns, KC_COMPLETE_NS, show),			\
	COUNTER(poll_ns, KC_POLL_NS, show),				\
	COUNTER(reset_ns, KC_RESET_NS, show),				\
	__VA_ARGS__							\
}

static struct attribute *sum_attrs[] = COUNTERS(sum_show, &dev_attr_reset.attr, NULL);
static struct attribute *each_attrs[] = COUNTERS(each_show, NULL);

static ssize_t reset_controller_store(struct device *dev, struct device_attribute *attr,
				      const char *text, size_t length)
{
	struct kc_disk *disk = disk_of(dev);

	if (!kc_reset_begin(disk))
		return -EBUSY;
	flush_work(&disk->reset_work);
	return length;
}
static DEVICE_ATTR_WO(reset_controller);

static ssize_t replace_thread_store(struct device *dev, struct device_attribute *attr,
				    const char *text, size_t length)
{
	return kc_thread_replace(disk_of(dev)) ?: length;
}
static DEVICE_ATTR_WO(replace_thread);

static struct attribute *switch_attrs[] = {
	&dev_attr_reset_controller.attr,
	&dev_attr_replace_thread.attr,
	NULL
};

static const struct attribute_group sum_group = { .name = "counters", .attrs = sum_attrs };
static const struct attribute_group each_group = { .name = "queue_counters", .attrs = each_attrs };
static const struct attribute_group switch_group = { .attrs = switch_attrs };

const struct attribute_group *kc_disk_groups[] = { &sum_group, &each_group, &switch_group, NULL };
