#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# In a guest: measures each LOAD.TRACER that is given, and prints "LOAD.TRACER NS" for one operation
# of that load under that tracer. Some also print further figures, as "LOAD.TRACER.WHAT VALUE".
set -uo pipefail

READS=30000
READER=build/bench/reader
if [[ $LAB_CLOCK == icount* ]]; then
	BUSY=mean WAITING=soak
else
	BUSY=best WAITING=best
fi

# Each load_NAME function prepares a load, and sets:
#   what, count, mode   the reader's arguments
#   disk, other         the disk to trace, and another one of the same driver
#   submit              that driver's submit routine

load_null()
{
	[[ -b /dev/nullb0 ]] || modprobe null_blk irqmode=1 nr_devices=2
	what=/dev/nullb0 count=$READS mode=$BUSY disk=nullb0 other=nullb1 submit=null_queue_rq
}

load_driver()
{
	[[ -b /dev/knowncost0 ]] || insmod /run/lab/knowncost.ko memory_backed=0 device_ns=20000
	what=/dev/knowncost0 count=$((READS / 4)) mode=$WAITING disk=knowncost0 submit=kc_queue_rq
}

load_scsi()
{
	if [[ ! -b /dev/sdb ]]; then
		modprobe sd_mod
		modprobe scsi_debug add_host=2 dev_size_mb=32 fake_rw=1 ndelay=20000 || return
		until [[ -b /dev/sda && -b /dev/sdb ]]; do sleep 0.2; done
	fi
	what=/dev/sda count=$((READS / 4)) mode=$WAITING disk=sda other=sdb submit=scsi_queue_rq
}

# The loads without a request: a file on the traced disk, and calls that have nothing to do with it.
load_cached()
{
	if [[ ! -e /tmp/mnt/file ]]; then
		modprobe null_blk nr_devices=2 irqmode=1 && mount -t configfs none /sys/kernel/config &&
			mkdir /sys/kernel/config/nullb/files /tmp/mnt || return
		echo 1 | tee /sys/kernel/config/nullb/files/{memory_backed,power} >/dev/null
		FILES=$(cd /sys/block && ls -d files nullb2 2>/dev/null)
		mkfs.ext4 -q -E nodiscard,lazy_journal_init=1 "/dev/$FILES" 32M &&
			mount -o noatime,noinit_itable "/dev/$FILES" /tmp/mnt &&
			dd if=/dev/zero of=/tmp/mnt/file bs=64k count=1 conv=fsync status=none || return
	fi
	what=cached:/tmp/mnt/file count=$((READS * 4)) mode=$BUSY disk=$FILES
}

load_getppid()
{
	load_cached && what=getppid
}

load_pipe()
{
	load_cached && what=pipe
}

# Two processes that wake each other, while a disk is there and idle.
load_trip()
{
	load_null && what=trip count=$((READS * 4))
}

load_nvme()
{
	disk=$(basename "$(realpath /dev/lab/nvme)")
}

need_module()
{
	[[ -d /sys/module/dperf ]] || insmod /run/lab/dperf.ko
}

# under TRACER...: the tracer runs the reader itself. The CPU time that the tracer's own process has
# had so far is noted before and after; a tracer in the background gives its PID in $TRACER.
under()
{
	rm -f /tmp/ns
	# shellcheck disable=SC2016
	"$@" /run/busybox sh -c 'own() { cat /proc/${TRACER:-$PPID}/task/*/schedstat >/tmp/$1; }
		own before && "$@" >/tmp/ns && own after' sh "$READER" "$what" "$count" "$mode" \
		>/tmp/out 2>/tmp/err && [[ -s /tmp/ns ]] && echo "$row $(</tmp/ns)"
}

print_own_time()
{
	awk -v row="$row" -v count="$count" '{ ns += FILENAME ~ /after/ ? $1 : -$1 }
		END { print row ".own", ns / count }' /tmp/{before,after}
}

# beside READY TRACER...: the tracer runs meanwhile, once the command READY succeeds.
beside()
{
	local tracer status

	: >/tmp/log
	"${@:2}" &>/tmp/log &
	tracer=$!
	until eval "$1"; do
		[[ -d /proc/$tracer ]] || { cp /tmp/log /tmp/err && return 1; }
		sleep 0.2
	done
	sleep 0.5
	under env "TRACER=$tracer"
	status=$?
	kill -TERM "$tracer"
	wait "$tracer"
	return "$status"
}

# trace OPTION...: a figure counts only if no event was lost.
trace()
{
	need_module
	under dperf-probe trace --json -o /tmp/capture "$@" -- >/tmp/figure &&
		grep -Eq '"lost_events": *0,' /tmp/out && cat /tmp/figure && print_own_time &&
		echo "$row.bytes $(($(stat -c %s /tmp/capture) / (count + 200)))"
}

watch()
{
	need_module
	rm -f /tmp/metrics
	beside '[[ -e /tmp/metrics ]]' nice -n "${NICE-0}" \
		dperf-probe watch --quiet --prometheus /tmp/metrics "$@" &&
		grep -Eq '^dperf_lost_events_total(\{.*\})? 0$' /tmp/metrics && print_own_time
}

tracer_bare()
{
	[[ ! -d /sys/module/dperf ]] || rmmod dperf
	under env
}

# The recorder comes every 20 ms, and what it copies after the last read is not counted.
lengthen() { count=$((count * 3)); }

tracer_idle() { need_module && under env; }
tracer_light() { lengthen && trace --detail light -d "$disk"; }
tracer_full() { lengthen && trace -d "$disk"; }
tracer_other() { trace --detail light -d "$other"; }
tracer_beside() { lengthen && trace -d "$other"; }
tracer_calls() { lengthen && trace --calls -d "$disk"; }

# With an equal share of the CPU, part of the analysis would be left for after the reads.
tracer_watch() { lengthen && NICE=-20 watch "$disk"; }

# With the shipped options, and so on every disk. The reads last for one of its intervals.
tracer_service()
{
	[[ $what == trip ]] || count=$((count * 100))
	# shellcheck disable=SC2046
	watch $(sed -n 's/^Environment="OPTIONS=\(.*\)"/\1/p' scripts/dperf-watch.service)
}

# report_ns REQUESTS OPTION...: the time of a report on a capture of so many, alone on its CPU.
report_ns()
{
	local start

	dperf-probe trace -o /tmp/capture -d "$disk" -- "$READER" "$what" "$1" &>/tmp/err || return
	# The clock leaps while the guest first reads a page of the program from the host.
	dperf-probe report "${@:2}" /tmp/capture &>/dev/null
	start=${EPOCHREALTIME/./}
	dperf-probe report "${@:2}" /tmp/capture >/dev/null 2>/tmp/err &&
		echo $(((${EPOCHREALTIME/./} - start) * 1000))
}

# Not an operation's time, but what each further request adds to a report's.
tracer_report()
{
	local few many

	need_module
	few=$(report_ns $((count / 4)) "$@") && many=$(report_ns $((count / 4 + count)) "$@") &&
		echo "$row $(((many - few) / count))"
}

tracer_perfetto() { count=$((count / 4)) && tracer_report --format perfetto; }

tracer_biolatency()
{
	beside 'grep -q Tracing /tmp/log' stdbuf -oL biolatency
}

tracer_blktrace()
{
	rm -f "/tmp/$disk".blktrace.*
	beside "[[ -e /tmp/$disk.blktrace.0 ]]" blktrace -D /tmp -d "/dev/$disk"
}

tracer_bpftrace()
{
	sed "s/:SUBMIT/:$submit/" tests/bench/stages.bt >/tmp/stages.bt
	# With no kernel headers in sight, it takes its types from BTF.
	beside 'grep -q Tracing /tmp/log' unshare --mount sh -c \
		'mount -t tmpfs none /lib/modules && exec bpftrace -B line /tmp/stages.bt' &&
		grep -q '^@submit_ns' /tmp/log
}

tracer_fio()
{
	fio --name=bench --filename="$what" --direct=1 --ioengine=psync --bs=4k --rw=read \
		--number_ios=$((count * 4)) --output-format=json --output=/tmp/out 2>/tmp/err &&
		echo "$row $(jq '1e9 / .jobs[0].read.iops | round' /tmp/out)"
}

tracer_generator()
{
	dperf-probe sweep --json --detail none --sizes 4k --count $((count * 4)) --repeat 1 "$what" \
		>/tmp/out 2>/tmp/err &&
		echo "$row $(jq '4096e9 / .points[0].bytes_per_s | round' /tmp/out)"
}

# Not an operation's time, but what the probes took inside the driver's.
tracer_probes()
{
	need_module
	dperf-probe sweep --json --sizes 4k --count 1000 "/dev/$disk" >/tmp/out 2>/tmp/err &&
		jq -r --arg row "$row" '.points[0].driver | "\($row) \(.probe_ns_per_request | round)",
			"\($row).left \(.own_ns_per_request | round)"' /tmp/out
}

for row; do
	: >/tmp/err
	if "load_${row%.*}" && "tracer_${row#*.}" >/tmp/figures; then
		cat /tmp/figures
	else
		echo "$row could not be measured, or lost events: $(head -n 5 /tmp/err)" >&2
	fi
done
