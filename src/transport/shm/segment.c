/* Laying out the mailboxes, the handoff buffers, the homes and the pools. */
#include "transport/shm/segment.h"
#include "base/integers.h"
#include "base/memory.h"
#include "bootstrap/placement.h"
#include <unistd.h>

enum {
    MOST_RESERVED_CHUNKS = 32,
    INBOX_FRAMES_PER_WRITER = 2,
    /* One page of page tables covers a chunk of each of so many pools. */
    POOLS_PER_GROUP = 2 * 1024 * 1024 / CHUNK_BYTES
};

struct segment segment;

static void choose_sizes(int ranks)
{
    segment.inbox_frames = RING_FRAMES;
    while (segment.inbox_frames < min64(ranks * INBOX_FRAMES_PER_WRITER, MOST_INBOX_FRAMES))
        segment.inbox_frames *= 2;
    int64_t inbox_bytes = sizeof(struct queue) + segment.inbox_frames * sizeof(struct frame);
    segment.mailbox_bytes = round_up(inbox_bytes + sizeof(struct mailbox), getpagesize());
    segment.home_bytes = round_up(sizeof(struct home), getpagesize());
    segment.pool_chunks = SHARED_CHUNKS + (int)min64(ranks, MOST_RESERVED_CHUNKS) + 2;
}

/* A queue is read far more often than it is written. A pool needs no such care, since only its
 * writer ever touches a page first. */
static void keep_queues_near(void)
{
    linux_keep_pages_near(segment.own_mailbox, segment.mailbox_bytes);
    linux_keep_pages_near(segment_home(this_host.rank), segment.home_bytes);
}

void segment_attach(void)
{
    int ranks = placement_local_count();
    choose_sizes(ranks);
    int64_t groups = divide_up(ranks, POOLS_PER_GROUP), width = divide_up(ranks, groups);
    segment.chunk_stride = width * CHUNK_BYTES;
    int64_t group_bytes = segment.pool_chunks * segment.chunk_stride;
    int64_t homes = ranks * segment.mailbox_bytes;
    int64_t handoffs = homes + ranks * segment.home_bytes;
    int64_t pools = handoffs + (int64_t)ranks * BUFFERS_PER_RANK * HANDOFF_BYTES;
    char *base = host_attach(pools + groups * group_bytes);

    segment.mailboxes = base;
    segment.own_mailbox = segment_mailbox(this_host.rank);
    segment.homes = base + homes;
    segment.handoffs = base + handoffs;
    segment.senders = memory_array(ranks, sizeof *segment.senders);
    for (int rank = 0; rank < ranks; rank++)
        segment.senders[rank] =
            (struct sender){base + pools + rank / width * group_bytes + rank % width * CHUNK_BYTES,
                            placement_job_rank_of(rank)};
    keep_queues_near();
}
