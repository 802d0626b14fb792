// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes, as a capture: through the reader, the timeline, the analysis and the printers. */
#include <sys/mman.h>

#include "capture/format.h"
#include "report/comparison.h"
#include "report/json.h"
#include "report/summary.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Otherwise every mutation would end at a checksum, as it does not for a file made on purpose. */
static void repair_checksums(u8 *file, size_t size)
{
	struct chunk_header header;

	for (size_t at = sizeof(struct file_header); at + sizeof(header) <= size;) {
		const u8 *payload = file + at + sizeof(header);

		memcpy(&header, file + at, sizeof(header));
		if (header.bytes > size - at - sizeof(header))
			return;
		header = chunk_header_make(header.type, header.stream, payload, header.bytes);
		memcpy(file + at, &header, sizeof(header));
		at += sizeof(header) + header.bytes;
	}
}

static void print_result(FILE *out, const struct result *result)
{
	const struct report_ops *ops = report_ops_of(result->setup);

	json_print(out, result_to_json(result));
	ops->print_text(out, result, true);
	if (ops->print_csv)
		ops->print_csv(out, result);
	if (result->setup->command == COMMAND_RUN)
		log_append(fileno(out), result);
}

/* Now and then, the whole of a capture is compared with its first writes. */
static void analyse(FILE *out, const struct capture *capture, bool compare)
{
	const struct filter part = {
		.at = { { &dimensions[DIM_OP], KEY(OP_WRITE, op_names[OP_WRITE]) } },
		.count = 1, .to_ns = NSEC_PER_MSEC, .lenient = true,
		.by = BY_TWO(DIM_PROCESS, DIM_SYSCALL),
	};
	__cleanup(comparison_free) struct comparison comparison = {};
	__cleanup(result_free) struct result result;

	if (result_make(&result, capture, NULL))
		return;
	print_result(out, &result);
	if (!compare || comparison_add(&comparison, &result, "whole") ||
	    result_make(&result, capture, &part) || comparison_add(&comparison, &result, "part") ||
	    comparison_finish(&comparison))
		return;
	comparison_print(out, &comparison, true);
	json_print(out, comparison_to_json(&comparison));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	__autoclose int fd = memfd_create("capture", MFD_CLOEXEC);
	__autofree u8 *file = malloc(size + 1);
	struct capture *capture;
	static FILE *nowhere;

	nowhere = nowhere ?: fopen("/dev/null", "we");
	memcpy(file, data, size);
	repair_checksums(file, size);
	if (write(fd, file, size) != (ssize_t)size)
		abort();
	if (capture_open_fd(&capture, fd))
		return 0;
	analyse(nowhere, capture, size % 4 == 0);
	capture_close(capture);
	return 0;
}
