/* The slow paths of sending: the shared inbox, moving to a ring, and a full queue. */
#include "transport/channel.h"
#include "bootstrap/placement.h"
#include "transport/doorbell.h"
#include "transport/remote.h"
#include "transport/stream.h"

/* A job that only starts, meets and ends stays on the inboxes. */
enum { FRAMES_BEFORE_RING = 16 };

static bool position_is_before(unsigned position, unsigned other)
{
    return (int)(position - other) < 0;
}

void channel_init(struct channel *channel, int rank)
{
    *channel = (struct channel){.rank = rank};
    if (peer_is_stranger(rank)) {
        stream_attach(channel);
        return;
    }
    channel->local_rank = placement_local_rank_of(rank);
    if (channel->local_rank < 0) {
        remote_attach(channel);
        return;
    }
    channel->mailbox = &segment.mailboxes[channel->local_rank];
    channel->queue = &channel->mailbox->inbox;
}

void channel_set_distant(struct channel *channel, bool is_congested)
{
    /* These always seem asleep, so that channel_publish calls channel_wake after each frame. */
    static struct mailbox stand_ins[2];
    channel->mailbox = &stand_ins[is_congested];
    if (!channel->mailbox->asleep) {
        channel->mailbox->asleep = 1;
        channel->mailbox->congested = is_congested;
    }
}

bool channel_find_room(struct channel *channel)
{
    if (!channel_is_local(channel))
        return channel->remote ? remote_has_room(channel->remote)
                               : stream_has_room(channel->stream);
    struct queue *queue = channel->queue;
    /* An inbox's old limit says nothing: others may have carried it all the way round since. */
    if (!channel->on_ring)
        channel->position = atomic_load_explicit(&queue->reserved, memory_order_relaxed);
    else if (channel->position != channel->limit)
        return true;
    /* Acquire: the reader's loads from a frame come before our stores to it. */
    channel->limit = atomic_load_explicit(&queue->consumed, memory_order_acquire) + QUEUE_FRAMES;
    return position_is_before(channel->position, channel->limit);
}

bool channel_is_half_free(struct channel *channel)
{
    if (!channel_is_local(channel))
        return channel->remote ? remote_is_half_free(channel->remote)
                               : stream_has_room(channel->stream);
    if (!channel_find_room(channel))
        return false;
    /* Relaxed: an old value only understates the room, and no frame is written on this word. */
    unsigned consumed = atomic_load_explicit(&channel->queue->consumed, memory_order_relaxed);
    return position_is_before(channel->position, consumed + QUEUE_FRAMES / 2);
}

static void move_to_ring(struct channel *channel, struct frame *last_on_inbox, unsigned ring)
{
    last_on_inbox->body[0] = ring;
    channel_publish(channel, last_on_inbox, FRAME_RING_TAKEN, NO_PAYLOAD);
    channel->queue = &segment_home(channel->local_rank)->rings[ring];
    channel->on_ring = true;
    channel->position = 0;
    channel->limit = QUEUE_FRAMES;
}

struct frame *channel_reserve_slowly(struct channel *channel)
{
    if (!channel_is_local(channel))
        return channel->remote ? remote_reserve(channel->remote) : stream_reserve(channel->stream);
    /* Relaxed: these counters only share out positions and rings. Laps order the contents. */
    do {
        if (!channel_find_room(channel))
            return NULL;
    } while (!channel->on_ring &&
             !atomic_compare_exchange_weak_explicit(&channel->queue->reserved, &channel->position,
                                                    channel->position + 1, memory_order_relaxed,
                                                    memory_order_relaxed));
    struct frame *frame = &channel->queue->frames[channel->position % QUEUE_FRAMES];
    if (channel->inbox_frames >= FRAMES_BEFORE_RING || ++channel->inbox_frames < FRAMES_BEFORE_RING)
        return frame;
    unsigned ring =
        atomic_fetch_add_explicit(&channel->mailbox->rings_taken, 1, memory_order_relaxed);
    if (ring >= RINGS_PER_RANK)
        return frame;
    move_to_ring(channel, frame, ring);
    return &channel->queue->frames[0];
}

void channel_want_credit(struct channel *channel)
{
    if (!channel_is_local(channel)) /* a sleep is then short, or ends when a socket has room */
        return;
    /* The flag comes second, so that a reader that clears it finds the bit. */
    channel->mailbox->credit_waiters[segment.rank / 64] |= 1ULL << segment.rank % 64;
    channel->mailbox->credit_wanted = true;
}

void channel_wake(struct channel *channel)
{
    if (channel->remote)
        remote_publish(channel->remote);
    else if (channel->stream)
        stream_publish(channel->stream);
    else
        mailbox_wake(channel->mailbox);
}

void mailbox_wake(struct mailbox *mailbox)
{
    /* The exchange orders our earlier stores before the sleeper's next look, and lets only one of
     * several wakers make the system call. */
    if (!atomic_exchange(&mailbox->asleep, 0))
        return;
    if (mailbox->doorbell[0])
        doorbell_ring(mailbox);
    else
        linux_futex_wake(&mailbox->asleep);
}
