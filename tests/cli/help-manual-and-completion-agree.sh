# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh
# shellcheck source=scripts/dperf-probe.bash
source scripts/dperf-probe.bash

words()
{
	sort -u | tr '\n' ' '
}

# The tags of the subsections whose title names the command.
manual_flags()
{
	awk -v command="$1" '/^\.S[HS]/ { inside = /Every command/ || $0 ~ " " command "(,|$)" }
		inside && tag { gsub(/\\-/, "-"); print } { tag = /^\.T[PQ]/ }' docs/dperf-probe.8 |
		grep -o -e '--[a-z-]*' | words
}

completions()
{
	COMP_WORDS=(dperf-probe "$@") COMP_CWORD=$#
	_dperf_probe dperf-probe
	printf '%s\n' "${COMPREPLY[@]}" | words
}

commands=$(grep -oP '^\\fBdperf\\-probe( |\\fR \[\\fB)\K[a-z]+' docs/dperf-probe.8 | words)
check_equal "the manual has every command" "$commands" "$(completions '')"
for command in $commands; do
	help=$(dperf-probe "$command" --help)
	flags=$(grep -oP '^  (-., |    )\K--[a-z-]+' <<<"$help" | words)
	check_equal "$command: the manual has its flags" "$(manual_flags "$command")" "$flags"
	check_equal "$command: so has the completion" "$(completions "$command" --)" "$flags"
	check_match "$command: its help has an example" "$help" "Example:.  dperf-probe $command"
	check_equal "$command: and fits the screen" "$(grep -c '.\{81\}' <<<"$help")" 0
	for flag in --format --io --api --op --pattern --soak --detail --decimal --by --buffer; do
		[[ $flags == *"$flag "* ]] || continue
		read -ra values <<<"$(completions "$command" "$flag" =)"
		check_status "$command: it takes each $flag that is offered" 0 \
			dperf-probe "$command" "${values[@]/#/$flag=}" --help
	done
done
check_equal "a list goes on after a comma" "$(completions sweep --io direct,s)" "direct,sync "
check_equal "the manual has every dimension" "$(completions report --by '')" \
	"$(sed -n '/^.SH DIMENSIONS/,/^.PP/p' docs/dperf-probe.8 | grep -A1 '^.T[PQ]' |
		sed -n 's/^\.B //p' | words)"
check_equal "--where offers them too" "$(completions report --where di)" "disk= "
check_equal "run may be left out" "$(completions --io b)" "buffered "
finish
