/* Receiving operands and combining them. */
#include "coll/fold.h"

void fold_start_in_slots(struct coll *coll, const struct team *team, const char *mine, char *result,
                         int64_t bytes)
{
    char *slots = bytes ? scratch_take(&coll->scratch, team->count * bytes) : NULL;
    coll->fold = (struct fold){mine, result, slots, bytes, team->count, team->me};
    for (int i = 0; i < team->count; i++)
        if (i != team->me)
            coll_receive(coll, team_member(team, i),
                         span_of_bytes(address_plus(slots, i * bytes), bytes));
}

void fold_slots(struct coll *coll)
{
    const struct fold *fold = &coll->fold;
    if (fold->count == 1 && fold->result != fold->mine)
        memcpy(fold->result, fold->mine, fold->bytes);
    int untouched = fold->me; /* the index whose operand is still `mine` and not a slot */
    for (int distance = 1; distance < fold->count; distance *= 2) {
        for (int left = 0, right = distance; right < fold->count;
             left += 2 * distance, right += 2 * distance) {
            char *left_slot = fold->slots + left * fold->bytes;
            char *right_slot = fold->slots + right * fold->bytes;
            reduction_apply(&coll->reduction, left == untouched ? fold->mine : left_slot,
                            right == untouched ? fold->mine : right_slot,
                            2 * distance >= fold->count ? fold->result : left_slot, fold->bytes);
            if (left == untouched)
                untouched = -1;
        }
    }
}
