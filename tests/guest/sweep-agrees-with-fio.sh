# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

load_dperf
load_knowncost memory_backed=0 depth=4 device_ns=1000000

# Under this clock, time leaps while a program is first read, so fio's first job does not count.
must fio --filename=/dev/knowncost0 --direct=1 --size=64m --number_ios=400 --stonewall \
	--clocksource=clock_gettime --output-format=json --output="$T/fio.json" \
	--name=warm --bs=4k --ioengine=io_uring \
	--name=read --bs=16k --rw=read --ioengine=psync \
	--name=deep --bs=16k --rw=randwrite --ioengine=io_uring --iodepth=8
must probe_json "$T/read.json" sweep --sizes 16k --count 400 /dev/knowncost0
must probe_json "$T/deep.json" sweep --sizes 16k --count 2000 --op write --pattern random \
	--depth 8 --overwrite /dev/knowncost0

echo "[$(<"$T/fio.json"), $(<"$T/read.json"), $(<"$T/deep.json")]" >"$T/all"
note "$(jq -c '[.[0].jobs[1].read.bw_bytes, .[1].points[0].bytes_per_s,
		.[0].jobs[2].write.bw_bytes, .[2].points[0].bytes_per_s]' "$T/all")"
check_json "$T/all" \
	"timed: sequential reads at depth 1" '.[0].jobs[1].read.bw_bytes as $fio |
		.[1].points[0].bytes_per_s | near($fio; 3)' \
	"timed: random writes at depth 8" '.[0].jobs[2].write.bw_bytes as $fio |
		.[2].points[0].bytes_per_s | near($fio; 3)'
finish
