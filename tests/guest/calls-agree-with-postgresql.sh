# SPDX-License-Identifier: GPL-2.0-only
# guest: --clock icount
# tags: slow every-kernel alone
# make: build/postgresql/bin
# timeout: 1800
# The server was started before the capture, and counts and times its own syncs of the WAL.
source tests/lib/calls.sh

BIN=$(realpath build/postgresql/bin)
export PGHOST=$T/socket PGUSER=postgres PGDATABASE=postgres LC_ALL=C

# The server refuses to run as root.
as_nobody()
{
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# let_in FOLDER: anybody may reach it, in this guest.
let_in()
{
	[[ ! $1 ]] || { must chmod o+x "$1" && let_in "${1%/*}"; }
}

clients_have_gone()
{
	[[ $("$BIN/psql" -Atc "select count(*) from pg_stat_activity where backend_type = 'client backend'") == 1 ]]
}

load_dperf
load_knowncost size_mb=256 write_cache=1 device_ns=0
mount_fresh ext4 $D "$M"
let_in "$BIN"
let_in "$M"
let_in "$PWD"
must install -d -o 65534 -m 700 "$M/data" "$PGHOST"
must as_nobody "$BIN/initdb" -D "$M/data" -U postgres --no-sync --wal-segsize=1 >/dev/null
as_nobody "$BIN/postgres" -D "$M/data" -k "$PGHOST" -c listen_addresses= -c track_wal_io_timing=on \
	-c jit=off -c autovacuum=off -c shared_buffers=32MB -c dynamic_shared_memory_type=mmap &>"$T/log" &
SERVER=$!
wait_for /run/busybox grep -qE "ready to accept|FATAL" "$T/log"
must "$BIN/pgbench" -q -i -I dtp &>"$T/init"
must "$BIN/psql" -qc "insert into pgbench_branches values (1, 0)" \
	-c "insert into pgbench_tellers select generate_series(1, 10), 1, 0" \
	-c "insert into pgbench_accounts select generate_series(1, 1000), 1, 0" -c checkpoint
must "$BIN/psql" -qc "select pg_stat_reset_shared('wal')" >/dev/null

must touch "$M/locked"
knowncost_set device_ns=4000000
dperf-probe trace --calls --by file,syscall --json -d "$M" >"$T/trace.json" 2>"$T/trace.log" &
TRACE=$!
wait_for grep -qs tracing "$T/trace.log"
must "$BIN/pgbench" -n -c 4 -t 50 >"$T/pgbench"
# A backend hands in its statistics as it exits.
wait_for clients_have_gone
# This process has had nothing to do with the disk when it first waits for it.
must lab-calls behind-lock "$M/locked" 3 3>"$T/own.json"
kill -INT $TRACE
must wait $TRACE
knowncost_set device_ns=0
read -r syncs ms < <("$BIN/psql" -At -F ' ' -c "select wal_sync, wal_sync_time from pg_stat_wal")

WAL='[.groups[] | select(.key.syscall == "fdatasync" and (.key.file // "" | test("/pg_wal/[0-9A-F]+$"))).call.total]'
note "PostgreSQL: $syncs syncs, $ms ms; dperf: $(jq -c "$WAL | map({count, sum_ns})" "$T/trace.json")"
check "the server has synced" test "$syncs" -ge 50
check_json "$T/trace.json" \
	"nothing is lost" '.capture.lost_events | equals(0)' \
	"the count of the WAL's syncs is the server's" "$WAL | map(.count) | add | near($syncs; 5)" \
	"timed: so is their time" "$WAL | map(.sum_ns) | add | near($ms * 1e6; 5)" \
	"a stranger's first wait is a call too" "$(call fchmod).total.count | equals(3)" \
	"without a command there is no account" '.program | equals(null)'
must as_nobody "$BIN/pg_ctl" -s -D "$M/data" stop
wait $SERVER
must umount "$M"
finish
