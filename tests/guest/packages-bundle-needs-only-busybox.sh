# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount --disk virtio
# kernels: 6.12-arm64
# tags: slow
# make: arm64-lab-bundle
# ports: 6.12-arm64
# The board is a root folder with nothing but busybox and the archive of 'make bundle'.
source tests/lib/guest.sh

BOARD=$T/board

on_board()
{
	/run/busybox env -i /run/busybox chroot "$BOARD" /bin/sh -c "$1"
}

must mkdir -p "$BOARD"/{bin,dev,proc,sys,"my files"}
must cp /run/busybox "$BOARD/bin/"
must ln -s busybox "$BOARD/bin/sh"
must cp build/lab/6.12-arm64/dperf-*.tar.gz "$BOARD/bundle.tar.gz"
for folder in dev proc sys; do
	must mount --rbind "/$folder" "$BOARD/$folder"
done

check "busybox unpacks it" on_board 'cd "my files" && tar xzf ../bundle.tar.gz && mv dperf-* dperf'
must ln -s "/my files/dperf/dperf-probe" "$BOARD/bin/"
check_status "the tool starts, and misses its module" 3 on_board 'dperf-probe trace -d vda -- true'
check_match "which it knows where to find" "$ERR" "/my files/dperf/kmod/dperf.ko"
check "the module loads" on_board 'insmod "my files/dperf/kmod/dperf.ko"'

read -r reads _ _ _ writes _ </sys/block/vda/stat
check_status "the record test runs" 0 on_board \
	'dperf-probe --json --no-log --scale 0.05 --repeat 1 --overwrite --force -o run.dperf /dev/vda'
echo "$OUT" >"$T/run.json"
read -r reads_after _ _ _ writes_after _ </sys/block/vda/stat
check_json "$T/run.json" \
	"on arm64" '.environment.architecture | equals("aarch64")' \
	"its requests are those that the kernel counted" \
	".capture | .requests + .trial_requests |
	 equals($((reads_after + writes_after - reads - writes)))" \
	"the driver has a cost" '.request.stages | .submit.mean_ns > 0, .irq.mean_ns > 0'

check_status "trace runs the board's own programs" 0 on_board \
	'dperf-probe trace -d vda -- busybox dd if=/dev/vda of=/dev/null count=10 iflag=direct'
finish
