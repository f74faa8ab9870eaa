/* The pacing of bulks, on simulated links: it fills each, and keeps a slow one's queue short,
 * however many ranks share it. */
#include "transport/ofi/pacing.h"
#include "base/integers.h"
#include "base/linux.h"
#include <stdio.h>
#include <stdlib.h>

enum { KB = 1024, MB = KB * KB, LENGTH = 64 * MB, MOST_RANKS = 16 };

struct link_model {
    double byte_time;
    int64_t round_trip;
    int64_t poll_period; /* of the receivers */
    int ranks;
    int64_t most_under_way;
};

struct receiver {
    struct pacing pacing;
    int64_t granted, arrived;
};

/* The pieces under way, oldest first. */
static struct piece {
    struct receiver *receiver;
    int64_t bytes, granted_at, arrives_at;
} queue[MOST_RANKS * PIECES_UNDER_WAY];
static int queued;
static int64_t now, free_at, under_way, most_under_way;

static void grant(const struct link_model *link, struct receiver *receiver)
{
    int64_t left = LENGTH / link->ranks - receiver->granted;
    int64_t bytes =
        receiver->granted ? min64(pacing_piece_bytes(&receiver->pacing), left) : PROBE_BYTES;
    if (!bytes)
        return;
    free_at = max64(free_at, now + link->round_trip) + (int64_t)((double)bytes * link->byte_time);
    queue[queued++] = (struct piece){receiver, bytes, now, free_at};
    receiver->granted += bytes;
    under_way += bytes;
    most_under_way = max64(most_under_way, under_way);
}

static void take_next_piece(const struct link_model *link)
{
    struct piece piece = queue[0];
    for (int i = 1; i < queued; i++)
        queue[i - 1] = queue[i];
    queued--;
    under_way -= piece.bytes;
    now = round_up(piece.arrives_at, link->poll_period);
    pacing_note_arrival(&piece.receiver->pacing, piece.bytes, piece.granted_at, now);
    piece.receiver->arrived += piece.bytes;
    if (piece.receiver->arrived == LENGTH / link->ranks)
        pacing_end_bulk(&piece.receiver->pacing);
    grant(link, piece.receiver);
}

/* Each rank gets its share of LENGTH. Returns how long that took. */
static int64_t transfer(const struct link_model *link, struct receiver *receivers)
{
    int64_t began = now;
    most_under_way = 0;
    for (int rank = 0; rank < link->ranks; rank++) {
        receivers[rank].granted = receivers[rank].arrived = 0;
        pacing_begin_bulk(&receivers[rank].pacing);
    }
    for (int i = 0; i < link->ranks * PIECES_UNDER_WAY; i++)
        grant(link, &receivers[i / PIECES_UNDER_WAY]);
    while (queued)
        take_next_piece(link);
    return now - began;
}

int main(void)
{
    static const struct link_model links[] = {
        {40, 100 * MICROSECOND, 1, 1, 96 * KB},
        {160, 100 * MICROSECOND, 1, 1, 96 * KB},
        {40, 50 * MILLISECOND, 1, 1, 8 * MB},
        {8.5, 100 * MICROSECOND, 1, 1, 512 * KB},
        {0.8, 2 * MILLISECOND, 1, 1, LENGTH},
        {0.08, 20 * MICROSECOND, 1, 1, LENGTH},
        {0.8, 20 * MICROSECOND, 1 << 22, 1, LENGTH},
        {40, 100 * MICROSECOND, 1, 4, 4 * 72 * KB},
        {40, 100 * MICROSECOND, 1, MOST_RANKS, MOST_RANKS * 72 * KB},
        {40, 50 * MILLISECOND, 1, 4, 8 * MB},
        {0.8, 2 * MILLISECOND, 1, MOST_RANKS, LENGTH},
    };
    int failures = 0;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        const struct link_model *link = &links[i];
        struct host_link shared = {0};
        struct receiver receivers[MOST_RANKS];
        for (int rank = 0; rank < MOST_RANKS; rank++)
            receivers[rank].pacing = (struct pacing){.link = &shared, .host = 1};
        now = free_at = SECOND;
        /* Even a rank that polls seldom has seen one round trip as it is. */
        pacing_note_arrival(&receivers->pacing, PROBE_BYTES, now - link->round_trip, now);
        transfer(link, receivers);
        double share = LENGTH * link->byte_time / (double)transfer(link, receivers);
        printf("link %zu: %.0f%% full, with up to %lld bytes under way\n", i, 100 * share,
               (long long)most_under_way);
        failures += share < 0.85 || most_under_way > link->most_under_way || shared.bulks;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
