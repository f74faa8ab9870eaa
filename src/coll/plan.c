/* The cost model. An algorithm takes its rounds, plus the longer of its critical path and its total
 * work spread over the cores. When ranks are oversubscribed, a round is a turn for every rank on a
 * core. */
#include "coll/plan.h"
#include "base/integers.h"
#include "host/host.h"
#include "net/dynamic_peer.h"
#include "p2p/send.h"
#include <math.h>

/* What a tree joins. */
enum reach {
    REACH_HOST,
    REACH_BELOW_NETWORK, /* the ranks of one host, up to one leader */
    REACH_NETWORK,
    REACH_OTHER_JOBS
};

static const double TURN = 1200; /* nanoseconds, as the traits of a transport have */

enum { REMEMBERED_PLANS = 64 };

enum { COLDEST_TURNS = 16 }; /* after which nothing of a rank's is left in its core's caches */

struct cost {
    int rounds;
    double path, work;
};

static const struct transport_traits *medium_of(enum reach reach)
{
    return reach == REACH_OTHER_JOBS ? between_jobs_traits
           : reach == REACH_NETWORK  ? network_traits
                                     : host_traits;
}

static enum reach reach_between(const struct hosts *hosts)
{
    return hosts && !hosts->has_other_jobs ? REACH_NETWORK : REACH_OTHER_JOBS;
}

const struct transport_traits *plan_network(struct comm *comm)
{
    return medium_of(reach_between(group_hosts(comm->group)));
}

static double duration(struct cost cost, int size, enum reach reach)
{
    if (reach >= REACH_NETWORK)
        return cost.rounds * medium_of(reach)->latency + cost.path;
    double turns = (double)divide_up(this_host.size, this_host.cores);
    double spread = cost.work / (double)min64(size, this_host.cores);
    return cost.rounds * (this_host.is_oversubscribed ? turns * TURN : host_traits->latency) +
           (cost.path > spread ? cost.path : spread);
}

/* Two operands are combined straight out of the message. More are copied out first. */
static double combine_cost(int operands, double message, double copy)
{
    return (operands - 1) * (message + (operands == 2 ? 1 : 2) * copy);
}

/* In shared memory one copy serves many receivers, but each is told of every chunk. */
static double spread_cost(int members, double message, double copy, enum reach reach)
{
    if (reach >= REACH_NETWORK)
        return (members - 1) * (message + copy);
    int64_t chunks = 1 + (int64_t)(copy / host_traits->byte_cost) / host_traits->largest_fragment;
    return (double)((members - 1) * chunks) * message +
           (double)divide_up(members, SEND_MANY_LIMIT) * copy;
}

static double tree_duration(enum plan_goal goal, enum reach reach, const struct tree *tree,
                            double bytes)
{
    const struct transport_traits *medium = medium_of(reach);
    double message = medium->message_cost, copy = bytes * medium->byte_cost;
    struct cost cost = {0};
    for (int stride = 1; stride < tree->top; stride = tree_stride_above(tree, stride)) {
        int members = level_of_tree(tree, stride).count;
        double levels = (double)tree->size / (stride * members), leader = 0;
        int rounds = (goal != PLAN_BROADCAST) + (goal != PLAN_REDUCE);
        if (goal != PLAN_BROADCAST)
            leader += combine_cost(members, message, copy);
        if (goal != PLAN_REDUCE)
            leader += spread_cost(members, message, copy, reach);
        cost.rounds += rounds;
        cost.path += leader;
        cost.work += levels * (leader + rounds * (members - 1) * (message + copy));
    }
    int members = level_of_tree(tree, tree->top).count;
    if (members > 1) {
        double part = tree->splits ? copy / members : copy;
        double each =
            combine_cost(members, message, part) + spread_cost(members, message, part, reach);
        if (tree->splits)
            each += 2 * (members - 1) * (message + part);
        cost.rounds += 1 + tree->splits;
        cost.path += each;
        cost.work += each * members;
    }
    return duration(cost, tree->size, reach);
}

struct plan {
    uint64_t key;
    int radix, top;
    bool splits;
    double time;
};

static NO_INLINE void find_cheapest(struct plan *plan, enum plan_goal goal, enum reach reach,
                                    int size, double bytes)
{
    plan->time = INFINITY;
    for (int top = 1; top < 2 * size; top *= 2) {
        bool has_top_level = top < size;
        if (has_top_level && (goal == PLAN_BROADCAST || reach == REACH_BELOW_NETWORK))
            continue;
        for (int radix = 2; radix <= min64(max64(top, 2), medium_of(reach)->fan_in); radix *= 2) {
            /* A top level that does not split leaves the result on all its members. */
            for (int splits = has_top_level && goal == PLAN_REDUCE; splits <= has_top_level;
                 splits++) {
                struct tree tree = {size, .radix = radix, .top = top, .splits = splits,
                                    .host_width = 1};
                double time = tree_duration(goal, reach, &tree, bytes);
                if (time < plan->time)
                    *plan = (struct plan){plan->key, radix, top, splits, time};
            }
        }
    }
}

/* The plan lasts until the next call. */
static ALWAYS_INLINE const struct plan *plan_for(enum plan_goal goal, enum reach reach, int size,
                                                 int64_t bytes)
{
    static struct plan plans[REMEMBERED_PLANS];
    int bits = plan_length_class(bytes);
    uint64_t key = (uint64_t)size << 10 | reach << 8 | bits << 2 | goal;
    struct plan *plan = &plans[(key + 5 * (uint64_t)size + reach) % REMEMBERED_PLANS];
    if (UNLIKELY(plan->key != key)) {
        plan->key = key;
        find_cheapest(plan, goal, reach, size, 1.5 * (double)(1ULL << bits));
    }
    return plan;
}

uint64_t plans_direct[PLAN_ALLREDUCE + 1][PLAN_DIRECT_RANKS + 1];

bool plan_learn_if_direct(enum plan_goal goal, int size, int64_t bytes)
{
    const struct plan *plan = plan_for(goal, REACH_HOST, size, bytes);
    bool is_direct = goal == PLAN_ALLREDUCE ? plan->top == 1 && !plan->splits
                                            : plan->top >= size && plan->radix >= size;
    plans_direct[goal][size] |= (uint64_t)is_direct << plan_length_class(bytes);
    return is_direct;
}

static int position_of(const struct tree *tree, int rank)
{
    int nth, host = hosts_locate(tree->hosts, rank, &nth);
    return host * tree->host_width + nth;
}

void plan_follow_hosts(struct tree *tree, const struct hosts *hosts)
{
    tree->hosts = hosts;
    while (tree->host_width < hosts->widest)
        tree->host_width *= 2;
    tree->size *= tree->host_width;
    tree->top *= tree->host_width;
    tree->root = position_of(tree, tree->root);
    tree->me = position_of(tree, tree->me);
}

static NO_INLINE void follow_hosts(struct tree *tree, enum plan_goal goal,
                                   const struct hosts *hosts, int64_t bytes)
{
    plan_follow_hosts(tree, hosts);
    tree->host_radix =
        plan_for(goal, REACH_BELOW_NETWORK, hosts_size(hosts, hosts->mine), bytes)->radix;
}

/* The layout says nothing of a group that lacks or reorders the host's ranks. Short data among few
 * ranks keeps the one round that the fast path takes. */
static NO_INLINE void follow_caches(struct tree *tree, const struct group *group, int64_t bytes)
{
    int members = tree->hosts ? hosts_size(tree->hosts, tree->hosts->mine) : group->size;
    bool is_in_order =
        !group->members && group->step == 1 && !peer_is_dynamic(group_peer(group, group->size - 1));
    if (is_in_order && members == this_host.size &&
        (members > PLAN_DIRECT_RANKS || bytes > SMALL_FRAGMENT_BYTES))
        tree->stops = this_host.layout.run_lengths;
}

void plan_tree(struct tree *tree, enum plan_goal goal, struct comm *comm, int root, int64_t bytes,
               bool keeps_order)
{
    const struct hosts *hosts = group_hosts(comm->group);
    bool follows = hosts && hosts->widest > 1 && !(keeps_order && hosts->ranks);
    int size = follows ? hosts->count : comm->size;
    const struct plan *plan =
        plan_for(goal, hosts ? reach_between(hosts) : REACH_HOST, size, bytes);
    *tree = (struct tree){size, root, comm->rank, plan->radix, plan->top, plan->splits,
                          1,    2,    NULL,       0,           0};
    if (UNLIKELY(follows))
        follow_hosts(tree, goal, hosts, bytes);
    if (UNLIKELY(this_host.layout.run_lengths) && (follows || !hosts))
        follow_caches(tree, comm->group, bytes);
}

/* Where all ranks write to all. The more of them share a core, the colder is each queue. */
static double all_pairs_message_cost(void)
{
    return host_traits->message_cost *
           (double)min64(divide_up(this_host.size, this_host.cores), COLDEST_TURNS);
}

bool plan_allgather_through_root(int size, int64_t bytes_each)
{
    double block = host_traits->message_cost + (double)bytes_each * host_traits->byte_cost;
    double each = (size - 1) * (block + host_traits->message_cost), all = (size - 1) * block;
    double directly = duration((struct cost){1, each, size * each}, size, REACH_HOST);
    double gather = duration((struct cost){1, all, 2 * all}, size, REACH_HOST);
    return gather < directly &&
           gather + plan_for(PLAN_BROADCAST, REACH_HOST, size, size * bytes_each)->time < directly;
}

bool plan_reduce_scatter_by_tree(int size, int64_t bytes_each)
{
    /* A tiny message has no payload to miss, and a long copy hides its first misses. */
    bool is_cold = bytes_each > INLINE_BYTES && bytes_each < SMALL_FRAGMENT_BYTES;
    double message = is_cold ? all_pairs_message_cost() : host_traits->message_cost;
    double each = (size - 1) * (2 * message + 3 * (double)bytes_each * host_traits->byte_cost);
    return plan_for(PLAN_ALLREDUCE, REACH_HOST, size, size * bytes_each)->time <
           duration((struct cost){1, each, size * each}, size, REACH_HOST);
}

bool plan_scan_transposes(int members, int64_t bytes)
{
    /* This compares a rank's work. In doubling, early ranks run ahead, so their messages are copied
     * once more. Under oversubscription they are not, but transposing makes all wait for all. */
    double copy = (double)bytes * host_traits->byte_cost, doubling = 0;
    double message = (this_host.is_oversubscribed ? 2 : 1) * all_pairs_message_cost();
    for (int distance = 1; distance < members; distance *= 2)
        doubling += 3 * copy * (members - distance) / members;
    return 4 * (copy + (members - 1) * message) < doubling;
}

bool plan_relays(struct comm *both_groups, int senders, int receivers, int64_t bytes_each)
{
    if (group_hosts(both_groups->group))
        return receivers > 1;
    int size = senders + receivers;
    double message = host_traits->message_cost, copy = (double)bytes_each * host_traits->byte_cost;
    double sending = spread_cost(receivers + 1, message, copy, REACH_HOST);
    double receiving = senders * (message + copy);
    struct cost direct = {1, sending + receiving, senders * sending + receivers * receiving};
    double relay = duration((struct cost){1, receiving + copy, 2 * receiving}, size, REACH_HOST);
    return receivers > 1 &&
           relay + plan_for(PLAN_BROADCAST, REACH_HOST, receivers, senders * bytes_each)->time <
               duration(direct, size, REACH_HOST);
}
