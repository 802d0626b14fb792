# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: every-kernel
# ports: 5.10
# The test driver loses one interrupt, and goes on waiting for it.
source tests/lib/cases.sh

METRICS=$T/dperf.prom
# The fifth read of lab-reads.
SECTOR=64

# has_reached REQUESTS IN_FLIGHT
has_reached()
{
	local requests reads

	read -r requests </sys/block/knowncost0/counters/requests
	read -r reads _ </sys/block/knowncost0/inflight
	((requests == $1 && reads == $2))
}

# The reader then makes the rest of its ten reads.
release()
{
	knowncost_set on_timeout=reap
	wait_for has_reached 10 0
	knowncost_set on_timeout=wait
}

# The shell reads the file, because watch goes on rewriting it while awk starts.
oldest_age_ms()
{
	awk '$1 ~ /^dperf_oldest_request_age_seconds/ { printf "%d", $2 * 1000 }' <<<"$(<"$METRICS")"
}

load_dperf
load_knowncost memory_backed=0 depth=2 device_ns=100000 on_timeout=wait
knowncost_set lose_at=5
queue_set /dev/knowncost0 io_timeout 10000
probe_case "it hangs" trace -d knowncost0 -- /run/busybox sh -c \
	'lab-reads -n 10 /dev/knowncost0 >/dev/null 2>&1 & /run/busybox sleep 3'
expect "it is shown, and whose it is" ".unfinished | map([.disk, .sector, .comm, .hung])
		| equals([[\"knowncost0\", $SECTOR, \"lab-reads\", true]])" \
	"timed: with its age and stage" \
	'.unfinished[0] | (.age_ns | near(3e9; 5)), (.stage | equals("device"))' \
	"it is an incident" '[.incidents[] | [.kind, .disk]] | equals([["unfinished", "knowncost0"]])' \
	"and warned of" 'warns("unfinished")' \
	"timed: the hang is not idle time" '.idle_ns / .elapsed_ns | between(0; 0.05)'
check_match "it hangs: the text shows it" "$(dperf-probe report "$CAPTURE" 2>&1)" \
	"Unfinished +read of 4 KiB on knowncost0 at sector $SECTOR by lab-reads"

probe_case "it hung before the capture" trace -d knowncost0 --time 500ms
expect "it is shown all the same" ".unfinished | map([.sector, .hung]) | equals([[$SECTOR, true]])" \
	"timed: with its whole age" '.unfinished[0].age_ns | between(3.5e9; infinite)'
release

knowncost_reset
knowncost_set lose_at=5
dperf-probe watch knowncost0 --json --interval 200ms --slower-than 500ms --prometheus "$METRICS" \
	>"$T/lines" &
watch=$!
wait_for test -e "$METRICS"
lab-reads -n 10 /dev/knowncost0 >/dev/null &
wait_for has_reached 5 1
/run/busybox sleep 2
check_near "watch: timed: Prometheus has its age" "$(oldest_age_ms)" 2000 0 400
check_match "watch: it is printed while it hangs" "$(grep '"type": *"unfinished"' "$T/lines")" \
	"\"sector\": *${SECTOR}[,}]"
release
/run/busybox sleep 1
check_equal "watch: once" "$(grep -c '"type": *"unfinished"' "$T/lines")" 1
check_equal "watch: once it has ended, nothing is old" "$(oldest_age_ms)" 0
check_match "watch: its time-out is an incident" "$(grep '^dperf_incidents_total' "$METRICS")" \
	'kind="timeout"} 1'
must kill -TERM $watch
wait
finish_cases
