# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --cold --cpus 2 --qemu -smp --qemu 2,maxcpus=128 --append "isolcpus=managed_irq,domain,1 nohz_full=1 irqaffinity=0"
# kernels: 6.12
# A device's interrupt would have the isolated CPU arm a timer for entropy, and send itself an IPI.
source tests/helpers/service.sh

# Function calls, TLB flushes, reschedules and IRQ work.
ipis()
{
	awk '$1 ~ /^(CAL|TLB|RES|IWI):/ { sum += $3 } END { print sum }' /proc/interrupts
}

stamped()
{
	metrics_of 'device="knowncost0",op="read"' stamped_requests_total
}

# slices_pass NAME: the disk is busy on CPU 0 until three more slices have been.
slices_pass()
{
	local before last

	before=$(ipis)
	for _ in 1 2 3; do
		last=$(stamped)
		while [[ $(stamped) == "$last" ]]; do
			reads knowncost0 20
		done
	done
	check_equal "$1" $(($(ipis) - before)) 0
}

available_kib()
{
	awk '/^MemAvailable/ { print $2 }' /proc/meminfo
}

load_dperf
load_knowncost device_ns=5000000
check_status "the module does not answer in another network namespace" 3 \
	unshare --net dperf-probe watch --count 1
check_match "which is said" "$ERR" "network namespace"

before=$(available_kib)
service_start --quiet --interval 100ms --duty 20
# Two rings of 16 MiB, and a little for each CPU that may yet come.
check "CPUs that are not there get no full ring" test $((before - $(available_kib))) -lt 70000

/run/busybox sleep 2
check "there is no slice while the disks are idle" has_metric $'duty_ratio 0.0000\n'
slices_pass "an idle CPU that is isolated gets no IPI"

# It is in user space before the count begins.
taskset 2 /run/busybox sh -c ": >$T/spinning; while :; do :; done" &
spinner=$!
wait_for test -e "$T/spinning"
/run/busybox usleep 100000
slices_pass "nor does a busy one"
kill $spinner
service_stop
finish
