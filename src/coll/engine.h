/* What every collective algorithm is built on.
 *
 * An algorithm is a chain of steps. A step starts some sends and receives and names the next step,
 * which runs when all of them are done. Blocking, nonblocking and persistent calls drive the same
 * steps. Messages match on the call's number, and between two ranks arrive in order. */
#ifndef COLL_ENGINE_H
#define COLL_ENGINE_H

#include "base/integers.h"
#include "check/overlap.h"
#include "coll/tree.h"
#include "p2p/operation.h"
#include <limits.h>

/* A buffer with a block for each rank. */
struct blocks {
    char *base;
    struct datatype *type; /* NULL if the buffer is absent, or has `types` */
    int64_t count;         /* of each block, unless there are `counts` */
    struct integers counts, displacements;
    struct datatype *const *types; /* with these, displacements are in bytes */
};

/* Combining the operands of a team; see fold.h. */
struct fold {
    const char *mine;
    char *result, *slots; /* no slots if nothing is left to do once the operands are in */
    int64_t bytes;
    int count, me;
    const char *const *operands; /* or NULL, if the others' are in their slots */
};

struct coll;
typedef void coll_step(struct coll *coll);

struct coll {
    struct request request;
    struct object *held; /* only in a request with a handle: see coll_hold */
    coll_step *first, *next;
    coll_step *usual_first;   /* if `first` is a vote; see device.h */
    struct envelope envelope; /* for the next message, in either direction */
    int rank, size, root;
    int send_blocks, receive_blocks; /* the lengths of the two buffers' arrays */
    bool in_place;
    struct blocks send, receive;
    struct reduction reduction;
    /* Any step may be the last, since a call can be abandoned. So the engine releases `scratch`
     * when the call ends, and runs `clean_up`, if any, for whatever else the algorithm holds. */
    struct scratch *scratch;
    coll_step *clean_up;
    struct comm *inter; /* or NULL. With one, trees join only its local group: see inter.h */

    /* For the algorithms, which set these before they use them. */
    struct tree tree;
    int stride;
    int64_t offset, bytes; /* the part of the data that is in hand */
    const char *partial;
    char *result, *spare;
    struct fold fold;
    coll_step *take_result;
    struct span spread;                 /* by a broadcast */
    coll_step *inner_next, *outer_next; /* while an algorithm runs as a part of another */
};

/* Leaves both buffers absent. A call without a root passes 0. */
static ALWAYS_INLINE void coll_init(struct coll *coll, enum collective_kind kind, struct comm *comm,
                                    int root)
{
    request_init_on_stack(&coll->request, comm);
    coll->envelope.collective = collective_word(kind, 0, root);
    coll->envelope.origin = envelope_origin(this_call.site, datatype_byte);
    coll->envelope.bytes = 0;
    coll->rank = comm->rank;
    coll->size = coll->send_blocks = coll->receive_blocks = comm->size;
    coll->root = root;
    coll->in_place = false;
    coll->send.type = coll->receive.type = NULL;
    coll->send.types = coll->receive.types = NULL;
    coll->reduction.op = NULL;
    coll->scratch = NULL;
    coll->clean_up = NULL;
    coll->inter = NULL;
}

static ALWAYS_INLINE int coll_init_reduction(struct coll *coll, struct op *op,
                                             struct datatype *type)
{
    coll->envelope.collective |= collective_word(COLLECTIVE_NONE, op->id, 0);
    return reduction_init(&coll->reduction, op, type);
}

static ALWAYS_INLINE enum collective_kind coll_kind(const struct coll *coll)
{
    return collective_word_kind(coll->envelope.collective);
}

/* What the messages of the communicator's next collective match on. */
static ALWAYS_INLINE struct match_key coll_next_key(const struct comm *comm, int context)
{
    return (struct match_key){comm->context + context, comm->rank,
                              (int)(comm->collective_count & INT_MAX)};
}

/* Runs the algorithm, or makes a request of it. With no `first` step the call is empty, and takes
 * no number: working programs skip such calls on some ranks. */
int coll_launch(struct coll *coll, coll_step *first, enum call_form form, struct request **request);

/* Puts memory at `spare` that lasts for the whole call, even if the algorithm releases `scratch`.
 */
void coll_take_spare(struct coll *coll, int64_t bytes);

/* For an algorithm that gives way to another. */
void coll_release_memory(struct coll *coll);

/* Runs steps until one has to wait. The caller holds one part, so that none of them settles it. */
void coll_advance(struct request *request);

static ALWAYS_INLINE struct blocks blocks_even(const void *base, int64_t count,
                                               struct datatype *type)
{
    return (struct blocks){.base = (char *)base, .type = type, .count = count};
}

static ALWAYS_INLINE struct blocks blocks_uneven(const void *base, struct integers counts,
                                                 struct integers displacements,
                                                 struct datatype *type)
{
    return (struct blocks){(char *)base, type, .counts = counts, .displacements = displacements};
}

/* As blocks_uneven, with a type for each block. */
static inline struct blocks blocks_typed(const void *base, struct integers counts,
                                         struct integers displacements,
                                         struct datatype *const *types)
{
    return (struct blocks){(char *)base, .counts = counts, .displacements = displacements,
                           .types = types};
}

/* Assigns member by member, which a compiler does straight from registers. */
static ALWAYS_INLINE void blocks_set(struct blocks *to, struct blocks from)
{
    to->base = from.base;
    to->type = from.type;
    to->count = from.count;
    to->counts.values = from.counts.values;
    to->counts.width = from.counts.width;
    to->displacements.values = from.displacements.values;
    to->displacements.width = from.displacements.width;
    to->types = from.types;
}

/* The buffer of a rank that has just one block. */
static ALWAYS_INLINE struct span blocks_only(const struct blocks *blocks)
{
    return span_of(blocks->base, blocks->count, blocks->type);
}

/* Not for a buffer with `counts`. */
static ALWAYS_INLINE bool blocks_are_empty(const struct blocks *blocks)
{
    return !blocks->type || !blocks_only(blocks).bytes;
}

static ALWAYS_INLINE struct span blocks_at(const struct blocks *blocks, int rank)
{
    struct datatype *type = blocks->types ? blocks->types[rank] : blocks->type;
    if (!blocks->counts.values)
        return span_of(address_plus(blocks->base, rank * blocks->count * type->extent),
                       blocks->count, type);
    int64_t count = integers_at(blocks->counts, rank);
    if (!count)
        return span_of_bytes(NULL, 0);
    int64_t unit = blocks->types ? 1 : type->extent;
    return span_of(address_plus(blocks->base, integers_at(blocks->displacements, rank) * unit),
                   count, type);
}

/* These two need no displacements, which the send buffer of a reduce-scatter lacks. */
static inline int64_t blocks_bytes_of(const struct blocks *blocks, int rank)
{
    return (blocks->counts.values ? integers_at(blocks->counts, rank) : blocks->count) *
           blocks->type->size;
}

static inline int64_t blocks_bytes_before(const struct blocks *blocks, int rank)
{
    int64_t bytes = 0;
    for (int earlier = 0; earlier < rank; earlier++)
        bytes += blocks_bytes_of(blocks, earlier);
    return bytes;
}

/* The argument checks that the entry points cannot make. `name` is the buffer's. */
int blocks_check(const struct blocks *blocks, const char *name, int size);
int blocks_check_only(const struct blocks *blocks, const char *name);
/* For a buffer of any form, or an absent one, in a call that has no MPI_IN_PLACE. */
int blocks_check_any(const struct blocks *blocks, const char *name, int size);
int coll_refuse_in_place(const char *name, const struct coll *coll);

int blocks_judge_apart(const struct blocks *own, const struct blocks *all, int rank);

/* Refuses a rank's one block where it lies on the first of all blocks, or on its own among them. */
static ALWAYS_INLINE int blocks_check_apart(const struct blocks *own, const struct blocks *all,
                                            int rank)
{
    /* The common case first: blocks in rank order, and a buffer that is nowhere among them. */
    uintptr_t distance = (uintptr_t)own->base - (uintptr_t)all->base;
    if (!CHECKING || (!all->counts.values && !check_is_strict() &&
                      distance > (uintptr_t)(rank * all->count * all->type->extent)))
        return MPI_SUCCESS;
    return blocks_judge_apart(own, all, rank);
}

/* The part of a buffer of one block that is in hand. */
static ALWAYS_INLINE struct span coll_segment_of(const struct coll *coll,
                                                 const struct blocks *buffer)
{
    return span_part(blocks_only(buffer), coll->offset, coll->bytes);
}

/* The same of one of several blocks, which may end sooner. */
static ALWAYS_INLINE struct span coll_window_of(const struct coll *coll, struct span block)
{
    return span_part(block, coll->offset, max64(min64(block.bytes - coll->offset, coll->bytes), 0));
}

/* Says what the following messages are parts of, which is what sender and receiver must agree on.
 */
static ALWAYS_INLINE void coll_describe(struct coll *coll, struct span whole)
{
    envelope_describe(&coll->envelope, whole.type, whole.bytes, coll->request.site);
}

static ALWAYS_INLINE void coll_send(struct coll *coll, int rank, struct span data)
{
    struct endpoint *endpoint = comm_endpoint(coll->request.comm, rank);
    if (!send_try(endpoint, &coll->envelope, &data))
        send_start(&coll->request, endpoint, &coll->envelope, SPAN_SPILL(data), SEND_STANDARD);
}

void coll_send_to_members(struct coll *coll, const struct team *team, int first,
                          const struct span *data);

/* To all the other members. Pass at most MULTICAST_BYTES to have them share one copy. */
static ALWAYS_INLINE void coll_send_to_team(struct coll *coll, const struct team *team,
                                            struct span data)
{
    int i = team_next(team, team->me);
    while (i != team->me && send_try(comm_endpoint(coll->request.comm, team_member(team, i)),
                                     &coll->envelope, &data))
        i = team_next(team, i);
    if (i != team->me)
        coll_send_to_members(coll, TEAM_SPILL(*team), i, SPAN_SPILL(data));
}

/* The same, to consecutive ranks that are all others. */
void coll_send_to_ranks(struct coll *coll, int first, int count, struct span data);

/* To the teams that this rank leads in `tree`, which are those below `stride`. */
static ALWAYS_INLINE void coll_send_down(struct coll *coll, int stride, struct span data)
{
    /* The highest team first: it has the furthest to go. */
    while (stride > 1) {
        stride = tree_stride_below(&coll->tree, stride);
        struct team team = tree_team(&coll->tree, stride);
        coll_send_to_team(coll, &team, data);
    }
}

static ALWAYS_INLINE struct receive *coll_prepare_receive(struct coll *coll, int rank,
                                                          struct span data)
{
    struct receive *receive = receive_new(&coll->request, &data);
    envelope_copy(&receive->entry.envelope, &coll->envelope);
    receive->entry.envelope.key.source = rank;
    return receive;
}

static ALWAYS_INLINE void coll_receive(struct coll *coll, int rank, struct span data)
{
    receive_start(coll_prepare_receive(coll, rank, data));
}

/* A whole block as one message, or as none if it is empty. */
static ALWAYS_INLINE void coll_send_block(struct coll *coll, int rank, struct span block)
{
    if (block.bytes) {
        coll_describe(coll, block);
        coll_send(coll, rank, block);
    }
}

static ALWAYS_INLINE void coll_receive_block(struct coll *coll, int rank, struct span block)
{
    if (block.bytes) {
        coll_describe(coll, block);
        coll_receive(coll, rank, block);
    }
}

void coll_copy_span(struct coll *coll, const struct span *to, const struct span *from);

/* A block that a rank sends to itself, checked as any other. */
static ALWAYS_INLINE void coll_copy_block(struct coll *coll, struct span to, struct span from)
{
    coll_copy_span(coll, SPAN_SPILL(to), SPAN_SPILL(from));
}

#endif
