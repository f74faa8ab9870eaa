/* Proving a deadlock. The ranks do it among themselves, by control messages that the caller
 * carries.
 *
 * A rank is stalled while it waits with nothing to do, and only a frame from one of the ranks that
 * it awaits could change that. Only a stalled rank takes part. */
#ifndef CHECK_PROOF_H
#define CHECK_PROOF_H

#include "check/rank_runs.h"

/* Why a rank's stall proves less than a deadlock. */
enum doubt {
    DOUBT_MAY_GO_ON = 1, /* it only polls, or another thread or another job may end its wait */
    DOUBT_RECENT = 2,    /* it has not waited long enough for a standstill */
    DOUBT_OTHER_JOB = 4  /* it waits for another job, which may be running */
};

struct stall {
    struct rank_set awaited; /* for all its unfinished operations but MPI_Finalize's own */
    bool is_finalizing;
    unsigned doubts; /* a set of enum doubt */
    /* In its job, that it knows of. A rank that knows of fewer than another will soon go on. After
     * any, `awaited` must have all living ranks if it may go on. */
    int deaths;
};

enum proof_message { PROOF_TOKEN, PROOF_QUESTION, PROOF_ANSWER, PROOF_CHANGE, PROOF_MESSAGES };

/* So many of a kind should be able to wait between two ranks, since a loss costs a new search. */
enum { PROOF_MESSAGES_KEPT = 32 };

struct proof_carrier {
    /* It may drop a message, at either end, if it tells proof_note_loss there and keeps a newer
     * one of the kind. */
    void (*send)(peer_id to, enum proof_message kind, const void *data, size_t bytes);
    /* The frames sent to a peer less those received from it, control messages apart, modulo 2^32.
     */
    uint32_t (*balance)(peer_id peer);
};

enum proof_result {
    PROOF_NONE,
    PROOF_DEADLOCK,
    PROOF_STANDSTILL,       /* all ranks have long been stalled, but some may go on */
    PROOF_STANDSTILL_OF_JOB /* the same, but some wait for another job, which may be running */
};

/* Starts afresh for a new stall. Both arguments must last as long as it does. */
void proof_begin(const struct stall *stall, const struct proof_carrier *carrier);

/* For a stalled rank. One that is not drops the message. */
void proof_take_message(peer_id from, enum proof_message kind, const void *data, size_t bytes);
bool proof_message_is_sound(enum proof_message kind, const void *data, size_t bytes);

/* A message to or from the peer is dropped. It sends nothing, so it may be called at any time. */
void proof_note_loss(peer_id peer, enum proof_message kind, const void *data);

/* A stalled rank calls this before each sleep. It gives each result once, to the lowest of the
 * ranks that it is about. */
enum proof_result proof_advance(struct rank_runs *ranks);

#endif
