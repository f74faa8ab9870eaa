/* The part of the host's shared memory that carries frames. Its length is in proportion to the
 * ranks. What many peers touch lies together for all ranks, to keep page tables small. */
#ifndef TRANSPORT_SHM_SEGMENT_H
#define TRANSPORT_SHM_SEGMENT_H

#include "transport/shm/lease.h"
#include "transport/shm/queue.h"

enum {
    CLAIMS_PER_RANK = 512,
    HANDOFFS_PER_RANK = 16,
    BUFFERS_PER_RANK = HANDOFFS_PER_RANK + 4, /* the others are for loans; see handoff.h */
    CHUNK_BYTES = 32 * 1024,
    SHARED_CHUNKS = 64, /* of a pool; the rest are for peers that hold none */
    HANDOFF_BYTES = CHUNK_BYTES + 4096,
    RING_BYTES = sizeof(struct queue) + RING_FRAMES * sizeof(struct frame)
};

/* The part of a rank's memory that only its busy peers touch. */
struct home {
    _Atomic uint64_t claims[CLAIMS_PER_RANK];
    _Alignas(struct queue) char rings[RINGS_PER_RANK][RING_BYTES];
};

extern struct segment {
    struct mailbox *own_mailbox;
    struct sender {
        char *pool;
        int job_rank;
    } * senders; /* by rank on this host */
    char *handoffs, *mailboxes, *homes;
    int64_t mailbox_bytes, home_bytes;
    int64_t chunk_stride; /* the chunks of several pools alternate */
    int pool_chunks;
    unsigned inbox_frames;
} segment;

void segment_attach(void);

static inline struct mailbox *segment_mailbox(int rank)
{
    return (struct mailbox *)(segment.mailboxes + rank * segment.mailbox_bytes);
}

static inline struct home *segment_home(int rank)
{
    return (struct home *)(segment.homes + rank * segment.home_bytes);
}

static inline struct queue *segment_ring(int rank, int ring)
{
    return (struct queue *)segment_home(rank)->rings[ring];
}

static inline char *segment_pool(int rank)
{
    return segment.senders[rank].pool;
}

#endif
