#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# In a guest: fio saturates null_blk on every CPU for $1 requests, while dperf in full detail and
# blktrace both watch. A tenth as many are traced in light detail. The traces go to /results.
set -euo pipefail

load()
{
	fio --name=bench --filename=/dev/nullb0 --direct=1 --ioengine=libaio --iodepth=32 --bs=4k \
		--iodepth_batch=16 --rw=randread --norandommap --numjobs="$(nproc)" \
		--number_ios=$(($1 / $(nproc))) --output=/dev/null
}
export -f load

modprobe null_blk irqmode=1 submit_queues="$(nproc)"
echo 2 >/sys/block/nullb0/queue/nomerges
insmod /run/lab/dperf.ko

blktrace -b 4096 -n 16 -D /tmp -d /dev/nullb0 >/tmp/blktrace.log &
sleep 2
dperf-probe trace -o /tmp/full.dperf -d nullb0 -- bash -c "load $1" >/dev/null
kill -TERM $!
wait $!
grep -q 'dropped *0)' /tmp/blktrace.log
dperf-probe trace -o /tmp/light.dperf --detail light -d nullb0 -- bash -c "load $(($1 / 10))" >/dev/null
cp /tmp/nullb0.blktrace.* /tmp/{full,light}.dperf /results
