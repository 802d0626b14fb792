# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What guest tests share. docs/internals/testing.md lists the functions.

if [[ ! ${LAB_KERNEL-} || ! -e /run/lab/settings ]]; then
	echo "This test loads modules and overwrites disks. Run it with: scripts/test $0" >&2
	exit 2
fi
# shellcheck source=tests/lib/ktap.sh
source tests/lib/ktap.sh

# probe_json FILE COMMAND ARGUMENT...: dperf-probe's JSON goes to FILE, its warnings to comments.
probe_json()
{
	local status

	dperf-probe "$2" --json "${@:3}" >"$1" 2>"$T/.err"
	status=$?
	note <"$T/.err"
	return "$status"
}

unload()
{
	[[ ! -d /sys/module/$1 ]] || must rmmod "$1"
}

load_dperf()
{
	unload dperf
	must insmod /run/lab/dperf.ko "$@"
}

# load_knowncost [PARAMETER=VALUE]...: gives /dev/knowncost0, with its counters at zero.
load_knowncost()
{
	unload knowncost
	must insmod /run/lab/knowncost.ko "$@"
	knowncost_reset
}

# knowncost_set PARAMETER=VALUE...
knowncost_set()
{
	local setting

	for setting; do
		write_to "/sys/module/knowncost/parameters/${setting%%=*}" "${setting#*=}"
	done
}

knowncost_reset()
{
	local reset

	for reset in /sys/block/knowncost*/counters/reset; do
		write_to "$reset" 1
	done
}

# knowncost_counter NAME [DISK NUMBER]
knowncost_counter()
{
	echo "$(<"/sys/block/knowncost${2-0}/counters/$1")"
}

is_realtime()
{
	[[ -e /sys/kernel/realtime ]]
}

# On PREEMPT_RT every interrupt wakes a thread and switches to it. That is the driver's cost too, but
# no parameter of it, so a known cost may be exceeded by this many ns for each interrupt.
thread_cost()
{
	is_realtime && echo 8000 || echo 0
}

# load_null_blk [PARAMETER=VALUE]...: gives /dev/nullb0.
load_null_blk()
{
	unload null_blk
	must modprobe null_blk "$@"
}

# Reloads the IDE driver with libata's parameters, such as force=pio4.
reload_ide()
{
	must rmmod ata_piix
	# Linux 7.3 releases the ports in a work item, which crashes if libata has gone by then.
	wait_for eval '! grep -qsF +device_link /proc/[0-9]*/comm'
	must rmmod libata
	must modprobe libata "$@"
	must modprobe ata_piix
	must lab-disks
}

# write_to FILE VALUE
write_to()
{
	echo "$2" >"$1" || ktap_exit_fail_msg "cannot write $2 to $1"
}

# The kernel's name for a device, such as sda for /dev/lab/ide.
disk_name()
{
	local path

	path=$(/run/busybox realpath "$1")
	echo "${path##*/}"
}

# queue_set DEVICE ATTRIBUTE VALUE
queue_set()
{
	write_to "/sys/block/$(disk_name "$1")/queue/$2" "$3"
}

# mount_fresh TYPE DEVICE FOLDER: a new file system that does no I/O of its own accord.
mount_fresh()
{
	local make=() options=noatime

	case $1 in
	ext4)
		make=(-F -b 4096 -E "nodiscard,lazy_itable_init=1,lazy_journal_init=1")
		options+=,noinit_itable
		;;
	xfs) make=(-f -K) ;;
	# With larger nodes, a small btrfs has no room for its reservations, and naps until it has.
	btrfs) make=(-f -K --nodesize 4096) ;;
	esac
	must "mkfs.$1" -q "${make[@]}" "$2"
	must mkdir -p "$3"
	must mount -t "$1" -o "$options" "$2" "$3"
	must sync -f "$3"
}

# make_crypt NAME SECTORS DEVICE: the kernel would give up on the cipher if the clock leapt while it
# ran modprobe for a part of it.
make_crypt()
{
	must modprobe -a dm_crypt xts ecb
	write_to /proc/sys/kernel/modprobe /none
	must dmsetup create --noudevsync "$1" --table \
		"0 $2 crypt aes-xts-plain64 $(printf '%032x' 1 2) 0 $3 0"
	write_to /proc/sys/kernel/modprobe /sbin/modprobe
	must dmsetup mknodes
}

# wait_for COMMAND...: until it succeeds. The runner's time limit ends a wait that is in vain.
wait_for()
{
	until "$@"; do
		/run/busybox usleep 20000
	done
}

# interrupts_of REGEX: the sum over all CPUs of the lines of /proc/interrupts that match.
interrupts_of()
{
	awk -v want="$1" 'NR == 1 { cpus = NF }
			  $0 ~ want { for (i = 2; i <= cpus + 1; i++) sum += $i }
			  END { print sum + 0 }' /proc/interrupts
}

# An interrupt may find that the one before it has emptied the queue. It is no request's.
note_empty_interrupts()
{
	write_to /sys/kernel/tracing/events/irq/irq_handler_exit/filter 'ret == 0'
	write_to /sys/kernel/tracing/events/irq/irq_handler_exit/enable 1
}

# useful_interrupts_of REGEX: as interrupts_of, less those.
useful_interrupts_of()
{
	echo $(($(interrupts_of "$1") - $(grep -c ret=unhandled /sys/kernel/tracing/trace)))
}

# blktrace_start DEVICE
blktrace_start()
{
	BLKTRACE_DISK=$(disk_name "$1")
	rm -rf "$T/blktrace"
	must mkdir "$T/blktrace"
	blktrace -b 1024 -n 8 -D "$T/blktrace" -d "/dev/$BLKTRACE_DISK" >"$T/blktrace/log" 2>&1 &
	BLKTRACE=$!
	wait_for blktrace_started
}

# blktrace's main thread waits for its readers to be ready, starts the trace, and waits for them to
# end. Only that second wait, in futex, has every reader in poll.
blktrace_started()
{
	local task futex=202 poll=7

	[[ $HOSTTYPE != aarch64 ]] || futex=98 poll=73
	[[ -d /proc/$BLKTRACE ]] || ktap_exit_fail_msg "blktrace: $(<"$T/blktrace/log")"
	[[ -e $T/blktrace/$BLKTRACE_DISK.blktrace.0 ]] || return
	for task in "/proc/$BLKTRACE"/task/*; do
		if [[ ${task##*/} == "$BLKTRACE" ]]; then
			[[ $(<"$task/syscall") == "$futex "* ]] || return
		else
			[[ $(<"$task/syscall") == "$poll "* ]] || return
		fi
	done
}

# Sets BLKTRACE_REQUESTS and BLKTRACE_BYTES from the issue events, less those that were requeued
# and passthrough commands. Leaves $T/blktrace/bin for btt and $T/blktrace/events to read.
blktrace_stop()
{
	local dir=$T/blktrace

	kill -TERM "$BLKTRACE"
	wait "$BLKTRACE"
	must grep -q 'dropped *0)' "$dir/log"
	must blkparse -q -D "$dir" -i "$BLKTRACE_DISK" -d "$dir/bin" -o "$dir/events" \
		-f '%a %d %N %S %p %T.%9t\n' >/dev/null
	# shellcheck disable=SC2034
	read -r BLKTRACE_REQUESTS BLKTRACE_BYTES < <(
		awk '$2 !~ /^N/ && ($1 == "D" || $1 == "R") {
			sign = $1 == "D" ? 1 : -1; requests += sign; bytes += sign * $3
		     } END { printf "%d %.0f\n", requests, bytes }' "$dir/events")
}
