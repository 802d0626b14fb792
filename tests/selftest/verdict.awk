# SPDX-License-Identifier: GPL-2.0-only
# A program for tests/replay/judge that prints the selftest's results in KTAP. The environment names
# the file of LOADS, and has the lines that describe the MACHINE. Load N was traced in zone 2N, and
# ran again without dperf in the next zone.
#
# Each stage of a request must hold what was planted in it, and no more than the driver's log leaves
# room for. The allowance is what the capture says of this machine: the kernel's way into and out of
# an interrupt, and the probes' cost for that request. An NMI, the firmware or a hypervisor can come
# between the driver's stamp and dperf's, so a check asks this of three requests in four.

BEGIN {
	figures = split("submit worker device irq complete driver_own", figure, " ")
	stage_of["irq"] = "irq"
	stage_of["tasklet"] = "complete"
	stage_of["thread"] = stage_of["worker"] = "worker"
	while ((getline line < ENVIRON["LOADS"]) > 0) {
		if (line ~ /^#/)
			continue
		split(line, cell, /\t+/)
		in_handler[++loads] = cell[6] == "irq"
		planted[loads, "submit"] = cell[1]
		planted[loads, "worker"] = cell[2]
		planted[loads, "device"] = cell[3]
		planted[loads, "irq"] = cell[4]
		planted[loads, stage_of[cell[6]]] += cell[5]
		planted[loads, "driver_own"] = cell[1] + cell[2] + cell[4] + cell[5]
		name[loads] = cell[8]
	}
}

function note(list, value) { values[load, list, ++count[load, list]] = value }

# By bisection, since not every awk can sort.
function median(list,    n, low, high, middle, below, i, value)
{
	n = count[load, list]
	for (i = 1; i <= n; i++) {
		value[i] = values[load, list, i]
		low = i == 1 || value[i] < low ? value[i] : low
		high = i == 1 ? value[i] : max(high, value[i])
	}
	while (low < high) {
		middle = low + int((high - low) / 2)
		below = 0
		for (i = 1; i <= n; i++)
			below += value[i] <= middle
		if (2 * below >= n)
			high = middle
		else
			low = middle + 1
	}
	return low
}

function hold(stage, low, high,    ns)
{
	ns = field(stage "_ns")
	note(stage, ns)
	too_short[load, stage] += ns < low - allowance
	too_long[load, stage] += ns > high + allowance
}

function result(ok, text)
{
	printf "%s %d %s: %s\n", ok ? "ok" : "not ok", ++checks, name[load], text
	failed += !ok
}

function check(stage,    judged, misses, text)
{
	judged = count[load, stage]
	misses = too_short[load, stage] + too_long[load, stage]
	text = stage == "driver_own" ? "driver CPU" : stage
	if (misses)
		printf "# %s: %d of %d are too short, and %d too long; the median is %d ns\n", text,
		       too_short[load, stage], judged, too_long[load, stage], median(stage)
	if (judged < found[load] / 4) {
		result(1, text " # SKIP the machine is too busy: it held the driver up in most requests")
		skipped++
	} else {
		result(judged && 4 * misses <= judged, text)
	}
}

# Where a worker or thread is waited for, the log tells more of the scheduler than of the driver.
function summarise(    seen, truth)
{
	seen = median("in_driver")
	truth = in_handler[load] ? median("untraced") : 0
	printf "# %-36s %8d %8d %8s %7s %+8d %9d\n", name[load], planted[load, "driver_own"], seen,
	       truth ? truth : "n/a", truth ? sprintf("%+.1f%%", 100 * (seen / truth - 1)) : "n/a",
	       median("device_error"), median("allowance")
}

{ load = int(zone / 2) }

is_log {
	device[key] = field("device_ns")
	in_driver[key] = field("ended") - field("entered") - device[key]
	if (zone % 2)
		note("untraced", in_driver[key])
	else
		logged[load]++
	next
}

key in device { found[load]++ }

# A driver that is held up while it starts its device can be interrupted before it returns. The log
# then ends before the driver's work does.
key in device && device[key] >= planted[load, "device"] / 2 {
	allowance = way + field("probe_ns")
	room = in_driver[key] - planted[load, "driver_own"]
	for (i = 1; i <= figures; i++) {
		least = figure[i] == "device" ? device[key] : planted[load, figure[i]]
		hold(figure[i], least, figure[i] == "device" ? least : least + room)
	}
	note("in_driver",
	     field("submit_ns") + field("worker_ns") + field("irq_ns") + field("complete_ns"))
	note("device_error", field("device_ns") - device[key])
	note("allowance", allowance)
}

END {
	print "KTAP version 1"
	print "1.." loads * (figures + 1)
	for (load = 1; load <= loads; load++) {
		result(logged[load] && found[load] == logged[load], "every request is found")
		for (i = 1; i <= figures; i++)
			check(figure[i])
	}
	passed = checks - failed - skipped
	printf "# Totals: pass:%d fail:%d xfail:0 xpass:0 skip:%d error:0\n#\n", passed, failed, skipped
	print ENVIRON["MACHINE"]
	printf "# %-36s %-34s %8s\n", "", "       time in the driver", "device"
	printf "# %-36s %8s %8s %8s %7s %8s %9s\n", "medians, in ns", "planted", "dperf", "untraced",
	       "off by", "off by", "allowance"
	for (load = 1; load <= loads; load++)
		summarise()
	print "# \"untraced\" is the driver's log without dperf. It lacks some 300 instructions at the edges."
	printf "# %s: %d of %d checks passed\n", failed ? "FAIL" : skipped ? "SKIP" : "PASS",
	       passed, checks
	exit failed ? 1 : skipped ? 4 : 0
}
