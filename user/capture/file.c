// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sys/uio.h>

#include "capture/file.h"
#include "system/error.h"

static int write_parts(int fd, struct iovec *part, int count)
{
	while (count) {
		ssize_t done = writev(fd, part, count);

		if (done < 0 && errno == EINTR)
			continue;
		if (done < 0)
			return error_errno("cannot write the capture");
		for (; count && (size_t)done >= part->iov_len; count--)
			done -= part++->iov_len;
		if (count) {
			part->iov_base = (char *)part->iov_base + done;
			part->iov_len -= done;
		}
	}
	return 0;
}

int file_write_chunk(int fd, enum chunk_type type, unsigned int stream, const void *payload,
		     size_t bytes)
{
	struct chunk_header header = chunk_header_make(type, stream, payload, bytes);
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)payload, bytes } };

	return write_parts(fd, parts, ARRAY_SIZE(parts));
}

int file_write_text(int fd, enum chunk_type type, char *text)
{
	unsigned int stream = type == CHUNK_SETUP ? FORMAT_VERSION : 0;
	int err = text ? file_write_chunk(fd, type, stream, text, strlen(text)) : -ENOMEM;

	free(text);
	return err;
}

int file_write_start(int fd, const struct setup *setup)
{
	struct file_header header = { .version = FORMAT_VERSION };
	struct iovec part = { &header, sizeof(header) };

	memcpy(header.magic, FORMAT_MAGIC, sizeof(header.magic));
	return write_parts(fd, &part, 1) ?: file_write_text(fd, CHUNK_SETUP, setup_encode(setup)) ?:
	       file_write_chunk(fd, CHUNK_SIZES, 0, event_bytes, sizeof(event_bytes));
}

int file_damaged(u64 offset, const char *what)
{
	return error_set(-EBADMSG, "the capture is damaged at byte %" PRIu64 ": %s", offset, what);
}

int file_read_payload(int fd, const struct chunk_header *header, u64 offset, void *payload)
{
	ssize_t got = pread(fd, payload, header->bytes, offset);

	if (got < 0)
		return error_errno("cannot read the capture");
	if ((size_t)got != header->bytes || chunk_sum(payload, header->bytes) != header->sum)
		return file_damaged(offset, "a chunk's checksum is wrong");
	return 0;
}
