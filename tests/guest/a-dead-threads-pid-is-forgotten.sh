# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The driver's thread exits in the middle of a capture. A process gets its PID, and computes
# while requests are in the disk, waking up as the thread did.
source tests/lib/cases.sh

thread_pid()
{
	local task

	for task in /proc/[0-9]*; do
		[[ $(<"$task/comm") != knowncost0 || -e $task/exe ]] || echo "${task##*/}"
	done 2>/dev/null
}

load_dperf
load_knowncost memory_backed=0 size_mb=128 depth=2 complete_in=thread \
	complete_ns=20000 device_ns=500000
# The workqueue's rescuer has the same name on some kernels, and is older.
pid=$(thread_pid | sort -n | tail -n 1)
probe_case reuse trace -d knowncost0 -- /run/busybox sh -ec "
	lab-reads -n 20 /dev/knowncost0
	echo 1 >/sys/block/knowncost0/replace_thread
	lab-reads -n 2 -f 12288 /dev/knowncost0
	lab-reads -n 100 -f 4096 /dev/knowncost0 &
	/run/busybox usleep 20000
	echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
	/run/busybox sh -c 'echo \$\$ >$T/pid
		for i in 1 2 3 4 5 6 7 8; do
			/run/busybox usleep 300; n=0; while [ \$((n += 1)) -lt 300 ]; do :; done
		done; exec lab-reads -n 20 -f 8192 /dev/knowncost0'
	wait"
case_log
check_equal "a process had the thread's PID" "$(<"$T/pid")" "$pid"
# Zone 3 has the requests by which the new thread becomes known.
expect "timed: each request's device time" '.log["0", "1", "2"] | matches_log' \
	"timed: the process's CPU time is not the driver's" 'own_cpu | between(20000; 30000)' \
	"its reads are a process's" ".processes[] | select(.pid == $pid) | [.origin, .requests]
		| equals([\"process\", 20])"
finish_cases
