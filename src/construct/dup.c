/* Duplicating a communicator, and freeing one. No rank leaves a constructor before all have entered
 * it: the standard does not promise that, but programs rely on it. So each rank proposes a context
 * id, and all take the greatest. */
#include "api.h"
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include "p2p/buffered.h"

static struct group *group_prefix(struct group *group, int size)
{
    if (size < group->size)
        return group->members ? group_new(group->members, size)
                              : group_new_range(group->first, group->step, size);
    object_retain(&group->object);
    return group;
}

static struct comm *prefix_of(struct comm *comm, int size, uint64_t context)
{
    if (comm->rank >= size)
        return NULL;
    struct group *group = group_prefix(comm->group, size);
    struct comm *prefix = construct_child(comm, group, context);
    object_release(&group->object);
    return prefix;
}

/* `values` has room for two more than `count`, which each become the greatest of all ranks'. */
static int maximize_and_agree(enum collective_kind kind, struct comm *comm, uint64_t *values,
                              int count, struct shared_arguments arguments)
{
    uint64_t *greatest = &values[count];
    greatest[0] = arguments.value;
    greatest[1] = arguments.value ? ~arguments.value : 0;
    TRY(coll_max(kind, values, count + 2, comm, NULL));
    if (!greatest[0] || greatest[0] == ~greatest[1])
        return MPI_SUCCESS;
    return error_new(MPI_ERR_ARG, "ranks disagree on %s, which must be the same on all",
                     arguments.names);
}

int construct_agree(enum collective_kind kind, struct comm *comm, struct shared_arguments arguments)
{
    return maximize_and_agree(kind, comm, (uint64_t[2]){0}, 0, arguments);
}

int construct_prefix(enum collective_kind kind, struct comm *comm, int size, struct comm **newcomm)
{
    uint64_t context = comm_new_context();
    TRY(coll_bcast_bytes(kind, &context, sizeof context, 0, comm));
    *newcomm = prefix_of(comm, size, context);
    return MPI_SUCCESS;
}

int construct_prefix_synchronizing(enum collective_kind kind, struct comm *comm, int size,
                                   struct shared_arguments arguments, struct comm **newcomm)
{
    uint64_t context[3] = {comm_new_context()};
    TRY(maximize_and_agree(kind, comm, context, 1, arguments));
    *newcomm = prefix_of(comm, size, *context);
    return MPI_SUCCESS;
}

static int inherit(struct comm *copy, struct comm *comm, const struct info *info)
{
    if (comm->topology)
        copy->topology = memory_copy_of(comm->topology, comm->topology->bytes);
    comm_take_hints(copy, info);
    return attributes_copy(&comm->attributes, &comm->object, &copy->attributes);
}

static int abandon_on_error(struct comm *copy, int code)
{
    if (code) {
        attributes_abandon(&copy->attributes, &copy->object);
        object_release(&copy->object);
    }
    return code;
}

static int share_context(struct comm *copy, struct comm *comm, struct request **request)
{
    return coll_max(COLLECTIVE_Comm_dup, &copy->context, 1, comm_whole(comm), request);
}

/* The exchange comes first, so that a callback that fails on one rank leaves no other waiting. */
int api_comm_dup_with_info(struct comm *comm, struct info *info, struct comm **newcomm)
{
    struct comm *copy = *newcomm =
        construct_sides(comm, comm->group, comm->peers, comm_new_context());
    int code = share_context(copy, comm, NULL);
    return abandon_on_error(copy, code ? code : inherit(copy, comm, info));
}

/* The exchange comes last, because it cannot be taken back. */
int api_comm_idup_with_info(struct comm *comm, struct info *info, struct comm **newcomm,
                            struct request **request)
{
    struct comm *copy = *newcomm =
        construct_sides(comm, comm->group, comm->peers, comm_new_context());
    int code = inherit(copy, comm, info);
    TRY(abandon_on_error(copy, code ? code : share_context(copy, comm, request)));
    coll_hold(*request, &copy->object);
    return MPI_SUCCESS;
}

/* The object itself lasts until the requests that use it are done. */
int api_comm_free(struct comm *comm)
{
    if (comm->object.predefined)
        return error_new(MPI_ERR_COMM, "comm=%s cannot be freed",
                         comm == &comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    TRY(attributes_clear(&comm->attributes, &comm->object));
    return comm->buffer ? buffered_release(&comm->buffer) : MPI_SUCCESS;
}
