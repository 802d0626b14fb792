# SPDX-License-Identifier: GPL-2.0-only
# Usage: awk -F, [-v threaded=1] -f cases.awk LOG CSV
#
# Joins the test driver's log to dperf's request CSV by sector, and prints JSON. Its keys are the
# numbers of the disk's 32 MiB zones, so that one capture can hold several loads. Each zone has:
#
#   logged, found      requests in the log, and how many of them dperf has
#   near               those whose device time is within 2% or 2 µs of the log's
#   short              those whose device time is more than 2 µs below it, unless in_doubt()
#   astray             those whose device time is over 250 µs above it, and by more than the
#                      driver took to start the device
#   shortest, longest  the largest errors on either side, as {sector, ns}
#   recovered          requests that had to recover, by the log
#   misrecovered       those of them whose recovery time is not within 1%
#   held               the others to which dperf gives any, as it should if they wait for a reset
#   device_ns, took_ns the log's means: the device, and from submit routine to end
#   dperf              the sum of dperf's interrupts, and the mean of its driver CPU as own_ns

BEGIN { ZONE_SECTORS = 65536 }

function abs(x) { return x < 0 ? -x : x }
function max(a, b) { return a > b ? a : b }
function field(name) { return name in column ? $column[name] + 0 : 0 }

# A threaded handler's wake-ups are matched with its interrupts in order. If one woke nobody, no
# event says which, and the requests that follow it in that run get the interrupt before their own.
function in_doubt(key,	other) {
	for (other in awake_until)
		if (threaded && signalled[other] < signalled[key] && signalled[key] < awake_until[other])
			return 1
	return 0
}

FNR == 1 {
	is_log = NR == 1
	split("", column)
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

{
	sector = field("sector")
	zone = int(sector / ZONE_SECTORS)
}

is_log {
	key = sector SUBSEP logged_at[sector]++
	device[key] = field("device_ns")
	recovery[key] = field("recovery_ns")
	to_start[key] = field("started") - field("entered")
	signalled[key] = field("signalled")
	if (field("never_slept"))
		awake_until[key] = field("ended")
	logged[zone]++
	recovered[zone] += recovery[key] > 0
	device_sum[zone] += device[key]
	took_sum[zone] += field("ended") - field("first_entered")
	next
}

(key = sector SUBSEP found_at[sector]++) in device {
	error = field("device_ns") - device[key]
	found[zone]++
	interrupts[zone] += field("interrupts")
	own_sum[zone] += field("driver_own_ns")
	near[zone] += abs(error) <= max(device[key] / 50, 2000)
	short[zone] += error < -2000 && !in_doubt(key)
	astray[zone] += error > max(250000, to_start[key])
	if (recovery[key])
		misrecovered[zone] += abs(field("recovery_ns") - recovery[key]) > recovery[key] / 100
	else
		held[zone] += field("recovery_ns") > 0
	if (found[zone] == 1 || error < shortest[zone]) {
		shortest[zone] = error
		shortest_at[zone] = sector
	}
	if (found[zone] == 1 || error > longest[zone]) {
		longest[zone] = error
		longest_at[zone] = sector
	}
}

END {
	printf "{"
	for (zone in logged) {
		printf "%s\"%d\":{\"logged\":%d,\"found\":%d,\"near\":%d,\"short\":%d,", comma, zone,
		       logged[zone], found[zone], near[zone], short[zone]
		printf "\"astray\":%d,", astray[zone]
		printf "\"shortest\":{\"sector\":%d,\"ns\":%.0f},", shortest_at[zone], shortest[zone]
		printf "\"longest\":{\"sector\":%d,\"ns\":%.0f},", longest_at[zone], longest[zone]
		printf "\"recovered\":%d,\"misrecovered\":%d,\"held\":%d,", recovered[zone],
		       misrecovered[zone], held[zone]
		printf "\"dperf\":{\"interrupts\":%.0f,\"own_ns\":%.0f},", interrupts[zone],
		       own_sum[zone] / max(found[zone], 1)
		printf "\"device_ns\":%.0f,\"took_ns\":%.0f}", device_sum[zone] / logged[zone],
		       took_sum[zone] / logged[zone]
		comma = ","
	}
	print "}"
}
