# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In a guest: the sweep of scripts/ab on every disk, in four states of memory. $1 names the boot.

THP=/sys/kernel/mm/transparent_hugepage/enabled

# sweep_all STATE SIDE
sweep_all()
{
	local disk

	for disk in $LAB_DISKS; do
		echo none >"/sys/block/$(basename "$(realpath "/dev/lab/$disk")")/queue/scheduler"
		dperf-probe sweep "/dev/lab/$disk" --sizes 4k,8k,32k --depth 1,16 --pattern random \
			--count 640 --label "$2" -o /tmp/capture &>/dev/null
		cp /tmp/capture "/results/$disk-$2-$boot-$1.dperf"
	done
}

# Frees every other page of a file in memory. The allocator hands out such single pages first.
fragment_memory()
{
	fallocate -l 64M /tmp/fragments
	perl -e 'open(my $file, "+<", "/tmp/fragments") or die;
		syscall(285, fileno($file), 3, $_ * 8192, 4096) and die $! for 0 .. 8191'
	# Freed pages wait in their CPU's list before they join the others.
	awk '$1 == "count:" { single += $2 } $1 == "Node" && NF > 5 { single += $5 }
	     END { exit single < 4000 }' /proc/{zoneinfo,buddyinfo}
}

boot=$1
for memory in whole fragmented; do
	[[ $memory == whole ]] || fragment_memory
	for policy in always never; do
		echo $policy >$THP
		case $memory-$policy in
		whole-always | fragmented-never) sweep_all $memory-$policy old ;;
		*) sweep_all $memory-$policy new ;;
		esac
	done
done
