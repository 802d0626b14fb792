# SPDX-License-Identifier: GPL-2.0-only
# Filters for the cases of cases.sh.
include "checks";

# What a disk's line in /proc/diskstats gained. An fsync's own request is among its writes.
def diskstats($name):
	[[.before[$name], .after[$name]] | transpose[] | .[1] - .[0]]
	| { requests: (.[0] + .[4] + .[11] + .[15]), bytes: ((.[2] + .[6] + .[13]) * 512),
	    merges: (.[1] + .[5]), reads: .[0], flushes: .[15] };

def is_whole:
	.capture | [.unmatched_requests, .cut_requests, .lost_events, .missed_probes]
	| equals([0, 0, 0, 0]);

def agrees(ours; theirs):
	. as $case | .disks[] | select(.bio_based | not) | .name as $name
	| ours | equals($case | diskstats($name) | theirs);

def bytes_agree: is_whole, agrees(.request_bytes; .bytes);
def counts_agree: is_whole, agrees([.requests, .request_bytes]; [.requests, .bytes]);

def op($op): .ops[] | select(.op == $op);
def origin($origin): .processes[] | select(.origin == $origin);
def stage($name): .request.stages[$name];
def positive: between(1e-9; infinite);
def interrupts: .driver.interrupts_per_request * .requests | round;

# Of .request or .call. A stage that went negative would be enormous.
def stages_add_up:
	.total as $total
	| ([.stages[].sum_ns] | add | equals($total.sum_ns)),
	  (.stages[] | .max_ns // 0 | between(0; $total.max_ns));

def warns($code): [.warnings[].code] | index([$code]) != null or error("got only \(tojson)");
def does_not_warn($code): [.warnings[] | select(.code == $code) | .message] | equals([]);

def or_show(holds): holds or error(tojson);

# Of one zone of a case's log: each request is found, none has more device time than it took, and
# what any lacks of that is unattributed.
def matches_log($held):
	or_show([.found, .over, .under, .misrecovered, .held] == [.logged, 0, 0, 0, $held]);
def matches_log: matches_log(0);

def own_cpu: .driver | .cpu_ns_per_request - .after_completion_ns_per_request;
def share($name): stage($name).sum_ns / .request.total.sum_ns;
# A tick that strikes in a submit routine leaves that request some unattributed time.
def is_attributed:
	.request.total.p50_ns as $total | stage("unattributed").p50_ns | between(0; $total / 20);

def hold($by): first(.holds[] | select(.by == $by)) // error("no \($by) in \(.holds | tojson)");
def holds_fit:
	([stage("throttle", "block", "queue").mean_ns] | add + 1) as $most
	| [.holds[].ns_per_request] | add | between(0; $most);
