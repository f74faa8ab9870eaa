/* All that the layers above know of a transport: channels that carry frames to a peer in order, and
 * a table of operations and traits behind each.
 *
 * A frame has a kind, a short body and perhaps a payload. The sender reserves one, fills it in and
 * publishes it. The receiver polls, and takes it as an arrival. Rings in shared memory are the one
 * special case: storing to one is inline here, and rings.h reads them in place. */
#ifndef TRANSPORT_TRANSPORT_H
#define TRANSPORT_TRANSPORT_H

#include "transport/shm/queue.h"
#include <poll.h>

enum {
    FRAME_OF_TRANSPORT, /* never becomes an arrival */
    /* Frames of the program's traffic are counted at both ends, so that the deadlock proof can tell
     * that none is in flight, and so that a sender can name a message that it wants back. */
    FRAME_FIRST_UNCOUNTED,
    FRAME_FIRST_TRAFFIC = 4,
    /* A flag beside the kind: the frame may wait to travel with the next one, since nobody needs it
     * before a later frame or poll. */
    FRAME_MORE_FOLLOWS = 0x100
};

static inline bool frame_kind_is_traffic(uint8_t kind)
{
    return kind >= FRAME_FIRST_TRAFFIC;
}

enum {
    SMALL_FRAGMENT_BYTES = 8 * 1024, /* every transport carries this much in one payload */
    EAGER_BYTES = 64 * 1024,         /* many working programs rely on this much being buffered */
    LONGEST_EAGER_BYTES = 256 * 1024
};

struct transport_traits {
    int64_t eager_limit;       /* from EAGER_BYTES to LONGEST_EAGER_BYTES */
    int64_t largest_fragment;  /* that a payload can hold */
    int64_t rts_payload_limit; /* the most data that is worth sending with an RTS */
    /* Whether a lone send may follow its first fragment with a zero-copy one, which then fills its
     * wait for the CTS. */
    bool has_zero_copy;
    int64_t (*best_fragment)(int64_t message_bytes);
    int fan_in;        /* how many peers may send to one rank at once, each at full speed */
    bool reaches_gpus; /* in bulk transfers; peers need not agree on that */
    double latency, message_cost, byte_cost; /* in nanoseconds */
};

struct channel {
    struct queue_writer writer; /* in shared memory; elsewhere all zeros */
    unsigned traffic;           /* frames sent; see frame_kind_is_traffic */
    int peer;
    const atomic_bool *is_congested; /* the peer holds too much unexpected data to take more */
    struct reader *reader;           /* of the ring on which the peer writes to us, or NULL */
    const struct transport *transport;
    const struct transport_traits *traits;
    void *state;                    /* the transport's own */
    atomic_bool was_said_congested; /* where `is_congested` leads, unless memory is shared */
};

/* Room for data that is too long for a frame's body. */
struct payload {
    char *data;
    int64_t bytes;
    uint64_t generation; /* the transport's own, as the next two are; 0 in an empty payload */
    uint32_t token;
    int chunk;
    /* Hints, which the caller sets. */
    const char *source; /* of the message, or NULL */
    bool is_for_many;   /* other channels are to share it */
    bool is_lone;       /* the next one is not likely to follow at once */
    bool starts_many;   /* it is the first of a message's several */
    bool more_follows;  /* its frame will have FRAME_MORE_FOLLOWS */
};

/* A frame that has come. What it points to lasts until the next one is taken. */
struct arrival {
    int peer;
    uint8_t kind;
    unsigned number; /* the frames of traffic that came from the peer before it */
    const void *body;
    const char *payload;
    int64_t payload_bytes; /* not known in a ring, whose writer is trusted */
};

/* Bulk transfers move the data of a matched message straight from one program's buffer into the
 * other's. The receiver posts its buffer and grants it to the sender, whole or piece by piece. */
struct bulk;

/* Contiguous memory, which may be on a GPU only if the traits say so. */
struct bulk_memory {
    char *data;
    int64_t bytes;
    bool is_on_gpu;
    int device; /* as CUDA numbers them */
};

struct bulk_grant {
    uint64_t first_tag;
    int64_t bytes; /* that follow those of the earlier grants; 0 if there is no grant */
    int64_t fragment_bytes;
};

/* Passes a grant on to the sender. */
typedef void bulk_granter(void *argument, struct bulk_grant grant);

/* Called from a poll once all the bytes have moved. The bulk is gone by then. */
typedef void bulk_handler(void *argument, int64_t bytes);

struct bulk_operations {
    /* Returns NULL if the memory cannot be used. The data must then go in frames. */
    struct bulk *(*prepare)(const struct channel *, struct bulk_memory, bulk_handler *handler,
                            void *argument);
    void (*discard)(struct bulk *);
    bool (*send)(struct bulk *, struct bulk_grant); /* false if the grant makes no sense */
    /* Fails if the memory cannot be used, or too many receives are posted. Otherwise it makes the
     * first grant. Polls may make more, but only if `allows_pieces`. */
    bool (*receive)(const struct channel *, struct bulk_memory, bool allows_pieces,
                    bulk_granter *granter, bulk_handler *handler, void *argument);
};

/* Pulling shares out a long message between its sender, which pushes fragments, and its receiver,
 * which reads them from the sender's memory while the sender is busy elsewhere.
 *
 * Each takes the next fragment by advancing one shared counter. The receiver reads first and claims
 * afterwards, so a sender that finds everything claimed is done. A counter never goes back, so a
 * late claim cannot hit a later message. */
struct claim {
    uint64_t address; /* of the message in the sender; 0 if it cannot be pulled */
    uint64_t origin;  /* the counter's value for the message's first byte */
    uint32_t sender, counter;
};

struct pull_operations {
    /* For the sender. Opening leaves `address` 0 if no counter is free. */
    void (*open)(struct claim *, const void *data, int64_t first_unsent);
    void (*close)(const struct claim *);
    /* The first byte that neither side has claimed; the message's length or more at the end. */
    int64_t (*position)(const struct claim *);
    bool (*take)(const struct claim *, int64_t from, int64_t to); /* unless the other side has */
    /* For the receiver. What it reads is good only if `take` then succeeds. */
    bool (*read)(const struct claim *, int64_t from, int64_t to, void *into);
};

/* RDMA lets a peer's adapter read and write memory that its owner has exposed. */
struct exposure;

/* What peers need to reach an exposure. */
struct rdma_key {
    uint64_t address; /* of its start, as the adapter counts */
    uint64_t keys[2]; /* for each adapter that the owner uses */
};

enum { RDMA_COPIED_BYTES = 4096 }; /* a put of up to this much leaves its buffer free at once */

struct rdma_access {
    bool is_put;
    void *data;
    int64_t bytes;
    const struct rdma_key *key; /* which lasts as long as the access */
    int64_t offset;
    /* Called from a poll, once the data is in the memory that it was meant for. */
    void (*handler)(void *argument);
    void *argument;
};

struct rdma_operations {
    bool (*is_available)(void); /* once the transport has started */
    /* Returns NULL if the memory cannot be used. An origin needs an exposure too, if only an empty
     * one. */
    struct exposure *(*expose)(void *data, int64_t bytes, struct rdma_key *);
    void (*conceal)(struct exposure *);
    bool (*has_room)(void); /* for one more access */
    /* It needs room, and fails if the local memory cannot be used. */
    bool (*start)(const struct channel *, const struct rdma_access *);
};

enum room { ROOM_FOR_ONE, ROOM_HALF_FREE };

struct transport {
    const struct transport_traits *traits;
    bool (*reaches)(int peer);
    void (*connect)(struct channel *); /* may change any field */

    /* On a queue that others write to as well, one of them may still take the room first. */
    bool (*has_room)(struct channel *, enum room);
    /* Fails if the channel holds its share of the buffers. The frame must be reserved next. */
    bool (*allocate)(struct channel *, struct payload *);
    /* Returns the body to fill in, or NULL if there is no room. */
    void *(*reserve)(struct channel *);
    void (*publish)(struct channel *, void *body, unsigned kind, const struct payload *or_null);

    /* Any of the rest may be NULL. */

    /* For the transports that reach this job's ranks. These two are collective over the job. */
    void (*start)(bool is_for_session);
    void (*finish)(void);
    bool (*resume)(void); /* undoes `finish`, and returns whether it could */

    /* For a frame that directly follows another, and needs no room of its own. Its payload is the
     * caller's memory, up to LONGEST_EAGER_BYTES, which is in use until the handler is called. */
    void (*publish_zero_copy)(struct channel *, const void *body, size_t body_bytes, unsigned kind,
                              struct bulk_memory, bulk_handler *handler, void *argument);

    /* Whether a payload that another channel has just been sent can go to this one too. */
    bool (*can_share)(struct channel *, const struct payload *);
    void (*want_room)(struct channel *); /* has the peer wake us when it next makes some */
    unsigned (*traffic_from)(int rank);

    /* For a peer that has died. The first is asked until all that the peer has published is read.
     * The second then takes back what was on its way there. */
    bool (*has_drained)(struct channel *);
    void (*lose)(struct channel *);

    /* For a transport that is polled; see transport_set_polled. */
    bool (*poll)(void); /* returns whether it has done work that no arrival will show */
    bool (*receive)(struct arrival *);
    /* Lists the descriptors to sleep on, and returns how many. It may shorten the sleep, even to
     * nothing. */
    int (*prepare_sleep)(struct pollfd *watched, int64_t *nanoseconds);
    void (*reject)(int peer); /* ends the job, for a frame that makes no sense */

    const struct bulk_operations *bulk;
    const struct pull_operations *pull;
    const struct rdma_operations *rdma;

    /* Only where the peers are pretended, and so never send: counts a message as received. */
    void (*pretend_arrival)(struct channel *, int64_t bytes);
};

/* The first that reaches a peer carries its frames. NULL ends the table. */
enum { TRANSPORT_LIMIT = 8, DESCRIPTORS_PER_TRANSPORT = 8 };
extern const struct transport *const transports[];

/* A hook for a zero-copy frame, once all before it have been taken. It returns where the payload
 * belongs, or NULL. The frame arrives when that is there, or in memory of the transport's. */
extern char *(*transport_place_payload)(const struct arrival *without_payload);

void transports_start(bool is_for_session);
void transports_finish(void);
bool transports_resume(void);

/* What cost models read, once the transports have started. All ranks of all jobs have the same
 * costs within a host and between jobs. Those of the network are the same within one job. */
extern const struct transport_traits *host_traits, *network_traits, *between_jobs_traits;

/* Those of the transport between this job's hosts, if they are available; or else NULL. */
const struct rdma_operations *transport_rdma(void);

/* Whether the network is so fast that waking a sleeper would cost many messages' time. */
extern bool network_wants_polling;

/* Whether the job's hosts are likely to have GPUs. All of its ranks agree on that. */
extern bool network_joins_gpus;

/* A bit for each place in the table whose transport must be polled. */
extern atomic_uint transports_polled;
void transport_set_polled(const struct transport *transport, bool is_polled);

static inline unsigned transports_to_poll(void)
{
    return atomic_load_explicit(&transports_polled, memory_order_relaxed);
}

#define FOR_EACH_POLLED(index)                         \
    for (unsigned left_ = transports_to_poll(), index; \
         left_ && (index = __builtin_ctz(left_), true); left_ &= left_ - 1)

/* A sleep is announced first, then the caller looks for work once more, and then it sleeps or not.
 * An arrival ends it, and so does transport_wake, which any thread may call. */
void transport_announce_sleep(void);
void transport_sleep(int64_t nanoseconds);
void transport_end_sleep(void);
bool transport_sleep_is_announced(void);
void transport_wake(void);

/* Shows this rank's own congestion to the ranks that share its memory. Others must be told. */
void transport_set_congested(bool is_congested);

/* The frames of traffic that have been taken from a rank of this job. */
unsigned transport_traffic_from(int rank);

/* Within this host, ever: the writers woken for room, and the frames sent without a ring. */
extern uint64_t transport_wake_ups, transport_inbox_frames;

COLD _Noreturn void transport_reject(int peer);

void channel_init(struct channel *channel, int peer);

/* Whether the next frame needs no call to the transport. */
static inline bool channel_has_known_room(const struct channel *channel)
{
    return channel->writer.on_ring && channel->writer.position != channel->writer.limit;
}

static inline bool channel_has_room(struct channel *channel)
{
    return LIKELY(channel_has_known_room(channel)) ||
           channel->transport->has_room(channel, ROOM_FOR_ONE);
}

static inline void channel_want_room(struct channel *channel)
{
    if (channel->transport->want_room)
        channel->transport->want_room(channel);
}

static inline void *channel_reserve(struct channel *channel)
{
    if (LIKELY(channel_has_known_room(channel)))
        return ring_next_frame(&channel->writer)->body;
    return channel->transport->reserve(channel);
}

static inline void channel_publish(struct channel *channel, void *body, unsigned kind)
{
    channel->traffic += frame_kind_is_traffic(kind);
    if (LIKELY(channel->writer.on_ring))
        queue_publish(&channel->writer, frame_of_body(body), kind, NO_PAYLOAD);
    else
        channel->transport->publish(channel, body, kind, NULL);
}

static inline bool channel_allocate(struct channel *channel, int64_t bytes, struct payload *payload)
{
    payload->bytes = bytes;
    return channel->transport->allocate(channel, payload);
}

static inline bool channel_can_share(struct channel *channel, const struct payload *payload)
{
    return channel->transport->can_share && channel->transport->can_share(channel, payload);
}

static inline void channel_publish_with(struct channel *channel, void *body, unsigned kind,
                                        const struct payload *payload)
{
    channel->traffic += frame_kind_is_traffic(kind);
    channel->transport->publish(channel, body, kind, payload);
}

static inline void channel_publish_zero_copy(struct channel *channel, const void *body,
                                             size_t body_bytes, unsigned kind,
                                             struct bulk_memory payload, bulk_handler *handler,
                                             void *argument)
{
    channel->traffic += frame_kind_is_traffic(kind);
    channel->transport->publish_zero_copy(channel, body, body_bytes, kind, payload, handler,
                                          argument);
}

static inline bool channel_is_congested(const struct channel *channel)
{
    /* Relaxed: either protocol is right at any time. */
    return atomic_load_explicit(channel->is_congested, memory_order_relaxed);
}

#endif
