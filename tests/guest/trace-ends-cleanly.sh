# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/guest.sh

READ=(/run/busybox dd if=/dev/knowncost0 of=/dev/null bs=4096 iflag=direct)
TRACE=(dperf-probe trace -d knowncost0)

load_dperf
load_knowncost size_mb=16

check_status "a command's exit code is passed on" 7 "${TRACE[@]}" --json -- \
	sh -c "echo chatter; ${READ[*]} count=9; exit 7"
echo "$OUT" >"$T/failed.json"
check_match "its output makes way for the JSON" "$ERR" chatter
check_status "so is its death" 137 "${TRACE[@]}" -- sh -c 'kill -KILL $$'
check_status "one that is not there gives 127" 127 "${TRACE[@]}" -o "$T/none" -- no-such-command
check "and no capture" test ! -e "$T/none"
check_status "--time ends a command, and that is success" 0 "${TRACE[@]}" --time 50ms -- sleep 1000
# The debug kernel has no idle states.
[[ -e /dev/cpu_dma_latency ]] && idle=(--no-idle) || idle=()
check_status "it inherits none of our descriptors" 0 "${TRACE[@]}" "${idle[@]}" -o "$T/fds" -- \
	sh -c '! ls -l /proc/$$/fd | grep -e /dev/dperf -e knowncost -e cpu_dma -e socket -e "#"'

"${TRACE[@]}" --json >"$T/stopped.json" 2>"$T/errors" &
wait_for /run/busybox grep -qs tracing "$T/errors"
must "${READ[@]}" count=9 2>/dev/null
kill -INT $!
wait $!
check_equal "Ctrl-C ends a trace well" $? 0
echo "[$(<"$T/failed.json"), $(<"$T/stopped.json")]" >"$T/both"
check_json "$T/both" "both have all of the I/O" '.[].request.total.count | equals(9)'

exec {closed}> >(:)
wait $!
"${TRACE[@]}" -o "$T/piped" -- "${READ[@]}" count=9 1>&$closed 2>"$T/errors"
check_equal "a closed pipe is a failure" $? 1
check_equal "but a quiet one" "$(grep -c pipe "$T/errors")" 0
check_status "and the capture is whole" 0 dperf-probe report "$T/piped"

must probe_json "$T/bounded.json" trace -d knowncost0 --max-size 256k -o "$T/bounded" -- \
	"${READ[@]}" count=4000
check "--max-size is kept to, and not by far" \
	test "$(stat -c %s "$T/bounded")" -le 262144 -a "$(stat -c %s "$T/bounded")" -gt 131072

must mkdir "$T/small"
must mount -t tmpfs -o size=512k none "$T/small"
# shellcheck disable=SC2016
check "a command can still write where the capture ran out of room" \
	probe_json "$T/full.json" trace -d knowncost0 -o "$T/small/full" -- \
	bash -c '"${@:2}" && printf "%16384s" "" >"$1"' - "$T/small/own" "${READ[@]}" count=4000
for name in bounded full; do
	check_json "$T/$name.json" \
		"$name: the report says that it ended early" 'any(.warnings[]; .code == "ended_early")' \
		"$name: and is whole until then" '.capture | (.requests | between(100; 3999)),
			([.truncated, .unmatched_requests, .lost_events] | equals([false, 0, 0]))'
done
finish
