// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/call/kind.h"

static const struct {
	const char *name;
	enum op op;
} kinds[DPERF_CALL_COUNT] = {
	[DPERF_CALL_READ]		= { "read", OP_READ },
	[DPERF_CALL_PREAD64]		= { "pread64", OP_READ },
	[DPERF_CALL_READV]		= { "readv", OP_READ },
	[DPERF_CALL_PREADV]		= { "preadv", OP_READ },
	[DPERF_CALL_PREADV2]		= { "preadv2", OP_READ },
	[DPERF_CALL_WRITE]		= { "write", OP_WRITE },
	[DPERF_CALL_PWRITE64]		= { "pwrite64", OP_WRITE },
	[DPERF_CALL_WRITEV]		= { "writev", OP_WRITE },
	[DPERF_CALL_PWRITEV]		= { "pwritev", OP_WRITE },
	[DPERF_CALL_PWRITEV2]		= { "pwritev2", OP_WRITE },
	[DPERF_CALL_FSYNC]		= { "fsync", OP_FLUSH },
	[DPERF_CALL_FDATASYNC]		= { "fdatasync", OP_FLUSH },
	[DPERF_CALL_SYNC_FILE_RANGE]	= { "sync_file_range", OP_FLUSH },
	[DPERF_CALL_SYNCFS]		= { "syncfs", OP_FLUSH },
	[DPERF_CALL_SYNC]		= { "sync", OP_FLUSH },
	[DPERF_CALL_MSYNC]		= { "msync", OP_FLUSH },
	[DPERF_CALL_URING_READ]		= { "io_uring_read", OP_READ },
	[DPERF_CALL_URING_WRITE]	= { "io_uring_write", OP_WRITE },
	[DPERF_CALL_URING_FSYNC]	= { "io_uring_fsync", OP_FLUSH },
	[DPERF_CALL_AIO_READ]		= { "aio_read", OP_READ },
	[DPERF_CALL_AIO_WRITE]		= { "aio_write", OP_WRITE },
	[DPERF_CALL_AIO_FSYNC]		= { "aio_fsync", OP_FLUSH },
	[DPERF_CALL_FAULT]		= { "fault", OP_OTHER },
	[DPERF_CALL_SWAP_FAULT]		= { "fault", OP_READ },
	[DPERF_CALL_SENDFILE]		= { "sendfile", OP_READ },
	[DPERF_CALL_SPLICE]		= { "splice", OP_READ },
	[DPERF_CALL_COPY_FILE_RANGE]	= { "copy_file_range", OP_READ },
	[DPERF_CALL_NAMED]		= { "other", OP_OTHER },
};

u32 call_kind_named(struct timeline *tl, const char *name, size_t size)
{
	struct call_name wanted = {};

	memcpy(wanted.text, name, strnlen(name, min(size, sizeof(wanted.text) - 1)));
	array_for_each(known, &tl->call.names) {
		if (!memcmp(known, &wanted, sizeof(wanted)))
			return DPERF_CALL_COUNT + (known - tl->call.names.at);
	}
	if (!*wanted.text || DPERF_CALL_COUNT + tl->call.names.count == MAX_CALL_KINDS)
		return DPERF_CALL_NAMED;
	append(tl, &tl->call.names, wanted);
	return tl->err ? DPERF_CALL_NAMED : DPERF_CALL_COUNT + tl->call.names.count - 1;
}

const char *call_name(const struct timeline *tl, u32 kind)
{
	return kind < DPERF_CALL_COUNT ? kinds[kind].name :
					 tl->call.names.at[kind - DPERF_CALL_COUNT].text;
}

enum op call_op(u32 kind)
{
	return kind < DPERF_CALL_COUNT ? kinds[kind].op : OP_OTHER;
}

bool call_returns_bytes(u32 kind)
{
	return call_op(kind) == OP_READ || call_op(kind) == OP_WRITE;
}
