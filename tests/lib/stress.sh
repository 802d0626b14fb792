# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The stress test, for a guest with an NVMe and an IDE disk. All along, fio writes to two disks and
# verifies what it wrote. The runner fails the test for any warning in the kernel log.

source tests/lib/guest.sh
source tests/lib/stress-hooks.sh

ROGUE=build/tests/rogue
DISKS=(/dev/knowncost0 /dev/lab/nvme)
RANDOM=1

nap()
{
	/run/busybox usleep "$1"
}

load_start()
{
	fio --output="$T/fio" --output-format=terse --direct=1 --size=4m --rw=randwrite \
		--bsrange=4k-16k --verify=crc32c --verify_backlog=8 --verify_fatal=1 \
		--ioengine=libaio --iodepth=4 --rate_iops=40 --time_based --runtime=24h --thread \
		--name=test --filename="${DISKS[0]}" --name=nvme --filename="${DISKS[1]}" &
	FIO=$!
	wait_for load_is_past 0
}

# load_is_past REQUESTS
load_is_past()
{
	must test -d "/proc/${FIO-self}"
	(($(knowncost_counter requests) > $1))
}

# The fifth and sixth fields are a job's error and the KiB that it read back.
load_stop()
{
	kill -INT "$FIO" || return
	wait "$FIO"
	awk -F';' 'NF > 6 { jobs++; print "# " $3 ": error " $5 ", " $6 " KiB verified" }
		   NF > 6 && ($5 != 0 || $6 == 0) { bad = 1 }
		   END { exit bad || jobs != 2 }' "$T/fio"
}

module_is_idle()
{
	[[ $(</sys/module/dperf/refcnt) == 0 ]]
}

# repeat N COMMAND...
repeat()
{
	local round

	for ((round = 0; round < $1; round++)); do
		"${@:2}" || return
	done
}

# watch_start DISK...: returns once the probes are attached.
watch_start()
{
	rm -f "$T/watch.prom"
	dperf-probe watch --json --prometheus "$T/watch.prom" "$@" >"$T/watch" 2>"$T/watch.err" &
	WATCH=$!
	wait_for watch_has_begun
}

watch_has_begun()
{
	[[ -e $T/watch.prom ]] && return
	[[ -d /proc/$WATCH ]] || ktap_exit_fail_msg "watch: $(<"$T/watch.err")"
	return 1
}

# while_watching COMMAND...: a quick one may fall between two of fio's requests, so the watch goes on
# for more of them than fio has in flight.
while_watching()
{
	local before

	watch_start "${DISKS[@]}"
	before=$(knowncost_counter requests)
	"$@" && wait_for load_is_past $((before + 4)) && kill -INT "$WATCH" && wait "$WATCH" &&
		[[ $(tail -n 1 "$T/watch") =~ \"total\".*\"capture\":\{\"requests\":[1-9] ]]
}

reload()
{
	/run/busybox rmmod dperf && /run/busybox insmod /run/lab/dperf.ko &&
		$ROGUE cycle "${DISKS[round % 2]}" 1
}

refuses_to_unload()
{
	! /run/busybox rmmod dperf 2>/dev/null && nap 200000
}

# Anywhere from before the start to well into the capture.
kill_at_random()
{
	local commands=("trace -d" watch "sweep --time 100" "run --no-log --repeat 1000") victim

	# shellcheck disable=SC2086
	dperf-probe ${commands[round % 4]} "${DISKS[RANDOM % 2]}" &>/dev/null &
	victim=$!
	nap $((RANDOM % 1000 * 1500))
	kill -KILL "$victim"
	wait "$victim" 2>/dev/null
	(($? == 128 + 9)) && module_is_idle
}

cycle_cpu()
{
	echo 0 >/sys/devices/system/cpu/cpu1/online && nap 50000 &&
		echo 1 >/sys/devices/system/cpu/cpu1/online
}

start_with_a_cpu_offline()
{
	write_to /sys/devices/system/cpu/cpu1/online 0
	while_watching write_to /sys/devices/system/cpu/cpu1/online 1
}

retune_queues()
{
	local schedulers=(mq-deadline kyber bfq none) disk

	for disk in "${DISKS[@]}"; do
		queue_set "$disk" scheduler "${schedulers[round % 4]}"
		queue_set "$disk" nr_requests $((4 + RANDOM % 12))
	done
}

# ends_with_its_disk COMMAND...: the command takes the IDE disk away from a watch.
ends_with_its_disk()
{
	"$@" && kill -TERM "$WATCH" && wait "$WATCH" &&
		[[ $(tail -n 1 "$T/watch") == *disk_vanished* ]] && module_is_idle
}

unplug_disk()
{
	local device reader host

	device=$(/run/busybox realpath "/sys/block/$(disk_name /dev/lab/ide)/device")
	host=${device%/target*}
	watch_start /dev/lab/ide
	dd if=/dev/lab/ide of=/dev/null bs=512 iflag=direct 2>/dev/null &
	reader=$!
	nap 300000
	ends_with_its_disk write_to "$device/delete" 1 || return
	wait "$reader"
	write_to "$host/scsi_host/${host##*/}/scan" "- - -"
	lab-disks
}

# This takes libata and its tracepoints away too.
unload_driver()
{
	watch_start /dev/lab/ide
	dd if=/dev/lab/ide of=/dev/null bs=4096 count=8 iflag=direct status=none &&
		ends_with_its_disk modprobe -r ata_piix && modprobe ata_piix && lab-disks
}

timed()
{
	local start=$SECONDS

	check "$@"
	note "$((SECONDS - start)) s"
}

# stress CYCLES LOADS KILLS CHANGES REMOVALS MESSAGES
stress()
{
	local cycles=$1 loads=$2 kills=$3 changes=$4 removals=$5 messages=$6 tracer

	load_dperf
	load_knowncost sleeps=1 device_ns=700000000
	timed "it is unloaded while a task sleeps in the submit routine" \
		repeat "$removals" unload_under_a_sleeper

	load_knowncost depth=16 device_ns=100000 size_mb=16
	must modprobe -a kyber-iosched bfq
	load_start

	timed "$cycles starts and stops" eval \
		"$ROGUE cycle ${DISKS[0]} $((cycles / 2)) && $ROGUE cycle ${DISKS[1]} $((cycles / 2))"
	timed "$loads loads and unloads" repeat "$loads" reload
	timed "the module stays while it is in use" while_watching refuses_to_unload
	timed "$kills kills" repeat "$kills" kill_at_random
	timed "of two that race, one starts" $ROGUE race "${DISKS[0]}" "$changes"
	timed "pauses" $ROGUE pause "${DISKS[0]}" $((changes * 4))
	timed "a reader that stalls" $ROGUE stall "${DISKS[0]}" "$changes"
	timed "a reader that scribbles" $ROGUE scribble "${DISKS[0]}" "$messages"
	timed "malformed requests" $ROGUE malformed "${DISKS[0]}" "$messages"
	timed "an unprivileged caller" $ROGUE unprivileged "${DISKS[0]}" 1
	timed "a CPU goes and comes" while_watching repeat "$changes" cycle_cpu
	timed "a CPU comes that was off line at the start" start_with_a_cpu_offline
	timed "schedulers and depths change" while_watching repeat $((changes * 2)) retune_queues
	timed "a disk is unplugged under I/O" repeat "$removals" unplug_disk
	timed "its driver is unloaded" repeat "$removals" unload_driver
	timed "a hooked submit routine is unloaded" repeat "$removals" unload_hooked_driver
	for tracer in graph kprobes; do
		timed "$tracer on the submit routine first" repeat "$removals" tracer_comes_first $tracer
		timed "$tracer there later" repeat "$removals" tracer_comes_later $tracer
	done

	check "no data was damaged" load_stop
	check "the module unloads" rmmod dperf
	check "and leaves no rings behind" test "$(grep -c dperf /proc/vmallocinfo)" = 0
	finish
}
