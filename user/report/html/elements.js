// SPDX-License-Identifier: GPL-2.0-only
// Words and elements. Text enters the page as text nodes alone, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

const figures = least =>
	new Intl.NumberFormat('en', { minimumSignificantDigits: least, maximumSignificantDigits: 3 });
const threeFigures = figures(3), fewFigures = figures(1);
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

const measured = format => value => value === null || value === undefined ? 'n/a' : format(value);

const rounded = (value, format) => (value && Math.abs(value) < 1000 ? format : whole).format(value);

function scaled(value, step, units, format) {
	let unit = 0;

	if (!value)
		return '0';
	for (; Math.abs(value) >= step - 0.5 && unit < units.length - 1; unit++)
		value /= step;
	return `${rounded(value, unit ? format : whole)} ${units[unit]}`;
}

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

const show = {
	count: measured(whole.format),
	number: measured(value => rounded(value, threeFigures)),
	brief: new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format,
	time: measured(ns => scaled(ns, 1000, TIME_UNITS, threeFigures)),
	range: measured(ends => ends.map(show.time).join(' to ')),
	tick: ns => scaled(ns, 1000, TIME_UNITS, fewFigures),
	instant: measured(ns => `${(ns / 1e9).toFixed(6)} s`),
	bytes: measured(bytes => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB'], fewFigures)),
	rate: measured(bytes => `${show.number(bytes / 1e6)} MB/s`),
	percent: measured(share => `${(share * 100).toFixed(share && share < 0.0095 ? 1 : 0)}%`),
};

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children.flat(Infinity).filter(child => child));
	return element;
}

const html = (tag, attributes, ...children) =>
	fill(document.createElement(tag), attributes, children);

const note = text => html('p', { class: 'note' }, text);

const section = (id, title, about, ...children) =>
	html('section', { id }, html('h2', {}, title), about && note(about), children);

const columns = (...children) => html('div', { class: 'columns' }, children);

const swatch = (colour, name) => html('span', {},
	html('span', { class: 'swatch', style: `background: var(--${colour})` }), name);

const legend = entries => html('div', { class: 'legend' }, entries);

const tiles = entries => html('div', { class: 'tiles' }, entries.map(([name, value]) =>
	html('div', { class: 'tile' }, html('b', {}, value), name)));

// A field is [heading, what to show of a row, 'words' unless it is a number].
function table(fields, rows, style = '') {
	const cell = (tag, field, content) => html(tag, { class: field[2] ?? '' }, content);

	return html('div', { class: `scroll ${style}` }, html('table', {},
		html('thead', {}, html('tr', {}, fields.map(field => cell('th', field, field[0])))),
		html('tbody', {}, rows.map((row, index) =>
			html('tr', {}, fields.map(field => cell('td', field, field[1](row, index))))))));
}

// Returns a panel that shows make(index) for whichever of the controls was chosen last.
function chooser(controls, make) {
	const panel = html('div', {});
	const choose = chosen => {
		controls.forEach((control, index) =>
			control.setAttribute('aria-current', index === chosen));
		panel.replaceChildren(make(chosen));
		drawCharts();
	};

	controls.forEach((control, index) => {
		control.tabIndex = 0;
		control.onclick = () => choose(index);
		control.onkeydown = event => event.key === 'Enter' && choose(index);
	});
	choose(0);
	return panel;
}

function tabs(names, make) {
	const buttons = names.map(name => html('button', {}, name));

	return html('div', {}, names.length > 1 && buttons, chooser(buttons, make));
}
