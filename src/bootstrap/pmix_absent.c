/* Takes the place of pmix.c in a build without libpmix's headers. */
#include "base/error.h"
#include "bootstrap/launcher.h"

const struct launcher *pmix_start(void)
{
    error_die("this program's launcher speaks PMIx, but Tutti was built without libpmix's headers; "
              "start it with Tutti's mpiexec, or with srun --mpi=pmi2");
}
