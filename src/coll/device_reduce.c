/* Every kind of reduction, on the GPUs of one host.
 *
 * Each rank maps the input and the output of all the others. It takes one share of the vector,
 * combines that straight out of the inputs, in the order of the usual algorithms, and writes it to
 * every output that wants it. No other rank touches that share, so the buffers may be in place.
 * A rank reads n bytes and writes n at most, and waits for its GPU once, which matters where ranks
 * share one. A buffer that cannot be mapped as it is takes part as a packed copy. */
#include "base/error.h"
#include "coll/device.h"
#include "coll/scan.h"
#include "coll/scratch.h"
#include "datatype/device.h"
#include "gpu/block.h"
#include "gpu/ticket.h"
#include "op/device.h"

enum { INPUT, OUTPUT, BUFFERS };
enum { WORK_BYTES = 64 * 1024 * 1024, SHARE_ELEMENTS = 256 };

/* What a rank tells the others. */
struct card {
    bool is_ready, has[BUFFERS];
    uint64_t shape; /* sums up the counts of reduce-scatter, which no message checks */
    struct gpu_ticket tickets[BUFFERS];
};

struct member {
    struct card card;
    char *buffers[BUFFERS]; /* as mapped here; NULL if absent */
};

struct crew {
    struct device_kernel kernel;
    struct block *copies[BUFFERS], *work; /* each may be NULL */
    int64_t window;                       /* `work` has room for some of these */
    struct scan_row *rows;                /* in a scan */
    struct member members[];
};

static bool scatters(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Reduce_scatter ||
           coll_kind(coll) == COLLECTIVE_Reduce_scatter_block;
}

static bool scans(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Scan || coll_kind(coll) == COLLECTIVE_Exscan;
}

static struct crew *crew_of(const struct coll *coll)
{
    return (struct crew *)coll->result;
}

static struct span own_buffer(const struct coll *coll, int which)
{
    if (which == OUTPUT)
        return coll->receive.type ? blocks_only(&coll->receive) : span_of_bytes(NULL, 0);
    int64_t bytes = blocks_bytes_before(&coll->send, scatters(coll) ? coll->size : 1);
    return (struct span){coll->send.base, coll->send.type, 0, bytes};
}

struct gpu *device_reduce_gpu(const struct coll *coll)
{
    struct span input = own_buffer(coll, INPUT), output = own_buffer(coll, OUTPUT);
    struct gpu *gpu = device_gpu_of(&input);
    return gpu ? gpu : device_gpu_of(&output);
}

static char *work_slot(const struct crew *crew, int index)
{
    return crew->work ? crew->work->memory + index * crew->window : NULL;
}

/* Combines the ranks of an aligned run into `into`, or finds a lone one's data where it is. It may
 * use the slots from `slot` on. */
static const char *fold(const struct coll *coll, int first, int width, char *into, int slot)
{
    const struct crew *crew = crew_of(coll);
    while (width > 1 && first + width / 2 >= coll->size)
        width /= 2;
    if (width == 1)
        return crew->members[first].buffers[INPUT] + coll->offset;
    const char *left = fold(coll, first, width / 2, work_slot(crew, slot), slot + 1);
    const char *right =
        fold(coll, first + width / 2, width / 2, work_slot(crew, slot + 1), slot + 2);
    device_kernel_start(&crew->kernel, left, right, into, coll->bytes);
    return into;
}

static int levels_of(const struct coll *coll)
{
    return coll->size > 1 ? 32 - __builtin_clz(coll->size - 1) : 0;
}

static void deliver(const struct coll *coll, char *to, const char *result)
{
    if (to != result)
        gpu_copy(crew_of(coll)->kernel.gpu, to, result, coll->bytes);
}

/* `origin` is where in the vector the outputs start. */
static void reduce_window(const struct coll *coll, int64_t origin)
{
    const struct member *members = crew_of(coll)->members;
    int first_taker = coll_kind(coll) == COLLECTIVE_Reduce ? coll->root : coll->rank;
    int takers = coll_kind(coll) == COLLECTIVE_Allreduce ? coll->size : 1;
    int64_t at = coll->offset - origin;
    const char *result =
        fold(coll, 0, 1 << levels_of(coll), members[first_taker].buffers[OUTPUT] + at, 0);
    for (int i = 0; i < takers; i++)
        deliver(coll, members[(first_taker + i) % coll->size].buffers[OUTPUT] + at, result);
}

static void start_kernel(const struct coll *coll, const char *left, const char *right, char *out)
{
    device_kernel_start(&crew_of(coll)->kernel, left, right, out, coll->bytes);
}

/* Going down the ranks, no output overwrites an input that is yet to be read. */
static void scan_window(const struct coll *coll)
{
    const struct crew *crew = crew_of(coll);
    struct scan_row *rows = crew->rows;
    bool is_exclusive = coll_kind(coll) == COLLECTIVE_Exscan;
    for (int rank = 0; rank < coll->size; rank++)
        rows[rank].inclusive = crew->members[rank].buffers[INPUT] + coll->offset;
    struct scan_table table = {.rows = rows,
                               .count = coll->size,
                               .wants_exclusive = is_exclusive,
                               .first_total = is_exclusive ? coll->size : 0,
                               .slots = work_slot(crew, 0),
                               .slot_bytes = crew->window,
                               .combine = start_kernel};
    scan_table_fill(coll, &table);
    for (int rank = coll->size - 1; rank >= is_exclusive; rank--)
        deliver(coll, crew->members[rank].buffers[OUTPUT] + coll->offset,
                is_exclusive ? rows[rank].exclusive : rows[rank].inclusive);
}

static struct span own_share(const struct coll *coll)
{
    struct span all = own_buffer(coll, INPUT);
    if (scatters(coll))
        return span_part(all, blocks_bytes_before(&coll->send, coll->rank),
                         blocks_bytes_of(&coll->send, coll->rank));
    int64_t each =
        round_up(divide_up(all.bytes, coll->size), SHARE_ELEMENTS * coll->reduction.unit);
    int64_t start = min64(coll->rank * each, all.bytes);
    return span_part(all, start, min64(each, all.bytes - start));
}

static bool map_all(const struct coll *coll)
{
    struct crew *crew = crew_of(coll);
    for (struct member *member = crew->members; member < crew->members + coll->size; member++)
        for (int which = 0; which < BUFFERS; which++)
            if (member->card.has[which] && !(member->buffers[which] = ticket_redeem(
                                                 crew->kernel.gpu, &member->card.tickets[which])))
                return false;
    return true;
}

static void give_blocks(struct coll *coll)
{
    const struct crew *crew = crew_of(coll);
    block_give(crew->copies[INPUT]);
    block_give(crew->copies[OUTPUT]);
    block_give(crew->work);
}

static void finish(struct coll *coll, bool is_unanimous)
{
    (void)is_unanimous;
    const struct crew *crew = crew_of(coll);
    struct span output = own_buffer(coll, OUTPUT);
    if (crew->copies[OUTPUT]) {
        struct span copy = span_of_bytes(crew->copies[OUTPUT]->memory, output.bytes);
        device_copy(&output, &copy);
    }
}

static void combine(struct coll *coll, bool all_have_mapped)
{
    struct crew *crew = crew_of(coll);
    if (!all_have_mapped) {
        coll_release_memory(coll);
        coll->next = coll->usual_first;
        return;
    }
    gpu_enter(crew->kernel.gpu);
    if (!map_all(coll)) /* other tickets may have been redeemed during the vote */
        error_die("cannot map the GPU buffer of another rank a second time");
    struct span share = own_share(coll);
    for (int64_t done = 0; done < share.bytes; done += crew->window) {
        coll->offset = share.offset + done;
        coll->bytes = min64(crew->window, share.bytes - done);
        if (scans(coll))
            scan_window(coll);
        else
            reduce_window(coll, scatters(coll) ? share.offset : 0);
    }
    gpu_wait(crew->kernel.gpu);
    gpu_leave();
    device_vote(coll, true, finish);
}

static void read_cards(struct coll *coll)
{
    const struct crew *crew = crew_of(coll);
    const struct member *members = crew->members;
    bool is_ready = true;
    for (int rank = 0; rank < coll->size; rank++)
        is_ready &= members[rank].card.is_ready && members[rank].card.shape == members->card.shape;
    gpu_enter(crew->kernel.gpu);
    is_ready = is_ready && !coll->request.error && map_all(coll);
    gpu_leave();
    device_vote(coll, is_ready, combine);
}

static bool offer_buffer(const struct coll *coll, int which, struct card *card)
{
    struct crew *crew = crew_of(coll);
    struct span data = own_buffer(coll, which);
    card->has[which] = data.bytes;
    /* In place, one rank's block of the result lies in the shares of others. */
    bool would_overwrite = which == OUTPUT && scatters(coll) && coll->in_place;
    if (!data.bytes || (!would_overwrite && device_is_contiguous(&data) &&
                        device_gpu_of(&data) == crew->kernel.gpu &&
                        (intptr_t)span_address(&data) % crew->kernel.alignment == 0 &&
                        ticket_issue(span_address(&data), data.bytes, &card->tickets[which])))
        return true;
    struct block *copy = crew->copies[which] = block_take(crew->kernel.gpu, data.bytes);
    if (!copy || !ticket_issue(copy->memory, data.bytes, &card->tickets[which]))
        return false;
    struct span packed = span_of_bytes(copy->memory, data.bytes);
    if (which == INPUT)
        device_copy(&packed, &data);
    return true;
}

static bool take_work_memory(const struct coll *coll)
{
    struct crew *crew = crew_of(coll);
    int slots = scans(coll) ? 2 * coll->size : coll->size > 2 ? 2 * levels_of(coll) : 0;
    crew->window = own_share(coll).bytes;
    if (!slots || !crew->window)
        return true;
    crew->window = round_up(min64(crew->window, divide_up(WORK_BYTES, slots)),
                            SHARE_ELEMENTS * coll->reduction.unit);
    crew->work = block_take(crew->kernel.gpu, slots * crew->window);
    return crew->work;
}

void device_reduce(struct coll *coll)
{
    int64_t bytes = (int64_t)(sizeof(struct crew) + coll->size * sizeof(struct member));
    coll->result = memset(scratch_take(&coll->scratch, bytes), 0, bytes);
    coll->clean_up = give_blocks;
    struct crew *crew = crew_of(coll);
    crew->rows =
        (struct scan_row *)scratch_take(&coll->scratch, coll->size * (int64_t)sizeof *crew->rows);
    struct card *card = &crew->members[coll->rank].card;
    struct gpu *gpu = device_reduce_gpu(coll);
    gpu_enter(gpu);
    crew->kernel = device_kernel_find(gpu, &coll->reduction);
    card->is_ready = crew->kernel.function && take_work_memory(coll) &&
                     offer_buffer(coll, INPUT, card) && offer_buffer(coll, OUTPUT, card);
    gpu_settle(gpu);
    gpu_leave();
    for (int rank = 0; rank < coll->size; rank++)
        card->shape = card->shape * 0x9e3779b97f4a7c15U + blocks_bytes_of(&coll->send, rank);
    for (int rank = 0; rank < coll->size; rank++) {
        if (rank != coll->rank) {
            coll_send(coll, rank, span_of_bytes(card, sizeof *card));
            coll_receive(coll, rank, span_of_bytes(&crew->members[rank].card, sizeof *card));
        }
    }
    coll->next = read_cards;
}
