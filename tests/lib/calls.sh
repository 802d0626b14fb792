# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of --calls, whose right values come from the traced program's own clock.
source tests/lib/cases.sh

ROOT=$T/root M=$T/root/mount D=/dev/knowncost0

# calls_case NAME COMMAND...: what lab-calls has measured is the case's "own".
calls_case()
{
	probe_case "$1" trace --calls --by file,syscall -d $D -- "${@:2}" 3>"$T/own.json"
	case_add own "$(<"$T/own.json")"
	expect "nothing is lost" '.capture.lost_events | equals(0)'
}

# call NAME: a filter for that kind of call.
call()
{
	echo "(.syscalls[] | select(.syscall == \"$1\").call)"
}

# expect_own NAME [NS]: dperf has all of the program's calls of this name. The program's clock also
# runs on the way into the kernel and out of it, for up to NS a call.
expect_own()
{
	expect "$1: the count is the program's" \
		".own.$1 as \$own | $(call "$1") | [.total.count, .left_out] | equals([\$own.count, 0])" \
		"timed: $1: so is the time" \
		".own.$1 as \$own | $(call "$1").total.sum_ns | near(\$own.sum_ns; 2; ${2-5000} * \$own.count)"
}

# remount TYPE: leaves nothing of the file system in memory.
remount()
{
	must umount "$M"
	must mount -t "$1" -o noatime $D "$M"
}

# account_case TYPE NAME COMMAND...: runs it cold, on a disk of 5 ms, beside the scheduler's account.
account_case()
{
	remount "$1"
	knowncost_set device_ns=5000000
	calls_case "$1: $2" /run/busybox chroot "$ROOT" /bin/lab-calls time "${@:3}"
	knowncost_set device_ns=0
	note "$(jq -c --argjson own "$(<"$T/own.json")" '{$own, program, calls: .call.total.sum_ns}' \
		"$T/case.json")"
	# shellcheck disable=SC2016
	expect "the parts add up" '.program | .running_ns + .disk_ns + .other_ns == .elapsed_ns' \
		"timed: to the elapsed time, but for lab-calls's wait for the program" \
		'.own as $own | .program | .elapsed_ns - .other.each_other_ns | near($own.elapsed_ns; 2)' \
		"timed: it ran for as long as the scheduler says" \
		'.own as $own | .program.running_ns | near($own.running_ns; 0; $own.elapsed_ns / 50)' \
		"timed: and slept for as long" \
		'.own as $own | .program | .disk_ns + .other.asleep_ns | near($own.slept_ns; 2)' \
		"timed: in the calls" \
		'.own as $own | .call | (.total.sum_ns - .stages.kernel.sum_ns - .stages.runnable.sum_ns -
		 .stages.probe.sum_ns) / $own.slept_ns | between(0.95; infinite)' \
		"which come in the order of their time" \
		'[.syscalls[].call.total.sum_ns] | . == (sort | reverse)' \
		"timed: that was for the disk" '.program.disk_ns / .own.slept_ns | between(0.95; 1.02)'
}

git_commit()
{
	must git -C "$1" init -q
	must git -C "$1" add .
	must git -C "$1" -c user.name=test -c user.email=test@example.org commit -qm test
}

# everyday NAME: sets $COMMAND. The file system holds a tree, and an archive of it.
everyday()
{
	case $1 in
	ls) COMMAND=(ls -lR /mount/tree) ;;
	cp) COMMAND=(cp -r /mount/tree /mount/copy) ;;
	tar) COMMAND=(tar -C /mount -xf /mount/tree.tar) ;;
	rm) COMMAND=(rm -rf /mount/tree) ;;
	git) COMMAND=(git -C /mount/tree status) ;;
	sqlite3) COMMAND=(sqlite3 /mount/test.db "create table t (x);" "insert into t values ("{1..9}");") ;;
	esac
}

# account_prepare PROGRAM...: gives them a root in memory. The guest's own is the host's, and a
# program would sleep for that too.
account_prepare()
{
	local file programs

	must mkdir -p "$ROOT"/{bin,dev,proc} "$T/tree/"{1..12}
	for file in "$T/tree/"{1..12}/{1..8}; do
		echo "$file" >"$file"
	done
	[[ $* != *git* ]] || git_commit "$T/tree"
	must tar -C "$T" -cf "$T/tree.tar" tree
	mapfile -t programs < <(type -P "$@")
	must cp "${programs[@]}" "$(type -P lab-calls)" "$ROOT/bin"
	# shellcheck disable=SC2046
	must cp -L --parents $(ldd "${programs[@]}" | grep -o '/[^ ]*[.]so[^ ]*' | sort -u) "$ROOT"
	must cp -a /dev/null /dev/urandom "$ROOT/dev"
	must mount -t proc none "$ROOT/proc"
}

# account_cases TYPE PROGRAM...: on a new file system, one after the other.
account_cases()
{
	local name

	mount_fresh "$1" $D "$M"
	must cp -a "$T/tree" "$T/tree.tar" "$M"
	for name in "${@:2}"; do
		everyday "$name"
		account_case "$1" "$name" "${COMMAND[@]}"
	done
	must umount "$M"
}
