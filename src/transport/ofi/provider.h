/* libfabric, reduced to what the transport needs: a reliable endpoint that sends, receives, and
 * perhaps writes and reads. A rank on a rail (see net/adapter.h) has a second, for long transfers
 * with peers on that rail. Only endpoint.c and transfer.c see libfabric's own types. Callers hold
 * the lock of provider_thread.h. */
#ifndef TRANSPORT_OFI_PROVIDER_H
#define TRANSPORT_OFI_PROVIDER_H

#include "base/list.h"
#include "net/adapter.h"
#include "transport/transport.h"

enum { PROVIDER_ADDRESS_BYTES = 256 };

enum endpoint_role { ENDPOINT_MAIN, ENDPOINT_RAIL, ENDPOINT_LIMIT };

/* Memory that transfers may use. Entries are NULL where the provider asks for none. */
struct region {
    void *registrations[ENDPOINT_LIMIT], *descriptors[ENDPOINT_LIMIT];
};

enum region_use {
    USE_FOR_PACKET_OUT,
    USE_FOR_PACKET_IN,
    USE_FOR_COPIES, /* of short puts and gets */
    /* The rest may be used on a rail too. */
    USE_FOR_BULK_OUT,
    USE_FOR_BULK_IN,
    USE_FOR_PUT,
    USE_FOR_GET,
    USE_FOR_PEERS /* which write and read it */
};

/* A peer, in the endpoints' address tables. */
struct destination {
    uint64_t handles[ENDPOINT_LIMIT];
    bool shares_rail;
};

enum transfer_kind {
    TRANSFER_SEND,
    TRANSFER_RECEIVE,
    TRANSFER_TAGGED_SEND,
    TRANSFER_TAGGED_RECEIVE,
    TRANSFER_WRITE, /* finishes once the peer's memory has the data */
    TRANSFER_READ
};

struct transfer {
    void *scratch[8]; /* the provider's, while it has the transfer */
    struct link link; /* the owner's */
    enum transfer_kind kind;
    void *data;
    int64_t bytes; /* a receive ends with those that came */
    const struct region *region;
    const struct destination *peer; /* NULL in a receive from any */
    uint64_t tag;
    const struct rdma_key *key; /* of a write or read, which starts at `offset` there */
    int64_t offset;
    bool may_take_rail;
    bool may_be_injected; /* and so finish at once, with no word of a later failure */
    bool awaits_delivery; /* a send that finishes only once the peer has it */
    /* `failure` is NULL if all went well. */
    void (*finish)(struct transfer *transfer, const char *failure);
};

extern struct provider_traits {
    const char *name, *domain;
    const char *rail; /* its domain, or NULL */
    int64_t largest_transfer, receive_limit;
    uint64_t tag_mask;
    bool has_descriptors; /* to sleep on, for every endpoint */
    bool uses_sockets, is_hardware;
    bool may_drop_connections; /* just after making them, and lose what has been sent on them */
    bool has_rdma;             /* the adapters write and read, with no work at the peer */
    struct transport_traits transport; /* for the layers above */
    const char *fall;                  /* why a much faster provider is not used, or NULL */
} provider_traits;                     /* once it is open */

extern const struct provider {
    bool (*load)(void); /* returns whether it needs an interface that the other hosts can reach */
    /* See libfabric_list_adapters and libfabric_keep_adapters. */
    int (*list_adapters)(struct adapter list[ADAPTER_LIMIT]);
    void (*keep_adapters)(uint32_t usable, int first, int rail);
    /* `route` is that interface, or NULL. */
    struct provider_traits (*open)(const struct interface *route);
    /* It calls back once no transfer can use a region any more. */
    void (*close)(void (*remove_regions)(void));

    size_t (*get_address)(unsigned char address[PROVIDER_ADDRESS_BYTES]);
    bool (*add_address)(const unsigned char *address, struct destination *peer);

    bool (*add_region)(struct region *region, struct bulk_memory memory, enum region_use use);
    void (*remove_region)(struct region *region);
    struct rdma_key (*key_of)(const struct region *region, const void *data); /* USE_FOR_PEERS */

    /* Returns false if it must be tried again after a poll. Otherwise `finish` will be called, at
     * once if it has failed or was injected. */
    bool (*post)(struct transfer *transfer);
    /* Returns whether any transfer finished. */
    bool (*poll)(void);
    /* Whether the descriptors will show the next event. If not, poll again. */
    bool (*may_sleep)(void);
    int (*get_descriptors)(struct pollfd *list); /* returns how many */
} provider;

#endif
