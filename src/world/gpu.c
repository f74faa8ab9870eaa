/* The extensions for programs that use GPUs. */
#include "api.h"
#include "gpu/driver.h"
#include "object/comm.h"
#include "object/hosts.h"

int api_gpu_assign(struct comm *comm, int *device)
{
    return driver_choose_device(group_rank_on_host(comm->group), device);
}
