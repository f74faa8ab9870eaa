/* How much of a bulk a receiver grants at once, over sockets.
 *
 * TCP fills whatever queue there is before a slow link. The CTSs and acknowledgements for the other
 * direction then wait in that queue, and an exchange runs at two thirds of the link's speed. So a
 * bulk has only two pieces under way, each of which takes the link about a millisecond. On a fast
 * link that soon means whole messages.
 *
 * All ranks of a host share its link and that queue. So their bulks share the millisecond, and a
 * rank that starts late does not take the others' queue for the length of the way. */
#ifndef TRANSPORT_OFI_PACING_H
#define TRANSPORT_OFI_PACING_H

#include "host/link.h"
#include <stdbool.h>

/* A bulk of several pieces starts with a probe, which is short enough to time a round trip. */
enum { PIECES_UNDER_WAY = 2, PROBE_BYTES = 4096 };

/* For one peer. Times are in nanoseconds. */
struct pacing {
    struct host_link *link;
    int host; /* the peer's. The rest start as zeros */
    bool is_fast;
    int64_t piece_bytes; /* for a bulk that has the link to itself, unless that is fast */
    int64_t round_trip;  /* the shortest time from a grant to the arrival of its piece */
    int64_t last_arrival;
    /* How many pieces in a row were too short, or if negative too long; and the least change that
     * any of them asked for. */
    int run;
    int64_t proposal;
    int pairs;           /* of pieces in a row that were found together */
    bool has_ended_pair; /* the last piece */
};

void pacing_begin_bulk(const struct pacing *pacing);
void pacing_end_bulk(const struct pacing *pacing);

int64_t pacing_piece_bytes(const struct pacing *pacing);
void pacing_note_arrival(struct pacing *pacing, int64_t bytes, int64_t granted_at, int64_t now);

#endif
