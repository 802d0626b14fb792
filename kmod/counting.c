// SPDX-License-Identifier: GPL-2.0-only
/* Which disks are counted, and for whom. A client is the private data of its descriptor. */
#include <linux/mm.h>
#include <linux/netlink.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "capture.h"
#include "counting.h"

struct dperf_counting dperf_counting __read_mostly;

/* Serialises control, and is taken before the capture's lock. No probe takes it. */
static DEFINE_MUTEX(lock);
static unsigned int nr_clients;

static int counting_start(struct netlink_ext_ack *extack)
{
	int err = dperf_capture_keep_block_hooks(extack);

	if (err)
		return err;
	err = dperf_starts_alloc();
	if (err) {
		dperf_capture_drop_block_hooks();
		return err;
	}
	dperf_count_init();
	/* A probe reaches the table only through a disk, which is published later. */
	WRITE_ONCE(dperf_counting.on, true);
	return 0;
}

static void counting_stop(void)
{
	WRITE_ONCE(dperf_counting.on, false);
	dperf_capture_drop_block_hooks();
	dperf_starts_free();
}

static void client_free(struct dperf_client *client)
{
	if (client)
		free_percpu(client->unlisted);
	kvfree(client);
}

static int client_add(struct file *file, struct netlink_ext_ack *extack)
{
	struct dperf_client *client = kvzalloc(sizeof(*client), GFP_KERNEL);
	int err = -ENOMEM;

	if (client)
		client->unlisted = alloc_percpu(u64);
	if (client && client->unlisted)
		err = nr_clients ? 0 : counting_start(extack);
	if (err) {
		client_free(client);
		return err;
	}
	raw_spin_lock_init(&client->lock);
	client->tgid = task_tgid_nr(current);
	nr_clients++;
	/* Pairs with the acquire in dperf_notices_take(). */
	smp_store_release(&file->private_data, client);
	return 0;
}

/* Only a disk that is alone in its bucket takes the fast paths, which look no further. */
static void bucket_update(struct dperf_counted __rcu **bucket)
{
	struct dperf_counted *first = rcu_dereference_raw(*bucket);

	dperf_for_each_in_bucket(counted, bucket) {
		bool is_sole = !rcu_access_pointer(first->next) && !counted->disk.is_partition &&
			       dperf_starts.mult;

		WRITE_ONCE(counted->sole_queue, is_sole ? counted->disk.queue : NULL);
	}
}

static void counted_link(struct dperf_counted *counted)
{
	struct dperf_counted __rcu **bucket = dperf_counted_bucket(counted->disk.queue);

	RCU_INIT_POINTER(counted->next, rcu_dereference_raw(*bucket));
	rcu_assign_pointer(*bucket, counted);
	bucket_update(bucket);
}

static void counted_unlink(struct dperf_counted *counted)
{
	struct dperf_counted __rcu **bucket = dperf_counted_bucket(counted->disk.queue);
	struct dperf_counted __rcu **link = bucket;

	while (rcu_dereference_raw(*link) != counted)
		link = &rcu_dereference_raw(*link)->next;
	rcu_assign_pointer(*link, rcu_dereference_raw(counted->next));
	bucket_update(bucket);
}

static void counted_free(struct dperf_counted *counted)
{
	if (!counted)
		return;
	dperf_count_recovery_detach(counted);
	if (counted->disk.queue)
		blk_put_queue(counted->disk.queue);
	free_percpu(counted->counts);
	kfree(counted);
}

/* Stops counting the client's disks from @first to before @end, in one grace period. */
static void remove_range(struct dperf_client *client, unsigned int first, unsigned int end)
{
	for (unsigned int i = first; i < end; i++) {
		if (client->disks[i])
			counted_unlink(client->disks[i]);
	}
	/* Tracepoints and kprobes may each have their own kind of grace period. */
	tracepoint_synchronize_unregister();
	synchronize_rcu();
	for (unsigned int i = first; i < end; i++) {
		counted_free(client->disks[i]);
		client->disks[i] = NULL;
	}
}

static int add(struct dperf_client *client, const struct dperf_count_config *config, u32 *hooks,
	       struct netlink_ext_ack *extack)
{
	struct dperf_counted *counted = kzalloc(sizeof(*counted), GFP_KERNEL);
	int err = -ENOMEM;

	if (counted)
		counted->counts = alloc_percpu(struct dperf_disk_counts);
	if (counted && counted->counts)
		err = dperf_disk_get(&counted->disk, &config->name, extack);
	if (err) {
		counted_free(counted);
		return err;
	}
	counted->disk.index = config->index;
	counted->client = client;
	counted->slow_ns = config->slow_ns;
	/* Up to a second, the product of cycles and their length fits 64 bits. */
	if (dperf_starts.mult)
		counted->quick_cycles = (min_t(u64, config->slow_ns, NSEC_PER_SEC) << 32) /
					dperf_starts.mult;
	*hooks = DPERF_HOOK_BLOCK;
	if (!(config->flags & DPERF_F_NO_KPROBES) && dperf_count_recovery_attach(counted))
		*hooks |= DPERF_HOOK_KPROBES;
	client->disks[config->index] = counted;
	counted_link(counted);
	return 0;
}

static struct dperf_counted *find(const struct file *file, u32 index)
{
	const struct dperf_client *client = file->private_data;

	lockdep_assert_held(&lock);
	return client && index < DPERF_MAX_DISKS ? client->disks[index] : NULL;
}

int dperf_counting_add(struct file *file, const struct dperf_count_config *config, u32 *hooks,
		       struct netlink_ext_ack *extack)
{
	int err = -EINVAL;

	mutex_lock(&lock);
	if (config->index >= DPERF_MAX_DISKS || find(file, config->index))
		NL_SET_ERR_MSG(extack, "that index is too high, or is another disk's");
	else
		err = (file->private_data ? 0 : client_add(file, extack)) ?:
		      add(file->private_data, config, hooks, extack);
	mutex_unlock(&lock);
	if (err == -ENOMEM)
		NL_SET_ERR_MSG(extack, "no memory for the counters");
	return err;
}

static int refuse_index(struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG(extack, "no disk is counted under that index");
	return -ENXIO;
}

int dperf_counting_remove(struct file *file, u32 index, struct netlink_ext_ack *extack)
{
	int err = 0;

	mutex_lock(&lock);
	if (find(file, index))
		remove_range(file->private_data, index, index + 1);
	else
		err = refuse_index(extack);
	mutex_unlock(&lock);
	return err;
}

static void op_counts_add(struct dperf_op_counts *sum, const struct dperf_op_counts *part)
{
	sum->bytes += READ_ONCE(part->bytes);
	sum->ns += READ_ONCE(part->ns);
	sum->untimed += READ_ONCE(part->untimed);
	sum->errors += READ_ONCE(part->errors);
	sum->timeouts += READ_ONCE(part->timeouts);
	sum->requeues += READ_ONCE(part->requeues);
	for (unsigned int i = 0; i < DPERF_BUCKETS; i++)
		sum->buckets[i] += READ_ONCE(part->buckets[i]);
}

/* Other CPUs' counters are read from here, so none of them is interrupted. */
int dperf_counting_read(struct file *file, u32 index, struct dperf_disk_counts *sum,
			struct netlink_ext_ack *extack)
{
	const struct dperf_counted *counted;
	int cpu;

	mutex_lock(&lock);
	counted = find(file, index);
	for_each_possible_cpu(cpu) {
		const struct dperf_disk_counts *part;

		if (!counted)
			break;
		part = per_cpu_ptr(counted->counts, cpu);
		for (unsigned int op = 0; op < DPERF_COUNTED_OPS; op++)
			op_counts_add(&sum->ops[op], &part->ops[op]);
		sum->resets += READ_ONCE(part->resets);
	}
	mutex_unlock(&lock);
	return counted ? 0 : refuse_index(extack);
}

/* It grows with each request. The kernel's own polling for a change of media is no load. */
static u64 activity_of(const struct dperf_counted *counted)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct dperf_op_counts *ops = per_cpu_ptr(counted->counts, cpu)->ops;

		for (unsigned int op = 0; op < DPERF_COUNTED_OPS; op++) {
			if (op != DPERF_OP_PASSTHROUGH)
				sum += READ_ONCE(ops[op].ns) + READ_ONCE(ops[op].untimed);
		}
	}
	return sum;
}

struct search {
	const struct request_queue *queue;
	bool found;
};

static bool stop_at_queue(struct request *rq, void *data)
{
	struct search *search = data;

	search->found |= rq->q == search->queue;
	return !search->found;
}

static bool has_request_in_flight(const struct dperf_disk *disk)
{
	struct search search = { disk->queue };

	/* The count keeps the tag set. If it cannot be had, no request is in flight. */
	if (disk->bio_based || !percpu_ref_tryget(&disk->queue->q_usage_counter))
		return false;
	blk_mq_tagset_busy_iter(disk->queue->tag_set, stop_at_queue, &search);
	percpu_ref_put(&disk->queue->q_usage_counter);
	return search.found;
}

bool dperf_counting_is_busy(struct file *file)
{
	struct dperf_client *client;
	bool busy = false;
	u64 activity = 0;

	mutex_lock(&lock);
	client = file->private_data;
	for (unsigned int i = 0; i < DPERF_MAX_DISKS; i++)
		activity += find(file, i) ? activity_of(client->disks[i]) : 0;
	if (client) {
		busy = activity != client->activity;
		client->activity = activity;
	}
	for (unsigned int i = 0; i < DPERF_MAX_DISKS && !busy; i++)
		busy = find(file, i) && has_request_in_flight(&client->disks[i]->disk);
	mutex_unlock(&lock);
	return busy;
}

void dperf_counting_close(struct file *file)
{
	if (!file->private_data)
		return;
	mutex_lock(&lock);
	remove_range(file->private_data, 0, DPERF_MAX_DISKS);
	client_free(file->private_data);
	if (!--nr_clients)
		counting_stop();
	mutex_unlock(&lock);
}
