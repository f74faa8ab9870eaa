/* The life of a communicator object, its error handler, and the questions that it answers alone. */
#include "object/comm.h"
#include "api.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "base/info.h"
#include "base/linux.h"
#include "base/memory.h"
#include "bootstrap/job.h"

enum { WORLD_CONTEXT = 0, SELF_CONTEXT = CONTEXT_STEP, SPARE_WORLD_CONTEXT = 2 * CONTEXT_STEP };

struct comm comm_world, comm_self;

/* Each process counts from a random base. Two counts that both reach a billion overlap with a
 * chance of one in a billion. */
static uint64_t last_context;

static AT_LOAD void register_predefined(void)
{
    object_init_predefined(&comm_world.object, HANDLE_COMM, HANDLE_BITS(MPI_COMM_WORLD));
    object_init_predefined(&comm_self.object, HANDLE_COMM, HANDLE_BITS(MPI_COMM_SELF));
}

static void fill_in(struct comm *comm, struct group *group, struct group *peers, uint64_t context,
                    struct errhandler *errhandler)
{
    comm->rank = group->rank;
    comm->size = group->size;
    comm->group = group;
    comm->peer_count = peers->size;
    comm->peers = peers;
    object_retain(&comm->group->object);
    object_retain(&comm->peers->object);
    comm->context = context;
    errhandler_attach(&comm->object, errhandler);
}

static void start_predefined(struct comm *comm, const char *name, struct group *group,
                             uint64_t context)
{
    fill_in(comm, group, group, context, &errhandler_fatal);
    object_release(&group->object);
    comm->name = memory_copy_of_string(name);
}

void comm_start_world(void)
{
    error_rank = job.rank;
    linux_random(&last_context, sizeof last_context);
    last_context -= last_context % CONTEXT_STEP;
    start_predefined(&comm_world, "MPI_COMM_WORLD", group_new_range(0, 1, job.size), WORLD_CONTEXT);
    start_predefined(&comm_self, "MPI_COMM_SELF", group_new_range(job.rank, 1, 1), SELF_CONTEXT);
}

uint64_t comm_new_context(void)
{
    return last_context += CONTEXT_STEP;
}

static void destroy(struct object *object)
{
    struct comm *comm = (struct comm *)object;
    if (comm->whole) { /* a request may have it yet */
        comm->whole->owner = NULL;
        object_release(&comm->whole->object);
    }
    object_release(&comm->group->object);
    object_release(&comm->peers->object);
    if (comm->hints)
        object_release(&comm->hints->object);
    if (comm->stream)
        object_release(comm->stream);
    free(comm->topology);
    free(comm->name);
    free(comm);
}

struct comm *comm_new(struct group *group, uint64_t context, struct errhandler *errhandler)
{
    return comm_new_inter(group, group, context, errhandler);
}

struct comm *comm_new_inter(struct group *group, struct group *remote, uint64_t context,
                            struct errhandler *errhandler)
{
    struct comm *comm = memory_allocate(sizeof *comm);
    *comm = (struct comm){.site = this_call.site};
    object_init(&comm->object, HANDLE_COMM, destroy);
    fill_in(comm, group, remote, context, errhandler);
    return comm;
}

void comm_settle(struct comm *comm, struct group *group, struct group *remote, uint64_t context)
{
    struct group *old_group = comm->group, *old_peers = comm->peers;
    fill_in(comm, group, remote, context, comm->object.errhandler);
    comm->faults = (struct comm_faults){0};
    object_release(&old_group->object);
    object_release(&old_peers->object);
}

struct comm *comm_new_spare_world(void)
{
    return comm_new(comm_world.group, SPARE_WORLD_CONTEXT, comm_world.object.errhandler);
}

struct comm *comm_whole(struct comm *comm)
{
    if (!comm_is_inter(comm))
        return comm;
    if (!comm->whole) {
        bool is_first = group_comes_before(comm->group, comm->peers);
        struct group *first = is_first ? comm->group : comm->peers;
        struct group *both = group_union(first, is_first ? comm->peers : comm->group);
        comm->whole = comm_new(both, comm->context, comm->object.errhandler);
        object_release(&both->object);
        comm->whole->second_group = first->size;
        comm->whole->site = comm->site;
        comm->whole->owner = &comm->object;
    }
    return comm->whole;
}

struct comm *comm_of_context(uint64_t context)
{
    for (uint32_t i = 0; i < handle_tables[HANDLE_COMM].used; i++) {
        struct comm *comm = (struct comm *)handle_tables[HANDLE_COMM].slots[i].object;
        if (comm && comm->context == context - context % CONTEXT_STEP)
            return comm_whole(comm);
    }
    return NULL;
}

const char *comm_name(const struct comm *comm)
{
    return comm->name && *comm->name ? comm->name : "an unnamed communicator";
}

int api_comm_rank(struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int api_comm_size(struct comm *comm, int *size)
{
    *size = comm->size;
    return MPI_SUCCESS;
}

int api_comm_group(struct comm *comm, struct group **group)
{
    *group = comm->group;
    object_retain(&comm->group->object);
    return MPI_SUCCESS;
}

int api_comm_remote_size(struct comm *comm, int *size)
{
    *size = comm->peer_count;
    return MPI_SUCCESS;
}

int api_comm_remote_group(struct comm *comm, struct group **group)
{
    *group = comm->peers;
    object_retain(&comm->peers->object);
    return MPI_SUCCESS;
}

int api_comm_compare(struct comm *comm1, struct comm *comm2, int *result)
{
    int local = group_compare(comm1->group, comm2->group);
    int remote = group_compare(comm1->peers, comm2->peers);
    *result = local == MPI_IDENT || remote == MPI_UNEQUAL ? remote : local;
    if (*result == MPI_IDENT && comm1 != comm2)
        *result = MPI_CONGRUENT;
    return MPI_SUCCESS;
}

int api_comm_test_inter(struct comm *comm, int *flag)
{
    *flag = comm_is_inter(comm);
    return MPI_SUCCESS;
}

int api_comm_set_name(struct comm *comm, const char *comm_name)
{
    object_set_name(&comm->name, comm_name);
    return MPI_SUCCESS;
}

int api_comm_get_name(struct comm *comm, char *comm_name, int *resultlen)
{
    object_get_name(comm ? comm->name : "MPI_COMM_NULL", comm_name, resultlen);
    return MPI_SUCCESS;
}

int api_comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                               struct errhandler **errhandler)
{
    *errhandler = errhandler_new(HANDLE_COMM, (void (*)(void))comm_errhandler_fn);
    return MPI_SUCCESS;
}

int api_comm_set_errhandler(struct comm *comm, struct errhandler *errhandler)
{
    TRY(errhandler_set(&comm->object, errhandler));
    if (comm->whole) /* for the requests that outlast an intercommunicator */
        errhandler_attach(&comm->whole->object, errhandler);
    return MPI_SUCCESS;
}

int api_comm_get_errhandler(struct comm *comm, struct errhandler **errhandler)
{
    return errhandler_get(&comm->object, errhandler);
}

int api_comm_call_errhandler(struct comm *comm, int errorcode)
{
    return errhandler_call(&comm->object, errorcode);
}
