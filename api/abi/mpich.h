/* Scalars, handles and the status of MPICH's ABI, and the constants that are variables there. */
#define TUTTI_MPICH_ABI 1

typedef long MPI_Aint;
typedef long MPI_Offset; /* MPICH's long long has the same representation */
typedef long MPI_Count;
typedef int MPI_Fint;

typedef struct MPI_Status {
    int MPI_internal[2];
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef struct MPI_ABI_File *MPI_File;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Message;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Session;
typedef int MPI_Win;

#pragma GCC visibility push(default)
extern int *const MPI_UNWEIGHTED, *const MPI_WEIGHTS_EMPTY;
extern struct MPI_ABI_T_pvar_handle *const MPI_T_PVAR_ALL_HANDLES;
int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *keep);
#pragma GCC visibility pop
