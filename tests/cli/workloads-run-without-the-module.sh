# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

RUN=(dperf-probe run --detail none --io buffered --repeat 2)
LABEL=$'=a,"b"\e[2J\xff'

must mkdir "$T/target"
must "${RUN[@]}" --log "$T/log" --label "$LABEL" --remarks first -o "$T/capture" --json \
	"$T/target" >"$T/run.json" 2>/dev/null
check_json "$T/run.json" \
	"the workload is that of 1991" '[.threads[] | [.record_bytes, .records]] |
		equals([[1, 3000], [10, 2000], [100, 1000], [1000, 300], [10000, 100]])' \
	"every write, flush and read is timed" '.call.total.count | equals(2 * 12805)' \
	"nothing else is made up" '[.raw_disk_ns, .score_1991, .request.total] |
		equals([null, null, null])'
check "report prints the same" cmp "$T/run.json" \
	<(dperf-probe report --json "$T/capture" 2>/dev/null)
check_equal "the capture is private" "$(stat -c %a "$T/capture")" 600
check_equal "the folder is left empty" "$(ls -A "$T/target")" ""

# Longer than the image that they are written from, and across its end.
check_status "long files verify" 0 "${RUN[@]}" --log "$T/log" --remarks second \
	--records 9Mx2,1000003x9 "$T/target"
check_match "the log has both entries" "$(<"$T/log")" "first.*second"

head -c 2M /dev/urandom >"$T/image"
must cp "$T/image" "$T/copy"
check_status "a file is read" 0 "${RUN[@]}" --no-log "$T/image"
check "and not changed" cmp "$T/image" "$T/copy"
must mkfs.ext4 -q -F -O ^has_journal "$T/image"
must cp "$T/image" "$T/copy"
check_status "an image with a file system is refused" 1 "${RUN[@]}" --no-log --overwrite "$T/image"
check "and not changed either" cmp "$T/image" "$T/copy"
check_status "but for --force" 0 "${RUN[@]}" --no-log --overwrite --force "$T/image"
check_equal "which keeps its size" "$(stat -c %s "$T/image")" 2097152

must dperf-probe sweep --detail none --io buffered --op read,write --sizes 4k,8k,64k --threads 3 \
	--region 1M --count 47 --json "$T/target" >"$T/sweep.json" 2>/dev/null
check_json "$T/sweep.json" \
	"a count is shared out exactly" '[.points[].transfers] | equals([47, 47, 47, 47, 47, 47])' \
	"/dev/zero costs more than a system call" '.baselines |
		.dev_zero_fixed_ns + 16 * .dev_zero_per_page_ns > .syscall_ns and .syscall_ns > 0'

SWEEP="dperf-probe sweep --detail none --io buffered --sizes 4k --region 1M --time 0.3 $T/target"
check_match "a terminal gets a progress bar" "$(script -qec "$SWEEP" /dev/null </dev/null)" \
	'\[#* +\] +[0-9]+%'
check_equal "and a pipe does not" "$($SWEEP 2>&1 | grep -c $'\r')" 0
finish
