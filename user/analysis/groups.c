// SPDX-License-Identifier: GPL-2.0-only
/* The breakdowns of everything, and by disk, op, size and process. */
#include "analysis/collector.h"
#include "system/error.h"

#define ANY (-1)

static int leaves_sum(const struct collector *c, int only_disk, int only_op, int only_class,
		      struct tally *sum)
{
	int err = 0;

	for (int disk = 0; disk <= DISKLESS; disk++) {
		if (only_disk != ANY && disk != only_disk)
			continue;
		for (int op = 0; op < OP_COUNT; op++) {
			for (int class = 0; !err && class <= NO_SIZE_CLASS; class++) {
				const struct tally *leaf = c->leaves[disk][op][class];

				if (leaf && (only_op == ANY || op == only_op) &&
				    (only_class == ANY || class == only_class))
					err = tally_merge(sum, leaf);
			}
		}
	}
	return err;
}

static int group_make(struct breakdown *breakdown, const struct collector *c,
		      const struct tally *tally)
{
	int err = breakdown_make(breakdown, tally, c->meta->setup.detail);

	/* An interrupt is over before anyone knows whose request it served. */
	if (c->selection.pid)
		breakdown->knows_interrupted = false;
	return err;
}

static int latency_keep(struct histogram *kept, const struct stage_tally *tally)
{
	return histogram_merge(kept, tally->total.count ? &tally->total : &tally->unstaged);
}

static int add_all(const struct collector *c, struct result *result)
{
	__cleanup(tally_free) struct tally sum = {};

	return leaves_sum(c, ANY, ANY, ANY, &sum) ?: group_make(&result->all, c, &sum) ?:
	       latency_keep(&result->request_latency, &sum.request) ?:
	       latency_keep(&result->call_latency, &sum.call);
}

static int add_disk(const struct collector *c, struct result *result, unsigned int index)
{
	__cleanup(tally_free) struct tally sum = {};
	struct disk_result *disk;

	if (!selection_has_disk(&c->selection, index))
		return 0;
	disk = array_add(&result->disks);
	if (!disk)
		return -ENOMEM;
	disk->disk = &c->meta->setup.environment.disks.at[index];
	disk->own = histogram_summary(&c->stacks[index].own);
	return leaves_sum(c, index, ANY, ANY, &sum) ?: tally_merge(&sum, &c->stacks[index].bios) ?:
	       group_make(&disk->breakdown, c, &sum);
}

static int add_op(const struct collector *c, struct result *result, enum op op)
{
	__cleanup(tally_free) struct tally sum = {};
	int err = leaves_sum(c, ANY, op, ANY, &sum);
	struct op_result *added;

	if (err || !(sum.counts.requests || sum.call.total.count || sum.call.unstaged.count))
		return err;
	added = array_add(&result->ops);
	if (!added)
		return -ENOMEM;
	added->op = op;
	return group_make(&added->breakdown, c, &sum);
}

static int add_size_class(const struct collector *c, struct result *result, int class)
{
	__cleanup(tally_free) struct tally sum = {};
	int err = leaves_sum(c, ANY, ANY, class, &sum);
	struct size_class *added;

	if (err || !sum.counts.requests)
		return err;
	added = array_add(&result->size_classes);
	if (!added)
		return -ENOMEM;
	added->min_bytes = class ? size_class_limits[class - 1] + 1 : 1;
	added->max_bytes = size_class_limits[class];
	err = group_make(&added->breakdown, c, &sum);
	added->breakdown.knows_interrupted = false;
	return err;
}

int groups_finish(struct collector *c, struct result *result)
{
	int err = add_all(c, result);

	for (unsigned int i = 0; !err && i < c->meta->setup.environment.disks.count; i++)
		err = add_disk(c, result, i);
	for (int op = 0; !err && op < OP_COUNT; op++)
		err = add_op(c, result, op);
	for (int class = 0; !err && class < SIZE_CLASS_COUNT; class++)
		err = add_size_class(c, result, class);
	return err ?: sizes_finish(&c->sizes, result) ?: processes_finish(&c->processes, result);
}
