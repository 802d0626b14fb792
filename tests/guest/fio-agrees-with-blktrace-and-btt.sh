# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/cases.sh

DISK=/dev/knowncost0

load_dperf
load_knowncost depth=32 device_ns=200000 submit_after_ns=5000 irq_ns=5000 memory_backed=0
queue_set $DISK nomerges 2
for engine in psync libaio io_uring; do
	for depth in 1 32; do
		# A synchronous engine needs a thread for each request in flight. Each gets its own
		# sectors, since those are all that btt can tell requests apart by.
		shape=("--iodepth=$depth" --io_size=512k)
		[[ $engine != psync ]] || shape=("--numjobs=$depth" "--io_size=$((512 / depth))k"
					       --size=1m --offset_increment=1m)
		blktrace_start $DISK
		probe_case "$engine at depth $depth" trace -d $DISK -- fio --name=job --thread \
			--filename=$DISK --direct=1 --rw=randrw --ioengine=$engine "${shape[@]}" \
			--output=/dev/null
		expect_blktrace
		q2c=$(cd "$T/blktrace" && btt -i bin | awk '$1 == "Q2C" { print $3 * 1e9; exit }')
		expect "nothing is unmatched" 'is_whole, (.requests | equals(128))' \
			"timed: the total is btt's Q2C" ".request.total.mean_ns | near($q2c; 2)"
	done
done
finish_cases
