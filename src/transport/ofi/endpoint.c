/* The `provider` over libfabric: opening and closing its endpoints, and their addresses. */
#include "base/integers.h"
#include "bootstrap/bootstrap.h"
#include "net/election.h"
#include "net/libfabric.h"
#include "net/route.h"
#include "transport/ofi/provider.h"
#include "transport/ofi/transfer.h"
#include "transport/record.h"
#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Wait sets are deprecated in versions that no longer need one. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    RAIL_ADDRESS_OFFSET = 64, /* past the main one; only adapters with IP addresses make rails */
    UNBOUNDED_QUEUE = 2048,   /* what we take of a queue whose size is SIZE_MAX */
    /* ofi_rxm makes one completion queue of 128 entries or more for each rank of the universe, and
     * an adapter refuses one that is too long. We never have that much under way. */
    LEAST_UNIVERSE = 16,
    LARGEST_UNIVERSE = 4096,
    /* It posts 128 buffers of 16 KB for each peer, or 4,096 that all share. */
    LEAST_RANKS_TO_SHARE_RECEIVES = 33,
    MOST_FIRST_WAITS = 16
};

/* Providers take these only from the environment. The user's own values hold. */
static struct variable {
    const char *name;
    bool is_ours;
} universe_size = {"FI_UNIVERSE_SIZE", false}, shared_receives = {"FI_OFI_RXM_USE_SRX", false};

static struct interface rail_interface;

static void set_variable(struct variable *variable, int64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%d", (int)value);
    variable->is_ours = !getenv(variable->name) && !setenv(variable->name, text, 0);
}

/* A job that this one starts may have another size. Returns whether the variable was ours. */
static bool unset_variable(struct variable *variable)
{
    bool was_ours = variable->is_ours;
    if (was_ours)
        unsetenv(variable->name);
    variable->is_ours = false;
    return was_ours;
}

static bool load(void)
{
    set_variable(&universe_size, min64(max64(job.size, LEAST_UNIVERSE), LARGEST_UNIVERSE));
    libfabric_load(this_host.has_gpus);
    unset_variable(&universe_size);
    return libfabric_needs_route();
}

static void close_objects(struct fabric_endpoint *ofi)
{
    /* Every object starts with its `fid`. */
    void *objects[] = {ofi->endpoint,  ofi->queue,  ofi->wait_set,
                       ofi->addresses, ofi->domain, ofi->fabric};
    for (size_t i = 0; i < ARRAY_LENGTH(objects); i++)
        if (objects[i])
            fi_close(objects[i]);
    *ofi = (struct fabric_endpoint){.offer = ofi->offer};
}

static void close_all(struct fabric_endpoint *ofi)
{
    close_objects(ofi);
    libfabric.freeinfo(ofi->offer);
    ofi->offer = NULL;
}

/* Some providers let an endpoint close only after its regions, so close_all tries again. */
static void shut_down(void (*remove_regions)(void))
{
    for (int i = 0; i < fabric_endpoint_count; i++)
        if (fi_close(&fabric_endpoints[i].endpoint->fid) == 0)
            fabric_endpoints[i].endpoint = NULL;
    remove_regions();
    while (fabric_endpoint_count)
        close_all(&fabric_endpoints[--fabric_endpoint_count]);
}

static bool is_plain_tcp(const struct fi_info *offer)
{
    const char *name = offer->fabric_attr->prov_name;
    return strcmp(name, "tcp") == 0 || strcmp(name, "net") == 0;
}

/* Before libfabric 1.19, fi_trywait does nothing in the TCP providers, and their descriptor stays
 * readable. Only fi_wait clears it without blocking. A provider's major version is 118 for 1.18. */
static bool needs_wait_set(struct fabric_endpoint *ofi)
{
    return FI_MAJOR(ofi->offer->fabric_attr->prov_version) < 119 && is_plain_tcp(ofi->offer);
}

static int64_t queue_size(size_t offered)
{
    return offered > INT32_MAX ? UNBOUNDED_QUEUE : (int64_t)offered;
}

/* Returns how many there are. The TCP providers' list starts with one of its own, and gains the
 * rest, for good, in the first wait that has not timed out before it begins. */
static int list_descriptors(struct fabric_endpoint *ofi, enum fi_wait_obj kind)
{
    *ofi->descriptors = (struct pollfd){.events = POLLIN};
    if (kind == FI_WAIT_FD)
        return fi_control(&ofi->queue->fid, FI_GETWAIT, &ofi->descriptors->fd) == 0;
    for (int waits = 0; waits < MOST_FIRST_WAITS; waits++) {
        struct fi_wait_pollfd list = {.nfds = DESCRIPTORS_PER_ENDPOINT, .fd = ofi->descriptors};
        if (fi_control(&ofi->queue->fid, FI_GETWAIT, &list))
            return 0;
        if (list.nfds > 1)
            return (int)list.nfds;
        fi_cq_sread(ofi->queue, &(struct fi_cq_msg_entry){0}, 1, NULL, 1 + waits /* ms */);
    }
    return 0;
}

/* Not every provider has descriptors to sleep on, and some have one that only a poll signals. Over
 * TCP a single one would be an epoll instance around another, which slows every arrival. */
static int open_queue(struct fabric_endpoint *ofi)
{
    enum fi_wait_obj kind = is_plain_tcp(ofi->offer) ? FI_WAIT_POLLFD : FI_WAIT_FD;
    struct fi_cq_attr wanted = {.format = FI_CQ_FORMAT_MSG,
                                .wait_obj = kind,
                                .size = queue_size(ofi->offer->tx_attr->size) +
                                        queue_size(ofi->offer->rx_attr->size)};
    if (needs_wait_set(ofi)) {
        TRY(fi_wait_open(ofi->fabric, &(struct fi_wait_attr){.wait_obj = kind}, &ofi->wait_set));
        wanted.wait_obj = FI_WAIT_SET;
        wanted.wait_set = ofi->wait_set;
    }
    if (libfabric_kind_of(ofi->offer)->signals &&
        fi_cq_open(ofi->domain, &wanted, &ofi->queue, NULL) == 0) {
        ofi->descriptor_count = list_descriptors(ofi, kind);
        return 0;
    }
    wanted.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(ofi->domain, &wanted, &ofi->queue, NULL);
}

static int open_objects(struct fabric_endpoint *ofi)
{
    struct fi_av_attr table = {.type = ofi->offer->domain_attr->av_type};
    TRY(libfabric.fabric(ofi->offer->fabric_attr, &ofi->fabric, NULL));
    TRY(fi_domain(ofi->fabric, ofi->offer, &ofi->domain, NULL));
    TRY(fi_av_open(ofi->domain, &table, &ofi->addresses, NULL));
    TRY(open_queue(ofi));
    TRY(fi_endpoint(ofi->domain, ofi->offer, &ofi->endpoint, NULL));
    TRY(fi_ep_bind(ofi->endpoint, &ofi->addresses->fid, 0));
    TRY(fi_ep_bind(ofi->endpoint, &ofi->queue->fid, FI_TRANSMIT | FI_RECV));
    return fi_enable(ofi->endpoint);
}

static int open_offer(struct fabric_endpoint *ofi)
{
    const struct provider_kind *kind = libfabric_kind_of(ofi->offer);
    if (kind->registers_itself)
        ofi->offer->domain_attr->mr_mode &= ~FI_MR_LOCAL;
    if (kind->tier == TIER_HARDWARE && job.size >= LEAST_RANKS_TO_SHARE_RECEIVES)
        set_variable(&shared_receives, 1);
    int result = open_objects(ofi);
    if (unset_variable(&shared_receives) && result) { /* not every adapter has a shared queue */
        close_objects(ofi);
        result = open_objects(ofi);
    }
    ofi->inject_limit = kind->tier == TIER_HARDWARE ? ofi->offer->tx_attr->inject_size : 0;
    return result;
}

/* Leading zeros of the format are bits that the provider keeps for itself. */
static uint64_t tag_mask(uint64_t format)
{
    return format ? UINT64_MAX >> __builtin_clzll(format) : UINT32_MAX;
}

/* efa emulates writes on older adapters. It says so since libfabric 1.18, by an option that older
 * headers lack. */
static bool emulates_writes(const struct fabric_endpoint *ofi)
{
    enum { EFA_EMULATED_WRITE = -(0xefa << 16) + 2 };
    bool is_emulated = true;
    return strcmp(ofi->offer->fabric_attr->prov_name, "efa") == 0 &&
           (fi_getopt(&ofi->endpoint->fid, FI_OPT_ENDPOINT, EFA_EMULATED_WRITE, &is_emulated,
                      &(size_t){sizeof is_emulated}) ||
            is_emulated);
}

static bool has_rdma(const struct fabric_endpoint *ofi)
{
    return libfabric_kind_of(ofi->offer)->has_rdma && ofi->offer->caps & FI_RMA &&
           !emulates_writes(ofi);
}

/* A rendezvous pays from the length that a link could carry during its round trip. */
static struct transport_traits traits_of(const struct fi_info *offer)
{
    const struct provider_kind *kind = libfabric_kind_of(offer);
    const struct fabric_costs *costs = kind->costs;
    struct transport_traits traits = record_traits;
    /* It takes a provider that keeps messages in order, and needs no memory registered. */
    traits.has_zero_copy = is_plain_tcp(offer) && !(offer->domain_attr->mr_mode & FI_MR_LOCAL);
    traits.reaches_gpus = kind->has_rdma && offer->caps & FI_HMEM;
    if (!costs)
        return traits;
    traits.latency = costs->latency;
    traits.message_cost = costs->message;
    traits.byte_cost = costs->byte;
    traits.eager_limit =
        max64(min64((int64_t)(2 * costs->latency / costs->byte), traits.eager_limit), EAGER_BYTES);
    return traits;
}

static struct provider_traits describe_offer(const struct fabric_endpoint *ofi)
{
    const struct fi_info *offer = ofi->offer;
    const struct provider_kind *kind = libfabric_kind_of(offer);
    return (struct provider_traits){.name = offer->fabric_attr->prov_name,
                                    .domain = offer->domain_attr->name,
                                    .largest_transfer =
                                        (int64_t)(offer->ep_attr->max_msg_size & INT64_MAX),
                                    .receive_limit = queue_size(offer->rx_attr->size),
                                    .tag_mask = tag_mask(offer->ep_attr->mem_tag_format),
                                    .has_descriptors = ofi->descriptor_count,
                                    .uses_sockets = kind->uses_sockets,
                                    .may_drop_connections = is_plain_tcp(offer),
                                    .is_hardware = kind->tier == TIER_HARDWARE,
                                    .has_rdma = has_rdma(ofi),
                                    .transport = traits_of(offer)};
}

static void keep_adapters(uint32_t usable, int first, int rail)
{
    fabric_endpoints[ENDPOINT_RAIL].offer = libfabric_keep_adapters(usable, first, rail);
}

/* Without it, the main endpoint carries everything. */
static void open_rail(struct provider_traits *traits)
{
    struct fabric_endpoint *ofi = &fabric_endpoints[ENDPOINT_RAIL];
    if (!ofi->offer)
        return;
    if (strcmp(ofi->offer->fabric_attr->prov_name, traits->name) != 0 ||
        !interface_find(ofi->offer->src_addr, &rail_interface) || open_offer(ofi)) {
        close_all(ofi);
        return;
    }
    fabric_endpoint_count++;
    traits->rail = ofi->offer->domain_attr->name;
    traits->largest_transfer =
        min64(traits->largest_transfer, describe_offer(ofi).largest_transfer);
    traits->has_rdma &= has_rdma(ofi);
    traits->transport.reaches_gpus &= traits_of(ofi->offer).reaches_gpus;
    traits->has_descriptors &= ofi->descriptor_count > 0;
}

/* Hosts that expected to use hardware have not probed their routes. */
static struct fi_info *next_offer(const struct interface **route)
{
    if (!*route && libfabric_needs_route()) {
        route_guess(&route_chosen);
        *route = &route_chosen;
    }
    return libfabric_next_offer(*route);
}

static struct provider_traits open_best(const struct interface *route)
{
    static char tried[512];
    struct fabric_endpoint *ofi = &fabric_endpoints[ENDPOINT_MAIN];
    int64_t best_tier = TIER_SLOW;
    tried[0] = '\0';
    while ((ofi->offer = next_offer(&route))) {
        const struct fi_info *offer = ofi->offer;
        enum provider_tier tier = libfabric_kind_of(offer)->tier;
        best_tier = min64(best_tier, tier);
        int result = open_offer(ofi);
        if (!result) {
            struct provider_traits traits = describe_offer(ofi);
            traits.fall = tier > best_tier ? tried + strlen("; ") : NULL;
            fabric_endpoint_count = 1;
            open_rail(&traits);
            return traits;
        }
        snprintf(tried + strlen(tried), sizeof tried - strlen(tried), "; %s on %s: %s",
                 offer->fabric_attr->prov_name, offer->domain_attr->name,
                 libfabric.strerror(-result));
        close_all(ofi);
    }
    election_die("libfabric cannot open an endpoint on %s%s%s%s. FI_PROVIDER and TUTTI_INTERFACE "
                 "choose another",
                 interface_host_name(), route ? ", interface " : "", route ? route->name : "",
                 tried);
}

static size_t name_endpoint(enum endpoint_role role, unsigned char *address, size_t bytes)
{
    int result = fi_getname(&fabric_endpoints[role].endpoint->fid, address, &bytes);
    if (result)
        election_die("libfabric cannot name its endpoint: %s", libfabric.strerror(-result));
    return bytes;
}

static size_t get_address(unsigned char address[PROVIDER_ADDRESS_BYTES])
{
    size_t bytes = name_endpoint(ENDPOINT_MAIN, address, PROVIDER_ADDRESS_BYTES);
    if (fabric_endpoint_count == 1)
        return bytes;
    return RAIL_ADDRESS_OFFSET + name_endpoint(ENDPOINT_RAIL, address + RAIL_ADDRESS_OFFSET,
                                               sizeof rail_interface.address);
}

/* Two ranks are on one rail if their addresses there share a subnet, which both see alike. */
static bool add_address(const unsigned char *address, struct destination *peer)
{
    struct interface other = {0};
    memcpy(&other.address, address + RAIL_ADDRESS_OFFSET, sizeof other.address);
    peer->shares_rail =
        fabric_endpoint_count > 1 && interface_shares_subnet(&rail_interface, &other);
    const void *names[] = {address, &other.address};
    for (int i = 0; i <= peer->shares_rail; i++)
        if (fi_av_insert(fabric_endpoints[i].addresses, names[i], 1, &peer->handles[i], 0, NULL) !=
            1)
            return false;
    return true;
}

static bool is_quiet(const struct fabric_endpoint *ofi)
{
    if (!ofi->descriptor_count)
        return true;
    if (ofi->wait_set)
        return fi_wait(ofi->wait_set, 0) == -FI_ETIMEDOUT;
    return fi_trywait(ofi->fabric, &(struct fid *){&ofi->queue->fid}, 1) != -FI_EAGAIN;
}

static bool may_sleep(void)
{
    for (int i = 0; i < fabric_endpoint_count; i++)
        if (!is_quiet(&fabric_endpoints[i]))
            return false;
    return true;
}

static int get_descriptors(struct pollfd *list)
{
    int count = 0;
    for (int i = 0; i < fabric_endpoint_count; i++)
        for (int nth = 0; nth < fabric_endpoints[i].descriptor_count; nth++)
            list[count++] = fabric_endpoints[i].descriptors[nth];
    return count;
}

const struct provider provider = {.load = load,
                                  .list_adapters = libfabric_list_adapters,
                                  .keep_adapters = keep_adapters,
                                  .open = open_best,
                                  .close = shut_down,
                                  .get_address = get_address,
                                  .add_address = add_address,
                                  .add_region = region_add,
                                  .remove_region = region_remove,
                                  .key_of = region_key,
                                  .post = transfer_post,
                                  .poll = transfers_poll,
                                  .may_sleep = may_sleep,
                                  .get_descriptors = get_descriptors};
