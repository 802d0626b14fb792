# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: the examples of the manual and the demo. Each argument names a function below, which
# leaves its captures in /results, with a text file for each command that it shows.

COSTS=(submit_after_ns=50000 page_ns=2000 device_ns=200000 irq_ns=40000)

# show NAME COMMAND: the command and what it prints go to NAME.txt.
show()
{
	printf '$ %s\n\n' "$2" >"/results/$1.txt"
	eval "$2" >>"/results/$1.txt"
}

load_test_driver()
{
	! mountpoint -q /mnt/data || umount /mnt/data
	[[ ! -e /sys/module/knowncost ]] || rmmod knowncost
	insmod /run/lab/knowncost.ko "$@"
}

mount_ext4()
{
	mkdir -p /mnt/data
	mkfs.ext4 -q -F -E nodiscard,lazy_journal_init=1 "$1"
	mount -o noinit_itable "$1" /mnt/data
	sync
}

# stall WHERE NS REQUEST: the test driver stalls once, in that request from now.
stall()
{
	local parameters=/sys/module/knowncost/parameters

	echo "$1" >$parameters/stall_in
	echo "$2" >$parameters/stall_ns
	echo "$3" >$parameters/stall_at
}

example_run()
{
	load_test_driver "${COSTS[@]}"
	show run "dperf-probe --overwrite --repeat 1 -o run.dperf /dev/knowncost0"
}

example_measure()
{
	local dd="dd if=/dev/zero of=/mnt/data/f bs=64k count=200 oflag=direct status=none"

	load_test_driver "${COSTS[@]}"
	mount_ext4 /dev/knowncost0
	show check "dperf-probe check /mnt/data"
	show sweep "dperf-probe sweep --sizes 4k,32k,128k --count 200 --soak /mnt/data"
	show trace "dperf-probe trace -d /mnt/data -- \\
    $dd"
}

example_scaling()
{
	load_test_driver depth=4 device_ns=500000
	show scaling \
		"dperf-probe sweep --sizes 4k --pattern random --depth 1,2,4,8,16 --count 300 /dev/knowncost0"
}

example_functions()
{
	show functions "dperf-probe sweep --functions --sizes 4k,32k --count 100 /dev/nvme0n1"
}

example_layers()
{
	mount_ext4 /dev/nvme0n1
	show layers "dperf-probe sweep --layers --sizes 4k --count 100 --region 4M /mnt/data"
	umount /mnt/data
}

# Needs four CPUs. One reads at a time, so that the instruction clock stays exact.
example_queues()
{
	load_test_driver "${COSTS[@]}" queues=4 slow_queue=2 slow_ns=100000
	# shellcheck disable=SC2016
	dperf-probe trace -d knowncost0 -o queues.dperf -- bash -c \
		'for cpu in 0 1 2 3; do taskset -c $cpu lab-reads -n 100 /dev/knowncost0; done' \
		>/dev/null
	show queues "dperf-probe report --by queue queues.dperf"
}

example_sqlite()
{
	local row

	load_test_driver write_cache=1 submit_after_ns=5000 device_ns=200000 irq_ns=3000
	mount_ext4 /dev/knowncost0
	for row in {1..100}; do
		echo "insert into orders values ($row, 'an item');"
	done >inserts.sql
	sqlite3 /mnt/data/shop.db 'create table orders (id, item)'
	# The clock leaps while the guest opens a file of the host's. These become the guest's own.
	# shellcheck disable=SC2046
	touch /usr/bin/sqlite3 /etc/{ld.so.cache,nsswitch.conf,passwd} \
		$(ldd /usr/bin/sqlite3 | grep -o '/[^ ]*')
	sqlite3 /mnt/data/shop.db .tables >/dev/null
	show sqlite "dperf-probe trace --calls -d /mnt/data -o slow.dperf -- \\
    sqlite3 /mnt/data/shop.db '.read inserts.sql'"
}

example_held()
{
	local group=/sys/fs/cgroup/backup

	load_test_driver "${COSTS[@]}"
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo "$(</sys/block/knowncost0/dev) riops=100" >$group/io.max
	dperf-probe trace -d knowncost0 -o held.dperf -- \
		bash -c "echo \$\$ >$group/cgroup.procs; lab-reads -n 50 /dev/knowncost0" >/dev/null
	show held "dperf-probe report held.dperf"
}

example_stall()
{
	load_test_driver "${COSTS[@]}"
	stall irq 50000000 100
	dperf-probe --overwrite --repeat 1 --scale 0.03 -o stall.dperf /dev/knowncost0 >/dev/null
	show stall "dperf-probe report stall.dperf"
	show slowest "dperf-probe report --slowest 1 stall.dperf"
}

example_watch()
{
	local reader

	load_test_driver "${COSTS[@]}" device_ns=2000000
	lab-reads -n 1 /dev/knowncost0 >/dev/null
	lab-reads -n 100000 /dev/knowncost0 >/dev/null &
	reader=$!
	{ sleep 1.5 && stall device 30000000 1; } &
	show watch "dperf-probe watch knowncost0 --count 3 --slower-than 10ms"
	kill "$reader"
	wait
}

# Writing a capture to the host would raise interrupts while it is taken.
mkdir /tmp/examples
cd /tmp/examples || exit
for name; do
	"example_$name"
done
find . -name '*.dperf' -exec cp -t /results {} +
