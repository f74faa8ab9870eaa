/* A yield costs a turn for every other rank of the core. Spinning pays where all that a rank awaits
 * is about to come from other cores. */
#include "p2p/pass/spin.h"
#include "base/integers.h"
#include "p2p/receive.h"
#include "p2p/send.h"
#include "progress/home_cpu.h"

enum {
    FEW_STRAGGLERS = 8,
    NETWORK_TIME = 12 * MICROSECOND /* one message over TCP, with some to spare */
};

/* Two ranks that answer each other can so keep their cores until they are done. Where messages flow
 * one way, a turn gathers more of them. */
static int64_t time_for_answer(struct endpoint *peer, bool is_first)
{
    if (is_first) {
        peer->owes_answer = peer->channel.traffic != peer->traffic_at_last_wait;
        peer->traffic_at_last_wait = peer->channel.traffic;
    }
    return peer->owes_answer && !peer->is_remote && home_cpu_runs_beside(peer->channel.peer)
               ? TURN_TIME
               : 0;
}

/* In a collective the other ranks of this core wait for the same senders, so a yield would run
 * ranks that have nothing to do. */
static int64_t time_for_receive(const struct receive *receive, bool is_first)
{
    const struct envelope *expected = &receive->entry.envelope;
    if (!receive->owner->comm || expected->key.source == MATCH_ANY)
        return 0;
    peer_id sender = comm_peer(receive->owner->comm, expected->key.source);
    if (!expected->collective)
        return endpoints[sender] ? time_for_answer(endpoints[sender], is_first) : 0;
    if (!is_first)
        return 0;
    if (!peer_is_on_this_machine(sender))
        return NETWORK_TIME;
    return receive->owner->is_exchange && !home_cpu_is_shared_with(sender) ? TURN_TIME : 0;
}

static bool has_one(const struct link *list)
{
    return !list_is_empty(list) && list->next == list->previous;
}

/* With no receive posted, a rank may be in the middle of a lone message. */
static int64_t time_for_transfer(bool is_first)
{
    if (has_one(&sends_awaiting_cts))
        return time_for_answer(((struct send *)sends_awaiting_cts.next)->endpoint, is_first);
    if (has_one(&receives_under_way))
        return time_for_answer(
            CONTAINER_OF(receives_under_way.next, struct receive, under_way)->sender, is_first);
    return 0;
}

int64_t spin_time(bool is_first)
{
    if (!match_receives.length)
        return time_for_transfer(is_first);
    if (match_receives.length > FEW_STRAGGLERS)
        return 0;
    int64_t longest = 0;
    LIST_FOR_EACH(link, &match_receives.entries) {
        int64_t time = time_for_receive((struct receive *)link, is_first);
        if (!time)
            return 0;
        longest = max64(longest, time);
    }
    return longest;
}
