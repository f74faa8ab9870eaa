/* The trees over which data is combined and spread.
 *
 * At each level the ranks form aligned runs of `stride`, a power of two, and one rank leads each
 * run: the root if it is there, or else the first. The leaders of up to `radix` runs are a team,
 * whose own leader goes on to the next level. At stride `top`, all leaders that are left form one
 * team.
 *
 * Since runs are aligned powers of two, every such tree combines ranks in the same order. */
#ifndef COLL_TREE_H
#define COLL_TREE_H

#include "base/compiler.h"
#include <stdbool.h>
#include <stdint.h>

struct tree {
    int size, root;
    int radix, top;
    bool splits; /* each of the top team combines a share of the data, rather than all of it */
};

struct team {
    int start, stride, root;
    int count;
    int me, leader; /* indices of members */
};

/* As SPAN_SPILL. */
#define TEAM_SPILL(t) \
    (&(struct team){(t).start, (t).stride, (t).root, (t).count, (t).me, (t).leader})

static ALWAYS_INLINE int tree_stride_above(const struct tree *tree, int stride)
{
    int64_t above = (int64_t)stride * tree->radix;
    return above < tree->top ? (int)above : tree->top;
}

static ALWAYS_INLINE int tree_stride_below(const struct tree *tree, int stride)
{
    int below = 1;
    while (tree_stride_above(tree, below) < stride)
        below *= tree->radix;
    return below;
}

/* The team of a rank that leads its run of `stride`. */
static ALWAYS_INLINE struct team tree_team(const struct tree *tree, int rank, int stride)
{
    int shift = __builtin_ctz(stride), start = 0, length = tree->size;
    if (stride < tree->top) {
        int width = tree_stride_above(tree, stride);
        start = rank & -width;
        length = width < tree->size - start ? width : tree->size - start;
    }
    bool has_root = (unsigned)(tree->root - start) < (unsigned)length;
    return (struct team){.start = start,
                         .stride = stride,
                         .root = tree->root,
                         .count = (length + stride - 1) >> shift,
                         .me = (rank - start) >> shift,
                         .leader = has_root ? (tree->root - start) >> shift : 0};
}

/* The stride of the highest team that the rank is in. */
static ALWAYS_INLINE int tree_highest_stride(const struct tree *tree, int rank)
{
    int stride = 1;
    while (stride < tree->top) {
        struct team team = tree_team(tree, rank, stride);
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

static ALWAYS_INLINE int team_member(const struct team *team, int index)
{
    int first = team->start + index * team->stride;
    return (unsigned)(team->root - first) < (unsigned)team->stride ? team->root : first;
}

/* Each member starts with the one after it, so that they do not all write to the same one at once.
 */
static ALWAYS_INLINE int team_next(const struct team *team, int index)
{
    return index + 1 == team->count ? 0 : index + 1;
}

#endif
