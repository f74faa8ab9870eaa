/* How many slow yields show a rival, and for how long it is then believed in. */
#include "p2p/rival.h"
#include "base/integers.h"
#include "base/linux.h"
#include "p2p/seat.h"

enum {
    SLOW_YIELD = 700 * MICROSECOND, /* under the shortest time slice */
    SLOW_WEIGHT = 32,               /* in quick yields */
    CONVICTION = 4 * SLOW_WEIGHT,
    PRESENCE = 50 * MILLISECOND
};

struct rivals rivals;

/* From when suspicion arose. */
static struct {
    int64_t began, own_time;
    bool has_convicted;
} trial;

/* Yields are slow too while the core's other ranks compute, but then the job gets the time. */
static bool time_went_elsewhere(int64_t now)
{
    return 4 * (seat_cpu_time() - trial.own_time) < 3 * (now - trial.began);
}

bool rivals_judge_yield(int64_t began, int64_t ended)
{
    if (ended - began < SLOW_YIELD) {
        rivals.suspicion -= rivals.suspicion > 0;
        return false;
    }
    if (!rivals.suspicion) {
        trial.began = ended;
        trial.own_time = seat_cpu_time();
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
