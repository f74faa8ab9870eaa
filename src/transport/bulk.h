/* Moving the data of a matched message between hosts, straight from one program's buffer into the
 * other's. The receiver posts its buffer under tags of its choice and grants them to the sender, so
 * no data ever arrives unexpected. */
#ifndef TRANSPORT_BULK_H
#define TRANSPORT_BULK_H

#include "transport/channel.h"

struct bulk;

struct bulk_grant {
    uint64_t first_tag;
    int64_t piece_bytes; /* 0 if there is no grant */
};

/* Called from bulks_deliver once all the bytes have moved. The bulk is gone by then. */
typedef void bulk_handler(void *argument, int64_t bytes);

/* Returns NULL if the provider cannot use the memory. The data must then go in frames. */
struct bulk *bulk_offer(const struct channel *channel, const void *data, int64_t bytes,
                        bulk_handler *handler, void *argument);
void bulk_withdraw(struct bulk *bulk);
/* Returns false if the grant makes no sense. */
bool bulk_send(struct bulk *bulk, struct bulk_grant grant);

/* There is no grant if the provider cannot use the memory, or has too many receives posted. */
struct bulk_grant bulk_receive(const struct channel *channel, void *data, int64_t bytes,
                               bulk_handler *handler, void *argument);

/* Returns whether any data has moved since the last call. */
bool bulks_deliver(void);

extern atomic_int bulks_under_way;

/* Posts what the provider has refused so far. It needs the courier's lock. */
void bulks_retry(void);

#endif
