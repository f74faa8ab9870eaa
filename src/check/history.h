/* The collective calls that this rank has finished lately, each as the envelope of its last block.
 */
#ifndef CHECK_HISTORY_H
#define CHECK_HISTORY_H

#include "check/envelope.h"

enum { HISTORY_LENGTH = 128 };

extern struct history {
    uint64_t count;
    struct envelope calls[HISTORY_LENGTH];
} history;

static inline void history_add(const struct envelope *call)
{
    envelope_copy(&history.calls[history.count++ % HISTORY_LENGTH], call);
}

/* NULL if the call is unfinished or forgotten. */
const struct envelope *history_find(const struct match_key *call);

static inline bool keys_name_one_call(const struct match_key *one, const struct match_key *other)
{
    return one->context == other->context && one->tag == other->tag;
}

#endif
