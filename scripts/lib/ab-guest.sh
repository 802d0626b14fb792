# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's part of scripts/ab: puts the modules in the folder $1 in the place of the kernel's
# own, and sweeps the lab's one disk into the capture $2. Unless $3 is empty, a second sweep
# traces functions into that file. The remaining arguments are for both.

set -eu

# The kernel says why it refused a module in its log, not to insmod.
load()
{
	"$@" && return
	dmesg | tail -n 15
	exit 1
}

# Loads a module that modprobe does not know, after those that it needs.
load_other()
{
	local needed file

	[[ ! -d /sys/module/$(modinfo -F name "$1") ]] || return 0
	for needed in $(modinfo -F depends "$1" | tr , ' '); do
		file=${1%/*}/$needed.ko
		if [[ " ${others[*]} " == *" $file "* ]]; then
			load_other "$file"
		else
			load modprobe "$needed"
		fi
	done
	load insmod "$1"
}

# sweep CAPTURE OPTION...: the comparison repeats its warnings. The capture goes to the host only
# afterwards, as that raises interrupts.
sweep()
{
	dperf-probe sweep "/dev/lab/$LAB_DISKS" "${@:2}" -o /tmp/capture >/dev/null 2>/tmp/log || {
		cat /tmp/log
		exit 1
	}
	cp /tmp/capture "$1"
}

# shellcheck source=/dev/null disable=SC2153
read -ra drivers <<<"$(source /run/lab/settings && echo "$DRIVERS")"
modprobe -ra "${drivers[@]}"
dmesg -C

# A module that the kernel has too takes its file, and modprobe loads it with all that it needs.
# Any other comes first, and so gets the device.
others=()
for module in "$1"/*.ko; do
	name=$(modinfo -F name "$module")
	if stock=$(modinfo -n "$name" 2>/dev/null) && [[ -f $stock ]]; then
		cp "$module" "$stock"
	else
		others+=("$module")
	fi
done
for module in "${others[@]}"; do
	load_other "$module"
done
load modprobe -a "${drivers[@]}"
load lab-disks
# Behind a scheduler the block layer never calls a driver's queue_rqs.
scheduler=/sys/block/$(basename "$(realpath "/dev/lab/$LAB_DISKS")")/queue/scheduler
[[ ! -w $scheduler ]] || echo none >"$scheduler"

sweep "$2" "${@:4}"
[[ ! $3 ]] || sweep "$3" "${@:4}" --functions=trace --count 40 --repeat 5
