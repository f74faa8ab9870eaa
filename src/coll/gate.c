/* All ranks report to rank 0, which then lets them go. */
#include "coll/gate.h"
#include "p2p/abandon.h"
#include "p2p/wait.h"

static void exchange_nothing(struct coll *coll, bool sends)
{
    struct span nothing = span_of_bytes(NULL, 0);
    if (abandon_stops(&coll->request, &coll->envelope.key))
        return;
    for (int rank = coll->rank ? 0 : 1; rank < (coll->rank ? 1 : coll->size); rank++) {
        if (sends)
            coll_send(coll, rank, nothing);
        else
            coll_receive(coll, rank, nothing);
    }
    wait_for_request(&coll->request);
}

void coll_pass_gate(struct coll *coll)
{
    /* Ranks of an intercommunicator that pass MPI_PROC_NULL could not describe the call. */
    if (coll->request.comm->second_group)
        return;
    coll_describe(coll, span_of_bytes(NULL, 0));
    exchange_nothing(coll, coll->rank != 0);
    exchange_nothing(coll, coll->rank == 0);
}
