/* Inclusive and exclusive scans, on a binary tree with a rank at each node, lower ranks to its left
 * and higher ones to its right. Totals of subtrees go up. Then each rank learns from its parent
 * what all ranks before its subtree combine to, and tells its children the same of theirs.
 *
 * That takes under 2 log p rounds, and a rank sends and receives 3n bytes at most, where doubling
 * would take log p rounds of n bytes on every rank. One tree serves all lengths, so the bits of a
 * result do not depend on the count. Long data makes the trip a stretch at a time, whose segments
 * follow each other through the tree. */
#include "coll/scan.h"
#include "api.h"
#include "coll/device.h"
#include "coll/fold.h"
#include "coll/plan.h"

enum { NOBODY = -1, STRETCH_BYTES = 16 * FOLD_BYTES };

/* The state of the stretch that is in hand, at `spare`. */
struct scan {
    int parent, left, right;
    bool has_earlier, has_later; /* ranks outside this one's subtree */
    int64_t at, bytes;           /* the segment, within the stretch */
    const char *own;
    /* Each holds its part of the subtree on the way up, and of all ranks on the way down. One that
     * nobody needs is NULL. */
    char *exclusive, *inclusive;
    char *arrived; /* one segment */
};

static coll_step start_stretch, collect, await_earlier;

static struct scan *scan_of(const struct coll *coll)
{
    return (struct scan *)coll->spare;
}

/* With several hosts, each is a node of a tree of hosts: its first rank, with its last one as the
 * right child. So only the edges of that tree cross the network. */
static int top_of(const struct hosts *hosts, int first, int end)
{
    if (!hosts)
        return scan_middle(first, end);
    int nth, low = hosts_locate(hosts, first, &nth), high = hosts_locate(hosts, end - 1, &(int){0});
    if (low == high)
        return scan_middle(first, end);
    return nth ? hosts->starts[low + 1] - 1 : hosts->starts[scan_middle(low, high + 1)];
}

static void find_node(const struct coll *coll, struct scan *scan)
{
    const struct hosts *hosts = plan_shared_hosts(coll->request.comm);
    if (hosts && hosts->ranks)
        hosts = NULL;
    int first = 0, end = coll->size, rank = coll->rank;
    for (int top; (top = top_of(hosts, first, end)) != rank; scan->parent = top) {
        if (rank < top)
            end = top;
        else
            first = top + 1;
    }
    scan->left = first < rank ? top_of(hosts, first, rank) : NOBODY;
    scan->right = rank + 1 < end ? top_of(hosts, rank + 1, end) : NOBODY;
    scan->has_earlier = first > 0;
    scan->has_later = end < coll->size;
}

static struct span segment_in(const struct scan *scan, const char *stretch)
{
    return span_of_bytes(stretch + scan->at, scan->bytes);
}

/* Returns false at the end of the stretch, and goes back to its start. */
static bool next_segment(const struct coll *coll, struct scan *scan)
{
    scan->at = scan->at + scan->bytes < coll->bytes ? scan->at + scan->bytes : 0;
    scan->bytes = coll->bytes - scan->at;
    if (scan->bytes > FOLD_BYTES)
        scan->bytes = min64(scan->bytes, fold_whole_units(coll, FOLD_BYTES));
    return scan->at;
}

/* Starts to put what `rank` sends in front of this rank's operand. */
static void fold_with_own(struct coll *coll, const struct scan *scan, int rank)
{
    struct team pair = {.start = rank, .stride = 1, .count = 2, .me = 1};
    fold_start(coll, &pair, scan->own + scan->at, scan->inclusive + scan->at, scan->bytes, false);
}

/* What the left subtree and this rank combine to. */
static const char *partial_of(const struct scan *scan)
{
    return (scan->left == NOBODY ? scan->own : scan->inclusive) + scan->at;
}

static void end_stretch(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    const char *result = !coll->rank       ? scan->own
                         : scan->exclusive ? scan->exclusive
                                           : scan->inclusive;
    if (coll->receive.type)
        fold_unpack(coll_segment_of(coll, &coll->receive), result);
    coll->offset += coll->bytes;
    if (coll->offset < coll->envelope.bytes) {
        scratch_release(&coll->scratch);
        coll->next = start_stretch;
    }
}

static void add_earlier(struct coll *coll, const struct scan *scan)
{
    bool has_left = scan->left != NOBODY;
    if (!has_left && !scan->exclusive) {
        fold_finish(coll);
        return;
    }
    const char *earlier = has_left ? scan->arrived : scan->exclusive + scan->at;
    if (has_left)
        coll_send(coll, scan->left, span_of_bytes(earlier, scan->bytes));
    if (!scan->exclusive || scan->right != NOBODY)
        reduction_apply(&coll->reduction, earlier, partial_of(scan), scan->inclusive + scan->at,
                        scan->bytes);
    if (scan->exclusive && has_left)
        reduction_apply(&coll->reduction, earlier, scan->exclusive + scan->at,
                        scan->exclusive + scan->at, scan->bytes);
}

static void pass_down(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (scan->has_earlier)
        add_earlier(coll, scan);
    if (scan->right != NOBODY)
        coll_send(coll, scan->right, segment_in(scan, scan->inclusive));
    coll->next = next_segment(coll, scan) ? await_earlier : end_stretch;
}

static void await_earlier(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    coll->next = pass_down;
    if (!scan->has_earlier)
        pass_down(coll);
    else if (scan->left != NOBODY)
        coll_receive(coll, scan->parent, span_of_bytes(scan->arrived, scan->bytes));
    else if (scan->exclusive)
        coll_receive(coll, scan->parent, segment_in(scan, scan->exclusive));
    else
        fold_with_own(coll, scan, scan->parent);
}

static void pass_up(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (scan->left != NOBODY && !scan->exclusive)
        fold_finish(coll);
    else if (scan->left != NOBODY && scan->inclusive)
        reduction_apply(&coll->reduction, scan->exclusive + scan->at, scan->own + scan->at,
                        scan->inclusive + scan->at, scan->bytes);
    if (scan->has_later) {
        const char *total = partial_of(scan);
        if (scan->right != NOBODY) {
            reduction_apply(&coll->reduction, total, scan->arrived, scan->arrived, scan->bytes);
            total = scan->arrived;
        }
        coll_send(coll, scan->parent, span_of_bytes(total, scan->bytes));
    }
    bool descends = scan->has_earlier || scan->right != NOBODY;
    coll->next = next_segment(coll, scan) ? collect : descends ? await_earlier : end_stretch;
}

static void collect(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    if (scan->left != NOBODY && scan->exclusive)
        coll_receive(coll, scan->left, segment_in(scan, scan->exclusive));
    else if (scan->left != NOBODY)
        fold_with_own(coll, scan, scan->left);
    if (scan->right != NOBODY && scan->has_later)
        coll_receive(coll, scan->right, span_of_bytes(scan->arrived, scan->bytes));
    coll->next = pass_up;
}

/* Rank 0 needs none, since its operand is all that it has. */
static void place_results(struct coll *coll, struct scan *scan)
{
    struct span output = coll_segment_of(coll, &coll->receive);
    if (coll_kind(coll) == COLLECTIVE_Scan) {
        scan->inclusive = fold_place_for(coll, output);
        return;
    }
    scan->exclusive =
        coll->in_place ? scratch_take(&coll->scratch, coll->bytes) : fold_place_for(coll, output);
    if (scan->right != NOBODY || (scan->left != NOBODY && scan->has_later))
        scan->inclusive = scratch_take(&coll->scratch, coll->bytes);
}

static void start_stretch(struct coll *coll)
{
    coll->bytes = coll->envelope.bytes - coll->offset;
    if (coll->bytes > STRETCH_BYTES)
        coll->bytes = min64(coll->bytes, fold_whole_units(coll, STRETCH_BYTES));
    coll->spare = scratch_take(&coll->scratch, sizeof(struct scan));
    struct scan *scan = scan_of(coll);
    *scan = (struct scan){.own = fold_pack(coll, coll_segment_of(coll, &coll->send))};
    find_node(coll, scan);
    next_segment(coll, scan);
    scan->arrived = scratch_take(&coll->scratch, scan->bytes);
    if (coll->rank)
        place_results(coll, scan);
    collect(coll);
}

static void start(struct coll *coll)
{
    coll_describe(coll, blocks_only(&coll->send));
    coll->offset = 0;
    start_stretch(coll);
}

static int launch(enum collective_kind kind, const void *sendbuf, void *recvbuf, int64_t count,
                  struct datatype *datatype, struct op *op, struct comm *comm, enum call_form form,
                  struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    TRY(coll_init_reduction(&coll, op, datatype));
    coll.in_place = sendbuf == MPI_IN_PLACE;
    blocks_set(&coll.send, blocks_even(coll.in_place ? recvbuf : sendbuf, count, datatype));
    bool receives = kind == COLLECTIVE_Scan || comm->rank > 0;
    if (receives)
        blocks_set(&coll.receive, blocks_even(recvbuf, count, datatype));
    if (receives || coll.in_place)
        TRY(blocks_check_only(coll.in_place ? &coll.send : &coll.receive, "recvbuf"));
    if (receives && !coll.in_place)
        TRY(overlap_check_buffers(blocks_only(&coll.send), blocks_only(&coll.receive)));
    /* Rank 0 of an exclusive scan receives nothing, but must not go on where all others stop. */
    else if (sendbuf == recvbuf && comm->size > 1)
        TRY(overlap_check_buffers(blocks_only(&coll.send), blocks_only(&coll.send)));
    return coll_launch(&coll, device_or(&coll, blocks_are_empty(&coll.send) ? NULL : start), form,
                       request);
}

int api_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
             struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Scan, sendbuf, recvbuf, count, datatype, op, comm, form, request);
}

int api_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
               struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Exscan, sendbuf, recvbuf, count, datatype, op, comm, form, request);
}
