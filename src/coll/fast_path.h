/* The fast path: a short blocking collective among a few ranks of one host, whose algorithm is one
 * direct round. That round is written once, here, and each operation inlines it for its own flow.
 *
 * It sends the same messages as the steps would, so each rank may choose for itself. But it posts
 * no receives: it peeks at messages where they lie (p2p/peek.h). */
#ifndef COLL_FAST_PATH_H
#define COLL_FAST_PATH_H

#include "coll/call.h"
#include "coll/combine.h"
#include "coll/plan.h"
#include "diagnosis/disagreement.h"
#include "p2p/peek.h"
#include "progress/shuffle.h"

enum { FAST_PATH_RANKS = PLAN_DIRECT_RANKS };

/* Not COLD: gcc would take all that follows the test for cold too, and optimise it for size. */
bool fast_path_is_abandoned(struct comm *comm);

/* Whether a call with blocks of `count` items may go this way, if its plan is direct. */
static ALWAYS_INLINE bool fast_path_suits(struct comm *comm, enum call_form form, int64_t count,
                                          const struct datatype *type)
{
    return form == CALL_BLOCKING && !comm_is_inter(comm) && type->dense &&
           count * type->size <= SMALL_FRAGMENT_BYTES && comm->size <= FAST_PATH_RANKS &&
           !group_hosts(comm->group) && !check_is_strict() && !check_only_warns() &&
           !shuffle_is_on() && !(UNLIKELY(abandon_has_cause) && fast_path_is_abandoned(comm));
}

/* The same for a call with a block for each rank, alike on both sides and in buffers apart. */
static ALWAYS_INLINE bool fast_path_suits_blocks(struct comm *comm, enum call_form form,
                                                 struct blocks own, struct blocks all)
{
    if (own.base == MPI_IN_PLACE || own.type != all.type || own.count != all.count)
        return false;
    int64_t bytes = own.count * own.type->size;
    return bytes && (uintptr_t)own.base - (uintptr_t)all.base >= (uint64_t)bytes * comm->size &&
           fast_path_suits(comm, form, own.count, own.type);
}

/* The same where only the root has all blocks. */
static ALWAYS_INLINE bool fast_path_suits_rooted(struct comm *comm, enum call_form form,
                                                 struct blocks own, struct blocks all, int root)
{
    if (comm->rank == root)
        return fast_path_suits_blocks(comm, form, own, all);
    return own.base != MPI_IN_PLACE && !blocks_are_empty(&own) &&
           fast_path_suits(comm, form, own.count, own.type);
}

static ALWAYS_INLINE bool fast_path_suits_reduction(struct comm *comm, enum call_form form,
                                                    enum plan_goal goal, int64_t count,
                                                    const struct datatype *type,
                                                    const struct op *op)
{
    return fast_path_suits(comm, form, count, type) && count && type->size &&
           op->object.predefined && plan_is_direct(goal, comm->size, count * type->size);
}

/* Sets of ranks are bit masks. */
struct direct_round {
    struct comm *comm;
    struct envelope envelope;
    uint32_t senders;
    const char *data[FAST_PATH_RANKS]; /* by sender */
    struct peeked peeks[FAST_PATH_RANKS];
    /* For what does not go at once, or come soon. */
    bool has_request;
    struct request request;
    struct scratch *scratch;
};

_Static_assert(FAST_PATH_RANKS <= 32, "a set of ranks must fit in a mask");

#define FOR_EACH_RANK(rank, set)                                                     \
    for (uint32_t left_ = (set), rank; left_ && (rank = __builtin_ctz(left_), true); \
         left_ &= left_ - 1)

/* The slow parts of a round. */
void round_send_in_fragments(struct direct_round *round, uint32_t targets, const char *data);
bool round_watch_oversubscribed(struct direct_round *round, bool is_exchange);
void round_post_receives(struct direct_round *round, bool is_exchange);

static ALWAYS_INLINE void round_send(struct direct_round *round, uint32_t targets, const char *data)
{
    struct span span = span_of_bytes(data, round->envelope.bytes);
    while (targets &&
           send_try(comm_endpoint(round->comm, __builtin_ctz(targets)), &round->envelope, &span))
        targets &= targets - 1;
    if (targets)
        round_send_in_fragments(round, targets, data);
}

/* Removes the ranks whose messages are here from the set. Returns false if a message is behind
 * another one. */
static ALWAYS_INLINE bool round_peek(struct direct_round *round, uint32_t *missing)
{
    struct envelope expected;
    envelope_copy(&expected, &round->envelope);
    FOR_EACH_RANK(rank, *missing) {
        uint32_t bit = 1U << rank;
        expected.key.source = (int)rank;
        struct peeked *peek = &round->peeks[rank];
        enum peek_result found =
            peek_message(comm_endpoint(round->comm, (int)rank), &expected, peek);
        if (UNLIKELY(found == PEEK_OTHER))
            return false;
        if (found == PEEK_MESSAGE) {
            round->data[rank] = peek->data;
            *missing ^= bit;
        }
    }
    return true;
}

static ALWAYS_INLINE bool round_watch(struct direct_round *round, bool is_exchange)
{
    if (this_host.is_oversubscribed)
        return round_watch_oversubscribed(round, is_exchange);
    uint32_t missing = round->senders;
    for (int polls = 0; round_peek(round, &missing); polls++)
        if (!missing || !peek_pause(polls))
            return !missing;
    return false;
}

/* Waits for the sends too. Returns whether `data` is good; it lasts until round_end. */
static ALWAYS_INLINE bool round_receive(struct direct_round *round, uint32_t senders,
                                        bool is_exchange)
{
    round->senders = senders;
    peek_calls++;
    peek_serve_others();
    if (LIKELY(!(round->has_request && round->request.pending) && round_watch(round, is_exchange)))
        return true;
    round_post_receives(round, is_exchange);
    return !round->request.error;
}

static ALWAYS_INLINE int round_end(struct direct_round *round)
{
    FOR_EACH_RANK(rank, round->senders)
        peek_take(&round->peeks[rank]);
    scratch_release(&round->scratch);
    if (CHECKING)
        history_add(&round->envelope);
    disagreement_glance(&round->envelope.key);
    return round->has_request ? round->request.error : MPI_SUCCESS;
}

static ALWAYS_INLINE int round_end_sending(struct direct_round *round)
{
    if (round->has_request)
        wait_for_request(&round->request);
    return round_end(round);
}

static ALWAYS_INLINE void round_combine(struct direct_round *round,
                                        const struct reduction *reduction, char *result)
{
    int64_t bytes = round->envelope.bytes;
    int count = round->comm->size;
    int me = round->comm->rank;
    if (count == 2 && combine_suits_arrival(reduction))
        kernel_apply_on_arrival(reduction->kernel, round->data[me], round->data[!me], me == 0,
                                result, bytes);
    else
        combine_operands(
            reduction, &(struct combination){.operands = round->data,
                                             .result = result,
                                             .slots = scratch_take(&round->scratch, count * bytes),
                                             .bytes = bytes,
                                             .count = count});
}

/* An operation, whose arguments are in order. Only a barrier may have no data. */
struct fast_call {
    enum collective_kind kind;
    enum flow flow;
    bool scatters; /* `send` has a block for each rank, rather than one for all */
    const struct reduction *reduction; /* or NULL, to put each rank's block in its place */
    const void *send;
    void *receive;
    int64_t count; /* of a block */
    const struct datatype *type;
    int root;
};

static ALWAYS_INLINE int fast_path_run(struct fast_call call, struct comm *comm)
{
    int64_t bytes = call.count * call.type->size;
    const char *send = address_plus(call.send, call.type->true_lb);
    char *receive = address_plus(call.receive, call.type->true_lb);
    struct direct_round round;
    round.comm = comm;
    round.envelope.key = coll_next_key(comm, CONTEXT_COLLECTIVE);
    round.envelope.collective =
        collective_word(call.kind, call.reduction ? call.reduction->op->id : 0, call.root);
    envelope_describe(&round.envelope, call.type, bytes, this_call.site);
    round.senders = 0;
    round.has_request = false;
    round.scratch = NULL;
    comm->collective_count++;

    if (call.flow == FLOW_TO_ROOT && comm->rank != call.root) {
        round_send(&round, 1U << call.root, send);
        return round_end_sending(&round);
    }
    if (call.flow == FLOW_FROM_ROOT && comm->rank != call.root) {
        if (round_receive(&round, 1U << call.root, false))
            copy_arrived_bytes(receive, round.data[call.root], bytes);
        return round_end(&round);
    }
    uint32_t others = (uint32_t)((1ULL << comm->size) - 1) ^ 1U << comm->rank;
    if (call.scatters) {
        FOR_EACH_RANK(rank, others)
            round_send(&round, 1U << rank, send + rank * bytes);
        send += comm->rank * bytes;
    } else if (call.flow != FLOW_TO_ROOT) {
        round_send(&round, others, send);
    }
    if (call.flow == FLOW_FROM_ROOT) {
        copy_bytes(receive, send, call.scatters ? bytes : 0);
        return round_end_sending(&round);
    }
    if (call.reduction)
        round.data[comm->rank] = send;
    else
        copy_bytes(address_plus(receive, comm->rank * bytes), send, bytes);
    if (!round_receive(&round, others, call.flow == FLOW_ALL_TO_ALL))
        return round_end(&round);
    if (call.reduction)
        round_combine(&round, call.reduction, receive);
    else if (call.count)
        FOR_EACH_RANK(rank, others)
            copy_arrived_bytes(receive + rank * bytes, round.data[rank], bytes);
    return round_end(&round);
}

#endif
