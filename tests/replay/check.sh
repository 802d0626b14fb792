# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# check_machine ARCHIVE: holds the captures that record-machine has packed to the test driver's logs.
source tests/lib/ktap.sh

check_machine()
{
	local machine folder capture name most checks

	machine=$(basename "$1" .tar.xz)
	folder=$(mktemp -d -p "$T")
	must tar -xf "$1" -C "$folder"
	for capture in "$folder"/*.dperf; do
		name="$machine, $(basename "$capture" .dperf)"
		must tests/replay/judge "$capture" "${capture%.dperf}.log" >"$T/zones.json"
		[[ $name == *quiet ]] && most=0.02 || most=0.1
		checks=("$name: no request has time of the wrong owner"
			'(length | equals(8)), (.[] | matches_log)'
			"$name: little is unattributed"
			"[.[].unattributed] | add / length | between(0; $most)")
		# An interrupt without a tracepoint leaves no sign if its softirq is raised already.
		[[ $name == *bare-interrupt* ]] || checks+=("$name: the interrupts are the line's"
			"[.[] | .dperf.interrupts] | add | near($(<"${capture%.dperf}.interrupts"); 0; 0.5)")
		JQ_MODULE=cases check_json "$T/zones.json" "${checks[@]}"
	done
}
