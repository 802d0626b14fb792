# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 5.10
# dm-multipath is request-based: it gives each path a clone, which has no bio of its own making.
source tests/lib/cases.sh

load_dperf
must modprobe -a dm-multipath dm-round-robin sd_mod
must modprobe scsi_debug add_host=2 dev_size_mb=16 vpd_use_hostno=0 ndelay=1000000
for path in sda sdb; do
	wait_for test -b /dev/$path
	wait_for eval ": </dev/$path" 2>/dev/null
done
must dmsetup create paths --table "0 32768 multipath 0 0 1 1 round-robin 0 2 1 /dev/sda 1 /dev/sdb 1"

for depth in 1 8; do
	probe_case "depth $depth" trace -d /dev/dm-0 -- lab-reads -t -d $depth -n 200 /dev/dm-0
	expect "nothing is lost" 'is_whole, (.capture.lost_requests | equals(0))' \
		"each read counts once" '.requests | equals(200)' \
		"on the path that had it" \
		'. as $case | .disks[] | select(.name != "dm-0") | .name as $name
		 | .requests | positive, equals($case | diskstats($name).reads)' \
		"it is the reader's" 'origin("process") | [.comm, .requests] | equals(["lab-reads", 200])' \
		"timed: with the disk's time" 'stage("device") | .min_ns, .mean_ns | near(1e6; 2)' \
		"and little unattributed" is_attributed
done
must dmsetup remove paths
finish_cases
