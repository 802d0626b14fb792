# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# kernels: 6.12-clang debug
# tags: slow
# Debian's kernels have no io.latency. A cgroup that misses its target makes its sibling wait.
source tests/lib/cases.sh

CGROUP=$T/cgroup DISK=/dev/knowncost0

load_dperf
load_knowncost device_ns=1000000 depth=64 memory_backed=0
queue_set "$DISK" scheduler none
must mkdir "$CGROUP"
must mount -t cgroup2 none "$CGROUP"
write_to "$CGROUP/cgroup.subtree_control" +io
must mkdir "$CGROUP"/{guarded,other}
write_to "$CGROUP/guarded/io.latency" "$(</sys/block/knowncost0/dev) target=100"

/run/busybox sh -c "echo \$\$ >$CGROUP/guarded/cgroup.procs; exec lab-reads -n 1000000 $DISK" >/dev/null &
probe_case "io.latency" trace -d "$DISK" --by cgroup -- /run/busybox sh -c \
	"echo \$\$ >$CGROUP/other/cgroup.procs; exec lab-reads -t -d 8 -n 12000 $DISK >$T/latency"
must kill $!
wait $! 2>/dev/null
case_add latency "$(<"$T/latency")"
# shellcheck disable=SC2016
expect "nothing is lost" '.capture.lost_events | equals(0)' \
	"it is the longest hold" '.holds[0].by | equals("io.latency")' \
	"timed: it is the reader's own latency, less the disk's" \
	'(.latency - 1000000) as $own | .holds[0].ns_per_request * .requests / 12000 | near($own; 5)' \
	"the setting is the other cgroup's" '.holds[0].setting | or_show(test("/guarded is target=100"))' \
	"the sentence has it" '.conclusion | or_show(test("held .* by another cgroup.s latency target"))'
must rmdir "$CGROUP"/{guarded,other}
write_to "$CGROUP/cgroup.subtree_control" -io
finish_cases
