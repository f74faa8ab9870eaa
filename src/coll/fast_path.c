/* What a direct round does when a message does not go at once, or come soon. */
#include "coll/fast_path.h"
#include "progress/home_cpu.h"

bool fast_path_is_abandoned(struct comm *comm)
{
    struct match_key next = coll_next_key(comm, CONTEXT_COLLECTIVE);
    return abandon_find(&next) || failure_stops(comm, NEEDS_ALL_RANKS);
}

static struct request *request_of(struct direct_round *round)
{
    if (!round->has_request)
        request_init_on_stack(&round->request, round->comm);
    round->has_request = true;
    return &round->request;
}

void round_send_in_fragments(struct direct_round *round, uint32_t targets, const char *data)
{
    struct span span = span_of_bytes(data, round->envelope.bytes);
    if (!(targets & (targets - 1))) {
        send_start(request_of(round), comm_endpoint(round->comm, __builtin_ctz(targets)),
                   &round->envelope, &span, SEND_STANDARD);
        return;
    }
    struct endpoint *endpoints[FAST_PATH_RANKS];
    int count = 0;
    FOR_EACH_RANK(rank, targets)
        endpoints[count++] = comm_endpoint(round->comm, (int)rank);
    send_start_many(request_of(round), endpoints, count, &round->envelope, &span);
}

static bool are_on_other_cores(const struct comm *comm, uint32_t ranks)
{
    FOR_EACH_RANK(rank, ranks)
        if (home_cpu_is_shared_with(comm_peer(comm, (int)rank)))
            return false;
    return true;
}

/* As the wait loop does: the last of a core's ranks to reach an exchange spins, and others yield.
 */
bool round_watch_oversubscribed(struct direct_round *round, bool is_exchange)
{
    uint32_t missing = round->senders;
    for (int turn = 0; round_peek(round, &missing); turn++) {
        if (missing && is_exchange && are_on_other_cores(round->comm, missing))
            for (int64_t end = linux_now() + TURN_TIME; missing && linux_now() < end;)
                if (!round_peek(round, &missing))
                    return false;
        if (!missing)
            return true;
        if (turn == WATCH_TURNS || !wait_take_turn())
            return false;
        if (lock_is_shared) /* another thread may have moved what we saw */
            missing = round->senders;
    }
    return false;
}

void round_post_receives(struct direct_round *round, bool is_exchange)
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
