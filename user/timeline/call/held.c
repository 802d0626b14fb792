// SPDX-License-Identifier: GPL-2.0-only
/*
 * Another task's request counts if the call slept for the disk until after that request had
 * ended, and for that kind of request. Where holds overlap, the time counts once, for the
 * hold that ends last.
 */
#include "timeline/call/held.h"
#include "timeline/call/owner.h"

#define RECENT_HOLDS 16384

struct held_state {
	u64 count;
	struct held_wait recent[RECENT_HOLDS];
	ARRAY(struct held_wait) found;	/* for the call that is being delivered, */
	struct holds holds;		/* and what they come to */
};

static void remember(struct timeline *tl, const struct held_wait *hold)
{
	struct held_state *held = tl->call.held ?: calloc(1, sizeof(*held));

	if (!ensure(tl, held))
		return;
	tl->call.held = held;
	tl->call.last_held = tl->now;
	held->recent[held->count++ % RECENT_HOLDS] = *hold;
}

void held_note(struct timeline *tl, const struct request *request, const struct callers *callers,
	       const struct held_wait *hold)
{
	struct held_wait whole = *hold;

	whole.is_read = request->op == OP_READ;
	whole.request_end = request->end;
	whole.noted = tl->now;
	whole.file_key = request->origin.owner.file_key;
	whole.cgroup_key = request->origin.owner.cgroup_key;
	if (!callers->submitted.count)
		remember(tl, &whole);
	array_for_each(caller, &callers->submitted) {
		whole.call = caller->id;
		remember(tl, &whole);
	}
}

static bool may_be_same(u64 key, u64 other)
{
	return !key || !other || key == other;
}

static bool is_waited_for(const struct held_wait *hold, const struct owner *caller, enum wait reason)
{
	switch (reason) {
	case WAIT_OTHER:
	case WAIT_TURN:
		return false;
	case WAIT_READ:
		return hold->is_read && may_be_same(hold->file_key, caller->file_key);
	case WAIT_WRITEBACK:
		return !hold->is_read && may_be_same(hold->file_key, caller->file_key);
	case WAIT_THROTTLE:
		return !hold->is_read && may_be_same(hold->cgroup_key, caller->cgroup_key);
	case WAIT_JOURNAL:
		return !hold->is_read;
	default:
		return true;
	}
}

static int compare_with_sleep(const void *key, const void *element)
{
	const struct sleep *sleep = element;
	u64 time = *(const u64 *)key;

	return time <= sleep->start ? -1 : time > sleep->end;
}

/* A hold of another task's request is cut to the sleep, and its stage becomes `indirect`. */
static void consider(struct timeline *tl, const struct call *call, const struct sleep *sleeps,
		     size_t count, struct held_wait hold)
{
	if (hold.call != call->id) {
		const struct sleep *sleep = count ? bsearch(&hold.request_end, sleeps, count,
							    sizeof(*sleep), compare_with_sleep) : NULL;

		if (!sleep || !is_waited_for(&hold, &call->origin.owner, sleep->reason))
			return;
		hold.start = max(hold.start, sleep->start);
		hold.stage = STAGE_INDIRECT;
	}
	if (hold.start < hold.end)
		append(tl, &tl->call.held->found, hold);
}

static int compare_ends(const void *left, const void *right)
{
	const struct held_wait *a = left, *b = right;

	return (a->end < b->end) - (a->end > b->end) ?: (int)a->by - (int)b->by;
}

/* A walk back through a call's time. Holds come in the order of their ends, the last first. */
struct rewind {
	const struct segment *first, *next;
	u64 until;		/* the time from here on has been given away */
};

/* The part of @hold that no earlier one of the walk has had, and that the call spent in its stage. */
static u64 rewind_take(struct rewind *rewind, const struct held_wait *hold)
{
	u64 end = min(hold->end, rewind->until), ns = 0;

	rewind->until = min(rewind->until, hold->start);
	while (rewind->next > rewind->first && rewind->next[-1].start >= end)
		rewind->next--;
	for (const struct segment *each = rewind->next; each > rewind->first;) {
		if ((--each)->end <= hold->start)
			break;
		if ((each->stage == STAGE_BLOCKED ? STAGE_INDIRECT : each->stage) == hold->stage)
			ns += time_overlap(each->start, each->end, hold->start, end);
	}
	return ns;
}

static void give(struct timeline *tl, struct call *call, const struct held_wait *hold, u64 ns)
{
	struct holds *holds = &tl->call.held->holds;
	struct owner limited = { .cgroup_key = hold->cgroup_key };

	if (!ns)
		return;
	call->holds = holds;
	holds->ns[hold->by] += ns;
	holds->disk[hold->by] = &tl->setup->environment.disks.at[hold->disk];
	if (hold_is_cgroups(hold->by) && !holds->cgroup) {
		owner_resolve(tl, &limited);
		holds->cgroup = limited.cgroup;
	}
}

/*
 * Requests that a scheduler holds keep their tags, so the next has to wait for one. Of another
 * task's holds, such a wait therefore gets only the time that no other hold explains.
 */
static void add_up(struct timeline *tl, struct call *call)
{
	struct rewind rewinds[STAGE_COUNT], with_tags = {
		call->segments, call->segments + call->nr_segments, UINT64_MAX
	};
	const struct held_wait *tag = NULL;
	u64 left[STAGE_COUNT], held_asleep_ns = 0;

	tl->call.held->holds = (struct holds) {};
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		rewinds[stage] = with_tags;
		left[stage] = call->stage_ns[stage];
	}
	/* While the journal's requests were in the disk, no hold was what kept the call asleep. */
	left[STAGE_INDIRECT] = time_since(call->journal_device_ns,
					  left[STAGE_INDIRECT] + left[STAGE_BLOCKED]);
	array_for_each(hold, &tl->call.held->found) {
		bool asleep = hold->stage == STAGE_INDIRECT;
		u64 ns;

		held_asleep_ns += asleep ? rewind_take(&with_tags, hold) : 0;
		if (asleep && hold->by == DPERF_HOLD_TAG) {
			tag = hold;
			continue;
		}
		ns = min(left[hold->stage], rewind_take(&rewinds[hold->stage], hold));
		left[hold->stage] -= ns;
		held_asleep_ns -= asleep ? ns : 0;
		give(tl, call, hold, ns);
	}
	if (tag)
		give(tl, call, tag, min(left[STAGE_INDIRECT], held_asleep_ns));
}

void held_total(struct timeline *tl, struct call *call, const struct sleep *sleeps, size_t count)
{
	struct held_state *held = tl->call.held;

	if (!held)
		return;
	held->found.count = 0;
	for (u64 i = held->count; i-- && held->count - i <= RECENT_HOLDS;) {
		const struct held_wait *hold = &held->recent[i % RECENT_HOLDS];

		if (hold->noted < call->start)
			break;
		if (hold->call == call->id || count)
			consider(tl, call, sleeps, count, *hold);
	}
	if (!held->found.count)
		return;
	qsort(held->found.at, held->found.count, sizeof(*held->found.at), compare_ends);
	add_up(tl, call);
}

void held_free(struct timeline *tl)
{
	if (tl->call.held)
		array_free(&tl->call.held->found);
	free(tl->call.held);
	tl->call.held = NULL;
}
