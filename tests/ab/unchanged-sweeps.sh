# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In a guest: the same sweeps of every disk, in four states of memory. $1 names the boot.

THP=/sys/kernel/mm/transparent_hugepage/enabled

# sweep DISK SIZES NAME: one that dperf calls spoilt is taken again, as its warning advises.
sweep()
{
	local json _

	for _ in 1 2 3; do
		json=$(dperf-probe sweep "/dev/lab/$1" --sizes "$2" --count 100 --json \
			-o "/results/$3.dperf")
		[[ $json == *'"interrupted_submits"'* ]] || return 0
		echo "again: $3"
	done
}

sweep_all()
{
	local disk

	for disk in $LAB_DISKS; do
		sweep "$disk" 4k,32k,128k "$disk-sizes-$boot-$1"
		sweep "$disk" 4k "$disk-4k-$boot-$1"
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
		sweep_all $memory-$policy
	done
done
