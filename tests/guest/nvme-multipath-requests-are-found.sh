# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk nvme-multipath
# tags: every-kernel
# The disk that can be opened has only bios. Its requests are on a path that has no device node.
source tests/lib/cases.sh

DISK=/dev/lab/nvme-multipath

load_dperf
note_empty_interrupts
for size in 4k 4M; do
	direct_reads $DISK 5 bs=$size
	before=$(useful_interrupts_of 'nvme.q[1-9]')
	probe_case $size trace -d $DISK -- "${READS[@]}"
	expect "the path is found" '.disks[0].members[0], .disks[1].name | test("^nvme[0-9]+c")' \
		"its counts agree" 'counts_agree, .requests >= 5' \
		"so do interrupts" \
		"interrupts | equals($(($(useful_interrupts_of 'nvme.q[1-9]') - before)))" \
		"the head has all the bytes" \
		'.request_bytes as $bytes | .disks[0].request_bytes | equals($bytes)' \
		"the process is named" '[.processes[].comm] | equals(["dd"])'
done
finish_cases
