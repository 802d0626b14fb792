// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "capture/mounts.h"
#include "capture/readiness.h"
#include "cli/commands.h"
#include "cli/measurement.h"
#include "system/error.h"
#include "system/signal.h"
#include "system/mount.h"
#include "system/text.h"
#include "workload/usage.h"

#define POLL_NS			(100 * NSEC_PER_MSEC)
#define GRACE_NS		(5 * NSEC_PER_SEC)
#define MAX_TIME_NS		(24 * 3600 * NSEC_PER_SEC)
#define LEAST_MAX_BYTES		(128 * KIB)
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

struct trace {
	struct text_list disks;
	u64 time_ns, max_bytes;
	char **command;		/* or NULL */

	sigset_t signals, old_signals;
	pid_t child;		/* while it runs */
	bool timed_out;
	int status;
	struct rusage usage;
};

static const struct usage usage = {
	.command = "trace",
	.operands = "-d DISK... [-- COMMAND...]",
	.about = "Captures all I/O on the disks until COMMAND exits, --time has passed or Ctrl-C is pressed. DISK is a disk, a partition, a dm or md device, or a path on a file system. A failing COMMAND's exit code is passed on.",
	.example = "trace -d nvme0n1 -o job.dperf -- fio job.fio",
	.most = LIST_MAX,
};

/* Appends @words with blanks between them. */
static int words_join(char **to, const char *const *words, size_t count)
{
	size_t size;
	FILE *out = open_memstream(to, &size);

	if (!out)
		return error_nomem();
	for (size_t i = 0; i < count && words[i]; i++)
		fprintf(out, "%s%.256s", i ? " " : "", words[i]);
	return fclose(out) ? error_nomem() : 0;
}

static int trace_aim(struct measurement *m, const struct trace *trace)
{
	struct environment *environment = &m->setup.environment;
	const char *inputs[LIST_MAX + 1] = {};
	struct mount mount;
	int err;

	if (m->probe.detail == DETAIL_NONE)
		return error_usage("--detail none leaves nothing to trace");
	if (m->setup.calls && m->probe.detail != DETAIL_FULL)
		return error_usage("--calls needs --detail full");
	for (unsigned int i = 0; i < trace->disks.count; i++) {
		struct stat file;

		inputs[i] = trace->disks.at[i];
		err = disk_set_add(&environment->disks, inputs[i], SCOPE_PARTITION);
		if (err == -ENODEV && i && !trace->command)
			return error_usage("%s. If it is a command, put -- before it",
					   error_last()->text);
		if (err)
			return err;
		if (stat(inputs[i], &file) || S_ISBLK(file.st_mode) ||
		    mount_find(&mount, inputs[i]))
			continue;
		if (trace->disks.count == 1)
			string_copy(environment->file_system, ENVIRONMENT_TEXT_MAX, mount.type);
	}

	err = measurement_prepare(m, inputs) ?: words_join(&m->setup.target, inputs, LIST_MAX);
	if (!err && trace->command)
		err = words_join(&m->setup.traced_command, (const char **)trace->command, LIST_MAX);
	if (!err && m->setup.calls)
		err = mounts_find(&m->setup);
	return err ?: module_require(NULL) ?: clock_require(&m->setup.environment);
}

static int child_start(struct trace *trace, bool keeps_stdout)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int err;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &trace->old_signals);
	posix_spawn_file_actions_init(&actions);
	if (!keeps_stdout)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	err = posix_spawnp(&trace->child, trace->command[0], &actions, &attributes, trace->command,
			   environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (!err)
		return 0;
	trace->child = 0;
	error_set(-err, "cannot run %s: %s", trace->command[0], strerror(err));
	error_last()->exit_code = err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return -err;
}

/* Returns whether we were told to stop. */
static bool trace_sleep(struct trace *trace, u64 ns)
{
	struct timespec span = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	siginfo_t info;
	int number = sigtimedwait(&trace->signals, &info, &span);

	if (trace->child && wait4(trace->child, &trace->status, WNOHANG, &trace->usage))
		trace->child = 0;
	if (number < 0 || number == SIGCHLD)
		return false;
	/* What the terminal sends, the command has had already. */
	if (trace->child && info.si_code != SI_KERNEL)
		kill(trace->child, number);
	return true;
}

/*
 * With a command, a signal is only passed on: it is for the command to decide
 * whether that ends it, and its last I/O belongs in the capture. A second one
 * ends the capture whatever the command does.
 */
static void trace_wait(struct trace *trace, const struct recorder *recorder)
{
	u64 end = clock_now() + (trace->time_ns ?: UINT64_MAX / 2);
	unsigned int patience = trace->command ? 2 : 1;

	while (patience && !recorder_has_ended(recorder) && (trace->child || !trace->command)) {
		u64 left = time_since(clock_now(), end);

		trace->timed_out = !left;
		if (trace->timed_out)
			return;
		patience -= trace_sleep(trace, min(left, POLL_NS));
	}
	if (!patience)
		trace->child = 0;
}

/* A command is ended only by --time. A capture that fails is no reason to disturb it. */
static void child_await(struct trace *trace)
{
	u64 end = clock_now() + GRACE_NS;

	if (trace->child && trace->timed_out)
		kill(trace->child, SIGTERM);
	else if (trace->child)
		text_line(stderr, PROGRAM ": the capture has ended; waiting for %s",
			  trace->command[0]);
	while (trace->child && !trace_sleep(trace, POLL_NS)) {
		if (trace->child && trace->timed_out && clock_now() > end) {
			text_line(stderr, PROGRAM ": %s ignores SIGTERM, and is left running",
				  trace->command[0]);
			return;
		}
	}
}

static int trace_record(struct measurement *m, struct trace *trace)
{
	struct window window = { .soaked_ns = -1, .disk_read_bytes = -1 };
	struct cpu_usage used;
	int err;

	if (trace->max_bytes)
		recorder_bound(m->recorder, trace->max_bytes);
	recorder_open_window(m->recorder);
	if (trace->command) {
		err = child_start(trace, m->presentation.format == FORMAT_TEXT);
		if (err)
			return err;
	} else {
		text_line(stderr, PROGRAM ": tracing %s%s%s; Ctrl-C ends it", m->setup.target,
			  trace->time_ns ? " for " : "",
			  trace->time_ns ? number_text(trace->time_ns, UNIT_TIME) : "");
	}
	trace_wait(trace, m->recorder);
	used = cpu_usage_of(&trace->usage);
	window.user_ns = used.user_ns;
	window.system_ns = used.system_ns;
	return recorder_close_window(m->recorder, &window);
}

static int trace_record_with_mounts(struct measurement *m, struct trace *trace)
{
	struct mount_follower *follower = NULL;
	int err = (m->setup.calls ? mounts_follow(&follower, &m->setup) : 0) ?:
		  trace_record(m, trace);

	if (follower)
		mounts_unfollow(follower, &m->outcome);
	return err;
}

static int trace_measure(struct measurement *m, struct trace *trace)
{
	int err;

	interrupt_signals(&trace->signals);
	sigaddset(&trace->signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &trace->signals, &trace->old_signals);
	err = measurement_start(m) ?: measurement_finish(m, trace_record_with_mounts(m, trace));
	child_await(trace);
	pthread_sigmask(SIG_SETMASK, &trace->old_signals, NULL);
	return err;
}

/* Cuts the arguments at "--", and returns how many come before it. */
static int command_split(struct trace *trace, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			trace->command = argv + i + 1;
			return i;
		}
	}
	return argc;
}

int trace_command(int argc, char **argv)
{
	__cleanup(measurement_free) struct measurement m = MEASUREMENT_OF(COMMAND_TRACE);
	struct trace trace = {};
	const struct flag flags[] = {
		FLAG_TEXTS("disk", "DISK", &trace.disks, "trace this disk; more may follow",
			   .letter = 'd'),
		FLAG_TIME("time", "TIME", &trace.time_ns, NSEC_PER_MSEC, MAX_TIME_NS,
			  "stop after this long, and send COMMAND a SIGTERM"),
		FLAG_SIZE("max-size", "SIZE", &trace.max_bytes, LEAST_MAX_BYTES, 1024 * TIB,
			  "end the capture before it is larger, and report what it has"),
		FLAG_BOOL("calls", &m.setup.calls,
			  "time the calls of COMMAND, or of every process, and name files and causes"),
		FLAGS_MEASUREMENT(&m),
		{}
	};
	struct operands operands;
	int err;

	err = options_parse(&usage, flags, command_split(&trace, argc, argv), argv, &operands);
	if (!err && !trace.disks.count)
		err = error_usage("trace needs a disk: -d DISK");
	if (!err && trace.command && !trace.command[0])
		err = error_usage("a command is missing after --");
	for (unsigned int i = 0; !err && i < operands.count; i++)
		if (flag_parse_texts(&flags[0], operands.at[i]))
			err = error_prefix(-EINVAL, "--disk");
	err = err ?: trace_aim(&m, &trace) ?: trace_measure(&m, &trace) ?: measurement_present(&m);
	if (err || trace.timed_out)
		return err;
	return WIFSIGNALED(trace.status) ? 128 + WTERMSIG(trace.status) : WEXITSTATUS(trace.status);
}
