/* Collective reads and writes. */
#ifndef IO_EXCHANGE_H
#define IO_EXCHANGE_H

#include "io/transfer.h"

/* Each access asks this first. After `true` the rank moves its own data, and meets no other. */
bool exchange_try_skip(const struct transfer *transfer);

/* These take over a transfer that has begun, and end it. A request gets its outcome and bytes. */
int exchange_run(const struct transfer *transfer, int64_t *bytes);
struct request *exchange_start(const struct transfer *transfer);

#endif
