/* Telling other ranks of a revocation. */
#include "fault/revoke.h"
#include "api.h"
#include "fault/sweep.h"
#include "progress/wait.h"
#include <string.h>

enum { FEW_RANKS = 32 }; /* the rank that revokes tells so many itself */

struct revocation {
    struct link link;
    uint64_t context;
};

static struct link untold = LIST_INITIALIZER(untold);

static void tell_others(const struct comm *whole, bool tells_all)
{
    for (int64_t ahead = 1, step = 1; ahead < whole->size; ahead++) {
        peer_id peer = comm_peer(whole, (int)((whole->rank + ahead) % whole->size));
        if (peer_has_died(peer))
            continue;
        control_send(peer, CONTROL_REVOKE, &whole->context, sizeof whole->context);
        while (!tells_all && step <= ahead)
            step *= 2;
        ahead = tells_all ? ahead : step - 1;
    }
}

bool revoke_take_control(const struct control *control)
{
    struct revocation heard = {0};
    if (control->bytes != sizeof heard.context)
        return false;
    memcpy(&heard.context, control->data, sizeof heard.context);
    if (failure_add_revocation(heard.context))
        list_append(&untold, memory_copy_of(&heard, sizeof heard));
    return true;
}

void revoke_pass_on(void)
{
    LIST_FOR_EACH(link, &untold) {
        const struct comm *whole = comm_of_context(((struct revocation *)link)->context);
        if (whole) {
            tell_others(whole, false);
            list_remove(link);
            free(link);
        }
    }
}

int api_comm_revoke(struct comm *comm)
{
    const struct comm *whole = comm_whole(comm);
    if (failure_add_revocation(comm->context)) {
        tell_others(whole, whole->size <= FEW_RANKS);
        sweep();
        wait_notify();
    }
    return MPI_SUCCESS;
}
