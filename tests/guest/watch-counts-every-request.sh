# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk nvme-multipath
# kernels: 6.12 5.10 6.1 6.12-rt latest
# ports: 5.10 6.1 6.12-rt latest
# The service stamps a twentieth of the time, and its counts are still those of the load.
source tests/helpers/service.sh

# counted NAME DISK OP REQUESTS BYTES ERRORS
counted()
{
	check_equal "$1" "$(metrics_of "device=\"$2\",op=\"$3\"" requests_total \
		request_duration_seconds_count request_bytes_total errors_total)" "$4 $4 $5 $6"
}

direct()
{
	/run/busybox dd "$@" status=none 2>/dev/null
}

load_dperf
load_knowncost disks=2 depth=2 max_kb=64 write_cache=1 device_ns=300000 reset_ms=50
queue_set /dev/knowncost0 io_timeout 200
queue_set /dev/knowncost0 iostats 0
queue_set /dev/knowncost0 scheduler none
queue_set /dev/knowncost1 scheduler mq-deadline
scsi_disk opts=2 medium_error_start=16 medium_error_count=4000 delay=0
load_null_blk nr_devices=2 irqmode=2 completion_nsec=100000
must modprobe zram
write_to /sys/block/zram0/disksize 8M
must dmsetup create --noudevsync half <<<$'0 2048 linear /dev/nullb1 0\n2048 2048 error'
HEAD=$(disk_name /dev/lab/nvme-multipath)
read -r printk _ </proc/sys/kernel/printk
write_to /proc/sys/kernel/printk 1
service_start --json --slower-than 100ms

# Eight threads wait for two tags, which the kernel's own latency leaves out.
reads knowncost0 400 -t -d 8
threads_ns=$(<"$T/mean_ns")
for round in 1 2 3 4 5; do
	knowncost_set lose_at=2
	must direct if=/dev/zero of=/dev/knowncost0 bs=4k count=3 oflag=direct
	direct if=/dev/sda of=/dev/null bs=4k count=22 iflag=direct conv=noerror
	knowncost_set stall_in=device stall_ns=150000000 stall_at=1
	must direct if=/dev/knowncost1 of=/dev/null bs=4k count=1 skip=$round iflag=direct
done
knowncost_set lose_at=2 on_timeout=reset
must direct if=/dev/zero of=/dev/knowncost0 bs=4k count=3 oflag=direct
# Requests that are split, bios that are merged, and a flush.
must direct if=/dev/knowncost1 of=/dev/null bs=1M count=2 iflag=direct
must direct if=/dev/zero of=/dev/knowncost1 bs=4k count=200 conv=fsync
must direct if=/dev/zero of=/dev/zram0 bs=4k count=2000 oflag=direct
direct if=/dev/dm-0 of=/dev/null bs=64k count=32 iflag=direct conv=noerror
reads "$HEAD" 50
write_to "/sys/class/nvme/nvme0/reset_controller" 1
service_stop
write_to /proc/sys/kernel/printk "$printk"

counted "without iostats" knowncost0 read 400 $((400 * 4096)) 0
seconds=$(metrics_of 'device="knowncost0",op="read"' request_duration_seconds_sum)
# The program's own clock also has the system call and the wake-up.
check_near "the latency is the program's" $((10#${seconds/./} / 400)) "$threads_ns" 5
counted "a request that is retried counts once" knowncost0 write 18 $((18 * 4096)) 0
check_equal "every time-out and reset is counted" \
	"$(metrics_of 'device="knowncost0",op="write"' timeouts_total requeues_total
	   metrics_of 'device="knowncost0",kind="timeout"' incidents_total
	   metrics_of 'device="knowncost0"' resets_total)" $'6 6\n6\n1'
check_equal "as the driver counted them" "$(knowncost_counter timeouts) $(knowncost_counter resets)" "6 1"
counted "every failed read" sda read 110 $((110 * 4096)) 100
counted "splits" knowncost1 read 37 $((5 * 4096 + 2 * 1048576)) 0
counted "merges" knowncost1 write $(($(knowncost_counter requests 1) - 37 - 1)) $((200 * 4096)) 0
counted "a flush" knowncost1 flush 1 0 0
counted "a bio-based disk" zram0 write 2000 $((2000 * 4096)) 0
counted "a stack, half of which fails" dm-0 read 32 $((32 * 65536)) 16
counted "and its member" nullb1 read 16 $((16 * 65536)) 0
counted "a multipath head" "$HEAD" read 50 $((50 * 4096)) 0
counted "and its path" nvme0c0n1 read 50 $((50 * 4096)) 0
check_equal "whose controller was reset" "$(metrics_of 'device="nvme0c0n1"' resets_total)" 1
counted "an idle disk" nullb0 read 0 0 0

echo "[$(paste -sd, "$T/lines")]" >"$T/all.json"
check_json "$T/all.json" \
	"each slow request is printed once, with its process" \
	'map(select(.type == "slow" and .disk == "knowncost1") | [.sector, .comm, .bytes,
		.total_ns > 150e6 and .total_ns < 152e6]) | equals([range(1; 6) | [. * 8, "busybox", 4096, true]])' \
	"the totals have the errors and time-outs" \
	'[last.disks[] | select(.errors > 0 or .timeouts > 0) | [.name, .errors, .timeouts]] |
		equals([["dm-0", 16, null], ["knowncost0", 0, 6], ["sda", 100, 0]])' \
	"and little was stamped" 'last.duty | between(0; 0.2)'
check_match "it warns of the errors" "$(<"$T/said")" 'requests failed: 16 on dm-0, 100 on sda'

service_start sda knowncost0 --interval 1s
knowncost_set lose_at=1 on_timeout=fail
direct if=/dev/knowncost0 of=/dev/null bs=4k count=1 iflag=direct
service_stop
check_match "the text has errors and time-outs" "$(<"$T/lines")" \
	$' errs  tmo\ntotal +sda .* 0 +0\ntotal +knowncost0 .* 1 +1\n'
must dmsetup remove --noudevsync half
finish
