/* Taking frames from the transports, and handing each kind to its part of the protocol. */
#include "p2p/pass/dispatch.h"
#include "base/integers.h"
#include "p2p/cancel.h"
#include "p2p/code_map.h"
#include "p2p/control.h"
#include "p2p/parting.h"
#include "p2p/pass/pretend.h"
#include "p2p/pass/spin.h"
#include "p2p/peek.h"
#include "progress/thread.h"

enum {
    /* Pulling is several times slower than streaming, so it waits until the sender seems busy. */
    PULL_PATIENCE = 10 * MICROSECOND,
    OVERSUBSCRIBED_PULL_PATIENCE = 1 * MILLISECOND,
    MANY_RECEIVES = 4,
    PASSES_PER_POLL = 16,    /* while there is other work, since a poll may be a system call */
    LEAST_LEFT_BYTES = 2048, /* of a message that may stay in its ring */
    MOST_TIMES_LEFT = 32
};

unsigned peek_calls;
bool (*dispatch_serve_faults)(bool is_busy);

static void handle(const struct arrival *arrival)
{
    switch (arrival->kind) {
    case FRAME_INLINE:
        if (!receive_match_inline(arrival->body))
            receive_keep_inline(arrival);
        break;
    case FRAME_FIRST:
        receive_handle_first(arrival);
        break;
    case FRAME_FRAGMENT:
        receive_handle_fragment(arrival);
        break;
    case FRAME_DATA:
        receive_handle_data(arrival);
        break;
    case FRAME_IPC_HANDLE:
        receive_handle_ipc_handle(arrival->body);
        break;
    case FRAME_CTS:
        send_handle_cts(arrival->body);
        break;
    case FRAME_CANCEL_REQUEST:
        cancel_handle_request(arrival);
        break;
    case FRAME_CANCEL_REPLY:
        cancel_handle_reply(arrival);
        break;
    case FRAME_CREDIT_REQUEST:
        flow_handle_request(endpoint_of(arrival->peer));
        break;
    case FRAME_CREDIT:
        flow_handle_credit(endpoint_of(arrival->peer), arrival->body);
        break;
    case FRAME_CONGESTION:
        endpoint_of(arrival->peer)->channel.was_said_congested =
            ((const struct reply_body *)arrival->body)->is_congested;
        break;
    case FRAME_CONTROL:
    case FRAME_FAULT_CONTROL:
        control_handle_frame(arrival);
        break;
    default:
        code_map_handle_file(arrival);
    }
}

static NO_INLINE void handle_from_ring(const struct frame *frame)
{
    struct arrival arrival = frame_arrival(frame);
    if (frame->kind == FRAME_INLINE)
        receive_keep_inline(&arrival);
    else
        handle(&arrival);
}

/* The inbox stands for many senders. So it has as many frames in a pass as all the rings together,
 * and one for each receive that waits. */
static bool inbox_has_turn(int taken)
{
    return taken < readers.count - 1 + match_receives.length;
}

/* Under oversubscription a rank is often a call ahead of its readers. Putting its long message
 * aside would cost a copy, so that stays in the ring for a few turns, in which its receive may
 * come. */
static NO_INLINE bool may_stay_in_ring(struct reader *reader, const struct first_body *first)
{
    bool stays = first->eager_bytes >= LEAST_LEFT_BYTES && first->envelope.collective &&
                 reader != readers.each && reader->times_left < MOST_TIMES_LEFT &&
                 !match_find_receive(&first->envelope.key);
    reader->times_left = stays ? reader->times_left + 1 : 0;
    return stays;
}

/* Takes one frame from each ring, and no more: once its wait is over the caller will usually post
 * the receive for the next one, which saves a copy. Only where many are posted already does it take
 * a run of tiny messages. */
static ALWAYS_INLINE bool read_rings(bool is_timed, bool is_patient)
{
    bool worked = false;
    int from_inbox = 0;
    struct reader *reader = readers.first;
    for (readers.first = readers.each; reader < readers.each + readers.count; reader++) {
        const struct frame *frame = reader_peek(reader);
        if (!frame)
            continue;
        uint8_t kind = frame->kind;
        if (is_patient && kind == FRAME_FIRST &&
            may_stay_in_ring(reader, (const void *)frame->body))
            continue;
        if (is_timed)
            peek_observe(frame);
        /* With one receive left, the wait is probably over. */
        if ((kind == FRAME_INLINE || kind == FRAME_FIRST) && match_receives.length <= 1)
            peek_prepare_answer(reader, frame);
        if (UNLIKELY(kind != FRAME_INLINE || !receive_match_inline((const void *)frame->body))) {
            if (UNLIKELY(kind == FRAME_OF_TRANSPORT)) {
                readers_take_notice(reader--, frame);
                continue;
            }
            if (kind == FRAME_FRAGMENT || kind == FRAME_DATA)
                reader_fetch_next(reader);
            handle_from_ring(frame);
        }
        reader_consume(reader, frame);
        worked |= frame_kind_is_traffic(kind);
        if (UNLIKELY(!frame_kind_is_traffic(kind)) ||
            (match_receives.length >= MANY_RECEIVES && kind == FRAME_INLINE &&
             reader->position % ROOM_BATCH) ||
            (UNLIKELY(reader == readers.each) && inbox_has_turn(++from_inbox)))
            reader--; /* look at the same queue again */
    }
    return worked;
}

/* Whether the lengths in a frame agree with its payload and with the frames before it. Its sender
 * has shown a secret by now, so the pointers that it returns are ours. */
static bool is_sound(const struct arrival *arrival)
{
    if (arrival->kind == FRAME_FILE)
        return code_map_is_sound(arrival);
    return arrival->kind == FRAME_CONTROL ||
           (frame_kind_is_traffic(arrival->kind) && arrival->kind < FRAME_KINDS &&
            receive_finds_sound(arrival));
}

/* Returns whether it found a frame of traffic. */
static bool take_arrival(const struct transport *transport)
{
    for (struct arrival arrival; transport->receive(&arrival);) {
        if (UNLIKELY(failures.count) && peer_has_died(arrival.peer))
            continue;
        if (UNLIKELY(!is_sound(&arrival)))
            transport_reject(arrival.peer);
        bool is_traffic = frame_kind_is_traffic(arrival.kind);
        if (is_traffic)
            observe_frame_from(arrival.peer);
        handle(&arrival);
        if (is_traffic)
            return true;
    }
    return false;
}

static NO_INLINE bool poll_transports(bool worked)
{
    static unsigned passes[TRANSPORT_LIMIT];
    FOR_EACH_POLLED(index) {
        const struct transport *transport = transports[index];
        if (take_arrival(transport) || (worked && ++passes[index] % PASSES_PER_POLL)) {
            worked = true;
            continue;
        }
        worked |= transport->poll();
        endpoints_cover_dynamic_peers();
        worked |= take_arrival(transport);
        if (UNLIKELY(transport->pretend_arrival))
            worked |= pretend_peers_answer();
    }
    parting_collect();
    return worked;
}

static bool advance_requests(void)
{
    if (UNLIKELY(call_is_on_progress_thread()))
        return requests_advance_without_callbacks();
    requests_advance();
    return true;
}

static ALWAYS_INLINE bool make_pass(bool is_timed, bool is_patient)
{
    bool worked = read_rings(is_timed, is_patient);
    if (UNLIKELY(transports_to_poll()))
        worked = poll_transports(worked);
    LIST_FOR_EACH(link, &endpoints_backlogged)
        worked |= send_backlog(CONTAINER_OF(link, struct endpoint, backlogged));
    /* Relaxed: fault/ orders what it reads. */
    if (UNLIKELY(atomic_load_explicit(&failures.is_due, memory_order_relaxed)))
        worked |= dispatch_serve_faults(worked);
    if (!list_is_empty(&requests_ready))
        worked |= advance_requests();
    if (!worked && !list_is_empty(&receives_pullable))
        worked = receives_pull(this_host.is_oversubscribed ? OVERSUBSCRIBED_PULL_PATIENCE
                                                           : PULL_PATIENCE);
    if (UNLIKELY(lock_is_shared) && worked)
        wait_notify();
    return worked;
}

static bool make_plain_pass(void)
{
    return make_pass(false, false);
}

static bool make_patient_pass(void)
{
    return make_pass(false, true);
}

static bool make_timed_pass(void)
{
    bool worked = make_pass(true, false);
    profile_note_pass(worked);
    return worked;
}

static void want_room(void)
{
    LIST_FOR_EACH(link, &endpoints_backlogged) {
        struct endpoint *endpoint = CONTAINER_OF(link, struct endpoint, backlogged);
        /* Credit comes in a frame, which wakes us anyway. */
        if (!flow_holds_back(endpoint) || !list_is_empty(&endpoint->streaming) ||
            !list_is_empty(&endpoint->replies))
            channel_want_room(&endpoint->channel);
    }
}

static bool has_work_under_way(void)
{
    return sends_unfinished || !list_is_empty(&receives_under_way) ||
           !list_is_empty(&endpoints_backlogged) || !list_is_empty(&requests_ready);
}

static void prepare_to_watch(void)
{
    want_room();
    /* The next call on the fast path makes a pass, and so shows that the program is back. */
    peek_calls = PEEK_CALLS_PER_PASS;
}

static int64_t count_unexpected(void)
{
    return match_messages.length;
}

void dispatch_start(bool is_for_session)
{
    progress_thread_hooks = (struct progress_thread_hooks){has_work_under_way, make_plain_pass,
                                                           prepare_to_watch, count_unexpected};
    wait_protocol = (struct wait_protocol){make_plain_pass, make_timed_pass, make_patient_pass,
                                           want_room, spin_time};
    transport_place_payload = receive_place_payload;
    transports_start(is_for_session);
    endpoints_start();
}
