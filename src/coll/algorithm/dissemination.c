/* Dissemination, as in the barrier of that name: log p rounds of one byte. */
#include "coll/algorithm/algorithm.h"

struct dissemination {
    struct level level;
    bool *mine, theirs;
    int distance;
};

static void exchange(struct coll *coll)
{
    struct dissemination *state = coll->state;
    const struct level *level = &state->level;
    *state->mine &= state->theirs;
    if (state->distance >= level->count)
        return;
    coll_send(coll, level_member(level, (level->me + state->distance) % level->count),
              span_of_bytes(state->mine, 1));
    coll_receive(coll,
                 level_member(level, (level->me + level->count - state->distance) % level->count),
                 span_of_bytes(&state->theirs, 1));
    state->distance *= 2;
    coll->next = exchange;
}

void dissemination_and(struct coll *coll, struct level level, bool *flag, coll_step *then)
{
    *COLL_ENTER(coll, struct dissemination, then) = (struct dissemination){level, flag, true, 1};
    exchange(coll);
}
