/* Each access takes one of a fixed number of slots. Short data is copied through its slot, which is
 * registered already. Longer data is registered where it lies, and takes any rail. */
#include "transport/ofi/rdma.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/peer_error.h"
#include "transport/ofi/provider_thread.h"
#include <string.h>

enum { SLOT_COUNT = 256 };

struct exposure {
    struct link link; /* in `exposures` */
    struct region region;
};

struct slot {
    struct transfer transfer; /* of the present piece; in `unused` or `finished` at other times */
    struct remote_peer *remote;
    struct rdma_access access;
    int64_t moved;
    struct region region; /* of data that is not copied */
    _Alignas(CACHE_LINE) char copy[RDMA_COPIED_BYTES];
};

atomic_int rdma_under_way;

static struct slot *slots; /* NULL until the first exposure */
static struct region slots_region;
static struct link exposures = LIST_INITIALIZER(exposures), unused = LIST_INITIALIZER(unused);

static struct link finished = LIST_INITIALIZER(finished); /* under the provider's lock */
static atomic_bool has_moved;

static struct slot *slot_of(struct link *link)
{
    return CONTAINER_OF(link, struct slot, transfer.link);
}

static bool is_available(void)
{
    return provider_traits.has_rdma;
}

static bool make_slots(void)
{
    slots = aligned_alloc(CACHE_LINE, SLOT_COUNT * sizeof *slots);
    if (!slots ||
        !provider.add_region(
            &slots_region, (struct bulk_memory){(char *)slots, .bytes = SLOT_COUNT * sizeof *slots},
            USE_FOR_COPIES)) {
        free(slots);
        slots = NULL;
    }
    for (int i = 0; slots && i < SLOT_COUNT; i++)
        list_append(&unused, &slots[i].transfer.link);
    return slots;
}

static struct exposure *expose(void *data, int64_t bytes, struct rdma_key *key)
{
    struct exposure made = {0};
    provider_lock();
    bool is_usable =
        (slots || make_slots()) &&
        (!bytes || provider.add_region(&made.region, (struct bulk_memory){data, .bytes = bytes},
                                       USE_FOR_PEERS));
    if (is_usable && bytes)
        *key = provider.key_of(&made.region, data);
    provider_unlock();
    if (!is_usable)
        return NULL;
    struct exposure *exposure = memory_copy_of(&made, sizeof made);
    list_append(&exposures, &exposure->link);
    return exposure;
}

static void conceal(struct exposure *exposure)
{
    provider_lock();
    provider.remove_region(&exposure->region);
    provider_unlock();
    list_remove(&exposure->link);
    free(exposure);
}

void rdma_unregister(void)
{
    LIST_FOR_EACH(link, &exposures)
        provider.remove_region(&((struct exposure *)link)->region);
    provider.remove_region(&slots_region);
    free(slots);
    slots = NULL;
    list_init(&unused);
}

static bool has_room(void)
{
    return !list_is_empty(&unused);
}

static bool is_copied(const struct rdma_access *access)
{
    return access->bytes <= RDMA_COPIED_BYTES;
}

static void finish_piece(struct transfer *transfer, const char *failure)
{
    if (failure) {
        peer_error_note(((struct slot *)transfer)->remote->rank, failure);
        return;
    }
    list_append(&finished, &transfer->link);
    has_moved = true;
}

/* With the provider's lock. */
static void post_piece(struct slot *slot)
{
    const struct rdma_access *access = &slot->access;
    char *data = is_copied(access) ? slot->copy : access->data;
    slot->transfer = (struct transfer){
        .kind = access->is_put ? TRANSFER_WRITE : TRANSFER_READ,
        .data = data + slot->moved,
        .bytes = min64(access->bytes - slot->moved, provider_traits.largest_transfer),
        .region = is_copied(access) ? &slots_region : &slot->region,
        .peer = &slot->remote->destination,
        .may_take_rail = !is_copied(access),
        .key = access->key,
        .offset = access->offset + slot->moved,
        .finish = finish_piece};
    outgoing_post(&slot->transfer);
    provider_thread_call(PACE_WATCHFUL);
}

static bool start(const struct channel *channel, const struct rdma_access *access)
{
    struct slot *slot = slot_of(unused.previous); /* the warmest */
    slot->remote = channel->state;
    slot->access = *access;
    slot->moved = 0;
    if (is_copied(access) && access->is_put)
        memcpy(slot->copy, access->data, access->bytes);
    outgoing_lock_with_address(slot->remote);
    bool is_usable = is_copied(access) ||
                     provider.add_region(&slot->region,
                                         (struct bulk_memory){access->data, .bytes = access->bytes},
                                         access->is_put ? USE_FOR_PUT : USE_FOR_GET);
    if (is_usable) {
        list_remove(&slot->transfer.link);
        rdma_under_way++;
        post_piece(slot);
    }
    provider_unlock();
    return is_usable;
}

/* Returns an access that is over, or NULL. Those that have more pieces go on. */
static struct slot *take_finished(void)
{
    struct slot *ended = NULL;
    provider_lock();
    while (!ended && !list_is_empty(&finished)) {
        struct slot *slot = slot_of(finished.next);
        list_remove(&slot->transfer.link);
        slot->moved += slot->transfer.bytes;
        if (slot->moved < slot->access.bytes)
            post_piece(slot);
        else
            ended = slot;
    }
    if (ended && !is_copied(&ended->access))
        provider.remove_region(&ended->region);
    provider_unlock();
    return ended;
}

bool rdma_deliver(void)
{
    if (!has_moved)
        return false;
    has_moved = false;
    for (struct slot *slot; (slot = take_finished());) {
        const struct rdma_access *access = &slot->access;
        if (is_copied(access) && !access->is_put)
            memcpy(access->data, slot->copy, access->bytes);
        rdma_under_way--;
        list_append(&unused, &slot->transfer.link);
        access->handler(access->argument);
    }
    return true;
}

const struct rdma_operations rdma_operations = {is_available, expose, conceal, has_room, start};
