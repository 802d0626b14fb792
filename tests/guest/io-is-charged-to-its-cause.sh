# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk virtio:size=512M
# tags: slow every-kernel
# timeout: 900
source tests/lib/cases.sh

CGROUP=$T/cgroup M=$T/mount BYTES=$((8 << 20))
HOSTILE=$(printf '<b>"=1,\e[2J')

# in_cgroup NAME COMMAND...
in_cgroup()
{
	(echo $BASHPID >"$CGROUP/$1/cgroup.procs" && exec "${@:2}")
}

# The writer's pages are written back by a kernel worker, after its file has been renamed.
workload()
{
	in_cgroup "$1-bulk" dd if=/dev/zero "of=$M/first" bs=64k count=$((BYTES >> 16)) status=none &
	for _ in {1..20}; do
		echo "insert into t values (randomblob(3000));"
	done | in_cgroup "$1-db" sqlite3 "$M/test.db"
	wait
	mv "$M/first" "$M/$HOSTILE"
	sync -f "$M"
}

io_stat_bytes()
{
	awk '{ for (i = 2; i <= NF; i++) if (sub(/^[rw]bytes=/, "", $i)) sum += $i } END { print sum }' \
		"$CGROUP/$1/io.stat"
}

export -f in_cgroup workload
export CGROUP M BYTES HOSTILE
load_dperf
must mkdir "$CGROUP"
must mount -t cgroup2 none "$CGROUP"
write_to "$CGROUP/cgroup.subtree_control" "+io +memory"
for type in ext4 xfs btrfs; do
	mount_fresh $type /dev/lab/virtio "$M"
	must sqlite3 "$M/test.db" "create table t (x);"
	must sync -f "$M"
	must mkdir "$CGROUP/$type"-{db,bulk}
	probe_case $type trace --calls --by cgroup -d "$M" -- bash -c "workload $type"
	for group in db bulk; do
		expect "$group's bytes are io.stat's" \
			".groups[] | select(.key.cgroup == \"/$type-$group\").request_bytes
			 | near($(io_stat_bytes "$type-$group"); 2)"
	done
	for dimension in file cause; do
		must probe_json "$T/by.json" report --by $dimension "$CAPTURE"
		case_add $dimension "$(jq -c '[.groups[] | {key, requests, request_bytes}]' "$T/by.json")"
	done
	case_add name "$(jq -n --arg name "$M/$HOSTILE" '$name')"
	# shellcheck disable=SC2016
	expect "the writer's file gets its bytes, under either name" \
		'.name as $name | [.file[] | select(.key.file | . == $name or . == "'"$M"'/first").request_bytes]
		 | add | equals('$BYTES')' \
		"and they are the writer's doing" \
		".cause[] | select(.key.cause.comm == \"dd\").request_bytes | between($BYTES; 1.1 * $BYTES)" \
		"nearly every request has an application as its cause" \
		'([.cause[] | select(.key.cause).requests] | add) / .requests | between(0.95; 1)' \
		"nothing is lost" '.capture.lost_events | equals(0)'
	must umount "$M"
done

dperf-probe watch /dev/lab/virtio --by cgroup --interval 0.2 --prometheus "$T/metrics" >/dev/null &
wait_for test -e "$T/metrics"
must in_cgroup ext4-db lab-reads -n 25 /dev/lab/virtio >/dev/null
kill -INT $!
wait $!
check_match "watch has the cgroup as a label" "$(<"$T/metrics")" 'requests_total\{[^}]*cgroup="/ext4-db"[^}]*\} 25'
must rmdir "$CGROUP"/*-{db,bulk}
write_to "$CGROUP/cgroup.subtree_control" "-io -memory"
must umount "$CGROUP"
finish_cases
