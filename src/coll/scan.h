/* The shape of a scan's tree, which fixes the order in which ranks are combined. */
#ifndef COLL_SCAN_H
#define COLL_SCAN_H

/* The rank at the top of the subtree for ranks `first` to `end` - 1 of one host. */
static inline int scan_middle(int first, int end)
{
    return first + (end - first) / 2;
}

#endif
