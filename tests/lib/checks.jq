# SPDX-License-Identifier: GPL-2.0-only
# Filters for check_json. Each gives true, or says what it got instead.

def equals($wanted): . == $wanted or error("got \(tojson), wanted \($wanted | tojson)");

def between($low; $high):
	(type == "number" and . >= $low and . <= $high)
	or error("got \(tojson), wanted \($low) to \($high)");

def near($wanted; $percent; $slack):
	([($wanted | fabs) * $percent / 100, $slack] | max) as $room
	| between($wanted - $room; $wanted + $room);

def near($wanted; $percent): near($wanted; $percent; 0);

def verdict(filter):
	try ([filter] | if length > 0 and all(. == true) then "ok" else "got \(tojson)" end)
	catch "failed: \(tostring | split("\n") | join(" "))";

# A breakdown of the test driver agrees with these times in µs, within 2% or 1.5 µs. A null is not
# known. The CPU time after a completion is the upper layers', and no parameter of the driver.
# Under 2% is unattributed. Where requests overlap, each interrupt may strike another's submit routine.
# $thread is what a threaded handler may cost on top, in ns for each interrupt.
def known_costs($submit; $irq; $worker; $complete; $device; $thread):
	(1500 + $thread * .driver.interrupts_per_request) as $slack
	| (.request.stages | map_values(.mean_ns)) as $got
	| ($got + {cpu: (.driver | .cpu_ns_per_request - .after_completion_ns_per_request)}) as $got
	| (if .mean_depth > 1.5 then $irq * 1000 + $slack else .request.total.mean_ns / 50 end) as $little
	| ($got.unattributed | try between(0; $little) catch error("unattributed: \(.)")),
	  ({$submit, $irq, $worker, $complete, $device,
	    cpu: ($submit + $irq + $worker + ($complete // 0))}
	   | to_entries[] | select(.value) | . as {$key, $value}
	   | try ($got[$key] | near($value * 1000; 2; $slack)) catch error("\($key): \(.)"));

# Every key in a result, each after the name of the object that holds it.
def key_names: [paths | map(strings)[-2:] | join(".")] | unique;
