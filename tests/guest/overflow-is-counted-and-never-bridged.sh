# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# Every request takes the same time and has the same id, so one joined across a gap would stand out.
source tests/lib/cases.sh

DEVICE_NS=50000
REQUESTS=2000

load_dperf
load_knowncost device_ns=$DEVICE_NS memory_backed=0
direct_reads /dev/knowncost0 $REQUESTS
for detail in full light; do
	probe_case $detail trace -d knowncost0 --detail $detail --ring-size 8k -- "${READS[@]}"
	expect "the disk had all requests" \
		"diskstats(\"knowncost0\").requests | equals($REQUESTS)" \
		"loss is counted" '.capture.lost_events | positive' \
		"and warned of" 'warns("lost_events")' \
		"some requests are left, from after a gap too" \
		".requests | between(100; $REQUESTS - 1)" \
		"timed: none spans a gap" \
		".request.total | .min_ns, .max_ns | between($DEVICE_NS; 4 * $DEVICE_NS)" \
		"each missing one has lost an event" ".requests + .capture.lost_events >= $REQUESTS"
done
finish_cases
