/* What only Open MPI's ABI has. */
#include "test.h"

/* Programs compare a code with a class, and still get its message. */
static void test_codes_are_classes(void)
{
    char message[MPI_MAX_ERROR_STRING];
    int code = MPI_Send(NULL, 0, MPI_INT, 77, 0, MPI_COMM_WORLD);
    CHECK_EQ(code, MPI_ERR_RANK);
    MPI_Error_string(code, message, &(int){0});
    CHECK_MSG(strstr(message, "dest=77"), "%s", message);
}

static void test_handles_are_addresses_in_c_and_numbers_in_fortran(void)
{
    CHECK((void *)MPI_COMM_WORLD == ompi_mpi_comm_world && (void *)MPI_INT == ompi_mpi_int);
    CHECK_EQ(MPI_Comm_c2f(MPI_COMM_WORLD), 0);
    CHECK(MPI_Comm_f2c(1) == MPI_COMM_SELF && MPI_Type_f2c(39) == MPI_INT);
    CHECK(MPI_Request_f2c(0) == MPI_REQUEST_NULL);
}

/* Such a handle is never dereferenced. */
static void test_wrong_addresses_are_refused(void)
{
    int size;
    CHECK_CLASS(MPI_Comm_size(NULL, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)&size, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)(ompi_mpi_comm_world + 8), &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)MPI_INT, &size), MPI_ERR_COMM);
}

static void test_its_own_kinds_of_split(void)
{
    MPI_Comm host;
    CHECK_OK(MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &host));
    CHECK(host != MPI_COMM_NULL);
    MPI_Comm_free(&host);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    test_codes_are_classes();
    test_handles_are_addresses_in_c_and_numbers_in_fortran();
    test_wrong_addresses_are_refused();
    test_its_own_kinds_of_split();
    CHECK_OK(MPIX_Comm_revoke(MPI_COMM_WORLD));
    CHECK_CLASS(MPI_Barrier(MPI_COMM_WORLD), 77); /* its MPI_ERR_REVOKED */
    return MPI_Finalize();
}
