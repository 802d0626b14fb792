/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of dperf.ko that shares no code with the tool, and so can be made to misbehave. */
#ifndef DPERF_TESTS_CLIENT_H
#define DPERF_TESTS_CLIENT_H

#include <err.h>
#include <netlink/genl/genl.h>

#include "system/base.h"
#include "uapi/dperf.h"

#define MAX_RINGS 64

struct client {
	struct nl_sock *socket;
	int family, device, disk;
	u32 ring_bytes;
	struct dperf_ring_page *rings[MAX_RINGS];

	/* Of the last answer. */
	int error;
	bool explained;		/* it had an extack text */
	u32 cpus;
	u64 lost;
};

#define expect(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: expected %s", __FILE__, __LINE__, #condition))

void client_connect(struct client *client);
void client_open(struct client *client);
void client_close(struct client *client);

struct nl_msg *message_new(const struct client *client, u8 command);
/* All of a start but its disks. */
struct nl_msg *message_new_start(const struct client *client, u32 abi, u32 ring_bytes, u32 flags);
struct nl_msg *message_add_disk(struct nl_msg *message, int fd, const char *hidden);

/* Each returns the module's answer: 0, or a negative errno value. */
int client_send(struct client *client, struct nl_msg *message);
int client_command(struct client *client, u8 command);
/* Maps the rings too. */
int client_start(struct client *client, u32 ring_bytes, u32 flags);

void requests_malformed(struct client *client, u64 rounds);
void requests_unprivileged(struct client *client, u64 rounds);

#endif /* DPERF_TESTS_CLIENT_H */
