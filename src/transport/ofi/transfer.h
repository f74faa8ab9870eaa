/* The open libfabric endpoints: their memory regions, transfers and completions. provider.h says
 * what the functions do. */
#ifndef TRANSPORT_OFI_TRANSFER_H
#define TRANSPORT_OFI_TRANSFER_H

#include "transport/ofi/provider.h"
#include <rdma/fi_endpoint.h>

enum { DESCRIPTORS_PER_ENDPOINT = DESCRIPTORS_PER_TRANSPORT / ENDPOINT_LIMIT };

extern struct fabric_endpoint {
    struct fi_info *offer;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_wait *wait_set; /* or NULL; see needs_wait_set */
    struct fid_ep *endpoint;
    struct pollfd descriptors[DESCRIPTORS_PER_ENDPOINT]; /* to sleep on */
    int descriptor_count;
    size_t inject_limit;
} fabric_endpoints[ENDPOINT_LIMIT];

extern int fabric_endpoint_count; /* that are open */

bool region_add(struct region *region, struct bulk_memory memory, enum region_use use);
void region_remove(struct region *region);
struct rdma_key region_key(const struct region *region, const void *data);

bool transfer_post(struct transfer *transfer);
bool transfers_poll(void);

#endif
