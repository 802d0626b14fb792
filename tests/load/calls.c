// SPDX-License-Identifier: GPL-2.0-only
/*
 * lab-calls WORKLOAD PATH COUNT, or lab-calls time COMMAND...
 *
 * Programs that time their own calls. Each writes JSON to descriptor 3, with a count and a sum for
 * each kind of call, and the same again for the calls that took over half a millisecond.
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RESULT_FD	3
#define BLOCK		4096
#define SLOW_NS		500000
#define MAX_KINDS	8

static struct kind {
	const char *name;
	long count, sum_ns, slow_count, slow_ns;
} kinds[MAX_KINDS];

static char buffer[1 << 20] __attribute__((aligned(BLOCK)));
static const char *path;
static long count;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long must(const char *what, long result)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void note(const char *name, long ns)
{
	struct kind *kind = kinds;

	while (kind->name && strcmp(kind->name, name))
		kind++;
	kind->name = name;
	kind->count++;
	kind->sum_ns += ns;
	kind->slow_count += ns > SLOW_NS;
	kind->slow_ns += ns > SLOW_NS ? ns : 0;
}

#define TIMED(name, call)				\
({							\
	long __start = now(), __result = (call);	\
							\
	note(name, now() - __start);			\
	must(name, __result);				\
})

static int open_path(int flags)
{
	return must(path, open(path, flags, 0600));
}

/* ext4 starts to write a truncated file as it is closed, and truncating again waits for that. */
static void rewrite(void)
{
	while (count--) {
		int fd = TIMED("openat", open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));

		TIMED("write", write(fd, buffer, sizeof(buffer)));
		TIMED("close", close(fd));
	}
}

static void send_file(void)
{
	int fd = open_path(O_RDONLY), pair[2];

	must("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	while (count--) {
		off_t offset = count * 16 * BLOCK;

		TIMED("sendfile", sendfile(pair[0], fd, &offset, BLOCK));
		must("read", read(pair[1], buffer, BLOCK));
	}
}

/* On a disk with stable writes, a store waits while its page is being written. */
static void store(void)
{
	int fd = open_path(O_RDWR);
	char *map = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		err(1, "mmap");
	map[0] = 1;
	while (count--) {
		must("sync_file_range", sync_file_range(fd, 0, BLOCK, SYNC_FILE_RANGE_WRITE));
		TIMED("fault", __atomic_exchange_n(map, 1, __ATOMIC_SEQ_CST));
	}
}

static void synced_writes(void)
{
	int fd = open_path(O_WRONLY | O_CREAT | O_DSYNC);

	while (count--)
		TIMED("write", write(fd, buffer, BLOCK));
}

static void cached_reads(void)
{
	int fd = open_path(O_RDONLY);

	while (count--)
		TIMED("pread64", pread(fd, buffer, BLOCK, 0));
}

static void reap(struct io_uring *ring, const char *name, long start)
{
	struct io_uring_cqe *cqe;

	if (io_uring_wait_cqe(ring, &cqe) || cqe->res < 0)
		errx(1, "%s has failed", name);
	note(name, now() - start);
	io_uring_cqe_seen(ring, cqe);
}

static void linked_writes(int open_flags, unsigned int sqe_flags)
{
	int fd = open_path(O_WRONLY | open_flags);
	struct io_uring ring;

	if (io_uring_queue_init(2, &ring, 0) || io_uring_register_files(&ring, &fd, 1))
		errx(1, "cannot set up io_uring");
	fd = sqe_flags & IOSQE_FIXED_FILE ? 0 : fd;
	while (count--) {
		struct io_uring_sqe *first = io_uring_get_sqe(&ring), *second = io_uring_get_sqe(&ring);
		long start = now();

		io_uring_prep_write(first, fd, buffer, BLOCK, count * BLOCK);
		first->flags = sqe_flags | IOSQE_IO_LINK;
		io_uring_prep_fsync(second, fd, IORING_FSYNC_DATASYNC);
		second->flags = sqe_flags;
		io_uring_submit(&ring);
		reap(&ring, "io_uring_write", start);
		reap(&ring, "io_uring_fsync", start);
	}
}

static void link_buffered(void)
{
	linked_writes(0, 0);
}

static void link_direct(void)
{
	linked_writes(O_DIRECT, 0);
}

static void link_registered(void)
{
	linked_writes(O_DIRECT, IOSQE_FIXED_FILE);
}

static void uring_statx(void)
{
	struct io_uring ring;
	struct statx status;
	long start;

	if (io_uring_queue_init(1, &ring, 0))
		errx(1, "cannot set up io_uring");
	io_uring_prep_statx(io_uring_get_sqe(&ring), AT_FDCWD, path, 0, STATX_SIZE, &status);
	start = now();
	io_uring_submit(&ring);
	reap(&ring, "io_uring_statx", start);
}

static void aio_run(aio_context_t context, const char *name, struct iocb *request)
{
	struct io_event event;
	long start = now();

	must("io_submit", syscall(SYS_io_submit, context, 1, &request));
	must("io_getevents", syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
	note(name, now() - start);
}

static void aio_writes(void)
{
	int fd = open_path(O_WRONLY | O_DIRECT);
	aio_context_t context = 0;

	must("io_setup", syscall(SYS_io_setup, 1, &context));
	while (count--) {
		aio_run(context, "aio_write", &(struct iocb) {
			.aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = fd,
			.aio_buf = (unsigned long)buffer, .aio_nbytes = BLOCK,
		});
		aio_run(context, "aio_fsync", &(struct iocb) {
			.aio_lio_opcode = IOCB_CMD_FDSYNC, .aio_fildes = fd,
		});
	}
}

/* A write of the child's holds the file's lock while it waits for the disk, and fchmod() needs it. */
static void behind_lock(void)
{
	int fd = open_path(O_WRONLY | O_DIRECT | O_APPEND);

	while (count--) {
		if (!must("fork", fork()))
			_exit(write(fd, buffer, BLOCK) == BLOCK ? 0 : 1);
		usleep(2000);
		TIMED("fchmod", fchmod(fd, 0600));
		wait(NULL);
	}
}

static void nap(void)
{
	synced_writes();
	TIMED("clock_nanosleep", usleep(200000));
}

#ifdef __x86_64__
static long call_as_i386(long number, long first, long second, long third)
{
	long result;

	asm volatile ("int $0x80" : "=a" (result) : "a" (number), "b" (first), "c" (second), "d" (third)
		      : "memory", "r8", "r9", "r10", "r11");
	return result;
}

/* A static program's data lies within reach of 32 bits. */
static void i386(void)
{
	enum { I386_READ = 3, I386_OPEN = 5 };
	long fd;

	strncpy(buffer, path, BLOCK);
	fd = TIMED("open", call_as_i386(I386_OPEN, (long)buffer, O_RDONLY, 0));
	while (count--)
		TIMED("read", call_as_i386(I386_READ, fd, (long)buffer, 1));
}
#endif

struct schedstat {
	long running_ns, runnable_ns;
};

static struct schedstat schedstat_of(pid_t pid)
{
	struct schedstat times;
	FILE *file;

	sprintf(buffer, "/proc/%d/schedstat", pid);
	file = fopen(buffer, "r");
	if (!file || fscanf(file, "%ld %ld", &times.running_ns, &times.runnable_ns) != 2)
		err(1, "%s", buffer);
	fclose(file);
	return times;
}

/* The scheduler's account of a command, and of this process when it was not waiting for that. */
static int time_command(char **command)
{
	long start = now(), elapsed_ns;
	pid_t pid = must("fork", fork());
	struct schedstat child, own;
	siginfo_t info;

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		must(command[0], execvp(command[0], command));
	}
	must("waitid", waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
	elapsed_ns = now() - start;
	child = schedstat_of(pid);
	own = schedstat_of(getpid());
	dprintf(RESULT_FD, "{\"elapsed_ns\": %ld, \"running_ns\": %ld, \"slept_ns\": %ld}\n",
		elapsed_ns + own.running_ns + own.runnable_ns, child.running_ns + own.running_ns,
		elapsed_ns - child.running_ns - child.runnable_ns);
	return info.si_status;
}

static void print_kinds(void)
{
	for (const struct kind *kind = kinds; kind->name; kind++)
		dprintf(RESULT_FD,
			"%c\"%s\": {\"count\": %ld, \"sum_ns\": %ld, \"slow_count\": %ld, \"slow_ns\": %ld}",
			kind == kinds ? '{' : ',', kind->name, kind->count, kind->sum_ns,
			kind->slow_count, kind->slow_ns);
	dprintf(RESULT_FD, "}\n");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} workloads[] = {
		{ "rewrite", rewrite },
		{ "sendfile", send_file },
		{ "store", store },
		{ "synced-writes", synced_writes },
		{ "cached-reads", cached_reads },
		{ "link-buffered", link_buffered },
		{ "link-direct", link_direct },
		{ "link-registered", link_registered },
		{ "uring-statx", uring_statx },
		{ "aio", aio_writes },
		{ "behind-lock", behind_lock },
		{ "nap", nap },
#ifdef __x86_64__
		{ "i386", i386 },
#endif
	};

	if (argc > 2 && !strcmp(argv[1], "time"))
		return time_command(argv + 2);
	for (size_t i = 0; argc == 4 && i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (strcmp(argv[1], workloads[i].name))
			continue;
		path = argv[2];
		count = atol(argv[3]);
		memset(buffer, 1, sizeof(buffer));
		workloads[i].run();
		print_kinds();
		return 0;
	}
	errx(2, "usage: lab-calls WORKLOAD PATH COUNT, or lab-calls time COMMAND...");
}
