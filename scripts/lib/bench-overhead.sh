# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# The parts of scripts/bench that measure what a tracer adds to an operation. A row is LOAD.TRACER,
# which tests/bench/overhead.sh measures in a guest.

# The round trip comes before the cached reads, whose disk may sleep and so needs more hooks.
ROWS=({null,driver}.{bare,biolatency,blktrace,bpftrace,light,full,watch,report}
      null.{idle,other,service,perfetto,fio,generator} scsi.{bare,biolatency,beside}
      trip.{bare,service} {cached,getppid,pipe}.{bare,calls} nvme.probes)

LOADS=(null driver scsi cached getppid pipe trip)
LOAD_NAMES=(null_blk "test driver" scsi_debug "cached read" getppid "pipe read" "round trip")

TRACERS="\
biolatency:biolatency
blktrace:blktrace
bpftrace:bpftrace, five histograms
light:dperf, light detail
full:dperf, full detail
idle:dperf, loaded and idle
other:dperf, light, on another disk
beside:dperf, full, on another disk
watch:dperf, watch
service:dperf, the service
calls:dperf, trace --calls
fio:fio as the generator
generator:dperf as the generator"

# FIGURE NOISE GOAL PEER WHAT. A figure of a tracer in the list above is what it adds to the bare
# operation. With a peer, the goal is a share of what that adds, or of the bare operation.
FIGURES="\
null.light		25	0.35	biolatency	light detail
null.full		40	0.9	biolatency	full detail
driver.light		60	-	-		light detail, with an interrupt
driver.full		80	1.0	biolatency	full detail, with an interrupt
null.other		15	0.15	biolatency	light detail on another disk
scsi.beside		60	0.25	biolatency	full detail on another SCSI disk
null.service		30	1/3	biolatency	the service, its process included
trip.service		20	0.01	bare		the service, beside a round trip
null.idle		15	0.002	bare		the module, loaded and idle
null.generator		25	0.15	fio		the generator
cached.calls		20	400	-		--calls, added to a cached read
getppid.calls		10	150	-		--calls, added to getppid
pipe.calls		10	150	-		--calls, added to a pipe's read
nvme.probes		25	350	-		the probes' time inside NVMe's driver CPU
null.light.bytes	2	96	-		bytes of a light capture
driver.full.bytes	6	-	-		bytes of a full capture
null.report		60	3000	-		report
driver.report		90	4500	-		report, with an interrupt
null.perfetto		600	-	-		report --format perfetto
null.watch.own		150	3000	-		watch's own process
driver.watch.own	200	4500	-		watch's own process, with an interrupt"

declare -A ns

# What a row adds to the bare operation.
added()
{
	echo $((ns[$1] - ns[${1%.*}.bare]))
}

# read_figures FILE: into $ns.
read_figures()
{
	local name value

	while read -r name value; do
		ns[$name]=$value
	done <"$1"
}

# measure KERNEL CLOCK ROW...: adds to $ns. A row that cannot be measured is a failure.
measure()
{
	local disks=() row

	[[ ${*:3} != *nvme.* ]] || disks=(--disk nvme)
	scripts/lab --results "$results" --timeout 3600 --kernel "$1" --clock "$2" "${disks[@]}" -- \
		tests/bench/overhead.sh "${@:3}" >"$results/figures"
	read_figures "$results/figures"
	for row in "${@:3}"; do
		[[ ${ns[$row]-} ]] || failed=1
	done
}

# print_cells LABEL TRACER: for each load that was measured, if this tracer was on any.
print_cells()
{
	local load cell cells='' any=''

	for load in "${LOADS[@]}"; do
		[[ ${ns[$load.bare]-} ]] || continue
		cell=${ns[$load.$2]-}
		[[ ! $cell || $2 == bare ]] || printf -v cell %+d "$(added "$load.$2")"
		any+=$cell
		printf -v cells '%s %11s' "$cells" "$cell"
	done
	[[ ! $any ]] || printf '  %-30s%s\n' "$1" "$cells" | sed 's/ *$//'
}

# print_table UNIT
print_table()
{
	local i tracer label

	[[ ${!ns[*]} == *.bare* ]] || return 0
	printf '  %-30s' "$1"
	for i in "${!LOADS[@]}"; do
		[[ ! ${ns[${LOADS[i]}.bare]-} ]] || printf ' %11s' "${LOAD_NAMES[i]}"
	done
	echo
	print_cells bare bare
	while IFS=: read -r tracer label; do
		print_cells "$label" "$tracer"
	done <<<"$TRACERS"
	echo
}

is_added()
{
	[[ $'\n'$TRACERS == *$'\n'"${1#*.}":* ]]
}

# hold_figures KERNEL: those that have been measured.
hold_figures()
{
	local name noise goal peer what value base

	ratchet_heading
	while read -r name noise goal peer what; do
		[[ ${ns[$name]-} ]] || continue
		value=${ns[$name]}
		! is_added "$name" || value=$(added "$name")
		if [[ $peer != - && ${ns[${name%.*}.$peer]-} ]]; then
			base=${ns[${name%.*}.bare]}
			[[ $peer == bare ]] || base=$(added "${name%.*}.$peer")
			what+=$(awk "BEGIN { printf \": %.3f of $peer\", $value / $base }")
			goal="$goal * $base"
		elif [[ $peer != - || $goal == - ]]; then
			goal=''
		fi
		hold "$1/$name" "$value" "$noise" "$goal" "$what"
	done <<<"$FIGURES"
}

show_derived()
{
	local unit="million requests a CPU-second"

	[[ ! ${ns[nvme.probes]-} ]] ||
		show "NVMe's driver CPU without the probes" "${ns[nvme.probes.left]}" ns
	[[ ! ${ns[null.full]-} || ! ${ns[null.blktrace]-} ]] ||
		show "full detail / blktrace" "$(added null.full) / $(added null.blktrace)" "" 1
	[[ ! ${ns[null.service]-} ]] ||
		show "the service's own process" "${ns[null.service.own]}" "instructions a request"
	[[ ! ${ns[driver.full]-} ]] || show "the recorder's ceiling" "1000 / ${ns[driver.full.own]}" "$unit"
	[[ ! ${ns[null.watch]-} ]] || show "watch's ceiling" "1000 / ${ns[null.watch.own]}" "$unit"
}

# needs_of ROW...: the rows that their figures are compared with.
needs_of()
{
	local wanted name peer _

	for wanted; do
		! is_added "$wanted" || echo "${wanted%.*}.bare"
		while read -r name _ _ peer _; do
			[[ $name != "$wanted" || $peer == - ]] || echo "${name%.*}.$peer"
		done <<<"$FIGURES"
	done | sort -u
}

# overhead_on KERNEL ROW...: measures these, and whatever they need that is not in $ns yet. The
# figures that dperf has no part in are saved for later runs.
overhead_on()
{
	local kernel=$1 row more=()
	shift

	printf '\nLinux %s, instruction clock\n' "$kernel"
	for row in $(needs_of "$@"); do
		[[ ${ns[$row]-} || " $* " == *" $row "* ]] || more+=("$row")
	done
	measure "$kernel" icount "${more[@]}" "$@"
	for row in "${!ns[@]}"; do
		[[ ! $row =~ \.(bare|biolatency|blktrace|bpftrace|fio)$ ]] || echo "$row ${ns[$row]}"
	done >"$results/peers-$kernel"
	print_table "instructions per operation"
	hold_figures "$kernel"
	show_derived
}

measure_rows()
{
	local kernel

	for kernel in "${kernels[@]-6.12}"; do
		ns=()
		[[ ! -e $results/peers-$kernel ]] || read_figures "$results/peers-$kernel"
		overhead_on "$kernel" "$@"
	done
}

part_overhead()
{
	local kernel all=("${kernels[@]}")

	((${#all[@]})) || all=(6.1 6.12 latest)
	for kernel in "${all[@]}"; do
		ns=()
		overhead_on "$kernel" "${ROWS[@]}"
	done
}

part_real()
{
	printf '\nLinux 6.12, real clock, two CPUs\n'
	ns=()
	measure 6.12 real {null,driver}.{bare,biolatency,blktrace,light,full}
	print_table "ns per read"
}
