/* Registering memory, posting transfers and reading completions. */
#include "transport/ofi/transfer.h"
#include "base/integers.h"
#include "base/linux.h"
#include "net/libfabric.h"
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <stdlib.h>

enum { COMPLETIONS_PER_POLL = 16, KEY_ATTEMPTS = 8 };

_Static_assert(sizeof((struct transfer){0}.scratch) >= sizeof(struct fi_context2),
               "a transfer begins with the context that FI_CONTEXT and FI_CONTEXT2 ask for");
_Static_assert(ARRAY_LENGTH((struct rdma_key){0}.keys) == ENDPOINT_LIMIT, "each has its own key");

struct fabric_endpoint fabric_endpoints[ENDPOINT_LIMIT];
int fabric_endpoint_count;

void region_remove(struct region *region)
{
    for (int i = 0; i < ENDPOINT_LIMIT; i++)
        if (region->registrations[i])
            fi_close(region->registrations[i]);
    *region = (struct region){0};
}

/* Unless the provider picks its own, keys must differ, and those for peers be hard to guess. */
static uint64_t choose_key(const struct fi_domain_attr *domain, enum region_use use)
{
    static uint32_t count;
    uint64_t key = count++;
    if (use == USE_FOR_PEERS)
        linux_random(&key, sizeof key);
    size_t bytes = domain->mr_key_size;
    return bytes && bytes < sizeof key ? key & ((1ULL << 8 * bytes) - 1) : key;
}

static int register_with(int role, struct region *region, struct bulk_memory memory,
                         enum region_use use)
{
    static const uint64_t access[] = {[USE_FOR_PACKET_OUT] = FI_SEND,
                                      [USE_FOR_PACKET_IN] = FI_RECV,
                                      [USE_FOR_COPIES] = FI_WRITE | FI_READ,
                                      [USE_FOR_BULK_OUT] = FI_SEND,
                                      [USE_FOR_BULK_IN] = FI_RECV,
                                      [USE_FOR_PUT] = FI_WRITE,
                                      [USE_FOR_GET] = FI_READ,
                                      [USE_FOR_PEERS] = FI_REMOTE_WRITE | FI_REMOTE_READ};
    const struct fabric_endpoint *ofi = &fabric_endpoints[role];
    const struct fi_domain_attr *domain = ofi->offer->domain_attr;
    if (!(domain->mr_mode & FI_MR_LOCAL) && use != USE_FOR_PEERS && !memory.is_on_gpu)
        return 0;
    struct fid_mr *registration = NULL;
    int result = -FI_ENOKEY; /* the key is taken */
    struct fi_mr_attr wanted = {.mr_iov = &(struct iovec){memory.data, memory.bytes},
                                .iov_count = 1,
                                .access = access[use],
                                .iface = memory.is_on_gpu ? FI_HMEM_CUDA : FI_HMEM_SYSTEM,
                                .device.cuda = memory.device};
    for (int attempt = 0; attempt < KEY_ATTEMPTS && result == -FI_ENOKEY; attempt++) {
        wanted.requested_key = choose_key(domain, use);
        result = fi_mr_regattr(ofi->domain, &wanted, 0, &registration);
    }
    TRY(result);
    region->registrations[role] = registration;
    if (domain->mr_mode & FI_MR_ENDPOINT) {
        TRY(fi_mr_bind(registration, &ofi->endpoint->fid, 0));
        TRY(fi_mr_enable(registration));
    }
    region->descriptors[role] = fi_mr_desc(registration);
    return 0;
}

/* A sender may not know yet whether its peer shares its rail. */
bool region_add(struct region *region, struct bulk_memory memory, enum region_use use)
{
    *region = (struct region){0};
    for (int role = 0; role < (use >= USE_FOR_BULK_OUT ? fabric_endpoint_count : 1); role++) {
        if (register_with(role, region, memory, use)) {
            region_remove(region);
            return false;
        }
    }
    return true;
}

/* Both endpoints have one provider, and so count addresses alike. */
struct rdma_key region_key(const struct region *region, const void *data)
{
    int mode = fabric_endpoints[ENDPOINT_MAIN].offer->domain_attr->mr_mode;
    struct rdma_key key = {.address = mode & FI_MR_VIRT_ADDR ? (uintptr_t)data : 0};
    for (int role = 0; role < fabric_endpoint_count; role++)
        key.keys[role] = fi_mr_key(region->registrations[role]);
    return key;
}

static ssize_t start_rdma(struct transfer *transfer, enum endpoint_role role)
{
    void *descriptor = transfer->region->descriptors[role];
    struct iovec local = {transfer->data, transfer->bytes};
    struct fi_rma_iov remote = {transfer->key->address + transfer->offset, transfer->bytes,
                                transfer->key->keys[role]};
    struct fi_msg_rma message = {.msg_iov = &local,
                                 .desc = &descriptor,
                                 .iov_count = 1,
                                 .addr = transfer->peer->handles[role],
                                 .rma_iov = &remote,
                                 .rma_iov_count = 1,
                                 .context = transfer};
    struct fid_ep *endpoint = fabric_endpoints[role].endpoint;
    return transfer->kind == TRANSFER_WRITE
               ? fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
               : fi_readmsg(endpoint, &message, FI_COMPLETION);
}

static ssize_t start_delivery(struct transfer *transfer, enum endpoint_role role)
{
    struct fi_msg message = {.msg_iov = &(struct iovec){transfer->data, transfer->bytes},
                             .desc = &(void *){transfer->region->descriptors[role]},
                             .iov_count = 1,
                             .addr = transfer->peer->handles[role],
                             .context = transfer};
    return fi_sendmsg(fabric_endpoints[role].endpoint, &message,
                      FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

static bool is_injected(const struct transfer *transfer)
{
    return transfer->may_be_injected &&
           (size_t)transfer->bytes <= fabric_endpoints[ENDPOINT_MAIN].inject_limit;
}

static ssize_t start(struct transfer *transfer)
{
    enum endpoint_role role =
        transfer->may_take_rail && transfer->peer->shares_rail ? ENDPOINT_RAIL : ENDPOINT_MAIN;
    struct fid_ep *endpoint = fabric_endpoints[role].endpoint;
    void *data = transfer->data, *descriptor = transfer->region->descriptors[role];
    size_t bytes = transfer->bytes;
    switch (transfer->kind) {
    case TRANSFER_SEND:
        if (is_injected(transfer))
            return fi_inject(endpoint, data, bytes, transfer->peer->handles[role]);
        if (transfer->awaits_delivery)
            return start_delivery(transfer, role);
        return fi_send(endpoint, data, bytes, descriptor, transfer->peer->handles[role], transfer);
    case TRANSFER_RECEIVE:
        return fi_recv(endpoint, data, bytes, descriptor, FI_ADDR_UNSPEC, transfer);
    case TRANSFER_TAGGED_SEND:
        return fi_tsend(endpoint, data, bytes, descriptor, transfer->peer->handles[role],
                        transfer->tag, transfer);
    case TRANSFER_TAGGED_RECEIVE:
        return fi_trecv(endpoint, data, bytes, descriptor, FI_ADDR_UNSPEC, transfer->tag, 0,
                        transfer);
    default:
        return start_rdma(transfer, role);
    }
}

bool transfer_post(struct transfer *transfer)
{
    ssize_t result = start(transfer);
    if (result && result != -FI_EAGAIN)
        transfer->finish(transfer, libfabric.strerror((int)-result));
    else if (!result && is_injected(transfer))
        transfer->finish(transfer, NULL);
    return result != -FI_EAGAIN;
}

static bool take_failure(struct fid_cq *queue)
{
    struct fi_cq_err_entry failure = {0};
    if (fi_cq_readerr(queue, &failure, 0) != 1)
        return false;
    struct transfer *transfer = failure.op_context;
    if (transfer)
        transfer->finish(transfer, libfabric.strerror(abs(failure.err)));
    return true;
}

static bool poll_queue(struct fid_cq *queue)
{
    struct fi_cq_msg_entry completions[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(queue, completions, COMPLETIONS_PER_POLL);
    if (count == -FI_EAVAIL)
        return take_failure(queue);
    for (ssize_t i = 0; i < count; i++) {
        struct transfer *transfer = completions[i].op_context;
        if (transfer->kind == TRANSFER_RECEIVE || transfer->kind == TRANSFER_TAGGED_RECEIVE)
            transfer->bytes = min64(transfer->bytes, (int64_t)completions[i].len);
        transfer->finish(transfer, NULL);
    }
    return count > 0;
}

bool transfers_poll(void)
{
    bool has_finished_any = false;
    for (int i = 0; i < fabric_endpoint_count; i++)
        has_finished_any |= poll_queue(fabric_endpoints[i].queue);
    return has_finished_any;
}
