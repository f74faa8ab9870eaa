/* Combining one operand from each member of a team, in the order that all reductions share:
 * neighbours first, then pairs of those, and so on. Operands are packed. */
#ifndef COLL_FOLD_H
#define COLL_FOLD_H

#include "coll/engine.h"
#include "coll/scratch.h"

/* The most that a reduction puts in one message, which bounds its working memory. */
enum { FOLD_BYTES = EAGER_BYTES };

void fold_start_in_slots(struct coll *coll, const struct team *team, const char *mine, char *result,
                         int64_t bytes);

/* Whether an operand can be combined as it arrives. Its pieces are multiples of a cache line, and
 * must not cut an element. */
static ALWAYS_INLINE bool fold_suits_arrival(const struct reduction *reduction)
{
    return reduction->kernel && !(reduction->unit & (reduction->unit - 1));
}

/* Does that. Any number of these may be under way, and none needs fold_finish. */
static ALWAYS_INLINE void fold_on_arrival(struct coll *coll, int rank, const char *mine,
                                          bool mine_is_left, struct span result)
{
    struct receive *receive = coll_prepare_receive(coll, rank, result);
    receive->kernel = result.bytes ? coll->reduction.kernel : NULL;
    receive->operand = mine;
    receive->operand_is_left = mine_is_left;
    receive_start(receive);
}

/* Receives the others' operands. `result` may be `mine`, but if that is also being sent, say so. */
static ALWAYS_INLINE void fold_start(struct coll *coll, const struct team *team, const char *mine,
                                     char *result, int64_t bytes, bool result_is_being_sent)
{
    if (team->count != 2 || result_is_being_sent ||
        (bytes && !fold_suits_arrival(&coll->reduction))) {
        fold_start_in_slots(coll, TEAM_SPILL(*team), mine, result, bytes);
        return;
    }
    coll->fold.slots = NULL;
    fold_on_arrival(coll, team_member(team, !team->me), mine, team->me == 0,
                    span_of_bytes(result, bytes));
}

void fold_combine(const struct reduction *reduction, const struct fold *fold);

/* For the next step. */
static ALWAYS_INLINE void fold_finish(struct coll *coll)
{
    if (coll->fold.slots)
        fold_combine(&coll->reduction, &coll->fold);
}

/* The largest multiple of the reduction's unit that is at most `bytes`, and at least one unit. */
static ALWAYS_INLINE int64_t fold_whole_units(const struct coll *coll, int64_t bytes)
{
    return max64(bytes - bytes % coll->reduction.unit, coll->reduction.unit);
}

/* The members' shares of the part in hand are equal, but for the last ones, which may be empty. */
static ALWAYS_INLINE struct span fold_share(const struct coll *coll, const char *packed,
                                            int members, int member)
{
    int64_t each = round_up(divide_up(coll->bytes, members), coll->reduction.unit);
    int64_t start = min64(member * each, coll->bytes);
    return span_of_bytes(packed + start, min64(each, coll->bytes - start));
}

/* The packed form of a part of a buffer: the buffer itself if it is dense, or else scratch memory.
 */
static ALWAYS_INLINE char *fold_place_for(struct coll *coll, struct span part)
{
    return part.type->dense ? span_address(&part) : scratch_take(&coll->scratch, part.bytes);
}

static ALWAYS_INLINE const char *fold_pack(struct coll *coll, struct span part)
{
    char *packed = fold_place_for(coll, part);
    if (!part.type->dense)
        span_read(&part, 0, part.bytes, packed);
    return packed;
}

/* Puts a packed result into a part of a buffer, unless it is there already. */
static ALWAYS_INLINE void fold_unpack(struct span part, const char *result)
{
    if (!part.type->dense || result != span_address(&part))
        span_write(&part, 0, part.bytes, result);
}

#endif
