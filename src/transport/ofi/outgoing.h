/* Sending to a peer on another host. */
#ifndef TRANSPORT_OFI_OUTGOING_H
#define TRANSPORT_OFI_OUTGOING_H

#include "transport/ofi/pacing.h"
#include "transport/ofi/packet.h"

/* The state of a channel, which exists from first contact in either direction. */
struct remote_peer {
    int rank;
    bool has_address, has_answered;
    bool needs_no_look_up; /* its address is here, or has been asked for */
    bool is_introduced;    /* a packet for it has this rank's address */
    bool has_written;      /* likewise, one from it has been read */
    bool has_died;
    struct destination destination;
    int64_t first_tried;

    /* When two ranks connect to each other at once, the TCP provider of libfabric 1.17 may close
     * the connection that it has just made. So the first packet goes alone, and again if it is
     * lost. */
    bool is_on_trial;
    int lost_trials;

    /* Packets that the provider has not taken yet. Frames are added to the last. */
    struct link unposted;
    struct link in_backlog;   /* while there are any, and otherwise empty */
    atomic_int unfinished;    /* packets, posted or not */
    uint32_t sequence;        /* of the next packet to be made */
    unsigned burst, in_burst; /* the latest burst that it was sent frames in, and how many */

    uint32_t expected;    /* the sequence number of the next packet from it */
    unsigned traffic;     /* frames taken from it; see frame_kind_is_traffic */
    struct pacing pacing; /* of the bulks that it sends us */
};

void outgoing_start(void);

struct remote_peer *remote_peer_of(int rank);
unsigned remote_peer_traffic(int rank);

/* With the provider's lock. The first packet to a peer starts with a record whose payload is the
 * sender's address, so that an answer needs no look-up. Returns the length of that record. */
int64_t remote_peer_read_introduction(struct remote_peer *remote, struct record *first);

/* It goes by the packets that are known to have left. */
bool outgoing_has_room(const struct remote_peer *remote, enum room room);

/* Whether a payload waits for its frame, which then needs no more room. */
bool outgoing_has_allocated(void);

bool outgoing_allocate(struct channel *channel, struct payload *payload);
void outgoing_publish(struct channel *channel, void *body, unsigned kind,
                      const struct payload *payload);

/* Takes the provider's lock, after waiting for the peer's address if the launcher still has it. */
void outgoing_lock_with_address(struct remote_peer *remote);

/* These need the provider's lock. The first is for a transfer that is not a packet, to a remote
 * peer's `destination` or from any, and returns whether the provider has taken it yet. Flushing
 * posts what has been held back or refused. */
bool outgoing_post(struct transfer *transfer);
void outgoing_flush(void);
bool outgoing_is_busy(void);

/* With the lock, and after a frame has been published. The first adds a frame with no payload, and
 * returns its packet. The second sends that packet, and next the transfer of a made-up one. */
struct packet *outgoing_end_packet(struct remote_peer *remote, const void *body, unsigned kind);
void outgoing_post_in_order(struct packet *made_up);

/* With the lock too. The provider may keep the packets that it has, but they no longer count. */
void outgoing_give_up(struct remote_peer *remote);

#endif
