/* Communicator objects. Making one from another takes collectives; that is in construct/. */
#ifndef OBJECT_COMM_H
#define OBJECT_COMM_H

#include "base/attribute.h"
#include "object/group.h"
#include <mpi.h>

/* A communicator's context id is a multiple of CONTEXT_STEP. Its kinds of traffic add these. */
enum {
    CONTEXT_POINT_TO_POINT = 0,
    CONTEXT_COLLECTIVE = 1,
    CONTEXT_PERSISTENT = 2,  /* persistent collectives, which are numbered when they are made */
    CONTEXT_CONSTRUCTOR = 3, /* tagged constructors that only some of the ranks call */
    CONTEXT_BRIDGE = 4,      /* between the leaders of a new intercommunicator */
    CONTEXT_PARTITIONED = 5, /* pairing partitioned sends with their receives */
    CONTEXT_STEP = 8
};

/* How every kind of topology starts. It holds no pointers, so a copy of its bytes duplicates it.
 * Its last bytes are the ranks that this one receives from, and then those that it sends to. */
struct topology {
    size_t bytes;
    int kind; /* such as MPI_CART */
    int indegree, outdegree;
};

static inline int *topology_destinations(const struct topology *topology)
{
    return (int *)((char *)topology + topology->bytes) - topology->outdegree;
}

static inline int *topology_sources(const struct topology *topology)
{
    return topology_destinations(topology) - topology->indegree;
}

/* See object/failure.h. */
struct comm_faults {
    unsigned epoch;
    int reviewed;           /* of all deaths */
    int dead, acknowledged; /* of its members, in both groups; the first to die are acknowledged */
    peer_id latest;         /* to die */
    bool is_revoked;
    uint32_t agreement_count; /* as `collective_count`, but it holds after a failure too */
};

struct comm {
    struct object object;
    int rank, size;
    int peer_count;      /* the size of `peers` */
    struct group *peers; /* the group that ranks in calls refer to */
    uint64_t context;
    uint32_t collective_count; /* the collective calls so far, which numbers their messages */
    struct group *group;
    struct attributes attributes;
    struct info *hints;         /* or NULL */
    struct topology *topology;  /* one block from malloc, or NULL */
    struct send_buffer *buffer; /* attached for buffered sends, or NULL */
    char *name;                 /* or NULL */
    const void *site;           /* of the call that made it; NULL if it is predefined */
    struct object *owner;       /* the window, file or intercommunicator whose traffic it has */
    struct object *stream;      /* see stream/stream.h; holds a reference, or is NULL */
    struct comm *whole;         /* of an intercommunicator: see comm_whole */
    int second_group;           /* in such a `whole`: the rank at which its second group starts */
    struct comm_faults faults;
};

extern struct comm comm_world, comm_self;

/* Fills in MPI_COMM_WORLD and MPI_COMM_SELF, once the bootstrap has said who we are. */
void comm_start_world(void);

/* A context id that no other communicator of any process has. */
uint64_t comm_new_context(void);

/* Returns a communicator with one reference. It takes its own on the group and the handler. */
struct comm *comm_new(struct group *group, uint64_t context, struct errhandler *errhandler);

struct comm *comm_new_inter(struct group *group, struct group *remote, uint64_t context,
                            struct errhandler *errhandler);

/* Gives a communicator that has not been used yet its true groups and context id. */
void comm_settle(struct comm *comm, struct group *group, struct group *remote, uint64_t context);

/* A communicator of all ranks that nothing can revoke, with one reference. */
struct comm *comm_new_spare_world(void);

/* An intercommunicator's collectives run on a hidden communicator of both its groups, in an order
 * that both know, with the same context id. Returns that, or any other communicator as it is. */
struct comm *comm_whole(struct comm *comm);

/* The communicator that has this context id, at any offset; or NULL. It is slow. */
struct comm *comm_of_context(uint64_t context);

/* Keeps those of the hints that mean something for a communicator. `info` may be NULL. */
void comm_take_hints(struct comm *comm, const struct info *info);

/* For messages: its name, or else a short description. */
const char *comm_name(const struct comm *comm);

/* The object whose error handler hears of errors in its traffic. */
static inline struct object *comm_error_target(const struct comm *comm)
{
    return comm->owner ? comm->owner : (struct object *)&comm->object;
}

static inline peer_id comm_peer(const struct comm *comm, int rank)
{
    return group_peer(comm->peers, rank);
}

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->peers != comm->group;
}

static inline int comm_indegree(const struct comm *comm)
{
    return comm->topology ? comm->topology->indegree : 0;
}

static inline int comm_outdegree(const struct comm *comm)
{
    return comm->topology ? comm->topology->outdegree : 0;
}

#endif
