# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

CGROUP=$T/cgroup/small
# Their capture would take more than half of the memory that is left.
READS=(lab-reads -n 120000 -d 32 /dev/nullb0)

kilobytes_available()
{
	/run/busybox awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

# fits NAME COMMAND...: a trace, started by that command, into a scratch file on tmpfs.
fits()
{
	check_status "$1: the trace succeeds" 0 "${@:2}" trace --json -d nullb0 -- "${READS[@]}"
	echo "$OUT" >"$T/trace.json"
	check_match "$1: it says why it ended" "$ERR" "memory, which is running short"
	check_json "$T/trace.json" "$1: and is whole until then" \
		'.capture | (.requests | between(1000; 119999)), (.truncated | equals(false))'
}

in_cgroup()
(
	echo $BASHPID >"$CGROUP/cgroup.procs" && exec "$@"
)

load_dperf
load_null_blk
must mkdir "$T/cgroup" "$T/ballast"
must mount -t cgroup2 none "$T/cgroup"
write_to "$T/cgroup/cgroup.subtree_control" +memory
must mkdir "$CGROUP"
write_to "$CGROUP/memory.max" 12M

fits "in a cgroup" in_cgroup dperf-probe
check_status "a sweep there succeeds" 0 in_cgroup dperf-probe sweep --json --sizes 4k \
	--count 120000 --repeat 120 /dev/nullb0
check_match "with the repeats that fitted" "$ERR" "ends early"
check_match "nothing in the cgroup was killed" "$(<"$CGROUP/memory.events")" $'\noom_kill 0'
must rmdir "$CGROUP"
write_to "$T/cgroup/cgroup.subtree_control" -memory

must mount -t tmpfs -o size=100% none "$T/ballast"
# Pages on the CPUs' own free lists are taken first, and do not count as available.
while (((spare = $(kilobytes_available) - 16384) > 1024)); do
	must fallocate -l ${spare}k "$(mktemp -p "$T/ballast")"
done
fits "on a full machine" dperf-probe
check_status "rings that were asked for shrink" 0 dperf-probe trace -d nullb0 --ring-size 1G \
	--time 1ms
check_match "which is said" "$ERR" "ring-size is lowered to"
check_status "check finds room for the default rings" 0 dperf-probe check /dev/nullb0
check_match "nothing on the machine was killed" "$(</proc/vmstat)" $'\noom_kill 0'
finish
