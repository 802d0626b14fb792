// SPDX-License-Identifier: GPL-2.0-only
/*
 * "lab-spin COMMAND..." prints the CPU time in nanoseconds that a command takes from a spinner at
 * idle priority, on a machine with one CPU. The spinner counts its laps. What it loses anyway, to
 * ticks above all, is measured beforehand and left out. The command's output is dropped.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/base.h"

#define ALONE_US 100000

static volatile sig_atomic_t stop;

static void on_signal(int number)
{
	stop = 1;
}

static __attribute__((__noinline__)) double spin(double *ns)
{
	u64 start = clock_now(), laps = 0;

	for (; !stop; laps++) {
		for (int i = 0; i < 16; i++)
			asm volatile("");
	}
	*ns = clock_now() - start;
	return laps;
}

int main(int argc, char **argv)
{
	double laps, ns, lap_ns;
	int status, go[2];
	pid_t child;

	if (argc < 2)
		errx(2, "usage: spin COMMAND...");
	child = pipe2(go, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		err(1, "cannot start %s", argv[1]);
	if (!child) {
		close(go[1]);
		if (!read(go[0], &status, 1) && freopen("/dev/null", "w", stdout))
			execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param) {}))
		err(1, "cannot lower its priority");
	signal(SIGALRM, on_signal);
	signal(SIGCHLD, on_signal);
	ualarm(ALONE_US, 0);
	laps = spin(&ns);
	lap_ns = ns / laps;

	stop = 0;
	close(go[1]);
	laps = spin(&ns);
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[1]);
	printf("%.0f\n", ns - laps * lap_ns);
	return 0;
}
