/* Inclusive and exclusive scans, by doubling: in the round with distance d, a member sends what it
 * has combined so far to member + d, and puts what member - d sends in front of it. That takes
 * log p rounds of n bytes. Long data goes a segment at a time.
 *
 * Where hosts have several consecutive ranks, each host scans its own. The hosts' last ranks then
 * scan the totals, and tell their hosts what comes before them. */
#include "api.h"
#include "coll/device.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "coll/scratch.h"

/* A segment's state, at `spare`. `stride` is the distance, and `partial` what has been combined. */
struct scan {
    const struct hosts *hosts; /* or NULL if all ranks scan together */
    bool members_are_hosts, needs_total;
    int first, count, me; /* of the members */
    char *arrived, *running;
    char *before;       /* for what the earlier members combine to, if that is wanted */
    const char *answer; /* from this host's ranks alone; NULL if none counts */
};

static coll_step start_segment, exchange;

static bool is_exclusive(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Exscan;
}

static struct scan *scan_of(const struct coll *coll)
{
    return (struct scan *)coll->spare;
}

static int rank_of(const struct scan *scan, int member)
{
    return scan->members_are_hosts ? scan->hosts->starts[member + 1] - 1 : scan->first + member;
}

static void end_segment(struct coll *coll)
{
    if (scan_of(coll)->answer)
        fold_unpack(coll_segment_of(coll, &coll->receive), scan_of(coll)->answer);
    scratch_release(&coll->scratch);
    coll->offset += coll->bytes;
    if (coll->offset < coll->envelope.bytes)
        coll->next = start_segment;
}

static void add_earlier_hosts(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (scan->answer)
        reduction_apply(&coll->reduction, scan->before, scan->answer, coll->result, coll->bytes);
    scan->answer = scan->answer ? coll->result : scan->before;
    end_segment(coll);
}

/* On a host but the first. */
static void share_earlier_hosts(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    int first = scan->hosts->starts[scan->hosts->mine];
    int last = first + hosts_size(scan->hosts, scan->hosts->mine) - 1;
    if (coll->rank == last) {
        coll_send_to_ranks(coll, first, last - first, span_of_bytes(scan->before, coll->bytes));
    } else {
        scan->before = scan->arrived;
        coll_receive(coll, last, span_of_bytes(scan->before, coll->bytes));
    }
    coll->next = add_earlier_hosts;
}

static void scan_hosts(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    scan->members_are_hosts = true;
    scan->needs_total = false;
    scan->count = scan->hosts->count;
    scan->me = scan->hosts->mine;
    scan->running = scratch_take(&coll->scratch, coll->bytes);
    scan->before = scratch_take(&coll->scratch, coll->bytes);
    coll->stride = 1;
    coll->next = exchange;
}

static void end_rounds(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (!scan->members_are_hosts)
        scan->answer = !is_exclusive(coll) ? coll->partial : scan->me ? scan->before : NULL;
    if (scan->hosts && !scan->members_are_hosts && scan->me == scan->count - 1)
        scan_hosts(coll);
    else if (scan->hosts && scan->hosts->mine > 0)
        share_earlier_hosts(coll);
    else
        end_segment(coll);
}

static void combine(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (scan->me >= coll->stride) {
        if (scan->needs_total || scan->me + 2 * coll->stride < scan->count) {
            reduction_apply(&coll->reduction, scan->arrived, coll->partial, scan->running,
                            coll->bytes);
            coll->partial = scan->running;
        }
        if (scan->before && coll->stride == 1)
            memcpy(scan->before, scan->arrived, coll->bytes);
        else if (scan->before)
            reduction_apply(&coll->reduction, scan->arrived, scan->before, scan->before,
                            coll->bytes);
    }
    coll->stride *= 2;
    exchange(coll);
}

static void exchange(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    if (coll->stride >= scan->count) {
        end_rounds(coll);
        return;
    }
    if (scan->me + coll->stride < scan->count)
        coll_send(coll, rank_of(scan, scan->me + coll->stride),
                  span_of_bytes(coll->partial, coll->bytes));
    if (scan->me >= coll->stride)
        coll_receive(coll, rank_of(scan, scan->me - coll->stride),
                     span_of_bytes(scan->arrived, coll->bytes));
    coll->next = combine;
}

static void start_segment(struct coll *coll)
{
    coll->bytes = min64(coll->envelope.bytes - coll->offset, fold_whole_units(coll, FOLD_BYTES));
    coll->partial = fold_pack(coll, coll_segment_of(coll, &coll->send));
    coll->result = coll->rank ? fold_place_for(coll, coll_segment_of(coll, &coll->receive)) : NULL;
    coll->spare = scratch_take(&coll->scratch, sizeof(struct scan));
    struct scan *scan = scan_of(coll);
    *scan = (struct scan){.count = coll->size};
    const struct hosts *hosts = plan_shared_hosts(coll->request.comm);
    if (hosts && !hosts->ranks)
        *scan = (struct scan){hosts, .first = hosts->starts[hosts->mine],
                              .count = hosts_size(hosts, hosts->mine)};
    scan->me = coll->rank - scan->first;
    scan->needs_total = !is_exclusive(coll) || (scan->hosts && scan->me == scan->count - 1);
    scan->arrived = scratch_take(&coll->scratch, coll->bytes);
    scan->running = is_exclusive(coll) ? scratch_take(&coll->scratch, coll->bytes) : coll->result;
    scan->before = is_exclusive(coll) ? coll->result : NULL;
    coll->stride = 1;
    exchange(coll);
}

static void start(struct coll *coll)
{
    coll_describe(coll, blocks_only(&coll->send));
    coll->offset = 0;
    start_segment(coll);
}

static int launch(enum collective_kind kind, const void *sendbuf, void *recvbuf, int64_t count,
                  struct datatype *datatype, struct op *op, struct comm *comm, enum call_form form,
                  struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    TRY(coll_init_reduction(&coll, op, datatype));
    blocks_set(&coll.send,
               blocks_even(sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count, datatype));
    bool receives = kind == COLLECTIVE_Scan || comm->rank > 0;
    if (receives)
        blocks_set(&coll.receive, blocks_even(recvbuf, count, datatype));
    if (receives || sendbuf == MPI_IN_PLACE)
        TRY(blocks_check_only(sendbuf == MPI_IN_PLACE ? &coll.send : &coll.receive, "recvbuf"));
    if (receives && sendbuf != MPI_IN_PLACE)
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
