/* Pairwise-exchange all-to-all across hosts, in a pipeline: each sweep over the peers moves one
 * piece of every block, and each block crosses once.
 *
 * If whole blocks all start at once, they queue unevenly at the links, and the last ones end on
 * links that are otherwise idle. Here a rank sends only a little ahead of what it has received, so
 * all links keep one pace. All ranks start their pieces in one order, so the earliest unfinished
 * one has always begun on both sides, and they need not agree on where segments end. */
#include "coll/algorithm/algorithm.h"
#include "coll/grid.h"
#include "coll/pipeline.h"
#include "coll/scratch.h"
#include "diagnosis/disagreement.h"

enum {
    /* With pieces of 63 KB, links that pass 64 KB in a burst reached only 80% of their rate. */
    PIECE_BYTES = 48 * 1024,
    MOST_PIECES = 32, /* of a block. Long pieces need a CTS, but are then not copied */
    DIRECTIONS = 2,
    SEGMENTS_IN_FLIGHT = 3,
    MOST_PEERS_PER_SEGMENT = 256,
    LONGEST_LAG = 64
};

struct paced_alltoall {
    struct link link; /* in `running` */
    const struct coll *call;
    const struct blocks *send, *receive;
    struct grid ours, theirs; /* the same but between groups */
    int64_t skipped, in_flight;
    int64_t segment_bytes;  /* of the latest one */
    int sweep, round, turn; /* the next */
    bool needs_another_sweep;
};

static struct link running = LIST_INITIALIZER(running);

static bool is_in_place(const struct paced_alltoall *state)
{
    return state->send == state->receive;
}

/* Between two hosts, each link has only one way to go, and whole blocks fill it. */
static bool needs_pieces(const struct coll *coll)
{
    return group_hosts(coll->request.comm->group)->count > 2;
}

static bool is_between_groups(const struct paced_alltoall *state)
{
    return state->theirs.my_host == NOBODY;
}

static int round_count(const struct paced_alltoall *state)
{
    return is_between_groups(state) ? (int)max64(state->ours.host_count, state->theirs.host_count)
                                    : state->ours.host_count / 2 + 1;
}

/* In a round, a host exchanges with the two hosts at one distance, and last with itself. So no link
 * is ever left out, as one would be in each pairing of an odd number. Two groups pair hosts. */
static int host_in_round(const struct paced_alltoall *state, int direction)
{
    int mine = state->ours.my_host, count = state->theirs.host_count;
    if (is_between_groups(state)) {
        int host = partner_in(state->round, mine, round_count(state));
        return !direction && host < count ? host : NOBODY;
    }
    int distance = state->round + 1 < round_count(state) ? state->round + 1 : 0;
    int ahead = partner_in(mine, distance ? count - distance : 0, count);
    int behind = partner_in(mine, distance, count);
    return !direction ? ahead : behind != ahead ? behind : NOBODY;
}

/* Two hosts pair their ranks in so many turns. */
static int turns_with(const struct paced_alltoall *state, int host)
{
    return host == NOBODY ? 0
                          : (int)max64(grid_host_size(&state->ours, state->ours.my_host),
                                       grid_host_size(&state->theirs, host));
}

/* The two ends of a block have only its length in common, so that decides its pieces. */
static int64_t piece_bytes_of(const struct coll *coll, int64_t block_bytes)
{
    if (block_bytes <= PIECE_BYTES || !needs_pieces(coll))
        return block_bytes;
    return divide_up(block_bytes, min64(divide_up(block_bytes, PIECE_BYTES), MOST_PIECES));
}

/* Starts this sweep's piece of a block, and returns its length. */
static int64_t start_piece(struct coll *coll, struct paced_alltoall *state, bool sends, int rank,
                           struct span block)
{
    int64_t bytes = piece_bytes_of(coll, block.bytes), offset = state->sweep * bytes;
    struct span piece = coll_segment_of(block, (struct coll_segment){offset, bytes});
    if (!piece.bytes)
        return 0;
    state->needs_another_sweep |= offset + bytes < block.bytes;
    if (sends && is_in_place(state)) {
        char *copy = scratch_take(&coll->scratch, piece.bytes);
        span_read(&piece, 0, piece.bytes, copy);
        piece = span_of_bytes(copy, piece.bytes);
    }
    coll_describe(coll, block);
    coll_transfer(coll, sends, rank, piece);
    return piece.bytes;
}

/* Returns the longer of the two pieces. */
static int64_t take_turn(struct coll *coll, struct paced_alltoall *state, int host)
{
    int turns = turns_with(state, host), nth = partner_in(state->turn, state->ours.my_nth, turns);
    if (state->turn >= turns || nth >= grid_host_size(&state->theirs, host))
        return 0;
    int rank = grid_rank(&state->theirs, host, nth), peer = rank - state->theirs.first_rank;
    struct span out = blocks_at(state->send, peer), in = blocks_at(state->receive, peer);
    int64_t bytes = 0;
    if (out.bytes > state->skipped && rank != coll->rank)
        bytes = start_piece(coll, state, true, rank, out);
    if (in.bytes > state->skipped && rank != coll->rank)
        bytes = max64(bytes, start_piece(coll, state, false, rank, in));
    return bytes;
}

/* Pieces within the host use no link. They count only if they take memory. */
static bool start_turns(struct coll *coll, struct paced_alltoall *state)
{
    state->segment_bytes = 0;
    for (int peers = 0; state->segment_bytes <= state->in_flight / SEGMENTS_IN_FLIGHT &&
                        peers < MOST_PEERS_PER_SEGMENT;) {
        int turns = 0;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            int host = host_in_round(state, direction);
            int64_t piece = take_turn(coll, state, host);
            if (host != state->theirs.my_host || is_in_place(state))
                state->segment_bytes += piece;
            peers += piece > 0;
            turns = (int)max64(turns, turns_with(state, host));
        }
        if (++state->turn < turns)
            continue;
        state->turn = 0;
        if (++state->round < round_count(state))
            continue;
        state->round = 0;
        if (!state->needs_another_sweep)
            return false;
        state->needs_another_sweep = false;
        state->sweep++;
    }
    return true;
}

static bool begin_turns(struct coll *segment, void *state)
{
    COLL_ENTER(segment, char, NULL);
    return start_turns(segment, state);
}

static void run_pipeline(struct coll *coll)
{
    const struct paced_alltoall *state = coll->state;
    int64_t lag = state->in_flight / max64(state->segment_bytes, 1);
    pipeline_run(coll, (int)min64(max64(lag, 1), LONGEST_LAG), begin_turns, NULL);
}

static bool sends_to(const struct paced_alltoall *state, peer_id peer)
{
    enum collective_kind kind = coll_kind(state->call);
    if (kind != COLLECTIVE_Alltoall && kind != COLLECTIVE_Alltoallv && kind != COLLECTIVE_Alltoallw)
        return true; /* a call that this is nested in may send more later */
    for (int i = 0; i < state->theirs.size; i++)
        if (comm_peer(state->call->request.comm, state->theirs.first_rank + i) == peer)
            return blocks_at(state->send, i).bytes;
    return true; /* it is in our own group, and so awaits no block of ours */
}

/* A rank that awaits a block which we do not have holds us up too, and so must be told. The key is
 * that of the peer's send or receive, and so names the sender. */
static bool sends_nothing(const struct match_key *call, peer_id peer)
{
    LIST_FOR_EACH(link, &running) {
        const struct paced_alltoall *state = (struct paced_alltoall *)link;
        if (keys_name_one_call(&state->call->envelope.key, call))
            return call->source == state->call->rank && !sends_to(state, peer);
    }
    return false;
}

static AT_LOAD void register_hook(void)
{
    disagreement_sends_nothing = sends_nothing;
}

static void stop_running(struct coll *coll)
{
    list_remove(&((struct paced_alltoall *)coll->state)->link);
}

static int64_t bytes_in(const struct blocks *blocks, int count)
{
    if (!blocks->counts.values)
        return count * blocks_only(blocks).bytes;
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += blocks_at(blocks, i).bytes;
    return bytes;
}

/* How much a rank keeps in flight, if the others on its host exchange as much as it does. */
static int64_t bytes_in_flight(const struct paced_alltoall *state, int peers)
{
    struct comm *comm = state->call->request.comm;
    if (!needs_pieces(state->call) && !is_in_place(state))
        return INT64_MAX;
    const struct hosts *hosts = group_hosts(comm->group);
    int width = hosts_size(hosts, hosts->mine);
    int64_t bytes = max64(bytes_in(state->send, peers), bytes_in(state->receive, peers));
    struct pipeline_shape shape = pipeline_shape_for(comm, bytes * width, width);
    return shape.lag * shape.piece_bytes;
}

/* The first segment is all that short blocks need, and it shows how long the others will be. */
void paced_alltoall(struct coll *coll, struct comm *comm, const struct blocks *send,
                    const struct blocks *receive, int64_t skipped, coll_step *then)
{
    struct paced_alltoall *state = COLL_ENTER(coll, struct paced_alltoall, then);
    struct grid ours = grid_new(comm->group, coll->rank - comm->rank, false);
    *state = (struct paced_alltoall){.call = coll, send, receive, ours, ours, .skipped = skipped};
    list_append(&running, &state->link);
    coll->clean_up = stop_running;
    state->in_flight = bytes_in_flight(state, comm->peer_count);
    if (comm != coll->request.comm)
        state->theirs = grid_new(comm->peers, ours.first_rank ? 0 : comm->size, false);
    else
        coll_copy_block(coll, blocks_at(receive, coll->rank), blocks_at(send, coll->rank));
    if (start_turns(coll, state))
        coll->next = run_pipeline;
}
