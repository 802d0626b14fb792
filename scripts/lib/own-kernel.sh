# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# How scripts/fetch gives the lab a kernel that is no Debian package: a user's source or build
# folder, or Debian's source in another configuration. Nothing is ever written to such a folder.
# The objects of a source tree go to built/NAME in the cache.

CONFIGS=$TOP/scripts/lib
CLANG=19

# Prints the options of these fragments, each with the last value that it is given.
merge_configs()
{
	awk -F= '/^# CONFIG_[A-Za-z0-9_]+ is not set/ { split($0, word, " "); $0 = word[2] "=n" }
		 /^CONFIG_/ { if (!($1 in line)) order[count++] = $1; line[$1] = $0 }
		 END { for (i = 0; i < count; i++) print line[order[i]] }' "$@"
}

# lacking_options CONFIG FRAGMENT...: prints what the fragments ask for and CONFIG does not have.
lacking_options()
{
	merge_configs "${@:2}" | awk -F= '
		NR == FNR { have[$1] = $2; next }
		{ got = $1 in have ? have[$1] : "n" }
		got != $2 && !($2 == "m" && got == "y") { printf " %s", $0 }' "$1" -
}

has_option()
{
	grep -qx "CONFIG_$2=y" "$1/.config"
}

# Prints the make variables with which the kernel in this folder was compiled.
toolchain_of()
{
	local compiler version

	if has_option "$1" ARM64; then
		echo ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	fi
	if has_option "$1" CC_IS_CLANG; then
		version=$(sed -n 's/^CONFIG_CLANG_VERSION=\(.*\)....$/-\1/p' "$1/.config")
		command -v "clang$version" >/dev/null || version=
		has_option "$1" LD_IS_LLD && echo "LLVM=${version:-1}" || echo "CC=clang$version"
	else
		compiler=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\([^ ]*\).*/\1/p' "$1/.config")
		! command -v "$compiler" >/dev/null || echo "CC=$compiler"
	fi
}

# Prints the file in a build folder that QEMU is to boot. An emulated CPU takes seconds to
# decompress a bzImage, but QEMU can start the ELF file only at its PVH entry.
image_of()
{
	if has_option "$1" ARM64; then
		echo arch/arm64/boot/Image
	elif has_option "$1" PVH; then
		echo vmlinux
	else
		echo arch/x86/boot/bzImage
	fi
}

check_built()
{
	local arch=x86_64 lacking file

	if has_option "$1" ARM64; then
		arch=aarch64
	elif ! has_option "$1" X86_64; then
		die "the kernel in $1 is for neither x86-64 nor arm64"
	fi
	lacking=$(lacking_options "$1/.config" "$CONFIGS"/needed{,-"$arch"}.config)
	[[ ! $lacking ]] || die "the lab cannot use the kernel in $1 without:$lacking"
	for file in "$(image_of "$1")" Module.symvers modules.order include/config/kernel.release; do
		[[ -e $1/$file ]] || die "$1 is configured, but has no $file: run make there"
	done
}

# write_forwarder FOLDER: makes ./build, where make compiles a module as that kernel was compiled.
write_forwarder()
{
	mkdir build
	ln -s "$1"/{.config,Module.symvers,include} build/
	cat >build/Makefile <<-EOF
		.PHONY: forward \$(MAKECMDGOALS)
		forward: ; @\$(MAKE) -C $1 $(toolchain_of "$1" | xargs) \$(MAKECMDGOALS)
		\$(MAKECMDGOALS): forward ; @:
	EOF
}

# Copies what a guest needs of a build folder to this one, where a rebuild cannot change it.
install_built()
{
	local modules

	check_built "$1"
	rm -rf build lib vmlinux
	cp "$1/include/config/kernel.release" release
	cp "$1/$(image_of "$1")" vmlinux
	write_forwarder "$1"
	modules=$PWD/lib/modules/$(<release)
	mkdir -p "$modules/kernel"
	sed 's/\.k\?o$/.ko/' "$1/modules.order" | { grep -vE "^($NOT_STORAGE)/" || true; } |
		env -C "$1" xargs -r cp --parents -t "$modules/kernel"
	sed 's/\.k\?o$/.ko/; s,^,kernel/,' "$1/modules.order" >"$modules/modules.order"
	cp "$1"/modules.builtin{,.modinfo} "$modules/"
	ln -s "$PWD/build" "$modules/build"
	depmod -b . "$(<release)"
}

# Sets fragments to the configuration of a tree that the lab builds, and kbuild to its make.
plan_build()
{
	local compiler=gcc

	fragments=("$CONFIGS"/{needed,needed-"$arch",small}.config "${configs[@]}")
	kbuild=(env -u MAKEFLAGS -u KBUILD_OUTPUT -u KCONFIG_CONFIG CCACHE_DEPEND=1
		make -s -C "$tree" O="$objects" -j"${JOBS:-$(nproc)}")
	if [[ $arch == aarch64 ]]; then
		kbuild+=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
		compiler=aarch64-linux-gnu-gcc
	else
		kbuild+=(ARCH=x86_64)
	fi
	if [[ $clang ]]; then
		kbuild+=("LLVM=-$CLANG")
		compiler=clang-$CLANG
	fi
	! command -v ccache >/dev/null || kbuild+=("CC=ccache $compiler")
}

configure_tree()
{
	local lacking groups=(kernel)

	[[ $arch != aarch64 ]] || groups+=(cross)
	"$TOP/scripts/setup" "${groups[@]}" ${clang:+clang}
	mkdir -p "$objects"
	merge_configs "${fragments[@]}" >"$objects/wanted.config"
	"${kbuild[@]}" KCONFIG_ALLCONFIG="$objects/wanted.config" allnoconfig </dev/null ||
		die "cannot configure $tree"
	lacking=$(lacking_options "$objects/.config" "$CONFIGS"/needed{,-"$arch"}.config "${configs[@]}")
	[[ ! $lacking ]] || die "these options did not take in $tree:$lacking"
}

configure_bare_tree()
{
	[[ $objects != "$tree" ]] || die_usage "$tree is configured already"
	configure_tree
}

build_tree()
{
	[[ -e $objects/vmlinux ]] || say "building $tree, which the first time takes some minutes"
	configure_tree
	"${kbuild[@]}" "$(basename "$(image_of "$objects")")" modules </dev/null ||
		die "$tree does not build"
	install_built "$objects"
	cp "$objects/wanted.config" .
}

# Whether a file of the user's folder has changed since the kernel in this one was taken from it.
has_changed()
{
	[[ $(find "$tree" -name .git -prune -o -newer .complete -print -quit) ]]
}

# Brings the current folder up to date. Its stamp bears the time at which that work began.
refresh_kernel()
{
	if [[ -e .complete ]] && ! has_changed; then
		[[ $objects != "$tree" ]] || return 0
		! cmp -s <(merge_configs "${fragments[@]}") wanted.config || return 0
	fi
	rm -f .complete
	touch .begun
	if [[ $objects == "$tree" ]]; then
		install_built "$tree"
	else
		build_tree
	fi
	mv .begun .complete
}

# find_tree KERNEL: sets tree, objects, arch, clang and configs.
find_tree()
{
	local parts option

	arch=x86_64 clang='' configs=() objects=$CACHE/built/$(kernel_name "$1")
	if ! is_kernel_path "$1"; then
		tree=$(cached linux-6.12 unpack_linux 6.12 --strip-components=1)
		configs=("$CONFIGS/$1.config")
		[[ $1 != *-clang ]] || clang=1
		return
	fi

	IFS=: read -ra parts <<<"$1"
	[[ -d ${parts[0]} ]] || die_usage "there is no folder ${parts[0]}"
	tree=$(realpath "${parts[0]}")
	[[ $tree != *[[:space:]\$#]* ]] || die_usage "kbuild cannot work in a folder named '$tree'"
	for option in "${parts[@]:1}"; do
		case $option in
		arm64) arch=aarch64 ;;
		clang) clang=1 ;;
		config=*)
			[[ -f ${option#*=} ]] || die_usage "there is no file ${option#*=}"
			configs+=("$(realpath "${option#*=}")")
			;;
		*) die_usage "no kernel option '$option'" ;;
		esac
	done
	if [[ -e $tree/.config ]]; then
		((${#parts[@]} == 1)) ||
			die_usage "$tree is configured already, so it takes no ':${parts[1]}'"
		objects=$tree
	elif [[ ! -e $tree/Kconfig || ! -e $tree/block/blk-mq.c ]]; then
		die_usage "$tree is neither a kernel's source nor its build folder"
	fi
}

# own_kernel KERNEL STEP: takes that step in the kernel's folder of the cache, alone.
own_kernel()
{
	local tree objects arch clang configs fragments kbuild entry

	find_tree "$1"
	plan_build
	entry=$(kernel_folder "$1")
	mkdir -p "$entry"
	(
		flock 9
		cd "$entry" || exit
		"$2" >&2 9>&-
	) 9>"$entry.lock"
	[[ $2 == refresh_kernel ]] && echo "$entry" || echo "$objects/.config"
}
