/* How many slow yields show a rival, and for how long it is then believed in. */
#include "p2p/rival.h"
#include "base/integers.h"
#include "base/linux.h"

enum {
    SLOW_YIELD = 700 * MICROSECOND, /* under the shortest time slice */
    SLOW_WEIGHT = 32,               /* in quick yields */
    CONVICTION = 4 * SLOW_WEIGHT,
    PRESENCE = 50 * MILLISECOND
};

struct rivals rivals;

bool rivals_judge_yield(int64_t began, int64_t ended)
{
    if (ended - began < SLOW_YIELD) {
        rivals.suspicion -= rivals.suspicion > 0;
        return false;
    }
    rivals.suspicion = (int)min64(rivals.suspicion + SLOW_WEIGHT, CONVICTION);
    if (rivals.suspicion == CONVICTION)
        rivals.present_until = ended + PRESENCE;
    return true;
}
