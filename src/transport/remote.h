/* Sending to a peer on another host: what lies behind its channel. */
#ifndef TRANSPORT_REMOTE_H
#define TRANSPORT_REMOTE_H

#include "transport/channel.h"
#include "transport/packet.h"

struct remote {
    int rank;
    struct channel *channel; /* NULL until this rank has one for it */
    bool has_address, has_answered;
    uint64_t address;
    int64_t first_tried;

    /* Packets that the provider has not taken yet. Frames are added to the last. */
    struct link unposted;
    struct link in_backlog;   /* while there are any */
    atomic_int unfinished;    /* packets, posted or not */
    uint32_t sequence;        /* of the next packet to be made */
    unsigned burst, in_burst; /* the latest burst that it was sent frames in, and how many */

    uint32_t expected; /* the sequence number of the next packet from it */
    unsigned traffic;  /* frames taken from it; see frame_kind_is_traffic */
    bool is_congested;
    bool was_told_congested;
    struct link in_told; /* while that holds */
};

void remotes_start(void);

/* Made at first contact. */
struct remote *remote_of(int rank);
const struct remote *remote_if_known(int rank); /* or NULL */

/* The remote halves of the calls in channel.h and pool.h. A frame that follows an allocation always
 * finds room. */
void remote_attach(struct channel *channel);
bool remote_has_room(const struct remote *remote);
bool remote_is_half_free(const struct remote *remote);
char *remote_allocate(struct remote *remote, int64_t bytes);
struct frame *remote_reserve(struct remote *remote);
void remote_publish(struct remote *remote);

/* For each packet from it, so that each side learns whether the other is congested. */
void remote_hear(struct remote *remote, bool is_congested);
void remotes_announce_relief(void);

/* These need the courier's lock. Flushing posts what has been held back or refused. */
void remotes_flush(void);
bool remotes_are_busy(void);

#endif
