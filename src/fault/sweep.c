/* What is on its way to or from a dead peer ends at once. Between the living, a message that has
 * been matched is finished, and one that has not is taken back. So no buffer is in use once its
 * request has failed, and no receive succeeds with a part of its data. */
#include "fault/sweep.h"
#include "diagnosis/abandon.h"
#include "p2p/cancel.h"
#include "p2p/receive.h"

static bool is_stopped(struct send *send)
{
    return request_meets_failure(send->owner,
                                 message_needs(&send->envelope, send->endpoint->channel.peer));
}

static void end_sends_to_dead(struct link *sends)
{
    LIST_FOR_EACH(link, sends) {
        struct send *send = (struct send *)link;
        if (peer_has_died(send->endpoint->channel.peer) && is_stopped(send))
            send_finish(send);
    }
}

static void close_dead_endpoints(void)
{
    static int closed;
    if (closed == failures.count)
        return;
    cancel_forget_dead();
    end_sends_to_dead(&sends_awaiting_cts);
    end_sends_to_dead(&sends_in_bulk);
    flow_grant_all();
    for (; closed < failures.count; closed++) {
        struct endpoint *endpoint = endpoint_of(failures.peers[closed]);
        end_sends_to_dead(&endpoint->starting);
        end_sends_to_dead(&endpoint->streaming);
        control_forget(endpoint->channel.peer);
        endpoint_close(endpoint);
    }
}

static void end_unmatched_sends(void)
{
    LIST_FOR_EACH(backlogged, &endpoints_backlogged) {
        struct endpoint *endpoint = CONTAINER_OF(backlogged, struct endpoint, backlogged);
        LIST_FOR_EACH(link, &endpoint->starting) {
            struct send *send = (struct send *)link;
            if (send->stage == SEND_UNSTARTED && is_stopped(send))
                send_finish(send);
        }
    }
    LIST_FOR_EACH(link, &sends_awaiting_cts) {
        if (is_stopped((struct send *)link))
            cancel_recall((struct send *)link);
    }
}

/* Finding a communicator is slow, and neighbours in the queue tend to share one. */
void sweep_messages(void)
{
    struct comm *comm = NULL;
    uint64_t number = UINT64_MAX;
    LIST_FOR_EACH(link, &match_messages.entries) {
        struct unexpected_message *message = (struct unexpected_message *)link;
        const struct envelope *envelope = &message->entry.envelope;
        if (envelope->key.context / CONTEXT_STEP != number)
            comm = comm_of_context(envelope->key.context);
        number = envelope->key.context / CONTEXT_STEP;
        if (comm ? failure_stops(comm, message_needs(envelope, NEEDS_NO_RANK))
                 : context_is_revoked(envelope->key.context))
            receive_discard_message(message);
    }
}

void sweep(void)
{
    abandon_has_cause = true;
    close_dead_endpoints();
    end_unmatched_sends();
    receives_end_stopped();
    sweep_messages();
    request_completions++; /* a wait for any of many must look for those that are held up */
}
