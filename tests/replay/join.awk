# SPDX-License-Identifier: GPL-2.0-only
# Comes before a program that reads the test driver's log and then dperf's request CSV. For each
# line it sets:
#
#   is_log   whether the line is the log's
#   key      the same for a request's line in both files
#   sector   the request's, and zone: the number of the disk's 32 MiB in which that lies

BEGIN { ZONE_SECTORS = 65536 }

function max(a, b) { return a > b ? a : b }
function field(name) { return name in column ? $column[name] + 0 : 0 }

FNR == 1 {
	is_log = NR == 1
	split("", column)
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

{
	sector = field("sector")
	zone = int(sector / ZONE_SECTORS)
	key = sector SUBSEP (times_seen[is_log, sector]++)
}
