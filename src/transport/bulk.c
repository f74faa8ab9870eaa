/* Cutting a bulk into tagged transfers, and collecting them. */
#include "transport/bulk.h"
#include "base/memory.h"
#include "transport/arrival.h"
#include "transport/courier.h"
#include "transport/fabric.h"
#include "transport/remote.h"

/* Over TCP, pieces let the receiver's kernel work while the sender's still does. */
enum { PIECE_UNIT = 2 * PACKET_STREAM_BYTES, PIECE_LIMIT = 32, POSTED_LIMIT = 1024 };

struct piece {
    struct transfer transfer;
    struct bulk *bulk;
    int64_t bytes;
};

struct bulk {
    struct link link; /* in `finished` */
    const struct remote *remote;
    bool is_send;
    char *data;
    int64_t bytes;
    struct region region;
    bulk_handler *handler;
    void *argument;
    struct piece *pieces;
    int unfinished;
};

atomic_int bulks_under_way;

static struct link refused = LIST_INITIALIZER(refused), finished = LIST_INITIALIZER(finished);
static atomic_bool has_moved;
static int64_t receives_posted;

static struct bulk *bulk_new(struct bulk wanted)
{
    courier_lock();
    bool is_usable = provider.add_region(&wanted.region, wanted.data, wanted.bytes, wanted.is_send);
    courier_unlock();
    return is_usable ? memory_copy_of(&wanted, sizeof wanted) : NULL;
}

struct bulk *bulk_offer(const struct channel *channel, const void *data, int64_t bytes,
                        bulk_handler *handler, void *argument)
{
    return bulk_new((struct bulk){.remote = channel->remote,
                                  .is_send = true,
                                  .data = (char *)data,
                                  .bytes = bytes,
                                  .handler = handler,
                                  .argument = argument});
}

void bulk_withdraw(struct bulk *bulk)
{
    courier_lock();
    provider.remove_region(&bulk->region);
    courier_unlock();
    free(bulk->pieces);
    free(bulk);
}

static void finish_piece(struct transfer *transfer, const char *failure)
{
    struct piece *piece = (struct piece *)transfer;
    struct bulk *bulk = piece->bulk;
    if (failure || transfer->bytes != piece->bytes) {
        fabric_fail(bulk->remote->rank, failure ? failure : "a message was cut short");
        return;
    }
    receives_posted -= !bulk->is_send;
    if (--bulk->unfinished == 0)
        list_append(&finished, &bulk->link);
    has_moved = true;
}

/* One that is refused again goes to the back, so that a full peer does not hold up the others. */
void bulks_retry(void)
{
    while (!list_is_empty(&refused)) {
        struct link *link = refused.next;
        list_remove(link);
        if (!provider.post(CONTAINER_OF(link, struct transfer, link))) {
            list_append(&refused, link);
            return;
        }
    }
}

static void start(struct bulk *bulk, struct bulk_grant grant)
{
    int count = bulk->unfinished = (int)divide_up(bulk->bytes, grant.piece_bytes);
    bulk->pieces = memory_array(count, sizeof *bulk->pieces);
    bulks_under_way++;
    courier_lock();
    receives_posted += bulk->is_send ? 0 : count;
    for (int i = 0; i < count; i++) {
        struct piece *piece = &bulk->pieces[i];
        piece->bulk = bulk;
        piece->bytes = min64(grant.piece_bytes, bulk->bytes - i * grant.piece_bytes);
        piece->transfer = (struct transfer){.kind = bulk->is_send ? TRANSFER_TAGGED_SEND
                                                                  : TRANSFER_TAGGED_RECEIVE,
                                            .data = bulk->data + i * grant.piece_bytes,
                                            .bytes = piece->bytes,
                                            .region = &bulk->region,
                                            .address = bulk->remote->address,
                                            .tag = (grant.first_tag + i) & fabric_traits.tag_mask,
                                            .finish = finish_piece};
        if (!provider.post(&piece->transfer))
            list_append(&refused, &piece->transfer.link);
    }
    courier_call(COURIER_WATCHFUL);
    courier_unlock();
}

bool bulk_send(struct bulk *bulk, struct bulk_grant grant)
{
    if (grant.piece_bytes > bulk->bytes || grant.piece_bytes < divide_up(bulk->bytes, PIECE_LIMIT))
        return false;
    start(bulk, grant);
    return true;
}

/* The fewer receives are left, the fewer a bulk gets. Returns 0 if they are too few. */
static int64_t choose_piece_bytes(int64_t bytes)
{
    courier_lock();
    int64_t left =
        min64(fabric_traits.receive_limit - ARRIVAL_PACKETS, POSTED_LIMIT) - receives_posted;
    courier_unlock();
    if (left <= 0)
        return 0;
    int64_t most = min64(divide_up(left, 8), PIECE_LIMIT);
    int64_t piece_bytes = min64(round_up(divide_up(bytes, most), PIECE_UNIT), bytes);
    return piece_bytes <= fabric_traits.largest_transfer ? piece_bytes : 0;
}

struct bulk_grant bulk_receive(const struct channel *channel, void *data, int64_t bytes,
                               bulk_handler *handler, void *argument)
{
    /* A tag takes the place of the secret, so it is as hard to guess as its bits allow. */
    static uint64_t next_tag;
    if (!next_tag)
        linux_random(&next_tag, sizeof next_tag);
    struct bulk_grant grant = {next_tag, choose_piece_bytes(bytes)};
    struct bulk *bulk = !grant.piece_bytes ? NULL
                                           : bulk_new((struct bulk){.remote = channel->remote,
                                                                    .data = data,
                                                                    .bytes = bytes,
                                                                    .handler = handler,
                                                                    .argument = argument});
    if (!bulk)
        return (struct bulk_grant){0};
    next_tag += PIECE_LIMIT;
    start(bulk, grant);
    return grant;
}

static struct bulk *take_finished(void)
{
    courier_lock();
    struct link *link = list_is_empty(&finished) ? NULL : finished.next;
    if (link)
        list_remove(link);
    courier_unlock();
    return (struct bulk *)link;
}

bool bulks_deliver(void)
{
    if (!has_moved)
        return false;
    has_moved = false;
    for (struct bulk *bulk; (bulk = take_finished());) {
        struct bulk ended = *bulk;
        bulk_withdraw(bulk);
        bulks_under_way--;
        ended.handler(ended.argument, ended.bytes);
    }
    return true;
}
