// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "capture/genl.h"
#include "system/error.h"

struct exchange {
	struct genl_reply *reply;
	int err;
	bool over;
};

int genl_open(struct genl *genl)
{
	int on = 1, err, fd;

	genl->socket = nl_socket_alloc();
	if (!genl->socket)
		return error_nomem();
	err = genl_connect(genl->socket);
	if (err)
		return error_set(-ENOENT, "cannot open generic netlink: %s", nl_geterror(err));

	/* Refusals with a text, and without a copy of the request before it. */
	fd = nl_socket_get_fd(genl->socket);
	setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));

	genl->family = genl_ctrl_resolve(genl->socket, DPERF_NAME);
	if (genl->family < 0)
		return error_missing(-ENOENT, "dperf.ko is not loaded");
	return 0;
}

void genl_close(struct genl *genl)
{
	nl_socket_free(genl->socket);
	genl->socket = NULL;
}

struct nl_msg *genl_request(const struct genl *genl, enum dperf_cmd cmd)
{
	/* Room for every disk, each with a hidden path's name, and for the file systems. */
	struct nl_msg *request = nlmsg_alloc_size(1024 + DPERF_MAX_DISKS * 64 +
						  DPERF_MAX_FILE_SYSTEMS * sizeof(struct dperf_file_system));

	if (request)
		genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, genl->family, 0, 0, cmd, DPERF_ABI);
	return request;
}

static int on_reply(struct nl_msg *message, void *context)
{
	struct genl_reply *reply = ((struct exchange *)context)->reply;

	genl_reply_free(reply);
	nlmsg_get(message);
	reply->message = message;
	genlmsg_parse(nlmsg_hdr(message), 0, reply->attrs, DPERF_A_MAX, NULL);
	return NL_OK;
}

static int on_ack(struct nl_msg *message, void *context)
{
	((struct exchange *)context)->over = true;
	return NL_STOP;
}

static int on_refusal(struct sockaddr_nl *from, struct nlmsgerr *refusal, void *context)
{
	struct nlmsghdr *header = (struct nlmsghdr *)((char *)refusal - NLMSG_HDRLEN);
	const struct nlattr *text = NULL;
	struct exchange *exchange = context;

	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		text = nlmsg_find_attr(header, sizeof(*refusal), NLMSGERR_ATTR_MSG);
	exchange->err = error_set(refusal->error, "dperf.ko refuses: %s",
				  text ? (const char *)nla_data(text) : strerror(-refusal->error));
	exchange->over = true;
	return NL_STOP;
}

int genl_ask(struct genl *genl, struct nl_msg *request, struct genl_reply *reply)
{
	struct exchange exchange = { .reply = reply };
	int err;

	if (!request)
		return error_nomem();
	nl_socket_modify_cb(genl->socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &exchange);
	nl_socket_modify_cb(genl->socket, NL_CB_ACK, NL_CB_CUSTOM, on_ack, &exchange);
	nl_socket_modify_err_cb(genl->socket, NL_CB_CUSTOM, on_refusal, &exchange);

	err = nl_send_auto(genl->socket, request);
	nlmsg_free(request);
	while (err >= 0 && !exchange.over)
		err = nl_recvmsgs_default(genl->socket);
	if (!exchange.over)
		return error_set(-EIO, "cannot talk to dperf.ko: %s", nl_geterror(err));
	return exchange.err;
}

u64 genl_reply_get(const struct genl_reply *reply, enum dperf_attr type)
{
	const struct nlattr *attr = reply->attrs[type];

	if (attr && nla_len(attr) == sizeof(u64))
		return nla_get_u64(attr);
	return attr && nla_len(attr) == sizeof(u32) ? nla_get_u32(attr) : 0;
}

void genl_reply_free(struct genl_reply *reply)
{
	nlmsg_free(reply->message);
	*reply = (struct genl_reply) {};
}
