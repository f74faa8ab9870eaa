/* Windows.
 *
 * An allocated window whose ranks share a machine is shared memory, which each origin reads and
 * writes itself. In any other window an origin sends orders (origin.h), which the target carries
 * out whenever it makes progress (server.h). Only a rank's own part is always reached directly.
 * Between hosts, the adapters may carry out contiguous puts and gets instead (rdma.h).
 * On one machine, the locks of any window are in shared memory as long as there is room. */
#ifndef RMA_WINDOW_H
#define RMA_WINDOW_H

#include "base/cpu.h"
#include "base/integers.h"
#include "progress/request.h"

enum { EVERY_TARGET = -1 };

enum lock_mode { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE };

/* From the calls that name one rank. */
enum target_epoch { EPOCH_NONE, EPOCH_STARTED, EPOCH_LOCKED, EPOCH_UNLOCKING };

/* What the origins of a window on one host keep about one target. It starts as zeros. */
struct control {
    /* The number of shared holders, or -1 less the rank of the exclusive one. */
    _Alignas(CACHE_PAIR) atomic_int lock;
    atomic_int waiting_writers;
    atomic_bool has_sleepers;
    atomic_bool is_retired;      /* in the control of the whole window; see shared_lock.h */
    _Atomic uint64_t sleepers[]; /* a bit for each rank */
};

static inline int64_t control_bytes(int ranks)
{
    int64_t sleepers = divide_up(ranks, 64) * (int64_t)sizeof(uint64_t);
    return round_up((int64_t)offsetof(struct control, sleepers) + sleepers, CACHE_PAIR);
}

/* One rank of a window, as this one sees it. */
struct target {
    char *base; /* where it is reached directly */
    int64_t size, disp_unit;
    struct control *control; /* NULL if the target serves its lock; the same for all */
    struct outbox *outbox;   /* our orders to it; NULL before the first */
    struct client *client;   /* its orders to us; NULL before the first */
    uint8_t epoch;           /* enum target_epoch */
    uint8_t lock;            /* the enum lock_mode that we hold; none under MPI_MODE_NOCHECK */
    uint8_t stripe_bits;     /* see guard.h */
    bool is_being_locked;    /* on demand, by a thread that has to wait for that */
};

/* An access to a dynamic window that found no attached memory. Only its target can tell. */
struct fault {
    uint64_t site;
    int64_t address, bytes; /* no bytes if there is no fault */
    int64_t rank;
};

struct win {
    struct object object;
    struct comm *comm; /* its own, which also keeps its name */
    int flavor;
    bool is_plain;       /* it has no `server` and no `audit` */
    struct audit *audit; /* under strict checking, or else NULL */
    struct target *targets;

    /* Epochs. A fence opens one only if an operation follows before any other epoch. */
    bool is_after_fence, has_fence_operations;
    bool is_locked_all;
    bool locks_on_demand; /* MPI_Win_lock_all leaves a peer's lock to the first operation */
    int locked_count;
    int *started; /* the ranks of MPI_Win_start, or NULL */
    int started_count;
    bool is_exposed;
    struct request exposure; /* has a part for each MPI_Win_complete to come */
    struct posted_origin {
        int rank;
        uint64_t accesses; /* see origin_announce_completion */
    } * origins;           /* of the exposure */
    int origin_count;      /* of those whose accesses may be unfinished */

    /* In shared memory. */
    char *mapping; /* NULL in any other window */
    size_t mapping_bytes;
    struct part_guards *guards;
    struct control *whole; /* see shared_lock.h */
    bool holds_whole;
    enum { WHOLE_IN_USE, WHOLE_BEING_RETIRED, WHOLE_RETIRED } whole_state; /* as far as we know */

    /* With messages. */
    void *allocation; /* its own part, if the library allocated that; or NULL */
    struct server *server;
    struct rdma *rdma;          /* or NULL; the same for all ranks */
    int shared_block;           /* that has its own control, if any; see host/shared_block.h */
    struct link unfinished;     /* the issued orders that a flush waits for, oldest first */
    struct link unacknowledged; /* the outboxes that a flush must ask */
    uint64_t issued_count;      /* of orders, ever */
    int unfinished_count;
    struct fault fault; /* the first that is yet to be reported */
    void *regions;      /* attached to a dynamic window; see region.h */
    int64_t empty_regions;

    struct attributes attributes;
    struct info *hints;
    /* For the predefined attributes. */
    MPI_Aint size_attribute;
    int disp_unit_attribute;
};

static inline struct target *window_own_part(const struct win *win)
{
    return &win->targets[win->comm->rank];
}

/* Once one of its ranks has died, a window can only be freed. Every wait on it ends, and nothing
 * more is done to its locks, which the dead may hold. */
static inline bool window_is_broken(const struct win *win)
{
    return failure_stops(win->comm, NEEDS_ALL_RANKS);
}

/* The error of a call that synchronizes. */
static inline int window_outcome(const struct win *win, int code)
{
    return window_is_broken(win) ? failure_error(win->comm, NEEDS_ALL_RANKS) : code;
}

/* For memory that joins a window. If that is on a GPU, the progress thread serves no more. */
void window_note_memory(const void *base);

/* `name` is the argument's. */
COLD int window_bad_rank(const struct win *win, const char *name, int rank);

static inline int window_check_rank(const struct win *win, const char *name, int rank)
{
    return LIKELY((unsigned)rank < (unsigned)win->comm->size) ? MPI_SUCCESS
                                                              : window_bad_rank(win, name, rank);
}

enum epoch_kind {
    EPOCH_OF_FENCE = 1,
    EPOCH_OF_START = 2,
    EPOCH_OF_POST = 4,
    EPOCH_OF_LOCK = 8,
    EPOCH_OF_LOCK_ALL = 16,
    EPOCH_OF_ACCESS = EPOCH_OF_FENCE | EPOCH_OF_START | EPOCH_OF_LOCK | EPOCH_OF_LOCK_ALL
};

/* Fails with MPI_ERR_RMA_SYNC if an epoch of any of these kinds is open. */
int epoch_refuse_open(const struct win *win, int kinds);

/* Fails with MPI_ERR_ASSERT if `assertions` has a bit that is no assertion about windows. */
int epoch_check_assertions(int assertions);

#endif
