# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/guest.sh

load_dperf
load_knowncost size_mb=32 depth=8 write_cache=1
blktrace_start /dev/knowncost0
must probe_json "$T/places.json" sweep --sizes 4k --offset 0%,100% --region 1M \
	--pattern seq,random --count 256 --repeat 1 /dev/knowncost0
blktrace_stop
check_equal "only the first and the last MiB are read, and all of both" \
	"$(awk '$1 == "D" && !seen[$4]++ { n[int($4 / 2048)]++ }
		END { print length(n), n[0], n[31] }' "$T/blktrace/events")" "2 256 256"

# The region is so small that each thread goes round its slice several times.
mount_fresh ext4 /dev/knowncost0 "$T/mnt"
must probe_json "$T/all.json" sweep --sizes 16k --op read,write --pattern seq,random --depth 1,4 \
	--io direct,buffered,sync --threads 1,2 --region 128k --count 24 --repeat 1 "$T/mnt"
check_json "$T/all.json" \
	"every combination is a point" '[.points[] | [.op, .pattern, .io, .depth, .threads]] |
		unique | length | equals(48)' \
	"each gets its count" '.points[].transfers | equals(24)' \
	"a direct transfer is a request, or merges with another thread's" \
	'.points[] | select(.io == "direct" and .depth == 1) |
		.request.total.count + .merges | between(24; 30)' \
	"no lap is read from the cache" '.points[] | select(.op == "read") | .disk_read_share |
		between(0.8; 1)' \
	"writes reach the disk within the measured time" '.points[] | select(.op == "write") |
		.request.total.count | between(3; 1000)' \
	"nothing is unmatched" '.capture.unmatched_requests | equals(0)'
finish
