# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: slow
# timeout: 600
source tests/lib/guest.sh

reads()
{
	must dd if=/dev/nullb0 of=/dev/null bs=512 count="$1" iflag=direct status=none
}

watch_cpu_ns()
{
	local ns _

	read -r ns _ <"/proc/$WATCH/schedstat"
	echo "$ns"
}

load_dperf
load_null_blk irqmode=1
# The priority keeps the recorder out of these requests where the kernel is preemptible.
must probe_json "$T/whole.json" trace -d nullb0 -- chrt --fifo 1 \
	dd if=/dev/nullb0 of=/dev/null bs=512 count=20000 iflag=direct status=none

dperf-probe watch nullb0 --json --duty 5 --prometheus "$T/dperf.prom" >"$T/lines" 2>"$T/said" &
WATCH=$!
wait_for test -e "$T/dperf.prom"
before=$(watch_cpu_ns)
reads 5000000
spent=$(($(watch_cpu_ns) - before))
kill -TERM $WATCH
must wait $WATCH

check_match "it says that slices come less often" "$(<"$T/said")" 'less often .* 1(\.0)?% of a CPU'
tail -n 1 "$T/lines" >"$T/total.json"
# Without rests it takes over 3%. With them it takes a little over 1%, as no rest is over 10 s.
check_json "$T/total.json" \
	"timed: and takes little of the CPU" "$spent / .elapsed_ns | between(0.005; 0.02)" \
	"the counts are the disk's" \
	'.disks[0] | [.requests, .request_bytes] | equals([5000000, 5000000 * 512])' \
	"nothing is lost" '.capture | [.unmatched_requests, .lost_requests] | equals([0, 0])' \
	"timed: the stages are those of a whole capture" "($(<"$T/whole.json")) as \$whole |
		(\"block\", \"queue\", \"submit\") as \$stage | .disks[0].request.stages[\$stage].mean_ns |
		near(\$whole.request.stages[\$stage].mean_ns; 5)"
finish
