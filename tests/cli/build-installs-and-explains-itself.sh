# SPDX-License-Identifier: GPL-2.0-only
# make: build/lab/6.12/kernel/release
source tests/lib/ktap.sh

unset MAKEFLAGS
root="$T/staging area"

check_status "install honours DESTDIR and PREFIX" 0 \
	make install dkms-install DESTDIR="$root" PREFIX=/opt/dperf
version=$("$root/opt/dperf/bin/dperf-probe" --version)
check "the man page is there" test -s "$root/opt/dperf/share/man/man8/dperf-probe.8"
check "so is the completion" test -s "$root/opt/dperf/share/bash-completion/completions/dperf-probe"
check "the service starts the tool from where it is" \
	grep -q "^ExecStart=/opt/dperf/bin/dperf-probe " "$root/opt/dperf/lib/systemd/system/"*.service
check "DKMS gets the tool's version" \
	grep -qx "PACKAGE_VERSION=\"${version##* }\"" "$root/usr/src/dperf-${version##* }/dkms.conf"
check_status "uninstall works" 0 make uninstall DESTDIR="$root" PREFIX=/opt/dperf
check_equal "and leaves no file" "$(find "$root" ! -type d)" ""

check_status "without headers there is no module" 2 make module KDIR="$T/none"
check_match "and the cure is named" "$ERR" "no kernel headers in .*/none.*KDIR"

# read_kbuild VARIABLE=VALUE...: as kbuild would for Linux 6.12, but for these.
read_kbuild()
{
	make -s -f kmod/Kbuild --eval 'nothing:' CONFIG_MODULES=y CONFIG_64BIT=y CONFIG_TRACEPOINTS=y \
		srctree="$(echo build/lab/6.12/kernel/root/usr/src/*-common)" "$@"
}

check_status "a kernel's number decides nothing" 0 read_kbuild VERSION=4 PATCHLEVEL=18
check_status "a kernel without the features stops the build" 2 read_kbuild srctree="$T"
check_match "with the reason" "$ERR" "needs the block layer and netlink of Linux 5.10"
check_status "so does a 32-bit kernel" 2 read_kbuild CONFIG_64BIT=
check_match "and it is told so" "$ERR" "needs a 64-bit kernel"
check_status "the tool refuses a 32-bit target" 2 make user BUILD="$T/32" CFLAGS=-m32
check_match "in its first words" "$ERR" "^dperf needs a 64-bit target"

# dkms_excludes SYMBOL: the kernels that DKMS is to keep to, where the kernel exports only that.
dkms_excludes()
{
	echo "0x0 $1 vmlinux" >"$T/Module.symvers"
	kernel_source_dir=$T bash -ec 'source scripts/dkms.conf; echo "${BUILD_EXCLUSIVE_KERNEL-all}"'
}

check_equal "DKMS passes over an old block layer" "$(dkms_excludes blk_mq_complete_request)" '^$'
check_equal "and builds for any other" "$(dkms_excludes blk_mq_complete_request_remote)" all

# security_mirror SOURCES: where the lab looks for its kernels, if apt lists those.
security_mirror()
{
	env -u DPERF_MIRROR -u DPERF_SECURITY_MIRROR SOURCES="$1" bash -ec '
		source scripts/lib/apt.sh
		apt-get() { echo "$SOURCES"; }
		mirror_of bookworm-security'
}

check_equal "kernels come from the machine's security archive" \
	"$(security_mirror $'bookworm file:/a/\nbookworm-security file:/b/')" file:/b/
check_equal "or from beside its only mirror" "$(security_mirror 'bookworm file:/a/')" file:/a-security

must mkdir "$T/bin"
for program in dirname awk sort; do
	must ln -s "$(command -v $program)" "$T/bin/"
done
check_status "without apt, set-up stops" 3 env -u DPERF_NO_SETUP PATH="$T/bin" scripts/setup lab
check_match "and lists what is needed" "$ERR" "no apt here.*busybox"
check_status "so it does for a build" 3 env -u DPERF_NO_SETUP PATH="$T/bin" scripts/setup build
check_match "naming each package for dnf" "$ERR" $'dnf install [^\n]*libnl3-devel[^\n]*\n *pacman'
check_match "and for pacman, which lacks one" "$ERR" "pacman -S .* libnl .*calls: libcsv-dev$"
finish
