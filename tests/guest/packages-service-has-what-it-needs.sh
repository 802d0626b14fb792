# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# The guest has no systemd, so this runs the unit's command with the unit's settings and privileges.
source tests/lib/guest.sh

setting()
{
	/run/busybox sed -n "s/^$1=//p" scripts/dperf-watch.service
}

eval "export $(setting Environment | /run/busybox tr '\n' ' ')"
export FOLDER=$T/metrics
capabilities=$(setting CapabilityBoundingSet)
capabilities=${capabilities//CAP_/,+} capabilities=${capabilities// /}
command=$(setting ExecStart)

load_dperf
load_knowncost device_ns=100000
must sh -c "$(setting ExecStartPre)"
setpriv --no-new-privs --bounding-set "-all${capabilities,,}" \
	sh -c "exec ${command#@BINDIR@/} --interval 1" 2>"$T/errors" &
service=$!
wait_for eval "[[ -e $FOLDER/dperf.prom || ! -d /proc/$service ]]"
must /run/busybox dd if=/dev/knowncost0 of=/dev/null bs=4096 count=2000 iflag=direct status=none
wait_for eval "[[ ! -d /proc/$service || \$(<$FOLDER/dperf.prom) == *'read\"} 2000'* ]]"
kill -TERM "$service"
check "it stops as systemd expects" wait "$service"
check_equal "with nothing for the journal" "$(<"$T/errors")" ""

metrics=$(<"$FOLDER/dperf.prom")
check_match "the disk's requests are counted" "$metrics" \
	'dperf_requests_total\{device="knowncost0",op="read"\} 2000'
for name in $(/run/busybox grep -o 'dperf_[a-z_]*' scripts/dperf-alerts.yml | /run/busybox sort -u); do
	check_match "the alerts' $name is there" "$metrics" $'\n'"${name}[ {]"
done
finish
