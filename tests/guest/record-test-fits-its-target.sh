# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/guest.sh

run()
{
	must probe_json "$T/$1.json" run --no-log --repeat 1 "${@:2}"
	echo "${comma-}\"$1\": $(<"$T/$1.json")" >>"$T/all"
	comma=,
}

load_dperf
load_knowncost size_mb=32 sector_size=4096 device_ns=50000
echo '{' >"$T/all"
run large --scale 0.01 --overwrite /dev/knowncost0
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
run folder --scale 0.01 "$T/mnt"
run sync --scale 0.01 --io sync "$T/mnt"
run buffered --io buffered "$T/mnt"
run cached --io buffered --keep-cache "$T/mnt"
must fallocate -l 12M "$T/mnt/reserved"
run unwritten --scale 0.01 "$T/mnt/reserved"
run tmpfs --io buffered "$T"
run remote --scale 0.01 /results
echo '}' >>"$T/all"

# shellcheck disable=SC2016
check_json "$T/all" \
	"large sectors: requests are whole sectors" '.large, .folder |
		.request_sizes[].bytes % 4096 | equals(0)' \
	"and one for each call" '.large | [.request.total.count, .call.total.count] |
		equals([128, 128])' \
	"sync: a thread writes each record by itself, unless a commit has just done so" '.sync |
		([.threads[].records] | add) as $records |
		[.threads[].write.request.total.count] | add | between($records * 0.9; infinite)' \
	"buffered: the flush is a call, and reads come from the disk" '.buffered |
		[.call.total.count, .disk_read_share, .score_1991 > 0] | equals([12805, 1, true])' \
	"memory is not taken for a disk" '.cached, .unwritten, .tmpfs |
		[.disk_read_share, .score_1991, any(.warnings[].message; test("memory"))] |
		equals([0, null, true])' \
	"9p gives call times, and the reason" '.remote |
		[.call.total.count, .request.total,
		 any(.warnings[].message; test("9p.*another machine"))] | equals([128, null, true])'
check_equal "and keeps no file" "$(cd /results && echo .dperf-*)" '.dperf-*'

check_status "a size below the sector is refused" 2 dperf-probe sweep --sizes 512 "$T/mnt"
check_match "with the sector's size" "$ERR" "multiples of 4096 bytes"

load_null_blk
check_status "a disk that loses data fails" 1 dperf-probe run --no-log --scale 0.01 \
	--overwrite /dev/nullb0
check_match "and is named" "$ERR" "nullb0 gave back other data than was written"
finish
