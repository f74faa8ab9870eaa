/* The MPI_Abi_ calls, the handles that failed calls leave, and a null datatype.
 * ranks: alone
 */
#include "test.h"

static void check_value(MPI_Info info, const char *key, const char *expected)
{
    char value[16] = "";
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK_STR(value, expected);
}

static void test_properties(void)
{
    int major, minor, is_set;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
    MPI_Info info;
    MPI_Abi_get_info(&info);
    check_value(info, "mpi_count_size", "8");
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    check_value(info, "mpi_double_precision_size", "8");
    check_value(info, "mpi_integer8_supported", "true");
    MPI_Info_free(&info);
    int16_t yes[2] = {-1, -1}, no[2] = {-1, -1};
    MPI_Abi_get_fortran_booleans(sizeof *yes, yes, no, &is_set);
    CHECK(is_set && yes[0] == 1 && no[0] == 0 && yes[1] == -1 && no[1] == -1);
}

static void test_failures(void)
{
    int yes = -1, no = 0;
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(sizeof yes, &yes, &no), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_set_fortran_info(MPI_INFO_ENV), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(3, &yes, &no, &no), MPI_ERR_ARG);

    MPI_Comm comm = MPI_COMM_WORLD;
    CHECK_CLASS(MPI_Comm_split(MPI_COMM_WORLD, -9, 0, &comm), MPI_ERR_ARG);
    CHECK(comm == MPI_COMM_NULL);
    CHECK_OK(MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD));
    CHECK_CLASS(MPI_Bcast(&no, 1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD), MPI_ERR_TYPE);
    MPI_Datatype type = MPI_INT;
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK(type == MPI_DATATYPE_NULL);
}

int main(void)
{
    test_properties();
    MPI_Init(NULL, NULL);
    test_errors_return();
    test_failures();
    return MPI_Finalize();
}
