# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Checks for shell tests, on the host and in a guest. A test runs at the top of the tree, keeps its
# files in $T, and ends with finish. docs/internals/testing.md lists the functions.

set -uo pipefail
# shellcheck source=/dev/null
source "${KSELFTEST_DIR:-build/kselftest}/kselftest/ktap_helpers.sh" || exit

if [[ ! ${T-} ]]; then
	T=$(mktemp -d)
	trap 'rm -rf "$T"' EXIT
fi
ktap_print_header

# Prints its arguments, or else its input, as comments.
note()
{
	local line

	if (($#)); then
		note <<<"$*"
		return
	fi
	while IFS= read -r line || [[ $line ]]; do
		echo "# $line"
	done
}

# The debug kernel's checkers make its own code many times as slow, and unevenly so. A check that
# holds a time to a tolerance has "timed: " in its name, and gives no verdict there.
is_moot()
{
	[[ ${LAB_KERNEL-} == debug && $1 == *"timed: "* ]]
}

# The kernel's helpers leave a name unquoted, so that a * in it would expand.
pass()
{
	local -
	set -f
	if is_moot "$1"; then
		ktap_test_skip "$1"
	else
		ktap_test_pass "$1"
	fi
}

# fail NAME [WHY]...
fail()
{
	local -
	set -f
	(($# < 2)) || note "${@:2}"
	! is_moot "$1" || { ktap_test_skip "$1" && return; }
	ktap_test_fail "$1"
	return 1
}

# skip NAME WHY: fails the test unless its header says "# tags: may-skip".
skip()
{
	note "$2"
	ktap_test_skip "$1"
}

# must COMMAND...: a step of preparation; the test ends here if it fails.
must()
{
	"$@" || ktap_exit_fail_msg "failed with status $?: $*" >&2
}

# check NAME COMMAND...
check()
{
	if "${@:2}"; then
		pass "$1"
	else
		fail "$1" "failed with status $?: ${*:2}"
	fi
}

# check_equal NAME GOT WANTED
check_equal()
{
	if [[ $2 == "$3" ]]; then
		pass "$1"
	else
		fail "$1" "got '$2', wanted '$3'"
	fi
}

# check_match NAME TEXT REGEX
check_match()
{
	if [[ $2 =~ $3 ]]; then
		pass "$1"
	else
		fail "$1" "nothing matches '$3' in: $2"
	fi
}

# check_near NAME GOT WANTED PERCENT [SLACK]: whole numbers, within PERCENT or SLACK.
check_near()
{
	local off

	[[ $2 =~ ^-?[0-9]+$ ]] || fail "$1" "got '$2', wanted a number near $3" || return
	off=$(($2 > $3 ? $2 - $3 : $3 - $2))
	note "$1: $2 against $3"
	if ((off * 100 <= $3 * $4 || off <= ${5-0})); then
		pass "$1"
	else
		fail "$1" "off by $off"
	fi
}

# check_status NAME STATUS COMMAND...: leaves what the command printed in $OUT and $ERR.
check_status()
{
	local status

	"${@:3}" >"$T/.out" 2>"$T/.err"
	status=$?
	# shellcheck disable=SC2034
	OUT=$(<"$T/.out") ERR=$(<"$T/.err")
	if ((status == $2)); then
		pass "$1"
	else
		fail "$1" "status $status, wanted $2: ${*:3}"$'\n'"$ERR"
	fi
}

# check_json FILE NAME FILTER [NAME FILTER]...: every result of each filter must be true, and there
# must be one. An emulated guest needs a second to start jq, so give one call all of a file's checks.
check_json()
{
	local file=$1 names=() program='' verdicts i failed=0
	shift

	while (($#)); do
		names+=("$1")
		program+="${program:+, }verdict($2)"
		shift 2
	done
	mapfile -t verdicts < <(jq -rn -L tests/lib "include \"checks\";
		${JQ_MODULE:+include \"$JQ_MODULE\";} input | $program" "$file")
	for i in "${!names[@]}"; do
		if [[ ${verdicts[i]-} == ok ]]; then
			pass "${names[i]}"
		else
			fail "${names[i]}" "${verdicts[i]-jq failed on $file}" || failed=1
		fi
	done
	return "$failed"
}

finish()
{
	ktap_set_plan $((KTAP_TESTNO - 1))
	ktap_finished
}
