/* Cutting messages into frames, and the backlog of those that found no room. */
#include "p2p/send.h"
#include "base/integers.h"
#include "p2p/code_map.h"
#include "progress/thread.h"
#include "progress/wait.h"

enum { MULTICAST_FRAGMENTS = 8 }; /* as many as MULTICAST_BYTES has in shared memory */

/* A fragment that has been put in a payload. */
struct staged {
    struct payload payload;
    int64_t offset, bytes;
};

/* What the sends of the same data to many receivers share, however far apart they drift. */
struct multicast {
    int users;
    struct staged fragments[MULTICAST_FRAGMENTS];
};

struct link sends_awaiting_cts = LIST_INITIALIZER(sends_awaiting_cts);
struct link sends_in_bulk = LIST_INITIALIZER(sends_in_bulk);
int64_t sends_unfinished;
uint64_t send_staged_bytes;

static struct free_list sends = {.size = sizeof(struct send)};
static struct free_list multicasts = {.size = sizeof(struct multicast)};

static unsigned flags_of(const struct staged *staged)
{
    return staged->payload.more_follows ? FRAME_MORE_FOLLOWS : 0;
}

/* Writes a fragment to a payload, and returns the body of the frame that is to announce it; NULL if
 * there is no room. */
static ALWAYS_INLINE void *stage(struct channel *channel, const struct span *data, int64_t offset,
                                 int64_t bytes, struct staged *staged)
{
    if (!channel_has_room(channel))
        return NULL;
    if (staged->offset != offset || staged->bytes != bytes ||
        !channel_can_share(channel, &staged->payload)) {
        staged->payload.source = data->type->dense ? span_address(data) : NULL;
        staged->payload.starts_many = offset == 0 && bytes < data->bytes;
        if (!channel_allocate(channel, bytes, &staged->payload))
            return NULL;
        span_read(data, offset, bytes, staged->payload.data);
        send_staged_bytes += bytes;
        staged->offset = offset;
        staged->bytes = bytes;
    }
    return channel_reserve(channel);
}

static struct first_body *write_first(void *frame, const struct envelope *envelope, int64_t length,
                                      int64_t fragment_bytes)
{
    struct first_body *first = frame;
    envelope_copy(&first->envelope, envelope);
    first->length = length;
    first->fragment_bytes = fragment_bytes;
    first->eager_bytes = length;
    first->is_rendezvous = false;
    return first;
}

/* Sends a message of one fragment, if that can be done at once. */
static ALWAYS_INLINE bool try_whole(struct endpoint *endpoint, const struct envelope *envelope,
                                    const struct span *data, struct staged *staged)
{
    if (UNLIKELY(endpoint->has_backlog || flow_is_due(endpoint)))
        return false;
    if (data->bytes <= INLINE_BYTES)
        return send_inline(endpoint, envelope, data, flags_of(staged));
    if (data->bytes > SMALL_FRAGMENT_BYTES || channel_is_congested(&endpoint->channel))
        return false;
    void *frame = stage(&endpoint->channel, data, 0, data->bytes, staged);
    if (!frame)
        return false;
    write_first(frame, envelope, data->bytes, data->bytes);
    channel_publish_with(&endpoint->channel, frame, FRAME_FIRST | flags_of(staged),
                         &staged->payload);
    return true;
}

static void leave_multicast(struct multicast *multicast)
{
    if (multicast && !--multicast->users)
        free_list_give(&multicasts, multicast);
}

void send_finish(struct send *send)
{
    const struct transport *transport = send->endpoint->channel.transport;
    list_remove(&send->link);
    if (UNLIKELY(send->is_in_zero_copy)) {
        send->stage = SEND_DRAINING;
        list_append(&sends_in_bulk, &send->link);
        return;
    }
    if (send->claim.address)
        transport->pull->close(&send->claim);
    if (send->bulk)
        transport->bulk->discard(send->bulk);
    leave_multicast(send->multicast);
    object_release(&send->data.type->object);
    struct request *owner = send->owner;
    if (owner->send == send)
        owner->send = NULL;
    free_list_give(&sends, send);
    sends_unfinished--;
    request_finish_part(owner);
}

static void finish_bulk(void *send, int64_t bytes)
{
    (void)bytes;
    ((struct send *)send)->bulk = NULL;
    send_finish(send);
}

/* Lets the rest of a contiguous message move without going through frames. */
static void expose(struct send *send)
{
    const struct channel *channel = &send->endpoint->channel;
    if (channel->transport->bulk) {
        struct bulk_memory memory =
            endpoint_bulk_memory(send->endpoint, &send->data, send->sent, send->data.bytes);
        if (memory.bytes)
            send->bulk = channel->transport->bulk->prepare(channel, memory, finish_bulk, send);
    } else if (channel->transport->pull && !send->owner->is_blocking && send->data.type->dense) {
        channel->transport->pull->open(&send->claim, span_address(&send->data), send->sent);
    }
}

/* What a send adds to its first fragment without copying it. Sends that come in numbers keep the
 * link busy for each other, and need none. */
static struct bulk_memory zero_copy_part(const struct send *send)
{
    const struct channel *channel = &send->endpoint->channel;
    if (LIKELY(!channel->traits->has_zero_copy) || !send->owner->is_blocking ||
        send->envelope.collective || send->data.bytes <= send->fragment_bytes ||
        !send->data.type->dense || channel_is_congested(channel))
        return (struct bulk_memory){0};
    return endpoint_bulk_memory(send->endpoint, &send->data, send->fragment_bytes,
                                min64(send->data.bytes, LONGEST_EAGER_BYTES));
}

static void end_zero_copy(void *argument, int64_t bytes)
{
    (void)bytes;
    struct send *send = argument;
    send->is_in_zero_copy = false;
    if (send->stage == SEND_DRAINING)
        send_finish(send);
}

static void push_zero_copy(struct send *send, struct bulk_memory part)
{
    struct fragment_body body = {NULL, send->fragment_bytes, part.bytes};
    send->is_in_zero_copy = true;
    channel_publish_zero_copy(&send->endpoint->channel, &body, sizeof body, FRAME_FRAGMENT, part,
                              end_zero_copy, send);
}

static bool push_rts(struct send *send, struct staged *staged, struct bulk_memory zero_copy)
{
    /* The first fragment travels with the RTS, to hide the round trip. But the RTS never waits for
     * a payload, or a receiver could not pull from a sender that has left MPI. */
    struct channel *channel = &send->endpoint->channel;
    int64_t bytes =
        channel_is_congested(channel) ? 0 : min64(send->data.bytes, send->fragment_bytes);
    if (!zero_copy.bytes)
        bytes = min64(bytes, channel->traits->rts_payload_limit);
    if (UNLIKELY(send->data.type->is_device_type)) /* it would hold pinned memory while it waits */
        bytes = 0;
    void *frame = bytes ? stage(channel, &send->data, 0, bytes, staged) : NULL;
    if (!frame) {
        bytes = zero_copy.bytes = 0;
        frame = channel_reserve(channel);
        if (!frame)
            return false;
    }
    send->sent = send->claimed = bytes + zero_copy.bytes;
    if (send->sent < send->data.bytes)
        expose(send);
    struct first_body *first = write_first(frame, &send->envelope, send->data.bytes, bytes);
    first->eager_bytes = send->sent;
    first->is_rendezvous = true;
    first->rts =
        (struct rts){send, send->claim, send->bulk, send->bulk && progress_thread_is_available()};
    if (bytes)
        channel_publish_with(channel, frame, FRAME_FIRST | flags_of(staged), &staged->payload);
    else
        channel_publish(channel, frame, FRAME_FIRST);
    if (zero_copy.bytes)
        push_zero_copy(send, zero_copy);
    send->stage = SEND_AWAITING_CTS;
    list_remove(&send->link);
    list_append(&sends_awaiting_cts, &send->link);
    return true;
}

static bool push_fragment(struct send *send, struct staged *staged)
{
    struct channel *channel = &send->endpoint->channel;
    int64_t bytes = min64(send->claimed - send->sent, send->fragment_bytes);
    void *frame = stage(channel, &send->data, send->sent, bytes, staged);
    if (!frame)
        return false;
    enum frame_kind kind = send->stage == SEND_STREAMING ? FRAME_DATA : FRAME_FRAGMENT;
    if (send->stage == SEND_UNSTARTED) {
        kind = FRAME_FIRST;
        write_first(frame, &send->envelope, send->data.bytes, bytes);
        flow_charge(send->endpoint, send->data.bytes);
        send->stage = SEND_EAGER;
    } else {
        *(struct fragment_body *)frame = (struct fragment_body){send->receive, send->sent, bytes};
    }
    channel_publish_with(channel, frame, kind | flags_of(staged), &staged->payload);
    send->sent += bytes;
    return true;
}

static bool has_piece_on_offer(const struct endpoint *endpoint)
{
    LIST_FOR_EACH(link, &sends_in_bulk)
        if (((struct send *)link)->endpoint == endpoint)
            return true;
    return false;
}

/* A send that finds no IPC buffer waits for one that the same receiver will soon give back. It may
 * not wait for any other rank, so then it goes over to frames. */
static NO_INLINE bool push_piece(struct send *send)
{
    bool may_wait = has_piece_on_offer(send->endpoint);
    if (!device_pack_piece(&send->data, send->sent, !may_wait)) {
        send->uses_ipc = may_wait;
        return !may_wait;
    }
    struct ipc_handle_body *body = channel_reserve(&send->endpoint->channel);
    if (!body)
        return false;
    struct ipc_handle handle = device_offer_piece(&send->data);
    *body = (struct ipc_handle_body){send->receive, handle};
    channel_publish(&send->endpoint->channel, body, FRAME_IPC_HANDLE);
    list_remove(&send->link);
    list_append(&sends_in_bulk, &send->link);
    if (send->sent + handle.bytes < send->data.bytes) /* while the receiver unpacks this one */
        device_pack_piece(&send->data, send->sent + handle.bytes, false);
    return true;
}

/* Takes the next bytes of a cleared send that the receiver has not pulled. */
static void claim_next(struct send *send)
{
    if (!send->claim.address) {
        send->claimed = send->data.bytes;
        return;
    }
    const struct pull_operations *pull = send->endpoint->channel.transport->pull;
    do {
        send->sent = pull->position(&send->claim);
        send->claimed = min64(send->sent + send->fragment_bytes, send->data.bytes);
    } while (send->sent < send->claimed && !pull->take(&send->claim, send->sent, send->claimed));
}

/* Sends one frame of a send in `starting` or `streaming`, which may thereby leave that list. */
static bool push(struct send *send, bool more_follows)
{
    struct endpoint *endpoint = send->endpoint;
    struct staged *staged = &(struct staged){.payload.more_follows = more_follows};
    struct bulk_memory zero_copy = {0};
    if (send->multicast)
        staged =
            &send->multicast->fragments[send->sent / send->fragment_bytes % MULTICAST_FRAGMENTS];
    if (send->stage == SEND_UNSTARTED) {
        if (!flow_admit(endpoint))
            return false;
        send->owner->departure = send_next_departure(endpoint);
        send->first_frame = endpoint->channel.traffic;
        if (!send->is_rendezvous && send->data.bytes <= INLINE_BYTES) {
            if (!send_inline(endpoint, &send->envelope, &send->data, flags_of(staged)))
                return false;
            send_finish(send);
            return true;
        }
        send->is_rendezvous |= channel_is_congested(&endpoint->channel);
        zero_copy = zero_copy_part(send);
        staged->payload.more_follows |= zero_copy.bytes > 0;
        if (send->is_rendezvous)
            return push_rts(send, staged, zero_copy);
    } else if (UNLIKELY(send->uses_ipc)) {
        return push_piece(send);
    } else if (send->stage == SEND_STREAMING && send->sent == send->claimed) {
        claim_next(send);
    }
    if (send->sent < send->claimed && !push_fragment(send, staged))
        return false;
    if (UNLIKELY(zero_copy.bytes)) {
        push_zero_copy(send, zero_copy);
        send->sent += zero_copy.bytes;
    }
    if (send->sent == send->data.bytes)
        send_finish(send);
    return true;
}

static bool push_first(struct link *list)
{
    return !list_is_empty(list) && push((struct send *)list->next, false);
}

bool send_backlog(struct endpoint *endpoint)
{
    bool worked = endpoint_flush_replies(endpoint);
    if (!list_is_empty(&endpoint->replies))
        return worked;
    while (push_first(&endpoint->starting))
        worked = true;
    /* One fragment at a time, so that two ranks that stream to each other also read in turn. */
    worked |= push_first(&endpoint->streaming);
    if (list_is_empty(&endpoint->starting) && list_is_empty(&endpoint->streaming)) {
        endpoint->has_backlog = false;
        list_remove(&endpoint->backlogged);
    }
    return worked;
}

static int64_t eager_limit(const struct endpoint *endpoint, const struct span *data)
{
    /* Within a host, longer data on a GPU can be shared instead of copied. */
    return UNLIKELY(data->type->is_device_type) && !endpoint->is_remote
               ? EAGER_BYTES
               : endpoint->channel.traits->eager_limit;
}

static struct send *enqueue(struct request *owner, struct endpoint *endpoint,
                            const struct envelope *envelope, const struct span *data,
                            bool is_rendezvous)
{
    struct send *send = free_list_take(&sends);
    *send = (struct send){
        .is_rendezvous = is_rendezvous,
        .owner = owner,
        .endpoint = endpoint,
        .envelope = *envelope,
        .data = *data,
        .fragment_bytes = endpoint->channel.traits->best_fragment(data->bytes),
        .claimed = data->bytes,
    };
    object_retain(&data->type->object);
    if (UNLIKELY(data->type->is_device_type))
        send->is_on_gpu =
            device_prepare_send(&send->data, !endpoint->is_remote, &send->fragment_bytes);
    sends_unfinished++;
    owner->pending++;
    owner->send = send;
    list_append(&endpoint->starting, &send->link);
    return send;
}

/* Gives each endpoint one frame in turn, so that all start to read at once. */
static void push_in_step(struct endpoint *const *targets, int count, bool more_follows)
{
    for (bool worked = true; worked;) {
        worked = false;
        for (int i = 0; i < count; i++) {
            struct link *starting = &targets[i]->starting;
            if (!targets[i]->has_backlog && !list_is_empty(starting)) {
                /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a finished send has left the list */
                if (push((struct send *)starting->next, more_follows))
                    worked = true;
                else
                    endpoint_add_backlog(targets[i]);
            }
        }
    }
}

static struct staged nothing_staged(const struct request *owner, int receivers)
{
    return (struct staged){
        .payload = {.is_for_many = receivers > 1,
                    .is_lone = owner->is_blocking && !this_host.is_oversubscribed}};
}

void send_start(struct request *owner, struct endpoint *endpoint, const struct envelope *envelope,
                const struct span *data, enum send_mode mode)
{
    if (request_meets_failure(owner, message_needs(envelope, endpoint->channel.peer)))
        return;
    code_map_introduce(endpoint, envelope);
    observe_message(endpoint->channel.peer, data->bytes, envelope->collective);
    struct staged staged = nothing_staged(owner, 1);
    staged.payload.more_follows = mode == SEND_MORE_FOLLOWS;
    if (mode != SEND_SYNCHRONOUS && try_whole(endpoint, envelope, data, &staged))
        return;
    enqueue(owner, endpoint, envelope, data,
            mode == SEND_SYNCHRONOUS || data->bytes > eager_limit(endpoint, data));
    if (!endpoint->has_backlog)
        push_in_step(&endpoint, 1, staged.payload.more_follows);
    else if (send_backlog(endpoint))
        wait_notify(); /* that may have finished another thread's send */
    if (owner->send && !owner->is_blocking)
        progress_thread_call();
}

/* Its first user is the caller. */
static struct multicast *multicast_new(void)
{
    struct multicast *multicast = free_list_take(&multicasts);
    multicast->users = 1;
    for (int i = 0; i < MULTICAST_FRAGMENTS; i++)
        multicast->fragments[i] = (struct staged){.payload.is_for_many = true};
    return multicast;
}

void send_start_many(struct request *owner, struct endpoint *const *targets, int count,
                     const struct envelope *envelope, const struct span *data)
{
    if (request_meets_failure(owner, NEEDS_ALL_RANKS))
        return;
    struct staged staged = nothing_staged(owner, count);
    struct multicast *multicast = NULL;
    bool any_left = false;
    for (int i = 0; i < count; i++) {
        code_map_introduce(targets[i], envelope);
        observe_message(targets[i]->channel.peer, data->bytes, envelope->collective);
        if (try_whole(targets[i], envelope, data, &staged))
            continue;
        struct send *send =
            enqueue(owner, targets[i], envelope, data,
                    data->bytes > (count > 1 ? MULTICAST_BYTES : eager_limit(targets[i], data)));
        any_left = true;
        if (count > 1 && targets[i]->channel.transport->can_share) {
            send->multicast = multicast = multicast ? multicast : multicast_new();
            multicast->users++;
        }
    }
    if (any_left)
        push_in_step(targets, count, false);
    leave_multicast(multicast);
}

void send_handle_cts(const struct reply_body *reply)
{
    struct send *send = reply->send;
    if (send->sent == send->data.bytes || !reply->receive) {
        send_finish(send);
        return;
    }
    send->receive = reply->receive;
    send->stage = SEND_STREAMING;
    list_remove(&send->link);
    if (reply->grant.bytes) {
        const struct channel *channel = &send->endpoint->channel;
        list_append(&sends_in_bulk, &send->link);
        if (!send->bulk || !channel->transport->bulk->send(send->bulk, reply->grant))
            transport_reject(channel->peer);
        return;
    }
    struct link *place = &send->endpoint->streaming;
    if (UNLIKELY(send->is_on_gpu) && !send->endpoint->is_remote) {
        if (send->uses_ipc) /* it goes first, as others may wait for the buffers that it holds */
            place = place->next;
        int64_t offered = device_end_offer(&send->data);
        send->uses_ipc = device_grants(&send->data, &reply->ipc_wish);
        if (send->uses_ipc)
            send->sent = send->claimed = send->sent + offered;
    }
    list_append(place, &send->link);
    endpoint_add_backlog(send->endpoint);
}
