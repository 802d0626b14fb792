# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# How scripts/fetch gets Debian's kernels. Each function works in the kernel's folder of the cache.

# The folders of modules that no guest needs, as a regular expression.
NOT_STORAGE='sound|drivers/(gpu|net|media|iio|infiniband|staging|comedi|hid|input)'
NOT_STORAGE+='|net/(netfilter|wireless|mac80211|bluetooth|sched)'

# get_headers META: unpacks the headers that a meta-package stands for, and links them as build.
get_headers()
{
	local package release

	package=$(apt_depends "$1" '^linux-headers-')
	release=${package#linux-headers-}
	echo "$release" >release
	# shellcheck disable=SC2046
	apt_get "$package" $(apt_depends "$package" '^linux-(headers|base)-[0-9]') \
		$(apt_depends "$package" '^linux-kbuild-' | sed 's/$/:amd64/')
	apt_unpack root
	ln -s "root/usr/src/$package" build
	sed -i "s|/usr/src/|$PWD/root&|" build/Makefile
	# With it, kbuild would want pahole, to give modules type information that nothing here reads.
	rm -f build/vmlinux
}

# Another release's compiler and kbuild programs run on that release's libraries.
get_compiler()
{
	local headers
	headers=linux-headers-$(<release)

	# shellcheck disable=SC2046
	apt_get_closure $(apt_depends "$headers" '^(linux-compiler-)?gcc-') \
		$(apt_depends "$(apt_depends "$headers" '^linux-kbuild-')" '^lib')
	apt_unpack root
	use_unpacked_libraries root/usr/{bin,lib*/gcc} root/usr/lib/linux-kbuild-*
	echo "override CROSS_COMPILE = $PWD/root/usr/bin/x86_64-linux-gnu-" >>build/.kernelvariables
}

# An emulated CPU takes seconds to decompress a kernel, so QEMU is given the ELF file inside.
extract_vmlinux()
{
	local image=$1 sectors offset length

	# An arm64 image is not compressed, and has this mark.
	if [[ $(od -An -tx1 -j 56 -N4 "$image") == " 41 52 4d 64" ]]; then
		cp "$image" vmlinux
		return
	fi
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$image")
	dd if="$image" of=payload iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
	zstd -qdc payload >vmlinux 2>/dev/null || xz -dc payload >vmlinux
	rm payload
}

# Keeps the modules that have to do with storage, decompressed.
keep_storage_modules()
{
	local from=lib/modules/$1/kernel

	find "$from" -regextype egrep -regex ".*/kernel/($NOT_STORAGE)" -prune -exec rm -r {} +
	find "$from" -name '*.ko.xz' -print0 | xargs -0r -n64 -P"$(nproc)" xz -d
	ln -sfn "$PWD/build" "lib/modules/$1/build"
	depmod -b . "$1"
}

get_image()
{
	local release image
	release=$(<release)
	image=linux-image-$release

	# shellcheck disable=SC2046
	apt_get "$image" $(apt_depends "$image" '^linux-(binary|modules|base)-[0-9]')
	apt_unpack image
	mkdir lib
	mv "$(find image -type d -path '*/lib/modules')" lib/
	extract_vmlinux "$(find image lib -type f -name 'vmlinuz*' | head -n1)"
	keep_storage_modules "$release"
	rm -r image
}

get_debian_kernel()
{
	local meta

	say "downloading Debian's $1 kernel"
	case $1 in
	6.12-arm64)
		apt_open arm64,amd64 bookworm bookworm-security
		get_headers linux-headers-6.12-arm64
		;;
	5.10)
		apt_open amd64 bullseye bullseye-security
		get_headers linux-headers-amd64
		get_compiler
		;;
	6.*)
		apt_open amd64 bookworm bookworm-security
		meta=linux-headers-$1-amd64
		get_headers "${meta/-6.1-/-}"
		;;
	latest)
		apt_open amd64 trixie trixie-backports
		APT+=(-t trixie-backports)
		get_headers linux-headers-amd64
		get_compiler
		;;
	esac
	get_image
	rm -r apt
}

# get_linux_source VERSION
get_linux_source()
{
	say "downloading the source of Debian's Linux $1"
	apt_open amd64 bookworm bookworm-security
	apt_get "linux-source-$1"
	apt_unpack root
	mv "root/usr/src/linux-source-$1.tar.xz" linux.tar.xz
	rm -r apt root
}

# unpack_linux VERSION TAR-ARGUMENT...
unpack_linux()
{
	local folder

	folder=$(cached "linux-source-$1" get_linux_source "$1")
	tar -xf "$folder/linux.tar.xz" "${@:2}"
}
