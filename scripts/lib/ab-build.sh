# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# How scripts/ab builds a driver's folder, which may have been taken out of a kernel's tree.

# A driver in the kernel's tree names its trace header by the way there from include/trace. This
# lays those ways in a tree of links, for the folder $1.
link_trace_headers()
{
	local header way link

	rm -rf "$WORK/tree"
	mkdir -p "$WORK/tree/include/trace"
	while IFS=: read -r header way; do
		link=$WORK/tree/${way%/}
		mkdir -p "${link%/*}"
		[[ -e $link ]] || ln -s "${header%/*}" "$link"
	done < <(grep -rPo --include='*.h' 'define\s+TRACE_INCLUDE_PATH\s+\.\./\.\./\K[\w/-]+' "$1")
}

# build_folder SOURCE KERNEL_DIR TO: both sides are built in a copy at one path, so that the user's
# folder stays clean and equal sources give equal modules.
build_folder()
{
	local copy=$WORK/source source files

	source=$(realpath "$1")
	rm -rf "$copy"
	mkdir "$copy"
	tar -C "$1" -ch --exclude={.git,'*.o','*.ko','*.cmd','*.mod','*.mod.c'} . | tar -C "$copy" -x
	if [[ ! -e $copy/Kbuild && ! -e $copy/Makefile ]]; then
		files=("$copy"/*.c)
		((${#files[@]} == 1)) ||
			die "$1 has ${#files[@]} .c files, and no Kbuild or Makefile to say what to build"
		echo "obj-m := $(basename "${files[0]}" .c).o" >"$copy/Kbuild"
	fi
	link_trace_headers "$copy"
	# A kernel's headers come without its drivers, so those are sought in the folder's own tree.
	[[ $source != */drivers/* ]] || find "$copy" \( -name Makefile -o -name Kbuild \) \
		-exec sed -i "s,\$(srctree)/drivers,$WORK/drivers,g" {} +
	ln -sfn "${source%/drivers/*}/drivers" "$WORK/drivers"
	# A folder within a kernel's tree may include its neighbours' headers as ../name.h.
	ln -sfn "$source" "$WORK/original"
	env -u MAKEFLAGS make -s -j"${JOBS:-$(nproc)}" -C "$2/build" M="$copy" \
		KCPPFLAGS="-idirafter $WORK/tree/include/trace -idirafter $WORK/original" \
		CONFIG_DEBUG_INFO_BTF_MODULES= PAHOLE_VERSION=0 CONFIG_PAHOLE_VERSION=0 modules 2>&1 |
		while IFS= read -r line; do echo "${line//"$copy"/$1}"; done >&2 ||
		die "$1 does not build against Linux $(<"$2/release")"
	find "$copy" -name '*.ko' -exec cp -t "$3" {} +
}
