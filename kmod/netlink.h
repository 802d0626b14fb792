/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_NETLINK_H
#define _DPERF_NETLINK_H

int dperf_netlink_register(void);
void dperf_netlink_unregister(void);

#endif /* _DPERF_NETLINK_H */
