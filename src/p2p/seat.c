/* When a crowded rank goes back to its seat. */
#include "p2p/seat.h"
#include "base/integers.h"
#include "p2p/receive.h"
#include "transport/segment.h"

enum {
    TURNS_PER_LOOK = 64,
    FEW_STRAGGLERS = 8,
    NETWORK_TIME = 12 * MICROSECOND, /* one message over TCP, with some to spare */
    SHORT_TURN = 10 * MICROSECOND,   /* for each rank on the core */
    LONGEST_ABSENCE = 1 << 16        /* in looks */
};

static struct {
    unsigned turns;
    int64_t looked_at;
    int64_t took_before_move; /* 0 unless the last look made one */
    int64_t absence, looks_to_skip;
} seat;

static int seat_of(int local_rank)
{
    return local_rank * segment.cores / segment.size;
}

bool seat_is_shared_with(peer_id peer)
{
    return seat_of(placement_local_rank_of(peer)) == seat_of(segment.rank);
}

struct cpu_times seat_cpu_times(void)
{
    struct cpu_times times = {0};
    for (int rank = 0; rank < segment.size; rank++) {
        int64_t time = linux_cpu_time_of(segment_pid_of(rank));
        times.job += time;
        times.seat += seat_of(rank) == seat_of(segment.rank) ? time : 0;
    }
    return times;
}

int64_t seat_patience(void)
{
    if (match_receives.length > FEW_STRAGGLERS)
        return 0;
    int64_t patience = 0;
    LIST_FOR_EACH(link, &match_receives.entries) {
        const struct receive *receive = (struct receive *)link;
        if (!receive->entry.envelope.collective)
            return 0;
        peer_id sender = comm_peer(receive->owner->comm, receive->entry.envelope.key.source);
        if (!peer_is_on_this_machine(sender))
            patience = NETWORK_TIME;
        else if (receive->owner->is_exchange && !seat_is_shared_with(sender))
            patience = max64(patience, SEAT_TURN_TIME);
        else
            return 0;
    }
    return patience;
}

static void look(void)
{
    int64_t now = linux_now(), took = now - seat.looked_at;
    seat.looked_at = now;
    if (seat.took_before_move) {
        /* Something else may be busy on that core. Stay away for longer each time. */
        bool was_worse = took > 3 * seat.took_before_move;
        seat.absence = was_worse ? min64(8 * seat.absence + 8, LONGEST_ABSENCE) : seat.absence / 2;
        seat.looks_to_skip = seat.absence;
        seat.took_before_move = 0;
    }
    if (seat.looks_to_skip > 0)
        seat.looks_to_skip--;
    else if (took < divide_up(segment.size, segment.cores) * SHORT_TURN * TURNS_PER_LOOK &&
             linux_visit_cpu(seat_of(segment.rank), segment.cores))
        seat.took_before_move = took;
}

void seat_count_turn(void)
{
    if (++seat.turns % TURNS_PER_LOOK == 0)
        look();
}
