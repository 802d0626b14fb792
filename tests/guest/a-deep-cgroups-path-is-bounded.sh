# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
source tests/lib/cases.sh

# path_of FIRST LAST: /FIRST/.../LAST, by number.
path_of()
{
	printf '/%d' $(seq "$1" "$2")
}

load_dperf
load_knowncost
must mkdir "$T/cgroup"
must mount -t cgroup2 none "$T/cgroup"
must mkdir -p "$T/cgroup$(path_of 1 100)"
# shellcheck disable=SC2016
probe_case deep trace --by cgroup -d knowncost0 -- bash -c '
	for folder; do
		echo $$ >"$folder/cgroup.procs" && lab-reads -n 5 /dev/knowncost0
	done' - "$T/cgroup$(path_of 1 32)" "$T/cgroup$(path_of 1 100)"
expect "32 folders are named, and of more the last 32" \
	"[.groups[].key.cgroup] | sort | equals([\"/...$(path_of 69 100)\", \"$(path_of 1 32)\"])"
must find "$T/cgroup/1" -depth -type d -delete
finish_cases
