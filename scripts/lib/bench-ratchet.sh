# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Holds scripts/bench's figures to those that the project has recorded. Less is better in all.

RECORDED=${DPERF_RECORDED-tests/bench/recorded}

declare -A recorded

# The file has a line "NAME VALUE" for each figure.
ratchet_load()
{
	local name value

	while read -r name value; do
		[[ ! $name || $name == \#* ]] || recorded[$name]=$value
	done <"$RECORDED"
}

ratchet_save()
{
	local name

	{
		grep '^#' "$RECORDED"
		for name in "${!recorded[@]}"; do
			echo "$name ${recorded[$name]}"
		done | LC_ALL=C sort
	} >"$results/recorded"
	cp "$results/recorded" "$RECORDED"
}

ratchet_heading()
{
	printf '  %-26s %9s %9s %6s %9s\n' figure now recorded noise goal
}

# hold NAME VALUE NOISE GOAL WHAT: the numbers are expressions for awk, and the goal may be empty.
# A figure that has no record yet is held to its goal.
hold()
{
	local value

	value=$(awk "BEGIN { printf \"%.6g\", $2 }")
	if [[ $record ]]; then
		recorded[$1]=$value
		ratchet_save
	fi
	awk -v name="$1" -v value="$value" -v record="${recorded[$1]-}" -v what="$5" "
		function text(x) { return x == \"\" ? \"-\" : sprintf(x >= 100 ? \"%.0f\" : \"%.3g\", x) }
		BEGIN {
			noise = $3; goal = ${4:-\"\"}
			misses = goal != \"\" && value > goal
			worse = record == \"\" ? misses : value > record + noise
			better = record != \"\" && value < record - noise
			printf \"  %-26s %9s %9s %6s %9s  %s%s%s\\n\", name, text(value), text(record),
				text(noise), text(goal), what, misses ? \"; misses its goal\" : \"\",
				worse ? \"; WORSE\" : better ? \"; better, so record it\" : \"\"
			exit worse
		}" || failed=1
}

# show WHAT VALUE UNIT [GOAL]: a figure that depends on the host, or follows from others.
show()
{
	awk -v what="$1" -v unit="$3${4:+ (goal: $4)}" \
		"BEGIN { printf \"  %-46s %8.4g %s\\n\", what, $2, unit }"
}
