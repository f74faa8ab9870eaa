/* Adding the rings that writers take, recalling idle ones, and whom to wake for room. */
#include "transport/shm/readers.h"
#include "base/memory.h"
#include "transport/rings.h"
#include "transport/shm/room.h"
#include "transport/shm/writer.h"
#include <assert.h>
#include <string.h>

/* A ring is idle if it has had no frame while the inbox had this many. */
enum { REVIEW_FRAMES = RUN_FRAMES * RUNS_FOR_SPARE / 2 };

struct readers readers;

static struct reader *const inbox = readers.each;

/* By rank on this host. Either may come first. */
static struct pair {
    struct channel *channel;
    struct reader *reader;
} * pairs;

/* Each belongs to the reader in the same place. */
static struct lease {
    int writer, ring;
    unsigned position_at_review;
    bool is_recalled; /* at that position */
} leases[ARRAY_LENGTH(readers.each)];

static struct lease *lease_of(const struct reader *reader)
{
    return &leases[reader - readers.each];
}

void readers_start(void)
{
    readers.mailbox = segment.own_mailbox;
    readers.first = inbox;
    readers.each[readers.count++] =
        (struct reader){mailbox_inbox(readers.mailbox), .last_frame = segment.inbox_frames - 1};
    pairs = memory_array(this_host.size, sizeof *pairs);
}

static void pair_with(struct pair *pair, struct reader *reader)
{
    pair->reader = reader;
    if (pair->channel)
        pair->channel->reader = reader;
    if (pair->channel && reader)
        reader->back = &pair->channel->writer;
}

void readers_link(struct channel *channel, int local_rank)
{
    pairs[local_rank].channel = channel;
    pair_with(&pairs[local_rank], pairs[local_rank].reader);
}

static void add_ring(int writer, struct lease_notice taken)
{
    assert(readers.count <= RINGS_PER_RANK);
    struct reader *reader = &readers.each[readers.count++];
    *reader = (struct reader){segment_ring(this_host.rank, taken.ring), taken.position,
                              .last_frame = RING_FRAMES - 1};
    *lease_of(reader) = (struct lease){writer, taken.ring, taken.position, false};
    pair_with(&pairs[writer], reader);
}

/* A writer may have taken another ring before we have read the end of this one. */
static void pass_on_pair(const struct reader *reader, struct reader *successor)
{
    struct pair *pair = &pairs[lease_of(reader)->writer];
    if (pair->reader == reader)
        pair_with(pair, successor);
}

static void remove_ring(struct reader *reader)
{
    atomic_store_explicit(&reader->queue->consumed, reader->position, memory_order_release);
    /* Release: the next writer finds that position, and every frame read. */
    atomic_fetch_and_explicit(&readers.mailbox->rings_taken, ~(1ULL << lease_of(reader)->ring),
                              memory_order_release);
    pass_on_pair(reader, NULL);
    const struct reader *last = &readers.each[--readers.count];
    *reader = *last;
    pass_on_pair(last, reader);
    *lease_of(reader) = *lease_of(last);
}

static void recall_idle_rings(void)
{
    static unsigned reviewed_at;
    if (inbox->position - reviewed_at < REVIEW_FRAMES)
        return;
    reviewed_at = inbox->position;
    for (struct reader *reader = inbox + 1; reader < readers.each + readers.count; reader++) {
        struct lease *lease = lease_of(reader);
        if (reader->position != lease->position_at_review || reader_peek(reader))
            *lease = (struct lease){lease->writer, lease->ring, reader->position, false};
        else if (!lease->is_recalled)
            lease->is_recalled =
                writer_send_notice(lease->writer, (struct lease_notice){LEASE_RECALLED, lease->ring,
                                                                        reader->position});
    }
}

void readers_take_notice(struct reader *reader, const struct frame *frame)
{
    struct lease_notice notice;
    memcpy(&notice, frame->body, sizeof notice);
    int sender = frame->sender;
    reader_consume(reader, frame);
    switch (notice.news) {
    case LEASE_TAKEN:
        if (readers.count > USUAL_RINGS)
            recall_idle_rings();
        add_ring(sender, notice);
        break;
    case LEASE_WANTED:
        recall_idle_rings();
        break;
    case LEASE_RECALLED:
        writer_handle_recall(pairs[sender].channel, notice);
        break;
    case LEASE_ENDED:
        remove_ring(reader);
        break;
    case LEASE_UNCHANGED:
        break;
    }
}

static bool has_living_writer(unsigned position)
{
    for (int rank = 0; rank < this_host.size; rank++) {
        const struct local_peer *peer = pairs[rank].channel ? pairs[rank].channel->state : NULL;
        if (!(peer && peer->has_died) &&
            segment_mailbox(rank)->intent == writer_intent(readers.mailbox, position))
            return true;
    }
    return false;
}

bool readers_have_drained(struct channel *channel)
{
    struct local_peer *peer = channel->state;
    if (!peer->has_died)
        peer->inbox_end = inbox->queue->reserved;
    peer->has_died = true;
    if ((int)(peer->inbox_end - inbox->position) <= 0)
        return !channel->reader || !reader_peek(channel->reader);
    if (!has_living_writer(inbox->position) && !reader_peek(inbox))
        writer_fill_gap(inbox->position);
    return false;
}

/* The sender may have waited for its ring or its chunks. Room in the inbox is for anyone, but one
 * writer can use up a batch. So the rest sleep on for as long as another batch is sure to follow.
 */
void readers_wake_writers(const struct reader *reader, int sender)
{
    /* Relaxed: an old value only wakes more. */
    if (reader == inbox &&
        atomic_load_explicit(&inbox->queue->reserved, memory_order_relaxed) - inbox->position <
            ROOM_BATCH) {
        room_wake_all(readers.mailbox);
        return;
    }
    room_wake(sender);
    if (reader == inbox && inbox->position % ROOM_BATCH == 0)
        room_wake_next();
}
