/* Receiving operands and combining them. */
#include "coll/fold.h"

void fold_start_in_slots(struct coll *coll, const struct team *team, const char *mine, char *result,
                         int64_t bytes)
{
    char *slots = bytes ? scratch_take(&coll->scratch, team->count * bytes) : NULL;
    coll->fold = (struct fold){mine, result, slots, bytes, team->count, team->me, NULL};
    for (int i = 0; i < team->count; i++)
        if (i != team->me)
            coll_receive(coll, team_member(team, i),
                         span_of_bytes(address_plus(slots, i * bytes), bytes));
}

/* What stands at an index once all pairs closer than `distance` are combined. */
static const char *operand_at(const struct fold *fold, int index, int distance)
{
    bool is_combined = distance > 1 && index + 1 < fold->count;
    if (!is_combined && fold->operands)
        return fold->operands[index];
    return !is_combined && index == fold->me ? fold->mine : fold->slots + index * fold->bytes;
}

void fold_combine(const struct reduction *reduction, const struct fold *fold)
{
    if (fold->count == 1 && fold->result != operand_at(fold, 0, 1))
        memcpy(fold->result, operand_at(fold, 0, 1), fold->bytes);
    for (int distance = 1; distance < fold->count; distance *= 2)
        for (int left = 0; left + distance < fold->count; left += 2 * distance)
            reduction_apply(reduction, operand_at(fold, left, distance),
                            operand_at(fold, left + distance, distance),
                            2 * distance >= fold->count ? fold->result
                                                        : fold->slots + left * fold->bytes,
                            fold->bytes);
}
