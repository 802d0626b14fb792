// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include "system/error.h"
#include "system/signal.h"
#include "system/turn.h"
#include "uapi/dperf.h"

#define PATIENCE_NS	(20 * NSEC_PER_SEC)
#define NAP_US		10000

/* The bytes that are locked. Each side locks its own, and only then looks at the other's. */
enum claim { SERVICE_HAS_IT, COMMAND_WANTS_IT };

static void claim_set(int fd, enum claim claim, short type)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock) { .l_type = type, .l_start = claim, .l_len = 1 });
}

static bool is_claimed(int fd, enum claim claim)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = claim, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* If it cannot be opened, nothing is claimed, and starting the capture will say what is wrong. */
static int device_open(void)
{
	return open("/dev/" DPERF_NAME, O_RDONLY | O_CLOEXEC);
}

int turn_ask(int *fd)
{
	u64 end = clock_now() + PATIENCE_NS;

	*fd = device_open();
	claim_set(*fd, COMMAND_WANTS_IT, F_RDLCK);
	while (is_claimed(*fd, SERVICE_HAS_IT)) {
		if (interrupt_signal())
			return interrupt_check();
		if (clock_now() > end)
			return error_set(-EBUSY, "another capture is running: a 'watch --prometheus' that does not step aside. Is it stopped, or is its output not being read?");
		usleep(NAP_US);
	}
	return 0;
}

bool turn_is_wanted(int fd)
{
	return is_claimed(fd, COMMAND_WANTS_IT);
}

void turn_give_up(int fd)
{
	claim_set(fd, SERVICE_HAS_IT, F_UNLCK);
}

bool turn_take(int *fd)
{
	if (*fd < 0)
		*fd = device_open();
	claim_set(*fd, SERVICE_HAS_IT, F_RDLCK);
	if (!turn_is_wanted(*fd))
		return true;
	turn_give_up(*fd);
	return false;
}
