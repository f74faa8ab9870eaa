/* Loading libfabric, and choosing among what it offers. */
#ifndef TRANSPORT_OFI_LIBRARY_H
#define TRANSPORT_OFI_LIBRARY_H

#include "transport/provider.h"
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

/* The rest of libfabric's interface is inline, and calls through its objects. */
extern struct ofi_library {
    __typeof__(fi_version) *version;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
} ofi_library;

/* As provider.load. */
bool ofi_library_load(void);

/* The best offer that has not been returned yet, or NULL. */
struct fi_info *ofi_library_next_offer(const struct interface *route);

#endif
