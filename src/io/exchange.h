/* Collective reads and writes. */
#ifndef IO_EXCHANGE_H
#define IO_EXCHANGE_H

#include "io/transfer.h"

/* Takes over a transfer that has begun, and ends it. The request gets its outcome and its bytes. */
struct request *exchange_start(const struct transfer *transfer);

#endif
