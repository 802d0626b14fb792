// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "system/error.h"
#include "system/signal.h"
#include "system/text.h"
#include "uapi/version.h"

#define SUMMARY_COLUMN 38

static const struct {
	const char *name, *operands, *summary;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "run", "[TARGET]", "the five-thread record test (the default)", run_command },
	{ "sweep", "[TARGET]", "cost per transfer: fixed + per 4 KiB page", sweep_command },
	{ "trace", "-d DISK... [-- COMMAND...]", "capture any workload", trace_command },
	{ "watch", "[DISK...]", "live view", watch_command },
	{ "report", "FILE", "analyse or convert a capture", report_command },
	{ "compare", "FILE FILE...", "captures side by side", compare_command },
	{ "fit", "FILE...", "least squares over a CSV or captures", fit_command },
	{ "check", "[TARGET]", "what can be measured here", check_command },
};

static int help_print(void)
{
	puts("Usage: " PROGRAM " [COMMAND] [FLAG...] [ARGUMENT...]\n");
	text_paragraph(stdout, 0, "Splits the time of each block request into driver and disk.");
	putchar('\n');
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		text_paragraph(stdout, SUMMARY_COLUMN, "  %-7s %-26s  %s", commands[i].name,
			       commands[i].operands, commands[i].summary);
	putchar('\n');
	text_paragraph(stdout, 0, "TARGET is a folder (default .), a block device or a file. A device or a file is only read, unless --overwrite is given. '" PROGRAM " COMMAND --help' lists a command's flags, and --version prints the version.");
	puts("\nExample:\n  sudo " PROGRAM " /mnt/data");
	return EXIT_OK;
}

static int dispatch(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : ".";

	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return help_print();
	if (!strcmp(word, "--version") || !strcmp(word, "-V")) {
		puts(PROGRAM " " DPERF_VERSION);
		return EXIT_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	if (*word == '-' || !strcmp(word, ".") || strchr(word, '/'))
		return run_command(argc, argv);
	return error_usage("there is no command '%s'; '" PROGRAM " --help' lists them. To test a folder of that name, write ./%s",
			   word, word);
}

static volatile sig_atomic_t pipe_closed;

static void signal_discard(int number)
{
	pipe_closed |= number == SIGPIPE;
}

static void process_prepare(void)
{
	int fd;

	/* Were one of the three closed, a disk could take its number and be sent our messages. */
	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);

	/* These become plain write errors. Unlike SIG_IGN, a handler does not outlive exec. */
	signal(SIGPIPE, signal_discard);
	signal(SIGXFSZ, signal_discard);
	text_terminal();
}

int main(int argc, char **argv)
{
	const struct error *error = error_last();
	int code;

	process_prepare();
	code = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout)) {
		/* The reader has all that it wants, as with "| head": there is nothing to say. */
		if ((pipe_closed || errno == EPIPE) &&
		    (code >= 0 || code == -EPIPE || !error->exit_code))
			return EXIT_FAILED;
		if (code >= 0 || !error->exit_code)
			code = error_errno("cannot write to standard output");
	}
	if (code >= 0)
		return code;
	if (code == -ECANCELED && !error->exit_code)
		return EXIT_OK;
	text_line(stderr, PROGRAM ": %s", *error->text ? error->text : strerror(-code));
	if (code == -EINTR)
		interrupt_deliver();
	return error->exit_code ?: EXIT_FAILED;
}
