# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For guest tests that install dperf as a user would, where the lab's own copy is out of reach.

source tests/lib/guest.sh

load_knowncost device_ns=100000
mount_fresh ext4 /dev/knowncost0 "$T/disk"
must rm /run/lab/bin/dperf-probe /run/lab/dperf.ko kmod/dperf.ko

# Runs a long step, and shows its output only if it fails.
step()
{
	check_status "$*" 0 "$@" || { note "$OUT" && finish; }
}

check_installed()
{
	check "the module is not loaded yet" test ! -d /sys/module/dperf
	check_status "dperf-probe runs" 0 env -C "$T/disk" dperf-probe -o "$T/run.dperf"
	note "$OUT"
	check "it has loaded the module" test -d /sys/module/dperf
	must probe_json "$T/run.json" report "$T/run.dperf"
	check_json "$T/run.json" \
		"the report has the disk's time" '.request.stages.device.mean_ns >= 90000' \
		"and the driver's" '.driver.cpu_ns_per_request > 0'
	check_equal "--version and modinfo agree" "$(dperf-probe --version)" \
		"dperf-probe $(modinfo -F version dperf)"
	unload dperf
}

check_nothing_is_left()
{
	check_equal "no file is left" "$(cd /run/changes &&
		find . -path ".$TOP" -prune -o -path "*/.cache/dperf" -o \
			-regex '.*/dperf[^/]*' ! -type c -print)" ""
	check_status "the module is unknown again" 1 modinfo dperf
}
