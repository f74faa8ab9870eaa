/* Splitting a communicator, in one allgather. Every rank offers a context id with its colour and
 * key, and each new communicator takes that of its rank 0. */
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include <string.h>

enum { NO_COLOR = -1, FEW_RANKS = 16 };

struct offer {
    int32_t color, key;
    uint64_t context;
};

/* Sorts as the new ranks do: by key, and then by old rank, which is its low half. */
typedef uint64_t place;

static place place_of(int key, int rank)
{
    return (uint64_t)((int64_t)key - INT32_MIN) << 32 | (uint32_t)rank;
}

static int compare_places(const void *a, const void *b)
{
    place left = *(const place *)a, right = *(const place *)b;
    return (left > right) - (left < right);
}

static void sort_places(place *places, int count)
{
    if (count > FEW_RANKS) {
        qsort(places, count, sizeof *places, compare_places);
        return;
    }
    for (int i = 1; i < count; i++) {
        place moving = places[i];
        int to = i;
        for (; to > 0 && places[to - 1] > moving; to--)
            places[to] = places[to - 1];
        places[to] = moving;
    }
}

/* `places` and `members` are working space for every rank of `comm`. */
static struct comm *join_color(struct comm *comm, const struct offer *offers, place *places,
                               peer_id *members)
{
    int size = 0;
    for (int rank = 0; rank < comm->size; rank++)
        if (offers[rank].color == offers[comm->rank].color)
            places[size++] = place_of(offers[rank].key, rank);
    sort_places(places, size);
    for (int i = 0; i < size; i++)
        members[i] = group_peer(comm->group, (int)(uint32_t)places[i]);
    struct group *group = group_new(members, size);
    struct comm *child = construct_child(comm, group, offers[(uint32_t)places[0]].context);
    object_release(&group->object);
    return child;
}

int construct_split(enum collective_kind kind, struct comm *comm, int color, int key,
                    struct comm **newcomm)
{
    struct offer mine = {color == MPI_UNDEFINED ? NO_COLOR : color, key, comm_new_context()};
    struct offer *offers =
        memory_allocate(comm->size * (sizeof mine + sizeof(place) + sizeof(peer_id)));
    place *places = (place *)(offers + comm->size);
    peer_id *members = (peer_id *)(places + comm->size);
    int code = coll_allgather_bytes(kind, &mine, offers, sizeof mine, comm);
    *newcomm = code || mine.color == NO_COLOR ? NULL : join_color(comm, offers, places, members);
    free(offers);
    return code;
}

int api_comm_split(struct comm *comm, int color, int key, struct comm **newcomm)
{
    return construct_split(COLLECTIVE_Comm_split, comm, color, key, newcomm);
}

static int first_rank_on_this_machine(const struct comm *comm)
{
    int rank = 0;
    while (!peer_is_on_this_machine(group_peer(comm->group, rank)))
        rank++;
    return rank;
}

/* Shared memory is the one resource that we know of. Any other gives the null communicator. */
static int color_of_type(const struct comm *comm, int split_type, const struct info *info,
                         int *color)
{
    bool guided =
        split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    const char *resource = guided ? info_get(info, "mpi_hw_resource_type") : NULL;
    if (split_type == MPI_COMM_TYPE_SHARED ||
        (resource && strcmp(resource, "mpi_shared_memory") == 0))
        *color = first_rank_on_this_machine(comm);
    else if (!guided && split_type != MPI_COMM_TYPE_HW_UNGUIDED && split_type != MPI_UNDEFINED)
        return error_new(MPI_ERR_ARG,
                         "split_type=%d is no MPI_COMM_TYPE_ constant, nor MPI_UNDEFINED",
                         split_type);
    return MPI_SUCCESS;
}

int api_comm_split_type(struct comm *comm, int split_type, int key, struct info *info,
                        struct comm **newcomm)
{
    int color = MPI_UNDEFINED;
    TRY(color_of_type(comm, split_type, info, &color));
    TRY(construct_split(COLLECTIVE_Comm_split_type, comm, color, key, newcomm));
    if (*newcomm)
        comm_take_hints(*newcomm, info);
    return MPI_SUCCESS;
}
