// SPDX-License-Identifier: GPL-2.0-only
// A sweep's curves over its depths, or its numbers of threads.

const SCALING_CHARTS = [
	['Throughput', 'IOPS', show.brief, point => point.transfers_per_s],
	['Latency', 'mean call', show.tick, point => point.call?.total.mean_ns],
	['All CPU', 'per transfer', show.tick, point => point.cpu_ns_per_transfer[point.cpu_source]],
];

const LIMITS = { cpu: 'the CPU', disk: 'the disk' };

// Its ticks are the loads that were measured, as far as their labels have room.
function loadScale(loads) {
	const sorted = [...new Set(loads)].sort((a, b) => a - b);
	const { at } = logScale(sorted[0] / 1.2, sorted.at(-1) * 1.2, 2);
	const ticks = room => sorted.reduce((kept, load) =>
		kept.length && (at(load) - at(kept.at(-1))) * room < 0.4 ? kept : [...kept, load], []);

	return { at, ticks };
}

// A ring marks the point at which throughput stops growing.
function scalingChart({ points, curves }, [name, title, format, valueOf]) {
	const { over } = curves[0], loads = points.map(point => point[over]);
	const frame = {
		name, height: 230,
		x: {
			scale: loadScale(loads),
			format: show.count, title: over,
		},
		y: {
			scale: linearScale(0, Math.max(...points.map(point => valueOf(point) ?? 0)) * 1.1),
			format, title,
		},
	};
	const drawCurve = (one, colour, at) => {
		const known = one.points.map(index => points[index]).filter(valueOf);
		const knee = known.find(point => point === points[one.knee]);

		return [
			curve(known.map(at), colour),
			known.map(point => dot(...at(point), colour, `${point.name}: ${format(valueOf(point))}`)),
			knee && svg('circle', { cx: at(knee)[0], cy: at(knee)[1], r: 7, class: 'outline' }),
		];
	};

	return html('div', {}, html('h3', {}, name), chart(frame, (px, py) => curves.map((one, index) =>
		drawCurve(one, seriesColour(index), point => [px(point[over]), py(valueOf(point))]))));
}

function scalingSection(result) {
	const { points, curves } = result;

	if (!curves.length)
		return null;

	const rows = curves.flatMap((one, index) => one.points.map(at => ({
		...points[at],
		curve: at === one.points[0] && swatch(seriesColour(index), one.name),
		limit: at === one.knee && (LIMITS[one.limit] ?? 'not known'),
	})));
	const stops = rows.some(row => row.limit);

	return section('scaling', 'Scaling',
		stops && 'A ring marks the point at which throughput stops growing.',
		columns(SCALING_CHARTS.map(one => scalingChart(result, one))),
		table([
			...curves.length > 1 ? [['', row => row.curve, 'words']] : [],
			[curves[0].over, row => show.count(row[curves[0].over])],
			['IOPS', row => show.number(row.transfers_per_s)],
			['throughput', row => show.rate(row.bytes_per_s)],
			['mean', row => show.time(row.call?.total.mean_ns)],
			['p99', row => show.time(row.call?.total.p99_ns)],
			['driver CPU', row => show.time(row.driver_ns_per_transfer)],
			['all CPU', row => show.time(row.cpu_ns_per_transfer[row.cpu_source])],
			['IOPS per core', row => show.number(row.iops_per_core)],
			...stops ? [['limited by', row => row.limit, 'words']] : [],
		], rows));
}
