/* Looking up a finished collective call. */
#include "check/history.h"

struct history history;

const struct envelope *history_find(const struct match_key *call)
{
    for (unsigned age = 1; age <= HISTORY_LENGTH; age++) {
        const struct envelope *found = &history.calls[(history.count - age) % HISTORY_LENGTH];
        if (found->collective && keys_name_one_call(&found->key, call))
            return found;
    }
    return NULL;
}
