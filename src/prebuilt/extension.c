/* Refusing an extension. */
#include "prebuilt/extension.h"
#include "base/error.h"
#include "entry/entry.h"

#ifdef TUTTI_MPICH_ABI
#define WHOSE "MPICH; mpiexec --keep-mpich runs the program on MPICH"
#else
#define WHOSE "Open MPI; its own mpirun runs the program on Open MPI"
#endif

int extension_refuse(const char *function, const void *site)
{
    this_call.site = site;
    entry_begin_in(ENTRY_ANYTIME, function);
    return entry_end(
        error_new(MPI_ERR_UNSUPPORTED_OPERATION, "Tutti lacks this extension of " WHOSE), NULL);
}
