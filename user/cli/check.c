// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "capture/readiness.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/present.h"
#include "report/json.h"
#include "system/error.h"
#include "system/guard.h"
#include "system/kernel_gap.h"
#include "system/mount.h"
#include "system/text.h"
#include "workload/generator.h"

#define MAX_FINDINGS	(2 * DPERF_MAX_DISKS + 32)
#define TEXT_COLUMN	19

enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_MISSING };

static const char *const verdict_names[] = { "ok", "note", "missing" };

struct finding {
	const char *name;
	enum verdict verdict;
	char text[ERROR_TEXT_MAX];
};

struct check {
	struct setup setup;
	struct target target;
	bool wrong_clock;
	unsigned int count;
	struct finding findings[MAX_FINDINGS];
};

static const struct usage usage = {
	.command = "check",
	.operands = "[TARGET]",
	.about = "Says what can be measured on TARGET (default .), and what to do about the rest. It writes no data. The exit code is 3 if something is missing for the split into driver and disk.",
	.example = "check /mnt/data",
	.most = 1,
};

static void __printf(4, 5) finding_add(struct check *check, const char *name, enum verdict verdict,
				       const char *fmt, ...)
{
	struct finding *finding = &check->findings[check->count++];
	va_list args;

	finding->name = name;
	finding->verdict = verdict;
	va_start(args, fmt);
	vsnprintf(finding->text, sizeof(finding->text), fmt, args);
	va_end(args);
}

static void target_check(struct check *check)
{
	struct target *target = &check->target;

	if (target_open(target, false, false)) {
		finding_add(check, "target", VERDICT_MISSING, "%s", error_last()->text);
		return;
	}
	if (target->writable)
		finding_add(check, "target", VERDICT_OK,
			    "%s is a folder; the tests use files without names in it",
			    target->path);
	else if (guard_check_unused(target->path, &target->file))
		finding_add(check, "target", VERDICT_NOTE, "it can only be read; dperf %s",
			    error_last()->text);
	else
		finding_add(check, "target", VERDICT_OK,
			    "%s is a %s, and is only read unless --overwrite is given",
			    target->path, target_kind_names[target->kind]);

	if (target->alignment)
		finding_add(check, "direct_io", VERDICT_OK, "in blocks of %u bytes",
			    target->alignment);
	else
		finding_add(check, "direct_io", VERDICT_NOTE,
			    "this file system has none; use --io sync or --io buffered");
	target_close(target);
}

static void disk_check(struct check *check, const struct disk *disk)
{
	const char *const facts[] = { disk->model, disk->driver, disk->transfer_mode,
				      disk->scheduler, disk->write_cache };
	const char *bounces = disk_bounce_reason(disk);
	char text[ARRAY_SIZE(facts) * (DISK_TEXT_MAX + 2)] = "";

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		string_append(text, sizeof(text), ", ", facts[i]);
	if (disk->bio_based && !disk_has_members(disk))
		finding_add(check, "disk", VERDICT_NOTE,
			    "%s (%s) has no requests, so it gets a total latency and no stages",
			    disk->name, text);
	else
		finding_add(check, "disk", VERDICT_OK, "%s (%s)", disk->name, text);
	if (bounces)
		finding_add(check, "swiotlb", VERDICT_NOTE,
			    "transfers of %s are probably copied, because %s", disk->name, bounces);
}

static void disks_check(struct check *check)
{
	struct environment *environment = &check->setup.environment;
	struct disk_set *disks = &environment->disks;
	struct mount mount;

	if (check->target.kind != TARGET_DEVICE && !mount_find(&mount, check->target.path))
		string_copy(environment->file_system, ENVIRONMENT_TEXT_MAX, mount.type);
	if (disk_set_add_path(disks, check->target.path, SCOPE_WHOLE)) {
		disks->count = 0;
		finding_add(check, "disk", VERDICT_MISSING,
			    "%s. Only call times can be measured; choose a target on a local disk",
			    error_last()->text);
	}
	for (unsigned int i = 0; i < disks->count; i++)
		disk_check(check, &disks->at[i]);
}

/* Only attaching the probes shows which of them this kernel and this driver allow. */
static void hooks_check(struct check *check)
{
	static const struct {
		u32 hook;
		const char *name;
	} hooks[] = {
		{ DPERF_HOOK_BLOCK, "block layer" },	{ DPERF_HOOK_SUBMIT, "submit routine" },
		{ DPERF_HOOK_IRQ, "interrupts" },	{ DPERF_HOOK_IPI, "IPIs" },
		{ DPERF_HOOK_SCHED, "scheduler" },	{ DPERF_HOOK_ATA, "libata" },
		{ DPERF_HOOK_SCSI, "SCSI" },		{ DPERF_HOOK_NVME, "NVMe" },
		{ DPERF_HOOK_KPROBES, "time-outs" },	{ DPERF_HOOK_WRAPPER, "ftrace wrapper" },
	};
	const u32 needed = DPERF_HOOK_SUBMIT | DPERF_HOOK_IRQ | DPERF_HOOK_SCHED;
	char text[128] = "";
	struct module *module;
	const char *dead;

	if (module_start(&module, &check->setup, 0)) {
		finding_add(check, "hooks", VERDICT_MISSING, "%s", error_last()->text);
		return;
	}
	dead = module_dead_probes(module);
	module_close(module);
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		if (check->setup.probe.hooks & hooks[i].hook)
			string_append(text, sizeof(text), ", ", hooks[i].name);
	if (dead)
		finding_add(check, "hooks", check->setup.probe.hooks & DPERF_LACKS_SPLIT ?
			    VERDICT_MISSING : VERDICT_NOTE, "%s", dead);
	else if ((check->setup.probe.hooks & needed) == needed)
		finding_add(check, "hooks", VERDICT_OK, "%s", text);
	else
		finding_add(check, "hooks", VERDICT_NOTE,
			    "only %s; what the others would show is 'unattributed'", text);
	for (const struct kernel_gap *gap = kernel_gaps; gap->lacks; gap++)
		if (check->setup.probe.hooks & gap->lacks)
			finding_add(check, "kernel", VERDICT_NOTE, "%s", gap->text);
}

static void module_check(struct check *check)
{
	struct module_info info;
	int err = module_require(&info);

	check->wrong_clock = err == -ETIME;
	if (check->wrong_clock) {
		finding_add(check, "clock", VERDICT_MISSING, "%s", error_last()->text);
	} else if (err) {
		finding_add(check, "module", VERDICT_MISSING,
			    "%s. Until then run and sweep give call times only, and trace and watch do not work",
			    error_last()->text);
		return;
	}
	finding_add(check, "module", VERDICT_OK, "dperf.ko %s is loaded", info.version);
	if (!err && check->setup.environment.disks.count)
		hooks_check(check);
}

static void machine_check(struct check *check)
{
	const struct environment *environment = &check->setup.environment;
	const char *clock = environment->clock_source;

	if (generator_check_depth())
		finding_add(check, "io_uring", VERDICT_NOTE, "%s", error_last()->text);
	else
		finding_add(check, "io_uring", VERDICT_OK, "sweep can use any --depth");

	if (clock_require(environment))
		finding_add(check, "clock", VERDICT_MISSING, "%s", error_last()->text);
	else if (!strcmp(clock, "hpet") || !strcmp(clock, "acpi_pm"))
		finding_add(check, "clock", VERDICT_NOTE,
			    "%s is slow, and every probe reads it; 'dmesg | grep -i tsc' says why the TSC is not used",
			    clock);
	else if (*clock && !check->wrong_clock)
		finding_add(check, "clock", VERDICT_OK, "%s", clock);

	if (strchr(environment->idle_states, ' '))
		finding_add(check, "idle", VERDICT_NOTE,
			    "waking from an idle state (%s) counts as 'device'; --no-idle prevents it",
			    environment->idle_states);
	if (*environment->virtualisation && strcmp(environment->virtualisation, "none"))
		finding_add(check, "machine", VERDICT_NOTE,
			    "this is a guest (%s): the hypervisor's time for a doorbell counts as the driver's, and the rest of its time as 'device'",
			    environment->virtualisation);
}

static int check_print_json(const struct check *check)
{
	struct json_object *document = json_document("check", NULL, NULL);
	struct json_object *list = json_put_array(document, "checks");

	for (unsigned int i = 0; i < check->count; i++) {
		struct json_object *item = json_put_object(list, NULL);

		json_put_text(item, "name", check->findings[i].name);
		json_put_text(item, "status", verdict_names[check->findings[i].verdict]);
		json_put_text(item, "message", check->findings[i].text);
	}
	json_put_environment(document, &check->setup.environment);
	return json_print(stdout, document);
}

static int check_print(const struct check *check, bool json)
{
	int code = EXIT_OK;

	for (unsigned int i = 0; i < check->count; i++) {
		const struct finding *finding = &check->findings[i];

		if (finding->verdict == VERDICT_MISSING)
			code = EXIT_MISSING;
		if (!json)
			text_paragraph(stdout, TEXT_COLUMN, "%-9s %-8s %s", finding->name,
				       verdict_names[finding->verdict], finding->text);
	}
	return (json ? check_print_json(check) : 0) ?: code;
}

int check_command(int argc, char **argv)
{
	__autofree struct check *check = calloc(1, sizeof(*check));
	enum format format = FORMAT_TEXT;
	const struct flag flags[] = {
		FLAGS_FORMAT(&format, text_or_json, "text (default) or json"),
		{}
	};
	struct operands operands;
	int err;

	if (!check)
		return error_nomem();
	err = options_parse(&usage, flags, argc, argv, &operands) ?:
	      target_identify(&check->target, operands.count ? operands.at[0] : ".");
	if (err)
		return err;
	check->setup.detail = DETAIL_FULL;
	check->setup.calls = true;
	environment_read(&check->setup.environment);
	target_check(check);
	disks_check(check);
	module_check(check);
	machine_check(check);
	return check_print(check, format == FORMAT_JSON);
}
