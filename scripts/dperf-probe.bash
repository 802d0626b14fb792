# SPDX-License-Identifier: GPL-2.0-only
# Bash completion for dperf-probe. Commands and flags come from the tool's own --help.
# shellcheck shell=bash

# The tool lists them when it is given a wrong one.
_dperf_probe_dimensions()
{
	"$tool" report --by '' 2>&1 | sed 's/.*: //; s/,//g'
}

# COMMAND FLAG: the words that the flag's value can be, where they are few.
_dperf_probe_values()
{
	case $1:$2 in
	watch:--format | fit:--format | check:--format) echo text json ;;
	compare:--format) echo text json html brief folded ;;
	*:--format) echo text json csv html perfetto blktrace folded ;;
	run:--detail | sweep:--detail) echo full light none ;;
	*:--detail) echo full light ;;
	*:--io) echo direct sync buffered ;;
	sweep:--op) echo read write mixed ;;
	*:--api) echo psync io_uring poll ;;
	*:--op) echo read write flush discard passthrough other ;;
	*:--by) _dperf_probe_dimensions ;;
	*:--where) _dperf_probe_dimensions | sed -E 's/( |$)/= /g' ;;
	*:--functions) echo trace sample ;;
	*:--protocol) echo pio dma ;;
	*:--buffer) echo scattered contiguous ;;
	*:--pattern) echo seq random ;;
	*:--soak) echo cpu memory ;;
	*:--decimal) echo point comma ;;
	*:-d | *:--disk) ls /sys/class/block 2>/dev/null ;;
	esac
}

# WORDS CURRENT: offers those that go on from the last comma.
_dperf_probe_offer()
{
	local last=${2##*,}

	mapfile -t COMPREPLY < <(compgen -P "${2%"$last"}" -W "$1" -- "$last")
}

_dperf_probe()
{
	local tool=$1 current=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} commands help joined='' i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ $command == trace && ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
		return
	done
	commands=$("$tool" --help 2>/dev/null | sed -n '/^Example/q; s/^  \([a-z]*\) .*/\1/p')
	if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
		_dperf_probe_offer "$commands" "$current"
		return
	fi
	grep -qxF -- "$command" <<<"$commands" || command=run
	help=$("$tool" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)--/\1--/p')

	# Bash makes three words of --flag=value.
	if [[ $current == = ]]; then
		current='' joined=1
	elif [[ $flag == = ]]; then
		flag=${COMP_WORDS[COMP_CWORD - 2]} joined=1
	fi
	if [[ $joined ]] ||
		grep -qE -- "^($flag, --[a-z-]+|....$flag) [A-Z]" <<<"$help" 2>/dev/null; then
		_dperf_probe_offer "$(_dperf_probe_values "$command" "$flag")" "$current"
		[[ $flag != --where ]] || compopt -o nospace 2>/dev/null
	elif [[ $current == -* ]]; then
		help=$(grep -oE '^....--[a-z-]+' <<<"$help" | cut -c5-)
		((COMP_CWORD > 1)) || help+=" --version"
		_dperf_probe_offer "$help" "$current"
	elif [[ $command == watch ]]; then
		_dperf_probe_offer "$(_dperf_probe_values watch --disk)" "$current"
	fi
}

# With nothing to offer, bash completes file names.
complete -o default -F _dperf_probe dperf-probe
