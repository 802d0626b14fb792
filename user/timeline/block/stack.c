// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/call/owner.h"
#include "timeline/block/stack.h"

/*
 * A bio of up to 2^n sectors is filed under its first sector divided by 2^n. So a
 * sector's bio is in one of two buckets for each n, however many are waiting.
 */
struct bucket {
	TAILQ_HEAD(stacked_list, stacked) waiting;	/* not all remapped yet; oldest first */
	struct stacked_list remapped;			/* newest first */
};

static unsigned int size_class(const struct stacked *stacked)
{
	u32 sectors = stacked->record.bytes / 512;

	return sectors > 1 ? 32 - __builtin_clz(sectors - 1) : 0;
}

static u32 bucket_key(u8 disk, unsigned int op, unsigned int class, u64 index)
{
	return (index * 0x9e3779b97f4a7c15ULL >> 32) ^ (disk << 16 | op << 8 | class);
}

static u32 key_of(const struct stacked *stacked)
{
	unsigned int class = size_class(stacked);

	return bucket_key(stacked->event_disk, stacked->record.op, class, stacked->sector >> class);
}

static struct stacked_list *list_of(struct bucket *bucket, const struct stacked *stacked)
{
	return stacked->remapped_bytes < stacked->record.bytes ? &bucket->waiting :
								 &bucket->remapped;
}

struct stacked *stack_find(const struct timeline *tl, const struct stack_ref *ref)
{
	struct stacked *stacked = ref->serial ? table_get(&tl->block.stacks, ref->key) : NULL;

	return stacked && stacked->self.serial == ref->serial ? stacked : NULL;
}

void stacks_note_own_io(struct timeline *tl, u8 member, int change)
{
	disk_mask_for_each(stack, &tl->disks[member].stacks)
		busy_clock_add(&tl->disks[stack].own_io, tl->now, change);
}

static u64 own_io_clock(const struct timeline *tl, const struct stacked *stacked)
{
	return busy_clock_read(&tl->disks[stacked->event_disk].own_io, tl->now);
}

static void forget(struct timeline *tl, struct stacked *stacked)
{
	struct bucket *bucket = table_get(&tl->block.stack_buckets, key_of(stacked));

	TAILQ_REMOVE(list_of(bucket, stacked), stacked, bucket_link);
	if (TAILQ_EMPTY(&bucket->waiting) && TAILQ_EMPTY(&bucket->remapped))
		free(table_take(&tl->block.stack_buckets, key_of(stacked)));
	if (stacked->flushes)
		TAILQ_REMOVE(&tl->disks[stacked->event_disk].flushing, stacked, flush_link);
	if (stacked->own_io)
		stacks_note_own_io(tl, stacked->record.disk, -1);
	table_take(&tl->block.stacks, stacked->self.key);
	TAILQ_REMOVE(&tl->block.stacked, stacked, link);
	free(stacked);
}

static void note_last_below(const struct timeline *tl, struct stacked *stacked)
{
	stacked->last_below = tl->now;
	stacked->own_io_at_last = own_io_clock(tl, stacked);
}

static void end(struct timeline *tl, struct stacked *stacked, int error)
{
	struct stacked *above = stack_find(tl, &stacked->lineage.above);
	struct stacked_bio *record = &stacked->record;

	record->end = tl->now;
	record->error = error;
	record->overdue = record->start < tl->horizon;
	record->has_members = stacked->first_below;
	if (stacked->first_below && stacked->last_below >= stacked->first_below) {
		record->own_ns += time_since(own_io_clock(tl, stacked) - stacked->own_io_at_last,
					     tl->now - stacked->last_below);
		call_note_stack(tl, &stacked->lineage.call, stacked->last_below);
	}
	if (above)
		note_last_below(tl, above);
	if (record->disk != NO_DISK) {
		tl->disks[record->disk].seen_count++;
		owner_resolve(tl, &record->origin.owner);
		deliver(tl, stacked_bio, record);
	}
	forget(tl, stacked);
}

void stack_note_start(const struct timeline *tl, const struct stack_ref *ref)
{
	struct stacked *stacked = stack_find(tl, ref);
	u64 others_ns;

	if (!stacked || stacked->first_below)
		return;
	stacked->first_below = tl->now;
	others_ns = own_io_clock(tl, stacked) - stacked->own_io_at_start;
	if (stacked->lineage.throttled_at >= stacked->record.start)
		others_ns += stacked->lineage.throttle_ns;
	stacked->record.own_ns = time_since(stacked->record.start + others_ns, tl->now);
}

/* A bio that was passed down as it is ends with its request, and has no event of its own. */
void stack_note_end(struct timeline *tl, const struct stack_ref *ref, bool passed, int error)
{
	struct stacked *stacked = stack_find(tl, ref);

	if (!stacked)
		return;
	note_last_below(tl, stacked);
	if (passed)
		end(tl, stacked, error);
}

static struct bucket *get_bucket(struct timeline *tl, u32 key)
{
	struct bucket *bucket = table_get_or_add(&tl->block.stack_buckets, key, sizeof(*bucket));

	if (bucket && !bucket->waiting.tqh_last) {
		TAILQ_INIT(&bucket->waiting);
		TAILQ_INIT(&bucket->remapped);
	}
	return bucket;
}

void stack_add(struct timeline *tl, const struct stacked *like)
{
	struct stacked *stacked = table_get(&tl->block.stacks, like->self.key);
	struct disk_state *disk = &tl->disks[like->event_disk];
	struct stacked_bio *record;
	struct bucket *bucket;

	if (stacked)
		forget(tl, stacked);
	stacked = malloc(sizeof(*stacked));
	if (!ensure(tl, stacked))
		return;
	*stacked = *like;
	record = &stacked->record;
	if (stacked->flushes && !record->bytes) {
		record->op = OP_FLUSH;
		record->exact_op = record->exact_op ? EXACT_FLUSH : EXACT_UNKNOWN;
	}
	bucket = get_bucket(tl, key_of(stacked));
	if (!ensure(tl, bucket && table_put(&tl->block.stacks, like->self.key, stacked))) {
		free(stacked);
		return;
	}

	stacked->self.serial = ++tl->serials;
	stacked->own_io_at_start = own_io_clock(tl, stacked);
	record->window = stacked->lineage.window;
	record->origin = stacked->lineage.origin;
	record->sector = stacked->sector;
	if (record->disk != NO_DISK) {
		record->sector -= tl->setup->environment.disks.at[record->disk].start_sector;
		stacked->own_io = !stacked->lineage.above.serial &&
				  record->origin.kind == ORIGIN_KERNEL;
	}
	if (stacked->own_io)
		stacks_note_own_io(tl, record->disk, 1);
	disk->size_classes |= 1U << size_class(stacked);
	TAILQ_INSERT_TAIL(&tl->block.stacked, stacked, link);
	TAILQ_INSERT_TAIL(list_of(bucket, stacked), stacked, bucket_link);
	if (stacked->flushes)
		TAILQ_INSERT_HEAD(&disk->flushing, stacked, flush_link);
}

static struct stacked *first_holding(const struct stacked_list *list, const struct event *remap)
{
	const struct dperf_ev_stack *part = &remap->body->stack;
	struct stacked *stacked;

	TAILQ_FOREACH(stacked, list, bucket_link) {
		if (stacked->event_disk == remap->arg && stacked->record.op == part->op &&
		    part->sector - stacked->sector < stacked->record.bytes / 512)
			break;
	}
	return stacked;
}

/* The oldest that still waits to be passed down. A mirror's further copy is the newest one's. */
static struct stacked *find_by_sector(const struct timeline *tl, const struct event *remap)
{
	const struct dperf_ev_stack *part = &remap->body->stack;
	struct stacked *waiting = NULL, *remapped = NULL, *found;

	for (u32 classes = tl->disks[remap->arg].size_classes; classes; classes &= classes - 1) {
		unsigned int class = __builtin_ctz(classes);

		for (u64 back = 0; back < 2; back++) {
			u32 key = bucket_key(remap->arg, part->op, class,
					     (part->sector >> class) - back);
			const struct bucket *bucket = table_get(&tl->block.stack_buckets, key);

			if (!bucket)
				continue;
			found = first_holding(&bucket->waiting, remap);
			if (found && (!waiting || found->self.serial < waiting->self.serial))
				waiting = found;
			found = waiting ? NULL : first_holding(&bucket->remapped, remap);
			if (found && (!remapped || found->self.serial > remapped->self.serial))
				remapped = found;
		}
	}
	return waiting ?: remapped;
}

struct stacked *stack_find_parent(struct timeline *tl, const struct event *remap)
{
	const struct dperf_ev_stack *part = &remap->body->stack;
	struct stacked *stacked = table_get(&tl->block.stacks, part->queue.bio);
	struct bucket *bucket;

	if (!stacked || stacked->event_disk != remap->arg)
		stacked = part->bytes ? find_by_sector(tl, remap) :
					TAILQ_FIRST(&tl->disks[remap->arg].flushing);
	if (!stacked)
		return NULL;
	bucket = table_get(&tl->block.stack_buckets, key_of(stacked));
	if (list_of(bucket, stacked) == &bucket->waiting) {
		stacked->remapped_bytes += part->queue.flags & DPERF_BIO_CLONE ?
					   stacked->record.bytes : part->bytes;
		if (list_of(bucket, stacked) == &bucket->remapped) {
			TAILQ_REMOVE(&bucket->waiting, stacked, bucket_link);
			TAILQ_INSERT_HEAD(&bucket->remapped, stacked, bucket_link);
		}
	}
	return stacked;
}

void stack_end(struct timeline *tl, u32 key, int error)
{
	struct stacked *stacked = table_get(&tl->block.stacks, key);

	if (stacked)
		end(tl, stacked, error);
}

void stacks_drop(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->block.stacked))
		forget(tl, TAILQ_FIRST(&tl->block.stacked));
}
