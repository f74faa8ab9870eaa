/* The cost model. An algorithm takes its rounds, plus the longer of its critical path and its total
 * work spread over the cores. When ranks are crowded, a round is a turn for every rank on a core.
 */
#include "coll/plan.h"
#include "base/integers.h"
#include "p2p/wait.h"
#include "transport/segment.h"
#include <math.h>

/* In nanoseconds. Only the ratios matter. */
static const double HOP = 200, TURN = 1200, MESSAGE = 40, COPY_BYTE = 0.04;

enum { REMEMBERED_PLANS = 64 };

struct cost {
    int rounds;
    double path, work;
};

static double duration(struct cost cost, int size)
{
    double round = wait_is_crowded ? TURN * (double)divide_up(segment.size, segment.cores) : HOP;
    double spread = cost.work / (double)min64(size, segment.cores);
    return cost.rounds * round + (cost.path > spread ? cost.path : spread);
}

/* Two operands are combined straight out of the message. More are copied out first. */
static double fold_cost(int operands, double copy)
{
    return (operands - 1) * (MESSAGE + (operands == 2 ? 1 : 2) * copy);
}

static double tree_duration(enum plan_goal goal, const struct tree *tree, double bytes)
{
    struct cost cost = {0};
    double copy = bytes * COPY_BYTE;
    for (int stride = 1; stride < tree->top; stride = tree_stride_above(tree, stride)) {
        int members = tree_team(tree, 0, stride).count;
        double teams = (double)tree->size / (stride * members);
        if (goal != PLAN_BROADCAST) {
            cost.rounds++;
            cost.path += fold_cost(members, copy);
            cost.work += teams * (fold_cost(members, copy) + (members - 1) * (MESSAGE + copy));
        }
        if (goal != PLAN_REDUCE) {
            cost.rounds++;
            cost.path += (members - 1) * MESSAGE + copy;
            cost.work += teams * (copy + (members - 1) * (2 * MESSAGE + copy));
        }
    }
    int members = tree_team(tree, 0, tree->top).count;
    if (members > 1) {
        double share = copy / members;
        double each = tree->splits ? fold_cost(members, share) + (members - 1) * 3 * MESSAGE +
                                         (2 * members - 1) * share
                                   : fold_cost(members, copy) + (members - 1) * MESSAGE + copy;
        cost.rounds += 1 + tree->splits;
        cost.path += each;
        cost.work += each * members;
    }
    return duration(cost, tree->size);
}

static struct tree cheapest_tree(enum plan_goal goal, int size, double bytes, double *time)
{
    struct tree best = {.size = size, .radix = 2, .top = 1};
    *time = INFINITY;
    for (int top = 1; top < 2 * size; top *= 2) {
        for (int radix = 2; radix <= max64(top, 2); radix *= 2) {
            for (int splits = 0; splits <= (goal != PLAN_BROADCAST && top < size); splits++) {
                /* A top team that does not split leaves the result on all its members. */
                if (goal != PLAN_ALLREDUCE && top < size && !splits)
                    continue;
                struct tree tree = {.size = size, .radix = radix, .top = top, .splits = splits};
                double its_time = tree_duration(goal, &tree, bytes);
                if (its_time < *time) {
                    best = tree;
                    *time = its_time;
                }
            }
        }
    }
    return best;
}

/* One plan serves all lengths of the same number of bits. */
static const struct plan {
    uint64_t key;
    struct tree tree;
    double time;
} * plan_for(enum plan_goal goal, int size, int64_t bytes)
{
    static struct plan plans[REMEMBERED_PLANS];
    int bits = 63 - __builtin_clzll(bytes | 32);
    uint64_t key = (uint64_t)size << 8 | bits << 2 | goal;
    struct plan *plan = &plans[(key + 5 * (uint64_t)size) % REMEMBERED_PLANS];
    if (UNLIKELY(plan->key != key)) {
        plan->key = key;
        plan->tree = cheapest_tree(goal, size, 1.5 * (double)(1ULL << bits), &plan->time);
    }
    return plan;
}

const struct tree *plan_tree(enum plan_goal goal, int size, int64_t bytes)
{
    return &plan_for(goal, size, bytes)->tree;
}

bool plan_allgather_through_root(int size, int64_t bytes_each)
{
    double message = MESSAGE + (double)bytes_each * COPY_BYTE,
           each = (size - 1) * (message + MESSAGE);
    double directly = duration((struct cost){1, each, size * each}, size);
    double gather =
        duration((struct cost){1, (size - 1) * message, 2 * (size - 1) * message}, size);
    return gather < directly &&
           gather + plan_for(PLAN_BROADCAST, size, size * bytes_each)->time < directly;
}
