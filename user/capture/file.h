/* SPDX-License-Identifier: GPL-2.0-only */
/* Chunks, to and from a capture file. */
#ifndef DPERF_CAPTURE_FILE_H
#define DPERF_CAPTURE_FILE_H

#include "capture/format.h"

/* These append at the descriptor's position. */
int file_write_start(int fd, const struct setup *setup);
int file_write_chunk(int fd, enum chunk_type type, unsigned int stream, const void *payload,
		     size_t bytes);
/* Takes what an encoder of meta.h returned, and frees it. */
int file_write_text(int fd, enum chunk_type type, char *text);

/* Reads the payload at @offset and checks it against its header. */
int file_read_payload(int fd, const struct chunk_header *header, u64 offset, void *payload);
int file_damaged(u64 offset, const char *what);

#endif /* DPERF_CAPTURE_FILE_H */
