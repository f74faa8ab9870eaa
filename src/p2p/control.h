/* Control messages: what ranks tell each other for diagnosis, outside matching and at any length.
 *
 * They are no part of the program's traffic. They do not count as progress, never hold up a
 * message, and leave half of a peer's queue free for messages. One comes after the frames that were
 * sent before it, but they may overtake each other.
 *
 * Those of fault/ are traffic all the same, since they end waits. */
#ifndef P2P_CONTROL_H
#define P2P_CONTROL_H

#include "base/list.h"
#include "check/proof.h"
#include "transport/transport.h"

/* One replaces an unread one of its kind between the same two ranks, so a rank that is slow to read
 * collects few. But the proof's pile up a little first, and CONTROL_ABANDON, CONTROL_ANSWER and
 * those of fault/ always do. */
enum control_kind {
    CONTROL_ABANDON = PROOF_MESSAGES, /* the kinds before it are those of enum proof_message */
    CONTROL_EXPECTING,
    CONTROL_FINISHED,
    CONTROL_QUERY,
    CONTROL_ANSWER,
    CONTROL_STARVING, /* these two hold the rank that starves */
    CONTROL_MAY_NEED,
    CONTROL_ASK_SILENCE, /* these two hold the number of the asker's lull */
    CONTROL_SILENT,
    CONTROL_REVOKE, /* the first of fault/'s; it holds a context id */
    CONTROL_AGREEMENT,
    CONTROL_ABORT /* it holds the code */
};

struct control {
    struct link link;
    peer_id peer;
    int kind;
    uint32_t bytes, moved;
    _Alignas(8) char data[];
};

/* They stay here, oldest first, until they are dropped. */
extern struct link control_arrived, control_faults_arrived;

/* A hook that judges each one from another host, once it is whole. fault/ judges its own. */
extern bool (*control_is_sound)(const struct control *control);

void control_send(peer_id to, int kind, const void *data, size_t bytes);
void control_drop(struct control *control);
void control_handle_frame(const struct arrival *arrival);

/* Sends what has found no room so far. Returns whether any of fault/'s are left. */
bool control_flush(void);

/* Drops all that is on its way to or from a peer. */
void control_forget(peer_id peer);

#endif
