/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A command declares each flag once, in a table that points at its variables
 * and ends with an empty row. Parsing and --help both come from that table:
 *
 *	const struct flag flags[] = {
 *		FLAG_COUNT("repeat", "N", &repeat, 1, 1000, "run N times"),
 *		FLAG_CHOICE("io", "MODE", &io, io_mode_names, "how to do I/O"),
 *		{}
 *	};
 *	err = options_parse(&usage, flags, argc, argv, &operands);
 *	if (err)
 *		return err;
 *
 * A variable keeps its value unless its flag is given. Whatever follows a
 * row's help text is further initialisers, such as .letter = 'o'.
 */
#ifndef DPERF_CLI_OPTIONS_H
#define DPERF_CLI_OPTIONS_H

#include "capture/meta.h"
#include "system/number.h"

#define PROGRAM "dperf-probe"

#define LIST_MAX 64

/* From "a,b,c". No value occurs twice. */
struct number_list {
	unsigned int count;
	u64 at[LIST_MAX];
};

/* From a flag that is given again and again. */
struct text_list {
	unsigned int count;
	const char *at[LIST_MAX];
};

struct flag {
	const char *name;
	const char *value;	/* what --help calls its value; NULL if it takes none */
	const char *help;
	char letter;
	bool value_is_optional;	/* then parse() may be given NULL */
	bool *given;		/* may be NULL */
	int (*parse)(const struct flag *flag, const char *text);
	void *to;
	enum unit unit;
	u64 least, most;
	const char *const *names;
	unsigned int nr_names;	/* a NULL among them cannot be chosen */
	int constant;
};

#define FLAG(name_, value_, parse_, to_, ...) \
	{ .name = name_, .value = value_, .parse = parse_, .to = to_, .help = __VA_ARGS__ }
#define FLAG_TO(type, to)	_Generic(to, type * : to)
#define FLAG_TO_ENUM(to)	((to) + 0 * sizeof(char[sizeof(*(to)) == sizeof(int) ? 1 : -1]))

#define FLAG_BOOL(name, to, ...) \
	FLAG(name, NULL, flag_parse_bool, FLAG_TO(bool, to), __VA_ARGS__)
#define FLAG_TEXT(name, value, to, ...) \
	FLAG(name, value, flag_parse_text, FLAG_TO(const char *, to), __VA_ARGS__)
#define FLAG_TEXTS(name, value, to, ...) \
	FLAG(name, value, flag_parse_texts, FLAG_TO(struct text_list, to), __VA_ARGS__)

#define FLAG_NUMBER(name, value, to, unit_, least_, most_, ...)			\
	FLAG(name, value, flag_parse_number, FLAG_TO(u64, to), __VA_ARGS__,	\
	     .unit = unit_, .least = least_, .most = most_)
#define FLAG_COUNT(name, value, to, ...) FLAG_NUMBER(name, value, to, UNIT_COUNT, __VA_ARGS__)
#define FLAG_SIZE(name, value, to, ...) FLAG_NUMBER(name, value, to, UNIT_SIZE, __VA_ARGS__)
#define FLAG_TIME(name, value, to, ...) FLAG_NUMBER(name, value, to, UNIT_TIME, __VA_ARGS__)
#define FLAG_REAL(name, value, to, least_, most_, ...)				\
	FLAG(name, value, flag_parse_real, FLAG_TO(double, to), __VA_ARGS__,	\
	     .least = least_, .most = most_)
#define FLAG_NUMBERS(name, value, to, unit_, least_, most_, ...)				\
	FLAG(name, value, flag_parse_numbers, FLAG_TO(struct number_list, to), __VA_ARGS__,	\
	     .unit = unit_, .least = least_, .most = most_)

/* These store an index into the array @names_, or @constant_, in an int or an enum. */
#define FLAG_CHOICE(name, value, to, names_, ...)				\
	FLAG(name, value, flag_parse_choice, FLAG_TO_ENUM(to), __VA_ARGS__,	\
	     .names = names_, .nr_names = ARRAY_SIZE(names_))
#define FLAG_CONSTANT(name, to, constant_, ...) \
	FLAG(name, NULL, flag_parse_choice, FLAG_TO_ENUM(to), __VA_ARGS__, .constant = constant_)
#define FLAG_CHOICES(name, value, to, names_, ...)						\
	FLAG(name, value, flag_parse_choices, FLAG_TO(struct number_list, to), __VA_ARGS__,	\
	     .names = names_, .nr_names = ARRAY_SIZE(names_))

int flag_parse_bool(const struct flag *flag, const char *text);
int flag_parse_text(const struct flag *flag, const char *text);
int flag_parse_texts(const struct flag *flag, const char *text);
int flag_parse_number(const struct flag *flag, const char *text);
int flag_parse_real(const struct flag *flag, const char *text);
int flag_parse_numbers(const struct flag *flag, const char *text);
int flag_parse_choice(const struct flag *flag, const char *text);
int flag_parse_choices(const struct flag *flag, const char *text);
/* Into a struct number_list, with @find for each item. */
int flag_parse_list(const struct flag *flag, const char *text,
		    int (*find)(const struct flag *flag, const char *text, u64 *value));
int flag_parse_ring_size(const struct flag *flag, const char *text);

/* The flags of every command that uses the module. */
struct probe_options {
	enum detail detail;
	bool detail_given;
	u64 ring_bytes;		/* 0 for the default */
	bool no_idle;
};

#define PROBE_OPTIONS_DEFAULT { .detail = DETAIL_FULL }

#define FLAGS_PROBE(o)									\
	FLAG_CHOICE("detail", "LEVEL", &(o)->detail, detail_names,			\
		    "full (default) uses every hook, light only block tracepoints, "	\
		    "none no module", .given = &(o)->detail_given),			\
	FLAG("ring-size", "SIZE", flag_parse_ring_size, &(o)->ring_bytes,		\
	     "bytes of events that each CPU can hold, a power of two"),			\
	FLAG_BOOL("no-idle", &(o)->no_idle, "keep the CPUs out of deep idle states meanwhile")

struct usage {
	const char *command;
	const char *operands;	/* "[TARGET]" */
	const char *about;	/* a paragraph, which is wrapped */
	const char *example;	/* what follows the program's name */
	unsigned int least, most;	/* operands */
};

struct operands {
	unsigned int count;
	char **at;
};

/*
 * @argv[0] is the command's name. After printing --help this fails too, with
 * an empty error whose exit code is EXIT_OK, so callers need no special case.
 */
int options_parse(const struct usage *usage, const struct flag *flags, int argc, char **argv,
		  struct operands *operands);

#endif /* DPERF_CLI_OPTIONS_H */
