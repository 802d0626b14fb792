// SPDX-License-Identifier: GPL-2.0-only
// The slowest calls or requests, each with the threads, disks and CPUs around it.

const LANE_HEIGHT = 18;
const ACTIVITY_STAGES = { submit: 'submit', worker: 'worker', ipi: 'complete', softirq: 'complete',
			  poll: 'poll' };

const activityStage = activity => ACTIVITY_STAGES[activity.kind] ?? 'irq';

// Things of one track that overlap go into further lanes.
function lanesOf(items, trackOf) {
	const lanes = [];

	for (const item of items) {
		const name = trackOf(item);
		const lane = lanes.find(one => one.name === name && one.end <= item.start_ns) ??
			     lanes[lanes.push({ name, items: [] }) - 1];

		lane.items.push(item);
		lane.end = item.start_ns + item.total_ns;
	}
	return lanes.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

function sceneLanes(scene) {
	const ofKind = kind => scene.spans.filter(span => span.kind === kind);

	return [
		...lanesOf(ofKind('call'), call => `thread ${call.thread}`),
		...lanesOf(ofKind('bio'), bio => bio.disk),
		...lanesOf(ofKind('request'), request => request.disk),
		...lanesOf(scene.activities, activity => `CPU ${activity.cpu} ` +
			   (['submit', 'worker', 'poll'].includes(activity.kind) ? 'driver' : 'irq')),
	];
}

function sceneChart(slow) {
	const scene = slow.scene, lanes = sceneLanes(scene);
	const from = scene.start_ns - slow.start_ns, to = from + scene.total_ns;
	const isSubject = item => [slow, slow.request].some(one =>
		one && one.kind === item.kind && one.id === item.id && one.start_ns === item.start_ns);
	const x = {
		scale: linearScale(from, to),
		format: show.tick, title: `time since the ${slow.kind} began`,
	};
	const frame = { name: 'Timeline', height: lanes.length * LANE_HEIGHT + 58, left: 104, x };

	return chart(frame, (px, py, plot) => lanes.map((lane, index) => {
		const y = plot.top + index * LANE_HEIGHT, height = LANE_HEIGHT - 5;
		const clip = ns => px(Math.min(Math.max(ns - slow.start_ns, from), to));
		const width = part => clip(part.start_ns + part.total_ns) - clip(part.start_ns);
		const bar = (part, colour, text) => width(part) > 0 &&
			box(clip(part.start_ns), y, Math.max(width(part), 0.7), height, colour, text);
		const drawItem = item => {
			const text = `${item.description}, ${show.time(item.total_ns)}`;

			return [
				bar(item, item.segments ? 'probe' : activityStage(item), text),
				item.segments?.map(segment => bar(segment, segment.stage,
					`${segment.stage} ${show.time(segment.total_ns)}, of ${text}`)),
				width(item) > 6 && item.segments &&
					line(clip(item.start_ns), y, clip(item.start_ns), y + height, 'end'),
			];
		};
		const outline = item => svg('rect', {
			x: clip(item.start_ns) - 1, y: y - 1, width: width(item) + 2, height: height + 2,
			class: 'outline',
		});

		return [
			lane.name !== lanes[index - 1]?.name &&
				label(plot.left - 8, y + 11, shorten(lane.name, 14), 'end', 'name'),
			lane.items.map(drawItem), lane.items.filter(isSubject).map(outline),
		];
	}));
}

function slowPanel(slow) {
	const scene = slow.scene;
	const seen = new Set([
		...scene.spans.flatMap(span => span.segments.map(segment => segment.stage)),
		...scene.activities.map(activityStage),
	]);

	return html('div', {},
		html('h3', {}, slow.description), html('p', { class: 'cause' }, slow.sentence),
		slow.victims > 0 && note(`It held up ${show.count(slow.victims)} more, ` +
					 `for as long as ${show.time(slow.victim_wait_ns)}.`),
		sceneChart(slow), stageLegend(stage => seen.has(stage.name)),
		scene.left_out > 0 && note(`${show.count(scene.left_out)} shorter ones are not drawn.`));
}

function slowestSection({ slowest, ranked, ranked_kind: kind }) {
	if (!slowest.length)
		return null;

	const list = table([
		['latency', slow => show.time(slow.total_ns)],
		['usual', slow => show.time(slow.usual_ns)],
		['at', slow => show.instant(slow.start_ns)],
		['cause', slow => slow.cause ? swatch(slow.cause, slow.cause) : 'n/a', 'words'],
		[kind, slow => slow.description, 'words'],
	], slowest);

	return section('slowest', `The slowest of ${show.count(ranked)} ${kind}s`,
		'One is outlined, amid all that went on at the time. Choose another from the table.',
		chooser([...list.querySelectorAll('tbody tr')], index => slowPanel(slowest[index])), list);
}
