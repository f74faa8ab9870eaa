/* Making and combining ballots. */
#include "fault/ballot.h"
#include "base/memory.h"
#include "object/failure.h"
#include <string.h>

static struct ballot *ballot_new(const struct ballot *like, size_t room_for_deaths)
{
    struct ballot *ballot = memory_array(1, sizeof *like + room_for_deaths * sizeof *like->deaths);
    memcpy(ballot, like, offsetof(struct ballot, death_count));
    return ballot;
}

static int compare_deaths(const void *left, const void *right)
{
    return ((const struct ballot_death *)left)->rank - ((const struct ballot_death *)right)->rank;
}

struct ballot *ballot_with_deaths(const struct ballot *own, struct comm *comm, int acknowledged)
{
    int count = comm_review(comm)->dead;
    struct ballot *ballot = ballot_new(own, count);
    if (!count)
        return ballot;
    struct group *dead = comm_dead_group(comm, count);
    for (int i = 0; i < count; i++)
        ballot->deaths[ballot->death_count++] = (struct ballot_death){
            group_rank_of(comm->group, group_peer(dead, i)), i < acknowledged};
    object_release(&dead->object);
    qsort(ballot->deaths, count, sizeof *ballot->deaths, compare_deaths);
    return ballot;
}

/* A death that only one side knows of is not acknowledged by all. */
static void merge_deaths(struct ballot *sum, const struct ballot *one, const struct ballot *other)
{
    const struct ballot_death *left = one->deaths, *left_end = left + one->death_count;
    const struct ballot_death *right = other->deaths, *right_end = right + other->death_count;
    while (left < left_end || right < right_end) {
        int order = left == left_end ? 1 : right == right_end ? -1 : compare_deaths(left, right);
        sum->deaths[sum->death_count++] =
            (struct ballot_death){order > 0 ? right->rank : left->rank,
                                  !order && left->is_acknowledged && right->is_acknowledged};
        left += order <= 0;
        right += order >= 0;
    }
}

void ballot_add(struct ballot **sum, const struct ballot *other)
{
    const struct ballot *one = *sum ? *sum : other;
    struct ballot *both = ballot_new(one, (size_t)one->death_count + other->death_count);
    if (other->new_context > both->new_context)
        both->new_context = other->new_context;
    both->flags[0] &= other->flags[0];
    both->flags[1] &= other->flags[1];
    both->purposes |= other->purposes;
    if ((int32_t)(other->oldest_open - both->oldest_open) < 0)
        both->oldest_open = other->oldest_open;
    merge_deaths(both, one, other);
    free(*sum);
    *sum = both;
}
