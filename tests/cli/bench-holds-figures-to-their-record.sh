# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2034,SC2317
source tests/lib/ktap.sh

printf '%s\n' '# A remark.' 'first 100' 'second 200' >"$T/file"

# judge RECORD NAME VALUE: with a noise of 10 and a goal of 50.
judge()
(
	DPERF_RECORDED=$T/file results=$T record=$1 failed=0
	source scripts/lib/bench-ratchet.sh
	ratchet_load
	hold "$2" "$3" 10 50 instructions
	exit $failed
)

check_status "a figure within its noise passes" 0 judge '' first 109
check_match "with its record and its goal beside it" "$OUT" 'first +109 +100 +10 +50 .*misses its goal$'
check_status "a worse one fails" 1 judge '' first 111
check_status "a better one passes" 0 judge '' first 80
check_match "and is to be recorded" "$OUT" 'better, so record it'
check_status "one without a record is held to its goal" 1 judge '' third 51
check_status "recording passes" 0 judge 1 first 80
check_equal "and changes that figure alone" "$(<"$T/file")" $'# A remark.\nfirst 80\nsecond 200'
finish
