# SPDX-License-Identifier: GPL-2.0-only
# ports: 5.10
source tests/lib/cases.sh

load_dperf
load_scsi_debug ndelay=200000 dev_size_mb=128 num_parts=2
name=${DISK#/dev/}
must test "$(<"/sys/class/block/${name}2/start")" -gt 0

keep_busy "${DISK}1"
direct_reads "${DISK}2" 50 skip=10
probe_case "the second" trace -d "${DISK}2" -- "${READS[@]}"
stop_busy
expect "the first was busy" "diskstats(\"${name}1\").requests | positive" \
	"counts agree" 'agrees([.requests, .request_bytes]; [.requests, .bytes]), .requests == 50' \
	"the other's requests are not even counted" \
	'.capture | [.requests, .unmatched_requests] | equals([50, 0])' \
	"but for one issued before the capture, which has no sector" \
	'.capture.cut_requests | between(0; 1)' \
	"nor its process" '[.processes[].comm] | equals(["dd"])' \
	"nor its interrupts" 'interrupts | between(0; 50)'
check_equal "sectors are relative to the partition" "$(case_csv sector | sort -n)" "$(seq 80 8 472)"

probe_case both trace -d "${DISK}1" -d "${DISK}2" -- sh -c \
	"${READS[*]} && ${READS[*]} if=${DISK}1 count=20"
expect "counts agree" 'counts_agree, ([.disks[].requests] | equals([20, 50]))'

# A flush has no sector, so only the bio that waits for it tells whose it is.
probe_case flushes trace -d "${DISK}2" -- /run/busybox sh -ec "
	sync ${DISK}2 ${DISK}1 ${DISK}1 ${DISK}2 ${DISK}1"
expect "two of the five are its own" 'op("flush").requests | equals(2)'
finish_cases
