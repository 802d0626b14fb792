/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _UAPI_DPERF_VERSION_H
#define _UAPI_DPERF_VERSION_H

#define DPERF_VERSION "2.0.0"

#endif /* _UAPI_DPERF_VERSION_H */
