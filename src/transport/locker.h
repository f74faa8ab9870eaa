/* Lockers: small blocks of shared memory that a rank lends to an object, such as a window's lock.
 * Any rank of the host finds one by its owner and number, so sharing it takes no system call. */
#ifndef TRANSPORT_LOCKER_H
#define TRANSPORT_LOCKER_H

#include "transport/segment.h"

enum { NO_LOCKER = 0 };

/* One that holds zeros, or NO_LOCKER if all are lent. */
int locker_take(void);

/* Once no rank will touch it again. It ignores NO_LOCKER. */
void locker_give(int number);

/* NULL for NO_LOCKER, or for an owner that does not share this rank's memory. */
void *locker_find(int job_rank, int number);

#endif
