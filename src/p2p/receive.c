/* Matching what arrives, keeping what is unexpected, and copying or combining data into place. */
#include "p2p/receive.h"
#include "base/error.h"
#include "base/integers.h"
#include "check/mismatch.h"
#include "p2p/flow.h"
#include "progress/thread.h"
#include <assert.h>

enum {
    /* Past this many bytes of unexpected data, senders send envelopes only. */
    UNEXPECTED_BUDGET = 64 * 1024 * 1024,
    PULL_BYTES = 256 * 1024,
    LONGEST_PULL_BYTES = 8 * PULL_BYTES,
    TINY_BYTES = 16
};

/* How much of a message that is not inline exists, and how much of it is here. */
struct message_extent {
    int64_t length, eager_bytes, arrived;
    struct rts rts;
};

void (*receive_on_mismatch)(struct request *owner, const struct envelope *sent,
                            const struct envelope *expected, const struct datatype *receive_type);

struct free_list receive_recycler = {.size = sizeof(struct receive)};
uint64_t receive_announced_bytes;
struct link receives_under_way = LIST_INITIALIZER(receives_under_way);
struct link receives_pullable = LIST_INITIALIZER(receives_pullable);

static struct free_list inline_messages[] = {
    {.size = sizeof(struct unexpected_message) + TINY_BYTES},
    {.size = sizeof(struct unexpected_message) + INLINE_BYTES}};
int64_t unexpected_bytes;

/* Of the remote peers, only those that send hear of congestion. All of those hear of its end. */
static struct link told_of_congestion = LIST_INITIALIZER(told_of_congestion);

static void tell_of_congestion(struct endpoint *sender)
{
    if (!sender->is_remote || !list_is_empty(&sender->told))
        return;
    list_append(&told_of_congestion, &sender->told);
    endpoint_reply(sender, FRAME_CONGESTION, (struct reply_body){.is_congested = true});
}

static COLD void change_congestion(bool is_congested)
{
    assert(!is_congested || list_is_empty(&told_of_congestion));
    transport_set_congested(is_congested);
    LIST_FOR_EACH(link, &told_of_congestion) {
        list_detach(link);
        endpoint_reply(CONTAINER_OF(link, struct endpoint, told), FRAME_CONGESTION,
                       (struct reply_body){.is_congested = false});
    }
}

static void count_unexpected(int64_t bytes)
{
    bool was_congested = unexpected_bytes > UNEXPECTED_BUDGET;
    unexpected_bytes += bytes;
    if (was_congested != (unexpected_bytes > UNEXPECTED_BUDGET))
        change_congestion(!was_congested);
}

static struct message_extent *extent_of(struct unexpected_message *message)
{
    return (struct message_extent *)message->data;
}

static char *eager_part_of(struct unexpected_message *message)
{
    return (char *)(extent_of(message) + 1);
}

const char *receive_whole_data(struct unexpected_message *message)
{
    const struct envelope *envelope = &message->entry.envelope;
    if (message->is_inline)
        return inline_length(envelope) == envelope->bytes ? message->data : NULL;
    const struct message_extent *extent = extent_of(message);
    return !extent->rts.send && extent->arrived == envelope->bytes ? eager_part_of(message) : NULL;
}

static size_t message_bytes(const struct message_extent *extent)
{
    return sizeof(struct unexpected_message) + sizeof *extent + extent->eager_bytes;
}

static void message_free(struct unexpected_message *message)
{
    flow_count_taken(message->peer);
    if (message->is_inline) {
        free_list_give(&inline_messages[inline_length(&message->entry.envelope) > TINY_BYTES],
                       message);
    } else {
        count_unexpected(-extent_of(message)->eager_bytes);
        memory_return(message, message_bytes(extent_of(message)));
    }
}

static ALWAYS_INLINE void finish(struct receive *receive)
{
    struct request *owner = receive->owner;
    if (UNLIKELY(receive->is_pullable))
        list_remove(&receive->entry.link);
    object_release(&receive->data.type->object);
    if (owner->receive == receive)
        owner->receive = NULL;
    free_list_give(&receive_recycler, receive);
    request_finish_part(owner);
}

/* Settles what the receive will report. */
static ALWAYS_INLINE void bind(struct receive *receive, const struct envelope *envelope,
                               int64_t length)
{
    struct request *owner = receive->owner;
    if (UNLIKELY(!envelopes_plainly_agree(envelope, &receive->entry.envelope)))
        receive_on_mismatch(owner, envelope, &receive->entry.envelope, receive->data.type);
    owner->source = envelope->key.source;
    owner->tag = envelope->key.tag;
    owner->bytes = min64(length, receive->data.bytes);
}

/* Bytes past the end of the buffer are dropped. */
static ALWAYS_INLINE void store(const struct receive *receive, int64_t offset, int64_t bytes,
                                const char *arrival)
{
    bytes = min64(bytes, receive->data.bytes - offset);
    if (bytes <= 0)
        return;
    if (!receive->kernel) {
        span_write(&receive->data, offset, bytes, arrival);
        return;
    }
    const char *operand = receive->operand + offset;
    kernel_apply_on_arrival(receive->kernel, operand, arrival, receive->operand_is_left,
                            span_address(&receive->data) + offset, bytes);
}

static ALWAYS_INLINE void take_whole(struct receive *receive, const struct envelope *envelope,
                                     const char *data, int64_t length)
{
    bind(receive, envelope, length);
    store(receive, 0, length, data);
    finish(receive);
}

static void count_arrival(struct receive *receive, int64_t bytes)
{
    receive->arrived += bytes;
    if (receive->arrived == receive->length) {
        list_remove(&receive->under_way);
        finish(receive);
    }
}

static COLD void end_for_dead_sender(struct receive *receive)
{
    request_fail_for(receive->owner, receive->sender->channel.peer);
    list_remove(&receive->under_way);
    finish(receive);
}

/* Whether the bytes of a matched message can simply be copied to the buffer. */
static bool lands_in_place(const struct receive *receive)
{
    return receive->data.type->dense && !receive->kernel && receive->length <= receive->data.bytes;
}

static void finish_bulk(void *receive, int64_t bytes)
{
    count_arrival(receive, bytes);
}

static void send_cts(void *argument, struct bulk_grant grant)
{
    struct receive *receive = argument;
    endpoint_reply(receive->sender, FRAME_CTS,
                   (struct reply_body){.send = receive->send, .receive = receive, .grant = grant});
}

static void clear_to_send(struct receive *receive, const struct message_extent *extent,
                          struct ipc_wish wish)
{
    struct endpoint *sender = receive->sender;
    receive->send = extent->rts.send;
    const struct bulk_operations *bulk = sender->channel.transport->bulk;
    struct bulk_memory memory = {0};
    if (bulk && extent->rts.allows_bulk && !receive->kernel)
        memory = endpoint_bulk_memory(sender, &receive->data, extent->eager_bytes, extent->length);
    if (!memory.bytes || !bulk->receive(&sender->channel, memory,
                                        extent->rts.allows_pieces && progress_thread_is_available(),
                                        send_cts, finish_bulk, receive))
        endpoint_reply(
            sender, FRAME_CTS,
            (struct reply_body){.send = receive->send, .receive = receive, .ipc_wish = wish});
}

/* Takes the part of a longer message that is here, and arranges for the rest. */
static void take_beginning(struct receive *receive, peer_id peer, const struct envelope *envelope,
                           const struct message_extent *extent, const char *data)
{
    bind(receive, envelope, extent->length);
    receive->is_matched = true;
    list_append(&receives_under_way, &receive->under_way);
    struct endpoint *sender = receive->sender = endpoint_of(peer);
    if (extent->arrived < extent->length && failure_stops(NULL, peer)) {
        end_for_dead_sender(receive);
        return;
    }
    receive->length = extent->length;
    receive->arrived = 0;
    struct ipc_wish wish = {0};
    if (UNLIKELY(receive->data.type->is_device_type))
        wish = device_prepare_receive(&receive->data, extent->length, !sender->is_remote);
    if (extent->rts.send) {
        clear_to_send(receive, extent, wish);
        if (extent->rts.claim.address) {
            receive->is_pullable = true;
            receive->pull = sender->channel.transport->pull;
            receive->claim = extent->rts.claim;
            receive->arrived_when_seen = -1;
            list_append(&receives_pullable, &receive->entry.link);
        }
    }
    if (extent->arrived < extent->eager_bytes) {
        sender->arriving_receive = receive;
        sender->arriving_message = NULL;
    }
    store(receive, 0, extent->arrived, data);
    count_arrival(receive, extent->arrived);
}

static COLD int ready_send_error(const struct unexpected_message *message)
{
    struct text place = {0};
    place_spell_site(&place, message->peer, envelope_site(&message->entry.envelope));
    return error_new(MPI_ERR_OTHER,
                     "the ready send of rank %d from %s came before its receive was posted",
                     message->entry.envelope.key.source, place.data);
}

void receive_take(struct receive *receive, struct unexpected_message *message)
{
    if (!message->is_inline && UNLIKELY(message->entry.envelope.origin & ORIGIN_IS_READY))
        request_fail(receive->owner, ready_send_error(message));
    if (message->is_inline)
        take_whole(receive, &message->entry.envelope, message->data,
                   inline_length(&message->entry.envelope));
    else
        take_beginning(receive, message->peer, &message->entry.envelope, extent_of(message),
                       eager_part_of(message));
    message_free(message);
}

static ALWAYS_INLINE struct receive *take_receive_for(const struct envelope *envelope)
{
    struct match_entry *entry = match_find_receive(&envelope->key);
    if (entry)
        match_remove(&match_receives, entry);
    return (struct receive *)entry;
}

static void keep(struct unexpected_message *message, const struct arrival *arrival,
                 const struct envelope *envelope)
{
    envelope_copy(&message->entry.envelope, envelope);
    message->peer = arrival->peer;
    message->first_frame = arrival->number;
    message->is_inline = arrival->kind == FRAME_INLINE;
    flow_count_unexpected(message->peer);
    match_append(&match_messages, &message->entry);
}

bool receive_match_inline(const struct inline_body *body)
{
    struct receive *receive = take_receive_for(&body->envelope);
    if (LIKELY(receive))
        take_whole(receive, &body->envelope, body->data, inline_length(&body->envelope));
    return receive;
}

void receive_keep_inline(const struct arrival *arrival)
{
    const struct inline_body *body = arrival->body;
    int64_t length = inline_length(&body->envelope);
    struct unexpected_message *message = free_list_take(&inline_messages[length > TINY_BYTES]);
    copy_bytes(message->data, body->data, length);
    keep(message, arrival, &body->envelope);
}

void receive_handle_first(const struct arrival *arrival)
{
    const struct first_body *first = arrival->body;
    receive_announced_bytes += first->length;
    struct receive *receive = take_receive_for(&first->envelope);
    if (receive && !first->is_rendezvous && first->fragment_bytes == first->length &&
        receive->data.type->dense) {
        take_whole(receive, &first->envelope, arrival->payload, first->length);
        return;
    }
    struct message_extent extent = {.length = first->length,
                                    .eager_bytes = first->eager_bytes,
                                    .arrived = first->fragment_bytes};
    if (first->is_rendezvous)
        extent.rts = first->rts;
    if (extent.arrived < extent.eager_bytes) {
        endpoint_of(arrival->peer)->arriving_offset = extent.arrived;
        endpoint_of(arrival->peer)->arriving_end = extent.eager_bytes;
    }
    if (receive) {
        take_beginning(receive, arrival->peer, &first->envelope, &extent, arrival->payload);
        return;
    }
    struct unexpected_message *message = memory_borrow(message_bytes(&extent));
    *extent_of(message) = extent;
    memcpy(eager_part_of(message), arrival->payload, extent.arrived);
    count_unexpected(extent.eager_bytes);
    if (UNLIKELY(unexpected_bytes > UNEXPECTED_BUDGET))
        tell_of_congestion(endpoint_of(arrival->peer));
    if (extent.arrived < extent.eager_bytes) {
        endpoint_of(arrival->peer)->arriving_receive = NULL;
        endpoint_of(arrival->peer)->arriving_message = message;
    }
    keep(message, arrival, &first->envelope);
}

static void take_fragment(struct receive *receive, const struct arrival *arrival)
{
    const struct fragment_body *fragment = arrival->body;
    if (cpu_outgrows_caches(receive->length, this_host.layout.ranks_per_cache) &&
        lands_in_place(receive))
        cpu_copy_past_caches(span_address(&receive->data) + fragment->offset, arrival->payload,
                             fragment->bytes);
    else
        store(receive, fragment->offset, fragment->bytes, arrival->payload);
    count_arrival(receive, fragment->bytes);
}

/* Where a fragment of the sender's arriving message goes with a plain copy, or NULL. */
static char *place_of(const struct endpoint *sender, const struct fragment_body *fragment)
{
    const struct receive *receive = sender->arriving_receive;
    return receive && lands_in_place(receive) ? span_address(&receive->data) + fragment->offset
                                              : NULL;
}

char *receive_place_payload(const struct arrival *arrival)
{
    return arrival->kind == FRAME_FRAGMENT && receive_finds_sound(arrival)
               ? place_of(endpoints[arrival->peer], arrival->body)
               : NULL;
}

void receive_handle_fragment(const struct arrival *arrival)
{
    const struct fragment_body *fragment = arrival->body;
    struct endpoint *endpoint = endpoints[arrival->peer];
    struct receive *receive = endpoint->arriving_receive;
    struct unexpected_message *message = endpoint->arriving_message;
    const char *place = place_of(endpoint, fragment);
    endpoint->arriving_offset += fragment->bytes;
    if (endpoint->arriving_offset == endpoint->arriving_end) {
        endpoint->arriving_receive = NULL;
        endpoint->arriving_message = NULL;
    }
    if (!receive) {
        memcpy(eager_part_of(message) + fragment->offset, arrival->payload, fragment->bytes);
        extent_of(message)->arrived += fragment->bytes;
    } else if (place && arrival->payload == place) {
        count_arrival(receive, fragment->bytes);
    } else {
        take_fragment(receive, arrival);
    }
}

static bool is_next_fragment(const struct fragment_body *fragment, int64_t arrived, int64_t length)
{
    return fragment->offset == arrived && fragment->bytes <= length - arrived;
}

static bool expects_fragment(const struct receive *receive, const struct fragment_body *fragment)
{
    return receive && is_next_fragment(fragment, receive->arrived, receive->length);
}

static bool expects_more(const struct endpoint *sender, const struct fragment_body *fragment)
{
    return (sender->arriving_receive || sender->arriving_message) &&
           is_next_fragment(fragment, sender->arriving_offset, sender->arriving_end);
}

static bool first_is_sound(const struct first_body *first, int64_t payload_bytes)
{
    return first->fragment_bytes == payload_bytes && first->fragment_bytes <= first->eager_bytes &&
           first->eager_bytes <= first->length && first->eager_bytes <= LONGEST_EAGER_BYTES &&
           !first->rts.claim.address &&
           (first->is_rendezvous || first->eager_bytes == first->length);
}

bool receive_finds_sound(const struct arrival *arrival)
{
    const struct fragment_body *fragment = arrival->body;
    switch (arrival->kind) {
    case FRAME_INLINE:
        return inline_length(arrival->body) <= INLINE_BYTES;
    case FRAME_FIRST:
        return first_is_sound(arrival->body, arrival->payload_bytes);
    case FRAME_FRAGMENT:
        return fragment->bytes == arrival->payload_bytes &&
               expects_more(endpoint_of(arrival->peer), fragment);
    case FRAME_DATA:
        return fragment->bytes == arrival->payload_bytes &&
               expects_fragment(fragment->receive, fragment);
    case FRAME_IPC_HANDLE:
        return false;
    default:
        return true;
    }
}

void receive_handle_data(const struct arrival *arrival)
{
    take_fragment(((const struct fragment_body *)arrival->body)->receive, arrival);
}

void receive_handle_ipc_handle(const struct ipc_handle_body *body)
{
    struct receive *receive = body->receive;
    bool is_taken = device_take_piece(&receive->data, receive->arrived, &body->handle);
    int64_t bytes = is_taken ? body->handle.bytes : 0;
    endpoint_reply(
        receive->sender, FRAME_CTS,
        (struct reply_body){.send = receive->send,
                            .receive = receive->arrived + bytes < receive->length ? receive : NULL,
                            .ipc_wish.is_made = is_taken});
    count_arrival(receive, bytes);
}

void receive_drop_message(struct unexpected_message *message)
{
    match_remove(&match_messages, &message->entry);
    message_free(message);
}

void receive_discard_message(struct unexpected_message *message)
{
    static struct request sink;
    struct span nothing = span_of_bytes(NULL, 0);
    struct receive *receive = receive_new(&sink, &nothing);
    receive->entry.envelope = message->entry.envelope;
    match_remove(&match_messages, &message->entry);
    receive_take(receive, message);
}

/* A receive from any source that does not block is only held up; see complete_is_held_up. */
static bool is_stopped(const struct receive *receive)
{
    struct request *owner = receive->owner;
    int source = receive->entry.envelope.key.source;
    peer_id needed = source != MATCH_ANY  ? comm_peer(owner->comm, source)
                     : owner->is_blocking ? NEEDS_ANY_RANK
                                          : NEEDS_NO_RANK;
    return !(owner->type && owner->type->is_standing) &&
           request_meets_failure(owner, message_needs(&receive->entry.envelope, needed));
}

bool receive_meets_failure(struct receive *receive)
{
    bool has_ended = is_stopped(receive);
    if (has_ended)
        finish(receive);
    return has_ended;
}

/* One that is under way from a living sender gets all its data, whatever else has failed. */
void receives_end_stopped(void)
{
    LIST_FOR_EACH(link, &match_receives.entries) {
        if (is_stopped((struct receive *)link))
            receive_end_untouched((struct receive *)link);
    }
    LIST_FOR_EACH(link, &receives_under_way) {
        struct receive *receive = CONTAINER_OF(link, struct receive, under_way);
        if (peer_has_died(receive->sender->channel.peer))
            end_for_dead_sender(receive);
    }
}

void receive_end_with(struct receive *receive, const struct envelope *envelope, const char *data,
                      int64_t length)
{
    take_whole(receive, envelope, data, length);
}

void receive_end_untouched(struct receive *receive)
{
    match_remove(&match_receives, &receive->entry);
    finish(receive);
}

void receive_cancel(struct receive *receive)
{
    if (receive->is_matched)
        return;
    receive->owner->cancelled = true;
    receive_end_untouched(receive);
}

/* Returns whether it got a fragment. */
static bool pull(struct receive *receive)
{
    static char *bounce;
    int64_t from = receive->pull->position(&receive->claim);
    if (from >= receive->length)
        return false;
    /* If the sender claims these bytes meanwhile, its own copy replaces whatever we read. So pulls
     * start short, and grow for as long as it stays away. */
    bool direct = lands_in_place(receive);
    int64_t bytes = direct ? min64(max64(from, PULL_BYTES), LONGEST_PULL_BYTES) : PULL_BYTES;
    int64_t to = min64(from + bytes, receive->length);
    if (!direct && !bounce)
        bounce = memory_allocate(PULL_BYTES);
    char *into = direct ? span_address(&receive->data) + from : bounce;
    if (!receive->pull->read(&receive->claim, from, to, into)) {
        receive->is_pullable = false;
        list_remove(&receive->entry.link);
        return false;
    }
    if (!receive->pull->take(&receive->claim, from, to))
        return false;
    if (!direct)
        store(receive, from, to - from, bounce);
    receive->arrived_when_seen += to - from;
    count_arrival(receive, to - from);
    return true;
}

bool receives_pull(int64_t patience)
{
    int64_t now = linux_now();
    LIST_FOR_EACH(link, &receives_pullable) {
        struct receive *receive = (struct receive *)link;
        if (receive->arrived != receive->arrived_when_seen) {
            receive->arrived_when_seen = receive->arrived;
            receive->seen_at = now;
        } else if (now - receive->seen_at >= patience && pull(receive)) {
            return true;
        }
    }
    return false;
}
