/* The constants that are variables or functions in MPICH's ABI. */
#include "mpich/sentinels.h"

static int unweighted, weights_empty, all_handles;

int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
struct MPI_ABI_T_pvar_handle *const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&all_handles;

MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

struct sentinels sentinels;

void tutti_use_sentinels(const struct sentinels *addresses)
{
    sentinels = *addresses;
    MPI_F_STATUS_IGNORE = sentinels.status_ignore.legacy;
    MPI_F_STATUSES_IGNORE = sentinels.statuses_ignore.legacy;
    MPI_F08_STATUS_IGNORE = sentinels.status_ignore.modern;
    MPI_F08_STATUSES_IGNORE = sentinels.statuses_ignore.modern;
}

int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *keep)
{
    (void)comm, (void)keyval, (void)state;
    *(void **)copy = value;
    *keep = true;
    return MPI_SUCCESS;
}
