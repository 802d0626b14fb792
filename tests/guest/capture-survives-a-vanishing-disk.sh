# SPDX-License-Identifier: GPL-2.0-only
# tags: alone parallel every-kernel
source tests/lib/cases.sh

# trace_until NAME DEVICE COMMAND: 30 reads, then the disk goes. The trace has no end of its own.
trace_until()
{
	local status result

	direct_reads "$2" 30
	mkfifo "$T/errors"
	dperf-probe trace -d "$2" -o "$T/gone.dperf" >"$T/text" 2>"$T/errors" &
	{
		read -r _
		must "${READS[@]}"
		check "$1: dperf is not in the way" eval "$3" || kill $!
		note
	} <"$T/errors"
	wait $!
	status=$?
	rm "$T/errors"
	check_equal "$1: the trace ends by itself" $status 0
	CASE=$1
	result=$(dperf-probe report --json "$T/gone.dperf" 2>/dev/null)
	CASES+="${CASES:+\},}\"$CASE\":${result%\}}"
	expect "it says why" 'warns("disk_vanished")' \
		"and keeps what it had" 'op("read").requests | equals(30)' \
		"with nothing unmatched" '.capture.unmatched_requests | equals(0)'
}

scsi_hosts_are_gone()
{
	! compgen -G '/sys/bus/workqueue/devices/scsi_tmf_*' >/dev/null
}

# Linux 7.3 never frees scsi_debug's host, with or without dperf, and SCSI cannot then be reloaded.
load_scsi_debug
unload scsi_debug
scsi_hosts_are_gone && kernel_frees_hosts=1 || kernel_frees_hosts=''

load_dperf
load_knowncost device_ns=100000 memory_backed=0
trace_until "driver unloaded" /dev/knowncost0 "rmmod knowncost"
load_scsi_debug ndelay=100000
trace_until unplugged "$DISK" "echo 1 >/sys/block/${DISK#/dev/}/device/delete"
load_scsi_debug ndelay=100000
trace_until "SCSI unloaded, with its tracepoints" "$DISK" "rmmod scsi_debug sd_mod scsi_mod"

if [[ $kernel_frees_hosts ]]; then
	check "dperf has kept no SCSI host alive" scsi_hosts_are_gone
	load_scsi_debug ndelay=100000
else
	load_knowncost device_ns=100000 memory_backed=0
	DISK=/dev/knowncost0
fi
direct_reads "$DISK" 30
probe_case "the next capture" trace -d "$DISK" -- "${READS[@]}"
expect "works" counts_agree
finish_cases
