/* Freeing a communicator once nothing on it depends on any of its processes. */
#include "api.h"
#include "coll/coll.h"
#include "p2p/receive.h"
#include "p2p/unfinished.h"
#include "progress/wait.h"

struct search {
    const struct comm *comm;
    bool has_found;
};

/* The program can no longer wait for a request that it has freed, so this call does. */
static void look_at(const struct unfinished *operation, struct request *owner, void *argument)
{
    struct search *search = argument;
    search->has_found |=
        operation->comm == search->comm && owner && (operation->is_send || owner->kept_alive);
}

static bool is_quiet(void *comm)
{
    struct search search = {comm, false};
    unfinished_visit(look_at, &search);
    return !search.has_found && list_is_empty(&receives_under_way) &&
           list_is_empty(&endpoints_backlogged);
}

int api_comm_disconnect(struct comm *comm)
{
    if (!comm->object.predefined) {
        unfinished_await_freed(comm);
        wait_until(is_quiet, comm);
        TRY(coll_barrier(COLLECTIVE_Comm_disconnect, comm_whole(comm)));
    }
    return api_comm_free(comm);
}
