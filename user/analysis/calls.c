// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/breakdown.h"
#include "analysis/units.h"

#define OVERLAP_RATIO	1.1
/* A wait with less of a call's time is not worth a word. */
#define LEAST_SHARE	0.1

const struct wait_kind wait_kinds[WAIT_COUNT] = {
	[WAIT_OTHER]	 = { "other", "something else, such as a lock" },
	[WAIT_TURN]	 = { "turn", "a worker, or the request linked before it" },
	[WAIT_JOURNAL]	 = { "journal", "the journal's commit" },
	[WAIT_WRITEBACK] = { "writeback", "write-back" },
	[WAIT_THROTTLE]	 = { "dirty_throttling", "dirty-page throttling" },
	[WAIT_READ]	 = { "shared_read", "a read that another call began" },
	[WAIT_LOCK]	 = { "lock_holder", "a task that was waiting for the disk" },
};

void call_counts_add(struct call_counts *counts, const struct call *call)
{
	u32 requests = call->requests + call->journal_requests;
	u64 for_the_disk = 0;

	counts->asked_bytes += call->bytes;
	if (!call->staged)
		return;
	for (enum wait wait = 0; wait < WAIT_COUNT; wait++) {
		counts->wait_ns[wait] += call->wait_ns[wait];
		for_the_disk += wait < WAIT_JOURNAL ? 0 : call->wait_ns[wait];
	}
	counts->calls++;
	counts->ns += call->end - call->start;
	counts->cached += !call->needed_disk && !requests && !for_the_disk &&
			  !call->stage_ns[STAGE_QUEUE];
	counts->requests += requests;
	counts->flushes += call->flushes;
	counts->journal_requests += call->journal_requests + call->own_journal_requests;
	counts->device_ns += min(call->in_disk_ns + call->journal_device_ns, call->end - call->start);
	counts->requests_device_ns += call->requests_device_ns;
}

struct call_means call_means_make(const struct call_counts *counts, u64 calls, bool measured)
{
	double staged = measured ? counts->calls : 0;
	struct call_means means = {
		.count = calls ? (double)(counts->calls ?: calls) : NAN,
		.asked_bytes = measured ? (double)counts->asked_bytes : NAN,
		.cached = staged ? (double)counts->cached : NAN,
		.requests = quotient(counts->requests, staged),
		.flushes = quotient(counts->flushes, staged),
		.journal_requests = quotient(counts->journal_requests, staged),
		.device_share = staged ? quotient(counts->device_ns, counts->ns) : NAN,
		.in_turn = counts->requests_device_ns <= OVERLAP_RATIO * counts->device_ns,
	};

	for (enum wait wait = 0; wait < WAIT_COUNT; wait++)
		means.wait_ns[wait] = quotient(counts->wait_ns[wait], staged);
	return means;
}

enum wait wait_longest(const double wait_ns[WAIT_COUNT])
{
	enum wait longest = 0;

	for (enum wait wait = 0; wait < WAIT_COUNT; wait++) {
		if (wait_ns[wait] > wait_ns[longest])
			longest = wait;
	}
	return longest;
}

/* A word if it is nearly a small whole number. */
static struct quantity amount(double value)
{
	static const char *const words[] = {
		"no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"
	};
	struct quantity quantity;

	if (value > 0.5 && value < 9.5 && fabs(value - round(value)) < 0.05)
		strcpy(quantity.text, words[lround(value)]);
	else
		snprintf(quantity.text, sizeof(quantity.text), "%.*f", value < 1 ? 2 : value < 9.95, value);
	return quantity;
}

static void say_requests(FILE *out, const struct call_means *means)
{
	bool one = !strcmp(amount(means->requests).text, "one");

	fprintf(out, ": %s request%s%s, %s in the disk", amount(means->requests).text, one ? "" : "s",
		means->requests >= 1.95 && means->in_turn ? " in turn" : "",
		units_percent(means->device_share).text);
	if (means->journal_requests >= LEAST_SHARE * means->requests)
		fprintf(out, ", %s%s for the journal", one ? "" : amount(means->journal_requests).text,
			one ? "partly" : " of them");
}

void call_means_say(FILE *out, const char *name, double mean_ns, const struct call_means *means)
{
	enum wait wait = wait_longest(means->wait_ns);
	double cached = means->cached / means->count;
	/* These names are spoken letter by letter. */
	bool vowel = strchr("aeiou", *name) || !strncmp(name, "fs", 2) || !strncmp(name, "fd", 2) ||
		     !strncmp(name, "ms", 2);

	fprintf(out, "A%s %s takes %s", vowel ? "n" : "", name, units_time(mean_ns).text);
	if (cached >= 0.5)
		fprintf(out, ": %s are served from the cache", units_percent(cached).text);
	else if (means->requests > 0)
		say_requests(out, means);
	if (means->wait_ns[wait] >= LEAST_SHARE * mean_ns &&
	    (wait != WAIT_JOURNAL || !means->journal_requests))
		fprintf(out, "; %s of the time is spent waiting for %s",
			units_percent(means->wait_ns[wait] / mean_ns).text, wait_kinds[wait].phrase);
	fputc('.', out);
}
