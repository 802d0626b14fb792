# SPDX-License-Identifier: GPL-2.0-only
# tags: slow
# timeout: 3600
source tests/lib/ktap.sh

# ab NAME STATUS ARGUMENT...: leaves the comparison in $T/json.
ab()
{
	check_status "$1" "$2" scripts/ab --disk nvme --boots 2 --no-functions --format json \
		--results "$T/results" "${@:3}"
	echo "$OUT" >"$T/json"
	note "$(jq -r .conclusion "$T/json")"
}

ALL_CPU='.metrics[] | select(.metric == "cpu_ns_per_transfer") | .figures[1]'

# shellcheck disable=SC2016
ab "bfq fails against no scheduler" 4 6.12 6.12 \
	--new-setup 'modprobe bfq; echo bfq >$QUEUE/scheduler' -- --sizes 4k
check_match "on all CPU" "$ERR" 'regression: all CPU per transfer'
check_json "$T/json" "which is far dearer" "$ALL_CPU"' | .ratio | between(1.3; 2)' \
	"the scheduler is named" '.differences[] | select(.what == "scheduler") | .values |
		equals(["none", "bfq"])'

# shellcheck disable=SC2016
ab "the block layer's statistics fail against none" 4 6.12 6.12 --boots 3 \
	--old-setup 'echo 0 >$QUEUE/iostats' -- --sizes 4k
check_match "on all CPU" "$ERR" 'regression: all CPU per transfer'
check_json "$T/json" "the setting is named" '[.differences[].name] | equals(["iostats"])'

cat >"$T/job.fio" <<'END'
[reads]
filename=${DISK}
direct=1
rw=randread
number_ios=600
END
ab "a fio job finds a handler's thread" 4 6.12 6.12 --new-append nvme.use_threaded_interrupts=1 \
	--load "fio - <<<$(printf %q "$(<"$T/job.fio")")"
check_json "$T/json" "by tracing its requests" '.kind == "trace", .captures[].requests >= 600' \
	"the argument is named" '.differences[] | select(.what == "kernel_argument") |
		[.name, .values] | equals(["nvme.use_threaded_interrupts", [null, "1"]])'

ab "two releases are compared" 0 6.1 6.12 --fail-above 1000 -- --sizes 4k --depth 1
check_json "$T/json" "each on its own kernel" \
	'[.captures[].environment.kernel | split(".")[1]] | equals(["1", "12"])'
finish
