# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: the same sweep on every disk, with no scheduler on any.

for disk in $LAB_DISKS; do
	echo none >"/sys/block/$(basename "$(realpath "/dev/lab/$disk")")/queue/scheduler"
	dperf-probe sweep "/dev/lab/$disk" --sizes 4k,16k,32k,64k --count 100 \
		-o "/results/$disk.dperf" >/dev/null
done
