// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>

#include "capture/registers.h"
#include "system/error.h"
#include "system/text.h"

#define VARIABLE		"DPERF_REGISTER_COUNTER"
#define PATIENCE_SECONDS	30
#define MAX_LINES		1000000
#define MAX_LINE_BYTES		128
#define MAX_COUNT		(1ULL << 40)

struct register_counter {
	const char *program;
	struct module *module;		/* NULL unless functions are wanted */
	pid_t pid;
	FILE *answers;			/* a socket, which takes the questions too */
	struct register_uses uses;	/* the first has no name */
	bool failed;
	struct error error;
};

/* The kernel's own functions that do nothing but access a register for their caller. */
static const char *const accessors[] = {
	"ioread*", "iowrite*", "__ioread*", "__iowrite*", "*memcpy_fromio*", "*memcpy_toio*",
	"*memset_io*", "logic_in*", "logic_out*", NULL
};

/* @name is empty if there is none. */
static int function_name(const struct register_counter *counter, u64 address, u64 caller,
			 char name[SYMBOL_MAX])
{
	int err;

	*name = 0;
	if (!counter->module || !address)
		return 0;
	err = module_name_address(counter->module, address, name);
	if (err || !caller || !text_matches(name, accessors))
		return err;
	return module_name_address(counter->module, caller, name);
}

static struct register_use *use_find(struct register_uses *uses, const char *name)
{
	struct register_use *added;

	if (!uses->count && !array_add(uses))
		return NULL;
	array_for_each(use, uses)
		if (!strcmp(use->function ?: "", name))
			return use;
	if (uses->count == META_MAX_REGISTER_USES)
		return uses->at;
	added = array_add(uses);
	return !added || text_keep(&added->function, name) ? NULL : added;
}

static void uses_clear(struct register_uses *uses)
{
	array_for_each(use, uses)
		free(use->function);
	array_free(uses);
}

/* READS WRITES [ADDRESS [CALLER]] */
static int line_take(struct register_counter *counter, const char *line)
{
	u64 reads, writes, address = 0, caller = 0;
	struct register_use *use;
	char name[SYMBOL_MAX];
	int end = 0, err;

	if (sscanf(line, "%" SCNu64 " %" SCNu64 "%n %" SCNx64 "%n %" SCNx64 "%n", &reads, &writes,
		   &end, &address, &end, &caller, &end) < 2 ||
	    strcmp(line + end, "\n") || reads > MAX_COUNT || writes > MAX_COUNT)
		return error_set(-EBADMSG, "it answered '%.*s'", (int)strcspn(line, "\n"), line);
	err = function_name(counter, address, caller, name);
	use = err ? NULL : use_find(&counter->uses, name);
	if (!use)
		return err ?: -ENOMEM;
	use->reads += reads;
	use->writes += writes;
	return 0;
}

static int ask(struct register_counter *counter)
{
	char line[MAX_LINE_BYTES];
	int err = 0;

	uses_clear(&counter->uses);
	if (TEMP_FAILURE_RETRY(send(fileno(counter->answers), "\n", 1, MSG_NOSIGNAL)) < 0)
		return error_set(-EPIPE, "it has ended");
	for (int lines = 0; !err && lines < MAX_LINES; lines++) {
		if (fgets(line, sizeof(line), counter->answers)) {
			if (*line == '\n')
				return 0;
			err = line_take(counter, line);
		} else if (feof(counter->answers) || errno == ECONNRESET) {
			err = error_set(-EPIPE, "it has ended");
		} else if (errno != EINTR) {
			err = error_set(-ETIMEDOUT, "it gave no answer in %d s", PATIENCE_SECONDS);
		}
	}
	return err ?: error_set(-EBADMSG, "its answer has no end");
}

/* In a process group of its own, so that it can still answer after Ctrl-C has ended a trace. */
static int spawn(struct register_counter *counter, const struct disk_set *disks, int fd)
{
	const char *argv[DPERF_MAX_DISKS + 2] = { counter->program };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	size_t argc = 1;
	sigset_t none;
	int err;

	for (unsigned int i = 0; i < disks->count; i++)
		if (!disk_has_members(&disks->at[i]))
			argv[argc++] = disks->at[i].whole;
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fd, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	err = posix_spawnp(&counter->pid, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (err)
		counter->pid = 0;
	return err ? error_set(-err, "%s", strerror(err)) : 0;
}

static int connect_to(struct register_counter *counter, const struct disk_set *disks)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot make a socket");
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	counter->answers = fdopen(ends[0], "r");
	if (!counter->answers)
		close(ends[0]);
	err = counter->answers ? spawn(counter, disks, ends[1]) : error_nomem();
	close(ends[1]);
	return err;
}

int register_counter_start(struct register_counter **out, const struct setup *setup,
			   struct module *module)
{
	const char *program = secure_getenv(VARIABLE);
	struct register_counter *counter;
	int err;

	*out = NULL;
	if (!program || !*program || setup->detail == DETAIL_NONE)
		return 0;
	counter = calloc(1, sizeof(*counter));
	if (!counter)
		return error_nomem();
	counter->program = program;
	/* Asking once shows a counter that does not work before anything is measured. */
	err = connect_to(counter, &setup->environment.disks) ?: ask(counter);
	if (err) {
		counter->failed = true;
		register_counter_stop(counter);
		return error_prefix(err, "cannot count register accesses with %s, which $" VARIABLE " names",
				    program);
	}
	counter->module = setup->functions ? module : NULL;
	*out = counter;
	return 0;
}

struct register_uses register_counter_take(struct register_counter *counter)
{
	if (counter && !counter->failed && ask(counter)) {
		counter->failed = true;
		counter->error = *error_last();
	}
	return counter && !counter->failed ? counter->uses : (struct register_uses) {};
}

int register_counter_warn(const struct register_counter *counter, struct outcome *outcome)
{
	if (!counter || !counter->failed)
		return 0;
	return outcome_warn(outcome, "register_counter",
			    "register accesses were counted only until %s failed: %s. Mend that program, or unset " VARIABLE ".",
			    counter->program, counter->error.text);
}

void register_counter_stop(struct register_counter *counter)
{
	if (!counter)
		return;
	if (counter->answers)
		fclose(counter->answers);
	/* One that works ends with its input. */
	if (counter->pid && counter->failed)
		kill(-counter->pid, SIGTERM);
	uses_clear(&counter->uses);
	free(counter);
}
