/* Loading libfabric, and choosing among what it offers. */
#ifndef NET_LIBFABRIC_H
#define NET_LIBFABRIC_H

#include "net/adapter.h"
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

/* The rest of libfabric's interface is inline, and calls through its objects. */
extern struct libfabric {
    __typeof__(fi_version) *version;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
} libfabric;

enum provider_tier { TIER_HARDWARE, TIER_TCP, TIER_SLOW }; /* each much slower than the last */

/* Nominal figures for a kind of hardware, in nanoseconds. All ranks must reckon with the same, so
 * they cannot come from a host's own adapter. */
struct fabric_costs {
    double latency, message, byte;
};

/* What libfabric does not say of a provider. */
struct provider_kind {
    const char *name;
    enum provider_tier tier;
    const struct fabric_costs *costs; /* NULL for those of TCP */
    bool uses_sockets;                /* so it needs an interface that the other hosts can reach */
    bool signals; /* its queue's descriptor becomes readable when a message comes */
    /* It makes an offer for each adapter, and leaves the choice to us. Adapters either have IP
     * addresses, or are all on one network. */
    enum { ADAPTERS_OWN_CHOICE, ADAPTERS_BY_IP, ADAPTERS_JOINED } adapters;
    bool registers_itself; /* and keeps a cache of registrations only while we make none */
    bool has_rdma;         /* its adapters write and read with no work at the peer */
};

const struct provider_kind *libfabric_kind_of(const struct fi_info *offer);

/* With `has_gpus`, it prefers offers that can reach them. */
void libfabric_load(bool has_gpus);

/* Of the best offer that is left. */
bool libfabric_needs_route(void);

/* Those that the best provider leaves to us, and that are up. Returns how many. */
int libfabric_list_adapters(struct adapter list[ADAPTER_LIMIT]);

/* Makes one of that list the best offer, and drops the provider's offers that are not usable.
 * Returns the offer of `rail`, which is not usable, or NULL if that is -1. */
struct fi_info *libfabric_keep_adapters(uint32_t usable, int first, int rail);

/* The best offer that has not been returned yet, or NULL. */
struct fi_info *libfabric_next_offer(const struct interface *route);

#endif
