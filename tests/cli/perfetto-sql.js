// SPDX-License-Identifier: GPL-2.0-only
// Usage: node perfetto-sql.js FOLDER TRACE SQL
//
// Loads TRACE into Perfetto's trace processor, and prints the first text that SQL gives. FOLDER has
// the processor as Perfetto's viewer ships it: WebAssembly, and a script for a browser's worker.
const fs = require('fs');
const vm = require('vm');
const protobuf = require('protobufjs');

const [folder, trace, sql] = process.argv.slice(2);
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];

// The few fields of the processor's protocol that are needed here.
const Stream = protobuf.parse(`
	message Stream { repeated Rpc rpc = 1; }
	message Rpc {
		optional int32 request = 2;
		optional string fatal = 5;
		optional bytes data = 101;
		optional Query query = 103;
		optional Appended appended = 201;
		optional Result result = 203;
	}
	message Query { optional string sql = 1; }
	message Appended { optional string error = 2; }
	message Result { optional string error = 2; repeated Cells cells = 3; }
	message Cells { optional string texts = 5; }
`).root.lookupType('Stream');

// The script expects a worker's globals, and downloads the WebAssembly.
function startWorker(port)
{
	const script = `${folder}/engine_bundle.js`;

	globalThis.self = { location: { href: '' } };
	globalThis.importScripts = () => {};
	globalThis.XMLHttpRequest = class {
		open(method, name) { this.response = fs.readFileSync(`${folder}/${name}`); }
		send() {}
	};
	vm.runInThisContext(fs.readFileSync(script, 'utf8'), script);
	self.onmessage({ data: port });
}

const replies = [];
const port = { postMessage: bytes => replies.push(bytes) };

function call(rpc)
{
	port.onmessage({ data: Stream.encode({ rpc: [rpc] }).finish() });

	const [reply] = Stream.decode(Buffer.concat(replies.splice(0))).rpc;
	const error = reply.fatal || reply.appended?.error || reply.result?.error;

	if (error) {
		console.error(error);
		process.exit(1);
	}
	return reply;
}

startWorker(port);
// The processor finishes starting in promises, which all settle before this.
setImmediate(() => {
	call({ request: APPEND, data: fs.readFileSync(trace) });
	call({ request: FINALIZE });
	console.log(call({ request: QUERY, query: { sql } }).result.cells[0].texts.split('\0')[0]);
});
