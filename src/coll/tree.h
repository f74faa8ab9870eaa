/* The trees over which data is combined and spread.
 *
 * At each level the positions form aligned runs of `stride`, a power of two, and one rank leads
 * each run: the root if it is there, or else the first. The leaders of up to `radix` runs are a
 * team, whose own leader goes on to the next level. At stride `top`, all leaders that are left form
 * one team.
 *
 * A rank's position is its rank, unless the tree follows `hosts`. Then each host has a run of
 * `host_width` to itself, with any positions to spare left empty, so only one rank of each host
 * uses the network.
 *
 * Since runs are aligned powers of two, trees of any shape combine ranks in the same order. */
#ifndef COLL_TREE_H
#define COLL_TREE_H

#include "object/hosts.h"

struct tree {
    int size, root, me; /* positions */
    int radix, top;
    bool splits; /* each of the top team combines a share of the data, rather than all of it */
    int host_width, host_radix;
    const struct hosts *hosts; /* or NULL, and `host_width` is 1 */
    int first_rank;            /* of the consecutive ones that it joins */
};

struct team {
    const struct tree *tree; /* or NULL for consecutive ranks */
    int start, stride;
    int count;
    int me, leader; /* indices of members */
};

/* As SPAN_SPILL. */
#define TEAM_SPILL(t) \
    (&(struct team){(t).tree, (t).start, (t).stride, (t).count, (t).me, (t).leader})

static ALWAYS_INLINE int tree_stride_above(const struct tree *tree, int stride)
{
    bool within_host = stride < tree->host_width;
    int64_t above = (int64_t)stride * (within_host ? tree->host_radix : tree->radix);
    int limit = within_host ? tree->host_width : tree->top;
    return above < limit ? (int)above : limit;
}

static ALWAYS_INLINE int tree_stride_below(const struct tree *tree, int stride)
{
    int below = 1;
    for (int next; (next = tree_stride_above(tree, below)) < stride;)
        below = next;
    return below;
}

/* The team of this rank, which leads its run of `stride`. */
static ALWAYS_INLINE struct team tree_team(const struct tree *tree, int stride)
{
    int shift = __builtin_ctz(stride), start = 0, length = tree->size;
    if (stride < tree->top) {
        int width = tree_stride_above(tree, stride), end = tree->size;
        if (stride < tree->host_width)
            end = (tree->me & -tree->host_width) + hosts_size(tree->hosts, tree->hosts->mine);
        start = tree->me & -width;
        length = width < end - start ? width : end - start;
    }
    bool has_root = (unsigned)(tree->root - start) < (unsigned)length;
    return (struct team){.tree = tree,
                         .start = start,
                         .stride = stride,
                         .count = (length + stride - 1) >> shift,
                         .me = (tree->me - start) >> shift,
                         .leader = has_root ? (tree->root - start) >> shift : 0};
}

/* The stride of the highest team that this rank is in. */
static ALWAYS_INLINE int tree_highest_stride(const struct tree *tree)
{
    int stride = 1;
    while (stride < tree->top) {
        struct team team = tree_team(tree, stride);
        if (team.me != team.leader)
            break;
        stride = tree_stride_above(tree, stride);
    }
    return stride;
}

static ALWAYS_INLINE struct team team_of_all(int size, int rank)
{
    return (struct team){.stride = 1, .count = size, .me = rank};
}

/* A member's rank. */
static ALWAYS_INLINE int team_member(const struct team *team, int index)
{
    const struct tree *tree = team->tree;
    if (!tree)
        return team->start + index;
    int position = team->start + index * team->stride;
    if ((unsigned)(tree->root - position) < (unsigned)team->stride)
        position = tree->root;
    if (LIKELY(!tree->hosts))
        return tree->first_rank + position;
    return tree->first_rank +
           hosts_rank(tree->hosts, position / tree->host_width, position % tree->host_width);
}

/* Members start with the one after them, so that they do not all write to one rank at once. */
static ALWAYS_INLINE int team_next(const struct team *team, int index)
{
    return index + 1 == team->count ? 0 : index + 1;
}

#endif
