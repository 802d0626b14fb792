# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 5.10
# scsi_debug refuses commands, transfers half of them, and fails them.
source tests/lib/cases.sh

DELAY_NS=200000
PARAMETERS=/sys/bus/pseudo/drivers/scsi_debug

inject()
{
	write_to $PARAMETERS/opts "$1"
	write_to $PARAMETERS/every_nth "$2"
}

# Sets $REQUEUES from the issues that blktrace saw. Its requeue events also count each time that a
# blocked host turns a request away before the driver has it.
trace_reads()
{
	direct_reads "$DISK" 30 bs=16k
	blktrace_start "$DISK"
	probe_case "$1" trace -d "$DISK" -- "${READS[@]}"
	blktrace_stop
	REQUEUES=$(($(grep -c '^D' "$T/blktrace/events") - 30))
	expect "each is one request" 'counts_agree, (.requests | equals(30))' \
		"requeues are blktrace's" ".requeues | positive, equals($REQUEUES)" \
		"none is an error" '.errors | equals(0)'
}

load_dperf
load_scsi_debug ndelay=$DELAY_NS

inject 0x8000 5
trace_reads "host busy"
expect "timed: the disk's time is that of one command" \
	"stage(\"device\").max_ns | between(1; $DELAY_NS * 1.05)"
# The block layer waits at least a jiffy before it tries again.
check_equal "host busy: timed: the wait for a retry is in queue" \
	"$(case_csv requeues queue_ns total_ns | awk -v delay=$DELAY_NS '
		$1 && $2 > 0.9 * ($3 - 1.5 * delay) && $2 > 1e5 { n += $1 }
		END { print n }')" "$REQUEUES"

inject 0x100 5
trace_reads "short transfers"
expect "timed: the disk's time is that of both commands" \
	"stage(\"device\").max_ns | near(2 * $DELAY_NS; 10)"

# Sector 4660 and the nine after it are bad.
inject 2 0
direct_reads "$DISK" 8 skip=580 conv=noerror,sync
blktrace_start "$DISK"
probe_case "medium errors" trace -d "$DISK" -- "${READS[@]}"
blktrace_stop
expect "each is one request" 'counts_agree, (.requests | equals(8))' \
	"two fail" '.errors, op("read").errors | equals(2)' \
	"which is warned of" 'warns("io_errors")'
check_equal "medium errors: the failed requests are named" \
	"$(case_csv sector error | grep -v ' 0$')" $'4656 61\n4664 61'
check_match "medium errors: the text shows them" "$(dperf-probe report "$CAPTURE" 2>/dev/null)" \
	'2 errors|[Ee]rrors +2'
finish_cases
