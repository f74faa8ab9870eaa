/* Combining one operand from each member of a team, in the order that all reductions share:
 * neighbours first, then pairs of those, and so on. Operands are packed. */
#ifndef COLL_FOLD_H
#define COLL_FOLD_H

#include "coll/engine.h"

/* The most that a reduction puts in one message, which bounds its working memory. */
enum { FOLD_BYTES = EAGER_BYTES };

/* Receives the others' operands. `result` may be `mine`, but if that is also being sent, say so. */
void fold_start(struct coll *coll, const struct team *team, const char *mine, char *result,
                int64_t bytes, bool result_is_being_sent);

void fold_slots(struct coll *coll);

/* For the next step. */
static inline void fold_finish(struct coll *coll)
{
    if (coll->fold.slots)
        fold_slots(coll);
}

/* The largest multiple of the reduction's unit that is at most `bytes`, and at least one unit. */
static inline int64_t fold_whole_units(const struct coll *coll, int64_t bytes)
{
    return max64(bytes - bytes % coll->reduction.unit, coll->reduction.unit);
}

/* The packed form of a part of a buffer: the buffer itself if it is dense, or else scratch memory.
 */
const char *fold_pack(struct coll *coll, struct span part);
char *fold_place_for(struct coll *coll, struct span part);

/* Puts a packed result into a part of a buffer, unless it is there already. */
static inline void fold_unpack(struct span part, const char *result)
{
    if (!part.type->dense || result != span_address(&part))
        span_write(&part, 0, part.bytes, result);
}

#endif
