// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/result.h"
#include "analysis/units.h"
#include "system/text.h"

const struct program_part_info program_parts[PROGRAM_PART_COUNT] = {
	[PROGRAM_RUNNING]	= { "running_ns", "running" },
	[PROGRAM_DISK]		= { "disk_ns", "waiting for the disk" },
	[PROGRAM_RUNNABLE]	= { "runnable_ns", "waiting for a CPU" },
	[PROGRAM_EACH_OTHER]	= { "each_other_ns", "waiting for its own threads or children" },
	[PROGRAM_ASLEEP]	= { "asleep_ns", "asleep for other reasons" },
};

void program_account_make(struct program_account *account, const struct program *program)
{
	*account = (struct program_account) {
		.threads = program->threads,
		.asleep_in_ns = program->asleep_in_ns,
	};
	string_copy(account->asleep_in, sizeof(account->asleep_in), program->asleep_in ?: "");
	for (enum program_part part = 0; part < PROGRAM_PART_COUNT; part++) {
		account->ns[part] = program->ns[part];
		account->elapsed_ns += program->ns[part];
	}
	for (enum program_part part = 0; part < PROGRAM_PART_COUNT; part++)
		account->shares[part] = quotient(account->ns[part], account->elapsed_ns);
	account->other_ns = account->elapsed_ns - account->ns[PROGRAM_RUNNING] -
			    account->ns[PROGRAM_DISK];
	account->other_share = quotient(account->other_ns, account->elapsed_ns);
}

static int compare_longest_first(const void *left, const void *right)
{
	const struct group_row *a = left, *b = right;
	u64 a_ns = a->breakdown.call.total.sum_ns, b_ns = b->breakdown.call.total.sum_ns;

	return (a_ns < b_ns) - (a_ns > b_ns) ?: key_compare(a->key, b->key);
}

int program_finish(struct result *result)
{
	if (result->syscalls.count)
		qsort(result->syscalls.at, result->syscalls.count, sizeof(*result->syscalls.at),
		      compare_longest_first);
	/* A filter picks requests and calls, and a thread's running belongs to neither. */
	if (filter_is_set(&result->filter))
		result->program = (struct program_account) {};
	if (!result->setup->calls || result->setup->probe.hooks & DPERF_HOOK_FAULT)
		return 0;
	return outcome_warn(&result->notes, "no_fault_calls",
			    "page faults, and the I/O that close and umount leave to task work, are no calls here, though their requests are timed: that needs ftrace, and a kernel with CONFIG_BLK_CGROUP.");
}

/* Waiting for one another explains nothing: the time of the one that is waited for does. */
static enum program_part longest_part(const struct program_account *account)
{
	enum program_part longest = PROGRAM_DISK;

	for (enum program_part part = 0; part < PROGRAM_PART_COUNT; part++) {
		if (part != PROGRAM_EACH_OTHER && account->ns[part] > account->ns[longest])
			longest = part;
	}
	return longest;
}

static void say_elsewhere(FILE *out, const struct program_account *account, enum program_part part)
{
	u64 disk_ns = account->ns[PROGRAM_DISK];

	fprintf(out, " Most of the program's time was not the disk's: it spent %s ",
		units_time(account->ns[part]).text);
	if (part == PROGRAM_ASLEEP && account->asleep_in_ns > account->ns[part] / 2)
		fprintf(out, "asleep, mainly in %s", account->asleep_in);
	else
		fputs(program_parts[part].phrase, out);
	fprintf(out, ", and %s waiting for the disk.", disk_ns ? units_time(disk_ns).text : "none");
}

void program_conclude(FILE *out, const struct result *result)
{
	const struct program_account *account = &result->program;
	const struct group_row *most = result->syscalls.count ? result->syscalls.at : NULL;
	enum program_part longest = longest_part(account);

	if (account->threads && longest == PROGRAM_DISK) {
		fprintf(out, " The program's time went mainly to waiting for the disk (%s, against %s running)",
			units_time(account->ns[PROGRAM_DISK]).text,
			units_time(account->ns[PROGRAM_RUNNING]).text);
		if (most)
			fprintf(out, ", most of all in %s", most->key->text);
		fputc('.', out);
	}
	if (most) {
		fputc(' ', out);
		call_means_say(out, most->key->text, most->breakdown.call.total.mean_ns,
			       &most->breakdown.calls);
		holds_say_of_calls(out, &most->breakdown.call.holds);
	}
	if (longest != PROGRAM_DISK)
		say_elsewhere(out, account, longest);
}
