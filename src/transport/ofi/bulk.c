/* Cutting a bulk into pieces, each of which has a grant, and those into tagged transfers. */
#include "transport/ofi/bulk.h"
#include "base/memory.h"
#include "transport/ofi/incoming.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/peer_error.h"
#include "transport/ofi/provider_thread.h"

/* Over TCP, fragments let the receiver's kernel work while the sender's still does. */
enum { FRAGMENT_UNIT = 2 * RECORD_STREAM_BYTES, FRAGMENT_LIMIT = 32, POSTED_LIMIT = 1024 };

struct bulk {
    struct remote_peer *remote;
    char *data;
    int64_t bytes, granted, moved;
    struct region region;
    bulk_granter *granter; /* NULL on the sender */
    bulk_handler *handler;
    void *argument;
    bool is_paced;
};

struct fragment {
    struct transfer transfer;
    struct piece *piece;
    int64_t bytes;
};

struct piece {
    struct link link; /* in `finished` */
    struct bulk *bulk;
    int64_t bytes, granted_at;
    int count, unfinished;
    struct fragment fragments[];
};

atomic_int bulks_under_way;

static struct link finished = LIST_INITIALIZER(finished);
static atomic_bool has_moved;
static int64_t receives_posted; /* of the pieces that have not been delivered */

static struct bulk *bulk_new(struct bulk wanted, struct bulk_memory memory)
{
    wanted.data = memory.data;
    wanted.bytes = memory.bytes;
    provider_lock();
    bool is_usable = provider.add_region(&wanted.region, memory,
                                         wanted.granter ? USE_FOR_BULK_IN : USE_FOR_BULK_OUT);
    provider_unlock();
    return is_usable ? memory_copy_of(&wanted, sizeof wanted) : NULL;
}

static struct bulk *prepare(const struct channel *channel, struct bulk_memory memory,
                            bulk_handler *handler, void *argument)
{
    return bulk_new(
        (struct bulk){.remote = channel->state, .handler = handler, .argument = argument}, memory);
}

static void discard(struct bulk *bulk)
{
    if (bulk->is_paced)
        pacing_end_bulk(&bulk->remote->pacing);
    provider_lock();
    provider.remove_region(&bulk->region);
    provider_unlock();
    free(bulk);
}

static void finish_fragment(struct transfer *transfer, const char *failure)
{
    struct fragment *fragment = (struct fragment *)transfer;
    struct piece *piece = fragment->piece;
    if (peer_error_note_unless_whole(piece->bulk->remote->rank, failure,
                                     transfer->bytes == fragment->bytes))
        return;
    if (--piece->unfinished == 0)
        list_append(&finished, &piece->link);
    has_moved = true;
}

static void start_piece(struct bulk *bulk, struct bulk_grant grant)
{
    int count = (int)divide_up(grant.bytes, grant.fragment_bytes);
    struct piece *piece = memory_allocate(sizeof *piece + count * sizeof *piece->fragments);
    *piece =
        (struct piece){.bulk = bulk, grant.bytes, bulk->is_paced ? linux_now() : 0, count, count};
    char *data = bulk->data + bulk->granted;
    bulk->granted += grant.bytes;
    bulks_under_way++;
    receives_posted += bulk->granter ? count : 0;
    provider_lock();
    for (int i = 0; i < count; i++) {
        struct fragment *fragment = &piece->fragments[i];
        fragment->piece = piece;
        fragment->bytes = min64(grant.fragment_bytes, grant.bytes - i * grant.fragment_bytes);
        fragment->transfer = (struct transfer){
            .kind = bulk->granter ? TRANSFER_TAGGED_RECEIVE : TRANSFER_TAGGED_SEND,
            .data = data + i * grant.fragment_bytes,
            .bytes = fragment->bytes,
            .region = &bulk->region,
            .peer = &bulk->remote->destination,
            .tag = (grant.first_tag + i) & provider_traits.tag_mask,
            .may_take_rail = true,
            .finish = finish_fragment};
        outgoing_post(&fragment->transfer);
    }
    provider_thread_call(PACE_WATCHFUL);
    provider_unlock();
}

static bool send_piece(struct bulk *bulk, struct bulk_grant grant)
{
    if (grant.bytes <= 0 || grant.bytes > bulk->bytes - bulk->granted ||
        grant.fragment_bytes > grant.bytes ||
        grant.fragment_bytes < divide_up(grant.bytes, FRAGMENT_LIMIT))
        return false;
    start_piece(bulk, grant);
    return true;
}

static int64_t receives_left(void)
{
    return min64(provider_traits.receive_limit - incoming_packets(), POSTED_LIMIT) -
           receives_posted;
}

/* Hardware uses RDMA only for long transfers, so it gets as few as can be. Over sockets, the fewer
 * receives are left, the fewer a piece gets. */
static int64_t choose_fragment_bytes(int64_t bytes)
{
    if (!provider_traits.uses_sockets) {
        int64_t fewest = 1 + (bytes - 1) / provider_traits.largest_transfer;
        return divide_up(bytes, min64(fewest, FRAGMENT_LIMIT));
    }
    int64_t most = min64(divide_up(max64(receives_left(), 1), 8), FRAGMENT_LIMIT);
    return min64(round_up(divide_up(bytes, most), FRAGMENT_UNIT), bytes);
}

static void grant_piece(struct bulk *bulk, int64_t bytes)
{
    /* A tag takes the place of the secret, so it is as hard to guess as its bits allow. */
    static uint64_t next_tag;
    if (!next_tag)
        linux_random(&next_tag, sizeof next_tag);
    struct bulk_grant grant = {next_tag, bytes, choose_fragment_bytes(bytes)};
    next_tag += FRAGMENT_LIMIT;
    start_piece(bulk, grant);
    bulk->granter(bulk->argument, grant);
}

/* A bulk with no piece under way always gets one: its last has just given back a receive. */
static void grant_pieces(struct bulk *bulk)
{
    int64_t piece = bulk->is_paced ? pacing_piece_bytes(&bulk->remote->pacing) : bulk->bytes;
    while (bulk->granted < bulk->bytes) {
        int64_t left = bulk->bytes - bulk->granted, under_way = bulk->granted - bulk->moved;
        int64_t room = PIECES_UNDER_WAY * piece - under_way;
        if (under_way && (room < piece / 2 || receives_left() <= 0))
            return;
        int64_t bytes = left <= room ? left : bulk->granted ? min64(piece, room) : PROBE_BYTES;
        grant_piece(bulk, bulk->is_paced ? min64(bytes, provider_traits.largest_transfer) : bytes);
    }
}

static bool receive_bulk(const struct channel *channel, struct bulk_memory memory,
                         bool allows_pieces, bulk_granter *granter, bulk_handler *handler,
                         void *argument)
{
    if (receives_left() <= 0 ||
        choose_fragment_bytes(memory.bytes) > provider_traits.largest_transfer)
        return false;
    struct bulk *bulk =
        bulk_new((struct bulk){.remote = channel->state,
                               .granter = granter,
                               .handler = handler,
                               .argument = argument,
                               .is_paced = allows_pieces && provider_traits.uses_sockets},
                 memory);
    if (!bulk)
        return false;
    if (bulk->is_paced)
        pacing_begin_bulk(&bulk->remote->pacing);
    grant_pieces(bulk);
    return true;
}

static struct piece *take_finished(void)
{
    provider_lock();
    struct link *link = list_is_empty(&finished) ? NULL : finished.next;
    if (link)
        list_remove(link);
    provider_unlock();
    return (struct piece *)link;
}

static void deliver(struct piece *piece)
{
    struct bulk *bulk = piece->bulk;
    bulk->moved += piece->bytes;
    bulks_under_way--;
    receives_posted -= bulk->granter ? piece->count : 0;
    if (bulk->is_paced)
        pacing_note_arrival(&bulk->remote->pacing, piece->bytes, piece->granted_at, linux_now());
    free(piece);
    if (bulk->moved == bulk->bytes) {
        struct bulk ended = *bulk;
        discard(bulk);
        ended.handler(ended.argument, ended.bytes);
    } else if (bulk->granter) {
        grant_pieces(bulk);
    }
}

bool bulks_deliver(void)
{
    if (!has_moved)
        return false;
    has_moved = false;
    for (struct piece *piece; (piece = take_finished());)
        deliver(piece);
    return true;
}

const struct bulk_operations bulk_operations = {prepare, discard, send_piece, receive_bulk};
