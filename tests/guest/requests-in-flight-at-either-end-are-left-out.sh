# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# Eight readers keep a slow disk full from before the capture until after it.
source tests/lib/cases.sh

DEVICE_NS=20000000
# What the disk's four tags finish in the capture, less the eight reads that began before it. Each
# tag can finish one more or one fewer, by where in its read the capture starts.
WHOLE=$((4 * 300000000 / DEVICE_NS - 8))

load_dperf
load_knowncost depth=4 device_ns=$DEVICE_NS memory_backed=0
queue_set /dev/knowncost0 nomerges 2
for _ in {1..8}; do
	keep_busy /dev/knowncost0
done
for scheduler in none mq-deadline; do
	queue_set /dev/knowncost0 scheduler $scheduler
	probe_case $scheduler trace -d knowncost0 --time 300ms
	expect "those in flight are counted" '.capture.cut_requests | between(8; 16)' \
		"and not called lost" \
		'.capture.unmatched_requests == 0, does_not_warn("unmatched_requests")' \
		"timed: the rest are there" ".requests | near($WHOLE; 0; 4)" \
		"timed: each with the disk's whole time" \
		"stage(\"device\") | .min_ns, .max_ns | near($DEVICE_NS; 2)" \
		"timed: and no absurd latency" \
		".request.total | .min_ns, .max_ns | between($DEVICE_NS; 25 * $DEVICE_NS)"
done
stop_busy
finish_cases
