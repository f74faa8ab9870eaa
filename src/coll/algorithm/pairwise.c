/* Pairwise-exchange all-to-all: p messages a rank, and each block crosses once.
 *
 * In pairing k, the ranks whose sum is k modulo p swap blocks, so no rank is everyone's target at
 * the same time. A round starts many pairings. Ranks need not agree on how many, since the earliest
 * unfinished one has always begun on both sides. Between two groups, p is the larger one's size. */
#include "coll/algorithm/algorithm.h"
#include "coll/inter.h"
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
    struct level peers;
    int place, pairings; /* this rank's place in its group */
    int pairing;         /* the first of this round */
};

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
    const struct level peers = state->peers;
    int first = state->pairing, end = first;
    scratch_release(&coll->scratch);
    for (int64_t bytes = 0;
         end < state->pairings && !round_is_full(end - first, bytes, send == receive); end++) {
        int partner = partner_in(end, state->place, state->pairings);
        if (partner == peers.me || partner >= peers.count)
            continue;
        struct span block = blocks_at(send, partner);
        bytes += block.bytes;
        if (send == receive)
            send_from_copy(coll, peers.start + partner, block);
        else
            coll_send_block(coll, peers.start + partner, block);
    }
    for (int pairing = first; pairing < end; pairing++) {
        int partner = partner_in(pairing, state->place, state->pairings);
        if (partner != peers.me && partner < peers.count)
            coll_receive_block(coll, peers.start + partner, blocks_at(receive, partner));
        else if (partner == peers.me && send != receive)
            coll_copy_block(coll, blocks_at(receive, partner), blocks_at(send, partner));
    }
    state->pairing = end;
    if (end < state->pairings)
        coll->next = swap_blocks;
}

void pairwise_alltoall(struct coll *coll, const struct comm *comm, const struct blocks *send,
                       const struct blocks *receive, coll_step *then)
{
    struct level peers =
        comm == coll->request.comm ? level_of_ranks(0, coll->size, coll->rank) : inter_remote(coll);
    *COLL_ENTER(coll, struct pairwise, then) =
        (struct pairwise){send, receive, peers, comm->rank, (int)max64(comm->size, peers.count), 0};
    coll->request.is_exchange = true;
    swap_blocks(coll);
}
