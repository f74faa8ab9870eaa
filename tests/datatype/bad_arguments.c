/* A bad argument gives its standard class, and a message with the function, its name and its value.
 * ranks: alone
 */
#include "test.h"

static const int one[] = {1}, two[] = {2}, five[] = {5};

static void constructors(void)
{
    MPI_Datatype t;
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &t), MPI_ERR_COUNT, "count=-1");
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &t), MPI_ERR_TYPE,
                "oldtype=MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG, "newtype=NULL");
    CHECK_ERROR(MPI_Type_vector(1, -2, 1, MPI_INT, &t), MPI_ERR_ARG, "blocklength=-2");
    CHECK_ERROR(MPI_Type_indexed(2, (int[]){1, -3}, (int[]){0, 1}, MPI_INT, &t), MPI_ERR_ARG,
                "array_of_blocklengths[1]=-3");
    CHECK_ERROR(MPI_Type_indexed(1, one, NULL, MPI_INT, &t), MPI_ERR_ARG,
                "array_of_displacements=NULL");
    CHECK_ERROR(
        MPI_Type_create_struct(1, one, (MPI_Aint[]){0}, (MPI_Datatype[]){MPI_DATATYPE_NULL}, &t),
        MPI_ERR_TYPE, "array_of_types[0]=MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &t), MPI_ERR_ARG, "r=39");
    CHECK_ERROR(MPI_Type_create_f90_real(34, 1, &t), MPI_ERR_ARG, "p=34");
    CHECK_ERROR(MPI_Type_create_f90_complex(MPI_UNDEFINED, MPI_UNDEFINED, &t), MPI_ERR_ARG,
                "p=MPI_UNDEFINED");
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &t), MPI_ERR_ARG, "size=3");
    CHECK_ERROR(MPI_Type_match_size(-7, 4, &t), MPI_ERR_ARG, "typeclass=-7");
}

static void arrays(void)
{
    const int c = MPI_ORDER_C, block[] = {MPI_DISTRIBUTE_BLOCK};
    const int usual[] = {MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Datatype t;
    CHECK_ERROR(MPI_Type_create_subarray(1, two, five, one, c, MPI_INT, &t), MPI_ERR_ARG,
                "array_of_subsizes[0]=5");
    CHECK_ERROR(MPI_Type_create_subarray(1, two, two, one, c, MPI_INT, &t), MPI_ERR_ARG,
                "array_of_starts[0]=1");
    CHECK_ERROR(MPI_Type_create_subarray(1, two, one, one, -4, MPI_INT, &t), MPI_ERR_ARG,
                "order=-4");
    CHECK_ERROR(MPI_Type_create_darray(2, 2, 1, five, block, usual, two, c, MPI_INT, &t),
                MPI_ERR_RANK, "rank=2");
    CHECK_ERROR(MPI_Type_create_darray(3, 0, 1, five, block, usual, two, c, MPI_INT, &t),
                MPI_ERR_ARG, "size=3");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, five, block, two, two, c, MPI_INT, &t), MPI_ERR_ARG,
                "array_of_dargs[0]=2");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, five, five, usual, two, c, MPI_INT, &t),
                MPI_ERR_ARG, "array_of_distribs[0]=5");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, five, block, usual, (int[]){0}, c, MPI_INT, &t),
                MPI_ERR_ARG, "array_of_psizes[0]=0");
}

static void overflows(void)
{
    const MPI_Count big = 1LL << 62, ends[] = {-big, big};
    const char *too_large = "newtype would be larger than 2^63 bytes";
    MPI_Datatype t, large;
    CHECK_ERROR(MPI_Type_contiguous_c(big, MPI_INT, &t), MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Type_vector_c(2, 1, big, MPI_INT, &t), MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Type_vector_c(big, 1, 0, MPI_INT, &t), MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Type_create_hindexed_block_c(2, 1, ends, MPI_INT, &t), MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Type_create_resized_c(MPI_INT, big, big, &t), MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Type_create_subarray_c(1, &big, &(MPI_Count){1}, &(MPI_Count){0}, MPI_ORDER_C,
                                           MPI_INT, &t),
                MPI_ERR_ARG, too_large);

    MPI_Type_contiguous_c(big, MPI_CHAR, &large);
    MPI_Count size;
    MPI_Status status = {0};
    CHECK_ERROR(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 0},
                                       (MPI_Datatype[]){large, large}, &t),
                MPI_ERR_ARG, too_large);
    CHECK_ERROR(MPI_Pack_size_c(2, large, MPI_COMM_SELF, &size), MPI_ERR_COUNT, "incount=2");
    CHECK_ERROR(MPI_Status_set_elements_c(&status, MPI_INT, big), MPI_ERR_COUNT, "count=4611");
    CHECK_ERROR(MPI_Status_set_elements_x(&status, MPI_INT, -1), MPI_ERR_COUNT, "count=-1");
    int unused;
    CHECK_ERROR(MPI_Type_get_envelope(large, &unused, &unused, &unused, &unused), MPI_ERR_TYPE,
                "datatype=contiguous(4611686018427387904 MPI_CHAR) has large counts");
    MPI_Type_free(&large);
}

static void handles(void)
{
    MPI_Datatype type = MPI_INT, stale, old;
    int number, data[2] = {0};
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "datatype=MPI_INT");
    CHECK_ERROR(MPI_Type_get_contents(type, 1, 0, 1, &number, NULL, &old), MPI_ERR_TYPE,
                "datatype=MPI_INT");
    MPI_Type_create_f90_integer(4, &type);
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE,
                "datatype=f90 kind(1 MPI_INTEGER2) is predefined");

    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_contents(type, 0, 0, 1, &number, NULL, &old), MPI_ERR_ARG,
                "max_integers=0");
    CHECK_ERROR(MPI_Pack(data, 1, type, &number, 8, &(int){0}, MPI_COMM_SELF), MPI_ERR_TYPE,
                "datatype=contiguous(2 MPI_INT) is not committed");
    stale = type;
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
    CHECK_ERROR(MPI_Type_size(stale, &number), MPI_ERR_TYPE, "datatype=0x");
}

static void packing(void)
{
    int data[2] = {0}, position = 4;
    char packed[8] = {0};
    MPI_Aint at = 0;
    CHECK_ERROR(MPI_Pack(data, 2, MPI_INT, packed, 8, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE,
                "outsize=8");
    CHECK_ERROR(MPI_Unpack(packed, 7, &position, data, 1, MPI_INT, MPI_COMM_SELF), MPI_ERR_TRUNCATE,
                "insize=7");
    CHECK_EQ(position, 4);
    CHECK_ERROR(MPI_Pack(data, 1, MPI_INT, NULL, 8, &position, MPI_COMM_SELF), MPI_ERR_BUFFER,
                "outbuf=NULL");
    CHECK_ERROR(MPI_Pack(data, 1, MPI_INT, packed, 8, &(int){-1}, MPI_COMM_SELF), MPI_ERR_ARG,
                "position=-1");
    CHECK_ERROR(MPI_Pack_external("native", data, 1, MPI_INT, packed, 8, &at),
                MPI_ERR_UNSUPPORTED_DATAREP, "datarep=\"native\"");
    CHECK_ERROR(MPI_Unpack_external("external32", packed, -8, &at, data, 1, MPI_INT), MPI_ERR_ARG,
                "insize=-8");
    CHECK_ERROR(MPI_Pack_external("external32", &(long){1L << 31}, 1, MPI_LONG, packed, 8, &at),
                MPI_ERR_CONVERSION, "inbuf has an MPI_LONG");
    CHECK_ERROR(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &position), MPI_ERR_ARG, "status=");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    constructors();
    arrays();
    overflows();
    handles();
    packing();
    MPI_Finalize();
}
