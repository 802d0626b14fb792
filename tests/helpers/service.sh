# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For guest tests of watch as the shipped service runs it.
source tests/lib/guest.sh

METRICS=$T/dperf.prom
SERVICE_OPTIONS=$(/run/busybox sed -n 's/^Environment="OPTIONS=\(.*\)"/\1/p' scripts/dperf-watch.service)

# service_start [ARGUMENT]...: its output goes to $T/lines, and what it has to say to $T/said.
service_start()
{
	rm -f "$METRICS"
	# shellcheck disable=SC2086
	dperf-probe watch --prometheus "$METRICS" $SERVICE_OPTIONS "$@" >"$T/lines" 2>"$T/said" &
	SERVICE=$!
	wait_for has_metric info
}

service_stop()
{
	kill -TERM "$SERVICE"
	must wait "$SERVICE"
}

# has_metric TEXT: a line of the metrics begins with dperf_TEXT.
has_metric()
{
	[[ -d /proc/$SERVICE ]] || ktap_exit_fail_msg "watch has ended: $(<"$T/said")"
	[[ -e $METRICS && $(<"$METRICS")$'\n' == *$'\n'"dperf_$1"* ]]
}

# has_reads DISK COUNT
has_reads()
{
	has_metric "requests_total{device=\"$1\",op=\"read\"} $2"$'\n'
}

# metrics_of LABELS NAME...: their values, with blanks in between.
metrics_of()
{
	local text name values=()

	text=$(<"$METRICS")$'\n'
	for name in "${@:2}"; do
		[[ $text =~ $'\n'"dperf_$name{$1} "([0-9.]+) ]]
		values+=("${BASH_REMATCH[1]-none}")
	done
	echo "${values[*]}"
}

# reads DISK COUNT [OPTION]...
reads()
{
	must lab-reads -n "$2" "${@:3}" "/dev/$1" >"$T/mean_ns"
}

# scsi_disk [PARAMETER=VALUE]...: gives /dev/sda.
scsi_disk()
{
	must modprobe sd_mod
	must modprobe scsi_debug dev_size_mb=32 "$@"
	wait_for eval ': </dev/sda' 2>/dev/null
}
