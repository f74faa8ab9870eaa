/* Reading a short message where it lies, for a blocking call that would otherwise post a receive
 * and at once wait for it.
 *
 * The caller watches the head of its sender's ring for a moment. Anything else that it finds there,
 * a message that does not plainly agree included, sends it the usual way, with nothing taken. */
#ifndef P2P_EXPRESS_H
#define P2P_EXPRESS_H

#include "base/lock.h"
#include "check/mismatch.h"
#include "observe/observe.h"
#include "p2p/operation.h"
#include "p2p/progress.h"
#include "transport/pool.h"

enum {
    EXPRESS_POLLS = WAIT_EAGER_POLLS + 64,
    /* A run of express calls must not starve the other queues, windows and collectives. Nor may it
     * drain them, or nothing would hold back a sender that is faster than its receiver. */
    EXPRESS_CALLS_PER_PASS = 32
};

enum sighting { SIGHTED_NOTHING, SIGHTED_MESSAGE, SIGHTED_OTHER };

/* A message that is all here and still queued: in `reader`'s ring, or else among the early ones. */
struct glimpse {
    const struct envelope *envelope;
    const char *data;
    struct reader *reader;
};

/* Since the last such pass. A receive counts only if it reads in place, so that the messages which
 * passes put aside are used up. */
extern unsigned express_calls;

static inline void express_serve_others(void)
{
    if (UNLIKELY(express_calls >= EXPRESS_CALLS_PER_PASS)) {
        express_calls = 0;
        wait_make_pass();
    }
}

/* Between two looks. Returns false once it is time to wait as usual. */
static ALWAYS_INLINE bool express_pause(int polls)
{
    wait_between_polls(polls);
    return polls < EXPRESS_POLLS && !lock_is_wanted();
}

/* A collective's part of a longer call has an envelope for all of it, and so is not whole. */
static ALWAYS_INLINE const char *express_whole_data(const struct frame *frame)
{
    const struct inline_body *tiny = (const struct inline_body *)frame->body;
    const struct lead_body *lead = (const struct lead_body *)frame->body;
    if (LIKELY(frame->kind == FRAME_INLINE))
        return inline_length(&tiny->envelope) == tiny->envelope.bytes ? tiny->data : NULL;
    if (frame->kind == FRAME_LEAD && !lead->is_rendezvous &&
        lead->piece_bytes == lead->envelope.bytes)
        return frame_payload(frame);
    return NULL;
}

/* Whether the messages of a source, which is a rank or a wildcard, are worth watching for. */
static ALWAYS_INLINE bool express_suits_source(int source)
{
    return !wait_is_crowded && source != MPI_PROC_NULL &&
           (source != MPI_ANY_SOURCE || !(fabric_is_open || switchboard_is_open));
}

static ALWAYS_INLINE const struct endpoint *express_sender(const struct comm *comm, int source)
{
    return source == MPI_ANY_SOURCE ? NULL : comm_endpoint(comm, source);
}

/* The queue to look at: the sender's ring, if it has one, or with no sender the first that is busy.
 */
static ALWAYS_INLINE struct reader *express_reader(const struct endpoint *sender)
{
    if (LIKELY(sender))
        return sender->reader;
    struct reader *reader = readers.first;
    while (reader + 1 < readers.each + readers.count && !reader_peek(reader))
        reader++;
    return reader;
}

/* No posted receive may match what `expected` does. */
static ALWAYS_INLINE enum sighting express_look(const struct endpoint *sender,
                                                const struct envelope *expected,
                                                struct glimpse *glimpse)
{
    const struct match_entry *early = match_find_message(&expected->key);
    if (UNLIKELY(early)) {
        *glimpse = (struct glimpse){&early->envelope,
                                    receive_whole_data((struct early_message *)early), NULL};
    } else {
        struct reader *reader = express_reader(sender);
        if (UNLIKELY(!reader))
            return SIGHTED_OTHER;
        const struct frame *frame = reader_peek(reader);
        if (!frame) {
            observe_pass(false);
            return SIGHTED_NOTHING;
        }
        reader_prepare_answer(reader, frame->kind == FRAME_INLINE ? inline_body_bytes(frame) : 0);
        progress_observe_frame(frame);
        *glimpse = (struct glimpse){(const struct envelope *)frame->body, express_whole_data(frame),
                                    reader};
    }
    return LIKELY(glimpse->data && match_keys(&expected->key, &glimpse->envelope->key) &&
                  envelopes_plainly_agree(glimpse->envelope, expected))
               ? SIGHTED_MESSAGE
               : SIGHTED_OTHER;
}

/* Drops a message whose data has been read. There must have been no progress since its glimpse. */
static ALWAYS_INLINE void express_take(const struct glimpse *glimpse)
{
    if (LIKELY(glimpse->reader))
        reader_consume(glimpse->reader, CONTAINER_OF(glimpse->envelope, struct frame, body));
    else
        receive_drop_message(CONTAINER_OF(glimpse->envelope, struct early_message, entry.envelope));
}

#endif
