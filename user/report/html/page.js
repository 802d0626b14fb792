// SPDX-License-Identifier: GPL-2.0-only
// Puts the page together.

const INCIDENTS = 10;

const words = (...parts) => parts.filter(part => part).join(' · ');

const processName = process =>
	process.pid === null ? 'others' : `${process.comm} (pid ${process.pid})`;

function certainty({ own_ns_per_request: ns, own_range_ns: range }) {
	if (range)
		return ` (${show.range(range)})`;
	return ns === null ? '' : ', by calibration alone';
}

function headline(result) {
	const latency = result.call ?? result.request, kind = result.call ? 'call' : 'request';

	return tiles([
		[`driver CPU per request${certainty(result.driver)}`,
		 show.time(result.driver.own_ns_per_request)],
		['in the device', show.time(result.request?.stages?.device?.mean_ns)],
		[`mean ${kind}`, show.time(latency?.total.mean_ns)],
		[`p99 ${kind}`, show.time(latency?.total.p99_ns)],
		[`slowest ${kind}`, show.time(latency?.total.max_ns)],
		['irqs per request', show.number(result.driver.interrupts_per_request)],
		...result.driver.poll_ns_per_request > 0 ?
			[['of CPU in polling', show.time(result.driver.poll_ns_per_request)]] : [],
		...result.driver.register_reads_per_request === null ? [] : ['reads', 'writes'].map(kind =>
			[`register ${kind} per request`,
			 show.number(result.driver[`register_${kind}_per_request`])]),
		['mean depth', show.number(result.mean_depth)],
		['throughput', show.rate(result.bytes_per_s)],
	]);
}

function threadsSection(result) {
	return section('threads', 'The record test',
		words(`${result.io} I/O`, `median of ${result.repeats}`,
		      `elapsed ${show.time(result.elapsed_ns)}`, `raw disk ${show.time(result.raw_disk_ns)}`,
		      `host ${show.time(result.host_ns)}`,
		      result.unattributed_ns > 0 && `unattributed ${show.time(result.unattributed_ns)}`,
		      `idle ${show.time(result.idle_ns)}`,
		      `1991 score ${show.number(result.score_1991)}`,
		      result.no_score_reason ?? 'a Seagate ST412 disk scores 1'),
		table([
			['thread', (thread, index) => `${index}`, 'words'],
			['record bytes', thread => show.count(thread.record_bytes)],
			['records', thread => show.count(thread.records)],
			['write', thread => show.time(thread.write_ns)],
			['read', thread => show.time(thread.read_ns)],
		], result.threads));
}

function programSection({ program }) {
	return !!program && section('program', 'The program', 'Its time is summed over its threads.',
		table([
			['time', row => row[0], 'words'],
			['in all', row => show.time(row[1])],
		], [['running', program.running_ns], ['waiting for the disk', program.disk_ns],
		    ['the rest', program.other_ns], ['total', program.elapsed_ns]]));
}

function callsSection({ syscalls, files }) {
	const waits = call => Object.entries(call.waits_ns_per_call ?? {}).filter(([, ns]) => ns)
		.map(([what, ns]) => `${what.replaceAll('_', ' ')} ${show.time(ns)}`);

	return syscalls?.length > 0 && section('calls', 'Calls', 'Requests and flushes are per call.',
		stageBars(syscalls.map(row => [row.syscall, row.call]), true),
		table([
			['call', row => row.syscall, 'words'],
			['in all', ({ call }) => show.time(call.total.sum_ns)],
			['count', ({ call }) => show.count(call.total.count)],
			['cached', ({ call }) => show.count(call.cached)],
			['mean', ({ call }) => show.time(call.total.mean_ns)],
			['p99', ({ call }) => show.time(call.total.p99_ns)],
			['requests', ({ call }) => show.number(call.requests_per_call)],
			['flushes', ({ call }) => show.number(call.flushes_per_call)],
			['asleep for', ({ call }) => words(...waits(call)), 'words'],
		], syscalls),
		files.length > 0 && table([
			['file', row => row.file, 'words'],
			['asked for', row => show.bytes(row.asked_bytes)],
			['moved', row => show.bytes(row.data_bytes)],
		], files));
}

function groupsSection(result) {
	return result.requests > 0 && section('groups', 'Requests',
		'Driver CPU and interrupts are per request.',
		data.tables.map(groupTable),
		result.interrupted?.length > 0 && table([
			['interrupted', processName, 'words'],
			['time lost to these interrupts', victim => show.time(victim.irq_ns)],
		], result.interrupted.slice(0, 8)));
}

function handlersSection({ handlers }) {
	return handlers?.length > 0 && section('handlers', 'Interrupt handlers',
		'A time is that of one interrupt, with the thread that it woke.',
		table([
			['handler', handler => handler.name ?? 'no name', 'words'],
			['irq', handler => `${handler.irq ?? 'n/a'}`],
			['count', handler => show.count(handler.duration.count)],
			...[['median', 'p50_ns'], ['p99', 'p99_ns'], ['max', 'max_ns']].map(([title, key]) =>
				[title, handler => show.time(handler.duration[key])]),
			['requests each', handler => show.number(handler.requests_per_interrupt)],
			['thread delay', handler => show.time(handler.thread_delay?.p50_ns)],
			['its p99', handler => show.time(handler.thread_delay?.p99_ns)],
		], handlers));
}

function incidentsSection({ incidents, unfinished }) {
	const hung = unfinished?.filter(request => request.hung);
	const longest = [...incidents ?? []].sort((a, b) => b.duration_ns - a.duration_ns)
		.slice(0, INCIDENTS);

	return incidents?.length > 0 && section('incidents', 'Incidents', null,
		table([
			['at', incident => show.instant(incident.start_ns)],
			['for', incident => show.time(incident.duration_ns)],
			['kind', incident => swatch(incident.stage, incident.kind), 'words'],
			['what happened', incident => incident.description, 'words'],
		], incidents.filter(incident => longest.includes(incident)), 'prose'),
		incidents.length > INCIDENTS && note(`These are the longest ${INCIDENTS} of ` +
			`${show.count(incidents.length)}. The JSON report has the others.`),
		hung.length > 0 && table([
			['since', request => show.instant(request.start_ns)],
			['has not ended', request => request.description, 'words'],
		], hung, 'prose'));
}

function environmentSection(result) {
	const machine = Object.fromEntries(
		Object.entries(result.environment).filter(([, value]) => !Array.isArray(value)));
	const modules = Object.fromEntries(
		(result.environment.modules ?? []).map(({ name, value }) => [`module ${name}`, value]));
	const facts = object => table([['', ([key]) => key.replaceAll('_', ' '), 'words'],
		['', ([, value]) => `${value}`, 'words']],
	Object.entries(object).filter(([, value]) => value !== null && value !== ''), 'prose facts');

	return section('environment', 'Environment', null, columns(
		facts({ target: result.target, command: result.traced_command ?? null, ...machine,
			...modules }),
		facts({ detail: result.detail, buffer: result.buffer ?? null, ...result.capture })));
}

function captureSections({ result }) {
	const fits = fitsSection((result.fits ?? []).map(fit => ({ name: seriesName(fit), fit })));

	return [
		result.points ? [scalingSection(result), fits, pointsSection(result)] : headline(result),
		programSection(result), layersSection(result), functionsSection(result),
		callsSection(result), stagesSection(result),
		latencySections(data), incidentsSection(result), slowestSection(data),
		result.threads && [threadsSection(result), fits],
		groupsSection(result), handlersSection(result), environmentSection(result),
	];
}

function subtitle({ environment, started_at: startedAt, filter }) {
	const limits = filter && words(...filter.disks, ...filter.ops, filter.pid && `pid ${filter.pid}`,
		...filter.where.map(({ dimension, value }) => `${dimension} ${value}`),
		filter.from_ns && `from ${show.time(filter.from_ns)}`,
		filter.to_ns && `to ${show.time(filter.to_ns)}`);

	return words(...environment.disks.slice(0, 4).map(disk =>
		[disk.name, disk.model, disk.driver, disk.transfer_mode].filter(word => word).join(' ')),
	`Linux ${environment.kernel}`, startedAt, limits && `only ${limits}`);
}

// A relative path such as "." says nothing to a reader elsewhere, and the disks' names do.
function captureName({ label, target, environment }) {
	const disks = environment.disks.slice(0, 4).map(disk => disk.name).join(', ');

	return label ?? (target?.startsWith('/') ? target : disks || environment.file_system) ?? '';
}

function buildPage({ result }) {
	const isComparison = result.command === 'compare';
	const name = isComparison ? result.captures.map(capture => capture.name).join(', ') :
				    captureName(result);

	document.title = `dperf ${result.command}: ${name}`;
	document.body.append(html('main', {},
		html('h1', {}, html('span', {}, `dperf ${result.command}`), name),
		!isComparison && note(subtitle(result)),
		html('p', { class: 'lead' }, result.conclusion),
		result.outliers?.map(({ sentence }) => sentence && html('p', { class: 'finding' }, sentence)),
		result.warnings.map(warning => html('p', { class: 'warning' }, warning.message)),
		isComparison ? comparisonSections(data) : captureSections(data)));
	drawCharts();
	addEventListener('resize', drawCharts);
	document.body.dataset.drawn = 'yes';
}

buildPage(data);
