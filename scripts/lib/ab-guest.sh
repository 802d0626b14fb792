# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's part of scripts/ab: puts the side's modules in the place of the kernel's own, runs its
# set-up command, and measures the lab's one disk. The arguments are for dperf-probe, and the rest
# comes in the environment:
#
#   AB_SIDE      old or new
#   AB_CAPTURES  which to take: layers, functions, or a boot's number for the gate's own
#   AB_MODULES   the folder of the modules, if the side has any
#   AB_SETUP     the set-up command, if any
#   AB_LOAD      the command to trace, or empty for a sweep
#   AB_FOLDER    where those two run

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

# A module that the kernel has too takes its file, and modprobe loads it with all that it needs.
# Any other comes first, and so gets the device.
replace_drivers()
{
	local drivers module stock others=()

	# shellcheck source=/dev/null disable=SC2153
	read -ra drivers <<<"$(source /run/lab/settings && echo "$DRIVERS")"
	modprobe -ra "${drivers[@]}"
	dmesg -C
	for module in "$AB_MODULES"/*.ko; do
		if stock=$(modinfo -n "$(modinfo -F name "$module")" 2>/dev/null) && [[ -f $stock ]]; then
			cp "$module" "$stock"
		else
			others+=("$module")
		fi
	done
	for module in "${others[@]}"; do
		load_other "$module"
	done
	load modprobe -a "${drivers[@]}"
}

find_disk()
{
	load lab-disks
	DISK=$(realpath "/dev/lab/$LAB_DISKS")
	export DISK QUEUE=/sys/block/${DISK##*/}/queue
}

# measure NAME OPTION...: the comparison repeats its warnings. The capture goes to the host only
# afterwards, as that raises interrupts.
measure()
{
	local options=("${@:2}" --label "$AB_SIDE" -o /tmp/capture) status=0

	if [[ $AB_LOAD ]]; then
		dperf-probe trace -d "$DISK" "${options[@]}" -- bash -ec "$AB_LOAD"
	else
		dperf-probe sweep "$DISK" "${options[@]}"
	fi >/dev/null 2>/tmp/log || status=$?
	((status == 0)) || { cat /tmp/log && return $status; }
	cp /tmp/capture "/results/$AB_SIDE-$1.dperf"
}

# A trace measures all CPU only by its layers. Status 3 means that this kernel cannot show them.
measure_load()
{
	measure "$@" --layers || { (($? == 3)) && measure "$@"; }
}

[[ ! $AB_MODULES ]] || replace_drivers
find_disk
# Behind a scheduler the block layer never calls a driver's queue_rqs.
[[ ! -w $QUEUE/scheduler ]] || echo none >"$QUEUE/scheduler"
# The guest has a /tmp of its own, so it does not see every folder.
[[ ! -d $AB_FOLDER ]] || cd "$AB_FOLDER"
if [[ $AB_SETUP ]]; then
	bash -ec "$AB_SETUP" || { echo "the set-up command failed" && exit 1; }
	find_disk
fi

for name in $AB_CAPTURES; do
	case $name,${AB_LOAD:+load} in
	layers,*) measure "$name" "$@" --layers ;;
	functions,load) measure "$name" "$@" --layers --functions=trace ;;
	functions,) measure "$name" "$@" --layers --functions=trace --count 80 --repeat 5 ;;
	*,load) measure_load "$name" "$@" ;;
	*) measure "$name" "$@" ;;
	esac
done
