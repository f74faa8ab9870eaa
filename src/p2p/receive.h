/* The receiving side of the protocol. */
#ifndef P2P_RECEIVE_H
#define P2P_RECEIVE_H

#include "op/op.h"
#include "p2p/endpoint.h"
#include "p2p/match.h"
#include "progress/request.h"

struct receive {
    /* Its envelope is what it expects; see envelopes_plainly_agree. Once it has cleared a
     * rendezvous that it could pull, the link is in `receives_pullable`. */
    struct match_entry entry;
    struct request *owner;
    struct span data; /* holds a reference to its type */
    /* With a kernel, what arrives is combined with `operand` on its way into `data`, which is
     * dense. */
    op_kernel *kernel;
    const char *operand;
    bool operand_is_left;

    bool is_matched, is_pullable;
    int64_t length, arrived;            /* of the message */
    const struct pull_operations *pull; /* while it is pullable */
    struct claim claim;
    struct link under_way; /* in `receives_under_way` */
    struct endpoint *sender;
    struct send *send; /* of a rendezvous; only the sender follows it */
    /* When `arrived` last changed other than by pulling, as far as we have looked. */
    int64_t arrived_when_seen, seen_at;
};

extern struct free_list receive_recycler;
extern int64_t unexpected_bytes;         /* held for messages that are not inline */
extern uint64_t receive_announced_bytes; /* by every FRAME_FIRST handled */
extern struct link receives_under_way;   /* matched, with data yet to come */

/* Makes a receive that is a part of `owner`. The caller fills in its envelope and then starts it.
 */
static ALWAYS_INLINE struct receive *receive_new(struct request *owner, const struct span *data)
{
    struct receive *receive = free_list_take(&receive_recycler);
    receive->owner = owner;
    receive->data.base = data->base;
    receive->data.type = data->type;
    receive->data.offset = data->offset;
    receive->data.bytes = data->bytes;
    receive->kernel = NULL;
    receive->is_matched = receive->is_pullable = false;
    object_retain(&data->type->object);
    owner->pending++;
    owner->receive = receive;
    return receive;
}

/* Takes a message that is in no queue, and frees it. */
void receive_take(struct receive *receive, struct unexpected_message *message);

/* Ends a receive that is in no queue, if a death or a revocation stops it. */
bool receive_meets_failure(struct receive *receive);

static inline void receive_start(struct receive *receive)
{
    struct match_entry *message = match_find_message(&receive->entry.envelope.key);
    if (message) {
        match_remove(&match_messages, message);
        receive_take(receive, (struct unexpected_message *)message);
    } else if (LIKELY(!failures.epoch) || !receive_meets_failure(receive)) {
        match_append(&match_receives, &receive->entry);
    }
}

/* NULL unless all the bytes that its envelope speaks of are here, and its sender needs no answer.
 */
const char *receive_whole_data(struct unexpected_message *message);

void receive_cancel(struct receive *receive);

/* Forgets a waiting message, whose eager part has all come. */
void receive_drop_message(struct unexpected_message *message);

/* Receives a waiting message into nothing, which also lets a sender that waits go on. */
void receive_discard_message(struct unexpected_message *message);

/* Ends the receives, posted or under way, that a death or a revocation stops. */
void receives_end_stopped(void);

/* Ends a receive that is not posted with a whole message, which the caller then drops. */
void receive_end_with(struct receive *receive, const struct envelope *envelope, const char *data,
                      int64_t length);

/* Ends a posted receive as though its message had come, and leaves its buffer as it is. */
void receive_end_untouched(struct receive *receive);

/* Returns whether a posted receive has taken the message. If none has, it must be kept. */
bool receive_match_inline(const struct inline_body *body);
void receive_keep_inline(const struct arrival *arrival);

void receive_handle_first(const struct arrival *arrival);
char *receive_place_payload(const struct arrival *arrival); /* see transport_place_payload */
void receive_handle_fragment(const struct arrival *arrival);
void receive_handle_data(const struct arrival *arrival);
void receive_handle_ipc_handle(const struct ipc_handle_body *body);

/* For a frame of traffic from another host: whether its lengths are those that are due. */
bool receive_finds_sound(const struct arrival *arrival);

/* A hook for a message that does not plainly agree with its receive, which is a part of `owner`. */
extern void (*receive_on_mismatch)(struct request *owner, const struct envelope *sent,
                                   const struct envelope *expected,
                                   const struct datatype *receive_type);

/* Pulls a fragment of a message whose sender has sent nothing for so long. Returns whether it did.
 */
extern struct link receives_pullable;
bool receives_pull(int64_t patience);

#endif
