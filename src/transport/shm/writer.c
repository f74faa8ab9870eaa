/* Finding room in a peer's queues. */
#include "transport/shm/writer.h"
#include "transport/shm/segment.h"
#include <string.h>

enum { NO_RING = -1, SHORT_QUEUE = 64, LONGEST_DEFERRAL = 8 * MOST_INBOX_FRAMES /* frames */ };

uint64_t transport_inbox_frames;

_Static_assert(RINGS_PER_RANK < 64, "a rank's rings must fit in a mask");

static bool position_is_before(unsigned position, unsigned other)
{
    return (int)(position - other) < 0;
}

static unsigned frames_of(const struct queue_writer *writer)
{
    return writer->on_ring ? RING_FRAMES : segment.inbox_frames;
}

static struct frame *next_frame(const struct queue_writer *writer)
{
    return &writer->queue->frames[writer->position & (frames_of(writer) - 1)];
}

static bool find_room(struct queue_writer *writer)
{
    struct queue *queue = writer->queue;
    /* An inbox's old limit says nothing: others may have carried it all the way round since. */
    if (!writer->on_ring)
        writer->position = atomic_load_explicit(&queue->reserved, memory_order_relaxed);
    else if (writer->position != writer->limit)
        return true;
    /* Acquire: the reader's loads from a frame come before our stores to it. */
    writer->limit = atomic_load_explicit(&queue->consumed, memory_order_acquire);
    writer->limit += frames_of(writer);
    return position_is_before(writer->position, writer->limit);
}

/* After find_room. */
static bool is_half_free(const struct queue_writer *writer)
{
    /* Relaxed: an old value only understates the room, and no frame is written on this word. */
    unsigned consumed = atomic_load_explicit(&writer->queue->consumed, memory_order_relaxed);
    return position_is_before(writer->position, consumed + frames_of(writer) / 2);
}

bool writer_has_room(struct channel *channel, enum room room)
{
    return find_room(&channel->writer) && (room == ROOM_FOR_ONE || is_half_free(&channel->writer));
}

/* A message that filled an inbox halfway through would have its receiver wait while other writers
 * win the room. So it lets a long queue shorten first, but does not wait for a flood to end. */
bool writer_may_start_many(struct channel *channel)
{
    const struct queue_writer *writer = &channel->writer;
    struct local_peer *peer = channel->state;
    if (writer->on_ring)
        return true;
    if (!peer->is_deferring)
        peer->deferring_since = writer->position;
    unsigned queued = writer->position - (writer->limit - frames_of(writer));
    peer->is_deferring =
        queued >= SHORT_QUEUE && writer->position - peer->deferring_since < LONGEST_DEFERRAL;
    return !peer->is_deferring;
}

static bool reserve_frame(struct queue_writer *writer)
{
    if (writer->on_ring)
        return find_room(writer);
    _Atomic uint64_t *intent = &segment.own_mailbox->intent;
    /* Release: a reader that sees a later intent sees the frame of this one. And one that sees the
     * counter sees the intent, which is all that the counter orders: laps order the contents. */
    while (find_room(writer)) {
        atomic_store_explicit(intent, writer_intent(writer->mailbox, writer->position),
                              memory_order_release);
        if (atomic_compare_exchange_weak_explicit(&writer->queue->reserved, &writer->position,
                                                  writer->position + 1, memory_order_release,
                                                  memory_order_relaxed))
            return true;
    }
    atomic_store_explicit(intent, 0, memory_order_release);
    return false;
}

/* In the frame that has been reserved. */
static void publish_notice(struct queue_writer *writer, struct lease_notice notice)
{
    struct frame *frame = next_frame(writer);
    memcpy(frame->body, &notice, sizeof notice);
    queue_publish(writer, frame, FRAME_OF_TRANSPORT, NO_PAYLOAD);
}

void writer_fill_gap(unsigned position)
{
    struct queue_writer writer = writer_on_inbox(segment.own_mailbox);
    writer.position = position;
    publish_notice(&writer, (struct lease_notice){.news = LEASE_UNCHANGED});
}

bool writer_send_notice(int rank, struct lease_notice notice)
{
    struct queue_writer writer = writer_on_inbox(segment_mailbox(rank));
    if (!find_room(&writer) || !is_half_free(&writer) || !reserve_frame(&writer))
        return false;
    publish_notice(&writer, notice);
    return true;
}

/* The lowest that is free, since its pages are the likeliest to exist. */
static int take_ring(struct mailbox *mailbox, int most_taken)
{
    uint64_t taken = atomic_load_explicit(&mailbox->rings_taken, memory_order_relaxed);
    /* Acquire: pairs with remove_ring. */
    while (__builtin_popcountll(taken) < most_taken)
        if (atomic_compare_exchange_weak_explicit(&mailbox->rings_taken, &taken,
                                                  taken | (taken + 1), memory_order_acquire,
                                                  memory_order_relaxed))
            return __builtin_ctzll(~taken);
    return NO_RING;
}

static void move_to_ring(struct queue_writer *writer, int peer, int ring)
{
    struct queue *queue = segment_ring(peer, ring);
    unsigned position = atomic_load_explicit(&queue->consumed, memory_order_relaxed);
    publish_notice(writer, (struct lease_notice){LEASE_TAKEN, ring, position});
    *writer = (struct queue_writer){queue, writer->mailbox, position, position + RING_FRAMES, true};
}

/* With the last frame of a run reserved. It leaves one reserved, though perhaps in a ring. */
static void end_run(struct queue_writer *writer, struct local_peer *peer)
{
    peer->run_frames = 0;
    peer->busy_runs = writer->position - peer->run_start < BUSY_RUN_SPAN ? peer->busy_runs + 1 : 0;
    if (!peer->busy_runs)
        return;
    bool earns_spare = peer->busy_runs == RUNS_FOR_SPARE;
    int ring = take_ring(writer->mailbox, earns_spare ? RINGS_PER_RANK : USUAL_RINGS);
    if (ring != NO_RING)
        move_to_ring(writer, peer->rank, ring);
    else if (earns_spare)
        writer_send_notice(peer->rank, (struct lease_notice){.news = LEASE_WANTED});
    if (ring != NO_RING || earns_spare)
        peer->busy_runs = 0;
}

void *writer_reserve(struct channel *channel)
{
    struct queue_writer *writer = &channel->writer;
    struct local_peer *peer = channel->state;
    if (!reserve_frame(writer))
        return NULL;
    if (!writer->on_ring) {
        transport_inbox_frames++;
        if (peer->run_frames++ == 0)
            peer->run_start = writer->position;
        if (peer->run_frames == RUN_FRAMES)
            end_run(writer, peer);
    }
    return next_frame(writer)->body;
}

/* Later frames on the inbox could overtake any that are left in the ring, so it must be empty. */
void writer_handle_recall(struct channel *channel, struct lease_notice recall)
{
    struct queue_writer *writer = &channel->writer;
    const struct local_peer *peer = channel->state;
    if (writer->queue != segment_ring(peer->rank, recall.ring) ||
        writer->position != recall.position || !reserve_frame(writer))
        return;
    publish_notice(writer, (struct lease_notice){.news = LEASE_ENDED});
    *writer = writer_on_inbox(writer->mailbox);
}
