/* When an oversubscribed rank goes back to its home CPU. */
#include "progress/home_cpu.h"
#include "base/integers.h"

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
} homing;

static int home_of(int local_rank)
{
    return local_rank * this_host.cores / this_host.size;
}

bool home_cpu_is_shared_with(peer_id peer)
{
    return home_of(placement_local_rank_of(peer)) == home_of(this_host.rank);
}

bool home_cpu_runs_beside(peer_id peer)
{
    int rank = placement_local_rank_of(peer);
    return home_of(rank) != home_of(this_host.rank) &&
           !atomic_load_explicit(&this_host.header->processes[rank].has_left_core,
                                 memory_order_relaxed);
}

struct cpu_times home_cpu_times(void)
{
    struct cpu_times times = {0};
    for (int rank = 0; rank < this_host.size; rank++) {
        int64_t time = linux_cpu_time_of(host_pid_of(rank));
        times.job += time;
        times.home += home_of(rank) == home_of(this_host.rank) ? time : 0;
    }
    return times;
}

static void look(void)
{
    int64_t now = linux_now(), took = now - homing.looked_at;
    homing.looked_at = now;
    if (homing.took_before_move) {
        /* Something else may be busy on that core. Stay away for longer each time. */
        bool was_worse = took > 3 * homing.took_before_move;
        homing.absence =
            was_worse ? min64(8 * homing.absence + 8, LONGEST_ABSENCE) : homing.absence / 2;
        homing.looks_to_skip = homing.absence;
        homing.took_before_move = 0;
    }
    if (homing.looks_to_skip > 0)
        homing.looks_to_skip--;
    else if (took < divide_up(this_host.size, this_host.cores) * SHORT_TURN * TURNS_PER_LOOK &&
             linux_visit_cpu(home_of(this_host.rank), this_host.cores))
        homing.took_before_move = took;
}

void home_cpu_count_turn(void)
{
    if (++homing.turns % TURNS_PER_LOOK == 0)
        look();
}
