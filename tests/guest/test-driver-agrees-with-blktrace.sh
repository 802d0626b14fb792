# SPDX-License-Identifier: GPL-2.0-only
# The test driver keeps its data on two CPUs, and it and the guest library count alike.
source tests/lib/guest.sh

load_knowncost size_mb=16 depth=8 write_cache=1 device_ns=100000 irqs=2 complete_in=softirq
head -c 2M /dev/urandom >"$T/data"
blktrace_start /dev/knowncost0
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
must cp "$T/data" "$T/mnt/"
must umount "$T/mnt"
must mount -o ro /dev/knowncost0 "$T/mnt"
check "a file reads back" cmp "$T/data" "$T/mnt/data"
must umount "$T/mnt"
blktrace_stop

echo "{\"requests\": $BLKTRACE_REQUESTS, \"bytes\": $BLKTRACE_BYTES}" >"$T/blktrace.json"
check_json "$T/blktrace.json" \
	"requests agree" ".requests | equals($(knowncost_counter requests))" \
	"bytes agree" ".bytes | equals($(knowncost_counter bytes))"
finish
