/* Pairwise-exchange all-to-all: p messages a rank, and each block crosses once.
 *
 * In pairing k, the ranks whose sum is k modulo p swap blocks, so no rank is everyone's target at
 * the same time. A round starts many pairings. Ranks need not agree on how many, since the earliest
 * unfinished one has always begun on both sides. */
#include "coll/algorithm/algorithm.h"
#include "coll/scratch.h"

enum {
    PAIRINGS_PER_ROUND = 256,
    /* What is in flight takes shared memory, and page tables in every rank. So past a few pairings
     * a round ends at so many bytes. */
    FEW_PAIRINGS = 32,
    BYTES_PER_ROUND = 64 * 1024,
    IN_PLACE_BYTES_PER_ROUND = 1024 * 1024 /* what leaves must be copied out of the way first */
};

struct pairwise {
    const struct blocks *send, *receive;
    int pairing; /* the first of this round */
};

static int partner_in(const struct coll *coll, int pairing)
{
    return pairing - coll->rank + (pairing < coll->rank ? coll->size : 0);
}

static void send_from_copy(struct coll *coll, int partner, struct span block)
{
    if (block.bytes) {
        char *copy = scratch_take(&coll->scratch, block.bytes);
        span_read(&block, 0, block.bytes, copy);
        coll_describe(coll, block);
        coll_send(coll, partner, span_of_bytes(copy, block.bytes));
    }
}

/* Under oversubscription all that is in flight waits for its reader's turn, and should fit in the
 * caches meanwhile. */
static bool round_is_full(int pairings, int64_t bytes, bool is_in_place)
{
    return pairings == PAIRINGS_PER_ROUND ||
           (this_host.is_oversubscribed && bytes >= host_traits->eager_limit) ||
           (pairings >= FEW_PAIRINGS && bytes >= BYTES_PER_ROUND) ||
           (is_in_place && bytes >= IN_PLACE_BYTES_PER_ROUND);
}

static void swap_blocks(struct coll *coll)
{
    struct pairwise *state = coll->state;
    const struct blocks *send = state->send, *receive = state->receive;
    int first = state->pairing, end = first;
    scratch_release(&coll->scratch);
    for (int64_t bytes = 0; end < coll->size && !round_is_full(end - first, bytes, send == receive);
         end++) {
        int partner = partner_in(coll, end);
        if (partner == coll->rank)
            continue;
        struct span block = blocks_at(send, partner);
        bytes += block.bytes;
        if (send == receive)
            send_from_copy(coll, partner, block);
        else
            coll_send_block(coll, partner, block);
    }
    for (int pairing = first; pairing < end; pairing++) {
        int partner = partner_in(coll, pairing);
        if (partner != coll->rank)
            coll_receive_block(coll, partner, blocks_at(receive, partner));
        else if (send != receive)
            coll_copy_block(coll, blocks_at(receive, partner), blocks_at(send, partner));
    }
    state->pairing = end;
    if (end < coll->size)
        coll->next = swap_blocks;
}

void pairwise_alltoall(struct coll *coll, const struct blocks *send, const struct blocks *receive,
                       coll_step *then)
{
    *COLL_ENTER(coll, struct pairwise, then) = (struct pairwise){send, receive, 0};
    coll->request.is_exchange = true;
    swap_blocks(coll);
}
