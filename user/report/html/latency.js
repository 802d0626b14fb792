// SPDX-License-Identifier: GPL-2.0-only
// The distribution of latency, and its course over time.

const HEAT_LEVELS = 6;

function latencyAxis(maps) {
	const low = Math.min(...maps.map(map => map.rows[0].from_ns));
	const high = Math.max(...maps.map(map => map.rows.at(-1).to_ns));

	return { scale: logScale(low / 1.3, high * 1.3), format: show.tick, title: 'latency' };
}

const rowRange = row => `${show.time(row.from_ns)} to ${show.time(row.to_ns)}`;

// A series is { name, map }. Marks are [name, nanoseconds], and each is named on a line of its own.
function distribution(series, marks = []) {
	const maps = series.map(one => one.map);
	const most = Math.max(...maps.flatMap(map => map.rows.map(row => row.share)));
	const y = { scale: linearScale(0, most * 1.1), format: show.percent, title: 'share' };
	const steps = ({ name, map }, colour, px, py) => [
		map.rows.filter(row => row.count).map(row => svg('g', { opacity: 0.2 },
			box(px(row.from_ns), py(row.share), px(row.to_ns) - px(row.from_ns),
			    py(0) - py(row.share), colour,
			    `${name}: ${show.count(row.count)} took ${rowRange(row)}`, 'cell'))),
		curve([px(map.rows[0].from_ns), py(0), ...map.rows.map(row =>
			[px(row.from_ns), py(row.share), px(row.to_ns), py(row.share)]),
		px(map.rows.at(-1).to_ns), py(0)], colour),
	];
	const frame = { name: 'Latency distribution', height: 250, top: 40, x: latencyAxis(maps), y };

	return html('div', {},
		chart(frame, (px, py, plot) => [
			series.map((one, index) => steps(one, seriesColour(index), px, py)),
			marks.filter(([, ns]) => ns).map(([name, ns], index) => [
				line(px(ns), plot.top, px(ns), plot.bottom, 'mark'),
				label(px(ns), plot.top - 4 - 12 * index, name, 'middle'),
			]),
		]),
		legend(series.map((one, index) => swatch(seriesColour(index), one.name))));
}

// The least count of each shade. They grow by a constant factor, so that one straggler shows.
function heatThresholds(map) {
	const most = Math.max(...map.rows.map(row => Math.max(...row.cells)));

	return [...new Set(Array.from({ length: HEAT_LEVELS }, (_, level) =>
		Math.min(Math.ceil(most ** (level / HEAT_LEVELS)), most)))];
}

function heatMap(latency, map) {
	const thresholds = heatThresholds(map);
	const shade = level => `heat${level + HEAT_LEVELS - thresholds.length}`;
	const at = column => latency.from_ns + column * latency.column_ns;
	const x = {
		scale: linearScale(at(0), at(map.rows[0].cells.length)),
		format: show.tick, title: 'time since the start',
	};
	const frame = { name: 'Latency over time', height: 250, x, y: latencyAxis([map]) };

	return html('div', {},
		chart(frame, (px, py) => map.rows.map(row => row.cells.map((count, column) =>
			count && box(px(at(column)), py(row.to_ns), px(at(1)) - px(at(0)),
				     py(row.from_ns) - py(row.to_ns),
				     shade(thresholds.findLastIndex(least => count >= least)),
				     `At ${show.time(at(column))}, ${show.count(count)} took ${rowRange(row)}`,
				     'cell')))),
		legend([html('span', { class: 'note' }, 'at least'),
			thresholds.map((least, level) => swatch(shade(level), show.count(least)))]));
}

function latencySections({ result, latency }) {
	const maps = latency.maps, first = maps.find(map => result[map.kind]?.total);
	const total = first && result[first.kind].total;

	return maps.length > 0 && html('div', { class: 'columns pair' },
		section('distribution', 'Latency distribution',
			total && `The dashed lines are those of ${first.kind}s.`,
			distribution(maps.map(map => ({ name: `${map.kind}s`, map })), total &&
				     [['median', total.p50_ns], ['p99', total.p99_ns], ['max', total.max_ns]])),
		section('heat-map', 'Latency over time', null,
			tabs(maps.map(map => `${map.kind}s`), index => heatMap(latency, maps[index]))));
}
