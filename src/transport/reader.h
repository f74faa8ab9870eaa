/* Receiving frames: from this rank's inbox, and from the rings that peers have taken. */
#ifndef TRANSPORT_READER_H
#define TRANSPORT_READER_H

#include "transport/channel.h"

/* Credit for frames goes back in batches, so that a writer that watches it seldom slows the reader.
 */
enum { CREDIT_BATCH = QUEUE_FRAMES / 4 };

struct reader {
    struct queue *queue;
    unsigned position;
};

extern struct readers {
    int count;
    struct mailbox *mailbox;
    struct reader each[1 + RINGS_PER_RANK];
    /* By a frame's sender, the frames before it; see frame_kind_is_traffic and segment_visitor. */
    unsigned traffic[SEGMENT_RANK_LIMIT + 1];
} readers;

void readers_start(void);

/* For a frame of kind FRAME_RING_TAKEN. */
struct reader *readers_add_ring(const struct frame *frame);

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

static inline void reader_consume(struct reader *reader, const struct frame *frame)
{
    readers.traffic[frame->sender] += frame_kind_is_traffic(frame->kind);
    if (++reader->position % CREDIT_BATCH && frame->payload == NO_PAYLOAD)
        return;
    /* Release: our loads from the frames and payloads come before the writer reuses them. */
    atomic_store_explicit(&reader->queue->consumed, reader->position, memory_order_release);
    /* This can miss a writer that is just falling asleep, as channel_publish can. */
    if (UNLIKELY(atomic_load_explicit(&readers.mailbox->credit_wanted, memory_order_relaxed)))
        readers_wake_credit_waiters();
}

#endif
