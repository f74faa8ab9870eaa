/* A libfabric.so.1 that wraps the real one, and is as hard to please as its manual lets hardware
 * be. It needs local registration, bound to the endpoint; uses the context; has few receives, short
 * messages, narrow tags and no descriptor; often refuses a post; and finishes out of order. It
 * holds back writes and reads, so that messages pass them.
 *
 * MISCHIEF adds a fault:
 *   forgeries   before each packet comes a copy with a wrong secret, or with a wrong length
 *   dropping    a first packet fails twice, and the second time it has arrived all the same
 *   lie         a frame's length disagrees with its payload
 *   pinning     long buffers cannot be registered
 *   own_keys    the caller must choose short keys, and every other one is taken
 *   emulation   efa says that it emulates writes
 *   no_cuda     it has FI_HMEM, but was built without CUDA
 *   closed      the provider that poses cannot be opened
 *
 * With POSE_AS, tcp;ofi_rxm takes that name, and has a fabric and a queue like psm3's over TCP. The
 * process then ends by printing its counts of transfers. As efa it counts by virtual addresses.
 * It offers FI_HMEM, and reaches the memory of the CUDA driver's double. */
#include "base/linux.h"
#include "p2p/protocol.h"
#include "transport/ofi/packet.h"
#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <stdio.h>
#include <stdlib.h>

#define DEMAND(condition) ((condition) ? (void)0 : fail(#condition))
#define REAL(name) ((__typeof__(name) *)find_real(#name))

#define POSER "tcp;ofi_rxm"

enum { TAG_BITS = 20, RECEIVE_LIMIT = 40, MESSAGE_LIMIT = 512 * 1024, PINNED_LIMIT = 100000 };
enum { ADDRESS_BITS = 48, OWN_KEY_BYTES = 3, HOLD_TIME = 300 * MICROSECOND };

struct registration {
    struct fid_mr mr;
    const char *start;
    ptrdiff_t detour; /* from device memory to where the host can touch it */
    size_t bytes;
    uint64_t access;
    bool is_bound, is_enabled;
    int transfers;
    struct fid_mr *real; /* if peers may reach it */
};

/* A write or read that the real provider has yet to get. */
struct held {
    struct link link;
    int64_t due;
    bool is_write;
    struct iovec local;
    struct fi_rma_iov remote;
    struct fi_msg_rma message;
};

/* What the real provider gets as the context, in the caller's own. */
struct context {
    struct registration *registration;
    struct fi_context scribbled;
};

static struct fi_ops_fabric real_fabric, our_fabric;
static struct fi_ops_domain real_domain, our_domain;
static struct fi_ops_msg real_messages, our_messages;
static struct fi_ops_tagged real_tagged, our_tagged;
static struct fi_ops_cq real_queue, our_queue;
static struct fi_ops_rma real_rma, our_rma;
static struct fi_ops_ep our_options;
static struct fi_ops_mr *real_registrar;
static struct fid *endpoint;
static struct link held = LIST_INITIALIZER(held);
static char *posing_fabric; /* its real name */
static int injected_sends, tagged_sends, posted_receives, writes, reads, universe_size, gpu_regions;
static bool shares_receives, is_efa, has_hmem;

/* For a provider that needs no registration. */
static struct registration all_memory = {.bytes = SIZE_MAX, .access = UINT64_MAX};

static void fail(const char *what)
{
    fprintf(stderr, "the provider demands that %s\n", what);
    abort();
}

static void *find_real(const char *name)
{
    return dlsym(dlopen(REAL_LIBRARY, RTLD_NOW | RTLD_DEEPBIND), name);
}

static bool mischief_is(const char *name)
{
    const char *mischief = getenv("MISCHIEF");
    return mischief && strcmp(mischief, name) == 0;
}

static bool poses(const struct fi_fabric_attr *fabric)
{
    const char *name = getenv("POSE_AS");
    return name && strcmp(fabric->prov_name, name) == 0;
}

__attribute__((destructor)) static void print_counts(void)
{
    if (posing_fabric)
        printf("%d injected, %d tagged, %d posted, universe %d, %s receives, %d writes, %d reads, "
               "%d on GPUs\n",
               injected_sends, tagged_sends, posted_receives, universe_size,
               shares_receives ? "shared" : "own", writes, reads, gpu_regions);
}

static int close_registration(struct fid *fid)
{
    struct registration *registration = (struct registration *)fid;
    DEMAND(!registration->transfers || registration->bytes <= LARGE_PACKET_BYTES);
    if (registration->real)
        fi_close(&registration->real->fid);
    free(registration);
    return 0;
}

static int bind_registration(struct fid *fid, struct fid *target, uint64_t flags)
{
    DEMAND(target == endpoint && !flags);
    ((struct registration *)fid)->is_bound = true;
    return 0;
}

static int enable_registration(struct fid *fid, int command, void *argument)
{
    DEMAND(command == FI_ENABLE && !argument && ((struct registration *)fid)->is_bound);
    ((struct registration *)fid)->is_enabled = true;
    return 0;
}

/* A key of ours holds the address, so that a peer can turn addresses into offsets. */
static int expose(struct fid *domain, struct registration *made)
{
    static uint64_t count;
    count++;
    if (!mischief_is("own_keys"))
        made->mr.key = count << ADDRESS_BITS | (uintptr_t)made->start;
    else if (count % 2)
        return -FI_ENOKEY;
    else
        DEMAND(made->mr.key >> 8 * OWN_KEY_BYTES == 0);
    return real_registrar->reg(domain, made->start, made->bytes, made->access, 0, made->mr.key, 0,
                               &made->real, NULL);
}

static ptrdiff_t find_detour(const char *start, size_t bytes)
{
    char *(*reach)(const void *, size_t, bool) =
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "reach");
    DEMAND(has_hmem && reach && reach(start, bytes, true) && reach(start, bytes, true) != start);
    gpu_regions++;
    return reach(start, bytes, true) - start;
}

static int register_memory(struct fid *domain, const struct fi_mr_attr *wanted, uint64_t flags,
                           struct fid_mr **mr)
{
    const char *start = wanted->mr_iov->iov_base;
    size_t bytes = wanted->mr_iov->iov_len;
    uint64_t access = wanted->access;
    static struct fi_ops operations = {.size = sizeof operations,
                                       .close = close_registration,
                                       .bind = bind_registration,
                                       .control = enable_registration};
    DEMAND(domain && bytes && wanted->iov_count == 1 && !wanted->offset && !flags);
    if (wanted->iface == FI_HMEM_CUDA && mischief_is("no_cuda"))
        return -FI_ENOSYS;
    if (mischief_is("pinning") && bytes > PINNED_LIMIT && access != (FI_WRITE | FI_READ))
        return -FI_ENOMEM;
    struct registration *made = malloc(sizeof *made);
    *made = (struct registration){{.fid.ops = &operations, made, wanted->requested_key},
                                  start,
                                  wanted->iface == FI_HMEM_CUDA ? find_detour(start, bytes) : 0,
                                  bytes,
                                  .access = access};
    int result = access & FI_REMOTE_WRITE ? expose(domain, made) : 0;
    if (result)
        free(made);
    else
        *mr = &made->mr;
    return result;
}

/* Returns whether to take the transfer this time. */
static bool admits(const void *data, size_t bytes, void *descriptor, uint64_t access, void *context)
{
    static unsigned posts;
    struct registration *registration = descriptor ? descriptor : &all_memory;
    DEMAND(registration->is_enabled && (registration->access & access));
    DEMAND((const char *)data >= registration->start &&
           (uintptr_t)data + bytes - (uintptr_t)registration->start <= registration->bytes);
    DEMAND(context && bytes <= MESSAGE_LIMIT);
    memset(context, 0xa5, sizeof(struct fi_context2));
    ((struct context *)context)->registration = registration;
    return ++posts % 5;
}

static ssize_t count_if_posted(ssize_t result, void *context)
{
    ((struct context *)context)->registration->transfers += result == 0;
    return result;
}

/* A forgery's context is its own memory with the low bit set. */
static void forge(struct fid_ep *ep, const void *data, size_t bytes, fi_addr_t to)
{
    static unsigned forgeries;
    struct packet_header *copy = memcpy(malloc(bytes), data, bytes);
    struct record *first = (struct record *)(copy + 1);
    if (bytes > sizeof *copy)
        memset(first + 1, 0x5a, bytes - sizeof *copy - sizeof *first);
    if (bytes == sizeof *copy || forgeries++ % 3 == 0)
        copy->secret.words[1] ^= 1;
    else if (forgeries % 3)
        first->payload_bytes += 1 << 20;
    else
        copy->sender = UINT32_MAX;
    if (real_messages.send(ep, copy, bytes, NULL, to, (char *)copy + 1))
        free(copy);
}

static void lie(void *data, size_t bytes)
{
    for (size_t at = sizeof(struct packet_header); at < bytes;) {
        struct record *record = (struct record *)((char *)data + at);
        if (record->kind == FRAME_FIRST)
            ((struct first_body *)record_body(record))->fragment_bytes = record->payload_bytes + 64;
        at += record_bytes(record->payload_bytes, record->body_bytes);
    }
}

static ssize_t send_packet(struct fid_ep *ep, const void *data, size_t bytes, void *descriptor,
                           fi_addr_t to, void *context)
{
    if (!admits(data, bytes, descriptor, FI_SEND, context))
        return -FI_EAGAIN;
    if (mischief_is("forgeries"))
        forge(ep, data, bytes, to);
    if (mischief_is("lie"))
        lie((void *)data, bytes);
    return count_if_posted(real_messages.send(ep, data, bytes, NULL, to, context), context);
}

static ssize_t deliver_packet(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
    static int attempts;
    void *data = message->msg_iov->iov_base;
    size_t bytes = message->msg_iov->iov_len;
    DEMAND(flags & FI_DELIVERY_COMPLETE);
    if (mischief_is("dropping") && attempts < 2) {
        char *copy = memcpy(malloc(bytes), data, bytes);
        if (attempts && real_messages.send(ep, copy, bytes, NULL, message->addr, copy + 1)) {
            free(copy);
            return -FI_EAGAIN;
        }
        if (!attempts++)
            free(copy);
        return -FI_ENOTCONN;
    }
    if (!admits(data, bytes, *message->desc, FI_SEND, message->context))
        return -FI_EAGAIN;
    if (mischief_is("lie"))
        lie(data, bytes);
    struct fi_msg real = *message;
    real.desc = NULL;
    return count_if_posted(real_messages.sendmsg(ep, &real, flags), message->context);
}

static ssize_t inject_packet(struct fid_ep *ep, const void *data, size_t bytes, fi_addr_t to)
{
    ssize_t result = real_messages.inject(ep, data, bytes, to);
    injected_sends += result == 0;
    return result;
}

static ssize_t receive_packet(struct fid_ep *ep, void *data, size_t bytes, void *descriptor,
                              fi_addr_t from, void *context)
{
    if (!admits(data, bytes, descriptor, FI_RECV, context))
        return -FI_EAGAIN;
    ssize_t result = real_messages.recv(ep, data, bytes, NULL, from, context);
    posted_receives += result == 0;
    return count_if_posted(result, context);
}

static void *reachable(const void *data, const struct registration *registration)
{
    return (char *)data + (registration ? registration->detour : 0);
}

static ssize_t send_tagged(struct fid_ep *ep, const void *data, size_t bytes, void *descriptor,
                           fi_addr_t to, uint64_t tag, void *context)
{
    DEMAND(tag >> TAG_BITS == 0);
    if (!admits(data, bytes, descriptor, FI_SEND, context))
        return -FI_EAGAIN;
    ssize_t result =
        real_tagged.send(ep, reachable(data, descriptor), bytes, NULL, to, tag, context);
    tagged_sends += result == 0;
    return count_if_posted(result, context);
}

static ssize_t receive_tagged(struct fid_ep *ep, void *data, size_t bytes, void *descriptor,
                              fi_addr_t from, uint64_t tag, uint64_t ignored, void *context)
{
    if (!admits(data, bytes, descriptor, FI_RECV, context))
        return -FI_EAGAIN;
    return count_if_posted(
        real_tagged.recv(ep, reachable(data, descriptor), bytes, NULL, from, tag, ignored, context),
        context);
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static ssize_t hold(const struct fi_msg_rma *message, uint64_t access)
{
    const struct iovec *local = message->msg_iov;
    DEMAND(message->iov_count == 1 && message->rma_iov_count == 1);
    if (!admits(local->iov_base, local->iov_len, *message->desc, access, message->context))
        return -FI_EAGAIN;
    struct held *made = malloc(sizeof *made);
    *made = (struct held){
        .due = now() + HOLD_TIME, access == FI_WRITE, *local, *message->rma_iov, *message};
    made->message.msg_iov = &made->local;
    made->message.rma_iov = &made->remote;
    made->message.desc = NULL;
    if (is_efa)
        made->remote.addr -= made->remote.key & ((1ULL << ADDRESS_BITS) - 1);
    list_append(&held, &made->link);
    ++*(made->is_write ? &writes : &reads);
    return count_if_posted(0, message->context);
}

static ssize_t hold_write(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    DEMAND(&ep->fid == endpoint && flags & FI_DELIVERY_COMPLETE);
    return hold(message, FI_WRITE);
}

static ssize_t hold_read(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    DEMAND(&ep->fid == endpoint && flags & FI_COMPLETION);
    return hold(message, FI_READ);
}

static void release_held(void)
{
    struct fid_ep *ep = (struct fid_ep *)endpoint;
    LIST_FOR_EACH(link, &held) {
        struct held *next = (struct held *)link;
        if (now() < next->due)
            return;
        ssize_t result = next->is_write ? real_rma.writemsg(ep, &next->message,
                                                            FI_COMPLETION | FI_DELIVERY_COMPLETE)
                                        : real_rma.readmsg(ep, &next->message, FI_COMPLETION);
        if (result == -FI_EAGAIN)
            return;
        DEMAND(result == 0);
        list_remove(link);
        free(next);
    }
}

static int say_if_emulated(struct fid *fid, int level, int name, void *value, size_t *bytes)
{
    DEMAND(fid == endpoint && level == FI_OPT_ENDPOINT && name < 0 && *bytes == sizeof(bool));
    *(bool *)value = mischief_is("emulation");
    return 0;
}

/* Gathers what there is, and hands it over newest first. */
static ssize_t read_queue(struct fid_cq *queue, void *into, size_t capacity)
{
    struct fi_cq_msg_entry *entries = into, entry;
    size_t count = 0;
    ssize_t result = 0;
    release_held();
    while (count < capacity && (result = real_queue.read(queue, &entry, 1)) == 1) {
        if ((uintptr_t)entry.op_context & 1) {
            free((char *)entry.op_context - 1);
            continue;
        }
        ((struct context *)entry.op_context)->registration->transfers--;
        memmove(entries + 1, entries, count++ * sizeof entry);
        entries[0] = entry;
    }
    return count ? (ssize_t)count : result;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *wanted, struct fid_cq **queue,
                      void *context)
{
    if (wanted->wait_obj != FI_WAIT_NONE)
        return -FI_ENOSYS;
    DEMAND(wanted->format == FI_CQ_FORMAT_MSG && wanted->size < INT32_MAX);
    TRY(real_domain.cq_open(domain, wanted, queue, context));
    our_queue = real_queue = *(*queue)->ops;
    our_queue.read = read_queue;
    (*queue)->ops = &our_queue;
    return 0;
}

/* The offer as the real library made it. */
static struct fi_info *undisguised(const struct fi_info *offer)
{
    return (struct fi_info *)offer->handle;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *offer, struct fid_ep **ep,
                         void *context)
{
    if (offer->ep_attr->type != FI_EP_RDM) /* a connection of the provider's own */
        return real_domain.endpoint(domain, offer, ep, context);
    TRY(real_domain.endpoint(domain, undisguised(offer), ep, context));
    endpoint = &(*ep)->fid;
    shares_receives = getenv("FI_OFI_RXM_USE_SRX");
    our_messages = real_messages = *(*ep)->msg;
    our_messages.send = send_packet;
    our_messages.sendmsg = deliver_packet;
    our_messages.inject = inject_packet;
    our_messages.recv = receive_packet;
    (*ep)->msg = &our_messages;
    our_tagged = real_tagged = *(*ep)->tagged;
    our_tagged.send = send_tagged;
    our_tagged.recv = receive_tagged;
    (*ep)->tagged = &our_tagged;
    if (offer->caps & FI_RMA) {
        our_rma = real_rma = *(*ep)->rma;
        our_rma.writemsg = hold_write;
        our_rma.readmsg = hold_read;
        (*ep)->rma = &our_rma;
    }
    our_options = *(*ep)->ops;
    our_options.getopt = say_if_emulated;
    (*ep)->ops = &our_options;
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *offer, struct fid_domain **domain,
                       void *context)
{
    static struct fi_ops_mr registrar = {.size = sizeof registrar, .regattr = register_memory};
    /* efa caches registrations only for a caller that makes none. */
    all_memory.is_enabled = is_efa = strcmp(offer->fabric_attr->prov_name, "efa") == 0;
    DEMAND(!(offer->domain_attr->mr_mode & FI_MR_LOCAL) == all_memory.is_enabled);
    has_hmem = offer->caps & FI_HMEM;
    TRY(real_fabric.domain(fabric, undisguised(offer), domain, context));
    our_domain = real_domain = *(*domain)->ops;
    our_domain.cq_open = open_queue;
    our_domain.endpoint = open_endpoint;
    (*domain)->ops = &our_domain;
    real_registrar = (*domain)->mr;
    (*domain)->mr = &registrar;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    struct fi_fabric_attr real = *attr;
    if (poses(attr) && mischief_is("closed"))
        return -FI_ENOMEM;
    if (poses(attr)) {
        real.prov_name = POSER;
        real.name = posing_fabric;
    }
    TRY(REAL(fi_fabric)(&real, fabric, context));
    our_fabric = real_fabric = *(*fabric)->ops;
    our_fabric.domain = open_domain;
    (*fabric)->ops = &our_fabric;
    return 0;
}

static void pose(struct fi_info *offer, const char *name)
{
    posing_fabric = undisguised(offer)->fabric_attr->name;
    free(offer->fabric_attr->name);
    free(offer->fabric_attr->prov_name);
    offer->fabric_attr->name = strdup("TCP-127.0.0.0/8");
    offer->fabric_attr->prov_name = strdup(name);
    offer->rx_attr->size = SIZE_MAX;
    offer->tx_attr->inject_size = 128;
    if (strcmp(name, "efa") == 0)
        offer->domain_attr->mr_mode |= FI_MR_VIRT_ADDR;
    if (mischief_is("own_keys")) {
        offer->domain_attr->mr_mode &= ~FI_MR_PROV_KEY;
        offer->domain_attr->mr_key_size = OWN_KEY_BYTES;
    }
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info)
{
    int mr_mode = FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    DEMAND((hints->mode & FI_CONTEXT2) && (hints->domain_attr->mr_mode & mr_mode) == mr_mode);
    const char *universe = getenv("FI_UNIVERSE_SIZE");
    universe_size = universe ? (int)strtol(universe, NULL, 10) : 0;
    struct fi_info real = *hints;
    struct fi_fabric_attr poser = {.prov_name = POSER};
    if (hints->fabric_attr->prov_name && poses(hints->fabric_attr))
        real.fabric_attr = &poser;
    struct fi_domain_attr domain = *hints->domain_attr;
    DEMAND(!(hints->caps & FI_HMEM) || domain.mr_mode & FI_MR_HMEM);
    domain.mr_mode &= ~FI_MR_HMEM;
    real.domain_attr = &domain;
    real.caps &= ~FI_HMEM;
    TRY(REAL(fi_getinfo)(version, node, service, flags, &real, info));
    for (struct fi_info *offer = *info; offer; offer = offer->next) {
        offer->handle = (struct fid *)REAL(fi_dupinfo)(offer);
        offer->mode = FI_CONTEXT2;
        offer->caps |= hints->caps & FI_HMEM;
        offer->domain_attr->mr_mode = mr_mode;
        offer->rx_attr->size = RECEIVE_LIMIT;
        offer->ep_attr->max_msg_size = MESSAGE_LIMIT;
        offer->ep_attr->mem_tag_format = (1 << TAG_BITS) - 1;
        const char *name = getenv("POSE_AS");
        if (name && strcmp(offer->fabric_attr->prov_name, POSER) == 0)
            pose(offer, name);
    }
    return 0;
}

uint32_t fi_version(void)
{
    return REAL(fi_version)();
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    return REAL(fi_dupinfo)(info);
}

void fi_freeinfo(struct fi_info *info)
{
    REAL(fi_freeinfo)(info);
}

const char *fi_strerror(int errnum)
{
    return REAL(fi_strerror)(errnum);
}
