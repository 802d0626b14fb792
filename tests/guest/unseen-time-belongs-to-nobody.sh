# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# ports: 6.12-arm64
# A driver that naps and then looks at its device gets no interrupt, so nobody knows when the
# device was done. Here it does that for one request in five.
source tests/lib/cases.sh

load_dperf
for sleeper in submit:0 worker:1000; do
	load_knowncost memory_backed=0 sleeps=1 worker_ns=${sleeper#*:} submit_after_ns=10000 \
		device_ns=1000000
	queue_set /dev/knowncost0 scheduler none
	probe_case "${sleeper%:*} naps" trace -d knowncost0 -- /run/busybox sh -ec '
		lab-reads -n 80 /dev/knowncost0
		echo 300000 >/sys/module/knowncost/parameters/nap_ns
		lab-reads -n 20 -f 4096 /dev/knowncost0'
	case_log
	expect "timed: those with an interrupt have their device time" \
		'.log["0"] | matches_log' \
		"timed: the naps are unattributed" \
		'(.log["1"].device_ns * 20) as $naps
		 | stage("unattributed").sum_ns, .unattributed_ns | near($naps; 2)' \
		"timed: and no part of the disk's time" '.raw_disk_ns | near(80e6; 2)' \
		"timed: nor of the host's" \
		'([.log[] | (.took_ns - .device_ns) * .logged] | add) as $driver
		 | .host_ns | between($driver * 0.9; $driver + 100 * 10000)' \
		"the elapsed time adds up" \
		'.elapsed_ns as $all | .raw_disk_ns + .host_ns + .idle_ns + .unattributed_ns
		 | near($all; 0; 4)' \
		"timed: the mean device time is not diluted" 'stage("device").mean_ns | near(1e6; 2)' \
		"timed: asleep, the driver costs nothing" 'own_cpu | between(10000; 25000)'
done
finish_cases
