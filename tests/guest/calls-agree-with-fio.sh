# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# timeout: 600
# ports: 6.12-arm64 6.12-clang
source tests/lib/cases.sh

M=$T/mount

# expect_call NAME JOB PART: dperf's calls of one name against that part of a fio job's result.
expect_call()
{
	local ours=".syscalls[] | select(.syscall == \"$1\").call"
	local theirs="(.fio.jobs[] | select(.jobname == \"$2\").$3.lat_ns) as \$fio"

	expect "$1: the count is fio's" "$theirs | $ours | .total.count + .left_out | equals(\$fio.N)" \
		"timed: $1: so is the mean" "$theirs | $ours | .total.mean_ns | near(\$fio.mean; 5)"
}

job()
{
	JOBS+=("--name=$1" --stonewall "--ioengine=$2" "${@:3}")
}

load_dperf
load_knowncost size_mb=64 write_cache=1 depth=8 submit_after_ns=5000 device_ns=500000 irq_ns=3000
mount_fresh ext4 /dev/knowncost0 "$M"
must dd if=/dev/zero "of=$M/data" bs=1M count=2 oflag=direct conv=fsync status=none
must dd if=/dev/zero "of=$M/buffer" bs=1M count=1 conv=fsync status=none

JOBS=(--output-format=json "--output=$T/fio.json" "--filename=$M/data" --size=400k --bs=4k)
job reads psync --rw=randread --direct=1 "--iomem=mmapshared:$M/buffer"
job writes psync --rw=randwrite --direct=1
job fsync vsync --rw=write --fsync=1 "--filename=$M/log" --fallocate=none
job fdatasync sync --rw=write --fdatasync=1
job aio libaio --rw=randread --direct=1 --iodepth=4
job uring io_uring --rw=randwrite --direct=1 --iodepth=4
job mmap mmap --rw=randread
probe_case fio trace --calls --by file,syscall -d "$M" -- fio "${JOBS[@]}"
case_add fio "$(<"$T/fio.json")"
expect_call pread64 reads read
expect_call pwrite64 writes write
expect_call fsync fsync sync
expect_call fdatasync fdatasync sync
expect_call aio_read aio read
expect_call io_uring_write uring write
# shellcheck disable=SC2016
expect "major faults are the kernel's" \
	'.fio.jobs[-1].majf as $faults | .syscalls[] | select(.syscall == "fault").call.total.count
	 | equals($faults)' \
	"a direct read is its file's, not that of the file that its buffer maps" \
	'[.groups[] | select(.key.syscall == "pread64") | [.key.file, .requests]] | equals([["'"$M"'/data", 100]])' \
	"buffered writes are served from the cache" \
	'.syscalls[] | select(.syscall == "write").call | [.cached, .requests_per_call] | equals([100, 0])' \
	"nothing is lost" '.capture.lost_events | equals(0)'

# An append and its fsync are five requests: the data, then the journal's blocks and commit record,
# and a flush on either side of that. A transaction that fio left open would be committed by the
# journal's timer, and an fsync could wait for that commit too.
must sync -f "$M"
knowncost_set stall_in=device stall_ns=30000000
# shellcheck disable=SC2016
probe_case "stalled commit" trace --calls -d "$M" -- bash -c 'for i in {1..8}; do
	((i == 6)) && echo 2 >/sys/module/knowncost/parameters/stall_at
	echo line | dd "of=$0" oflag=append conv=notrunc,fsync status=none
done' "$M/log"
must probe_json "$T/slowest.json" report --slowest 1 "$CAPTURE"
case_add slowest "$(<"$T/slowest.json")"
must probe_json "$T/slowest.json" report --slowest 2 "$CAPTURE"
case_add second "$(jq '.slowest[1]' "$T/slowest.json")"
expect "the slowest is the journal's commit" \
	'.slowest.slowest[0] | .cause == "device" and (.description | test("journal.s commit"))' \
	"with the call that it held up" \
	'.slowest.slowest[0].held_call | [.syscall, .file] | equals(["fsync", "'"$M"'/log"])' \
	"which says what it waited for" '.second.waited_for | equals("journal")' \
	"pipes and other disks leave no call" '[.syscalls[].syscall] | sort | equals(["fsync", "write"])' \
	"an fsync's requests and flushes are counted" \
	'.syscalls[] | select(.syscall == "fsync").call
	 | [.total.count, .requests_per_call, .flushes_per_call, .journal_requests_per_call]
	 | equals([8, 5, 2, 4])' \
	"timed: and their time in the disk" \
	'.syscalls[] | select(.syscall == "fsync").call | .device_share * .total.sum_ns
	 | near(8 * 5 * 500000 + 30000000; 1)'

probe_case plain trace -d "$M" -- dd "if=$M/data" of=/dev/null bs=4k count=5 iflag=direct status=none
expect "without --calls there are none" '[.call, .syscalls] | equals([null, null])'
check_status "and files are refused" 2 dperf-probe report --by file "$CAPTURE"
check_match "with the flag that they need" "$ERR" --calls
must umount "$M"
finish_cases
