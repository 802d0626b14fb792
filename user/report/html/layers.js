// SPDX-License-Identifier: GPL-2.0-only
// All CPU by layer, as stacked bars: of a capture or its points, and of a comparison's sides.

// Each has the colour of the stage that is most like it.
const LAYER_COLOURS = {
	syscall: 'kernel', filesystem: 'unattributed', stack: 'indirect', block: 'block',
	iosched: 'queue', driver: 'submit', completion: 'complete', wakeup: 'wake',
};

const layerSwatch = name => swatch(LAYER_COLOURS[name], name);

const layersTotal = layers => layers.reduce((sum, layer) => sum + layer.cpu_ns_per_transfer, 0);

// Bars are [name, its "layers"].
function layerBars(bars, title) {
	const left = namesWidth(bars.map(([name]) => name));
	const longest = Math.max(...bars.map(([, layers]) => layersTotal(layers)));
	const frame = {
		name: 'Layers', height: bars.length * BAR_HEIGHT + 52, top: 6, left, right: 64,
		x: { scale: linearScale(0, longest), format: show.tick, title },
	};
	const drawBar = ([name, layers], y, px) => {
		let used = 0;

		return [
			barName(left, y + 19, name),
			layers.filter(layer => layer.cpu_ns_per_transfer > 0).map(layer => {
				const ns = layer.cpu_ns_per_transfer, from = px(used);

				used += ns;
				return box(from, y + 4, px(used) - from, BAR_HEIGHT - 8,
					   LAYER_COLOURS[layer.name], `${layer.name}: ${show.time(ns)}`, 'part');
			}),
			label(px(used) + 7, y + 19, show.time(used), 'start', 'name'),
		];
	};

	return html('div', {},
		chart(frame, (px, py, plot) =>
			bars.map((bar, index) => drawBar(bar, plot.top + index * BAR_HEIGHT, px))),
		legend(usedLayers(bars).map(layerSwatch)));
}

const usedLayers = bars => Object.keys(LAYER_COLOURS).filter(name => bars.some(([, layers]) =>
	layers.some(layer => layer.name === name && layer.cpu_ns_per_transfer > 0)));

function layersSection(result) {
	const unit = result.command === 'trace' ? 'request' : 'transfer';
	const bars = (result.points ?? [{ name: `a ${unit}`, layers: result.layers }])
		.filter(point => point.layers).map(point => [point.name, point.layers]);

	return bars.length > 0 && section('layers', 'All CPU by layer', "The probes' cost is taken out.",
		layerBars(bars, `CPU per ${unit}`),
		table([
			['', ([name]) => name, 'words'],
			...usedLayers(bars).map(name => [name, ([, layers]) =>
				show.time(layers.find(layer => layer.name === name).cpu_ns_per_transfer)]),
			['all', ([, layers]) => show.time(layersTotal(layers))],
		], bars));
}

function layerChangesSection(names, page) {
	const [means, ofPoints] = [page.rows, page.point_rows].map(rows => rows.filter(row => row.layer));
	const points = [...new Set(ofPoints.map(row => row.point))];
	const groups = points.length ? points.map(point => ofPoints.filter(row => row.point === point)) :
				       [means];
	const bars = rows => names.map((name, side) => [name, rows.map(row =>
		({ name: row.layer, cpu_ns_per_transfer: row.figures[side].value }))])
		.filter(([, layers]) => layers.every(layer => layer.cpu_ns_per_transfer !== null));

	return means.length > 0 && section('layers', 'All CPU by layer', page.result.layer_conclusion,
		tabs(points, index => html('div', {}, layerBars(bars(groups[index]), 'CPU per transfer'),
			rowsTable(names, groups[index].map(row => ({ ...row, point: layerSwatch(row.layer) }))))));
}
