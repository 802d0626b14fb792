// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "capture/file.h"
#include "capture/hold_settings.h"
#include "capture/reader.h"
#include "system/error.h"

/* Where a walk through the chunks stands. */
struct chunk_walk {
	struct chunk_header header;
	u64 payload, next;
	struct round round;	/* the latest */
};

static bool has_right_size(const struct chunk_header *header)
{
	switch (header->type) {
	case CHUNK_EVENTS:
		return header->stream < STREAM_COUNT && !(header->bytes % sizeof(u64)) &&
		       header->bytes <= FORMAT_MAX_EVENTS_BYTES;
	case CHUNK_ROUND:
		return header->bytes == sizeof(struct round);
	case CHUNK_SIZES:
		return header->bytes == sizeof(struct event_sizes);
	default:
		return header->bytes <= FORMAT_MAX_TEXT_BYTES;
	}
}

static int read_round(const struct capture *capture, struct chunk_walk *walk)
{
	u64 previous = walk->round.start_ns;
	int err = file_read_payload(capture->fd, &walk->header, walk->payload, &walk->round);

	if (!err && (walk->round.start_ns < previous ||
		     walk->round.end_ns < walk->round.start_ns))
		return file_damaged(walk->payload, "time runs backwards");
	return err;
}

/* Returns 1 for a whole chunk, and 0 where the file ends. */
static int next_chunk(const struct capture *capture, struct chunk_walk *walk)
{
	struct chunk_header *header = &walk->header;
	u64 offset = max(walk->next, sizeof(struct file_header));
	ssize_t got;

	if (offset + sizeof(*header) > capture->bytes)
		return 0;
	got = pread(capture->fd, header, sizeof(*header), offset);
	if (got < 0)
		return error_errno("cannot read the capture");
	if (got != sizeof(*header) || !chunk_header_is_sound(header) || !has_right_size(header))
		return file_damaged(offset, "a chunk's header is wrong");

	walk->payload = offset + sizeof(*header);
	walk->next = walk->payload + header->bytes;
	if (walk->next > capture->bytes)
		return 0;
	return header->type == CHUNK_ROUND ? read_round(capture, walk) ?: 1 : 1;
}

static int read_file_header(struct capture *capture)
{
	struct file_header header = {};
	struct stat status;

	if (fstat(capture->fd, &status))
		return error_errno("cannot read the capture");
	if (!S_ISREG(status.st_mode))
		return error_set(-EBADMSG, "not a dperf capture: it is not a regular file");
	capture->bytes = status.st_size;
	if (!capture->bytes)
		return error_set(-EBADMSG, "not a dperf capture: the file is empty");
	if (pread(capture->fd, &header, sizeof(header), 0) < 0)
		return error_errno("cannot read the capture");

	if (memcmp(header.magic, FORMAT_MAGIC, sizeof(header.magic)))
		return error_set(-EBADMSG, "not a dperf capture: -o FILE saves one");
	if (capture->bytes < sizeof(header))
		return 0;
	if (!header.version || header.pad)
		return file_damaged(sizeof(header.magic), "the file's header is wrong");
	if (header.version > FORMAT_VERSION)
		return error_set(-EBADMSG, "the capture has format %u; this dperf reads up to %u",
				 header.version, FORMAT_VERSION);
	capture->version = header.version;
	if (header.version == 1)
		event_sizes_of_format_1(&capture->sizes);
	return 0;
}

static int read_sizes(struct capture *capture, const struct chunk_walk *walk)
{
	int err = file_read_payload(capture->fd, &walk->header, walk->payload, &capture->sizes);

	for (size_t type = 0; !err && type < sizeof(capture->sizes); type++) {
		if (capture->sizes.bytes[type] % sizeof(u64))
			return file_damaged(walk->payload, "an event's size is no multiple of 8");
	}
	return err;
}

static int read_text(struct capture *capture, const struct chunk_walk *walk)
{
	char *text __autofree = malloc(walk->header.bytes + 1);
	size_t len = walk->header.bytes;
	struct meta *meta = &capture->meta;
	struct window *window;
	int err;

	if (!text)
		return error_nomem();
	err = file_read_payload(capture->fd, &walk->header, walk->payload, text);
	if (err)
		return err;
	text[len] = '\0';

	if (walk->header.type == CHUNK_SETUP)
		return setup_decode(&meta->setup, text, len);
	if (walk->header.type == CHUNK_OUTCOME) {
		struct mount_list at_start = meta->setup.mounts;

		err = outcome_decode(&meta->outcome, text, len);
		if (meta->outcome.mounts.count) {
			meta->setup.mounts = meta->outcome.mounts;
			meta->outcome.mounts = at_start;
		}
		return err ?: hold_settings_merge(&meta->setup.hold_settings,
						  &meta->outcome.hold_settings);
	}
	window = array_add(&meta->windows);
	err = window ? window_decode(window, &meta->setup, text, len) : -ENOMEM;
	if (!err && window->index != meta->windows.count - 1)
		return file_damaged(walk->payload, "a window is missing");
	return err;
}

static int read_function(struct capture *capture, const struct chunk_walk *walk)
{
	struct meta *meta = &capture->meta;
	char **name;

	if (walk->header.stream != meta->functions.count ||
	    meta->functions.count == DPERF_MAX_FUNCTIONS || walk->header.bytes >= SYMBOL_MAX)
		return file_damaged(walk->payload, "a function's name is out of place");
	name = array_add(&meta->functions);
	if (name)
		*name = calloc(1, walk->header.bytes + 1);
	if (!name || !*name)
		return error_nomem();
	return file_read_payload(capture->fd, &walk->header, walk->payload, *name);
}

/* Finds the head of the event that opened the window after the last closed one. */
static int find_opening(const struct capture *capture, const struct chunk_walk *walk, u64 *head)
{
	size_t count = walk->header.bytes / sizeof(u64), step;
	u64 *words __autofree = calloc(count + 1, sizeof(u64));
	int err;

	if (!words)
		return error_nomem();
	err = file_read_payload(capture->fd, &walk->header, walk->payload, words);
	for (size_t i = 0; !err && i < count; i += max(step, (size_t)1)) {
		step = capture->sizes.bytes[DPERF_HEAD_TYPE(words[i])] / sizeof(u64);
		if (DPERF_HEAD_TYPE(words[i]) == EV_WINDOW_OPEN &&
		    (u32)words[i + 1] == capture->meta.windows.count)
			*head = words[i];
	}
	return err;
}

static int salvage(struct capture *capture, u64 opened, u64 end)
{
	struct meta *meta = &capture->meta;

	if (opened && opened < end) {
		struct window *window = array_add(&meta->windows);

		if (!window)
			return -ENOMEM;
		*window = (struct window) {
			.index = meta->windows.count - 1,
			.start_ns = opened,
			.end_ns = end,
			.soaked_ns = -1,
			.disk_read_bytes = -1,
		};
	}
	return outcome_warn(&meta->outcome, "truncated", "%s; %s",
			    "the capture is cut short, by a full disk or an unfinished copy",
			    "the figures cover what it holds");
}

static int read_meta(struct capture *capture)
{
	u64 opening = 0, opened = 0;
	struct chunk_walk walk = {};
	bool first = true;
	int ret;

	while ((ret = next_chunk(capture, &walk)) > 0) {
		enum chunk_type type = walk.header.type;

		if (first != (type == CHUNK_SETUP))
			return file_damaged(walk.payload, "the setup is not in its place");
		/* The file's header has no checksum of its own. */
		if (first && walk.header.stream && walk.header.stream != capture->version)
			return file_damaged(offsetof(struct file_header, version),
					    "the format is not that of the setup");
		first = false;

		if (type == CHUNK_ROUND) {
			opened = opening ? event_time(opening, walk.round.start_ns) : opened;
			opening = 0;
		} else if (type == CHUNK_SETUP || type == CHUNK_WINDOW || type == CHUNK_OUTCOME) {
			ret = read_text(capture, &walk);
			opened = 0;
		} else if (type == CHUNK_SIZES) {
			ret = read_sizes(capture, &walk);
		} else if (type == CHUNK_FUNCTION) {
			ret = read_function(capture, &walk);
		} else if (type == CHUNK_EVENTS && walk.header.stream == STREAM_CONTROL) {
			ret = find_opening(capture, &walk, &opening);
		}
		if (ret < 0)
			return ret;
		if (type == CHUNK_OUTCOME)
			return walk.next == capture->bytes ?
			       0 : file_damaged(walk.next, "there is more after its end");
	}
	if (ret)
		return ret;
	if (first)
		return error_set(-EBADMSG, "the capture is truncated before anything was recorded");
	capture->truncated = true;
	return salvage(capture, opened, walk.round.start_ns);
}

/* Takes over @fd. */
static int open_owned(struct capture **out, int fd)
{
	struct capture *capture;
	int err;

	if (fd < 0)
		return error_errno("cannot open the capture");
	capture = calloc(1, sizeof(*capture));
	if (!capture) {
		close(fd);
		return error_nomem();
	}
	capture->fd = fd;
	err = read_file_header(capture) ?: read_meta(capture);
	if (err)
		capture_close(capture);
	else
		*out = capture;
	return err;
}

int capture_open_fd(struct capture **out, int fd)
{
	return open_owned(out, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

int capture_open(struct capture **out, const char *path)
{
	struct stat status;
	int err;

	/* Look first: opening a device or a FIFO is not harmless. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		err = error_set(-EBADMSG, "not a dperf capture: it is not a regular file");
	else
		err = open_owned(out, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	return err ? error_prefix(err, "%s", path) : 0;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	meta_free(&capture->meta);
	close(capture->fd);
	free(capture);
}

int capture_replay(const struct capture *capture, const struct event_sink *sink)
{
	struct merge *merge = merge_new(sink, capture->fd, capture->sizes.bytes);
	struct chunk_walk walk = {};
	int ret = merge ? 0 : -ENOMEM;

	while (!ret && (ret = next_chunk(capture, &walk)) > 0) {
		if (walk.header.type == CHUNK_EVENTS)
			ret = merge_add_stored(merge, &walk.header, walk.payload);
		else if (walk.header.type == CHUNK_ROUND)
			ret = merge_round(merge, &walk.round);
		else
			ret = 0;
	}
	/* What follows the start of the last round may lack its causes, unless nothing followed. */
	if (!ret)
		ret = merge_flush(merge, capture->truncated ? walk.round.start_ns : UINT64_MAX);
	merge_free(merge);
	return ret;
}
