/* The cancel request and its reply. A message carries nothing for their sake: both ends count
 * frames anyway, and the count at its first frame names it. */
#include "p2p/cancel.h"
#include "api.h"
#include "net/dynamic_peer.h"
#include "p2p/receive.h"
#include "progress/dependency.h"

struct cancellation {
    struct dependency dependency; /* on no rank, since any call of the receiver's answers */
    struct link link;             /* in `unanswered` */
    peer_id peer;
    struct request *request;
    struct send *unmatched; /* or NULL; it lasts for as long as the message is unmatched */
};

static struct link unanswered = LIST_INITIALIZER(unanswered);

static void ask(struct request *request, struct departure departure, struct send *unmatched)
{
    peer_id peer = departure.endpoint->channel.peer;
    if (peer_has_died(peer))
        return;
    struct cancellation *cancellation = memory_allocate(sizeof *cancellation);
    *cancellation = (struct cancellation){
        {.noun = "a cancel reply from", .site = this_call.site}, .peer = peer, request, unmatched};
    list_append(&unanswered, &cancellation->link);
    dependency_add(&cancellation->dependency);
    request->pending++;
    endpoint_reply(
        departure.endpoint, FRAME_CANCEL_REQUEST,
        (struct reply_body){.cancellation = cancellation, .first_frame = departure.first_frame});
}

void cancel_send(struct request *request, struct send *send)
{
    struct departure departure = request->departure;
    request->departure.endpoint = NULL;
    if (!request->active)
        return;
    if (send && send->stage == SEND_UNSTARTED) {
        request->cancelled = true;
        send_finish(send);
    } else if (!departure.endpoint || (send && send->stage == SEND_STREAMING)) {
        return;
    } else if (send && send->stage == SEND_AWAITING_CTS) {
        ask(request, departure, send);
    } else if (!peer_is_dynamic(departure.endpoint->channel.peer)) {
        ask(request, departure, NULL); /* another job may have ended, and would never answer */
    }
}

void cancel_recall(struct send *send)
{
    if (!send->is_being_recalled)
        ask(send->owner, (struct departure){send->endpoint, send->first_frame}, send);
    send->is_being_recalled = true;
}

static void end(struct cancellation *cancellation)
{
    list_remove(&cancellation->link);
    dependency_remove(&cancellation->dependency);
    request_finish_part(cancellation->request);
    free(cancellation);
}

void cancel_forget_dead(void)
{
    LIST_FOR_EACH(link, &unanswered) {
        struct cancellation *cancellation = CONTAINER_OF(link, struct cancellation, link);
        if (peer_has_died(cancellation->peer))
            end(cancellation);
    }
}

static enum cancel_result take_back(peer_id sender, unsigned first_frame)
{
    struct unexpected_message *message = match_find_departed(sender, first_frame);
    if (!message)
        return CANCEL_TOO_LATE;
    /* The request may overtake the rest of the eager part. */
    if (endpoint_of(sender)->arriving_message == message)
        return CANCEL_TOO_EARLY;
    receive_drop_message(message);
    return CANCEL_DONE;
}

void cancel_handle_request(const struct arrival *arrival)
{
    struct reply_body reply = *(const struct reply_body *)arrival->body;
    reply.result = take_back(arrival->peer, reply.first_frame);
    endpoint_reply(endpoint_of(arrival->peer), FRAME_CANCEL_REPLY, reply);
}

void cancel_handle_reply(const struct arrival *arrival)
{
    const struct reply_body *reply = arrival->body;
    if (reply->result == CANCEL_TOO_EARLY) {
        endpoint_reply(endpoint_of(arrival->peer), FRAME_CANCEL_REQUEST, *reply);
        return;
    }
    struct cancellation *cancellation = reply->cancellation;
    if (reply->result == CANCEL_DONE) {
        cancellation->request->cancelled = !cancellation->request->error;
        if (cancellation->unmatched)
            send_finish(cancellation->unmatched);
    }
    end(cancellation);
}

static int cancel(struct request *request)
{
    if (request->type && request->type->cancel)
        return request->type->cancel(request);
    if (request->type && request->type->advance)
        return request_refuse(request, "not a send or a receive");
    if (request->receive) /* a probe may have reported its message, and left that queued */
        wait_make_pass();
    /* Of an exchange, only the receive: one flag could not tell the program which half is undone.
     */
    if (request->receive)
        receive_cancel(request->receive);
    else if (!request->is_exchange)
        cancel_send(request, request->send);
    wait_notify();
    return MPI_SUCCESS;
}

int api_cancel(MPI_Request *request)
{
    return cancel(handle_find(HANDLE_REQUEST, HANDLE_BITS(*request)));
}
