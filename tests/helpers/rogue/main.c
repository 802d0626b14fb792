// SPDX-License-Identifier: GPL-2.0-only
/* Usage, in the lab: rogue MODE DISK ROUNDS. It exits with 0 if dperf.ko behaved. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "client.h"
#include "uapi/event.h"

#define SMALL_RING	(4U << 10)
#define LARGE_RING	(1U << 20)
#define BLOCK_BYTES	4096
#define PAUSE_READS	16

static void disk_read(const struct client *client, unsigned int blocks)
{
	static char block[BLOCK_BYTES] __attribute__((__aligned__(BLOCK_BYTES)));

	while (blocks--)
		expect(pread(client->disk, block, sizeof(block), 0) == sizeof(block));
}

static u64 bytes_written(const struct client *client)
{
	u64 sum = 0;

	for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
		sum += __atomic_load_n(&client->rings[cpu]->head, __ATOMIC_ACQUIRE);
	return sum;
}

/* Both levels of detail, both ways to end, and rings that do and do not overflow. */
static void cycle(struct client *client, u64 rounds)
{
	for (u64 round = 0; round < rounds; round++) {
		client_open(client);
		expect(!client_start(client, round % 3 ? LARGE_RING : SMALL_RING,
				     round % 2 ? 0 : DPERF_F_FULL));
		expect(!client_command(client, DPERF_CMD_ENROL));
		disk_read(client, 2);
		expect(bytes_written(client));
		if (round % 4 < 2)
			expect(!client_command(client, DPERF_CMD_STOP));
		client_close(client);
	}
}

/* It ends paused, and a request in flight may still leave an event. */
static void pause_and_resume(struct client *client, u64 rounds)
{
	client_open(client);
	expect(!client_start(client, LARGE_RING, DPERF_F_FULL));
	for (u64 round = 0; round < rounds; round++) {
		u64 written = bytes_written(client);

		for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
			client->rings[cpu]->tail = client->rings[cpu]->head;
		expect(!client_command(client, DPERF_CMD_RESUME));
		disk_read(client, PAUSE_READS);
		expect(!client_command(client, DPERF_CMD_PAUSE));
		expect(bytes_written(client) - written > PAUSE_READS * sizeof(struct dperf_ev_issue));
		written = bytes_written(client);
		disk_read(client, PAUSE_READS);
		expect(bytes_written(client) - written < PAUSE_READS * sizeof(struct dperf_ev_bare));
	}
	client_close(client);
}

static void stall(struct client *client, u64 rounds)
{
	client_open(client);
	expect(!client_start(client, SMALL_RING, DPERF_F_FULL));
	for (u64 round = 0; round < rounds; round++) {
		u64 lost = client->lost, written = bytes_written(client);

		for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
			client->rings[cpu]->tail = client->rings[cpu]->head;
		disk_read(client, client->cpus * SMALL_RING / 32);
		expect(!client_command(client, DPERF_CMD_STATS));
		expect(client->lost > lost && bytes_written(client) > written);
		for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
			expect(client->rings[cpu]->head - client->rings[cpu]->tail <= SMALL_RING);
	}
	client_close(client);
}

static void scribble(struct client *client, u64 rounds)
{
	size_t words = (getpagesize() + SMALL_RING) / sizeof(u64);

	client_open(client);
	expect(!client_start(client, SMALL_RING, DPERF_F_FULL));
	for (u64 round = 0; round < rounds; round++) {
		for (unsigned int cpu = 0; cpu < client->cpus; cpu++) {
			struct dperf_ring_page *page = client->rings[cpu];
			const u64 tails[] = {
				page->head, page->head + random() % 64, page->head - random() % 64,
				page->head - SMALL_RING + random() % 64 - 32, -random(), 0,
			};

			for (size_t i = 0; round % 16 == 15 && i < words; i++)
				((u64 *)page)[i] = (u64)random() << 33 ^ random();
			page->tail = tails[random() % ARRAY_SIZE(tails)];
		}
		disk_read(client, 2);
	}
	expect(!client_command(client, DPERF_CMD_STATS) && client->lost);
	client_close(client);
}

/* Starts along with a rival, and holds on until that has had its answer too. */
static int winners(struct client *client, int rival)
{
	char own, other;
	int err;

	client_open(client);
	expect(write(rival, "", 1) == 1 && read(rival, &other, 1) == 1);
	err = client_start(client, LARGE_RING, DPERF_F_FULL);
	expect(!err || (err == -EBUSY && client->explained));
	own = !err;
	expect(write(rival, &own, 1) == 1 && read(rival, &other, 1) == 1);
	client_close(client);
	return own + other;
}

static void race(struct client *client, u64 rounds)
{
	int pair[2], status;
	pid_t child;

	expect(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	child = fork();
	expect(child >= 0);
	close(pair[!child]);
	client_connect(client);
	while (rounds--)
		expect(winners(client, pair[!!child]) == 1);
	expect(!child || (wait(&status) == child && !status));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct client *client, u64 rounds);
	} modes[] = {
		{ "cycle", cycle },
		{ "pause", pause_and_resume },
		{ "stall", stall },
		{ "scribble", scribble },
		{ "race", race },
		{ "malformed", requests_malformed },
		{ "unprivileged", requests_unprivileged },
	};
	struct client client = {};

	if (argc != 4 || access("/run/lab/settings", F_OK))
		errx(2, "usage, in the lab alone: rogue MODE DISK ROUNDS");
	client.disk = open(argv[2], O_RDONLY | O_DIRECT | O_CLOEXEC);
	if (client.disk < 0)
		err(1, "%s", argv[2]);
	client_connect(&client);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(&client, strtoull(argv[3], NULL, 10));
			return 0;
		}
	}
	errx(2, "no mode '%s'", argv[1]);
}
