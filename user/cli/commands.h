/* SPDX-License-Identifier: GPL-2.0-only */
/* @argv[0] is the command's name. Each returns an exit code, or a negative errno value. */
#ifndef DPERF_CLI_COMMANDS_H
#define DPERF_CLI_COMMANDS_H

int run_command(int argc, char **argv);
int sweep_command(int argc, char **argv);
int trace_command(int argc, char **argv);
int watch_command(int argc, char **argv);
int report_command(int argc, char **argv);
int compare_command(int argc, char **argv);
int fit_command(int argc, char **argv);
int check_command(int argc, char **argv);

#endif /* DPERF_CLI_COMMANDS_H */
