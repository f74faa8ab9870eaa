/* The memory that the ranks of one machine share. It starts as zeros, and a page costs nothing
 * until it is touched. */
#ifndef TRANSPORT_SEGMENT_H
#define TRANSPORT_SEGMENT_H

#include "base/cpu.h"
#include "base/linux.h"
#include <sched.h>

enum {
    SEGMENT_RANK_LIMIT = 8192,
    QUEUE_FRAMES = 128,
    RINGS_PER_RANK = 32,
    CLAIMS_PER_RANK = 512,
    BATONS_PER_RANK = 16,
    LOCKERS_PER_RANK = 64,
    LOCKER_BYTES = 256,
    FRAME_BODY_BYTES = 120,
    CHUNK_BYTES = 32 * 1024,
    BATON_BYTES = CHUNK_BYTES + 4096,
    POOL_SHARED_CHUNKS = 64 /* a pool has these, and one in reserve for each peer */
};

/* The unit of every queue. A frame whose body ends within the first cache line costs one hop. */
struct frame {
    _Alignas(CACHE_PAIR) atomic_uchar lap; /* stored last; see frame_lap */
    uint8_t kind;
    uint16_t sender;  /* an index into segment.senders */
    uint32_t payload; /* an offset into the sender's pool, a baton, or NO_PAYLOAD */
    _Alignas(8) unsigned char body[FRAME_BODY_BYTES];
};

enum { NO_PAYLOAD = 1, BATON_MARK = 2 }; /* real offsets start cache lines */

/* Positions count frames from the start of the job, and wrap around. */
struct queue {
    _Alignas(CACHE_PAIR)
        atomic_uint consumed; /* the reader is done with all before this position */
    _Alignas(CACHE_PAIR) atomic_uint reserved; /* in an inbox: the next position to give a writer */
    struct frame frames[QUEUE_FRAMES];
};

/* What every peer of a rank may touch. Mailboxes lie together, to keep page tables small. */
struct mailbox {
    /* Read at every send, and seldom written. */
    _Alignas(CACHE_PAIR) atomic_uint asleep;
    atomic_bool congested; /* it holds too many unmatched bytes to take more */
    atomic_bool credit_wanted;
    pid_t pid; /* see segment_pid_of */
    uint64_t pid_namespace;
    char doorbell[5]; /* see doorbell.h; empty if it sleeps on `asleep` */

    _Alignas(CACHE_PAIR) atomic_uint rings_taken;
    _Atomic uint32_t batons_back; /* a bit for each of its own; see baton.h */
    /* A bit for each rank that sleeps until this one makes room. */
    _Atomic uint64_t credit_waiters[SEGMENT_RANK_LIMIT / 64];
    struct queue inbox;
};

/* The rest of a rank's memory, which only its busy peers touch. */
struct home {
    struct queue rings[RINGS_PER_RANK];
    _Atomic uint64_t claims[CLAIMS_PER_RANK];
    _Alignas(CACHE_PAIR) char lockers[LOCKERS_PER_RANK][LOCKER_BYTES]; /* see locker.h */
    _Alignas(4096) char pool[];
};

struct segment_header {
    _Atomic uint64_t job_id; /* random, never 0, and the same on all hosts */
    atomic_bool failure_reported;
    _Atomic uint64_t warned_sites[256]; /* hashes of the call sites that have had their warning */
    int stated_cores, quota_cores;      /* as rank 0 sees them */
    atomic_int cores;                   /* as the first rank to count them has found */
    atomic_int gpus;                    /* likewise: 1 for some, or -1 for none */
    _Atomic uint64_t usable_cpus[CPU_SETSIZE / 64];

    /* What rank 0 has found for all; see route.h. */
    atomic_uint route_is_settled;
    char route[80]; /* from interface_format, or empty */
};

struct sender {
    const char *pool;
    int job_rank;
};

extern struct segment {
    int rank, size;         /* among the ranks of this host */
    struct sender *senders; /* by such a rank; and then one for segment_visitor */
    int cores;              /* that these ranks share; the same on all of them */
    int pool_chunks;
    bool has_gpus; /* the same on all of them */
    struct segment_header *header;
    struct mailbox *mailboxes;
    char *batons, *homes;
    size_t home_bytes;
} segment;

/* Collective over the job, unless a session asks for it and the launcher keeps a roll. */
void segment_attach(bool is_for_session);

/* The sender of a frame from another host. Its entry is filled in for each such frame. */
static inline int segment_visitor(void)
{
    return segment.size;
}

static inline int frame_sender(const struct frame *frame)
{
    return segment.senders[frame->sender].job_rank;
}

/* A rank's process id, or 0, which is no process, if that number means another one here: each rank
 * may be in a container of its own. */
pid_t segment_pid_of(int rank);

static inline struct home *segment_home(int rank)
{
    return (struct home *)(segment.homes + rank * segment.home_bytes);
}

#endif
