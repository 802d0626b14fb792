// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/dimension.h"
#include "system/error.h"
#include "system/number.h"
#include "system/text.h"

/* As in io_size_class(). */
#define FIRST_CLASS_BYTES	(4U << 10)
#define LAST_CLASS_BYTES	(1U << 20)
#define CLASS_RATIO		4

static struct key disk_of(const struct io *io)
{
	return io->disk ? NUMBERED_KEY(io->disk_index, io->disk->name) : (struct key) {};
}

static struct key op_of(const struct io *io)
{
	return NUMBERED_KEY(io->op, op_names[io->op]);
}

static struct key exact_op_of(const struct io *io)
{
	return io->exact_op ? NUMBERED_KEY(io->exact_op, exact_op_names[io->exact_op]) :
			      (struct key) {};
}

static struct key size_of(const struct io *io)
{
	unsigned int class = io_size_class(io);

	if (!class)
		return (struct key) {};
	return KEY(class < SIZE_CLASSES ? FIRST_CLASS_BYTES << 2 * (class - 1) : UINT32_MAX, NULL);
}

/* Which worker happened to clean the page cache says nothing about who dirtied it. */
static struct key process_of(const struct io *io)
{
	const struct origin *origin = &io->origin;
	struct key key = { true, .number = (u64)origin->kind << 32, .task = &origin->process };

	if (origin->kind != ORIGIN_WRITEBACK && origin->kind != ORIGIN_UNKNOWN) {
		key.number |= origin->process.pid;
		key.text = origin->process.comm;
	}
	return key;
}

static struct key request_key(const struct io *io, u32 number)
{
	return io->kind == IO_REQUEST && number != UNKNOWN ? KEY(number, NULL) : (struct key) {};
}

static struct key cpu_of(const struct io *io)
{
	return request_key(io, io->cpu);
}

static struct key queue_of(const struct io *io)
{
	return request_key(io, io->queue);
}

static struct key irq_of(const struct io *io)
{
	return request_key(io, io->irq);
}

static struct key text_key(const char *text)
{
	return text ? KEY(0, text) : (struct key) {};
}

static struct key syscall_of(const struct io *io)
{
	return text_key(io->origin.owner.call_name);
}

static struct key file_of(const struct io *io)
{
	return text_key(io->origin.owner.file);
}

static struct key cgroup_of(const struct io *io)
{
	return text_key(io->origin.owner.cgroup);
}

static struct key cause_of(const struct io *io)
{
	const struct process *cause = &io->origin.owner.cause;

	if (!cause->pid)
		return (struct key) {};
	return (struct key) {
		true, .number = (u64)ORIGIN_PROCESS << 32 | cause->pid, cause->comm, cause
	};
}

#define TRANSFERS (KIND(REQUEST) | KIND(BIO))
#define OWNED (TRANSFERS | KIND(CALL))

const struct dimension dimensions[] = {
	[DIM_DISK]	= { "disk", "disk", KEY_NAME, ALL_KINDS, .key_of = disk_of },
	[DIM_OP]	= { "op", "operation", KEY_NAME, ALL_KINDS, .key_of = op_of,
			    .names = op_names, OP_COUNT },
	[DIM_SIZE]	= { "size", "size", KEY_SIZE, TRANSFERS, .key_of = size_of },
	[DIM_PROCESS]	= { "process", "process", KEY_PROCESS, OWNED, .key_of = process_of, true },
	[DIM_EXACT_OP]	= { "exact_op", "exact operation", KEY_NAME, TRANSFERS, exact_op_of,
			    .names = exact_op_names, EXACT_COUNT },
	[DIM_SYSCALL]	= { "syscall", "call", KEY_NAME, OWNED, syscall_of, .needs_calls = true },
	[DIM_CPU]	= { "cpu", "CPU", KEY_NUMBER, KIND(REQUEST), cpu_of },
	[DIM_QUEUE]	= { "queue", "queue", KEY_NUMBER, KIND(REQUEST), queue_of },
	[DIM_IRQ]	= { "irq", "irq", KEY_NUMBER, KIND(REQUEST), irq_of },
	[DIM_FILE]	= { "file", "file", KEY_NAME, OWNED, file_of, true, .needs_calls = true },
	{ "cgroup", "cgroup", KEY_NAME, OWNED, cgroup_of, .busiest_first = true },
	{ "cause", "cause", KEY_PROCESS, OWNED, cause_of, true, .needs_calls = true },
	{}
};

struct name_list dimension_names(void)
{
	struct name_list list = {};

	for (const struct dimension *dimension = dimensions; dimension->name; dimension++)
		string_append(list.text, sizeof(list.text), ", ", dimension->name);
	return list;
}

const struct dimension *dimension_find(const char *name)
{
	for (const struct dimension *dimension = dimensions; dimension->name; dimension++)
		if (!strcmp(dimension->name, name))
			return dimension;
	error_usage("'%s' is not one of: %s", name, dimension_names().text);
	return NULL;
}

static int name_parse(const struct dimension *dimension, const char *text, struct key *key)
{
	struct name_list known = {};

	*key = KEY(0, text);
	for (unsigned int i = 0; i < dimension->nr_names; i++) {
		if (dimension->names[i] && !strcmp(dimension->names[i], text))
			return 0;
		string_append(known.text, sizeof(known.text), ", ", dimension->names[i]);
	}
	return dimension->names ? error_usage("'%s' is not one of: %s", text, known.text) : 0;
}

static int size_parse(const char *text, struct key *key)
{
	struct name_list known = {};

	*key = KEY(UINT32_MAX, NULL);
	if (strcmp(text, "max") && number_parse(text, UNIT_SIZE, 1, UINT32_MAX, &key->number))
		key->number = 0;
	for (u32 limit = FIRST_CLASS_BYTES; limit <= LAST_CLASS_BYTES; limit *= CLASS_RATIO) {
		if (key->number == limit || key->number == UINT32_MAX)
			return 0;
		string_append(known.text, sizeof(known.text), ", ", number_text(limit, UNIT_SIZE));
	}
	return error_usage("'%s' is not the largest size of a class; those are: %s, max", text,
			   known.text);
}

int key_parse(const struct dimension *dimension, const char *text, struct key *key)
{
	bool is_number = *text && !text[strspn(text, "0123456789")];

	*key = (struct key) {};
	if (!strcmp(text, "none") && dimension != &dimensions[DIM_DISK] &&
	    dimension != &dimensions[DIM_OP])
		return 0;
	if (dimension->type == KEY_SIZE)
		return size_parse(text, key);
	/* What is no number is kept as text, to be refused along with the values that there are. */
	if (dimension->type == KEY_NAME || !is_number)
		return name_parse(dimension, text, key);
	key->known = true;
	return number_parse(text, UNIT_COUNT, 0, UINT32_MAX, &key->number);
}

int key_compare(const struct key *a, const struct key *b)
{
	if (a->known != b->known)
		return b->known - a->known;
	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return strcmp(a->text ?: "", b->text ?: "");
}

u32 key_least_bytes(const struct key *key)
{
	if (key->number == UINT32_MAX)
		return LAST_CLASS_BYTES + 1;
	return key->number > FIRST_CLASS_BYTES ? key->number / CLASS_RATIO + 1 : 1;
}

const char *key_label(const struct dimension *dimension, const struct key *key,
		      struct quantity *buffer)
{
	static const char *const roles[ORIGIN_COUNT] = {
		[ORIGIN_TOOL] = "(the test)",
		[ORIGIN_CAPTURE] = "(the capture)",
		[ORIGIN_WRITEBACK] = "(write-back)",
		[ORIGIN_UNKNOWN] = "(no process)",
	};

	if (!key->known)
		return "(none)";
	if (dimension->type == KEY_NAME)
		return key->text;
	if (dimension->type == KEY_NUMBER)
		sprintf(buffer->text, "%llu", (unsigned long long)key->number);
	else if (dimension->type == KEY_SIZE)
		sprintf(buffer->text, "%s %.16s", key->number == UINT32_MAX ? "over" : "to",
			units_bytes(min(key->number, LAST_CLASS_BYTES)).text);
	else if (roles[key_origin(key)])
		return roles[key_origin(key)];
	else if (key_origin(key) == ORIGIN_KERNEL)
		sprintf(buffer->text, "[%.16s]", key->text);
	else
		sprintf(buffer->text, "%.16s %u", key->text, key_pid(key));
	return buffer->text;
}

const char *key_word(const struct dimension *dimension, const struct key *key,
		     struct quantity *buffer)
{
	if (!key || !key->known)
		return key ? "" : "(others)";
	if (dimension->type == KEY_NAME)
		return key->text;
	if (dimension->type != KEY_PROCESS)
		sprintf(buffer->text, "%llu", (unsigned long long)key->number);
	else if (key_origin(key) == ORIGIN_PROCESS || key_origin(key) == ORIGIN_KERNEL)
		sprintf(buffer->text, "%.16s %u", key->text, key_pid(key));
	else
		return key_label(dimension, key, buffer);
	return buffer->text;
}
