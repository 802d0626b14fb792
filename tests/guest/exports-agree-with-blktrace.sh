# SPDX-License-Identifier: GPL-2.0-only
# The exported stream against the report, and against what blktrace saw in the same run.
source tests/lib/guest.sh

# What was issued, without the times.
issues()
{
	awk '$1 == "D" { print substr($2, 1, 1), $3, $4 }' | sort
}

load_dperf
load_knowncost depth=4 device_ns=300000
queue_set /dev/knowncost0 nomerges 2
blktrace_start /dev/knowncost0
must probe_json "$T/json" trace -d knowncost0 -o "$T/capture" -- bash -c '
	dd if=/dev/knowncost0 of=/dev/null bs=4k count=400 iflag=direct status=none &
	dd if=/dev/zero of=/dev/knowncost0 bs=16k seek=1000 count=200 oflag=direct status=none
	wait'
blktrace_stop
must dperf-probe report "$T/capture" --format blktrace >"$T/stream"
must dperf-probe report "$T/capture" --format csv >"$T/csv"

must blkparse -q -i - -f '%a %d %N %S %p %T.%9t\n' <"$T/stream" >"$T/events"
check_equal "blkparse shows the requests that blktrace saw" \
	"$(issues <"$T/events")" "$(issues <"$T/blktrace/events")"

read -r q2c count < <(cd "$T" && btt -i stream |
		      awk '$1 == "Q2C" { printf "%.0f %d\n", $3 * 1e9, $5; exit }')
read -r rows sum < <(awk -F, 'NR > 1 { rows++; sum += $11 } END { printf "%d %.0f\n", rows, sum }' \
		     "$T/csv")
check_json "$T/json" \
	"btt counts the same requests" ".capture.requests | equals($count) and equals(600)" \
	"and finds the same Q2C" ".request.total.mean_ns | near($q2c; 1)" \
	"the CSV has a row for each" ".request.total | [.count, .sum_ns] | equals([$rows, $sum])"
finish
