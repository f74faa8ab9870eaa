/* The frames that carry a message.
 *
 * A tiny message is one FRAME_INLINE. Any other starts with a FRAME_FIRST, which has its first
 * fragment, and FRAME_FRAGMENTs follow with the rest of its eager part. No other message starts in
 * between.
 *
 * A message that is large or synchronous, or whose receiver is congested, is a rendezvous, and its
 * FRAME_FIRST is a request to send (RTS). Once a receive has matched it, a FRAME_CTS clears it to
 * send, and FRAME_DATAs bring what is left. The CTS may instead grant a bulk transfer, and
 * further ones then follow if that goes in pieces. Between GPUs, see device.h. */
#ifndef P2P_PROTOCOL_H
#define P2P_PROTOCOL_H

#include "check/envelope.h"
#include "p2p/device.h"
#include "transport/transport.h"

enum frame_kind {
    FRAME_CONTROL = FRAME_FIRST_UNCOUNTED, /* see control.h */
    FRAME_FILE,                            /* see code_map.h */
    FRAME_INLINE = FRAME_FIRST_TRAFFIC,
    FRAME_FIRST,
    FRAME_FRAGMENT,
    FRAME_CTS,
    FRAME_DATA,
    FRAME_IPC_HANDLE,
    FRAME_CANCEL_REQUEST, /* asks the receiver to forget a message, if it is still unmatched */
    FRAME_CANCEL_REPLY,
    FRAME_CREDIT_REQUEST, /* see flow.h */
    FRAME_CREDIT,
    FRAME_CONGESTION,
    FRAME_FAULT_CONTROL, /* a FRAME_CONTROL that is traffic */
    FRAME_KINDS
};

enum {
    INLINE_BYTES = FRAME_BODY_BYTES - sizeof(struct envelope),
    /* The most that send_start_many writes once for all receivers. */
    MULTICAST_BYTES = LONGEST_EAGER_BYTES
};

/* In the `origin` of a message that is not inline: it is of a ready send, under strict checking. */
enum { ORIGIN_IS_READY = 1 };

/* The low byte of the envelope's `origin` is the length. */
struct inline_body {
    struct envelope envelope;
    char data[INLINE_BYTES];
};

static inline int64_t inline_length(const struct envelope *envelope)
{
    return (uint8_t)envelope->origin;
}

static inline int64_t inline_body_bytes(const void *body)
{
    return (int64_t)sizeof(struct envelope) + inline_length(body);
}

struct rts {
    struct send *send; /* only the sender follows it; NULL if there is no rendezvous */
    struct claim claim;
    bool allows_bulk;
    bool allows_pieces; /* the sender will answer each CTS, even if its program computes */
};

struct first_body {
    struct envelope envelope;
    int64_t length;
    uint32_t fragment_bytes;
    uint32_t eager_bytes : 31, is_rendezvous : 1;
    struct rts rts; /* in the second cache line, so written only for a rendezvous */
};

/* FRAME_FRAGMENT and FRAME_DATA */
struct fragment_body {
    struct receive *receive; /* in FRAME_DATA; only the receiver follows it */
    int64_t offset, bytes;
};

struct ipc_handle_body {
    struct receive *receive; /* only the receiver follows it */
    struct ipc_handle handle;
};

enum cancel_result { CANCEL_DONE, CANCEL_TOO_LATE, CANCEL_TOO_EARLY };

struct reply_body {
    union {
        struct { /* FRAME_CTS */
            struct send *send;
            struct receive *receive; /* NULL if the receiver has all the data already */
            struct bulk_grant grant;
            struct ipc_wish ipc_wish;
        };
        struct {                               /* FRAME_CANCEL_REQUEST and FRAME_CANCEL_REPLY */
            struct cancellation *cancellation; /* only the sender follows it */
            uint32_t first_frame;              /* see struct departure */
            enum cancel_result result;
        };
        unsigned frames;  /* FRAME_CREDIT: so many more, or 0 for the answer that was asked for */
        int is_congested; /* FRAME_CONGESTION */
    };
};

_Static_assert(sizeof(struct first_body) <= FRAME_BODY_BYTES, "an RTS must fit in a frame");
_Static_assert(sizeof(struct ipc_handle_body) <= FRAME_BODY_BYTES, "and so must an IPC handle");

#endif
