/* One agreement settles both who has died and the new context id. */
#include "construct/shrink.h"
#include "base/error.h"
#include "construct/construct.h"
#include "fault/agreement.h"
#include "fault/sweep.h"

/* The living among the whole communicator's ranks from `first` up to `end`. */
static struct group *survivors_of(const struct comm *whole, const struct ballot *decision,
                                  int first, int end)
{
    const struct ballot_death *next = decision->deaths, *last = next + decision->death_count;
    peer_id *members = memory_array(end - first + 1, sizeof *members);
    int size = 0;
    for (int rank = first; rank < end; rank++) {
        while (next < last && next->rank < rank)
            next++;
        if (next == last || next->rank != rank)
            members[size++] = comm_peer(whole, rank);
    }
    struct group *group = group_new(members, size);
    free(members);
    group_join_session(group, whole->group->session);
    return group;
}

static int settle(struct comm *comm, const struct ballot *decision, void *argument)
{
    struct comm *shrunken = argument;
    const struct comm *whole = comm_whole(comm);
    struct group *first = survivors_of(whole, decision, 0, whole->second_group);
    struct group *second = survivors_of(whole, decision, whole->second_group, whole->size);
    struct group *local = whole->rank < whole->second_group ? first : second;
    struct group *remote = whole == comm || local == first ? second : first;
    int code = MPI_SUCCESS;
    if (remote->size)
        comm_settle(shrunken, local, remote, decision->new_context);
    else
        code =
            error_new(MPIX_ERR_PROC_FAILED, "all of %s's remote group has died", comm_name(comm));
    object_release(&first->object);
    object_release(&second->object);
    object_release(&shrunken->object);
    if (failures.epoch)
        sweep_messages();
    return code;
}

int construct_shrunken(struct comm *comm, struct comm **newcomm, struct request **request)
{
    struct ballot own = {.new_context = comm_new_context(), .purposes = BALLOT_FOR_SHRINK};
    /* It has the dead until it is settled, so it needs an id under which no message comes. */
    struct comm *shrunken = *newcomm =
        construct_sides(comm, comm->group, comm->peers, comm_new_context());
    object_retain(&shrunken->object); /* for `settle` */
    int code = agreement_run(comm, &own, settle, shrunken, request);
    if (code)
        object_release(&shrunken->object);
    return code;
}
