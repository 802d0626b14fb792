/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module serves one capture at a time. A watch that runs as a service steps
 * aside for any other command. They agree through locks on the module's device,
 * which end with their process, however it ends.
 */
#ifndef DPERF_SYSTEM_TURN_H
#define DPERF_SYSTEM_TURN_H

#include "system/base.h"

/* For a command: returns once no service has the module. It keeps its turn until *@fd is closed. */
int turn_ask(int *fd);

/* For the service. *@fd starts as -1. Taking its turn fails while a command wants one. */
bool turn_take(int *fd);
bool turn_is_wanted(int fd);
void turn_give_up(int fd);

#endif /* DPERF_SYSTEM_TURN_H */
