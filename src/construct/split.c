/* Splitting a communicator, in one allgather. Every rank offers a context id with its colour and
 * key, and each new communicator takes that of its rank 0. */
#include "api.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/construct.h"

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
