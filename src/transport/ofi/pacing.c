/* The gap between two arrivals shows the link's rate. But a rank that is late makes one gap long
 * and the next one short, so the size of pieces follows only what a run of gaps agrees on. */
#include "transport/ofi/pacing.h"
#include "base/integers.h"
#include "base/linux.h"
#include <stdlib.h>

enum {
    LEAST_PIECE_BYTES = 32 * 1024,
    LONGEST_PIECE_BYTES = 1024 * 1024 * 1024,
    PIECE_TIME = 1 * MILLISECOND,
    MOST_GROWTH = 8,
    CONVINCING_RUN = 4,
    PAIR_GAP = PIECE_TIME / 16, /* between two pieces that were found together */
    /* A piece that is too long for a mere burst, and comes at 1 Gbit/s from its grant on, shows a
     * link whose queues are soon empty. */
    BURST_BYTES = 256 * 1024,
    FAST_BYTE_TIME = 8
};

void pacing_begin_bulk(const struct pacing *pacing)
{
    pacing->link->bulks++;
}

void pacing_end_bulk(const struct pacing *pacing)
{
    pacing->link->bulks--;
}

static int64_t sharers(const struct pacing *pacing)
{
    return max64(pacing->link->bulks, 1);
}

int64_t pacing_piece_bytes(const struct pacing *pacing)
{
    return pacing->is_fast ? LONGEST_PIECE_BYTES
                           : max64(pacing->piece_bytes / sharers(pacing), LEAST_PIECE_BYTES);
}

/* Of two ranks that write at once either may win, and the other writes again at its next piece. */
static void note_round_trip(struct pacing *pacing, int64_t took)
{
    _Atomic struct round_trip *place = &pacing->link->round_trips[pacing->host % REMEMBERED_HOSTS];
    struct round_trip known = *place;
    int64_t theirs =
        known.host == pacing->host && known.nanoseconds ? known.nanoseconds : INT32_MAX;
    pacing->round_trip = min64(min64(took, theirs), pacing->round_trip ? pacing->round_trip : took);
    if (pacing->round_trip < theirs)
        *place = (struct round_trip){pacing->host, (int32_t)pacing->round_trip};
}

/* The size that one arrival speaks for. */
static int64_t fitting_bytes(const struct pacing *pacing, int64_t bytes, int64_t took, int64_t gap)
{
    int64_t piece = pacing_piece_bytes(pacing),
            most = min64(MOST_GROWTH * piece, LONGEST_PIECE_BYTES);
    double rate = (double)bytes / (double)max64(gap, 1);
    double fitting = rate * (double)max64(PIECE_TIME, pacing->round_trip);
    /* A piece that has met no queue leaves the link idle, however long its way is. */
    bool met_no_queue = took < 2 * pacing->round_trip;
    int64_t least = met_no_queue ? 2 * piece : LEAST_PIECE_BYTES;
    return min64(max64(fitting < (double)most ? (int64_t)fitting : most, least), most);
}

static void propose(struct pacing *pacing, int64_t fitting)
{
    int64_t piece = pacing_piece_bytes(pacing), for_link = fitting * sharers(pacing);
    if (fitting > piece + piece / 4) {
        pacing->proposal = pacing->run > 0 ? min64(pacing->proposal, for_link) : for_link;
        pacing->run = pacing->run > 0 ? pacing->run + 1 : 1;
    } else if (fitting < piece) {
        pacing->proposal = pacing->run < 0 ? max64(pacing->proposal, for_link) : for_link;
        pacing->run = pacing->run < 0 ? pacing->run - 1 : -1;
    } else {
        pacing->run = 0;
    }
    if (abs(pacing->run) == CONVINCING_RUN) {
        pacing->piece_bytes = pacing->proposal;
        pacing->run = 0;
    }
}

/* A rank that keeps finding both pieces at once polls too seldom for their size. The link is idle
 * meanwhile, and no gap shows its rate. */
static void watch_for_pairs(struct pacing *pacing, bool ends_pair)
{
    if (ends_pair || !pacing->has_ended_pair)
        pacing->pairs = ends_pair ? pacing->pairs + 1 : 0;
    pacing->has_ended_pair = ends_pair;
    if (pacing->pairs == CONVINCING_RUN) {
        pacing->piece_bytes =
            min64(2 * pacing_piece_bytes(pacing), LONGEST_PIECE_BYTES) * sharers(pacing);
        pacing->pairs = 0;
    }
}

void pacing_note_arrival(struct pacing *pacing, int64_t bytes, int64_t granted_at, int64_t now)
{
    int64_t took = now - granted_at, gap = now - pacing->last_arrival;
    note_round_trip(pacing, took);
    /* A piece that was granted after the last arrival may have found its sender away. */
    bool shows_rate = bytes > PROBE_BYTES && granted_at <= pacing->last_arrival;
    pacing->is_fast |= bytes >= BURST_BYTES && took <= bytes * FAST_BYTE_TIME;
    if (shows_rate)
        propose(pacing, fitting_bytes(pacing, bytes, took, gap));
    watch_for_pairs(pacing, shows_rate && gap * sharers(pacing) < PAIR_GAP);
    pacing->last_arrival = now;
}
