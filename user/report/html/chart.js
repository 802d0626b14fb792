// SPDX-License-Identifier: GPL-2.0-only
// Scales, axes and frames. Charts are drawn at their real width, so that text keeps its size.

const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const tip = text => svg('title', {}, text);

const label = (x, y, text, anchor = 'start', style = '') =>
	svg('text', { x, y, 'text-anchor': anchor, class: style }, text);

const line = (x1, y1, x2, y2, style) => svg('line', { x1, y1, x2, y2, class: style });

const box = (x, y, width, height, colour, text, style = '') =>
	svg('rect', { x, y, width, height, fill: `var(--${colour})`, class: style }, tip(text));

const curve = (points, colour, attributes = {}) => svg('polyline', {
	points: points.join(' '), fill: 'none', stroke: `var(--${colour})`, 'stroke-width': 2,
	...attributes,
});

const dot = (cx, cy, colour, text) =>
	svg('circle', { cx, cy, r: 3.5, fill: `var(--${colour})` }, tip(text));

const seriesColour = index => `series${index % 7}`;

// Names that belong together tend to differ at their ends, so it is the middle that goes.
const shorten = (text, length) => text.length > length ?
	`${text.slice(0, length / 2 - 1)}…${text.slice(-length / 2)}` : text;

const NAME_LENGTH = 36;

// The room that the names of bars take to the left of a chart.
const namesWidth = names => 16 + 7 * Math.min(Math.max(...names.map(name => name.length)), NAME_LENGTH);

const barName = (x, y, name) => label(x - 8, y, [shorten(name, NAME_LENGTH), tip(name)], 'end', 'name');

// With a base of 2, the ticks suit sizes in bytes.
function linearScale(low, high, base = 10) {
	const range = high - low || 1;

	return {
		at: value => (value - low) / range,
		ticks(room) {
			const power = base ** Math.floor(Math.log(range / room) / Math.log(base));
			const step = power * [1, 2, 5, 10].find(n => n * power * room >= range);
			const first = Math.ceil(low / step);

			return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 },
					  (_, index) => (first + index) * step);
		},
	};
}

function logScale(low, high, base = 10) {
	const log = value => Math.log(value) / Math.log(base);
	const range = log(high) - log(low) || 1;

	return {
		at: value => (log(value) - log(low)) / range,
		ticks(room) {
			const fine = range * 8 <= room ? [1, 1.5, 2, 3, 5, 7] : [1, 2, 5];
			const factors = base === 10 && range * 3 <= room + 1 ? fine : [1];
			const stride = Math.ceil(range / room), ticks = [];

			for (let power = Math.floor(log(low)); power <= log(high) + 1e-9; power += stride)
				ticks.push(...factors.map(factor => factor * base ** power));
			return ticks.filter(tick => tick >= low * 0.999 && tick <= high * 1.001);
		},
	};
}

// An axis is { scale, format, title }. draw() is given the functions from values to pixels.
function chart({ name, height, x, y, left = 66, right = 24, top = 14 }, draw) {
	const bottom = height - 40;
	const element = svg('svg', { height, role: 'img', 'aria-label': name });

	element.draw = () => {
		const width = Math.max(element.clientWidth - left - right, 60);
		const px = value => left + x.scale.at(value) * width;
		const py = value => bottom - y.scale.at(value) * (bottom - top);

		element.replaceChildren();
		fill(element, {}, [
			x.scale.ticks(Math.max(width / 70, 2)).map(tick => [
				line(px(tick), top, px(tick), bottom, 'grid'),
				line(px(tick), bottom, px(tick), bottom + 4, 'axis'),
				label(px(tick), bottom + 17, x.format(tick), 'middle'),
			]),
			label(left + width / 2, height - 5, x.title, 'middle'),
			y?.scale.ticks((bottom - top) / 30).map(tick => [
				line(left, py(tick), left + width, py(tick), 'grid'),
				label(left - 6, py(tick) + 4, y.format(tick), 'end'),
			]),
			y && svg('g', { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` },
				 label(0, 0, y.title, 'middle')),
			draw(px, py, { left, right: left + width, top, bottom }),
			line(left, bottom, left + width, bottom, 'axis'),
		]);
	};
	return element;
}

function drawCharts() {
	document.querySelectorAll('svg').forEach(element => element.draw());
}
