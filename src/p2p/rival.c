/* How many slow yields show a rival, and for how long it is then believed in. */
#include "p2p/rival.h"
#include "base/integers.h"
#include "base/linux.h"
#include "p2p/seat.h"
#include "p2p/wait.h"
#include "transport/segment.h"
#include <sys/resource.h>

enum {
    SLOW_YIELD = 700 * MICROSECOND, /* under the shortest time slice */
    SLOW_TURN = 175 * MICROSECOND,
    SLOW_WEIGHT = 32, /* in quick yields */
    CONVICTION = 4 * SLOW_WEIGHT,
    PRESENCE = 50 * MILLISECOND
};

struct rivals rivals;

/* From when suspicion arose. */
static struct {
    int64_t began;
    struct cpu_times times;
    int64_t own_sleeps;
    bool has_convicted;
} trial;

/* The times that the program has blocked, as for input, which leaves its core idle. */
static int64_t own_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw - (int64_t)wait_sleeps;
}

/* Yields are slow too while the job's other ranks compute, but then the job gets the time: in this
 * seat or, while ranks are out of their seats, on all cores together. */
static bool time_went_elsewhere(int64_t now)
{
    struct cpu_times times = seat_cpu_times();
    int64_t length = now - trial.began;
    return own_sleeps() <= trial.own_sleeps && 4 * (times.seat - trial.times.seat) < 3 * length &&
           4 * (times.job - trial.times.job) < (4 * segment.cores - 1) * length;
}

/* The more ranks share a core, the longer a round of them takes, and the more sleeping costs. */
static int64_t slow_yield(void)
{
    return max64(SLOW_YIELD, (int64_t)segment.size / segment.cores * SLOW_TURN);
}

bool rivals_judge_yield(int64_t began, int64_t ended)
{
    if (ended - began < slow_yield()) {
        rivals.suspicion -= rivals.suspicion > 0;
        return false;
    }
    if (!rivals.suspicion) {
        trial.began = ended;
        trial.times = seat_cpu_times();
        trial.own_sleeps = own_sleeps();
        trial.has_convicted = false;
    }
    rivals.suspicion = (int)min64(rivals.suspicion + SLOW_WEIGHT, CONVICTION);
    if (rivals.suspicion < CONVICTION)
        return true;
    /* Sleepers win their time back from a rival, so a conviction is not examined again. */
    trial.has_convicted = trial.has_convicted || time_went_elsewhere(ended);
    if (trial.has_convicted)
        rivals.present_until = ended + PRESENCE;
    else
        rivals.suspicion = 0;
    return true;
}
