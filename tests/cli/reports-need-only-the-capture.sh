# SPDX-License-Identifier: GPL-2.0-only
# The workloads run in memory and without the module, so that no disk of the host is involved.
source tests/lib/ktap.sh

LABEL=$'=1,"\e[2J\n\xff'
QUICK=(/dev/shm --detail none --io buffered)
# In a bare chroot that is a folder like any other.
[[ $(stat -f -c %T /dev/shm) == tmpfs ]] && in_memory=true || in_memory=false

must dperf-probe run "${QUICK[@]}" --scale 0.01 --repeat 3 --label "$LABEL" --remarks "$LABEL" \
	--log "$T/log" -o "$T/a" --json >"$T/a.json" 2>"$T/a.err"
must dperf-probe run "${QUICK[@]}" --scale 0.01 --repeat 1 --no-log -o "$T/b" &>/dev/null
must dperf-probe sweep "${QUICK[@]}" --sizes 4k,64k --region 1M --count 30 --label "$LABEL" \
	-o "$T/sweep" --format csv >"$T/sweep.csv" 2>/dev/null

check_status "report" 0 dperf-probe report "$T/a" --json
check_equal "it prints what the run did" "$OUT" "$(<"$T/a.json")"
check_json "$T/a.json" \
	"the label is valid text" '.label | equals("=1,\"\u001b[2J\n\ufffd")' \
	"memory is warned of" "($in_memory | not) or "'any(.warnings[]; .code == "memory_measured")' \
	"and has no score" '.score_1991 | equals(null)' \
	"each record is a call, twice" '.call.total.count >= 3 * 2 * ([.threads[].records] | add)'
check_match "the log has the tables" "$(<"$T/log")" 'Remarks: +=1.*Write.*10,000.*Read.*Score: +n/a'

check_status "a sweep as CSV" 0 dperf-probe report "$T/sweep" --format csv
check_equal "it prints what the sweep did" "$OUT" "$(<"$T/sweep.csv")"
check_equal "a line for each point" "$(wc -l <"$T/sweep.csv")" 3
check_match "the label is no formula" "$OUT" ",\"'=1,"

{ cat "$T/log" "$T/sweep.csv" && LC_ALL=C dperf-probe report -v "$T/a" &&
	LC_ALL=C dperf-probe compare "$T/a" "$T/b"; } >"$T/all" 2>&1
check_equal "nothing but printable ASCII" "$(LC_ALL=C grep -c '[^ -~]' <(sed 's/µ//g' "$T/all"))" 0

dperf-probe report "$T/a" --op read --json >"$T/reads.json" 2>/dev/null
check_json "$T/reads.json" "--op" '[.ops[].op] | equals(["read"])'
check_status "--disk of another capture" 2 dperf-probe report "$T/a" --disk sdz
check_status "an empty range" 2 dperf-probe report "$T/a" --from 2s --to 1s

check_status "compare" 0 dperf-probe compare "$T/a" "$T/b"
check_match "one repeat is too few" "$OUT" 'too few repeats'
check_status "compare with itself" 0 dperf-probe compare "$T/a" "$T/a"
check_match "it finds nothing" "$OUT" 'Nothing else differs.*There is no clear difference'
check_status "--fail-above does not pass what it cannot see" 1 \
	dperf-probe compare "$T/a" "$T/a" --fail-above 5
check_status "captures of two kinds" 2 dperf-probe compare "$T/a" "$T/sweep"
check_status "fit takes no sweep" 2 dperf-probe fit "$T/a" "$T/sweep"
finish
