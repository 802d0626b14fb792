// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdio.h>

#include "cli/options.h"
#include "system/error.h"
#include "system/text.h"

#define MAX_FLAGS	64
#define MAX_TEXT_BYTES	4096
#define FIRST_LONG	256
#define HELP_COLUMN	26

int flag_parse_bool(const struct flag *flag, const char *text)
{
	*(bool *)flag->to = true;
	return 0;
}

static int text_store(const char **to, const char *text)
{
	if (strlen(text) > MAX_TEXT_BYTES)
		return error_usage("the text is longer than %d bytes", MAX_TEXT_BYTES);
	*to = text;
	return 0;
}

int flag_parse_text(const struct flag *flag, const char *text)
{
	return text_store(flag->to, text);
}

int flag_parse_texts(const struct flag *flag, const char *text)
{
	struct text_list *list = flag->to;

	if (list->count == LIST_MAX)
		return error_usage("it can be given at most %d times", LIST_MAX);
	return text_store(&list->at[list->count++], text);
}

int flag_parse_number(const struct flag *flag, const char *text)
{
	return number_parse(text, flag->unit, flag->least, flag->most, flag->to);
}

int flag_parse_real(const struct flag *flag, const char *text)
{
	return number_parse_real(text, flag->least, flag->most, flag->to);
}

int flag_parse_ring_size(const struct flag *flag, const char *text)
{
	u64 least = max_t(u64, DPERF_MIN_RING_BYTES, sysconf(_SC_PAGESIZE));
	u64 *bytes = flag->to;
	int err = number_parse(text, UNIT_SIZE, least, DPERF_MAX_RING_BYTES, bytes);

	if (!err && (*bytes & (*bytes - 1)))
		return error_usage("%s is not a power of two", text);
	return err;
}

static int choice_find(const struct flag *flag, const char *text, u64 *index)
{
	char known[256] = "";

	for (unsigned int i = 0; i < flag->nr_names; i++) {
		if (!flag->names[i])
			continue;
		if (!strcmp(flag->names[i], text)) {
			*index = i;
			return 0;
		}
		string_append(known, sizeof(known), ", ", flag->names[i]);
	}
	return error_usage("'%s' is not one of: %s", text, known);
}

int flag_parse_choice(const struct flag *flag, const char *text)
{
	u64 index = flag->constant;
	int err = text ? choice_find(flag, text, &index) : 0;

	if (!err)
		*(int *)flag->to = index;
	return err;
}

static int number_find(const struct flag *flag, const char *text, u64 *value)
{
	return number_parse(text, flag->unit, flag->least, flag->most, value);
}

int flag_parse_list(const struct flag *flag, const char *text,
		    int (*find)(const struct flag *flag, const char *text, u64 *value))
{
	struct number_list *list = flag->to;
	__autofree char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return error_nomem();
	for (list->count = 0; rest; list->count++) {
		const char *item = strsep(&rest, ",");
		int err;

		if (list->count == LIST_MAX)
			return error_usage("a list has at most %d values", LIST_MAX);
		err = find(flag, item, &list->at[list->count]);
		if (err)
			return err;
		for (unsigned int i = 0; i < list->count; i++)
			if (list->at[i] == list->at[list->count])
				return error_usage("%s is in the list twice", item);
	}
	return 0;
}

int flag_parse_numbers(const struct flag *flag, const char *text)
{
	return flag_parse_list(flag, text, number_find);
}

int flag_parse_choices(const struct flag *flag, const char *text)
{
	return flag_parse_list(flag, text, choice_find);
}

static void flag_print(const struct flag *flag)
{
	char letter[] = { '-', flag->letter, ',', 0 }, value[32] = "", name[80];

	if (flag->value)
		snprintf(value, sizeof(value), flag->value_is_optional ? "[=%s]" : " %s",
			 flag->value);
	if (snprintf(name, sizeof(name), "  %-4s--%s%s", flag->letter ? letter : "", flag->name,
		     value) > HELP_COLUMN - 2) {
		puts(name);
		*name = 0;
	}
	text_paragraph(stdout, HELP_COLUMN, "%-*s%s", HELP_COLUMN, name, flag->help);
}

static int help_print(const struct usage *usage, const struct flag *flags)
{
	text_paragraph(stdout, 7, "Usage: " PROGRAM " %s [FLAG...] %s", usage->command,
		       usage->operands);
	putchar('\n');
	text_paragraph(stdout, 0, "%s", usage->about);
	putchar('\n');
	for (; flags->name; flags++)
		flag_print(flags);
	flag_print(&(struct flag){ .name = "help", .letter = 'h', .help = "show this text" });
	printf("\nExample:\n  " PROGRAM " %s\n", usage->example);

	*error_last() = (struct error){ .exit_code = EXIT_OK };
	return -ECANCELED;
}

static const struct flag *flag_find(const struct flag *flags, int code)
{
	if (code >= FIRST_LONG)
		return &flags[code - FIRST_LONG];
	for (; flags->name; flags++)
		if (code && flags->letter == code)
			return flags;
	return NULL;
}

static int flag_refuse(const struct usage *usage, const struct flag *flag, const char *word)
{
	if (flag && flag->value)
		return error_usage("--%s needs a value: --%s %s", flag->name, flag->name,
				   flag->value);
	if (flag)
		return error_usage("--%s takes no value", flag->name);
	return error_usage("%s has no flag %s; '" PROGRAM " %s --help' lists them", usage->command,
			   optopt ? (char[]){ '-', optopt, 0 } : word, usage->command);
}

static void getopt_describe(const struct flag *flags, struct option *longs, char *shorts)
{
	for (int i = 0; i < MAX_FLAGS && flags[i].name; i++) {
		const struct flag *flag = &flags[i];

		*longs = (struct option){ .name = flag->name, .val = FIRST_LONG + i };
		if (flag->value)
			longs->has_arg = flag->value_is_optional ? optional_argument :
								   required_argument;
		if (flag->letter)
			shorts += sprintf(shorts, "%c%.*s", flag->letter, longs->has_arg, "::");
		longs++;
	}
	*longs = (struct option){ .name = "help", .val = 'h' };
}

int options_parse(const struct usage *usage, const struct flag *flags, int argc, char **argv,
		  struct operands *operands)
{
	struct option longs[MAX_FLAGS + 2] = {};
	char shorts[3 * MAX_FLAGS + 2] = "h";
	int code;

	getopt_describe(flags, longs, shorts + 1);
	opterr = 0;
	optind = 0;
	while ((code = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		const struct flag *flag = flag_find(flags, code);
		int err;

		if (code == 'h')
			return help_print(usage, flags);
		if (!flag)
			return flag_refuse(usage, flag_find(flags, optopt), argv[optind - 1]);
		err = flag->parse(flag, optarg);
		if (err)
			return error_prefix(err, "--%s", flag->name);
		if (flag->given)
			*flag->given = true;
	}

	*operands = (struct operands){ .count = argc - optind, .at = argv + optind };
	if (operands->count > usage->most)
		return error_usage("'%s' is one argument too many: " PROGRAM " %s %s",
				   operands->at[usage->most], usage->command, usage->operands);
	if (operands->count < usage->least)
		return error_usage("an argument is missing: " PROGRAM " %s %s", usage->command,
				   usage->operands);
	return 0;
}
