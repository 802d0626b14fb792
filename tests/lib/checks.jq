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
