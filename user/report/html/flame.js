// SPDX-License-Identifier: GPL-2.0-only
// Call trees as flame graphs: of one capture, and of what changed between two.

const FLAME_ROW = 19;

const functionName = ({ name, module }) => module ? `${name} [${module}]` : name;

// Lines come callers first. Each gets its start, so that callees lie on top of their caller.
function flameLayout(lines, widthOf) {
	const next = [0];
	let activity;

	return lines.map(line => {
		const start = next[line.depth];

		next[line.depth] += widthOf(line);
		next[line.depth + 1] = start;
		activity = line.depth ? activity : line.name;
		return { line, activity, start, end: start + widthOf(line) };
	});
}

// paint() gives a frame's colour and its strength from 0 to 1. A click zooms into a frame.
function flameGraph(lines, widthOf, paint, describe) {
	const frames = flameLayout(lines, widthOf).filter(frame => frame.end > frame.start);
	const whole = { start: 0, end: Math.max(...frames.map(frame => frame.end), 1) };
	const rows = 1 + Math.max(...frames.map(frame => frame.line.depth), 0);
	const x = { scale: linearScale(0, whole.end), format: show.tick, title: 'CPU per request' };
	let view = whole;

	const drawFrame = (frame, px, bottom) => {
		const from = px(Math.max(frame.start, view.start));
		const width = px(Math.min(frame.end, view.end)) - from;
		const y = bottom - (frame.line.depth + 1) * FLAME_ROW, letters = Math.floor((width - 6) / 7);
		const [colour, strength] = paint(frame);

		if (width < 0.5)
			return null;

		const shape = box(from, y, width, FLAME_ROW, colour,
				  `${functionName(frame.line)}\n${describe(frame.line)}`, 'part frame');

		shape.setAttribute('fill-opacity', strength);
		shape.onclick = () => {
			view = view === frame ? whole : frame;
			x.scale = linearScale(view.start, view.end);
			drawCharts();
		};
		return [shape, letters > 2 &&
			label(from + 3, y + 13.5, shorten(frame.line.name, letters), 'start', 'name within')];
	};

	return chart({ name: 'Flame graph', height: rows * FLAME_ROW + 48, top: 6, left: 12, x },
		(px, py, plot) => frames.map(frame => drawFrame(frame, px, plot.bottom)));
}

function functionsSection(result) {
	const graph = lines => flameGraph(lines, line => line.total_ns_per_request,
		({ line, activity }) => [LAYER_COLOURS[activity] ?? activity, line.depth && !line.module ? 0.3 : 0.6],
		line => words(`total ${show.time(line.total_ns_per_request)}`,
			      `self ${show.time(line.self_ns_per_request)}`,
			      line.calls_per_request && `${show.number(line.calls_per_request)} calls`));
	const trees = [result.function_tree, result.upper_function_tree];

	return result.functions?.length > 0 && section('functions',
		`${result.layers ? 'All' : 'Driver'} CPU by function`,
		`${result.function_note} Modules are drawn darker than the kernel. Click a frame to zoom, and again to return.`,
		tabs(result.layers ? ['all layers'] : ['the driver', 'after completion'],
		     index => graph(trees[index])),
		table([
			['function', functionName, 'words'],
			['in', row => row.activity, 'words'],
			['calls', row => show.number(row.calls_per_request)],
			['self', row => show.time(row.self_ns_per_request)],
			['total', row => show.time(row.total_ns_per_request)],
		], result.functions.slice(0, 12)));
}

function functionChangesSection(result) {
	const lines = result.function_tree ?? [], names = result.captures.slice(0, 2).map(side => side.name);
	const delta = line => line.self_ns_per_request[1] - line.self_ns_per_request[0];
	const most = Math.max(...lines.map(line => Math.abs(delta(line))));
	const clear = new Set(result.function_changes?.filter(row => row.clear).map(functionName));
	const signed = ns => `${ns > 0 ? '+' : ''}${show.time(ns)}`;
	const paint = ({ line }) => clear.has(functionName(line)) ?
		[delta(line) > 0 ? 'series1' : 'series0', 0.2 + 0.6 * Math.abs(delta(line)) / most] :
		['probe', 0.6];
	const graph = side => flameGraph(lines, line => line.total_ns_per_request[side], paint,
		line => `self ${line.self_ns_per_request.map(show.time).join(' → ')}`);

	return lines.length > 0 && section('functions', 'What changed, by function',
		'Colour is the change in self time. A function that is gone shows only in the widths of the first.',
		tabs([1, 0].map(side => `widths of ${names[side]}`), index => graph(1 - index)),
		legend([swatch('series1', 'dearer'), swatch('series0', 'cheaper'),
			swatch('probe', 'no clear difference')]),
		clear.size > 0 && table([
			['function', row => words(functionName(row), row.fate), 'words'],
			...names.map((name, side) => [name, row => show.time(row.self_ns_per_request[side])]),
			['change', row => `${signed(row.delta_ns_per_request)} ± ${show.time(row.ci95_ns)}`],
		], result.function_changes.filter(row => row.clear).slice(0, 12)));
}
