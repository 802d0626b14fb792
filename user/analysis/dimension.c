// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/dimension.h"

/* The size classes end at 4 KiB, 16 KiB and so on up to 1 MiB. One more holds the rest. */
#define FIRST_CLASS_BYTES	(4U << 10)
#define LAST_CLASS_BYTES	(1U << 20)
#define CLASS_RATIO		4

static struct key disk_of(const struct io *io)
{
	return io->disk ? KEY(io->disk_index, io->disk->name) : (struct key) {};
}

static struct key op_of(const struct io *io)
{
	return KEY(io->op, op_names[io->op]);
}

static struct key size_of(const struct io *io)
{
	u32 limit = FIRST_CLASS_BYTES;

	if (io->kind == IO_CALL || !io_moves_data(io))
		return (struct key) {};
	while (limit < io->bytes)
		limit = limit < LAST_CLASS_BYTES ? limit * CLASS_RATIO : UINT32_MAX;
	return KEY(limit, NULL);
}

/* Which worker happened to clean the page cache says nothing about who dirtied it. */
static struct key process_key(const struct origin *origin)
{
	struct key key = { true, (u64)origin->kind << 32, .task = &origin->process };

	if (origin->kind != ORIGIN_WRITEBACK && origin->kind != ORIGIN_UNKNOWN) {
		key.number |= origin->process.pid;
		key.text = origin->process.comm;
	}
	return key;
}

static struct key process_of(const struct io *io)
{
	return process_key(&io->origin);
}

#define TRANSFERS (KIND(REQUEST) | KIND(BIO))

const struct dimension dimensions[] = {
	[DIM_DISK]	= { "disk", "disk", KEY_NAME, ALL_KINDS, .key_of = disk_of },
	[DIM_OP]	= { "op", "operation", KEY_NAME, ALL_KINDS, .key_of = op_of },
	[DIM_SIZE]	= { "size", "size", KEY_SIZE, TRANSFERS, .key_of = size_of },
	[DIM_PROCESS]	= { "process", "process", KEY_PROCESS, TRANSFERS, .key_of = process_of, true },
	{}
};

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
