// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/incident.h"
#include "system/error.h"

#define INCIDENTS_KEPT	1000
#define UNFINISHED_KEPT	32
/* Nothing younger than the first is hung. With too few peers to go by, the second is. */
#define HUNG_LEAST_NS	(100 * NSEC_PER_MSEC)
#define HUNG_PEERLESS_NS	NSEC_PER_SEC
#define MIN_PEERS	8

static u64 length_of(const struct incident *incident)
{
	return time_since(incident->start, incident->end);
}

static bool overlap(const struct incident *a, const struct incident *b)
{
	return a->disk == b->disk && a->start <= b->end && b->start <= a->end;
}

static void row_remove(struct incidents *incidents, struct incident_row *row)
{
	incidents->list.count--;
	memmove(row, row + 1, (incidents->list.at + incidents->list.count - row) * sizeof(*row));
}

static int row_insert(struct incidents *incidents, const struct incident_row *added)
{
	struct incident_row *row = incidents->list.at;

	if (incidents->list.count == INCIDENTS_KEPT) {
		array_for_each(other, &incidents->list)
			if (length_of(&other->what) < length_of(&row->what))
				row = other;
		row_remove(incidents, row);
	}
	row = array_add(&incidents->list);
	if (!row)
		return -ENOMEM;
	for (; row > incidents->list.at && row[-1].what.start > added->what.start; row--)
		row[0] = row[-1];
	*row = *added;
	return 0;
}

int incidents_add(struct incidents *incidents, const struct incident *incident, enum stage stage)
{
	struct disk_incidents *disk = &incidents->disks[incident->disk];
	struct incident_row added = { *incident, stage, true };
	struct incident *all = &added.what;
	u64 known_ns = 0;

	for (size_t i = incidents->list.count; i--;) {
		struct incident_row *row = &incidents->list.at[i];
		bool goes_on = all->kind == INCIDENT_UNFINISHED;

		if (row->what.kind != all->kind || !overlap(&row->what, all))
			continue;
		/* A stall's culprit ends before those that queued behind it. */
		if (!goes_on && !stage_is_queueing(row->stage))
			added.stage = row->stage;
		added.is_new = goes_on || row->is_new;
		all->start = min(all->start, row->what.start);
		all->end = max(all->end, row->what.end);
		all->requests += goes_on ? 0 : row->what.requests;
		known_ns += length_of(&row->what) ?: 1;
		row_remove(incidents, row);
	}
	incidents->count += !known_ns;
	disk->count[all->kind] += !known_ns;
	disk->ns[all->kind] += time_since(known_ns, length_of(all));
	return row_insert(incidents, &added);
}

int incidents_add_stall(struct incidents *incidents, const struct incident *stall,
			enum stage stage, double longest_ns, double usual_ns)
{
	if (longest_ns < fmax(INCIDENT_STALL_NS, INCIDENT_STALL_RATIO * usual_ns) ||
	    stage == STAGE_THROTTLE || stage == STAGE_RECOVERY)
		return 0;
	array_for_each(row, &incidents->list)
		if ((row->what.kind == INCIDENT_TIMEOUT || row->what.kind == INCIDENT_RESET) &&
		    overlap(&row->what, stall))
			return 0;
	return incidents_add(incidents, stall, stage);
}

void unfinished_begin(struct incidents *incidents)
{
	incidents->unfinished.count = 0;
	incidents->hung = 0;
	for (size_t i = 0; i < ARRAY_SIZE(incidents->disks); i++) {
		incidents->disks[i].oldest_ns = 0;
		incidents->disks[i].hung = (struct incident_row) {};
	}
	array_for_each(row, &incidents->list)
		row->what.ongoing &= row->what.kind != INCIDENT_UNFINISHED;
}

static bool is_too_old(const struct io *io, const struct groups *peers)
{
	const struct key key[] = { dimensions[DIM_DISK].key_of(io), dimensions[DIM_OP].key_of(io) };
	const struct group *row = io_ns(io) >= HUNG_LEAST_NS ? groups_find(peers, key) : NULL;
	const struct histogram *ended;

	if (!row)
		return io_ns(io) >= HUNG_PEERLESS_NS;
	ended = row->tally.request.total.count ? &row->tally.request.total :
						 &row->tally.request.unstaged;
	if (io_ns(io) >= max(HUNG_PEERLESS_NS, 2 * ended->max))
		return true;
	return ended->count >= MIN_PEERS &&
	       io_ns(io) >= INCIDENT_STALL_RATIO * histogram_percentile(ended, 0.5);
}

static int unfinished_keep(struct incidents *incidents, const struct unfinished_row *added)
{
	__auto_type list = &incidents->unfinished;
	struct unfinished_row *row;

	if (list->count == UNFINISHED_KEPT) {
		if (list->at[list->count - 1].what.start <= added->what.start)
			return 0;
		list->count--;
	}
	row = array_add(list);
	if (!row)
		return -ENOMEM;
	for (; row > list->at && row[-1].what.start > added->what.start; row--)
		row[0] = row[-1];
	*row = *added;
	return 0;
}

int unfinished_add(struct incidents *incidents, const struct unfinished *unfinished,
		   const struct groups *peers, const struct setup *setup, bool *is_hung)
{
	struct disk_incidents *disk = &incidents->disks[unfinished->disk];
	const struct io io = io_of_unfinished(unfinished, setup);
	struct incident_row *hung = &disk->hung;

	*is_hung = unfinished->stage != STAGE_THROTTLE && is_too_old(&io, peers);
	disk->oldest_ns = max(disk->oldest_ns, io_ns(&io));
	if (*is_hung && (!hung->what.requests || io.start < hung->what.start)) {
		hung->what = (struct incident) {
			.kind = INCIDENT_UNFINISHED, .disk = io.disk_index, .window = io.window,
			.start = io.start, .end = io.end, .requests = hung->what.requests,
			.ongoing = true,
		};
		hung->stage = unfinished->stage;
	}
	hung->what.requests += *is_hung;
	return unfinished_keep(incidents, &(struct unfinished_row) { *unfinished, *is_hung });
}

int unfinished_end(struct incidents *incidents)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(incidents->disks); i++) {
		const struct incident_row *hung = &incidents->disks[i].hung;

		incidents->hung += hung->what.requests;
		if (hung->what.requests)
			err = incidents_add(incidents, &hung->what, hung->stage);
	}
	return err;
}

void incidents_forget(struct incidents *incidents, unsigned int disk)
{
	for (size_t i = incidents->list.count; i--;)
		if (incidents->list.at[i].what.disk == disk)
			row_remove(incidents, &incidents->list.at[i]);
	incidents->disks[disk] = (struct disk_incidents) {};
}

void incidents_free(struct incidents *incidents)
{
	array_free(&incidents->list);
	array_free(&incidents->unfinished);
}

struct incident_text incident_describe(const struct incident_row *row, const struct setup *setup)
{
	const struct incident *what = &row->what;
	const char *disk = setup->environment.disks.at[what->disk].name;
	const char *still = what->ongoing ? " so far" : "";
	struct quantity time = units_time(length_of(what));
	struct incident_text words;
	char requests[64];

	sprintf(requests, "%s request%s", units_count(what->requests).text,
		units_plural(what->requests));
	if (what->kind == INCIDENT_TIMEOUT)
		sprintf(words.text, "%s timed out on %s, which cost %s%s", requests, disk, time.text,
			still);
	else if (what->kind == INCIDENT_RESET && !what->requests)
		sprintf(words.text, "%s was in a reset or error handling for %s%s", disk, time.text,
			still);
	else if (what->kind == INCIDENT_RESET)
		sprintf(words.text, "%s was in a reset or error handling for %s%s, and %s waited",
			disk, time.text, still, requests);
	else if (what->kind == INCIDENT_STALL)
		sprintf(words.text, "%s on %s stalled for %s %.80s", requests, disk, time.text,
			stage_table[row->stage].phrase);
	else
		sprintf(words.text, "%s on %s had not ended after %s, last seen %.70s", requests,
			disk, time.text, stage_table[row->stage].phrase);
	return words;
}

int incidents_warn(struct outcome *notes, const struct incidents *incidents,
		   const struct setup *setup)
{
	const struct incident_row *recovery = NULL, *hung = NULL;
	size_t others = 0;
	int err = 0;

	array_for_each(row, &incidents->list) {
		if (row->what.kind == INCIDENT_UNFINISHED && row->what.ongoing) {
			hung = hung ?: row;
		} else if (row->what.kind == INCIDENT_TIMEOUT || row->what.kind == INCIDENT_RESET) {
			others += !!recovery;
			recovery = recovery ?: row;
		}
	}
	if (recovery)
		err = outcome_warn(notes, "recovery",
				   "%s%s. That time is 'recovery', neither the driver's nor the disk's. The kernel's log (dmesg) says what went wrong.",
				   incident_describe(recovery, setup).text,
				   others ? "; more trouble followed" : "");
	if (!err && hung)
		err = outcome_warn(notes, "unfinished",
				   "%s. What has not ended is in no mean. Its cause is not known yet: see the kernel's log (dmesg), or measure until the driver's time-out.",
				   incident_describe(hung, setup).text);
	return err;
}
