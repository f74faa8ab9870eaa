/* The extensions for programs that use GPUs. */
#include "api.h"
#include "gpu/driver.h"
#include "object/comm.h"

int api_gpu_assign(struct comm *comm, int *device)
{
    int rank_on_host = 0;
    for (int rank = 0; rank < comm->rank; rank++)
        rank_on_host += peer_is_on_this_machine(comm_peer(comm, rank));
    return driver_choose_device(rank_on_host, device);
}
