/* What this rank keeps for each peer that it has talked to. */
#ifndef P2P_ENDPOINT_H
#define P2P_ENDPOINT_H

#include "base/list.h"
#include "object/failure.h"
#include "p2p/protocol.h"

struct endpoint {
    /* While there is a backlog, new sends must join it to keep their order. A peer that has died
     * seems to have one for ever, so that no send takes the fast path. */
    bool has_backlog;
    bool is_remote; /* on another host, or in another job */
    struct channel channel;
    struct link backlogged; /* in `endpoints_backlogged` */
    struct link replies;    /* frames of the protocol that found no room */
    struct link starting;   /* sends whose eager part is not all out, in order */
    struct link streaming;  /* sends that have had their CTS */

    /* Where FRAME_FRAGMENTs go: one of these, or neither between messages. */
    struct receive *arriving_receive;
    struct unexpected_message *arriving_message;
    int64_t arriving_offset, arriving_end; /* of the next, and of that message's eager part */

    /* See flow.h. As a sender: */
    unsigned window_start; /* in `channel.traffic` */
    bool awaits_credit;
    /* As a receiver: */
    bool is_denied_credit;
    struct link withheld; /* while that holds */
    unsigned unexpected, taken;
    struct link told; /* among those that have heard of congestion, or pointing to itself */

    struct control *leaving_control, *arriving_control; /* of which only a part has moved */
    uint64_t known_files; /* a bit for each that it has been told of; see code_map.h */

    /* See spin.c. */
    unsigned traffic_at_last_wait;
    bool owes_answer;
};

extern struct endpoint **endpoints; /* by peer; NULL before first contact */
extern struct link endpoints_backlogged;

void endpoints_start(void);
void endpoints_cover_dynamic_peers(void); /* after learning of some */
struct endpoint *endpoint_create(peer_id peer);

static inline struct endpoint *endpoint_of(peer_id peer)
{
    struct endpoint *endpoint = endpoints[peer];
    return LIKELY(endpoint) ? endpoint : endpoint_create(peer);
}

/* What a message to or from a peer needs; see object/failure.h. */
static inline peer_id message_needs(const struct envelope *envelope, peer_id peer)
{
    return envelope->collective ? NEEDS_ALL_RANKS : peer;
}

/* Has progress come back to an endpoint that has work left in one of its lists. */
void endpoint_add_backlog(struct endpoint *endpoint);

/* Sends a frame with a `struct reply_body`, now or as soon as there is room. */
void endpoint_reply(struct endpoint *endpoint, enum frame_kind kind, struct reply_body body);

/* Sends waiting replies while there is room. Returns whether it sent any. */
bool endpoint_flush_replies(struct endpoint *endpoint);

/* For a peer that has died, once its sends have ended. */
void endpoint_close(struct endpoint *endpoint);

/* Those bytes of a buffer, for a bulk transfer with the peer; or none, if they must go in frames.
 */
struct bulk_memory endpoint_bulk_memory(const struct endpoint *endpoint, const struct span *data,
                                        int64_t offset, int64_t end);

#endif
