/* Reading frames where they lie in shared memory: in this rank's inbox, and in the rings that peers
 * have taken. It is inline, since a call would be a tenth of a short message's time. */
#ifndef TRANSPORT_RINGS_H
#define TRANSPORT_RINGS_H

#include "transport/shm/handoff.h"
#include "transport/transport.h"

/* Room is given back in batches, so that a writer that watches for it seldom slows the reader. */
enum { ROOM_BATCH = RING_FRAMES / 4 };

struct reader {
    struct queue *queue;
    unsigned position;
    unsigned last_frame;             /* a mask, since queues are powers of two long */
    const struct queue_writer *back; /* to the writer of a ring, or NULL */
    unsigned times_left;             /* that passes have left the next frame where it is */
};

extern struct readers {
    int count;
    struct mailbox *mailbox;
    /* Where the next look at all queues starts. That is the inbox, unless a probe for any source
     * has reported a frame and left it queued: a receive from any source must get that one. */
    struct reader *first;
    struct reader each[1 + RINGS_PER_RANK];
    /* By a frame's sender, the frames before it; see frame_kind_is_traffic. */
    unsigned traffic[HOST_RANK_LIMIT];
} readers;

/* Consumes a FRAME_OF_TRANSPORT. The last reader may then have moved to this one's place. */
void readers_take_notice(struct reader *reader, const struct frame *frame);

void readers_wake_writers(const struct reader *reader, int sender);

static inline int frame_sender(const struct frame *frame)
{
    return segment.senders[frame->sender].job_rank;
}

static inline const char *frame_payload(const struct frame *frame)
{
    if (payload_is_handoff(frame->payload))
        return handoff_data(frame->payload);
    return segment.senders[frame->sender].pool + frame->payload;
}

static inline struct arrival frame_arrival(const struct frame *frame)
{
    return (struct arrival){frame_sender(frame), frame->kind, readers.traffic[frame->sender],
                            frame->body, .payload = frame_payload(frame)};
}

/* While a long payload is read, its writer has usually published the next. */
static inline void reader_fetch_next(const struct reader *reader)
{
    __builtin_prefetch(&reader->queue->frames[(reader->position + 1) & reader->last_frame]);
}

/* The next frame, or NULL. It stays valid until reader_consume. */
static inline const struct frame *reader_peek(const struct reader *reader)
{
    const struct frame *frame = &reader->queue->frames[reader->position & reader->last_frame];
    /* Watching both lines has them arrive together. */
    __builtin_prefetch((const char *)frame + CACHE_LINE);
    /* Acquire: pairs with queue_publish. */
    uint8_t lap = atomic_load_explicit(&frame->lap, memory_order_acquire);
    return lap == frame_lap(reader->position) ? frame : NULL;
}

/* For a frame that may well be answered in kind. Its sender is then watching the place of our next
 * one, and taking that back from its cache is half of a hop. Begun now, it is over by the time that
 * the program has made its next call. */
static inline void reader_prepare_answer(const struct reader *reader, int64_t body_bytes)
{
    const struct queue_writer *back = reader->back;
    if (UNLIKELY(!back || !back->on_ring))
        return;
    const char *answer = (const char *)ring_next_frame(back);
    cpu_prefetch_for_write(answer);
    if (body_bytes > CACHE_LINE - (int64_t)offsetof(struct frame, body))
        cpu_prefetch_for_write(answer + CACHE_LINE);
}

static inline void reader_consume(struct reader *reader, const struct frame *frame)
{
    readers.traffic[frame->sender] += frame_kind_is_traffic(frame->kind);
    uint32_t payload = frame->payload;
    if (payload_is_handoff(payload))
        handoff_keep(payload);
    if (++reader->position % ROOM_BATCH && payload & (NO_PAYLOAD | HANDOFF_MARK))
        return;
    int sender = frame->sender;
    /* Release: our loads from the frames and payloads come before the writer reuses them. */
    atomic_store_explicit(&reader->queue->consumed, reader->position, memory_order_release);
    /* This can miss a writer that is just falling asleep, as queue_publish can. */
    if (UNLIKELY(atomic_load_explicit(&readers.mailbox->room_wanted, memory_order_relaxed)))
        readers_wake_writers(reader, sender);
}

#endif
