/* The sending side of the protocol. */
#ifndef P2P_SEND_H
#define P2P_SEND_H

#include "observe/observe.h"
#include "p2p/flow.h"
#include "progress/request.h"

/* A send that did not go out at once. */
struct send {
    struct link link; /* in one of its endpoint's lists, or in one of the two below */
    /* A send drains if all that is left of it is a zero-copy fragment. */
    enum { SEND_UNSTARTED, SEND_EAGER, SEND_AWAITING_CTS, SEND_STREAMING, SEND_DRAINING } stage;
    bool is_rendezvous;
    bool is_in_zero_copy;     /* the transport still reads the data */
    bool is_being_recalled;   /* see cancel_recall */
    bool is_on_gpu, uses_ipc; /* see device.h */
    unsigned first_frame;     /* see struct departure */
    struct request *owner;
    struct endpoint *endpoint;
    struct envelope envelope;
    struct span data; /* holds a reference to its type */
    int64_t fragment_bytes;
    /* The bytes from `sent` to `claimed` are ours to send next. */
    int64_t sent, claimed;
    struct claim claim;
    struct bulk *bulk;           /* or NULL */
    struct multicast *multicast; /* or NULL */
    struct receive *receive;
};

/* The rendezvous that wait for a receive; and those whose data is on its way outside frames. */
extern struct link sends_awaiting_cts, sends_in_bulk;

extern int64_t sends_unfinished;
extern uint64_t send_staged_bytes; /* ever */

/* For a message that starts with the endpoint's next frame. */
static inline struct departure send_next_departure(struct endpoint *endpoint)
{
    return (struct departure){endpoint, endpoint->channel.traffic};
}

static ALWAYS_INLINE bool send_inline(struct endpoint *endpoint, const struct envelope *envelope,
                                      const struct span *data, unsigned flags)
{
    struct inline_body *body = channel_reserve(&endpoint->channel);
    if (UNLIKELY(!body))
        return false;
    span_read(data, 0, data->bytes, body->data);
    envelope_copy(&body->envelope, envelope);
    body->envelope.origin = envelope->origin | data->bytes;
    channel_publish(&endpoint->channel, body, FRAME_INLINE | flags);
    return true;
}

/* Sends a tiny message within this host, if that can be done at once. */
static ALWAYS_INLINE bool send_try(struct endpoint *endpoint, const struct envelope *envelope,
                                   const struct span *data)
{
    /* Looking at the credit only where the channel looks for room costs most messages nothing. */
    if (data->bytes > INLINE_BYTES || UNLIKELY(endpoint->has_backlog | endpoint->is_remote) ||
        (UNLIKELY(!channel_has_known_room(&endpoint->channel)) && flow_is_due(endpoint)) ||
        !send_inline(endpoint, envelope, data, 0))
        return false;
    observe_message(endpoint->channel.peer, data->bytes, envelope->collective);
    return true;
}

/* Sends what it can now. Anything left becomes a part of `owner`. */
void send_start(struct request *owner, struct endpoint *endpoint, const struct envelope *envelope,
                const struct span *data, enum send_mode mode);

/* As a collective's send_start to each, but data is written to shared memory once for all of them.
 */
enum { SEND_MANY_LIMIT = 64 };
void send_start_many(struct request *owner, struct endpoint *const *targets, int count,
                     const struct envelope *envelope, const struct span *data);

/* Works on an endpoint's backlog. Returns whether anything went out. */
bool send_backlog(struct endpoint *endpoint);

void send_handle_cts(const struct reply_body *reply);

/* Also for a send that no receive can take: it has not started, or its RTS has been cancelled. */
void send_finish(struct send *send);

#endif
