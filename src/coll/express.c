/* One direct round of messages, and the collectives that consist of one. */
#include "coll/express.h"
#include "coll/fold.h"
#include "p2p/dispute.h"
#include "p2p/express.h"
#include "p2p/seat.h"

enum { CROWDED_TURNS = 4 };

/* Sets of ranks are bit masks. */
struct round {
    struct comm *comm;
    struct envelope envelope;
    uint32_t senders;
    const char *data[EXPRESS_RANKS]; /* by sender */
    struct glimpse glimpses[EXPRESS_RANKS];
    /* For what does not go at once, or come soon. */
    bool has_request;
    struct request request;
    struct scratch *scratch;
};

_Static_assert(EXPRESS_RANKS <= 32, "a set of ranks must fit in a mask");

#define FOR_EACH_RANK(rank, set)                                                     \
    for (uint32_t left_ = (set), rank; left_ && (rank = __builtin_ctz(left_), true); \
         left_ &= left_ - 1)

static ALWAYS_INLINE uint32_t all_others(const struct comm *comm)
{
    return (uint32_t)((1ULL << comm->size) - 1) ^ 1U << comm->rank;
}

static ALWAYS_INLINE void begin(struct round *round, struct comm *comm, uint32_t word,
                                const struct datatype *type, int64_t bytes)
{
    round->comm = comm;
    round->envelope.key = coll_next_key(comm, CONTEXT_COLLECTIVE);
    round->envelope.collective = word;
    envelope_describe(&round->envelope, type, bytes, this_call.site);
    round->senders = 0;
    round->has_request = false;
    round->scratch = NULL;
    comm->collective_count++;
}

static struct request *request_of(struct round *round)
{
    if (!round->has_request)
        request_init_on_stack(&round->request, round->comm);
    round->has_request = true;
    return &round->request;
}

static NO_INLINE void send_in_pieces(struct round *round, uint32_t targets, const char *data)
{
    struct endpoint *endpoints[EXPRESS_RANKS];
    int count = 0;
    FOR_EACH_RANK(rank, targets)
        endpoints[count++] = comm_endpoint(round->comm, (int)rank);
    struct span span = span_of_bytes(data, round->envelope.bytes);
    send_start_many(request_of(round), endpoints, count, &round->envelope, &span);
}

static ALWAYS_INLINE void send_to(struct round *round, uint32_t targets, const char *data)
{
    struct span span = span_of_bytes(data, round->envelope.bytes);
    while (targets &&
           send_try(comm_endpoint(round->comm, __builtin_ctz(targets)), &round->envelope, &span))
        targets &= targets - 1;
    if (targets)
        send_in_pieces(round, targets, data);
}

/* Removes the ranks whose messages are here from the set. Returns false if one is behind another.
 */
static ALWAYS_INLINE bool look_for(struct round *round, uint32_t *missing)
{
    struct envelope expected;
    envelope_copy(&expected, &round->envelope);
    FOR_EACH_RANK(rank, *missing) {
        expected.key.source = (int)rank;
        struct glimpse *glimpse = &round->glimpses[rank];
        enum sighting sighting =
            express_look(comm_endpoint(round->comm, (int)rank), &expected, glimpse);
        if (UNLIKELY(sighting == SIGHTED_OTHER))
            return false;
        if (sighting == SIGHTED_MESSAGE) {
            round->data[rank] = glimpse->data;
            *missing ^= 1U << rank;
        }
    }
    return true;
}

static bool are_on_other_cores(const struct comm *comm, uint32_t ranks)
{
    FOR_EACH_RANK(rank, ranks)
        if (seat_is_shared_with(comm_peer(comm, (int)rank)))
            return false;
    return true;
}

/* As the wait loop does: the last of a core's ranks to reach an exchange spins, and others yield.
 */
static NO_INLINE bool watch_in_turns(struct round *round, bool is_exchange)
{
    uint32_t missing = round->senders;
    for (int turn = 0; look_for(round, &missing); turn++) {
        if (missing && is_exchange && are_on_other_cores(round->comm, missing))
            for (int64_t end = linux_now() + SEAT_TURN_TIME; missing && linux_now() < end;)
                if (!look_for(round, &missing))
                    return false;
        if (!missing)
            return true;
        if (turn == CROWDED_TURNS || !wait_take_turn())
            return false;
        if (call_threads_multiple) /* another thread may have moved what we saw */
            missing = round->senders;
    }
    return false;
}

static ALWAYS_INLINE bool watch(struct round *round, bool is_exchange)
{
    if (wait_is_crowded)
        return watch_in_turns(round, is_exchange);
    uint32_t missing = round->senders;
    for (int polls = 0; look_for(round, &missing); polls++)
        if (!missing || !express_pause(polls))
            return !missing;
    return false;
}

static NO_INLINE void receive_as_usual(struct round *round, bool is_exchange)
{
    struct request *request = request_of(round);
    request->is_exchange = is_exchange;
    int64_t bytes = round->envelope.bytes;
    /* During a turn, another thread may have learnt that the call is given up. */
    bool is_abandoned = abandon_stops(request, &round->envelope.key);
    FOR_EACH_RANK(rank, round->senders) {
        round->data[rank] = bytes ? scratch_take(&round->scratch, bytes) : NULL;
        if (is_abandoned)
            continue;
        struct span slot = span_of_bytes(round->data[rank], bytes);
        struct receive *receive = receive_new(request, &slot);
        envelope_copy(&receive->entry.envelope, &round->envelope);
        receive->entry.envelope.key.source = (int)rank;
        receive_start(receive);
    }
    round->senders = 0;
    wait_for_request(request);
}

/* Waits for the sends too. Returns whether `data` is good; it lasts until the end. */
static ALWAYS_INLINE bool receive_from(struct round *round, uint32_t senders, bool is_exchange)
{
    round->senders = senders;
    express_count_call();
    if (LIKELY(!(round->has_request && round->request.pending) && watch(round, is_exchange)))
        return true;
    receive_as_usual(round, is_exchange);
    return !round->request.error;
}

static ALWAYS_INLINE int end(struct round *round)
{
    FOR_EACH_RANK(rank, round->senders)
        express_take(&round->glimpses[rank]);
    scratch_release(&round->scratch);
    if (CHECKING)
        history_add(&round->envelope);
    dispute_glance(&round->envelope.key);
    return round->has_request ? round->request.error : MPI_SUCCESS;
}

int express_barrier(enum collective_kind kind, struct comm *comm)
{
    struct round round;
    begin(&round, comm, collective_word(kind, 0, 0), datatype_byte, 0);
    send_to(&round, all_others(comm), NULL);
    receive_from(&round, all_others(comm), true);
    return end(&round);
}

int express_bcast(void *buffer, int64_t count, struct datatype *type, int root, struct comm *comm)
{
    struct round round;
    struct span span = span_of(buffer, count, type);
    begin(&round, comm, collective_word(COLLECTIVE_Bcast, 0, root), type, span.bytes);
    if (comm->rank == root) {
        send_to(&round, all_others(comm), span_address(&span));
        if (round.has_request)
            wait_for_request(&round.request);
    } else if (receive_from(&round, 1U << root, false)) {
        copy_bytes(span_address(&span), round.data[root], span.bytes);
    }
    return end(&round);
}

int express_allreduce(const void *mine, void *result, int64_t count,
                      const struct reduction *reduction, struct comm *comm)
{
    struct round round;
    struct datatype *type = reduction->type;
    int64_t bytes = count * type->size;
    begin(&round, comm, collective_word(COLLECTIVE_Allreduce, reduction->op->id, 0), type, bytes);
    round.data[comm->rank] = address_plus(mine, type->true_lb);
    send_to(&round, all_others(comm), round.data[comm->rank]);
    if (!receive_from(&round, all_others(comm), true))
        return end(&round);
    char *out = address_plus(result, type->true_lb);
    if (comm->size == 2)
        reduction->kernel(round.data[0], round.data[1], out, bytes);
    else
        fold_combine(reduction,
                     &(struct fold){.operands = round.data,
                                    .result = out,
                                    .slots = scratch_take(&round.scratch, comm->size * bytes),
                                    .bytes = bytes,
                                    .count = comm->size});
    return end(&round);
}

/* Puts each rank's block in its place. Ours is at `mine`. */
static ALWAYS_INLINE int collect_blocks(struct round *round, const char *mine, char *all)
{
    const struct comm *comm = round->comm;
    int64_t bytes = round->envelope.bytes;
    copy_bytes(all + comm->rank * bytes, mine, bytes);
    if (receive_from(round, all_others(comm), true))
        FOR_EACH_RANK(rank, all_others(comm))
            copy_bytes(all + rank * bytes, round->data[rank], bytes);
    return end(round);
}

int express_allgather(const void *mine, void *all, int64_t count, struct datatype *type,
                      struct comm *comm)
{
    struct round round;
    begin(&round, comm, collective_word(COLLECTIVE_Allgather, 0, 0), type, count * type->size);
    send_to(&round, all_others(comm), address_plus(mine, type->true_lb));
    return collect_blocks(&round, address_plus(mine, type->true_lb),
                          address_plus(all, type->true_lb));
}

int express_alltoall(const void *sent, void *received, int64_t count, struct datatype *type,
                     struct comm *comm)
{
    struct round round;
    int64_t bytes = count * type->size;
    const char *blocks = address_plus(sent, type->true_lb);
    begin(&round, comm, collective_word(COLLECTIVE_Alltoall, 0, 0), type, bytes);
    FOR_EACH_RANK(rank, all_others(comm))
        send_to(&round, 1U << rank, blocks + rank * bytes);
    return collect_blocks(&round, blocks + comm->rank * bytes,
                          address_plus(received, type->true_lb));
}
