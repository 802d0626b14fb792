// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "analysis/stats/heatmap.h"
#include "system/error.h"

struct survey {
	struct heatmaps *maps;
	const struct selection *selection;
};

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

static void survey_add(struct survey *survey, enum span_kind kind, u64 start, u64 end)
{
	struct heatmaps *maps = survey->maps;
	struct heatmap *map = &maps->of[kind];
	u64 column = time_since(survey->selection->epoch + maps->from_ns, start) / maps->column_ns;
	unsigned int row = row_of(maps, end - start);

	map->first_row = map->count++ ? min(map->first_row, row) : row;
	map->end_row = max(map->end_row, row + 1);
	map->row_counts[row]++;
	map->cells[row][min(column, HEATMAP_COLUMNS - 1U)]++;
}

static int survey_call(void *context, const struct call *call)
{
	struct survey *survey = context;

	if (selection_has_call(survey->selection, call))
		survey_add(survey, SPAN_CALL, call->start, call->end);
	return 0;
}

static int survey_request(void *context, const struct request *request)
{
	struct survey *survey = context;

	if (selection_has_request(survey->selection, request))
		survey_add(survey, SPAN_REQUEST, request->start, request->end);
	return 0;
}

static int survey_bio(void *context, const struct stacked_bio *bio)
{
	struct survey *survey = context;

	if (selection_has_bio(survey->selection, bio))
		survey_add(survey, SPAN_BIO, bio->start, bio->end);
	return 0;
}

int heatmaps_make(struct heatmaps **out, const struct capture *capture,
		  const struct selection *selection)
{
	struct heatmaps *maps = calloc(1, sizeof(*maps));
	struct survey survey = { maps, selection };
	const struct timeline_sink sink = {
		.call = survey_call,
		.request = survey_request,
		.stacked_bio = survey_bio,
		.context = &survey,
	};
	u64 from = max(selection->from, selection->epoch), to = 0;
	int err;

	*out = maps;
	if (!maps)
		return error_nomem();
	array_for_each(window, &capture->meta.windows)
		to = max(to, min(window->end_ns, selection->to));
	maps->from_ns = from - selection->epoch;
	maps->column_ns = time_since(from, to) / HEATMAP_COLUMNS + 1;
	for (unsigned int row = 0; row <= HEATMAP_ROWS; row++)
		maps->edges_ns[row] = llround(exp10((double)row / HEATMAP_ROWS_PER_DECADE));

	err = timeline_replay(capture, &sink, NULL);
	for (struct heatmap *map = maps->of; map < maps->of + SPAN_KIND_COUNT; map++)
		for (unsigned int row = map->first_row; row < map->end_row; row++)
			map->row_shares[row] = (double)map->row_counts[row] / map->count;
	return err;
}
