// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/row.h"

/* With its histograms, a row takes about 8 KiB. */
#define ROWS_MAX 1024

static inline u64 row_id(const struct rows *rows, const struct io *io, u32 slice)
{
	const struct origin *origin = &io->origin;
	u64 id = id_add(0, io->disk_index | !io->disk << 8 | io->kind << 9 | io->op << 12 |
			   io_size_class(io) << 16 | io->exact_op << 20 | (u64)io->window << 32);
	u64 comm[2];

	id = id_add(id, origin->owner.call | (u64)slice << 32);
	if (origin->owner.file)
		id = id_add(id, origin->owner.file_key + origin->owner.data);
	if (rows->by_process) {
		memcpy(comm, origin->process.comm, sizeof(comm));
		id = id_add(id, origin->kind | (u64)origin->process.pid << 32);
		id = id_add(id_add(id, comm[0]), comm[1]);
	}
	return rows->by->count ? id_add(id, grouping_id(rows->by, io)) : id;
}

static struct row *row_new(struct rows *rows, u64 id, const struct io *io)
{
	struct row *row;

	if (rows->all.count == ROWS_MAX && rows_fold(rows))
		return NULL;
	row = map_add(&rows->all, id, rows->private_bytes);
	return !row || io_keep(&row->io, io, 0) ? NULL : row;
}

struct row *rows_add(struct rows *rows, const struct io *io, u32 slice)
{
	u64 id = row_id(rows, io, slice);
	struct row *row = map_find(&rows->all, id) ?: row_new(rows, id, io);

	return !row || tally_add(&row->tally, io) ? NULL : row;
}

int rows_fold(struct rows *rows)
{
	int err = 0;

	array_for_each(row, &rows->all)
		err = err ?: rows->fold(rows->context, *row);
	rows_free(rows);
	return err;
}

void rows_free(struct rows *rows)
{
	array_for_each(row, &rows->all) {
		io_free(&(*row)->io);
		tally_free(&(*row)->tally);
	}
	map_free(&rows->all);
}
