# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What every script on the host needs: the top of the tree, messages, and the download cache.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
CACHE=${DPERF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dperf}
export TOP
PATH=$PATH:/usr/sbin:/sbin

say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit 1
}

die_usage()
{
	say "$* (try --help)"
	exit 2
}

# Prints the comment that opens the calling script.
show_help()
{
	sed -n '3,/^$/s/^# \{0,1\}//p' "$0"
}

# cached NAME COMMAND...: prints the path of the cache entry NAME, first making it if it is not
# there by running COMMAND in an empty folder. An entry is whole once it bears the stamp, and
# several checkouts may ask for it at once.
cached()
{
	local entry=$CACHE/$1
	shift

	if [[ ! -e $entry/.complete ]]; then
		mkdir -p "${entry%/*}"
		(
			flock 9
			[[ ! -e $entry/.complete ]] || exit 0
			set -e
			rm -rf "$entry"
			mkdir "$entry"
			cd "$entry"
			"$@" >&2 9>&-
			touch "$entry/.complete"
		) 9>"$entry.lock"
	fi
	[[ -e $entry/.complete ]] && echo "$entry"
}

# build GOAL...: runs make quietly, one at a time in this checkout.
build()
{
	mkdir -p "$TOP/build"
	flock "$TOP/build/.lock" env -u MAKEFLAGS make -s -C "$TOP" -j"${JOBS:-$(nproc)}" "$@" >&2
}

# A KERNEL is what the lab's --kernel takes: a name, or PATH[:OPTION]...
is_kernel_path()
{
	[[ $1 == */* || $1 == .* ]]
}

# kernel_name KERNEL: what its folders are called, in the cache and in build/lab. The name of every
# arm64 kernel ends in -arm64.
kernel_name()
{
	local folder=${1%%:*} name hash

	is_kernel_path "$1" || { echo "$1" && return; }
	name=$(realpath -m -- "$folder")
	hash=$(sha256sum <<<"$name${1#"$folder"}")
	name=${name##*/}
	name=${name//[^A-Za-z0-9._-]/_}-${hash::8}
	if [[ $1: == *:arm64:* ]] || grep -qsx CONFIG_ARM64=y "$folder/.config"; then
		name+=-arm64
	fi
	echo "$name"
}

kernel_folder()
{
	echo "$CACHE/kernel-$(kernel_name "$1")"
}

# programs_for KERNEL: the folder of the programs that run on it.
programs_for()
{
	[[ $(kernel_name "$1") == *-arm64 ]] && echo build/arm64 || echo build
}

# build_for_kernel KERNEL: builds all that a guest with this kernel is given.
build_for_kernel()
{
	local programs=guest-programs name folder

	name=$(kernel_name "$1")
	if [[ $name == *-arm64 ]]; then
		"$TOP/scripts/setup" cross || return
		programs=arm64-guest-programs
	fi
	folder=$("$TOP/scripts/fetch" kernel "$1") || return
	mkdir -p "$TOP/build/lab/$name"
	[[ $TOP/build/lab/$name/kernel -ef $folder ]] || ln -sfn "$folder" "$TOP/build/lab/$name/kernel"
	build "$programs" build/lab/registers.so "build/lab/$name"/{dperf,knowncost}.ko
}
