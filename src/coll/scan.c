/* Inclusive and exclusive scans, by doubling: in the round with distance d, a member sends what it
 * has combined so far to member + d, and puts what member - d sends in front of it. That takes
 * log p rounds of n bytes. Long data goes a segment at a time.
 *
 * Many members split long data instead: each gets one share of every operand, makes those rounds by
 * itself, and returns the results. That takes 2 rounds, in which a rank sends 2n bytes, and gives
 * the same bits.
 *
 * Where hosts have several consecutive ranks, each host scans its own. The hosts' last ranks then
 * scan the totals, and tell their hosts what comes before them. */
#include "coll/scan.h"
#include "api.h"
#include "coll/device.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "coll/scratch.h"

/* A segment is long enough for shares of these lengths. On a host, their table stays in a cache. */
enum { LOCAL_SHARE = 8 * 1024, REMOTE_SHARE = 32 * 1024, LONGEST_SEGMENT = 4 * 1024 * 1024 };

/* A segment's state, at `spare`. `stride` is the distance, and `partial` what has been combined. */
struct scan {
    const struct hosts *hosts; /* or NULL if all ranks scan together */
    bool members_are_hosts;
    int first, count, me;    /* of the members */
    char *arrived, *running; /* `arrived` has a share from each member, if they split */
    char *before;            /* for what the earlier members combine to, if that is wanted */
    const char *answer;      /* from this host's ranks alone; NULL if none counts */
};

static coll_step start_segment, start_rounds, exchange;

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

/* Members from this one on are to learn what they and the earlier ones combine to. */
static int first_total(const struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    if (scan->members_are_hosts)
        return scan->count;
    return is_exclusive(coll) ? scan->count - (scan->hosts != NULL) : 0;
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
    scan->count = scan->hosts->count;
    scan->me = scan->hosts->mine;
    scan->running = scratch_take(&coll->scratch, coll->bytes);
    scan->before = scratch_take(&coll->scratch, coll->bytes);
    coll->next = start_rounds;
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

/* Whether this round's total is a result, or will be sent. */
static bool keeps_total(const struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    return scan->me >= first_total(coll) || scan->me + 2 * coll->stride < scan->count;
}

static void next_round(struct coll *coll)
{
    coll->stride *= 2;
    exchange(coll);
}

static void finish_fold(struct coll *coll)
{
    fold_finish(coll);
    next_round(coll);
}

static void add_to_both(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    if (keeps_total(coll)) {
        reduction_apply(&coll->reduction, scan->arrived, coll->partial, scan->running, coll->bytes);
        coll->partial = scan->running;
    }
    if (coll->stride == 1)
        memcpy(scan->before, scan->arrived, coll->bytes);
    else
        reduction_apply(&coll->reduction, scan->arrived, scan->before, scan->before, coll->bytes);
    next_round(coll);
}

/* What has only one use is combined as it arrives. */
static void receive_from(struct coll *coll, int rank, bool is_sending)
{
    const struct scan *scan = scan_of(coll);
    struct team pair = {.start = rank, .stride = 1, .count = 2, .me = 1};
    const char *partial = coll->partial;
    coll->next = finish_fold;
    if (!scan->before) {
        coll->partial = scan->running;
        fold_start(coll, &pair, partial, scan->running, coll->bytes,
                   is_sending && partial == scan->running);
    } else if (coll->stride > 1 && !keeps_total(coll)) {
        fold_start(coll, &pair, scan->before, scan->before, coll->bytes, false);
    } else if (!keeps_total(coll) && scan->before != partial) {
        coll_receive(coll, rank, span_of_bytes(scan->before, coll->bytes));
        coll->next = next_round;
    } else {
        coll_receive(coll, rank, span_of_bytes(scan->arrived, coll->bytes));
        coll->next = add_to_both;
    }
}

static void exchange(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    if (coll->stride >= scan->count) {
        end_rounds(coll);
        return;
    }
    int parts = coll->request.pending;
    if (scan->me + coll->stride < scan->count)
        coll_send(coll, rank_of(scan, scan->me + coll->stride),
                  span_of_bytes(coll->partial, coll->bytes));
    coll->next = next_round;
    if (scan->me >= coll->stride)
        receive_from(coll, rank_of(scan, scan->me - coll->stride), coll->request.pending > parts);
}

/* Going down the rows, each still finds what the earlier ones had before the round. */
void scan_table_fill(const struct coll *coll, const struct scan_table *table)
{
    for (int distance = 1; distance < table->count; distance *= 2) {
        for (int member = table->count - 1; member >= distance; member--) {
            struct scan_row *row = &table->rows[member];
            const char *arrived = row[-distance].inclusive;
            char *inclusive = table->slots + 2 * table->slot_bytes * member;
            char *exclusive = inclusive + table->slot_bytes;
            if (table->wants_exclusive && distance > 1)
                table->combine(coll, arrived, row->exclusive, exclusive);
            row->exclusive = distance > 1 ? exclusive : arrived;
            if (member >= table->first_total || member + 2 * distance < table->count)
                table->combine(coll, arrived, row->inclusive, inclusive);
            row->inclusive = inclusive;
        }
    }
}

static struct span share_of(const struct coll *coll, const char *packed, int member)
{
    return fold_share(coll, packed, scan_of(coll)->count, member);
}

static int64_t own_share_bytes(const struct coll *coll)
{
    return share_of(coll, coll->partial, scan_of(coll)->me).bytes;
}

static void combine_shares(const struct coll *coll, const char *left, const char *right, char *out)
{
    reduction_apply(&coll->reduction, left, right, out, own_share_bytes(coll));
}

static void send_result(struct coll *coll, int member, const char *result, char *own_place)
{
    int me = scan_of(coll)->me;
    if (member == me)
        memcpy(share_of(coll, own_place, me).base, result, own_share_bytes(coll));
    else
        coll_send(coll, rank_of(scan_of(coll), member),
                  span_of_bytes(result, own_share_bytes(coll)));
}

static void scan_own_share(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    int64_t bytes = own_share_bytes(coll), count = scan->count;
    struct scan_row *rows =
        (struct scan_row *)scratch_take(&coll->scratch, count * (int64_t)sizeof *rows);
    for (int member = 0; member < count; member++)
        rows[member].inclusive = scan->arrived + member * bytes;
    struct scan_table table = {.rows = rows,
                               .count = scan->count,
                               .wants_exclusive = is_exclusive(coll) || scan->members_are_hosts,
                               .first_total = first_total(coll),
                               .slots = scratch_take(&coll->scratch, 2 * count * bytes),
                               .slot_bytes = bytes,
                               .combine = combine_shares};
    scan_table_fill(coll, &table);
    /* Each starts with itself, so that they do not all write to one rank at once. */
    for (int turn = 0; turn < count; turn++) {
        int member = (scan->me + turn) % scan->count;
        if (member && table.wants_exclusive)
            send_result(coll, member, rows[member].exclusive, scan->before);
        if (member && member >= table.first_total)
            send_result(coll, member, rows[member].inclusive, scan->running);
    }
}

/* The first member has all that it needs already. */
static void return_shares(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    if (own_share_bytes(coll))
        scan_own_share(coll);
    bool has_total = scan->me && scan->me >= first_total(coll);
    for (int member = 0; scan->me && member < scan->count; member++) {
        if (member == scan->me || !share_of(coll, coll->partial, member).bytes)
            continue;
        if (scan->before)
            coll_receive(coll, rank_of(scan, member), share_of(coll, scan->before, member));
        if (has_total)
            coll_receive(coll, rank_of(scan, member), share_of(coll, scan->running, member));
    }
    if (has_total)
        coll->partial = scan->running;
    coll->next = end_rounds;
}

static void split(struct coll *coll)
{
    const struct scan *scan = scan_of(coll);
    struct span own = share_of(coll, coll->partial, scan->me);
    for (int turn = 1; turn < scan->count; turn++) {
        int member = (scan->me + turn) % scan->count;
        struct span theirs = share_of(coll, coll->partial, member);
        if (theirs.bytes)
            coll_send(coll, rank_of(scan, member), theirs);
        if (own.bytes)
            coll_receive(coll, rank_of(scan, member),
                         span_of_bytes(scan->arrived + member * own.bytes, own.bytes));
    }
    memcpy(scan->arrived + scan->me * own.bytes, own.base, own.bytes);
    coll->next = return_shares;
}

static void start_rounds(struct coll *coll)
{
    struct scan *scan = scan_of(coll);
    bool is_remote = scan->members_are_hosts || (!scan->hosts && coll->request.comm->group->hosts);
    coll->stride = 1;
    bool splits = coll->bytes > SMALL_PIECE_BYTES &&
                  coll->bytes >= scan->count * coll->reduction.unit &&
                  plan_scan_splits(scan->count, coll->bytes, is_remote);
    scan->arrived =
        scratch_take(&coll->scratch,
                     splits ? scan->count * share_of(coll, coll->partial, 0).bytes : coll->bytes);
    if (splits)
        split(coll);
    else
        exchange(coll);
}

static int64_t segment_bytes(const struct coll *coll)
{
    const struct hosts *hosts = coll->request.comm->group->hosts;
    int64_t local = hosts ? hosts->widest : coll->size;
    int64_t remote = !hosts ? 0 : scan_of(coll)->hosts ? hosts->count : coll->size;
    int64_t bytes = max64(max64(local * LOCAL_SHARE, remote * REMOTE_SHARE), FOLD_BYTES);
    return fold_whole_units(coll, min64(bytes, LONGEST_SEGMENT));
}

static void start_segment(struct coll *coll)
{
    coll->spare = scratch_take(&coll->scratch, sizeof(struct scan));
    struct scan *scan = scan_of(coll);
    *scan = (struct scan){.count = coll->size};
    const struct hosts *hosts = plan_shared_hosts(coll->request.comm);
    if (hosts && !hosts->ranks)
        *scan = (struct scan){hosts, .first = hosts->starts[hosts->mine],
                              .count = hosts_size(hosts, hosts->mine)};
    scan->me = coll->rank - scan->first;
    coll->bytes = coll->envelope.bytes - coll->offset;
    if (coll->bytes > FOLD_BYTES)
        coll->bytes = min64(coll->bytes, segment_bytes(coll));
    coll->partial = fold_pack(coll, coll_segment_of(coll, &coll->send));
    coll->result = coll->rank ? fold_place_for(coll, coll_segment_of(coll, &coll->receive)) : NULL;
    scan->running = is_exclusive(coll) ? scratch_take(&coll->scratch, coll->bytes) : coll->result;
    scan->before = is_exclusive(coll) ? coll->result : NULL;
    start_rounds(coll);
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
