/* Two-phase I/O (Thakur, Gropp and Lusk, 1999), as a chain of steps like any collective's.
 *
 * A reduction sums up what the ranks will touch, and rank 0 broadcasts a plan. In each round every
 * aggregator holds one domain of the file in its collective buffer. Each rank with data there tells
 * it a pattern, which is a few numbers however many runs a regular view has. The aggregator makes a
 * datatype of the pattern, so the data goes straight between the message and the buffer. Lastly all
 * ranks learn of the first byte that failed. But for the data and the rest of an irregular pattern,
 * each of these takes O(log hosts) rounds and peers. */
#include "io/two_phase.h"
#include "coll/message.h"
#include "coll/nested.h"
#include "coll/scratch.h"
#include "io/notices.h"
#include "io/own_reduction.h"
#include "io/plan.h"
#include <assert.h>
#include <stdlib.h>

struct two_phase {
    struct coll coll;
    struct file_transfer transfer;
    struct summary summary; /* of this rank, and then on rank 0 of all */
    struct io_plan plan;
    int *aggregators;      /* their ranks; NULL on one host, where they are the first ones */
    int local_aggregators; /* they are the first ranks of this host */
    int64_t round_offset;
    struct stretch round;  /* this rank's bytes in the round's domains */
    struct stretch merged; /* and in all of them */
    struct patterns mine;  /* for the aggregators that it has data for, in the file's order */
    struct notices notices;

    int index;              /* among the aggregators, or -1 */
    struct patterns theirs; /* on an aggregator: of the ranks that have data for it */
    struct collective_buffer buffer;
};

static void start_round(struct coll *coll);

static struct two_phase *two_phase_of(struct coll *coll)
{
    return (struct two_phase *)coll;
}

static int aggregator_rank(const struct two_phase *io, int index)
{
    return io->aggregators ? io->aggregators[index] : index;
}

/* Ranks may differ in their types, so messages are described as bytes. */
static void pass(struct coll *coll, bool sends, int rank, struct span data)
{
    if (!data.bytes)
        return;
    coll_describe(coll, span_of_bytes(NULL, data.bytes));
    coll_transfer(coll, sends, rank, data);
}

static void settle_outcome(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct file_transfer *transfer = &io->transfer;
    struct shortfall shortfall = io->buffer.shortfall;
    struct stretch merged = io->merged;
    if (!merged.bytes)
        return;
    transfer->done = view_bytes_before(&transfer->file->view, merged, shortfall.offset);
    if (transfer->done < merged.bytes)
        transfer_fail(transfer, shortfall.number);
}

static void share_outcome(struct coll *coll)
{
    struct datatype *pair = named_type(MPI_LONG_INT);
    struct span shortfall = span_of(&two_phase_of(coll)->buffer.shortfall, 1, pair);
    reduction_init(&coll->reduction, handle_find(HANDLE_OP, HANDLE_BITS(MPI_MINLOC)), pair);
    nested_allreduce(coll, shortfall, shortfall, settle_outcome);
}

static void move_buffer(struct two_phase *io)
{
    if (io->index >= 0)
        collective_buffer_move(&io->buffer, io->transfer.file, io->transfer.writes, &io->theirs);
}

static void end_round(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    if (io->transfer.writes)
        move_buffer(io);
    io->round_offset += (int64_t)io->plan.aggregators * io->plan.domain_bytes;
    coll->next = io->round_offset < io->plan.end ? start_round : share_outcome;
}

/* `own` is this rank's data for its own collective buffer, if that can be copied without a message;
 * or else has no type. */
static void serve_rank(struct two_phase *io, const struct pattern *pattern, const struct span *own)
{
    struct span place = span_of(io->buffer.data, 1, pattern_type(pattern));
    assert(place.bytes == pattern->head.bytes);
    if (pattern->rank != io->coll.rank || !own->type)
        pass(&io->coll, !io->transfer.writes, pattern->rank, place);
    else if (io->transfer.writes)
        span_write(&place, 0, place.bytes, span_address(own));
    else
        span_read(&place, 0, place.bytes, span_address(own));
    object_release(&place.type->object);
}

static void pass_data(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct file_transfer *transfer = &io->transfer;
    if (!transfer->writes)
        move_buffer(io);
    struct span own = {0};
    int64_t done = io->round.position - transfer->position;
    for (int i = 0; i < io->mine.count; i++) {
        const struct pattern *pattern = &io->mine.each[i];
        struct span part = span_part(transfer->data, done, pattern->head.bytes);
        if (pattern->rank == coll->rank && part.type->dense)
            own = part;
        else
            pass(coll, transfer->writes, pattern->rank, part);
        done += part.bytes;
    }
    for (int i = 0; i < io->theirs.count; i++)
        serve_rank(io, &io->theirs.each[i], &own);
    coll->next = end_round;
}

static void pass_further_stripes(struct coll *coll, bool sends, const struct patterns *patterns)
{
    for (int i = 0; i < patterns->count; i++) {
        struct pattern *pattern = &patterns->each[i];
        int64_t bytes = pattern_prepare_further(pattern);
        pass(coll, sends, pattern->rank, span_of_bytes(pattern->further, bytes));
    }
}

/* An aggregator serves the ranks after it, then those before it, and lastly itself. */
static int compare_turns(const void *left, const void *right)
{
    const struct notice *one = left, *other = right;
    uint32_t turn = one->from - one->to - 1, other_turn = other->from - other->to - 1;
    return (turn > other_turn) - (turn < other_turn);
}

static void complete_patterns(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct notices *notices = &io->notices;
    if (notices->count)
        qsort(notices->each, notices->count, sizeof *notices->each, compare_turns);
    for (int64_t i = 0; i < notices->count; i++)
        patterns_add(&io->theirs, notices->each[i].from)->head = notices->each[i].head;
    pass_further_stripes(coll, false, &io->theirs);
    pass_further_stripes(coll, true, &io->mine);
    coll->next = pass_data;
}

static void start_round(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    const struct view *view = &io->transfer.file->view;
    int64_t width = io->plan.domain_bytes, end = io->merged.position + io->merged.bytes;
    struct stretch *round = &io->round;
    *round = (struct stretch){round->position + round->bytes, 0};
    io->notices.count = io->mine.count = io->theirs.count = 0;
    for (int64_t position = round->position; position < end;) {
        int64_t index = (view_offset_of(view, position) - io->round_offset) / width;
        if (index >= io->plan.aggregators)
            break;
        int64_t offset = io->round_offset + index * width;
        struct stretch part = {position, min64(end - position, width)};
        part.bytes = view_bytes_before(view, part, offset + width);
        struct pattern *pattern = patterns_add(&io->mine, aggregator_rank(io, (int)index));
        pattern_describe(pattern, view, part, offset);
        *notices_extend(&io->notices, 1) =
            (struct notice){coll->rank, pattern->rank, pattern->head};
        round->bytes += part.bytes;
        position += part.bytes;
    }
    io->buffer.offset = io->round_offset + io->index * width;
    notices_deliver(coll, &io->notices, io->local_aggregators, complete_patterns);
}

/* They are the first rank of each host, then the second of each, and so on. */
static void choose_aggregators(struct two_phase *io)
{
    const struct hosts *hosts = group_hosts(io->coll.request.comm->group);
    int count = io->plan.aggregators;
    if (!hosts) {
        io->local_aggregators = count;
        io->index = io->coll.rank < count ? io->coll.rank : -1;
        return;
    }
    io->aggregators = memory_array(count, sizeof *io->aggregators);
    for (int nth = 0, index = 0; index < count; nth++) {
        for (int host = 0; host < hosts->count && index < count; host++) {
            if (nth >= hosts_size(hosts, host))
                continue;
            io->aggregators[index] = hosts_rank(hosts, host, nth);
            io->local_aggregators += host == hosts->mine;
            io->index = io->aggregators[index] == io->coll.rank ? index : io->index;
            index++;
        }
    }
}

static void make_buffer(struct two_phase *io)
{
    struct coll *coll = &io->coll;
    int64_t bytes = plan_buffer_bytes(&io->plan);
    io->buffer.data = scratch_take(&coll->scratch, bytes);
    if (io->transfer.writes)
        io->buffer.covered = (void *)scratch_take(&coll->scratch, divide_up(bytes, 64) * 8);
}

static void follow_plan(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct file_transfer *transfer = &io->transfer;
    if (!io->plan.aggregators || !io->merged.bytes)
        transfer_alone(transfer);
    if (!io->plan.aggregators)
        return;
    choose_aggregators(io);
    if (io->index >= 0)
        make_buffer(io);
    io->round_offset = io->plan.first;
    io->round.position = io->merged.position = transfer->position;
    io->merged.bytes = view_bytes_before(&transfer->file->view, io->merged, io->plan.end);
    coll->next = start_round;
}

static void broadcast_plan(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct file_transfer *transfer = &io->transfer;
    if (coll->rank == 0) {
        io->plan = plan_make(transfer->file, transfer->writes, &io->summary);
        transfer->file->buffer_bytes += plan_buffer_bytes(&io->plan);
    }
    nested_bcast(coll, span_of_bytes(&io->plan, sizeof io->plan), 0, follow_plan);
}

static void combine_summaries(struct coll *coll)
{
    struct two_phase *io = two_phase_of(coll);
    struct span summary = span_of_bytes(&io->summary, sizeof io->summary);
    io->merged.bytes = summary_make(&io->summary, &io->transfer);
    coll->reduction = own_reduction(summary_combine, summary.bytes);
    nested_reduce(coll, summary, coll->rank ? span_of_bytes(NULL, 0) : summary, 0, broadcast_plan);
}

static void go_alone(struct coll *coll)
{
    transfer_alone(&two_phase_of(coll)->transfer);
}

/* Working programs rely on a collective access coming after all ranks' earlier ones. */
static void await_all_ranks(struct coll *coll)
{
    nested_barrier(coll, go_alone);
}

static void advance(struct request *request)
{
    struct two_phase *io = (struct two_phase *)request;
    struct file *file = io->transfer.file;
    coll_advance(request);
    if (request->pending > 1)
        return;
    patterns_free(&io->mine);
    patterns_free(&io->theirs);
    free(io->notices.each);
    free(io->aggregators);
    request_fail(request, transfer_end(&io->transfer, &request->bytes));
    if (io->coll.rank == 0)
        file->buffer_bytes -= plan_buffer_bytes(&io->plan);
    assert(file->collectives > 0 && file->buffer_bytes >= 0);
    file->collectives--;
    object_release(&file->object);
}

struct request *two_phase_start(const struct file_transfer *transfer, enum call_form form)
{
    static const struct request_type type = {.advance = advance,
                                             .unfreeable = REQUEST_ACTIVE_COLLECTIVE};
    struct file *file = transfer->file;
    struct request *request = request_new_of_type(file->comm, &type, sizeof(struct two_phase));
    struct two_phase *io = (struct two_phase *)request;
    *io = (struct two_phase){.coll.request = *request,
                             .transfer = *transfer,
                             .index = -1,
                             .buffer.shortfall.offset = DISK_LIMIT};
    coll_init(&io->coll, transfer->writes ? COLLECTIVE_File_write_all : COLLECTIVE_File_read_all,
              file->comm, 0);
    coll_take_number(&io->coll, form);
    io->coll.first = plan_never_merges(file) ? await_all_ranks : combine_summaries;
    object_retain(&file->object);
    file->collectives++;
    request->type = &type;
    coll_start(request);
    request_keep_alive(request);
    return request;
}
