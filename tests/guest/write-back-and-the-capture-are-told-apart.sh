# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio
# tags: every-kernel
# Whose request it is: the page cache's, the capture file's, or a stranger's.
source tests/lib/cases.sh

DISK=/dev/lab/virtio
NAME=$(disk_name $DISK)

load_dperf
mount_fresh ext4 $DISK "$T/mnt"

# The command outlives its I/O, which nothing but the kernel's threshold starts.
write_to /proc/sys/vm/dirty_background_bytes 65536
write_to /proc/sys/vm/dirty_writeback_centisecs 10
write_to /proc/sys/vm/dirty_expire_centisecs 1
# Frozen, the file system writes nothing before the capture starts or after it ends.
must /run/busybox fsfreeze --freeze "$T/mnt"
# shellcheck disable=SC2016
probe_case "buffered writes" trace -d $DISK -- /run/busybox sh -ec '
	written() { awk "{ print \$7 }" "/sys/block/$1/stat"; }
	fsfreeze --unfreeze "$0"
	goal=$(($(written "$1") + 4096))
	/bin/dd if=/dev/zero of="$0/file" bs=64k count=32 status=none
	until [ "$(written "$1")" -ge $goal ]; do usleep 50000; done
	fsfreeze --freeze "$0"' "$T/mnt" "$NAME"
must /run/busybox fsfreeze --unfreeze "$T/mnt"
expect "bytes agree" bytes_agree \
	"the data is write-back" 'origin("writeback").request_bytes | between(2097152; 2300000)' \
	"no worker is blamed for a write" \
	'[.processes[] | select(.comm // "" | test("^kworker")).request_bytes]
	 | add // 0 | between(0; 16384)'
write_to /proc/sys/vm/dirty_background_ratio 10
write_to /proc/sys/vm/dirty_writeback_centisecs 500
write_to /proc/sys/vm/dirty_expire_centisecs 3000

# The command ends once something has been written, and writes nothing itself.
must sync -f "$T/mnt"
direct_reads $DISK 200
# shellcheck disable=SC2016
CAPTURE_FOLDER=$T/mnt probe_case "a capture on the traced disk" trace -d $DISK -- \
	/run/busybox sh -ec '
	written() { awk "{ print \$7 }" "/sys/block/$0/stat"; }
	before=$(written)
	"$@"
	until [ "$(written)" -gt "$before" ]; do usleep 100000; done' "$NAME" "${READS[@]}"
expect "its writes are marked" 'origin("capture").request_bytes | positive' \
	"they are not write-back" '[origin("writeback")] | length | equals(0)' \
	"the command has only its reads" \
	'[origin("process") | .comm, .requests] | equals(["dd", 200])'

RUN=(run --no-log --repeat 1 --records "4096x100" "$T/mnt")
probe_case "a quiet disk" "${RUN[@]}"
expect "nothing is foreign" '.capture.foreign_requests == 0, does_not_warn("foreign_io")' \
	"nothing bounces" 'does_not_warn("swiotlb")'
keep_busy $DISK
probe_case "a busy disk" "${RUN[@]}"
stop_busy
expect "foreign I/O is warned of" 'warns("foreign_io")' \
	"with its process" '.warnings[] | select(.code == "foreign_io").message | test("from dd")' \
	"the test's own reads are apart" 'origin("tool").requests | between(200; 220)'
finish_cases
