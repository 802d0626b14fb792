// SPDX-License-Identifier: GPL-2.0-only
#include "system/error.h"
#include "workload/buffer.h"

/* SplitMix64 */
void buffer_fill(void *buffer, size_t bytes, u64 seed)
{
	for (u64 *word = buffer; bytes >= sizeof(*word); bytes -= sizeof(*word)) {
		u64 mixed = seed += 0x9e3779b97f4a7c15;

		mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
		mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
		*word++ = mixed ^ mixed >> 31;
	}
}

void *buffer_new(size_t bytes)
{
	void *buffer;

	bytes = round_up_to(bytes, sizeof(u64));
	if (posix_memalign(&buffer, BUFFER_ALIGNMENT, bytes)) {
		error_nomem();
		return NULL;
	}
	buffer_fill(buffer, bytes, clock_now());
	return buffer;
}
