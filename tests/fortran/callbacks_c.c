/* The C half of callbacks.F90. */
#include <mpi.h>
#include <stddef.h>

static void *attribute(const MPI_Fint *comm, const int *keyval)
{
    void *value = NULL;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &found);
    return value;
}

MPI_Aint c_read_wide_(const MPI_Fint *comm, const int *keyval)
{
    return *(MPI_Aint *)attribute(comm, keyval);
}

int c_read_narrow_(const MPI_Fint *comm, const int *keyval)
{
    return *(int *)attribute(comm, keyval);
}

void c_store_(const MPI_Fint *comm, const int *keyval, const MPI_Aint *value, MPI_Aint *address)
{
    static MPI_Aint stored;
    stored = *value;
    *address = (MPI_Aint)&stored;
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *keyval, &stored);
}

static int keep_if_positive(MPI_Comm comm, int keyval, void *state, void *value, void *copy,
                            int *keep)
{
    (void)comm, (void)keyval, (void)state;
    *(void **)copy = value;
    *keep = *(MPI_Aint *)value > 0;
    return MPI_SUCCESS;
}

void c_make_keyval_(int *keyval)
{
    MPI_Comm_create_keyval(keep_if_positive, MPI_COMM_NULL_DELETE_FN, keyval, NULL);
}

int c_knows_ignore_(const void *status, const void *statuses)
{
#ifdef WITH_F08
    return status == MPI_F08_STATUS_IGNORE && statuses == MPI_F08_STATUSES_IGNORE;
#else
    return status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE;
#endif
}
