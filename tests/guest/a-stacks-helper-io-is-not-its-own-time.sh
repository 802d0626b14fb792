# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/cases.sh

# Each member takes 1 ms. A stripe holds 8 KiB, and each write ends in the middle of a new one. So
# RAID5 reads first, and waits for its members twice.
load_dperf
must modprobe -a raid456 bcache
load_null_blk nr_devices=3 gb=1 memory_backed=1 irqmode=2 completion_nsec=1000000
must mdadm --create /dev/md0 --quiet --run --level=5 --raid-devices=3 --chunk=4 --assume-clean \
	--bitmap=none /dev/nullb[012]
write_to /sys/block/md0/md/safe_mode_delay 0
writes=(dd if=/dev/zero count=50 "oflag=direct,seek_bytes" status=none)
must "${writes[@]}" of=/dev/md0 bs=8k count=1
probe_case RAID5 trace -d md0 -- "${writes[@]}" of=/dev/md0 bs=8k seek=1028k
expect "the members read, then write" 'bytes_agree, (op("read").requests | between(50; 100))' \
	"timed: a write takes two of their turns" '.disks[0].request.total.mean_ns | near(2.05e6; 3)' \
	"timed: the array's own time is what is left" \
	'.disks[0] | (.request.total.mean_ns - 2e6) as $left | .own.mean_ns | between($left / 4; $left)'
must mdadm --quiet --stop /dev/md0

# In write-back mode a write goes to the cache alone.
load_knowncost disks=2 size_mb=96 write_cache=1 depth=4 device_ns=100000
must make-bcache --writeback --wipe-bcache --bucket 64k -B /dev/knowncost0 -C /dev/knowncost1 \
	>/dev/null
write_to /sys/fs/bcache/register /dev/knowncost1
write_to /sys/fs/bcache/register /dev/knowncost0
wait_for test -d /sys/block/bcache0/bcache/cache
write_to /sys/block/bcache0/bcache/sequential_cutoff 0
: </dev/bcache0
probe_case bcache trace -d bcache0 -- "${writes[@]}" of=/dev/bcache0 bs=4k
expect "the kernel counts the writes" 'diskstats("bcache0").requests | equals(50)' \
	"so does dperf" '.disks[0] | [.name, .request.total.count] | equals(["bcache0", 50])' \
	"timed: and each takes as long as the cache at least" \
	'.disks[0].request.total.min_ns | between(100000; infinite)'
finish_cases
