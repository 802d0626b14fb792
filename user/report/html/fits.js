// SPDX-License-Identifier: GPL-2.0-only
// Cost against transfer size, with its fitted line, and the points of a sweep.

const COST_TITLES = { driver: 'Driver CPU', cpu: 'All CPU', latency: 'Latency' };

function seriesName(series) {
	return [
		series.io, series.pattern, series.op,
		series.api && series.api !== (series.depth > 1 ? 'io_uring' : 'psync') && series.api,
		series.depth > 1 && `depth ${series.depth}`,
		series.threads > 1 && `${series.threads} threads`,
		series.offset_bytes > 0 && `at ${show.bytes(series.offset_bytes)}`,
	].filter(word => word).join(' ');
}

function fitFormula(fit) {
	const term = (ns, ci95) => show.time(ns) + (ci95 === null ? '' : ` ± ${show.time(ci95)}`);

	if (fit.linear === false)
		return `not a line: ${fit.step.description}`;
	if (!fit.has_slope)
		return `${show.time(fit.mean_ns)} per transfer, with no clear cost per page`;
	return `${term(fit.fixed_ns, fit.fixed_ci95_ns)} per transfer + ` +
	       `${term(fit.per_page_ns, fit.per_page_ci95_ns)} per page`;
}

// A series is { name, fit }.
function fitChart(title, series) {
	const samples = series.flatMap(({ fit }) => fit.samples);
	const costs = samples.flatMap(sample => sample.cost_ns);
	const largest = Math.max(...samples.map(sample => sample.bytes));
	const frame = {
		name: title, height: 230,
		x: { scale: linearScale(0, largest, 2), format: show.bytes, title: 'transfer size' },
		y: {
			scale: linearScale(Math.min(0, ...costs), Math.max(...costs) * 1.08),
			format: show.tick, title: 'per transfer',
		},
	};
	const drawFit = ({ fit }, colour, px, py) => [
		fit.has_slope && fit.linear !== false &&
			curve(fit.samples.map(sample => [px(sample.bytes), py(sample.fitted_ns)]), colour,
			      { opacity: 0.6 }),
		fit.samples.map(sample => dot(px(sample.bytes), py(sample.cost_ns), colour,
					      `${show.bytes(sample.bytes)}: ${show.time(sample.cost_ns)}`)),
	];

	return html('div', { class: 'fit' }, html('h3', {}, title),
		chart(frame, (px, py) =>
			series.map((one, index) => drawFit(one, seriesColour(index), px, py))),
		legend(series.map(({ name, fit }, index) =>
			swatch(seriesColour(index), `${name}: ${fitFormula(fit)}`))));
}

function fitsSection(series) {
	const charts = Object.entries(COST_TITLES).map(([cost, title]) => {
		const chosen = series.filter(({ fit }) => fit.cost === cost && fit.samples.length);

		return chosen.length > 0 && fitChart(title, chosen);
	}).filter(one => one);

	return charts.length > 0 && section('fits', 'Cost per transfer',
		'Dots are measured, and lines fitted. A page is 4 KiB; intervals are 95%.',
		columns(charts));
}

// Where there are curves, their table has the speeds.
function pointsSection({ points, curves }) {
	const kind = points.every(point => point.call?.stages) ? 'call' : 'request';

	return section('points', 'Points', `A bar is the mean ${kind}.`,
		stageBars(points.map(point => [point.name, point[kind]]), false),
		table([
			['point', point => point.name, 'words'],
			...curves.length ? [] : [
				['throughput', point => show.rate(point.bytes_per_s)],
				['IOPS', point => show.number(point.transfers_per_s)],
				['driver CPU', point => show.time(point.driver_ns_per_transfer)],
			],
			...points.some(point => point.driver.own_range_ns) ?
				[['driver CPU per request', point => show.range(point.driver.own_range_ns)]] : [],
			['interrupts', point => show.number(point.interrupts_per_transfer)],
			...['reads', 'writes'].filter(() => points[0]?.driver.register_reads_per_request !== null)
				.map(kind => [`register ${kind} per request`,
					point => show.number(point.driver[`register_${kind}_per_request`])]),
			['segments', point => show.number(point.segments_per_request)],
			...['accounted', 'measured', 'soaked']
				.filter(way => points.some(point => point.cpu_ns_per_transfer[way] !== null))
				.map(way => [`CPU ${way}`, point => show.time(point.cpu_ns_per_transfer[way])]),
			['clocks per byte', point => show.number(point.clocks_per_byte)],
		], points));
}
