/* Takes the place of the ofi_*.c files in a build without libfabric's headers. */
#include "transport/fabric.h"
#include "transport/provider.h"

static bool refuse(void)
{
    fabric_die("this job spans hosts, but Tutti was built without libfabric; install its headers "
               "(libfabric-dev or libfabric-devel) and build Tutti again");
}

const struct provider provider = {.load = refuse};
