/* SPDX-License-Identifier: GPL-2.0-only */
/* One request to the generic netlink family of dperf.ko, and its reply. */
#ifndef DPERF_CAPTURE_GENL_H
#define DPERF_CAPTURE_GENL_H

#include <netlink/attr.h>

#include "system/base.h"
#include "uapi/dperf.h"

struct genl {
	struct nl_sock *socket;
	int family;
};

struct genl_reply {
	struct nl_msg *message;
	struct nlattr *attrs[DPERF_A_MAX + 1];
};

/* -ENOENT if the module is not loaded. Close it either way. */
int genl_open(struct genl *genl);
void genl_close(struct genl *genl);

/* NULL if memory ran out, which genl_ask() then reports. */
struct nl_msg *genl_request(const struct genl *genl, enum dperf_cmd cmd);
/* Frees @request. A refusal leaves the module's own words as the error. */
int genl_ask(struct genl *genl, struct nl_msg *request, struct genl_reply *reply);
/* An integer attribute of either width, or 0 if it is not there. */
u64 genl_reply_get(const struct genl_reply *reply, enum dperf_attr type);
void genl_reply_free(struct genl_reply *reply);

#endif /* DPERF_CAPTURE_GENL_H */
