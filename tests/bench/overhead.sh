#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# In a guest: what each tracer and generator adds to a 4 KiB direct read. Prints "NAME NS" lines.
# With an argument, only the measurements whose names match it are made.
set -euo pipefail

only=${1-.} reads=${READS:-30000}
reader=build/bench/reader
null_mode=best driver_mode=best
[[ $LAB_CLOCK != icount* ]] || null_mode=mean driver_mode=soak

wanted()
{
	[[ $1 =~ $only ]]
}

# under NAME TRACER...: the tracer runs the reader itself.
under()
{
	wanted "$1" || return 0
	rm -f /tmp/ns
	"${@:2}" sh -c "$reader ${load[*]} >/tmp/ns" >/tmp/out 2>/tmp/err || cat /tmp/err >&2
	echo "$1 $(</tmp/ns)"
}

# beside NAME READY TRACER...: the tracer runs meanwhile, once the command READY succeeds.
beside()
{
	wanted "$1" || return 0
	"${@:3}" >/tmp/out 2>&1 &
	until eval "$2"; do
		kill -0 $!
		sleep 0.2
	done
	sleep 0.5
	under "$1" env
	kill -TERM $!
	wait $! || true
}

with_dperf()
{
	wanted "$1" || return 0
	under "$1" dperf-probe trace --json -o /tmp/capture "${@:2}" --
	grep -Eq '"lost_events": *0,' /tmp/out
}

with_peers()
{
	beside "$1.biolatency" 'grep -q Tracing /tmp/out' stdbuf -oL biolatency
	beside "$1.blktrace" "[[ -e /tmp/$2.blktrace.0 ]]" blktrace -D /tmp -d "/dev/$2"
	rm -f "/tmp/$2".blktrace.*
}

modprobe null_blk irqmode=1 nr_devices=2
insmod /run/lab/knowncost.ko memory_backed=0 device_ns=20000

load=(/dev/nullb0 "$reads" "$null_mode")
under null.bare env
insmod /run/lab/dperf.ko
under null.idle env
with_peers null nullb0
with_dperf null.light --detail light -d nullb0
if wanted null.light; then
	echo "light.bytes $(($(stat -c %s /tmp/capture) / (reads + 200)))"
fi
with_dperf null.full -d nullb0
with_dperf null.other --detail light -d nullb1

if wanted null.fio; then
	fio --name=bench --filename=/dev/nullb0 --direct=1 --ioengine=psync --bs=4k --rw=read \
		--number_ios=$((reads * 4)) --output-format=json --output=/tmp/out
	echo "null.fio $(jq '1e9 / .jobs[0].read.iops | round' /tmp/out)"
fi
if wanted null.generator; then
	dperf-probe sweep --json --detail none --sizes 4k --count $((reads * 4)) --repeat 1 \
		/dev/nullb0 >/tmp/out 2>/dev/null
	echo "null.generator $(jq '4096e9 / .points[0].bytes_per_s | round' /tmp/out)"
fi

load=(/dev/knowncost0 $((reads / 4)) "$driver_mode")
under driver.bare env
with_peers driver knowncost0
with_dperf driver.light --detail light -d knowncost0
with_dperf driver.full -d knowncost0
