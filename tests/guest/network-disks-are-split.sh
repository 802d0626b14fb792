# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: alone
# Both ends are on the guest's loopback, and the far one serves the test driver. That spends 300 µs
# of CPU time on each request, which for the near end is time in the device.
source tests/lib/cases.sh

CONFIG=/sys/kernel/config

has_size()
{
	[[ -e /sys/block/$1/size ]] && (($(<"/sys/block/$1/size")))
}

trace_remote()
{
	local depth

	wait_for has_size "$2"
	wait_for eval ": </dev/$2" 2>/dev/null
	for depth in 1 4; do
		knowncost_reset
		probe_case "$1 at depth $depth" trace -d "$2" -- lab-reads -d $depth -n 60 "/dev/$2"
		case_log
		expect "counts agree" '.capture.requests | equals(60)' \
			"the far end had them all" '[.log[] | .logged, .found] | equals([60, 60])' \
			"timed: device is what the far end took" \
			'.log[].took_ns as $far | stage("device").mean_ns | near($far; 10)' \
			"timed: little is unattributed" 'share("unattributed") | between(0; 0.05)' \
			"timed: the far end's CPU time is not the driver's" \
			'own_cpu | between(5000; 150000)' \
			"the driver's thread is" 'stage("worker").sum_ns + stage("irq").sum_ns | positive'
	done
}

start_nvme_tcp()
{
	local subsystem=$CONFIG/nvmet/subsystems/far port=$CONFIG/nvmet/ports/1

	must modprobe -a nvmet-tcp nvme-tcp
	must mkdir "$subsystem" "$subsystem/namespaces/1" $port
	write_to "$subsystem/attr_allow_any_host" 1
	write_to "$subsystem/namespaces/1/device_path" /dev/knowncost0
	write_to "$subsystem/namespaces/1/enable" 1
	write_to $port/addr_trtype tcp
	write_to $port/addr_adrfam ipv4
	write_to $port/addr_traddr 127.0.0.1
	write_to $port/addr_trsvcid 4420
	must ln -s "$subsystem" $port/subsystems
	write_to /dev/nvme-fabrics transport=tcp,traddr=127.0.0.1,trsvcid=4420,nqn=far
}

stop_nvme_tcp()
{
	write_to /sys/class/nvme/nvme0/delete_controller 1
	write_to $CONFIG/nvmet/subsystems/far/namespaces/1/enable 0
}

start_iscsi()
{
	local name=iqn.2003-01.invalid.lab:far store=$CONFIG/target/core/iblock_0/far
	local group=$CONFIG/target/iscsi/$name/tpgt_1

	must modprobe -a target_core_iblock iscsi_target_mod iscsi_tcp sd_mod
	must mkdir -p $store "$group/lun/lun_0" "$group/np/127.0.0.1:3260"
	write_to $store/control udev_path=/dev/knowncost0
	write_to $store/enable 1
	must ln -s $store "$group/lun/lun_0/far"
	write_to "$group/attrib/authentication" 0
	write_to "$group/attrib/generate_node_acls" 1
	write_to "$group/enable" 1
	must iscsistart -i iqn.2003-01.invalid.lab:near -t $name -g 1 -a 127.0.0.1 >/dev/null
}

load_dperf
load_knowncost memory_backed=0 depth=8 submit_after_ns=300000 device_ns=3000000
queue_set /dev/knowncost0 scheduler none
must /run/busybox ip link set lo up
must modprobe configfs
[[ -d $CONFIG/nvmet ]] || must mount -t configfs none $CONFIG

start_nvme_tcp
trace_remote nvme-tcp nvme0n1
stop_nvme_tcp

# Server and client are one program, joined by a Unix socket. The work item that receives the
# replies began before the capture.
must modprobe nbd nbds_max=1 max_part=0
must qemu-nbd --format raw --cache none --aio native --read-only --socket "$T/socket" \
	--connect /dev/nbd0 /dev/knowncost0
trace_remote nbd nbd0
must qemu-nbd --disconnect /dev/nbd0 >/dev/null

start_iscsi
trace_remote iSCSI sda
finish_cases
