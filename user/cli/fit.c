// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "capture/format.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/present.h"
#include "report/json.h"
#include "report/fit.h"
#include "report/summary.h"
#include "system/error.h"

#define MAX_CAPTURES 256

static const struct usage usage = {
	.command = "fit",
	.operands = "FILE...",
	.about = "Fits a line by least squares: through two columns of one CSV file ('-' is standard input), or through captures of the record test taken at different CPU speeds. There, total time is fitted to CPU-test time, and the intercept is the raw-disk time.",
	.example = "fit results.csv --x cpu_ms --y disk_ms",
	.least = 1,
	.most = MAX_CAPTURES,
};

static const char *const decimal_names[] = { [DECIMAL_POINT] = "point", [DECIMAL_COMMA] = "comma" };

/* Only a regular file is looked into: a pipe could not be read again. */
static bool is_capture(const char *path)
{
	char magic[sizeof(FORMAT_MAGIC) - 1];
	struct stat status;
	__autoclose int fd = stat(path, &status) || !S_ISREG(status.st_mode) ? -1 :
			     open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       !memcmp(magic, FORMAT_MAGIC, sizeof(magic));
}

static int add_csv(struct normalisation *normalisation, const char *path,
		   const struct column_choice *choice)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	__autofree char *bytes = NULL;
	size_t len = 0;
	int err;

	if (!file)
		return error_errno("cannot open %s", path);
	bytes = malloc(CSV_MAX_BYTES + 1);
	if (bytes)
		len = fread(bytes, 1, CSV_MAX_BYTES + 1, file);
	err = !bytes ? error_nomem() : ferror(file) ? error_errno("cannot read it") :
	      normalisation_add_csv(normalisation, bytes, len, choice);
	if (file != stdin)
		fclose(file);
	return err ? error_prefix(err, "%s", path) : 0;
}

static int add_captures(struct normalisation *normalisation, const struct operands *files,
			struct capture **captures)
{
	for (unsigned int i = 0; i < files->count; i++) {
		__cleanup(result_free) struct result result = {};
		int err;

		if (!access(files->at[i], R_OK) && !is_capture(files->at[i]))
			return error_usage("%s is not a capture; fit takes one CSV file, or several captures",
					   files->at[i]);
		err = capture_open(&captures[i], files->at[i]);
		if (err) {
			captures[i] = NULL;
			return err;
		}
		err = result_make(&result, captures[i], NULL) ?:
		      normalisation_add_result(normalisation, &result, files->at[i]);
		if (err)
			return error_prefix(err, "%s", files->at[i]);
	}
	return 0;
}

static int print(const struct normalisation *normalisation, enum format format)
{
	warnings_print(stderr, &normalisation->notes);
	if (format == FORMAT_JSON)
		return json_print(stdout, line_to_json(normalisation));
	return line_print(stdout, normalisation);
}

int fit_command(int argc, char **argv)
{
	struct column_choice choice = {};
	enum format format = FORMAT_TEXT;
	const struct flag flags[] = {
		FLAG_TEXT("x", "COLUMN", &choice.x,
			  "a heading, or a number from 1 (default: the last but one with numbers)"),
		FLAG_TEXT("y", "COLUMN", &choice.y, "the same (default: the last with numbers)"),
		FLAG_CHOICE("decimal", "SIGN", &choice.decimal, decimal_names,
			    "point or comma, where the file leaves it open"),
		FLAGS_FORMAT(&format, text_or_json, "text (default) or json"),
		{}
	};
	struct capture *captures[MAX_CAPTURES] = {};
	struct normalisation normalisation = {};
	struct operands files;
	int err = options_parse(&usage, flags, argc, argv, &files);

	if (err)
		return err;
	if (files.count == 1 && !is_capture(files.at[0]))
		err = add_csv(&normalisation, files.at[0], &choice);
	else if (choice.x || choice.y || choice.decimal)
		err = error_usage("--x, --y and --decimal are for one CSV file");
	else
		err = add_captures(&normalisation, &files, captures);
	err = err ?: normalisation_finish(&normalisation) ?: print(&normalisation, format);
	normalisation_free(&normalisation);
	for (size_t i = 0; i < files.count && captures[i]; i++)
		capture_close(captures[i]);
	return err;
}
