# SPDX-License-Identifier: GPL-2.0-only
source tests/lib/ktap.sh

# refused STATUS REGEX COMMAND ARGUMENT...
refused()
{
	local name="${*:3}"

	check_status "${name:0:60}" "$1" dperf-probe "$3" --detail none "${@:4}"
	check_match "says $2" "$ERR" "$2"
}

cd "$T" || exit
echo precious >file
ln -s file link

refused 2 "between 4KiB and 1GiB" run --ring-size 2G
refused 2 "between 1 and 64MiB" run --records 65Mx1
refused 2 "between 1 and 1000000000" run --records 1x0
refused 2 "not SIZExCOUNT" run --records 4k
refused 2 "at most 256 threads" run --records "$(printf '1x1,%.0s' {1..256})1x1"
refused 2 "more than 1000000000 records" run --scale 1000000
refused 2 "more than 0" run --scale 0
refused 2 "limit is 1GiB" run --records "$(printf '64Mx1,%.0s' {1..9})1x1"
refused 2 "between 1 and 10000" run --repeat 10001
refused 2 "longer than 4096" run --label "$(printf '%4097s' x)"
refused 2 "together with --overwrite" run --force
refused 2 "no cache to keep" run --keep-cache
refused 2 "cannot both be" run --log same -o ./same
refused 2 "between 1 and 64MiB" sweep --sizes 4k,128M
refused 2 "between 1 and 1024" sweep --depth 1025
refused 2 "between 1 and 256" sweep --threads 0
refused 2 "at most 64 values" sweep --threads "$(seq -s, 65)"
refused 2 "limit is 1024" sweep --io sync --threads "$(seq -s, 64)" --depth "$(seq -s, 32)"
refused 2 "limit is 1GiB" sweep --io sync --sizes 64M --depth 32
refused 2 "not both" sweep --count 5 --time 1
refused 2 "not one of: text, json" sweep --format xml
refused 2 "unless --overwrite" sweep --op write --io sync file
refused 2 "layers needs --detail full" sweep --layers
refused 2 "needs a disk" trace
refused 1 "No such file" run ./absent
refused 1 "not a folder, a block device or a file" run /dev/null
refused 1 "no room for the test" run --overwrite file
refused 1 "symbolic link" run -o link
refused 1 "symbolic link" run --log link
refused 1 "it is a device" run -o /dev/null
refused 1 "also uses it" run -o file file
refused 1 "also uses it" run --log file link
refused 1 "No such file" run --log absent/log

check_status "a bare word is no target" 2 dperf-probe file
check_equal "no file was changed or made" "$(cat file) $(echo ./*)" "precious ./file ./link"
finish
