# SPDX-License-Identifier: GPL-2.0-only
# Usage: awk -F, -v way=NS -f join.awk -f judge.awk LOG CSV
#
# Joins the test driver's log to dperf's request CSV by sector, and prints JSON. Its keys are the
# numbers of the disk's 32 MiB zones, so that one capture can hold several loads. Each zone has:
#
#   logged, found         requests in the log, and how many of them dperf has
#   over                  those whose `device` is above the log's by more than `way`
#   under                 those whose `device` and `unattributed` together are that far below it
#   worst                 the largest error of either kind, as {sector, ns}
#   over_ns, under_ns     the same two differences between the zone's sums, for each request
#   unattributed          its share of the requests' time
#   recovered             requests that had to recover, by the log
#   misrecovered          those of them whose recovery time is not within 1%
#   held                  the others to which dperf gives any, as it should if they wait for a reset
#   device_ns, took_ns    the log's means: the device, and from submit routine to end
#   dperf                 the sum of dperf's interrupts, and its means of `device` and driver CPU

function abs(x) { return x < 0 ? -x : x }

is_log {
	device[key] = field("device_ns")
	recovery[key] = field("recovery_ns")
	logged[zone]++
	recovered[zone] += recovery[key] > 0
	device_sum[zone] += device[key]
	took_sum[zone] += field("ended") - field("first_entered")
	next
}

key in device {
	above = field("device_ns") - device[key]
	below = -above - field("unattributed_ns")
	over[zone] += above > way
	under[zone] += below > way
	if (!found[zone]++ || max(above, below) > abs(worst[zone])) {
		worst[zone] = above > below ? max(above, 0) : -max(below, 0)
		worst_at[zone] = sector
	}
	seen_sum[zone] += field("device_ns")
	unattributed_sum[zone] += field("unattributed_ns")
	total_sum[zone] += field("total_ns")
	interrupts[zone] += field("interrupts")
	own_sum[zone] += field("driver_own_ns")
	if (recovery[key])
		misrecovered[zone] += abs(field("recovery_ns") - recovery[key]) > recovery[key] / 100
	else
		held[zone] += field("recovery_ns") > 0
}

END {
	printf "{"
	for (zone in logged) {
		count = max(found[zone], 1)
		above = (seen_sum[zone] - device_sum[zone]) / count
		printf "%s\"%d\":{\"logged\":%d,\"found\":%d,\"over\":%d,\"under\":%d,", comma, zone,
		       logged[zone], found[zone], over[zone], under[zone]
		printf "\"worst\":{\"sector\":%d,\"ns\":%.0f},", worst_at[zone], worst[zone]
		printf "\"way\":%d,\"over_ns\":%.0f,\"under_ns\":%.0f,", way, above,
		       -above - unattributed_sum[zone] / count
		printf "\"unattributed\":%.5f,", unattributed_sum[zone] / max(total_sum[zone], 1)
		printf "\"recovered\":%d,\"misrecovered\":%d,\"held\":%d,", recovered[zone],
		       misrecovered[zone], held[zone]
		printf "\"dperf\":{\"interrupts\":%.3f,\"device_ns\":%.0f,\"own_ns\":%.0f},",
		       interrupts[zone], seen_sum[zone] / count, own_sum[zone] / count
		printf "\"device_ns\":%.0f,\"took_ns\":%.0f}", device_sum[zone] / logged[zone],
		       took_sum[zone] / logged[zone]
		comma = ","
	}
	print "}"
}
