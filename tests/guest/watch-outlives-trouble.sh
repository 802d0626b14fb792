# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: alone
# timeout: 600
source tests/helpers/service.sh

replug()
{
	write_to /sys/block/sda/device/delete 1
	write_to /sys/class/scsi_host/host*/scan '- - -'
	wait_for eval ': </dev/sda' 2>/dev/null
}

has_said()
{
	[[ $(<"$T/said") == *"$1"* ]]
}

# The service may hold room for its next file just then, and so give some back later.
finds_folder_full()
{
	/run/busybox cat /dev/zero >>"$T/small/filler" 2>/dev/null
	has_said "the metrics were not written"
}

# is_taken_up DISK: its counter moves.
is_taken_up()
{
	local before

	before=$(metrics_of "device=\"$1\",op=\"write\"" requests_total)
	must /run/busybox dd if=/dev/zero "of=/dev/$1" bs=4k count=1 oflag=direct status=none
	/run/busybox usleep 450000
	[[ $(metrics_of "device=\"$1\",op=\"write\"" requests_total) != "$before" ]]
}

load_dperf
load_knowncost device_ns=100000
scsi_disk ndelay=100000
must dmsetup create --noudevsync top --table "0 8192 linear /dev/knowncost0 8192"
must mkdir "$T/small"
must mount -t tmpfs -o size=256k none "$T/small"
METRICS=$T/small/dperf.prom

write_to /sys/block/sda/device/state offline
service_start --quiet --interval 200ms
check "a dead disk is left out by name" has_said "sda is left out"
check "also in the metrics" has_metric $'disk_left_out{device="sda"} 1\n'
reads knowncost0 100
wait_for has_reads knowncost0 100
write_to /sys/block/sda/device/state running
wait_for has_reads sda 0
reads sda 30
wait_for has_reads sda 30
pass "and is taken up when it is back"

reads dm-0 20
# In this order, since the service has the disks open while it attaches to a changed set of them.
must dmsetup remove --noudevsync top
replug
must dmsetup create --noudevsync top --table "0 8192 linear /dev/knowncost0 8192"
wait_for is_taken_up sda
wait_for is_taken_up dm-0
before=$(metrics_of 'device="sda",op="read"' requests_total)
reads sda 40
reads dm-0 5
wait_for has_reads sda $((before + 40))
wait_for has_reads dm-0 25
check "disks that return under their names go on in their series" has_metric $'lost_requests_total 0\n'

wait_for finds_folder_full
reads dm-0 5
rm "$T/small/filler"
wait_for has_reads dm-0 30
check "a full folder is a warning, and the next file lacks nothing" wait_for has_said "written again"
service_stop
must dmsetup remove --noudevsync top

service_start --quiet --interval 200ms sda
replug
wait_for is_taken_up sda
pass "the service waits for a disk that was named"
service_stop

dperf-probe watch --json -i 100ms sda >"$T/lines" 2>"$T/said" &
wait_for test -s "$T/lines"
replug
must wait $!
check "without metrics, watch ends with such a disk" has_said "sda was removed, so watching ended"

reads sda 3000
dperf-probe trace --json -d sda --time 60 >"$T/trace.json" 2>"$T/said" &
wait_for has_said tracing
reads sda 50
replug
must wait $!
check_json "$T/trace.json" "a trace ends with its disk, though another has the name" \
	'([.warnings[].code] | index("disk_vanished") != null), (.request_bytes | equals(50 * 4096)),
	 (.capture.lost_requests // 0 | equals(0))'

must mkdir "$T/groups"
must mount -t cgroup2 none "$T/groups"
write_to "$T/groups/cgroup.subtree_control" +io
service_start --quiet --duty 100 --by cgroup knowncost0
for name in $'caf\xe9' $'caf\xe8' 'caf\xe9'; do
	must mkdir "$T/groups/$name"
	(write_to "$T/groups/$name/cgroup.procs" $BASHPID && reads knowncost0 7)
done
service_stop
check_equal "cgroups whose names are not UTF-8 have a series each" \
	"$(/run/busybox grep '^dperf_group_requests_total.* 7$' "$METRICS" | sort -u | wc -l)" 3

service_start --interval 500ms knowncost0
must date -s '+3 hours' >/dev/null
printf -v from '%(%s)T' -1
/run/busybox usleep 1200000
service_stop
line=$(/run/busybox grep '^[0-9:]* knowncost0' "$T/lines" | tail -n 1)
printed=$(date -d "${line%% *}" +%s)
check "after the clock is set, lines have the time of day" \
	test "$from" -le "$printed" -a "$printed" -le "$EPOCHSECONDS"

# Nobody reads the pipe until the load is over, and its lines are many times what a pipe holds.
must mkfifo "$T/pipe"
exec 3<>"$T/pipe"
rm "$METRICS"
dperf-probe watch --prometheus "$METRICS" -i 200ms --slower-than 0 --ring-size 1M knowncost0 \
	>"$T/pipe" 2>"$T/said" &
SERVICE=$!
wait_for has_metric info
reads knowncost0 8000
wait_for has_metric $'stamped_requests_total{device="knowncost0",op="read"} 8000\n'
check "a reader that takes nothing holds up no ring" has_metric $'lost_events_total 0\n'
/run/busybox cat "$T/pipe" >"$T/lines" 3>&- &
reader=$!
service_stop
exec 3>&-
wait $reader
check_equal "and gets every line in the end" "$(/run/busybox grep -c ' slow: ' "$T/lines")" 8000
finish
