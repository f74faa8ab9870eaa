/* Bulk transfers as tagged messages. The receiver posts its buffer under tags of its choice and
 * grants them to the sender, so none of its data arrives unexpected. */
#ifndef TRANSPORT_OFI_BULK_H
#define TRANSPORT_OFI_BULK_H

#include "transport/transport.h"

extern const struct bulk_operations bulk_operations;
extern atomic_int bulks_under_way;

/* Calls the handlers of those that are over. Returns whether any data has moved lately. */
bool bulks_deliver(void);

#endif
