# SPDX-License-Identifier: GPL-2.0-only
# make: build/promtool/promtool
source tests/lib/guest.sh

metric()
{
	awk -v want="dperf_$1{device=\"knowncost0\",op=\"$2\"}" '$1 == want { print $2 }' "$METRICS"
}

METRICS=$T/dperf.prom
load_dperf
load_knowncost disks=2 device_ns=100000
read -ra before </sys/block/knowncost0/stat

dperf-probe watch --json --interval 200ms --slower-than 1s --prometheus "$METRICS" \
	--label $'=a "b",\\\n\e[2J\xff' >"$T/lines" &
wait_for test -e "$METRICS"
knowncost_set stall_in=device stall_ns=1200000000 stall_at=5
must dd if=/dev/knowncost0 of=/dev/null bs=4k count=300 iflag=direct status=none
must dd if=/dev/zero of=/dev/knowncost0 bs=2M count=4 oflag=direct status=none
must dd if=/dev/zero of=/dev/knowncost0 bs=4k count=200 conv=fsync status=none
kill -TERM $!
check "SIGTERM ends it cleanly" wait $!

read -ra after </sys/block/knowncost0/stat
reads=$((after[0] - before[0])) read_bytes=$(((after[2] - before[2]) * 512))
writes=$((after[4] - before[4])) write_bytes=$(((after[6] - before[6]) * 512))

check_equal "the metrics equal the disk's counters" \
	"$(for op in read write; do
		echo "$(metric requests_total $op) $(metric transferred_bytes_total $op)" \
			"$(metric request_duration_seconds_count $op)"
	done)" "$reads $read_bytes $reads"$'\n'"$writes $write_bytes $writes"
check "promtool accepts them" eval "build/promtool/promtool check metrics <$METRICS"

echo "[$(paste -sd, "$T/lines")]" >"$T/all.json"
disk='.disks[] | select(.name == "knowncost0")'
check_json "$T/all.json" \
	"so do the totals" "last | $disk | [.requests, .request_bytes] |
			    equals([$((reads + writes)), $((read_bytes + write_bytes))])" \
	"which the intervals add up to" "map(select(.type == \"interval\") | $disk.requests) |
					 add | equals($((reads + writes)))" \
	"every disk is shown" 'last | [.disks[].name] | equals(["knowncost0", "knowncost1"])' \
	"an idle one has no latency" 'last.disks[1].request.total.mean_ns | equals(null)' \
	"the stalled request is printed" 'map(select(.type == "slow" and .sector == 32) |
					  [.comm, .cause]) | equals([["dd", "device"]])'

check_status "--count ends it" 0 dperf-probe watch knowncost1 --count 1 -i 50ms --detail light
check_match "with a line and the totals" "$OUT" $'IOPS.*\n[0-9:]+ +knowncost1 .*\ntotal +knowncost1'
check_status "a link is no place for metrics" 1 \
	eval "ln -s lines $T/link; dperf-probe watch --prometheus $T/link"
finish
