// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/bio.h"

/* The chosen partition that holds @sector, or else the whole disk if that was chosen. */
u8 disk_at(const struct timeline *tl, unsigned int event_disk, u64 sector)
{
	u8 found = NO_DISK;

	for (u64 mask = tl->disks[event_disk].same_queue; mask; mask &= mask - 1) {
		unsigned int i = __builtin_ctzll(mask);
		const struct disk *disk = &tl->setup->environment.disks.at[i];

		if (!disk->partition)
			found = i;
		else if (sector - disk->start_sector < disk->sectors)
			return i;
	}
	return found;
}

/* An empty flush has no sector to go by. */
static u8 disk_of_partition(const struct timeline *tl, unsigned int event_disk, u32 partition)
{
	for (u64 mask = tl->disks[event_disk].same_queue; mask; mask &= mask - 1) {
		unsigned int i = __builtin_ctzll(mask);

		if (tl->setup->environment.disks.at[i].partition == partition)
			return i;
	}
	return disk_at(tl, event_disk, UINT64_MAX);
}

static void stop_waiting(struct timeline *tl, const struct bio *bio)
{
	if (bio->flush_disk != NO_DISK)
		tl->disks[bio->flush_disk].flush_waiters--;
}

/* For one that is out of the table. */
void bio_release(struct timeline *tl, struct bio *bio)
{
	stop_waiting(tl, bio);
	bio->next_spare = tl->spare_bios;
	tl->spare_bios = bio;
}

/* A blank bio. An earlier one at the same address is over. */
static struct bio *bio_renew(struct timeline *tl, u32 key)
{
	struct bio *bio = table_get(&tl->bios, key);

	if (bio) {
		stop_waiting(tl, bio);
	} else {
		bio = tl->spare_bios;
		if (bio)
			tl->spare_bios = bio->next_spare;
		else
			bio = malloc(sizeof(*bio));
		if (!ensure(tl, bio && table_put(&tl->bios, key, bio))) {
			free(bio);
			return NULL;
		}
	}
	*bio = (struct bio) { .lineage.start = tl->now, .flush_disk = NO_DISK };
	return bio;
}

/* A bio that no stack made. A worker submits on behalf of the process that queued its work. */
static void trace_lineage(struct timeline *tl, struct cpu *cpu, const struct dperf_ev_queue *queue,
			  struct lineage *lineage)
{
	const struct task *task = task_make_current(tl, cpu, queue->pid);
	const struct work *work = queue->work ? table_get(&tl->works, queue->work) : NULL;

	*lineage = (struct lineage) {
		.start = tl->now,
		.window = tl->window,
		.cpu = cpu->id,
		.origin = task_origin(tl, task),
		.call = call_of(tl, task),
	};
	if (queue->flags & DPERF_BIO_WRITEBACK)
		lineage->origin.kind = ORIGIN_WRITEBACK;
	else if (work && work->queued)
		lineage->origin = work->origin;
}

void bio_on_queue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_queue *queue = &event->body->queue;
	struct bio *bio = table_get(&tl->bios, queue->bio);

	if (bio && bio->remapped && stack_find(tl, &bio->lineage.above)) {
		bio->remapped = false;
		task_make_current(tl, cpu, queue->pid);
		stack_note_start(tl, &bio->lineage.above);
	} else {
		bio = bio_renew(tl, queue->bio);
		if (!bio)
			return;
		trace_lineage(tl, cpu, queue, &bio->lineage);
	}

	if (queue->flags & DPERF_BIO_FLUSH) {
		bio->flush_disk = disk_of_partition(tl, event->arg, queue->partition);
		if (bio->flush_disk != NO_DISK)
			tl->disks[bio->flush_disk].flush_waiters++;
		call_await_flush(tl, &bio->lineage.call, event->arg);
	}
}

void bio_on_stack_queue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_stack *body = &event->body->stack;
	struct bio *bio = table_take(&tl->bios, body->queue.bio);
	struct lineage lineage;

	if (bio && bio->remapped && stack_find(tl, &bio->lineage.above)) {
		lineage = bio->lineage;
		stack_note_start(tl, &lineage.above);
	} else {
		trace_lineage(tl, cpu, &body->queue, &lineage);
	}
	if (bio)
		bio_release(tl, bio);
	stack_add(tl, event, disk_at(tl, event->arg, body->sector), lineage);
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

/* Neither half of a split is queued again. */
void bio_on_split(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct bio *whole = table_get(&tl->bios, event->body->pair.b);
	struct lineage lineage = whole ? whole->lineage : (struct lineage) { .start = tl->now };
	bool cut = !whole || whole->cut;
	struct bio *front;

	/* On a stack the halves are remapped next, and found by their sectors. */
	if (!whole && table_get(&tl->stacks, event->body->pair.b))
		return;
	front = bio_renew(tl, event->body->pair.a);
	if (front) {
		front->lineage = lineage;
		front->cut = cut;
		front->splits = 1;
	}
}

void bio_on_getrq(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = table_get(&tl->bios, event->body->pair.a);

	if (!bio) {
		bio = bio_renew(tl, event->body->pair.a);
		if (!bio)
			return;
		bio->cut = true;
	}
	bio->getrq = tl->now;
	if (bio->remapped)
		stack_note_start(tl, &bio->lineage.above);
	bio->remapped = false;
}

void bio_on_member(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	append(tl, &cpu->members, event->body->pair.b);
}

struct expiry {
	struct timeline *tl;
	u64 time, *horizon;
};

static bool expire(void *value, void *context)
{
	struct expiry *expiry = context;
	struct bio *bio = value;
	bool orphan = bio->remapped && !stack_find(expiry->tl, &bio->lineage.above);

	if (!orphan && expiry->time != UINT64_MAX && bio->lineage.start >= expiry->time) {
		if (!bio->cut)
			*expiry->horizon = min(*expiry->horizon, bio->lineage.start);
		return false;
	}
	bio_release(expiry->tl, bio);
	return true;
}

void bios_expire(struct timeline *tl, u64 time, u64 *horizon)
{
	table_sweep(&tl->bios, expire, &(struct expiry) { tl, time, horizon });
}

void bios_free(struct timeline *tl)
{
	while (tl->spare_bios) {
		struct bio *bio = tl->spare_bios;

		tl->spare_bios = bio->next_spare;
		free(bio);
	}
	table_free(&tl->bios);
}
