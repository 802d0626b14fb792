// SPDX-License-Identifier: GPL-2.0-only
#include "capture/hold_settings.h"
#include "capture/mounts.h"
#include "capture/readiness.h"
#include "capture/sampler.h"
#include "cli/measurement.h"
#include "system/error.h"
#include "system/signal.h"
#include "system/mount.h"
#include "system/scratch.h"
#include "system/text.h"
#include "system/turn.h"
#include "uapi/version.h"
#include "workload/baseline.h"

static int functions_choose(struct measurement *m)
{
	struct setup *setup = &m->setup;
	struct module_info module;
	int err;

	if (!setup->functions)
		return 0;
	if (setup->detail != DETAIL_FULL)
		return error_usage("--functions needs --detail full");
	/* It is not to be had without the module, so that is no longer a matter of choice. */
	m->probe.detail_given = true;
	setup->samples_by_nmi = setup->functions != FUNCTIONS_TRACE && sampler_has_nmi();
	if (setup->functions != FUNCTIONS_BEST)
		return 0;
	err = module_require(&module);
	if (!err)
		setup->functions = setup->samples_by_nmi || module.lacks & DPERF_LACKS_FUNCTION_TRACE ?
				   FUNCTIONS_SAMPLE : FUNCTIONS_TRACE;
	return err;
}

/* A border is hooked as a traced function is, and a sample cannot see which it lies within. */
static int layers_check(struct measurement *m)
{
	struct setup *setup = &m->setup;
	struct module_info module;
	int err;

	if (!setup->layers)
		return 0;
	if (setup->detail != DETAIL_FULL)
		return error_usage("--layers needs --detail full");
	if (setup->functions == FUNCTIONS_SAMPLE)
		return error_usage("--layers goes with --functions=trace, not with --functions=sample");
	setup->functions = setup->functions ? FUNCTIONS_TRACE : FUNCTIONS_NONE;
	m->probe.detail_given = true;
	err = module_require(&module);
	if (!err && module.lacks & DPERF_LACKS_FUNCTION_TRACE)
		return error_missing(-EOPNOTSUPP,
				     "--layers needs a kernel on which --functions=trace works; 'dperf-probe check' says what this one lacks");
	return err;
}

int measurement_prepare(struct measurement *m, const char *const *inputs)
{
	struct setup *setup = &m->setup;
	int err;

	interrupt_catch();
	setup->started_at = time(NULL);
	setup->detail = m->probe.detail;
	setup->no_idle = m->probe.no_idle;
	environment_read(&setup->environment);

	err = layers_check(m) ?: functions_choose(m) ?: present_check(&m->presentation, setup) ?:
	      text_keep(&setup->version, DPERF_VERSION) ?: text_keep(&setup->label, m->label);
	if (err || !m->output_path)
		return err;
	return output_open(&m->output, m->output_path, OUTPUT_CAPTURE, inputs);
}

/* Somebody who asked for a level of detail is not given less. */
static int detail_settle(struct measurement *m)
{
	struct setup *setup = &m->setup;
	int err = disk_set_add_path(&setup->environment.disks, m->target.path, SCOPE_WHOLE);

	if (err && (err != -ENOTBLK || setup->functions || setup->layers) &&
	    setup->detail != DETAIL_NONE)
		return err;
	if (!err && setup->detail == DETAIL_NONE)
		return text_keep(&setup->detail_reason, "--detail none was given");
	if (!err) {
		err = module_require(NULL) ?: clock_require(&setup->environment);
		if (!err || m->probe.detail_given || error_last()->exit_code != EXIT_MISSING)
			return err;
	}
	setup->detail = DETAIL_NONE;
	return text_keep(&setup->detail_reason, error_last()->text);
}

int measurement_aim(struct measurement *m, const char *path)
{
	struct environment *environment = &m->setup.environment;
	struct target *target = &m->target;
	struct mount mount;
	int err;

	if (m->force && !m->overwrite)
		return error_usage("--force means something only together with --overwrite");
	err = target_identify(target, path) ?:
	      measurement_prepare(m, (const char *[]){ path, NULL }) ?:
	      target_open(target, m->overwrite, m->force) ?:
	      text_keep(&m->setup.target, path) ?: detail_settle(m);
	if (err)
		return err;

	m->setup.target_kind = target->kind;
	if (target->kind != TARGET_DEVICE && !mount_find(&mount, path)) {
		string_copy(environment->file_system, sizeof(environment->file_system), mount.type);
		target->remote = !mount.in_memory && !environment->disks.count;
	}
	return 0;
}

int measurement_fit_io(struct measurement *m, enum io_mode *io, bool chosen)
{
	if (*io != IO_DIRECT || m->target.alignment)
		return 0;
	if (chosen)
		return error_set(-EOPNOTSUPP,
				 "%s has no direct I/O. Try --io sync or --io buffered",
				 m->target.path);
	*io = IO_BUFFERED;
	return outcome_warn(&m->outcome, "no_direct_io",
			    "%s has no direct I/O, so the test went through the page cache, as with --io buffered. Try --io sync to take every write to the disk.",
			    m->target.path);
}

/* In full detail the copies are counted. Otherwise there are only signs of them. */
static int bouncing_warn(struct measurement *m)
{
	const struct disk_set *disks = &m->setup.environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const char *reason = disk_bounce_reason(&disks->at[i]);

		if (reason)
			return outcome_warn(&m->outcome, "swiotlb",
					    "Transfers of %s are probably copied through swiotlb, because %s. That copy counts as the driver's cost per page. Compare with a boot in which it is not needed.",
					    disks->at[i].name, reason);
	}
	return 0;
}

int measurement_start(struct measurement *m)
{
	struct selection selection;
	int err = selection_make_live(&selection, &m->presentation.filter, &m->setup) ?:
		  environment_read_settings(&m->setup.environment) ?:
		  hold_settings_read(&m->setup.hold_settings, &m->setup.environment.disks, false) ?:
		  (m->setup.detail == DETAIL_FULL ? 0 : bouncing_warn(m)) ?: interrupt_check();

	if (!err && m->setup.layers && !m->setup.calls)
		err = mounts_find(&m->setup);
	/* Other programs' way into the kernel and out of it lies beyond any probe. */
	if (!err && m->setup.layers && m->setup.command == COMMAND_TRACE)
		err = baseline_measure(&m->setup.sweep);
	if (!err && !m->output_path)
		err = scratch_open(&m->output, &m->setup.environment.disks);
	if (!err && m->setup.detail != DETAIL_NONE)
		err = turn_ask(&m->turn_fd);
	if (err)
		return err;
	if (m->probe.no_idle) {
		m->idle_fd = idle_states_forbid();
		if (m->idle_fd < 0)
			return m->idle_fd;
	}
	return recorder_start(&m->recorder, &m->output, &m->setup, m->probe.ring_bytes);
}

/*
 * Keeps what there is of a capture that cannot be saved as asked. If @has_results, the failure is
 * held back until they have been shown.
 */
static int capture_salvage(struct measurement *m, int err, bool has_results)
{
	struct error cause = *error_last();

	if (!m->output_path)
		error_set(err, "%s. It is a scratch file: set TMPDIR to a folder with more room, or use -o",
			  cause.text);
	else if (lseek(m->output.fd, 0, SEEK_END) <= 0 || output_salvage(&m->output))
		error_set(err, "%s", cause.text);
	else
		error_set(err, "%s. What was measured is in %s", cause.text, m->output.path);
	if (!has_results)
		return err;
	m->save_err = err;
	m->save_error = *error_last();
	return 0;
}

int measurement_finish(struct measurement *m, int err)
{
	struct error cause = *error_last();
	struct recording recording;
	int recorder_err;

	/* A traced command may have set limits of its own. Without them the capture is still good. */
	hold_settings_read(&m->outcome.hold_settings, &m->setup.environment.disks, true);
	recorder_err = recorder_finish(m->recorder, &m->outcome, &recording);
	m->recorder = NULL;
	target_close(&m->target);
	close_fd(&m->idle_fd);
	close_fd(&m->turn_fd);
	m->idle_fd = m->turn_fd = -1;

	if (recorder_err && err != -EINTR && err != -EILSEQ)
		return capture_salvage(m, recorder_err, recording.windows);
	if (err == -ESHUTDOWN && recording.lacked) {
		/* A scratch file need only hold each point once. Later repeats are left out. */
		if (!m->output_path && recording.windows >= (m->setup.sweep.points.count ?: 1))
			return 0;
		err = error_set(-ENOSPC, "cannot write the capture: %s", recording.lacked);
		return capture_salvage(m, err, recording.windows);
	}
	if (!err) {
		err = output_commit(&m->output);
		return err ? capture_salvage(m, err, true) : 0;
	}
	/* Repeats that were finished when the disk went are worth having. */
	if (err != -EINTR && disk_set_vanished(&m->setup.environment.disks)) {
		if (m->output_path && !output_salvage(&m->output))
			return error_set(err,
					 "the disk vanished during the test (%s). What was measured until then is in %s",
					 cause.text, m->output.path);
		return error_set(err, "the disk vanished during the test (%s)", cause.text);
	}
	*error_last() = cause;
	return err;
}

static int results_present(struct measurement *m)
{
	const char *const inputs[] = { m->target.path, m->output_path, NULL };
	struct capture *capture;
	int err;

	interrupt_release();
	/* What has been measured is shown, even if a value of --where did not turn up. */
	m->presentation.filter.lenient = true;
	err = capture_open_fd(&capture, m->output.fd);
	if (err)
		return err;
	/* A result that took long to measure is not thrown away for the sake of its log. */
	if (m->log_path) {
		m->presentation.log_path = m->log_path;
		m->presentation.log_fd = max(output_open_append(m->log_path, inputs), -1);
		if (m->presentation.log_fd < 0)
			text_line(stderr,
				  "warning: %s. Choose another log with --log, or none with --no-log.",
				  error_last()->text);
	}
	err = present_capture(capture, &m->presentation);
	capture_close(capture);
	return err;
}

int measurement_present(struct measurement *m)
{
	int err = results_present(m);

	if (m->save_err)
		*error_last() = m->save_error;
	return m->save_err ?: err;
}

void measurement_free(struct measurement *m)
{
	close_fd(&m->presentation.log_fd);
	close_fd(&m->idle_fd);
	close_fd(&m->turn_fd);
	output_close(&m->output);
	target_close(&m->target);
	outcome_free(&m->outcome);
	setup_free(&m->setup);
}
