// SPDX-License-Identifier: GPL-2.0-only
// Stages as stacked bars and as tables.

const BAR_HEIGHT = 30;

const stageLegend = isShown => legend(data.stages.filter(isShown).map(({ name, owner }) =>
	swatch(name, [name, owner && html('span', { class: 'note' }, ` (${owner})`)])));

// Its part of the mean total. That is its own mean, unless it was not seen in some.
const stageMean = (latency, stage) => (latency.stages[stage.name]?.sum_ns ?? 0) / latency.total.count;

// Bars are [name, the "call" or "request" of a breakdown]. As shares, all are equally long.
function stageBars(candidates, asShares) {
	const bars = candidates.filter(([, latency]) => latency?.stages && latency.total.mean_ns);
	const longest = Math.max(...bars.map(([, latency]) => latency.total.mean_ns));
	const x = asShares ?
		{ scale: linearScale(0, 1), format: show.percent, title: 'share of the mean latency' } :
		{ scale: linearScale(0, longest), format: show.tick, title: 'mean latency' };
	const left = namesWidth(bars.map(([name]) => name));
	const frame = { name: 'Stages', height: bars.length * BAR_HEIGHT + 52, top: 6, left, right: 64, x };

	const drawBar = ([name, latency], y, px) => {
		const total = latency.total.mean_ns, at = ns => px(asShares ? ns / total : ns);
		let used = 0;

		return [
			barName(left, y + 19, name),
			data.stages.filter(stage => stageMean(latency, stage)).map(stage => {
				const ns = stageMean(latency, stage), from = at(used);

				used += ns;
				return box(from, y + 4, at(used) - from, BAR_HEIGHT - 8, stage.name,
					   `${stage.name}: ${show.time(ns)}`, 'part');
			}),
			label(at(total) + 7, y + 19, show.time(total), 'start', 'name'),
		];
	};

	return bars.length > 0 && html('div', {},
		chart(frame, (px, py, plot) =>
			bars.map((bar, index) => drawBar(bar, plot.top + index * BAR_HEIGHT, px))),
		stageLegend(stage => bars.some(([, latency]) => stageMean(latency, stage))));
}

function stageTable(kind, latency) {
	if (!latency?.total.count)
		return null;

	const stages = data.stages.filter(stage => latency.stages && stageMean(latency, stage));

	return table([
		[`${show.count(latency.total.count)} ${kind}s`, ([name]) => name, 'words'],
		...['mean', 'p50', 'p99', 'max'].map(figure =>
			[figure, ([, summary]) => show.time(summary[`${figure}_ns`])]),
	], [
		...stages.map(({ name }) => [swatch(name, name), latency.stages[name]]),
		[html('b', {}, 'total'), latency.total],
	]);
}

function holdTable(holds) {
	const rows = holds?.filter(hold => hold.ns_per_request) ?? [];

	return rows.length > 0 && table([
		['held by', hold => hold.by, 'words'],
		['per request', hold => show.time(hold.ns_per_request)],
		['requests held', hold => show.count(hold.held)],
		['setting', hold => hold.setting ?? '', 'words'],
	], rows);
}

// In the form that stageBars() takes.
const usualLatency = usual => ({
	total: { count: 1, mean_ns: usual.total_ns },
	stages: Object.fromEntries(Object.entries(usual.stages).map(([name, ns]) =>
		[name, { sum_ns: ns }])),
});

function stagesSection(result) {
	const ifSeveral = (groups, name) => groups.length > 1 ?
		groups.map(group => [`${group[name]} requests`, group.request]) : [];

	return section('stages', 'Where the time goes', null,
		stageBars([['calls', result.call], ['requests', result.request],
			['usual requests', result.stall && usualLatency(result.usual)],
			...ifSeveral(result.ops, 'op'), ...ifSeveral(result.disks, 'name')], true),
		columns(stageTable('call', result.call), stageTable('request', result.request)),
		holdTable(result.holds));
}

// The cells are those of the text report.
function groupTable({ keys, heading, rows }) {
	return rows.length > 0 && table(heading.map((title, column) =>
		[title, row => row[column], column < keys ? 'words' : ''])
		.filter(([, cell]) => rows.some(cell)), rows);
}
