/* What only the MPICH ABI has. */
#include "test.h"

int MPIX_Threadcomm_start(MPI_Comm comm);

/* A double at offset 8 and a char at 16, with markers where `lower` and `upper` are not 0. */
static MPI_Datatype marked(MPI_Aint lower, MPI_Aint upper)
{
    MPI_Datatype type, types[] = {MPI_LB, MPI_DOUBLE, MPI_CHAR, MPI_UB};
    int lengths[] = {lower != 0, 1, 1, upper != 0};
    MPI_Type_create_struct(4, lengths, (MPI_Aint[]){lower, 8, 16, upper}, types, &type);
    return type;
}

static void check_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK_EQ(lb, lower);
    CHECK_EQ(lb + extent, upper);
    MPI_Type_free(&type);
}

static void test_markers_set_bounds(void)
{
    int size;
    MPI_Type_size(MPI_UB, &size);
    CHECK_EQ(size, 0);
    check_bounds(marked(0, 0), 8, 24);
    check_bounds(marked(-3, 41), -3, 41);
    check_bounds(marked(0, 12), 8, 12);
    check_bounds(marked(-8, 0), -8, 24);

    MPI_Datatype item = marked(-3, 41), pair;
    MPI_Type_contiguous(2, item, &pair);
    MPI_Type_free(&item);
    check_bounds(pair, -3, 85);
}

static void test_markers_space_items(void)
{
    MPI_Datatype column;
    MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 3 * sizeof(int)},
                    (MPI_Datatype[]){MPI_INT, MPI_UB}, &column);
    MPI_Type_commit(&column);
    int matrix[] = {1, 2, 3, 4, 5, 6}, got[2] = {0};
    MPI_Sendrecv(matrix + 1, 2, column, 0, 0, got, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    CHECK(got[0] == 2 && got[1] == 5);
    MPI_Type_free(&column);
}

static void test_dup_function_can_be_called(void)
{
    int value, keep = 0;
    void *copy = NULL;
    CHECK_OK(MPI_COMM_DUP_FN(MPI_COMM_WORLD, 0, NULL, &value, &copy, &keep));
    CHECK(keep && copy == &value);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    test_markers_set_bounds();
    test_markers_space_items();
    test_dup_function_can_be_called();
    CHECK_ERROR(MPIX_Threadcomm_start(MPI_COMM_WORLD), MPI_ERR_UNSUPPORTED_OPERATION,
                "Tutti lacks");
    MPI_Finalize();
    return 0;
}
