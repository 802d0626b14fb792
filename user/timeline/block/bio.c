// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/bio.h"
#include "timeline/call/program.h"

/* The chosen partition that holds @sector, or else the whole disk if that was chosen. */
u8 disk_at(const struct timeline *tl, unsigned int event_disk, u64 sector)
{
	u8 found = NO_DISK;

	if (!tl->disks[event_disk].has_partitions)
		return event_disk;
	disk_mask_for_each(i, &tl->disks[event_disk].same_queue) {
		const struct disk *disk = &tl->setup->environment.disks.at[i];

		if (!disk->partition)
			found = i;
		else if (sector - disk->start_sector < disk->sectors)
			return i;
	}
	return found;
}

/* Its sector is not known until it has a request, and an empty flush has none. */
u8 bio_disk(const struct timeline *tl, const struct bio *bio)
{
	if (bio->event_disk == NO_DISK)
		return NO_DISK;
	disk_mask_for_each(i, &tl->disks[bio->event_disk].same_queue) {
		if (tl->setup->environment.disks.at[i].partition == bio->partition)
			return i;
	}
	return disk_at(tl, bio->event_disk, UINT64_MAX);
}

/* A blank bio. An earlier one at the same address is over. */
static struct bio *bio_renew(struct timeline *tl, u32 key)
{
	struct bio *bio = table_get(&tl->block.bios, key);

	if (unlikely(!bio)) {
		bio = table_get_or_add(&tl->block.bios, key, sizeof(*bio));
		if (!ensure(tl, bio))
			return NULL;
	} else if (bio->serial) {
		bio_release(tl, bio);
	}
	pool_clear(bio, offsetof(struct bio, spans));
	bio->lineage.start = tl->now;
	bio->serial = ++tl->serials;
	bio->event_disk = NO_DISK;
	bio->flush_disk = NO_DISK;
	return bio;
}

/* A bio that no stack made. A worker submits on behalf of the process that queued its work. */
static void trace_lineage(struct timeline *tl, const struct cpu *cpu, const struct event *event,
			  struct lineage *lineage)
{
	const struct dperf_ev_queue *queue = &event->body->queue;
	const struct work *work = queue->work ? table_get(&tl->works, queue->work) : NULL;
	struct origin *origin = &lineage->origin;
	const struct task *task = cpu->task;

	if (queue->flags & DPERF_BIO_WRITEBACK) {
		origin->kind = ORIGIN_WRITEBACK;
		work = NULL;
	} else {
		origin->kind = work ? work->kind : task_origin_kind(tl, task);
	}
	origin->process = work ? work->process : task->process;
	origin->owner.cgroup_key = cpu->cgroup;
	origin->owner.data = cpu->data;
	lineage->window = tl->window;
	lineage->cpu = cpu->id;
	if (task->call)
		lineage->call = call_of(tl, task);
	if (tl->setup->calls)
		program_own_bio(tl, cpu, queue, event->arg, origin);
}

/* A bio reaches a disk. It is new, unless a stack or a cgroup's limit has had it before. */
static struct bio *arrive(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_queue *queue = &event->body->queue;
	struct bio *bio = bio_find(tl, queue->bio);

	task_make_current(tl, cpu, queue->pid);
	if (bio && bio->remapped && stack_find(tl, &bio->lineage.above)) {
		stack_note_start(tl, &bio->lineage.above);
	} else if (!bio || !bio->throttled_first || bio->event_disk != event->arg) {
		bio = bio_renew(tl, queue->bio);
		if (!bio)
			return NULL;
		trace_lineage(tl, cpu, event, &bio->lineage);
	}
	bio_end_hold(tl, bio);
	bio->tid = queue->pid;
	bio->previous = cpu->task->last_bio;
	cpu->task->last_bio = queue->bio;
	bio->remapped = false;
	bio->throttled_first = false;
	bio->event_disk = event->arg;
	bio->partition = queue->partition;
	bio->exact_op = event_exact_op(queue->exact_op);
	return bio;
}

void bio_on_queue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = arrive(tl, cpu, event);
	u8 flags = event->body->queue.flags;

	if (!bio)
		return;
	/* On a path of dm-multipath, a bio that is no clone will get its own request later. */
	if (flags & DPERF_BIO_CLONE || tl->disks[event->arg].takes_clones)
		bio->getrq = tl->now;
	if (flags & DPERF_BIO_FLUSH) {
		bio_stop_waiting(tl, bio);
		bio->flush_disk = bio_disk(tl, bio);
		if (bio->flush_disk != NO_DISK)
			tl->disks[bio->flush_disk].flush_waiters++;
		tl->disks[event->arg].flush_owner = bio->lineage.origin.owner;
		call_await_flush(tl, &bio->lineage.call, event->arg);
	}
}

/* What is left after a split comes by a second time, and so does any bio under io.cost. */
void bio_on_throttle(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	bool queued = event->body->queue.flags & DPERF_BIO_QUEUED;
	struct bio *bio = queued ? bio_find(tl, event->body->queue.bio) :
				   arrive(tl, cpu, event);

	if (!bio)
		return;
	bio_end_hold(tl, bio);
	bio->throttled_first = !queued;
	bio->held_since = tl->now;
	bio->held_by = DPERF_HOLD_IO_MAX;
}

void bio_on_throttle_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = bio_find(tl, event->body->pair.a);

	if (!bio)
		return;
	/* Only io.cost ends its wait with this event. */
	bio->held_by = DPERF_HOLD_IO_COST;
	if (event->arg)
		bio_end_hold(tl, bio);
	bio->held_since = 0;
}

void bio_on_stack_queue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_stack *body = &event->body->stack;
	struct bio *bio = bio_find(tl, body->queue.bio);
	u64 start = bio && bio->throttled_first ? bio->held_since ?: tl->now : tl->now;

	bio = arrive(tl, cpu, event);
	if (!bio)
		return;
	stack_add(tl, &(struct stacked) {
		.record = {
			.disk = disk_at(tl, event->arg, body->sector),
			.op = min(body->op, (u16)OP_OTHER),
			.exact_op = bio->exact_op,
			.bytes = body->bytes,
			.start = start,
		},
		.lineage = bio->lineage,
		.self.key = body->queue.bio,
		.event_disk = event->arg,
		.sector = body->sector,
		.flushes = body->queue.flags & DPERF_BIO_FLUSH,
	});
	bio_release(tl, bio);
}

/* If its first bio is not known, it is being issued again, or is older than the capture. */
void bio_on_cloned_request(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_issue *issue = &event->body->issue;
	struct bio *bio = bio_find(tl, issue->bio);

	array_for_each(member, &cpu->members) {
		struct bio *merged = bio_find(tl, *member);

		if (merged && merged != bio)
			bio_release(tl, merged);
	}
	if (!bio)
		return;
	if (!bio->cut)
		stack_add(tl, &(struct stacked) {
			.record = {
				.disk = disk_at(tl, event->arg, issue->sector),
				.op = min(issue->op, (u16)OP_OTHER),
				.exact_op = event_exact_op(issue->exact_op),
				.bytes = issue->bytes,
				.start = bio->lineage.start,
			},
			.lineage = bio->lineage,
			.self.key = issue->rq,
			.event_disk = event->arg,
			.sector = issue->sector,
			.flushes = bio->flush_disk != NO_DISK,
		});
	bio_release(tl, bio);
}

void bio_on_remap(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct stacked *stacked = stack_find_parent(tl, event);
	struct bio *bio = stacked ? bio_renew(tl, event->body->queue.bio) : NULL;

	if (!bio)
		return;
	bio->lineage = stacked->lineage;
	bio->lineage.above = stacked->self;
	bio->remapped = true;
	bio->passed = event->body->queue.bio == stacked->self.key;
}

void bio_on_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = bio_find(tl, event->body->pair.a);

	if (bio)
		bio_release(tl, bio);
	stack_end(tl, event->body->pair.a, event_error(event));
}

/* Neither half of a split is queued again. */
void bio_on_split(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *whole = bio_find(tl, event->body->pair.b);
	struct bio *front;

	/* On a stack the halves are remapped next, and found by their sectors. */
	if (!whole && table_get(&tl->block.stacks, event->body->pair.b))
		return;
	front = bio_renew(tl, event->body->pair.a);
	if (!front)
		return;
	front->cut = !whole || whole->cut;
	front->splits = 1;
	if (!whole)
		return;
	bio_end_hold(tl, whole);
	front->lineage = whole->lineage;
	front->event_disk = whole->event_disk;
	front->partition = whole->partition;
	front->exact_op = whole->exact_op;
	hold_split(whole, front, event->body->pair.a);
}

void bio_on_getrq(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = bio_find(tl, event->body->pair.a);

	if (!bio) {
		bio = bio_renew(tl, event->body->pair.a);
		if (!bio)
			return;
		bio->cut = true;
	}
	bio_end_hold(tl, bio);
	bio->getrq = tl->now;
	if (bio->remapped)
		stack_note_start(tl, &bio->lineage.above);
	bio->remapped = false;
}

void bio_on_member(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	append(tl, &cpu->members, event->body->pair.b);
}

static bool drop(void *value, void *tl)
{
	struct bio *bio = value;

	bio_release(tl, bio);
	free(bio);
	return true;
}

static bool drop_if_over(void *value, void *tl)
{
	const struct bio *bio = value;

	return (!bio->serial || (bio->remapped && !stack_find(tl, &bio->lineage.above))) &&
	       drop(value, tl);
}

void bios_expire(struct timeline *tl)
{
	table_sweep(&tl->block.bios, drop_if_over, tl);
}

void bios_drop(struct timeline *tl)
{
	table_sweep(&tl->block.bios, drop, tl);
}
