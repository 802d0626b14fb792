# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# Each hold is set against the reader's own clock, less the time that was planted in the disk.
source tests/lib/cases.sh

CGROUP=$T/cgroup DISK=/dev/knowncost0

# expect_hold NAME NS PERCENT SETTING: it is the longest, takes NS per request, and is in the sentence.
expect_hold()
{
	expect "nothing is lost" is_whole \
		"$1 is the longest hold" ".holds[0].by | equals(\"$1\")" \
		"timed: it takes $2 ns" ".holds[0].ns_per_request | near($2; $3)" \
		"its setting is given" ".holds[0].setting // \"\" | or_show(test(\"$4\"))" \
		"the sentence has it" ".conclusion | or_show(test(\" held .* by .*$4\"))" \
		"holds lie within their stages" holds_fit
}

# expect_slowest REGEX: the sentence about the latest case's slowest request or call.
expect_slowest()
{
	case_add explained "$(dperf-probe report --json --slowest 1 "$CAPTURE" 2>/dev/null)"
	expect "timed: --slowest says so" ".explained.slowest[0].sentence | or_show(test(\"$1\"))"
}

# reads_case NAME BEFORE READS [OPTION]...: sets $LATENCY. BEFORE is a command for the reader's shell.
reads_case()
{
	probe_case "$1" trace -d "$DISK" "${@:4}" -- /run/busybox sh -c \
		"$2; exec lab-reads $3 $DISK >$T/latency"
	LATENCY=$(<"$T/latency")
}

load_dperf
load_knowncost device_ns=1000000 depth=4 memory_backed=0
queue_set "$DISK" scheduler none
reads_case "nothing" : "-n 20"
expect "timed: next to nothing is held" '[.holds[].ns_per_request] | add // 0 | between(0; 2000)' \
	"the sentence has no hold" '.conclusion | or_show(test("held") | not)'

# A reader's own clock also has its wake-up, which this disk dwarfs.
knowncost_set device_ns=10000000
for detail in full light; do
	reads_case "tags in $detail detail" : "-t -d 12 -n 120" --detail $detail
	expect_hold tag $((LATENCY - 10000000)) 3 "nr_requests is 4"
done
expect_slowest "in the block layer .* held .* by the wait for a free tag .nr_requests is 4"
check_match "the CSV has it" "$(case_csv held_by | sort -u)" tag

queue_set "$DISK" scheduler mq-deadline
queue_set "$DISK" nr_requests 64
reads_case "scheduler" : "-t -d 12 -n 120"
expect_hold scheduler $((LATENCY - 10000000)) 3 "scheduler is mq-deadline"
knowncost_set device_ns=1000000
queue_set "$DISK" scheduler none

# A new scheduler waits, with the queue frozen, for a read of 2 s. Another read comes meanwhile.
knowncost_set stall_ns=2000000000 stall_at=1
reads_case "freeze" "lab-reads -n 1 $DISK >/dev/null &
	until grep -q 1 /sys/block/knowncost0/inflight; do :; done
	echo mq-deadline >/sys/block/knowncost0/queue/scheduler &
	usleep 500000" "-n 1"
expect_hold freeze $(((LATENCY - 1000000) / 2)) 1 ""
queue_set "$DISK" scheduler none

must mkdir "$CGROUP"
must mount -t cgroup2 none "$CGROUP"
write_to "$CGROUP/cgroup.subtree_control" +io
must mkdir -p "$CGROUP/slow/inner"
DEV=$(</sys/block/knowncost0/dev) JOIN="echo \$\$ >$CGROUP/slow/inner/cgroup.procs"
reads_case "io.max" "echo $DEV riops=50 >$CGROUP/slow/io.max; $JOIN" "-n 40"
expect_hold io.max $((LATENCY - 1000000)) 2 "io.max of /slow is riops=50"
expect_slowest "held back by its cgroup's limit .io.max of /slow is riops=50"
check_match "compare names the limit" "$(dperf-probe compare "$T/nothing.dperf" "$CAPTURE" 2>&1)" \
	"cgroup limit .*riops=50"

/run/busybox sh -c "$JOIN; exec lab-reads -n 100000 $DISK" >/dev/null &
check_status "watch" 0 dperf-probe watch "$DISK" --interval 500ms --count 1 --slower-than 10ms \
	--prometheus "$T/metrics"
check_match "its slow requests have the limit" "${OUT//[$'\n' ]/}" "limit.io.maxof/slowisriops=50"
check_match "so have its totals" "$OUT" "On knowncost0, a cgroup's limit"
check_match "and its metrics" "$(<"$T/metrics")" 'dperf_held_seconds_total\{[^}]*"read",by="io.max"\} 0\.[1-9]'
must kill $!
wait $! 2>/dev/null
write_to "$CGROUP/slow/io.max" "$DEV riops=max"

# The debug kernel is built without io.cost, and without power management.
if [[ $LAB_KERNEL != debug ]]; then
	write_to "$CGROUP/io.cost.model" "$DEV rbps=1000000000 rseqiops=100 rrandiops=100"
	write_to "$CGROUP/io.cost.qos" "$DEV enable=1 min=100 max=100"
	reads_case "io.cost" "$JOIN" "-n 40"
	expect_hold io.cost $((LATENCY - 1000000)) 2 "io.cost.model is .*rrandiops=100"
	write_to "$CGROUP/io.cost.qos" "$DEV enable=0"
fi
must rmdir "$CGROUP/slow/inner" "$CGROUP/slow"
write_to "$CGROUP/cgroup.subtree_control" -io

# The requests of one plug go to the driver in turn, so each waits for half of the others, on average.
# The driver is slow, since the millisecond that it takes to pin their pages is spent in the plug too.
load_knowncost device_ns=20000000 depth=64 max_kb=64 memory_backed=0 submit_after_ns=4000000
queue_set "$DISK" scheduler none
knowncost_reset
probe_case "plug" trace -d "$DISK" -- dd "if=$DISK" of=/dev/null bs=2M count=1 iflag=direct status=none
expect_hold plug $((($(knowncost_counter requests) - 1) * 2000000)) 3 ""

# With 64 tags none is waited for, and wbt lets only some of these 128 writes in at once.
load_knowncost device_ns=5000000 depth=64 max_kb=64 memory_backed=0
queue_set "$DISK" scheduler none
WRITE=(dd if=/dev/zero "of=$DISK" bs=1M count=8 conv=fsync status=none)
queue_set "$DISK" wbt_lat_usec 0
probe_case "no wbt" trace -d "$DISK" -- "${WRITE[@]}"
expect "wbt holds nothing" '[.holds[] | select(.by == "wbt")] | equals([])'
queue_set "$DISK" wbt_lat_usec 1000
probe_case "wbt" trace --calls -d "$DISK" -- "${WRITE[@]}"
expect "timed: all of the block stage is wbt's" \
	'stage("block").mean_ns as $block | hold("wbt").ns_per_request | near($block; 5)' \
	"timed: the sentence has it" \
	'.conclusion | or_show(test("held .* by write-back throttling .wbt_lat_usec is 1000"))' \
	"holds lie within their stages" holds_fit
expect_slowest "held .* by write-back throttling .wbt_lat_usec is 1000"

# scsi_debug takes a jiffy or more for a read, and a second to start or stop.
load_scsi_debug dev_size_mb=8 delay=1
DEVICE=/sys/block/${DISK##*/}/device
queue_set "$DISK" scheduler none
write_to "$DEVICE/queue_depth" 1
reads_case "a device's own depth" : "-t -d 4 -n 40"
case_add latency "$LATENCY"
expect "timed: it is a wait for a tag" \
	'(.latency - stage("device").mean_ns) as $rest | hold("tag").ns_per_request | near($rest; 3)' \
	"its setting is given" 'hold("tag").setting | or_show(test("queue_depth is 1"))'

[[ $LAB_KERNEL != debug ]] || finish_cases
write_to "$(compgen -G "$DEVICE/scsi_disk/*/manage_runtime_start_stop")" 1
write_to "$DEVICE/power/autosuspend_delay_ms" 200
write_to "$DEVICE/power/control" auto
reads_case "resume" "until grep -q suspended $DEVICE/power/runtime_status; do usleep 200000; done" "-n 1"
expect "timed: the read waits a second for the resume" \
	'op("read") | hold("resume").ns_per_request | near(1e9; 2)' \
	"the sentence has it" \
	'.conclusion | or_show(test("held 1.0. s by the device.s resume .*autosuspend_delay_ms is 200"))' \
	"timed: starting the disk is not the disk's time for a read" '.usual.stages.device | between(1; 2e7)'
write_to "$DEVICE/power/control" on
finish_cases
