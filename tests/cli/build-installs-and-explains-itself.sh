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

must mkdir "$T/old"
must cp kmod/Kbuild "$T/old/"
check_status "an old kernel stops the build" 2 \
	make -C build/lab/6.12/kernel/build M="$T/old" VERSION=5 PATCHLEVEL=15 modules
check_match "with the reason" "$ERR" "needs Linux 6.1 or later, not 5.15"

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
