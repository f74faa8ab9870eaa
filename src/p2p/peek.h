/* The fast path of blocking calls: reading a short message where it lies, in place of posting a
 * receive and at once waiting for it.
 *
 * The caller watches the head of its sender's ring for a moment. Anything else that it finds there,
 * a message that does not plainly agree included, sends it the usual way, with nothing taken. */
#ifndef P2P_PEEK_H
#define P2P_PEEK_H

#include "base/lock.h"
#include "check/mismatch.h"
#include "p2p/operation.h"
#include "transport/rings.h"

enum {
    PEEK_POLLS = WAIT_EAGER_POLLS + 64,
    /* A run of calls on the fast path must not starve the other queues, windows and collectives.
     * Nor may it drain them, or nothing would hold back a sender that is faster than its receiver.
     */
    PEEK_CALLS_PER_PASS = 32
};

enum peek_result { PEEK_NOTHING, PEEK_MESSAGE, PEEK_OTHER };

/* A message that is still queued: in `reader`'s ring, or else among the unexpected ones. */
struct peeked {
    const struct envelope *envelope;
    const char *data; /* NULL unless it is all here */
    struct reader *reader;
};

/* The calls on the fast path since it last made a pass. A receive counts only if it reads in place,
 * so that the messages which passes put aside are used up. */
extern unsigned peek_calls;

static inline void peek_serve_others(void)
{
    if (UNLIKELY(peek_calls >= PEEK_CALLS_PER_PASS)) {
        peek_calls = 0;
        wait_make_pass();
    }
}

/* Between two looks. Returns false once it is time to wait as usual. */
static ALWAYS_INLINE bool peek_pause(int polls)
{
    wait_between_polls(polls);
    return polls < PEEK_POLLS && !lock_is_wanted();
}

static ALWAYS_INLINE void peek_observe(const struct frame *frame)
{
    if (observe_is_timing() && frame_kind_is_traffic(frame->kind))
        observe_frame_from(frame_sender(frame));
}

static ALWAYS_INLINE void peek_prepare_answer(const struct reader *reader,
                                              const struct frame *frame)
{
    reader_prepare_answer(reader, frame->kind == FRAME_INLINE ? inline_body_bytes(frame->body) : 0);
}

/* A collective's part of a longer call has an envelope for all of it, and so is not whole. */
static ALWAYS_INLINE const char *peek_whole_data(const struct frame *frame)
{
    const struct inline_body *tiny = (const struct inline_body *)frame->body;
    const struct first_body *first = (const struct first_body *)frame->body;
    if (LIKELY(frame->kind == FRAME_INLINE))
        return inline_length(&tiny->envelope) == tiny->envelope.bytes ? tiny->data : NULL;
    if (frame->kind == FRAME_FIRST && !first->is_rendezvous &&
        first->fragment_bytes == first->envelope.bytes)
        return frame_payload(frame);
    return NULL;
}

/* Whether the messages of a source, which is a rank or a wildcard, are worth watching for. */
static ALWAYS_INLINE bool peek_suits_source(int source)
{
    return !this_host.is_oversubscribed && source != MPI_PROC_NULL &&
           (source != MPI_ANY_SOURCE || !transports_to_poll());
}

static ALWAYS_INLINE const struct endpoint *peek_sender(const struct comm *comm, int source)
{
    return source == MPI_ANY_SOURCE ? NULL : comm_endpoint(comm, source);
}

/* Looks at the head of the sender's ring, or with no sender at that of the first queue that is
 * busy. */
static ALWAYS_INLINE enum peek_result peek_ring(const struct endpoint *sender,
                                                struct peeked *peeked)
{
    struct reader *reader = LIKELY(sender) ? sender->channel.reader : readers.first;
    while (!sender && reader + 1 < readers.each + readers.count && !reader_peek(reader))
        reader++;
    if (UNLIKELY(!reader))
        return PEEK_OTHER;
    const struct frame *frame = reader_peek(reader);
    if (!frame) {
        observe_pass(false);
        return PEEK_NOTHING;
    }
    peek_prepare_answer(reader, frame);
    peek_observe(frame);
    *peeked = (struct peeked){(const struct envelope *)frame->body, peek_whole_data(frame), reader};
    return LIKELY(frame->kind == FRAME_INLINE) || frame->kind == FRAME_FIRST ? PEEK_MESSAGE
                                                                             : PEEK_OTHER;
}

/* Finds the message that a receive would take, if that is all here. A receive that is posted
 * already has the first claim; see peek_is_claimed. */
static ALWAYS_INLINE enum peek_result
peek_message(const struct endpoint *sender, const struct envelope *expected, struct peeked *peeked)
{
    struct match_entry *kept = match_find_message(&expected->key);
    if (UNLIKELY(kept)) {
        *peeked = (struct peeked){&kept->envelope,
                                  receive_whole_data((struct unexpected_message *)kept), NULL};
    } else {
        enum peek_result result = peek_ring(sender, peeked);
        if (result != PEEK_MESSAGE)
            return result;
    }
    return LIKELY(peeked->data && match_keys(&expected->key, &peeked->envelope->key) &&
                  envelopes_plainly_agree(peeked->envelope, expected))
               ? PEEK_MESSAGE
               : PEEK_OTHER;
}

static ALWAYS_INLINE bool peek_is_claimed(const struct peeked *peeked)
{
    return UNLIKELY(match_receives.length) && match_find_receive(&peeked->envelope->key);
}

/* Drops a message whose data has been read. There must have been no progress since the peek. */
static ALWAYS_INLINE void peek_take(const struct peeked *peeked)
{
    if (LIKELY(peeked->reader))
        reader_consume(peeked->reader, frame_of_body(peeked->envelope));
    else
        receive_drop_message(
            CONTAINER_OF(peeked->envelope, struct unexpected_message, entry.envelope));
}

#endif
