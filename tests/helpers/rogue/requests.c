// SPDX-License-Identifier: GPL-2.0-only
/* What the module must refuse, and with a reason. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/mman.h>

#include "client.h"

#define RING		(64U << 10)
#define NOBODY		65534
#define NO_SUCH_FD	999

#define refused(answer, code) expect((answer) == -(code) && client->explained)

static int start_with(struct client *client, u32 abi, u32 ring_bytes, u32 flags, int disk)
{
	struct nl_msg *message = message_new_start(client, abi, ring_bytes, flags);

	return client_send(client, message_add_disk(message, disk, NULL));
}

static struct nl_msg *start_new(struct client *client)
{
	return message_new_start(client, DPERF_ABI, RING, 0);
}

static void bad_starts(struct client *client)
{
	static const u32 bad_rings[] = { 0, 8, 3 * RING, 1U << 31, UINT32_MAX };
	struct nl_msg *message = start_new(client);
	int disk = client->disk;

	for (int i = 0; i <= DPERF_MAX_DISKS; i++)
		message_add_disk(message, disk, NULL);
	refused(client_send(client, message), E2BIG);
	refused(client_send(client, start_new(client)), EINVAL);
	refused(client_send(client, message_new(client, DPERF_CMD_START)), EBADF);
	refused(start_with(client, DPERF_ABI + 1, RING, 0, disk), EPROTO);
	refused(start_with(client, DPERF_ABI, RING, ~0U, disk), EINVAL);
	refused(start_with(client, DPERF_ABI, DPERF_MAX_RING_BYTES, 0, disk), ENOMEM);
	for (size_t i = 0; i < ARRAY_SIZE(bad_rings); i++)
		refused(start_with(client, DPERF_ABI, bad_rings[i], 0, disk), EINVAL);

	expect(start_with(client, DPERF_ABI, RING, 0, NO_SUCH_FD) && client->explained);
	expect(start_with(client, DPERF_ABI, RING, 0, client->device) && client->explained);
	expect(client_send(client, message_add_disk(start_new(client), disk, "../none")) &&
	       client->explained);
	/* A good disk, which then has to be let go again. */
	message = message_add_disk(start_new(client), disk, NULL);
	expect(client_send(client, message_add_disk(message, NO_SUCH_FD, NULL)));
}

static bool maps(const struct client *client, size_t size, int flags, off_t offset)
{
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, client->device, offset);

	return ring != MAP_FAILED && !munmap(ring, size);
}

static void bad_order(struct client *client)
{
	size_t page = getpagesize(), size = page + RING;
	struct client second = *client;

	for (u8 command = DPERF_CMD_ENROL; command <= DPERF_CMD_STATS; command++)
		refused(client_command(client, command), ENXIO);
	expect(client_command(client, DPERF_CMD_BUSY + 1) == -EOPNOTSUPP);
	expect(!maps(client, size, MAP_SHARED, 0));

	expect(!client_start(client, RING, DPERF_F_FULL));
	refused(start_with(client, DPERF_ABI, RING, 0, client->disk), EBUSY);
	expect(maps(client, size, MAP_SHARED, 0));
	expect(!maps(client, size, MAP_PRIVATE, 0));
	expect(!maps(client, size + page, MAP_SHARED, 0));
	expect(!maps(client, size, MAP_SHARED, page));
	expect(!maps(client, size, MAP_SHARED, (off_t)client->cpus * size));
	expect(mremap(client->rings[0], size, 2 * size, MREMAP_MAYMOVE) == MAP_FAILED);

	client_open(&second);
	expect(!maps(&second, size, MAP_SHARED, 0));
	expect(!close(second.device));
	expect(!client_command(client, DPERF_CMD_STOP) && !client_command(client, DPERF_CMD_STOP));
	expect(!client_command(client, DPERF_CMD_ENROL));
}

static int count_as(struct client *client, u32 index, int disk)
{
	struct nl_msg *message = message_new(client, DPERF_CMD_COUNT);

	expect(!nla_put_u32(message, DPERF_A_ABI, DPERF_ABI) &&
	       !nla_put_u32(message, DPERF_A_FD, client->device) &&
	       !nla_put_u32(message, DPERF_A_FLAGS, 0) &&
	       !nla_put_u64(message, DPERF_A_SLOW_NS, 0) &&
	       !nla_put_u32(message, DPERF_A_INDEX, index));
	return client_send(client, message_add_disk(message, disk, NULL));
}

/* Every request is slow to these counters, and nobody takes their notices. */
static void bad_counts(struct client *client)
{
	refused(client_command(client, DPERF_CMD_COUNT), EPROTO);
	expect(!client_command(client, DPERF_CMD_NOTICES));
	expect(!client_command(client, DPERF_CMD_BUSY));
	refused(count_as(client, DPERF_MAX_DISKS, client->disk), EINVAL);
	refused(count_as(client, 0, NO_SUCH_FD), ENOTBLK);
	expect(!count_as(client, 0, client->disk) && !count_as(client, 1, client->disk));
	refused(count_as(client, 1, client->disk), EINVAL);
	refused(client_command(client, DPERF_CMD_COUNTS), ENXIO);
	refused(client_command(client, DPERF_CMD_UNCOUNT), ENXIO);
}

/* On the debug kernel it takes minutes to hook every function. */
static void spare_function_tracer(struct nlmsghdr *header)
{
	struct nlattr *flags = nlmsg_find_attr(header, GENL_HDRLEN, DPERF_A_FLAGS);
	const char *kernel = getenv("LAB_KERNEL");

	if (kernel && !strcmp(kernel, "debug") && flags && nla_len(flags) >= (int)sizeof(u32))
		*(u32 *)nla_data(flags) &= ~(DPERF_F_FUNCTIONS | DPERF_F_LAYERS);
}

/* Some of these still make sense, and start a capture. Each must get an answer. */
static void damaged_starts(struct client *client, u64 rounds)
{
	for (u64 round = 0; round < rounds; round++) {
		struct nl_msg *message = message_add_disk(start_new(client), client->disk,
							  round % 2 ? "hidden" : NULL);
		struct nlmsghdr *header = nlmsg_hdr(message);
		u8 *payload = nlmsg_data(header);

		for (long changes = random() % 4 + 1; changes; changes--)
			payload[random() % nlmsg_datalen(header)] = random() % 2 ? random() :
										   random() % 16;
		spare_function_tracer(header);
		if (round % 8 == 0)
			header->nlmsg_len -= random() % nlmsg_datalen(header);
		if (!client_send(client, message)) {
			client_close(client);
			client_open(client);
		}
	}
}

void requests_malformed(struct client *client, u64 rounds)
{
	client_open(client);
	bad_counts(client);
	bad_starts(client);
	bad_order(client);
	client_close(client);

	client_open(client);
	damaged_starts(client, rounds);
	expect(!client_start(client, RING, 0));
	client_close(client);
}

static void all_refused(struct client *client)
{
	int fd = open("/dev/" DPERF_NAME, O_RDWR | O_CLOEXEC);

	expect(fd < 0);
	expect(!client_send(client, message_new(client, DPERF_CMD_INFO)));
	refused(start_with(client, DPERF_ABI, RING, 0, client->disk), EPERM);
	for (u8 command = DPERF_CMD_ENROL; command <= DPERF_CMD_BUSY; command++)
		refused(client_command(client, command), EPERM);
}

/* Even with the descriptors and the socket of a privileged process. */
void requests_unprivileged(struct client *client, u64 rounds)
{
	client_open(client);
	expect(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	all_refused(client);
	client_connect(client);
	all_refused(client);

	/* This gives every capability, but not in the initial namespace. */
	if (unshare(CLONE_NEWUSER)) {
		warn("a user namespace is not to be had");
		return;
	}
	client_connect(client);
	all_refused(client);
}
