# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

TABLE=tests/fixtures/dperf-1991-table2.csv

dperf-probe fit --json $TABLE >"$T/1991.json"
check_json "$T/1991.json" \
	"1991: slope" '.slope | near(2.46406; 0; 0.000005)' \
	"1991: intercept" '.intercept | near(118977.7; 0; 0.05)' \
	"1991: r2" '.r2 | near(0.7378; 0; 0.00005)' \
	"1991: samples" '.samples | equals(60)'

dperf-probe fit --json tests/fixtures/esser-1996.csv >"$T/1996.json"
check_json "$T/1996.json" \
	"Esser: fixed" '.intercept | near(177.27; 0; 0.005)' \
	"Esser: per page" '.slope | near(5.32; 0; 0.005)'

check_status "text" 0 dperf-probe fit $TABLE --x cpu_ms --y disk_ms
check_match "the text has the published digits" "$OUT" 'slope +2\.46406.*intercept +118977\.7'

{ printf '\xef\xbb\xbfTable 2;;\r\n\r\n' && sed 's/,/;/g; 1!s/$/,0/; s/$/\r/' $TABLE; } |
	dperf-probe fit --json - >"$T/saved.json"
check "a spreadsheet's copy, piped in, gives the same" cmp "$T/1991.json" "$T/saved.json"

check_status "an unknown column" 2 dperf-probe fit $TABLE --x speed
check_match "the known ones are listed" "$ERR" 'cpu_ms, disk_ms'
check_status "two CSV files" 2 dperf-probe fit $TABLE $TABLE
check_status "a missing file" 1 dperf-probe fit "$T/none"
check_status "a folder" 1 dperf-probe fit "$T"
check_status "an endless file" 1 dperf-probe fit /dev/zero
check_match "the limit is stated" "$ERR" '16 MiB'

printf 'x,y\n1,2\n2,\033[2J\n3,4\n' >"$T/hostile.csv"
check_status "a cell that is no number" 1 dperf-probe fit "$T/hostile.csv"
check_match "it is quoted harmlessly" "$ERR" "line 3: '.x1b\[2J'"
finish
