# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For guest tests that make several captures. Each is a case, kept beside the kernel's own counters,
# and one call of jq judges them all at the end. tests/lib/cases.jq has the filters.
source tests/lib/guest.sh

CASE='' CASES='' EXPECTED=()

diskstats_json()
{
	local name fields json=''

	while read -r _ _ name fields; do
		json+="${json:+,}\"$name\":[${fields// /,}]"
	done </proc/diskstats
	echo "{$json}"
}

# probe_case NAME COMMAND ARGUMENT...: runs dperf-probe, and leaves its capture in $CAPTURE. The
# case's JSON gains "before" and "after", which hold /proc/diskstats.
probe_case()
{
	local before result

	CASE=$1 CAPTURE=${CAPTURE_FOLDER-$T}/${1//[^a-zA-Z0-9]/-}.dperf
	before=$(diskstats_json)
	note "$CASE"
	must probe_json "$T/case.json" "$2" -o "$CAPTURE" "${@:3}"
	result=$(<"$T/case.json")
	# The case's object stays open, for case_add.
	CASES+="${CASES:+\},}\"$CASE\":${result%\}}"
	case_add before "$before"
	case_add after "$(diskstats_json)"
}

# case_add KEY JSON: adds to the latest case's JSON.
case_add()
{
	CASES+=",\"$1\":$2"
}

# case_log: compares the latest case's requests with the test driver's log, one by one. The case
# gains "log", which tests/replay/judge.awk describes, and "driver_saw" with the driver's counters.
case_log()
{
	local log=${CAPTURE%.dperf}.log counter json=''

	must /run/busybox cp /sys/kernel/debug/knowncost0 "$log"
	case_add log "$(tests/replay/judge "$CAPTURE" "$log")"
	for counter in /sys/block/knowncost0/counters/*; do
		[[ $counter == */reset ]] || json+="${json:+,}\"${counter##*/}\":$(<"$counter")"
	done
	case_add driver_saw "{$json}"
	knowncost_reset
}

# expect NAME FILTER [NAME FILTER]...: as in check_json, of the latest case.
expect()
{
	while (($#)); do
		EXPECTED+=("$CASE: $1" ".[\"$CASE\"] | ($2)")
		shift 2
	done
}

# expect_blktrace: ends blktrace, which has seen the same requests as the latest case.
expect_blktrace()
{
	blktrace_stop
	expect "requests and bytes are blktrace's" \
		"[.requests, .request_bytes] | equals([$BLKTRACE_REQUESTS, $BLKTRACE_BYTES])"
}

# case_csv COLUMN...: those columns of the latest case, a line for each request.
case_csv()
{
	dperf-probe report --format csv "$CAPTURE" 2>/dev/null | awk -F, -v wanted="$*" '
		BEGIN { n = split(wanted, names, " ") }
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ for (i = 1; i <= n; i++) printf "%s%s", $at[names[i]], i < n ? " " : "\n" }'
}

# direct_reads DEVICE COUNT [DD OPTION]...: sets $READS to a command, for use after "--".
direct_reads()
{
	# shellcheck disable=SC2034
	READS=(dd "if=$1" of=/dev/null bs=4k "count=$2" iflag=direct status=none "${@:3}")
}

# load_scsi_debug [PARAMETER=VALUE]...: sets $DISK.
load_scsi_debug()
{
	local found='/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*'

	unload scsi_debug
	must modprobe sd_mod
	must modprobe scsi_debug "$@"
	wait_for compgen -G "$found" >/dev/null
	found=$(compgen -G "$found")
	DISK=/dev/${found##*/}
	# Opening it waits for the search for partitions.
	wait_for test -b "$DISK"
	wait_for eval ": <$DISK" 2>/dev/null
}

reads_done()
{
	local reads

	read -r reads _ <"/sys/class/block/$1/stat"
	echo "$reads"
}

has_read_more()
{
	(($(reads_done "$1") > $2))
}

# keep_busy DEVICE: reads it in the background, until stop_busy.
keep_busy()
{
	local name before

	name=$(disk_name "$1")
	before=$(reads_done "$name")
	dd "if=$1" of=/dev/null bs=512 iflag=direct status=none &
	BUSY+=($!)
	wait_for has_read_more "$name" "$before"
}

stop_busy()
{
	must kill "${BUSY[@]}"
	wait "${BUSY[@]}" 2>/dev/null
	BUSY=()
}

finish_cases()
{
	echo "{$CASES}}" >"$T/cases.json"
	JQ_MODULE=cases check_json "$T/cases.json" "${EXPECTED[@]}"
	finish
}
