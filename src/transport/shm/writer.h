/* The slow paths of sending: the shared inbox, moving to a ring and back, and a full queue. */
#ifndef TRANSPORT_SHM_WRITER_H
#define TRANSPORT_SHM_WRITER_H

#include "base/list.h"
#include "transport/shm/segment.h"
#include "transport/transport.h"

enum { HOLDS_PER_PEER = 32 };

/* The state of a channel. */
struct local_peer {
    int rank; /* on this host */
    /* Our frames on its inbox are judged in runs; see lease.h. */
    unsigned run_frames, run_start, busy_runs;
    bool is_deferring; /* a long message, since the inbox was at this position */
    unsigned deferring_since;
    bool has_died;
    unsigned inbox_end; /* of ours, as it was then */

    /* The chunks of our pool that the peer may still read, oldest first; see pool.h. */
    unsigned first_hold, hold_count;
    struct link holding;
    struct hold {
        const atomic_uint *consumed;
        unsigned until;
        int chunk;
    } holds[HOLDS_PER_PEER];
};

static inline struct queue_writer writer_on_inbox(struct mailbox *mailbox)
{
    return (struct queue_writer){mailbox_inbox(mailbox), .mailbox = mailbox};
}

/* A writer may die between taking a place in an inbox and publishing it, and the reader would wait
 * there for ever. So each first shows this value in its mailbox. A place that is taken, empty, and
 * shown by no living writer is a dead one's. */
static inline uint64_t writer_intent(const struct mailbox *reader, unsigned position)
{
    uint64_t index = ((const char *)reader - segment.mailboxes) / CACHE_PAIR;
    return (index + 1) << 32 | position;
}

bool writer_has_room(struct channel *channel, enum room room);

/* Whether a message of several fragments may start. The queue must have room for one. */
bool writer_may_start_many(struct channel *channel);

void *writer_reserve(struct channel *channel);

/* Publishes the place of a dead writer in this rank's own inbox. */
void writer_fill_gap(unsigned position);

/* To a rank's inbox, out of turn. Returns false if that is half full. */
bool writer_send_notice(int rank, struct lease_notice notice);

void writer_handle_recall(struct channel *channel, struct lease_notice recall);

#endif
