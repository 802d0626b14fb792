/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps that run, sweep and trace share, in the order in which they take them. */
#ifndef DPERF_CLI_MEASUREMENT_H
#define DPERF_CLI_MEASUREMENT_H

#include "capture/recorder.h"
#include "cli/options.h"
#include "cli/present.h"
#include "system/error.h"
#include "system/output.h"
#include "workload/target.h"

struct measurement {
	/* From the flags. */
	struct probe_options probe;
	struct presentation presentation;
	const char *output_path, *label, *log_path;
	bool overwrite, force;

	struct setup setup;
	struct outcome outcome;
	struct target target;
	struct output output;
	struct recorder *recorder;
	int idle_fd, turn_fd;
	int save_err;			/* why the capture could not be saved, or 0 */
	struct error save_error;
};

#define MEASUREMENT_OF(command_) {						\
	.probe = PROBE_OPTIONS_DEFAULT, .presentation = PRESENTATION_DEFAULT,	\
	.setup.command = command_, .target = TARGET_CLOSED,			\
	.output = OUTPUT_NONE, .idle_fd = -1, .turn_fd = -1			\
}

#define FLAGS_MEASUREMENT(m)									\
	FLAG_TEXT("output", "FILE", &(m)->output_path, "save the capture", .letter = 'o'),	\
	FLAG_TEXT("label", "TEXT", &(m)->label, "name the capture in reports"),		\
	FLAGS_ANY_FORMAT(&(m)->presentation.format),						\
	FLAG_BOOL("verbose", &(m)->presentation.verbose, "show every breakdown",		\
		  .letter = 'v'),								\
	FLAGS_SELECTION(&(m)->presentation.filter),						\
	FLAG_BOOL("layers", &(m)->setup.layers,							\
		  "split all CPU by layer, from the system call to the wake-up"),		\
	FLAG_CHOICE("functions", "METHOD", &(m)->setup.functions, function_method_names,	\
		    "split driver CPU by function: trace times every call, sample disturbs "	\
		    "less and is the default where it can see into handlers",			\
		    .value_is_optional = true, .constant = FUNCTIONS_BEST),			\
	FLAG_CHOICE("protocol", "MODE", &(m)->setup.protocol, declared_protocol_names,		\
		    "pio or dma: how the driver moves data, if dperf cannot tell"),		\
	FLAGS_PROBE(&(m)->probe)

#define FLAG_BUFFER(to)									\
	FLAG_CHOICE("buffer", "LAYOUT", to, buffer_layout_names,			\
		    "scattered (default): a segment for each page; contiguous: as few as can be")

#define FLAGS_OVERWRITE(m)								\
	FLAG_BOOL("overwrite", &(m)->overwrite,						\
		  "write to a device or an existing file, and destroy what it holds"),	\
	FLAG_BOOL("force", &(m)->force,							\
		  "with --overwrite: even if it holds a file system or another signature")

/*
 * Refuses a bad format or output, and reads the environment. From here on,
 * Ctrl-C only sets a flag. @inputs is as for output_open().
 */
int measurement_prepare(struct measurement *m, const char *const *inputs);
/*
 * For our own workloads: prepares, opens the target and finds its disks. If
 * there are none or the module cannot be used, only calls will be recorded.
 */
int measurement_aim(struct measurement *m, const char *path);
/* If the target has no direct I/O, that is an error where @chosen, and else a change of @io. */
int measurement_fit_io(struct measurement *m, enum io_mode *io, bool chosen);
int measurement_start(struct measurement *m);
/* Stops the recorder and, if the workload's result @err allows, saves the capture. */
int measurement_finish(struct measurement *m, int err);
/* Shows the results even if the capture could not be saved, and only then fails for that. */
int measurement_present(struct measurement *m);
void measurement_free(struct measurement *m);

#endif /* DPERF_CLI_MEASUREMENT_H */
