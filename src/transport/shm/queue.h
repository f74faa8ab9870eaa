/* Queues of frames in shared memory, and writing to one.
 *
 * A writer starts on the peer's inbox, which all writers share, so first contact needs nothing from
 * the peer. Once it has proved busy it takes one of the peer's rings (lease.h), and then writes
 * with no atomic read-modify-write at all. */
#ifndef TRANSPORT_SHM_QUEUE_H
#define TRANSPORT_SHM_QUEUE_H

#include "base/compiler.h"
#include "host/host.h"

enum {
    RING_FRAMES = 128,
    MOST_INBOX_FRAMES = 8 * RING_FRAMES, /* an inbox grows with its writers, in powers of two */
    FRAME_BODY_BYTES = 120,
    WRITE_AHEAD = 8
};

/* The unit of every queue. A frame whose body ends within the first cache line costs one hop. */
struct frame {
    _Alignas(CACHE_PAIR) atomic_uchar lap; /* stored last; see frame_lap */
    uint8_t kind;
    uint16_t sender;  /* among the ranks of this host */
    uint32_t payload; /* an offset into the sender's pool, a handoff buffer, or NO_PAYLOAD */
    _Alignas(8) unsigned char body[FRAME_BODY_BYTES];
};

enum { NO_PAYLOAD = 1, HANDOFF_MARK = 2, LOAN_MARK = 4 }; /* real offsets start cache lines */

/* Positions count frames from the start of the job, and wrap around. */
struct queue {
    /* The reader is done with all frames before this position. */
    _Alignas(CACHE_PAIR) atomic_uint consumed;
    _Alignas(CACHE_PAIR) atomic_uint reserved; /* in an inbox: the next position to give a writer */
    struct frame frames[];
};

/* What every peer of a rank may touch. The rank's inbox follows it. */
struct mailbox {
    /* Read at every send, and seldom written. */
    _Alignas(CACHE_PAIR) atomic_uint asleep;
    atomic_bool is_congested;
    atomic_bool room_wanted;
    char doorbell[5]; /* see sleep.h; empty if the rank sleeps on `asleep` */

    /* The place in another inbox that the rank is taking, or has taken last; see writer_intent. */
    _Alignas(CACHE_PAIR) _Atomic uint64_t intent;

    /* A bit for each ring, and for each of the rank's own buffers; see lease.h and handoff.h. */
    _Alignas(CACHE_PAIR) _Atomic uint64_t rings_taken;
    _Atomic uint32_t handoffs_back, handoffs_lent;
    /* A bit for each rank that sleeps until this one makes room. */
    _Atomic uint64_t room_waiters[HOST_RANK_LIMIT / 64];
};

static inline struct queue *mailbox_inbox(struct mailbox *mailbox)
{
    return (struct queue *)(mailbox + 1);
}

struct queue_writer {
    struct queue *queue;
    struct mailbox *mailbox;
    unsigned position; /* of the frame being written, or else the next one */
    unsigned limit;    /* positions before this one are known to be free */
    bool on_ring;
};

void mailbox_wake(struct mailbox *mailbox);

/* A frame is ready when it shows the lap of its position. Nobody ever has to clear one. Once round
 * a long inbox counts as several laps. */
static inline uint8_t frame_lap(unsigned position)
{
    return (uint8_t)(position / RING_FRAMES + 1);
}

static inline struct frame *frame_of_body(const void *body)
{
    return CONTAINER_OF(body, struct frame, body);
}

static inline struct frame *ring_next_frame(const struct queue_writer *writer)
{
    return &writer->queue->frames[writer->position % RING_FRAMES];
}

static inline void queue_publish(struct queue_writer *writer, struct frame *frame, uint8_t kind,
                                 uint32_t payload)
{
    /* Read first: to a compiler, the stores of single bytes could change any of these. */
    unsigned position = writer->position++;
    struct queue *ring = writer->on_ring ? writer->queue : NULL;
    frame->sender = this_host.rank;
    frame->payload = payload;
    frame->kind = kind;
    /* Release: a reader that sees the lap sees the frame and its payload. */
    atomic_store_explicit(&frame->lap, frame_lap(position), memory_order_release);
    /* In a burst, this overlaps the waits for several lines. An inbox's are other writers' too. */
    if (LIKELY(ring))
        cpu_prefetch_for_write(&ring->frames[(position + WRITE_AHEAD) % RING_FRAMES]);
    /* With no fence between, this can miss a peer that is just falling asleep. Its first sleep is
     * short for that reason. */
    if (UNLIKELY(atomic_load_explicit(&writer->mailbox->asleep, memory_order_relaxed)))
        mailbox_wake(writer->mailbox);
}

#endif
