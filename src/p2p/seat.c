/* When a crowded rank goes back to its seat. */
#include "p2p/seat.h"
#include "base/integers.h"
#include "transport/segment.h"

enum {
    TURNS_PER_LOOK = 64,
    SHORT_TURN = 10 * MICROSECOND, /* for each rank on the core */
    LONGEST_ABSENCE = 1 << 16      /* in looks */
};

static struct {
    unsigned turns;
    int64_t looked_at;
    int64_t took_before_move; /* 0 unless the last look made one */
    int64_t absence, looks_to_skip;
} seat;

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
             linux_visit_cpu(segment.rank * segment.cores / segment.size, segment.cores))
        seat.took_before_move = took;
}

void seat_count_turn(void)
{
    if (++seat.turns % TURNS_PER_LOOK == 0)
        look();
}
