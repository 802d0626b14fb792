// SPDX-License-Identifier: GPL-2.0-only
// The page of `compare`.

// A clear difference needs no word, and an unclear one no interval.
function judgement(figure) {
	if (figure.ratio_low === null || !['lower', 'higher'].includes(figure.verdict))
		return html('span', { class: 'note' }, figure.verdict);
	return `${show.number(figure.ratio_low)} to ${show.number(figure.ratio_high)}`;
}

function metricsTable({ captures, metrics }, rows) {
	const shown = metrics.map((metric, index) => ({ ...metric, ...rows[index] }))
		.filter(metric => !metric.stage || metric.figures.some(figure => figure.value));
	const ratioFields = side => side === 0 ? [] : [
		['ratio', metric => show.number(metric.figures[side].ratio)],
		['95% interval', metric => judgement(metric.figures[side]), 'words'],
	];

	return table([
		['', metric => metric.stage ? swatch(metric.stage, metric.title) : metric.title, 'words'],
		...captures.flatMap((capture, side) =>
			[[shorten(capture.name, 32), metric => metric.values[side]], ...ratioFields(side)]),
	], shown);
}

function differencesSection({ captures, differences }) {
	return differences.length > 0 && section('differences', 'What else differs',
		'Any of these may be the real cause.',
		table([
			['', difference => difference.what.replaceAll('_', ' '), 'words'],
			...captures.map((capture, side) => [shorten(capture.name, 32),
				difference => difference.values[side] ?? 'n/a', 'words']),
		], differences, 'prose'));
}

function comparisonSections({ result, rows, sides }) {
	const captures = result.captures;
	const kinds = ['request', 'call'].filter(kind => captures.some(capture => capture[kind]?.stages));
	const seriesOf = kind => sides.map((side, index) => ({
		name: captures[index].name, map: side.latency.maps.find(map => map.kind === kind),
	}));
	const shared = ['request', 'call', 'bio'].filter(kind => seriesOf(kind).every(one => one.map));
	const plural = kind => `${kind}s`;

	return [
		kinds.length > 0 && section('stages', 'Where the time goes', null,
			tabs(kinds.map(plural), index => stageBars(
				captures.map(capture => [capture.name, capture[kinds[index]]]), false))),
		section('metrics', 'Side by side', 'Ratios are to the first capture.',
			metricsTable(result, rows)),
		differencesSection(result),
		shared.length > 0 && section('distribution', 'Latency distribution', null,
			tabs(shared.map(plural), index => distribution(seriesOf(shared[index])))),
		fitsSection(sides.flatMap((side, index) => side.fits.map(fit =>
			({ name: `${captures[index].name}, ${seriesName(fit)}`, fit })))),
	];
}
