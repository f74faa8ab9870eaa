/* external32 and registered representations.
 * ranks: 2
 */
#include "support.h"

enum { ITEMS = 24 };

/* Checks that a type of longs lies in an external32 file as the same type of ints does in memory.
 */
static void check_scaling(MPI_File file, MPI_Datatype of_longs, MPI_Datatype of_ints)
{
    MPI_Aint lb, extent, file_extent;
    MPI_Type_get_extent(of_ints, &lb, &extent);
    MPI_File_get_type_extent(file, of_longs, &file_extent);
    CHECK_EQ(file_extent, extent);
    MPI_Offset expected[ITEMS], found;
    io_set_view(file, 0, MPI_INT, of_ints, "native");
    for (int i = 0; i < ITEMS; i++)
        MPI_File_get_byte_offset(file, i, &expected[i]);
    io_set_view(file, 0, MPI_LONG, of_longs, "external32");
    for (int i = 0; i < ITEMS; i++) {
        MPI_File_get_byte_offset(file, i, &found);
        CHECK_EQ(found, expected[i]);
    }
}

static void make_types(MPI_Datatype old, MPI_Datatype *types)
{
    int lengths[] = {1, 2}, places[] = {1, 4}, sizes[] = {4, 6};
    MPI_Aint bytes[] = {8, 400};
    MPI_Type_vector(3, 2, 5, old, &types[0]);
    MPI_Type_create_hvector_c(3, 2, 40, old, &types[1]);
    MPI_Type_indexed(2, lengths, places, types[0], &types[2]);
    MPI_Type_create_hindexed(2, lengths, bytes, old, &types[3]);
    MPI_Type_create_indexed_block_c(2, 2, (MPI_Count[]){1, 4}, old, &types[4]);
    MPI_Type_create_hindexed_block(2, 3, bytes, old, &types[5]);
    MPI_Type_create_struct(2, lengths, bytes, (MPI_Datatype[]){types[0], old}, &types[6]);
    MPI_Type_create_subarray(2, sizes, lengths, places, MPI_ORDER_FORTRAN, old, &types[7]);
    MPI_Type_create_darray(2, 1, 2, sizes, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, lengths, MPI_ORDER_C, old,
                           &types[8]);
    MPI_Type_create_resized(types[0], 0, 200, &types[9]);
    MPI_Type_dup(types[7], &types[10]);
    MPI_Type_contiguous(3, types[0], &types[11]);
}

static void check_external32(MPI_File file)
{
    MPI_Datatype tile, three;
    MPI_Type_create_subarray(1, (int[]){2}, (int[]){1}, (int[]){test_rank()}, MPI_ORDER_C, MPI_LONG,
                             &tile);
    io_set_view(file, 0, MPI_LONG, tile, "external32");
    long values[] = {0x41424344 + test_rank(), -2}, found[] = {0, 0, 7};
    MPI_Status status;
    MPI_File_write_all(file, values, 2, MPI_LONG, &status);
    CHECK_EQ(io_count(&status, MPI_LONG), 2);
    io_check_contents("ABCDABCE\xff\xff\xff\xfe\xff\xff\xff\xfe", 16);

    MPI_Type_contiguous(3, MPI_LONG, &three);
    MPI_Type_commit(&three);
    MPI_File_read_at_all(file, 0, found, 1, three, &status);
    CHECK(io_count(&status, three) == 2 && found[0] == values[0] && found[1] == -2 &&
          found[2] == 7);
    MPI_Type_free(&three);

    MPI_Datatype of_longs[12], of_ints[12];
    make_types(MPI_LONG, of_longs);
    make_types(MPI_INT, of_ints);
    for (int i = 0; i < LENGTH(of_longs); i++)
        check_scaling(file, of_longs[i], of_ints[i]);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_write_all(file, &(long){1L << 40}, 1, MPI_LONG, &status),
                MPI_ERR_CONVERSION);
}

/* "digits" has one character for each int, counted from the character that its state points to. */
static int digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = 1;
    return type == MPI_INT && state ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int read_digits(void *memory, MPI_Datatype type, int count, void *file, MPI_Offset position,
                       void *state)
{
    for (int i = 0; i < count; i++)
        ((int *)memory)[position + i] = ((char *)file)[i] - *(char *)state;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int write_digits(void *memory, MPI_Datatype type, MPI_Count count, void *file,
                        MPI_Offset position, void *state)
{
    int size;
    MPI_Type_size(type, &size);
    for (int i = 0; i < count; i++)
        ((char *)file)[i] = (char)(((int *)memory)[position + i] + *(char *)state);
    return size == sizeof(int) ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void check_registered(MPI_File file)
{
    static char zero = '0';
    CHECK_OK(MPI_Register_datarep("in", read_digits, MPI_CONVERSION_FN_NULL, digit_extent, &zero));
    CHECK_OK(
        MPI_Register_datarep_c("out", MPI_CONVERSION_FN_NULL_C, write_digits, digit_extent, &zero));
    CHECK_CLASS(MPI_Register_datarep("in", NULL, NULL, digit_extent, NULL), MPI_ERR_DUP_DATAREP);
    int rank = test_rank(), found[5] = {0};
    MPI_Status status;
    MPI_File_set_size(file, 0);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "out", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_ordered(file, (int[]){rank + 1, 9}, 2, MPI_INT, &status));
    io_check_contents("1929", 4);
    CHECK_CLASS(MPI_File_read_at(file, 0, found, 1, MPI_INT, &status), MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_File_write_at(file, 0, found, 1, MPI_FLOAT, &status), MPI_ERR_CONVERSION);
    CHECK_OK(MPI_File_set_view(file, 1, MPI_INT, MPI_INT, "in", MPI_INFO_NULL));
    CHECK_OK(MPI_File_read_all(file, found, 5, MPI_INT, &status));
    CHECK(io_count(&status, MPI_INT) == 3 && found[0] == 9 && found[1] == 2 && found[3] == 0);
}

int main(void)
{
    io_start();
    MPI_File file = io_open(CREATE, NULL);
    check_external32(file);
    check_registered(file);
    CHECK_OK(MPI_File_close(&file));
    io_finish();
}
