/* Pairwise-exchange all-to-all across hosts, in sweeps (sweep.h): a message for each piece, and
 * each block crosses once. */
#include "coll/algorithm/algorithm.h"
#include "coll/grid.h"
#include "coll/pipelined/sweep.h"

enum { DIRECTIONS = 2, SEGMENTS_IN_FLIGHT = 3, MOST_PEERS_PER_SEGMENT = 256 };

struct paced_alltoall {
    struct sweep sweep;
    const struct blocks *send, *receive;
    struct grid ours, theirs; /* the same but between groups */
    int64_t skipped, in_flight;
    int64_t segment_bytes; /* of the latest one */
    int round, turn;       /* the next */
};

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
        bytes = sweep_start_piece(coll, &state->sweep, true, rank, out);
    if (in.bytes > state->skipped && rank != coll->rank)
        bytes = max64(bytes, sweep_start_piece(coll, &state->sweep, false, rank, in));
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
            if (host != state->theirs.my_host || state->sweep.is_in_place)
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
        if (!sweep_begin_next(&state->sweep))
            return false;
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
    pipeline_run(coll, sweep_lag(state->in_flight, state->segment_bytes), begin_turns, NULL);
}

static bool sends_to(const struct sweep *sweep, peer_id peer)
{
    const struct paced_alltoall *state = (const struct paced_alltoall *)sweep;
    enum collective_kind kind = coll_kind(sweep->call);
    if (kind != COLLECTIVE_Alltoall && kind != COLLECTIVE_Alltoallv && kind != COLLECTIVE_Alltoallw)
        return true; /* a call that this is nested in may send more later */
    for (int i = 0; i < state->theirs.size; i++)
        if (comm_peer(sweep->call->request.comm, state->theirs.first_rank + i) == peer)
            return blocks_at(state->send, i).bytes;
    return true; /* it is in our own group, and so awaits no block of ours */
}

/* The first segment is all that short blocks need, and it shows how long the others will be. */
void paced_alltoall(struct coll *coll, struct comm *comm, const struct blocks *send,
                    const struct blocks *receive, int64_t skipped, coll_step *then)
{
    struct paced_alltoall *state = COLL_ENTER(coll, struct paced_alltoall, then);
    struct grid ours = grid_new(comm->group, coll->rank - comm->rank, false);
    *state = (struct paced_alltoall){{.is_in_place = send == receive, .sends_to = sends_to},
                                     send,
                                     receive,
                                     ours,
                                     ours,
                                     .skipped = skipped};
    sweep_begin_first(coll);
    state->in_flight =
        sweep_is_needed(coll) || send == receive
            ? sweep_bytes_in_flight(coll, send, comm->peer_count, receive, comm->peer_count)
            : INT64_MAX;
    if (comm != coll->request.comm)
        state->theirs = grid_new(comm->peers, ours.first_rank ? 0 : comm->size, false);
    else
        coll_copy_block(coll, blocks_at(receive, coll->rank), blocks_at(send, coll->rank));
    if (start_turns(coll, state))
        coll->next = run_pipeline;
}
