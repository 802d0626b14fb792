# SPDX-License-Identifier: GPL-2.0-only
# make: build/lab/6.12/kernel/release
# timeout: 600
# Every guest test rests on the lab's telling success from failure.
source tests/lib/ktap.sh

lab()
{
	scripts/lab --no-build --results "$T/results" "$@"
}

# The first guest may have to download QEMU, and says so.
must lab -- true
word=$'it\'s "one"\n$word'
check_status "the command's status comes back" 7 lab -- \
	sh -c 'printf %s "$0"; echo err >&2; echo kept >/results/file; echo lost >>LICENSE; exit 7' "$word"
check_equal "with its output" "$OUT" "$word"
check_equal "and its errors, apart" "$ERR" err
check_equal "the results folder is written through" "$(<"$T/results/file")" kept
check_status "the host's files are not" 1 grep -qx lost LICENSE

check_status "a kernel warning fails a command that succeeded" 125 lab -- \
	sh -c 'echo "<4>WARNING: planted" >/dev/kmsg'
check_match "and is shown" "$ERR" "WARNING: planted"
check_status "so does a guest that goes away" 125 lab -- /run/busybox reboot -nf
check_match "which is called lost" "$ERR" "the guest was lost"
check_status "and one that hangs" 125 lab --timeout 1 -- sleep 1000
check_match "which is called late" "$ERR" "still running after 1 s"

for options in "--disk floppy" "--disk nvme:shared" "--disk sd:size=3G" "--kernel 2.6" \
	"--disk nvme,nvme-multipath" "--iommu on" "--iommu lazy --disk ide"; do
	# shellcheck disable=SC2086
	check_status "$options is refused" 2 lab $options -- true
done
finish
