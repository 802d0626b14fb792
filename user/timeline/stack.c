// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/stack.h"

struct stacked *stack_find(const struct timeline *tl, const struct stack_ref *ref)
{
	struct stacked *stacked = ref->serial ? table_get(&tl->stacks, ref->key) : NULL;

	return stacked && stacked->self.serial == ref->serial ? stacked : NULL;
}

static void forget(struct timeline *tl, struct stacked *stacked)
{
	table_take(&tl->stacks, stacked->self.key);
	TAILQ_REMOVE(&tl->stacked, stacked, link);
	free(stacked);
}

static void end(struct timeline *tl, struct stacked *stacked, int error)
{
	struct stacked *above = stack_find(tl, &stacked->lineage.above);
	struct stacked_bio *record = &stacked->record;

	record->end = tl->now;
	record->error = error;
	record->has_members = stacked->first_below;
	if (record->has_members)
		record->own_ns = time_since(record->start, stacked->first_below);
	if (stacked->first_below && stacked->last_below)
		record->own_ns += time_since(max(stacked->first_below, stacked->last_below), tl->now);
	if (above)
		above->last_below = tl->now;
	if (record->disk != NO_DISK)
		deliver(tl, stacked_bio, record);
	forget(tl, stacked);
}

void stack_note_start(const struct timeline *tl, const struct stack_ref *ref)
{
	struct stacked *stacked = stack_find(tl, ref);

	if (stacked && !stacked->first_below)
		stacked->first_below = tl->now;
}

/* A bio that was passed down as it is ends with its request, and has no event of its own. */
void stack_note_end(struct timeline *tl, const struct stack_ref *ref, bool passed, int error)
{
	struct stacked *stacked = stack_find(tl, ref);

	if (!stacked)
		return;
	stacked->last_below = tl->now;
	if (passed)
		end(tl, stacked, error);
}

void stack_add(struct timeline *tl, const struct event *event, u8 disk, struct lineage lineage)
{
	const struct dperf_ev_stack *body = &event->body->stack;
	struct stacked *stacked = table_get(&tl->stacks, body->queue.bio);

	if (stacked)
		forget(tl, stacked);

	stacked = malloc(sizeof(*stacked));
	if (!ensure(tl, stacked && table_put(&tl->stacks, body->queue.bio, stacked))) {
		free(stacked);
		return;
	}
	*stacked = (struct stacked) {
		.record = {
			.window = lineage.window,
			.disk = disk,
			.op = min(body->op, (u16)OP_OTHER),
			.sector = body->sector,
			.bytes = body->bytes,
			.origin = lineage.origin,
			.start = tl->now,
		},
		.lineage = lineage,
		.self = { ++tl->serials, body->queue.bio },
		.event_disk = event->arg,
		.sector = body->sector,
		.flushes = body->queue.flags & DPERF_BIO_FLUSH,
	};
	if (stacked->flushes && !body->bytes)
		stacked->record.op = OP_FLUSH;
	if (disk != NO_DISK)
		stacked->record.sector -= tl->setup->environment.disks.at[disk].start_sector;
	TAILQ_INSERT_HEAD(&tl->stacked, stacked, link);
}

static bool is_made_for(const struct dperf_ev_stack *part, const struct stacked *stacked)
{
	if (part->queue.bio == stacked->self.key)
		return true;
	if (!part->bytes)
		return stacked->flushes;
	return part->op == stacked->record.op &&
	       part->sector - stacked->sector < stacked->record.bytes / 512;
}

struct stacked *stack_find_parent(const struct timeline *tl, const struct event *remap)
{
	struct stacked *stacked;

	TAILQ_FOREACH(stacked, &tl->stacked, link) {
		if (stacked->event_disk == remap->arg && is_made_for(&remap->body->stack, stacked))
			break;
	}
	return stacked;
}

void stack_on_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct stacked *stacked = table_get(&tl->stacks, event->body->pair.a);

	if (stacked)
		end(tl, stacked, event_error(event));
}

void stacks_expire(struct timeline *tl, u64 time, u64 *horizon)
{
	struct stacked *stacked = TAILQ_FIRST(&tl->stacked);

	while (stacked) {
		struct stacked *next = TAILQ_NEXT(stacked, link);

		if (time == UINT64_MAX || stacked->record.start < time)
			forget(tl, stacked);
		else
			*horizon = min(*horizon, stacked->lineage.start);
		stacked = next;
	}
}
