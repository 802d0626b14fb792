// SPDX-License-Identifier: GPL-2.0-only
// The page of `compare`. What has clearly changed is drawn in full ink, and the rest recedes.

const CPU_BAR_HEIGHT = 38;

const isClear = figure => ['lower', 'higher'].includes(figure.verdict);

const isMixed = figure => figure.verdict === 'differs by point';

const remark = figure =>
	isClear(figure) ? `, ${figure.change}` : isMixed(figure) ? `, ${figure.verdict}` : '';

const standOut = (...children) => html('b', { style: 'color: var(--ink)' }, children);

const recede = (...children) => html('span', { class: 'note' }, children);

function whisker(px, figure, y) {
	const ends = [Math.max(figure.value - figure.ci95, 0), figure.value + figure.ci95].map(px);

	return figure.ci95 !== null && [
		line(ends[0], y, ends[1], y, 'outline'),
		ends.map(x => line(x, y - 5, x, y + 5, 'outline')),
	];
}

// A bar for each side, cut into parts: for driver CPU, the places where it was spent.
function cpuBars(names, total, parts) {
	const longest = Math.max(...total.figures.map(figure => figure.value + (figure.ci95 ?? 0)));
	const left = namesWidth(names);
	const frame = {
		name: total.title, height: names.length * CPU_BAR_HEIGHT + 52, top: 6, left, right: 170,
		x: { scale: linearScale(0, longest), format: show.tick, title: total.title },
	};
	const drawBar = (figure, side, y, px) => {
		const middle = y + CPU_BAR_HEIGHT / 2;
		let used = 0;

		return [
			barName(left, middle + 4, names[side]),
			figure.value !== null && [
				parts.map(({ stage, title, figures: all }) => {
					const from = px(used);

					used += all[side].value;
					return box(from, y + 5, px(used) - from, CPU_BAR_HEIGHT - 10, stage,
						   `${title}: ${all[side].text}`, 'part');
				}),
				whisker(px, figure, middle),
			],
			label(px(figure.value + (figure.ci95 ?? 0)) + 9, middle + 4,
			      `${figure.text}${remark(figure)}`, 'start',
			      isClear(figure) || side === 0 ? 'name' : ''),
		];
	};

	return html('div', {},
		chart(frame, (px, py, plot) => total.figures.map((figure, side) =>
			drawBar(figure, side, plot.top + side * CPU_BAR_HEIGHT, px))),
		parts.length > 1 && legend(parts.map(({ stage }) => swatch(stage, stage))));
}

// Two sides get their change and its interval in columns. More get one cell each.
function rowsTable(names, rows) {
	const ink = (row, ...children) => (row.figures.some(remark) ? standOut : recede)(children);
	const title = row => ink(row, row.point ?? (row.stage ? swatch(row.stage, row.title) : row.title));
	const reference = [shorten(names[0], 32), row => ink(row, row.figures[0].text)];

	if (names.length === 2)
		return table([
			['', title, 'words'], reference,
			[shorten(names[1], 32), row => ink(row, row.figures[1].text)],
			['change', ({ figures: [, figure] }) =>
				isClear(figure) ? standOut(figure.change) :
						  (isMixed(figure) ? standOut : recede)(figure.verdict)],
			['95% interval', ({ figures: [, figure] }) => !isMixed(figure) && recede(figure.interval)],
		], rows);

	const cell = figure => html('span', { title: `${figure.verdict} ${figure.interval}` },
		isClear(figure) ? [standOut(figure.text), html('br', {}), recede(figure.change)] :
				  recede(figure.text));

	return table([
		['', title, 'words'], reference,
		...names.slice(1).map((name, index) =>
			[shorten(name, 32), row => cell(row.figures[index + 1])]),
	], rows);
}

function differencesSection(names, { differences, uncompared }) {
	const missing = uncompared.length > 0 &&
		note(`Not compared, as some capture does not record it: ${uncompared.join(', ')}.`);

	return differences.length > 0 && section('differences', 'What else differs',
		'Any of these may be the real cause.',
		table([
			['', difference => difference.title, 'words'],
			...names.map((name, side) => [shorten(name, 32),
				difference => difference.values[side] || 'n/a', 'words']),
		], differences, 'prose'), missing);
}

function comparisonSections(page) {
	const { result, rows, sides } = page, { captures } = result;
	const names = captures.map(capture => capture.name);
	const [total, all] = ['driver_own_ns_per_request', 'cpu_ns_per_transfer']
		.map(metric => rows.find(row => row.metric === metric));
	const byPoint = [total, all].map(whole => page.point_rows.filter(row => row.metric === whole?.metric))
		.filter(some => some.length);
	const [driver, rest] = [true, false].map(wanted =>
		rows.filter(row => row.headline === wanted && !row.layer));
	const seriesOf = kind => sides.map((side, index) => ({
		name: names[index], map: side.latency.maps.find(map => map.kind === kind),
	}));
	const waits = page.cpu_only ? [] : ['request', 'call', 'bio'];
	const staged = waits.filter(kind => captures.some(capture => capture[kind]?.stages));
	const shared = waits.filter(kind => seriesOf(kind).every(one => one.map));
	const plural = kind => `${kind}s`;
	const ofFirst = captures.some(capture => capture.files.length > 1) &&
		"Of each side's first capture.";

	return [
		driver.length > 0 && section('driver', 'CPU',
			`Whiskers are 95% intervals. ${result.caveat}`,
			total && cpuBars(names, total, driver.filter(row => row.stage)),
			all && cpuBars(names, all, [{ ...all, stage: 'kernel' }]), rowsTable(names, driver)),
		byPoint.length > 0 && section('points', 'At each point',
			'The intervals of all points hold together 19 times in 20.',
			byPoint.map(some => [html('h3', {}, some[0].title), rowsTable(names, some)])),
		layerChangesSection(names, page), functionChangesSection(result), differencesSection(names, page),
		fitsSection(sides.flatMap((side, index) => side.fits
			.filter(fit => !page.cpu_only || fit.cost !== 'latency')
			.map(fit => ({ name: `${names[index]}, ${seriesName(fit)}`, fit })))),
		rest.length > 0 && section('metrics', driver.length ? 'The other figures' : 'Side by side',
			`Changes are from ${names[0]}. ${driver.length ? '' : result.caveat}`,
			rowsTable(names, rest)),
		staged.length > 0 && section('stages', 'Where the time goes', ofFirst,
			tabs(staged.map(plural), index => stageBars(
				captures.map(capture => [capture.name, capture[staged[index]]]), false))),
		shared.length > 0 && section('distribution', 'Latency distribution', ofFirst,
			tabs(shared.map(plural), index => distribution(seriesOf(shared[index])))),
	];
}
