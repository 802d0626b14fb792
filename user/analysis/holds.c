// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/breakdown.h"
#include "analysis/units.h"
#include "system/error.h"
#include "system/text.h"

/* A hold with less of the time is not worth a word. */
#define LEAST_SHARE	0.05
#define MOST_SETTINGS	4

struct hold_tally {
	struct hold_sum {
		u64 count, ns, longest_ns;
		char disk[DISK_NAME_MAX], *cgroup;	/* of the longest */
	} by[DPERF_HOLD_COUNT];
};

static int sum_add(struct hold_tally **tally, enum dperf_hold by, u64 count, u64 ns, u64 longest_ns,
		   const char *disk, const char *cgroup)
{
	struct hold_sum *sum;

	*tally = *tally ?: calloc(1, sizeof(**tally));
	if (!*tally)
		return error_nomem();
	sum = &(*tally)->by[by];
	sum->count += count;
	sum->ns += ns;
	if (longest_ns <= sum->longest_ns)
		return 0;
	sum->longest_ns = longest_ns;
	string_copy(sum->disk, sizeof(sum->disk), disk);
	free(sum->cgroup);
	return text_keep(&sum->cgroup, hold_is_cgroups(by) ? cgroup : NULL);
}

int hold_tally_add(struct hold_tally **tally, const struct holds *holds)
{
	for_each_hold(by) {
		if (holds->ns[by] && sum_add(tally, by, 1, holds->ns[by], holds->ns[by],
					     holds->disk[by]->whole, holds->cgroup))
			return -ENOMEM;
	}
	return 0;
}

int hold_tally_merge(struct hold_tally **into, const struct hold_tally *from)
{
	for_each_hold(by) {
		const struct hold_sum *sum = from ? &from->by[by] : NULL;

		if (sum && sum->count &&
		    sum_add(into, by, sum->count, sum->ns, sum->longest_ns, sum->disk, sum->cgroup))
			return -ENOMEM;
	}
	return 0;
}

u64 hold_tally_ns(const struct hold_tally *tally, enum dperf_hold by)
{
	return tally ? tally->by[by].ns : 0;
}

void hold_tally_free(struct hold_tally *tally)
{
	if (!tally)
		return;
	for_each_hold(by)
		free(tally->by[by].cgroup);
	free(tally);
}

/* Whether @cgroup is, or lies below, the one whose path is the first @length bytes of @path. */
static bool is_within(const char *cgroup, const char *path, size_t length)
{
	return length <= 1 || (!strncmp(cgroup, path, length) && (!cgroup[length] || cgroup[length] == '/'));
}

static bool is_stack(const struct setup *setup, const char *name)
{
	int index = disk_set_find(&setup->environment.disks, name);

	return index >= 0 && disk_has_members(&setup->environment.disks.at[index]);
}

static bool governs(const struct hold_setting *setting, const struct setup *setup, const char *disk,
		    const char *cgroup)
{
	const char *path = setting->cgroup, *last = path ? strrchr(path, '/') : NULL;

	if (setting->disk && strcmp(setting->disk, disk) &&
	    !(setting->by == DPERF_HOLD_IO_MAX && is_stack(setup, setting->disk)))
		return false;
	if (!last || !cgroup)
		return !last;
	/* One cgroup's target holds back its siblings, and all below them. */
	if (setting->by == DPERF_HOLD_IO_LATENCY)
		return is_within(cgroup, path, last - path) && !is_within(cgroup, path, strlen(path));
	return is_within(cgroup, path, strlen(path));
}

static void setting_write(struct hold_row *row, const struct setup *setup, const char *disk,
			  const char *cgroup)
{
	unsigned int found = 0;

	array_for_each(setting, &setup->hold_settings) {
		bool of_cgroup = setting->cgroup && strcmp(setting->cgroup, "/");
		bool on_disk = setting->disk && setup->environment.disks.count > 1 && !found;
		char words[sizeof(row->setting)];

		if (setting->by != row->by || !governs(setting, setup, disk, cgroup))
			continue;
		snprintf(words, sizeof(words), "%s%s%s%s%s is %s", setting->name,
			 of_cgroup ? " of " : "", of_cgroup ? setting->cgroup : "",
			 on_disk ? " on " : "", on_disk ? setting->disk : "", setting->value);
		string_append(row->setting, sizeof(row->setting), ", ", words);
		if (++found == MOST_SETTINGS)
			break;
	}
}

static int row_compare(const void *left, const void *right)
{
	const struct hold_row *a = left, *b = right;

	return (a->ns < b->ns) - (a->ns > b->ns) ?: (int)a->by - (int)b->by;
}

int hold_list_make(struct hold_list *list, const struct hold_tally *tally, u64 count, u64 total_ns,
		   const struct setup *setup)
{
	*list = (struct hold_list) {};
	for_each_hold(by) {
		const struct hold_sum *sum = tally ? &tally->by[by] : NULL;
		struct hold_row *row;

		if (count && hold_is_measured(by, setup))
			list->measured |= 1U << by;
		if (!sum || !sum->count)
			continue;
		row = array_add(list);
		if (!row)
			return -ENOMEM;
		*row = (struct hold_row) {
			by, sum->count, sum->ns, quotient(sum->ns, count), quotient(sum->ns, total_ns)
		};
		setting_write(row, setup, sum->disk, sum->cgroup);
	}
	if (list->count)
		qsort(list->at, list->count, sizeof(*list->at), row_compare);
	return 0;
}

double hold_list_mean_ns(const struct hold_list *list, enum dperf_hold by)
{
	array_for_each(row, list) {
		if (row->by == by)
			return row->mean_ns;
	}
	return list->measured & 1U << by ? 0 : NAN;
}

struct hold_row hold_row_of(const struct holds *holds, enum dperf_hold by, const struct setup *setup)
{
	struct hold_row row = { by, 1, holds->ns[by], holds->ns[by], NAN };

	setting_write(&row, setup, holds->disk[by]->whole, holds->cgroup);
	return row;
}

struct holds *holds_copy(const struct holds *holds)
{
	struct holds *copy = malloc(sizeof(*copy) + strlen(holds->cgroup ?: "") + 1);

	if (!copy) {
		error_nomem();
		return NULL;
	}
	*copy = *holds;
	if (holds->cgroup)
		copy->cgroup = strcpy((char *)(copy + 1), holds->cgroup);
	return copy;
}

struct hold_phrase hold_phrase(const struct hold_row *row)
{
	struct hold_phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), *row->setting ? "%s (%s)" : "%s",
		 hold_kinds[row->by].phrase, row->setting);
	return phrase;
}

/*
 * Most holds put the submitter to sleep, so they delay one request at a time. With many in
 * flight that is a small share of the requests' time, though it may be all of the submitter's.
 */
double hold_weight(const struct hold_row *row, double elapsed_ns)
{
	bool sleeps = row->by != DPERF_HOLD_PLUG && row->by != DPERF_HOLD_SCHEDULER;

	return fmax(row->share, sleeps ? quotient(row->ns, elapsed_ns) : 0);
}

const struct hold_row *hold_that_matters(const struct hold_list *list, double elapsed_ns)
{
	const struct hold_row *most = list->at;

	array_for_each(row, list) {
		if (hold_weight(row, elapsed_ns) > hold_weight(most, elapsed_ns))
			most = row;
	}
	return list->count && hold_weight(most, elapsed_ns) >= LEAST_SHARE ? most : NULL;
}

void holds_say(FILE *out, const struct hold_list *list, u64 requests, double elapsed_ns)
{
	const struct hold_row *most = hold_that_matters(list, elapsed_ns);

	if (!most)
		return;
	if (most->count >= requests)
		fputs(requests > 1 ? " Each request was" : " It was", out);
	else
		fprintf(out, " %s of the %s requests %s", units_count(most->count).text,
			units_count(requests).text, most->count > 1 ? "were" : "was");
	fprintf(out, " held %s by %s%s.", units_time((double)most->ns / most->count).text,
		hold_phrase(most).text, most->count > 1 ? ", on average" : "");
}

void holds_say_of_calls(FILE *out, const struct hold_list *list)
{
	if (list->count && list->at->share >= LEAST_SHARE)
		fprintf(out, " For %s of that time, the I/O that it waits for is held by %s.",
			units_percent(list->at->share).text, hold_phrase(list->at).text);
}
