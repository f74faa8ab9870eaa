/* Clearing each RTS, granting all credit, and ending the posted receives. */
#include "p2p/pass/pretend.h"
#include "p2p/operation.h"

static bool is_pretended(const struct endpoint *endpoint)
{
    return endpoint->channel.transport->pretend_arrival;
}

bool pretend_peers_answer(void)
{
    static struct receive nowhere;
    bool worked = false;
    LIST_FOR_EACH(link, &sends_awaiting_cts) {
        struct send *send = (struct send *)link;
        if (is_pretended(send->endpoint)) {
            send_handle_cts(&(struct reply_body){.send = send, .receive = &nowhere});
            worked = true;
        }
    }
    LIST_FOR_EACH(link, &endpoints_backlogged) {
        struct endpoint *endpoint = CONTAINER_OF(link, struct endpoint, backlogged);
        if (is_pretended(endpoint))
            flow_handle_credit(endpoint, &(struct reply_body){.frames = 0});
    }
    LIST_FOR_EACH(link, &match_receives.entries) {
        struct receive *receive = (struct receive *)link;
        int source = receive->entry.envelope.key.source;
        struct endpoint *sender =
            source == MATCH_ANY ? NULL : comm_endpoint(receive->owner->comm, source);
        if (sender && is_pretended(sender)) {
            sender->channel.transport->pretend_arrival(&sender->channel, receive->data.bytes);
            receive_end_untouched(receive);
            worked = true;
        }
    }
    return worked;
}
