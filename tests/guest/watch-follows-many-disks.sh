# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: slow
source tests/lib/guest.sh

load_dperf
load_null_blk nr_devices=253 irqmode=0 hw_queue_depth=4
dperf-probe watch --quiet --prometheus "$T/dperf.prom" 2>"$T/errors" &
wait_for test -e "$T/dperf.prom"
must lab-reads -n 10 /dev/nullb96 >/dev/null
kill -TERM $!
check "it runs" wait $!
check_equal "with 250 disks" "$(/run/busybox grep -c '^dperf_disk_info' "$T/dperf.prom")" 250
check "and stamps the last of them" /run/busybox grep -qF \
	'stamped_requests_total{device="nullb96",op="read"} 10' "$T/dperf.prom"
check_match "it names the others" "$(<"$T/errors")" "left out: nullb97, nullb98, nullb99"
finish
