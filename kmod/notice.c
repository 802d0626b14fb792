// SPDX-License-Identifier: GPL-2.0-only
/* The slow requests, time-outs and resets that wait for a client to ask. They are rare. */
#include <linux/fs.h>
#include <linux/pid_namespace.h>

#include "block.h"
#include "counting.h"

/* Only a slow request gives way. */
static u64 rank_of(const struct dperf_notice *notice)
{
	return notice->kind == DPERF_NOTICE_SLOW ? notice->end - notice->start : U64_MAX;
}

static struct dperf_notice *lowest_of(struct dperf_client *client)
{
	struct dperf_notice *lowest = client->notices;

	for (unsigned int i = 1; i < DPERF_MAX_NOTICES; i++) {
		if (rank_of(&client->notices[i]) < rank_of(lowest))
			lowest = &client->notices[i];
	}
	return lowest;
}

static void add(struct dperf_counted *counted, struct dperf_notice *notice, u64 ns)
{
	struct dperf_client *client = counted->client;
	unsigned long flags;

	notice->disk = counted->disk.index;
	notice->end = ktime_get_mono_fast_ns();
	notice->start = notice->end - min(ns, notice->end);
	raw_spin_lock_irqsave(&client->lock, flags);
	if (client->nr_notices < DPERF_MAX_NOTICES) {
		client->notices[client->nr_notices++] = *notice;
	} else {
		if (rank_of(notice) > client->shortest_ns)
			*lowest_of(client) = *notice;
		this_cpu_inc(*client->unlisted);
	}
	if (client->nr_notices == DPERF_MAX_NOTICES)
		WRITE_ONCE(client->shortest_ns, rank_of(lowest_of(client)));
	raw_spin_unlock_irqrestore(&client->lock, flags);
}

static void name_submitter(struct dperf_notice *notice)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = notice->tid ? pid_task(find_pid_ns(notice->tid, &init_pid_ns), PIDTYPE_PID) : NULL;
	if (task) {
		notice->pid = task->tgid;
		notice->is_kernel_thread = !!(task->flags & PF_KTHREAD);
		memcpy(notice->comm, task->comm, sizeof(notice->comm) - 1);
	}
	rcu_read_unlock();
}

/* The client's own capture tells more of a request that it has seen from its start. */
static bool is_stamped(const struct dperf_counted *counted, u64 ns)
{
	return dperf_disk_find(counted->disk.queue) && dperf_disks.shown_for == counted->client->tgid &&
	       ktime_get_mono_fast_ns() - ns >= dperf_disks.shown_at;
}

void dperf_notice_slow(struct dperf_counted *counted, const struct dperf_start *what, u64 ns,
		       blk_status_t status)
{
	struct dperf_notice notice = {
		.kind = DPERF_NOTICE_SLOW,
		.sector = what->sector,
		.bytes = what->bytes,
		.tid = what->tid,
		.error = -blk_status_to_errno(status),
		.op = op_of(what->opf),
		.exact_op = exact_op_of(what->opf),
	};

	if (is_stamped(counted, ns))
		return;
	/* Where every request is slow, most of them get no further, and take no lock. */
	if (ns <= READ_ONCE(counted->client->shortest_ns)) {
		this_cpu_inc(*counted->client->unlisted);
		return;
	}
	name_submitter(&notice);
	add(counted, &notice, ns);
}

void dperf_notice_trouble(struct dperf_counted *counted, enum dperf_notice_kind kind, u64 ns)
{
	add(counted, &(struct dperf_notice) { .kind = kind }, ns);
}

unsigned int dperf_notices_take(struct file *file, struct dperf_notice *to, u64 *unlisted)
{
	/* Pairs with the release in client_add(). A client lasts as long as its file. */
	struct dperf_client *client = smp_load_acquire(&file->private_data);
	unsigned long flags;
	unsigned int count;
	int cpu;

	*unlisted = 0;
	if (!client)
		return 0;
	raw_spin_lock_irqsave(&client->lock, flags);
	count = min_t(unsigned int, client->nr_notices, DPERF_NOTICES_PER_REPLY);
	client->nr_notices -= count;
	memcpy(to, client->notices, count * sizeof(*to));
	memmove(client->notices, client->notices + count, client->nr_notices * sizeof(*to));
	WRITE_ONCE(client->shortest_ns, 0);
	raw_spin_unlock_irqrestore(&client->lock, flags);
	for_each_possible_cpu(cpu)
		*unlisted += READ_ONCE(*per_cpu_ptr(client->unlisted, cpu));
	return count;
}
