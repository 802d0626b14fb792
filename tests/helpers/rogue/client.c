// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <string.h>
#include <sys/mman.h>

#include "client.h"

#define UNANSWERED 1

static int on_reply(struct nl_msg *message, void *context)
{
	struct nlattr *attrs[DPERF_A_MAX + 1];
	struct client *client = context;

	expect(!genlmsg_parse(nlmsg_hdr(message), 0, attrs, DPERF_A_MAX, NULL));
	if (attrs[DPERF_A_CPUS])
		client->cpus = nla_get_u32(attrs[DPERF_A_CPUS]);
	if (attrs[DPERF_A_LOST])
		client->lost = nla_get_u64(attrs[DPERF_A_LOST]);
	return NL_OK;
}

static int on_refusal(struct sockaddr_nl *from, struct nlmsgerr *error, void *context)
{
	struct nlmsghdr *header = (struct nlmsghdr *)error - 1;
	struct client *client = context;

	client->error = error->error;
	client->explained = nlmsg_find_attr(header, sizeof(*error), NLMSGERR_ATTR_MSG);
	return NL_STOP;
}

static int on_ack(struct nl_msg *message, void *context)
{
	struct client *client = context;

	client->error = 0;
	return NL_STOP;
}

void client_connect(struct client *client)
{
	int fd, on = 1;

	client->socket = nl_socket_alloc();
	expect(client->socket && !genl_connect(client->socket));
	client->family = genl_ctrl_resolve(client->socket, DPERF_NAME);
	expect(client->family > 0);
	fd = nl_socket_get_fd(client->socket);
	expect(!setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	expect(!setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)));
	nl_socket_disable_seq_check(client->socket);
	nl_socket_modify_cb(client->socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, client);
	nl_socket_modify_cb(client->socket, NL_CB_ACK, NL_CB_CUSTOM, on_ack, client);
	nl_socket_modify_err_cb(client->socket, NL_CB_CUSTOM, on_refusal, client);
}

void client_open(struct client *client)
{
	client->device = open("/dev/" DPERF_NAME, O_RDWR | O_CLOEXEC);
	expect(client->device >= 0);
}

void client_close(struct client *client)
{
	for (unsigned int cpu = 0; cpu < MAX_RINGS; cpu++)
		if (client->rings[cpu])
			expect(!munmap(client->rings[cpu], getpagesize() + client->ring_bytes));
	memset(client->rings, 0, sizeof(client->rings));
	expect(!close(client->device));
}

struct nl_msg *message_new(const struct client *client, u8 command)
{
	struct nl_msg *message = nlmsg_alloc();

	expect(message && genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, client->family, 0, 0,
				      command, DPERF_ABI));
	return message;
}

struct nl_msg *message_new_start(const struct client *client, u32 abi, u32 ring_bytes, u32 flags)
{
	struct nl_msg *message = message_new(client, DPERF_CMD_START);

	expect(!nla_put_u32(message, DPERF_A_ABI, abi) &&
	       !nla_put_u32(message, DPERF_A_FD, client->device) &&
	       !nla_put_u32(message, DPERF_A_RING_BYTES, ring_bytes) &&
	       !nla_put_u32(message, DPERF_A_FLAGS, flags));
	return message;
}

struct nl_msg *message_add_disk(struct nl_msg *message, int fd, const char *hidden)
{
	struct nlattr *nest = nla_nest_start(message, DPERF_A_DISK | NLA_F_NESTED);

	expect(nest && !nla_put_u32(message, DPERF_DISK_A_FD, fd));
	expect(!hidden || !nla_put_string(message, DPERF_DISK_A_HIDDEN, hidden));
	nla_nest_end(message, nest);
	return message;
}

int client_send(struct client *client, struct nl_msg *message)
{
	client->error = UNANSWERED;
	client->explained = false;
	expect(nl_send_auto(client->socket, message) > 0);
	nlmsg_free(message);
	while (client->error == UNANSWERED)
		expect(nl_recvmsgs_default(client->socket) >= 0 || client->error < 0);
	return client->error;
}

int client_command(struct client *client, u8 command)
{
	struct nl_msg *message = message_new(client, command);

	expect(!nla_put_u32(message, DPERF_A_FD, client->device));
	return client_send(client, message);
}

int client_start(struct client *client, u32 ring_bytes, u32 flags)
{
	struct nl_msg *message = message_new_start(client, DPERF_ABI, ring_bytes, flags);
	size_t size = getpagesize() + ring_bytes;

	if (client_send(client, message_add_disk(message, client->disk, NULL)))
		return client->error;
	expect(client->cpus <= MAX_RINGS);
	client->ring_bytes = ring_bytes;
	for (unsigned int cpu = 0; cpu < client->cpus; cpu++) {
		client->rings[cpu] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
					  client->device, cpu * size);
		expect(client->rings[cpu] != MAP_FAILED);
	}
	return 0;
}
