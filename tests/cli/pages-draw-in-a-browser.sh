# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

FIXTURES=tests/fixtures
BROWSER=("${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run
	 --disable-background-networking --disable-component-update --disable-sync
	 --user-data-dir="$T/profile" --enable-logging=stderr)
((EUID)) || BROWSER+=(--no-sandbox)

# draws NAME "SECTION..." ARGUMENT...: leaves what the script drew in $PAGE.
draws()
{
	must dperf-probe "${@:3}" --format html >"$T/page.html" 2>/dev/null
	must "${BROWSER[@]}" --dump-dom "file://$T/page.html" >"$T/dom" 2>"$T/log"
	PAGE=$(sed -n '/<main>/,$p' "$T/dom")

	check_equal "$1: nothing on the console" "$(grep CONSOLE "$T/log")" ""
	check "$1: the script ran to its end" grep -q '<body data-drawn="yes">' "$T/dom"
	check_equal "$1: its sections" "$(grep -oP '<section id="\K[^"]+' <<<"$PAGE" | xargs)" "$2"
	check_equal "$1: no figure is missing" \
		"$(grep -oE '.{0,40}(NaN|undefined|Infinity|[^/]null|="-[0-9.]+" height)' <<<"$PAGE")" ""
	check_equal "$1: no text became markup" "$(grep -c '<b onclick\|=,"<b>' <<<"$PAGE")" 0
	check_equal "$1: it refers to nothing else" \
		"$(grep -cE '(src|href)=|url\(|@import|fetch\(' "$T/page.html")" 0
}

draws run "stages distribution heat-map slowest threads fits groups handlers environment" \
	report $FIXTURES/run.dperf
check_match "run: the timeline has threads, disk and CPU" "$PAGE" \
	'>thread 0<.*>knowncost0<.*>CPU 0 irq<'

draws trace "stages distribution heat-map slowest groups handlers environment" \
	report $FIXTURES/trace.dperf
check_match "trace: the label is there as text" "$PAGE" '&lt;/script&gt;&lt;b onclick=x&gt;'
check_match "trace: the stall is explained" "$PAGE" 'class="cause">It spent (2.9.|3.0.) ms .* in the device'
for kind in distribution heat-map; do
	check_equal "trace: the $kind holds all 50 requests" "$(
		grep -oP "id=\"$kind\".*?</section>" <<<"$PAGE" | grep -oP '\d+(?= took)' |
			awk '{ sum += $1 } END { print sum }')" 50
done

draws sweep "fits points stages distribution heat-map slowest groups handlers environment" \
	report $FIXTURES/sweep-2000.dperf
check_equal "sweep: a dot for each size and cost" "$(grep -o '<circle' <<<"$PAGE" | wc -l)" 9

draws compare "driver points differences fits metrics stages distribution" \
	compare $FIXTURES/sweep-{2000,4000}.dperf
check_match "compare: the cost per page has doubled, and stands out" "$PAGE" \
	'cost per page</b>.{0,250}>(\+9[5-9]\..%|2\.0.x)</b>'

draws "--by" "stages distribution heat-map slowest groups handlers environment" \
	report $FIXTURES/trace.dperf --by cpu,op --where size=16k
check_match "--by: its table comes first" "$PAGE" 'id="groups".{0,250}>CPU<.*>0<.{0,40}>write<.{0,40}>20<'

draws threads "scaling points stages distribution heat-map slowest environment" \
	sweep "$T" --detail none --io buffered --sizes 4k --threads 1,2,4 --region 1M --count 60
check_equal "threads: each chart has a dot for each point" "$(grep -o '<circle[^>]*r="3.5"' <<<"$PAGE" | wc -l)" 9
check_match "threads: the points are named by what differs" "$PAGE" '>1 thread<.*>2 threads<.*>4 threads<'

draws "an empty selection" "stages handlers environment" report $FIXTURES/trace.dperf --op discard
draws "no module" "stages distribution heat-map slowest threads environment" \
	run /dev/shm --detail none --io buffered --scale 0.01 --repeat 1 --no-log
finish
