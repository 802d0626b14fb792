# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
source tests/lib/cases.sh

CGROUP=$T/cgroup

# The reader has printed its mean latency, by its own clock, to this file.
expect_readers_latency()
{
	expect "timed: the latency is the reader's own" \
		".request.total.mean_ns | near($(<"$T/latency"); 1)" \
		"all are the reader's" "[.processes[] | [.origin, .comm, .requests]]
			| equals([[\"process\", \"lab-reads\", $1]])" \
		"nothing is lost" is_whole
}

load_dperf
load_null_blk irqmode=2 completion_nsec=200000
must mkdir "$CGROUP"
must mount -t cgroup2 none "$CGROUP"
write_to "$CGROUP/cgroup.subtree_control" +io
must mkdir "$CGROUP/slow"
write_to "$CGROUP/slow/io.max" "$(</sys/block/nullb0/dev) riops=50"
for depth in 1 4; do
	probe_case "throttled at depth $depth" trace -d nullb0 -- /run/busybox sh -c "
		echo \$\$ >$CGROUP/slow/cgroup.procs
		exec lab-reads -t -d $depth -n 100 /dev/nullb0 >$T/latency"
	expect_readers_latency 100
	expect "timed: nearly all of it is throttling" 'share("throttle") | between(0.98; 1)' \
		"timed: the disk's time is unchanged" 'stage("device").mean_ns | near(200000; 2; 5000)'
done
must rmdir "$CGROUP/slow"
write_to "$CGROUP/cgroup.subtree_control" -io

# The wait outlasts all that the timeline expires. The instruction clock leaps over it.
must modprobe dm-delay
must dmsetup create late --table "0 1000 delay /dev/nullb0 0 35000"
probe_case "35 s in dm-delay" trace -d /dev/dm-0 -- /run/busybox sh -c \
	"exec lab-reads -n 1 /dev/dm-0 >$T/latency"
expect_readers_latency 1
expect "timed: the stack's bio has it too" '.disks[0].request.total.max_ns | between(35e9; 40e9)'
must dmsetup remove late
finish_cases
