/* Whether an oversubscribed rank should spin before it yields. */
#ifndef P2P_PASS_SPIN_H
#define P2P_PASS_SPIN_H

#include <stdbool.h>
#include <stdint.h>

/* In nanoseconds, before a wait's first yield or one of the next few. */
int64_t spin_time(bool is_first);

#endif
