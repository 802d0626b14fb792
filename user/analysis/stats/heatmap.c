// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "analysis/stats/heatmap.h"
#include "system/error.h"

static unsigned int row_of(const struct heatmaps *maps, u64 ns)
{
	unsigned int low = 0, high = HEATMAP_ROWS;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		if (maps->edges_ns[middle] <= ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static int heatmaps_add(void *context, const struct io *io)
{
	struct heatmaps *maps = context;
	struct heatmap *map = &maps->of[io->kind];
	u64 column = time_since(maps->selection->epoch + maps->from_ns, io->start) /
		     maps->column_ns;
	unsigned int row = row_of(maps, io_ns(io));

	if (!selection_has(maps->selection, io))
		return 0;
	map->first_row = map->count++ ? min(map->first_row, row) : row;
	map->end_row = max(map->end_row, row + 1);
	map->row_counts[row]++;
	map->cells[row][min(column, HEATMAP_COLUMNS - 1U)]++;
	return 0;
}

int heatmaps_begin(struct heatmaps **out, const struct capture *capture,
		   const struct selection *selection)
{
	struct heatmaps *maps = calloc(1, sizeof(*maps));
	u64 from = max(selection->from, selection->epoch), to = 0;

	*out = maps;
	if (!maps)
		return error_nomem();
	maps->consumer = (struct io_consumer) { &capture->meta.setup, .take = heatmaps_add };
	maps->selection = selection;
	array_for_each(window, &capture->meta.windows)
		to = max(to, min(window->end_ns, selection->to));
	maps->from_ns = from - selection->epoch;
	maps->column_ns = time_since(from, to) / HEATMAP_COLUMNS + 1;
	for (unsigned int row = 0; row <= HEATMAP_ROWS; row++)
		maps->edges_ns[row] = llround(exp10((double)row / HEATMAP_ROWS_PER_DECADE));
	return 0;
}

void heatmaps_finish(struct heatmaps *maps)
{
	for (struct heatmap *map = maps->of; map < maps->of + IO_KIND_COUNT; map++)
		for (unsigned int row = map->first_row; row < map->end_row; row++)
			map->row_shares[row] = (double)map->row_counts[row] / map->count;
}

int heatmaps_make(struct heatmaps **out, const struct capture *capture,
		  const struct selection *selection)
{
	struct timeline_sink sink;
	int err = heatmaps_begin(out, capture, selection);

	if (err)
		return err;
	sink = io_sink(&(*out)->consumer);
	err = timeline_replay(capture, &sink, NULL);
	heatmaps_finish(*out);
	return err;
}
