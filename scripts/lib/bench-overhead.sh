# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# The parts of scripts/bench that measure what a tracer adds to an operation. A row is LOAD.TRACER,
# which tests/bench/overhead.sh measures in a guest.

ROWS=({null,driver}.{bare,biolatency,blktrace,bpftrace,light,full}
      null.{idle,other,watch,duty,fio,generator} scsi.{bare,biolatency,beside}
      {cached,getppid,pipe}.{bare,calls} nvme.probes)

LOADS=(null driver scsi cached getppid pipe)
LOAD_NAMES=(null_blk "test driver" scsi_debug "cached read" getppid "pipe read")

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
duty:dperf, watch --duty 5
calls:dperf, trace --calls
fio:fio as the generator
generator:dperf as the generator"

# ROW PEER OPERATOR LIMIT WHAT. The figure is what the row adds, as a share of what the peer adds to
# the same load, or of the bare operation; without a peer it is in instructions.
TARGETS="\
null.light	biolatency	<= 0.35		light / biolatency
null.full	biolatency	<= 0.9		full / biolatency, null_blk
null.full	blktrace	<  1		full / blktrace, null_blk
driver.full	biolatency	<= 1.0		full / biolatency, test driver
null.other	biolatency	<= 0.15		another disk, light / biolatency
scsi.beside	biolatency	<= 0.25		another SCSI disk, full / biolatency
null.duty	biolatency	<= 0.1		watch --duty 5 / biolatency
null.generator	fio		<= 0.15		our generator / fio
null.idle	bare		<= 0.002	idle / a bare read
cached.calls	-		<= 400		--calls, added to a cached read
getppid.calls	-		<= 150		--calls, added to getppid
pipe.calls	-		<= 150		--calls, added to a pipe's read"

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

# measure KERNEL CLOCK ROW...: adds to $ns. A row that cannot be measured counts as a missed target.
measure()
{
	local disks=() row

	[[ ${*:3} != *nvme.* ]] || disks=(--disk nvme)
	scripts/lab --results "$results" --timeout 3600 --kernel "$1" --clock "$2" "${disks[@]}" -- \
		tests/bench/overhead.sh "${@:3}" >"$results/figures"
	read_figures "$results/figures"
	for row in "${@:3}"; do
		[[ ${ns[$row]-} ]] || missed=1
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

print_targets()
{
	local row peer operator limit what unit="million requests a CPU-second"

	while read -r row peer operator limit what; do
		[[ ${ns[$row]-} ]] || continue
		if [[ $peer == - ]]; then
			target "$what" "$(added "$row")" "$operator" "$limit"
		elif [[ $peer == bare ]]; then
			target "$what" "$(added "$row") / ${ns[${row%.*}.bare]}" "$operator" "$limit"
		elif [[ ${ns[${row%.*}.$peer]-} ]]; then
			target "$what" "$(added "$row") / $(added "${row%.*}.$peer")" "$operator" "$limit"
		fi
	done <<<"$TARGETS"

	if [[ ${ns[nvme.probes]-} ]]; then
		target "probes inside NVMe's driver CPU" "${ns[nvme.probes]}" '<=' 350 ns
		figure "NVMe's driver CPU without them" "${ns[nvme.probes.left]}" ns
	fi
	[[ ! ${ns[null.light]-} ]] ||
		target "a light capture, per request" "${ns[null.light.bytes]}" '<=' 96 B
	if [[ ${ns[driver.full]-} ]]; then
		figure "a full capture, per request" "${ns[driver.full.bytes]}" B
		figure "the recorder's ceiling" "1000 / ${ns[driver.full.own]}" "$unit"
	fi
	[[ ! ${ns[null.duty]-} ]] ||
		figure "--duty 5 outside watch's process / biolatency" \
			"($(added null.duty) - ${ns[null.duty.own]}) / $(added null.biolatency)" ""
	[[ ! ${ns[null.watch]-} ]] || figure "watch's ceiling" "1000 / ${ns[null.watch.own]}" "$unit"
}

# needs_of ROW...: the rows that their targets compare them with.
needs_of()
{
	local wanted row peer _

	for wanted; do
		[[ $wanted == nvme.* ]] || echo "${wanted%.*}.bare"
		while read -r row peer _; do
			[[ $row != "$wanted" || $peer == - ]] || echo "${row%.*}.$peer"
		done <<<"$TARGETS"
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
	print_targets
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
