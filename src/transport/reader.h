/* Receiving frames: from this rank's inbox, and from the rings that peers have taken. */
#ifndef TRANSPORT_READER_H
#define TRANSPORT_READER_H

#include "transport/baton.h"
#include "transport/channel.h"

/* Credit for frames goes back in batches, so that a writer that watches it seldom slows the reader.
 */
enum { CREDIT_BATCH = QUEUE_FRAMES / 4 };

struct reader {
    struct queue *queue;
    unsigned position;
    const struct channel *back; /* to the writer of a ring; NULL for the inbox */
};

extern struct readers {
    int count;
    struct mailbox *mailbox;
    /* Where the next look at all queues starts. That is the inbox, unless a probe for any source
     * has reported a frame and left it queued: a receive from any source must get that one. */
    struct reader *first;
    struct reader each[1 + RINGS_PER_RANK];
    /* By a frame's sender, the frames before it; see frame_kind_is_traffic and segment_visitor. */
    unsigned traffic[SEGMENT_RANK_LIMIT + 1];
} readers;

void readers_start(void);

/* For a frame of kind FRAME_RING_TAKEN. */
struct reader *readers_add_ring(const struct frame *frame, const struct channel *back);

void readers_wake_credit_waiters(void);

/* A sleep is announced first, then the caller looks for work once more, and then it sleeps or not.
 */
void readers_announce_sleep(void);
void readers_sleep(int64_t nanoseconds);
void readers_end_sleep(void);

void readers_set_congested(bool congested);

/* The frames of traffic that have been taken from a rank of the job. */
unsigned readers_traffic_from(int rank);

/* The next frame, or NULL. It stays valid until reader_consume. */
static inline const struct frame *reader_peek(const struct reader *reader)
{
    const struct frame *frame = &reader->queue->frames[reader->position % QUEUE_FRAMES];
    /* Watching both lines has them arrive together. */
    __builtin_prefetch((const char *)frame + CACHE_LINE);
    /* Acquire: pairs with channel_publish. */
    uint8_t lap = atomic_load_explicit(&frame->lap, memory_order_acquire);
    return lap == frame_lap(reader->position) ? frame : NULL;
}

/* For a frame that may well be answered in kind. Its sender is then watching the place of our next
 * one, and taking that back from its cache is half of a hop. Begun now, it is over by the time that
 * the program has made its next call. */
static inline void reader_prepare_answer(const struct reader *reader, int64_t body_bytes)
{
    const struct channel *back = reader->back;
    if (UNLIKELY(!back || !back->on_ring))
        return;
    const char *answer = (const char *)&back->queue->frames[back->position % QUEUE_FRAMES];
    cpu_prefetch_for_write(answer);
    if (body_bytes > CACHE_LINE - (int64_t)offsetof(struct frame, body))
        cpu_prefetch_for_write(answer + CACHE_LINE);
}

static inline void reader_consume(struct reader *reader, const struct frame *frame)
{
    readers.traffic[frame->sender] += frame_kind_is_traffic(frame->kind);
    uint32_t payload = frame->payload;
    if (payload_is_baton(payload))
        baton_keep(payload);
    if (++reader->position % CREDIT_BATCH && payload & (NO_PAYLOAD | BATON_MARK))
        return;
    /* Release: our loads from the frames and payloads come before the writer reuses them. */
    atomic_store_explicit(&reader->queue->consumed, reader->position, memory_order_release);
    /* This can miss a writer that is just falling asleep, as channel_publish can. */
    if (UNLIKELY(atomic_load_explicit(&readers.mailbox->credit_wanted, memory_order_relaxed)))
        readers_wake_credit_waiters();
}

#endif
