/* A rank's board: memory that it shares with the mpiexec or agent of its host.
 *
 * The launcher reads it without the rank's help. So a rank that computes is never interrupted, and
 * one that is killed has nothing left to hand over. Includes nothing of the ABI. */
#ifndef OBSERVE_BOARD_H
#define OBSERVE_BOARD_H

#include "check/text.h"
#include <stdatomic.h>
#include <stdbool.h>

/* Of this layout and the ledger's. A rank gets no board from a launcher that has another. */
enum { BOARD_VERSION = 1, BOARD_AWAITED_LIMIT = 64 };

/* The question that only has a rank note in its ledger whom it waits for, in case it dies there. */
enum { BOARD_REMINDER = INT32_MAX };

enum board_stage { BOARD_UNUSED, BOARD_JOINING, BOARD_JOINED, BOARD_FINISHED };

/* Each end of a call stores one of the first two. The launcher adds SEEN as it looks, and a waiting
 * rank ANSWERED as it answers; while these stay, no call has begun or ended since. */
enum { BOARD_OUTSIDE = 0, BOARD_INSIDE = 1, BOARD_SEEN = 2, BOARD_ANSWERED = 4 };

/* What a rank with nothing to do says when it is asked. */
struct board_answer {
    bool is_polling;
    bool awaits_others; /* than those listed: any rank might end the wait */
    int64_t waited;     /* in nanoseconds, unless it is polling */
    uint32_t traffic;   /* changes with each frame that it takes */
    int32_t awaited_count, awaited[BOARD_AWAITED_LIMIT];
    struct text rows; /* as for report_add_rows */
};

struct board {
    /* The latest call of any thread, by addresses in the rank. Only ever shown, so relaxed. */
    _Atomic(const char *) function;
    _Atomic(const void *) site;
    atomic_uchar presence;
    atomic_bool has_polled; /* a test has failed since the launcher cleared this */
    bool has_ledger;        /* a `struct ledger` follows */
    atomic_int stage;
    int32_t pid;
    /* The launcher asks with a number other than 0, and the rank moves it when `answer` is ready.
     */
    atomic_uint question, answered;
    struct board_answer answer;
};

#endif
