# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In a guest: short captures of many kinds, for the fuzzer to start from.

seed()
{
	dperf-probe "$2" -o "/results/$1.dperf" "${@:3}" >/dev/null
}

seed run run /dev/lab/nvme --overwrite --records 512x2,9000x2 --repeat 3 --no-log
seed untraced run /tmp --detail none --records 1x2 --repeat 1 --no-log --slope 1
seed sweep sweep /dev/lab/nvme --sizes 4k,8k,64k --depth 1,2 --count 3 --repeat 3
seed light sweep /dev/lab/nvme --sizes 4k --count 4 --repeat 1 --detail light
seed pio sweep /dev/lab/ide --overwrite --op read,write --sizes 16k --count 2 --repeat 1 --region 1M

MDADM_NO_UDEV=1 mdadm --create /dev/md0 --quiet --run --level 0 --chunk 4 --raid-devices 2 \
	/dev/lab/ide /dev/lab/nvme
seed stack trace -d /dev/md0 -- dd if=/dev/zero of=/dev/md0 bs=16k count=2 conv=fsync status=none
