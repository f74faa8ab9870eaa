/* Datatypes that are very deep, very large, at absolute addresses, or interleaved.
 * ranks: alone
 * label: property
 */
#include "test.h"

/* Level n has the ints at even indices up to 2n. New ones go first and last by turns, and so the
 * packed order spirals out from the middle. */
static void deep_nesting(void)
{
    enum { DEPTH = 100000 };
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    for (int level = 1; level <= DEPTH; level++) {
        int at = level % 2;
        MPI_Datatype types[2], old = type;
        MPI_Aint offsets[2] = {0};
        types[at] = level % 3 ? MPI_INT : MPI_UNSIGNED;
        types[!at] = old;
        offsets[at] = 2 * sizeof(int) * level;
        MPI_Type_create_struct(2, (int[]){1, 1}, offsets, types, &type);
        MPI_Type_commit(&type);
        MPI_Type_free(&old);
    }
    int *array = test_alloc(2 * DEPTH + 1, sizeof(int)),
        *packed = test_alloc(DEPTH + 1, sizeof(int));
    for (int level = 0; level <= DEPTH; level++)
        array[2 * level] = level;
    MPI_Pack(array, 1, type, packed, (DEPTH + 1) * sizeof(int), &(int){0}, MPI_COMM_SELF);
    for (int level = 0; level <= DEPTH; level++)
        CHECK_EQ(packed[DEPTH / 2 + (level % 2 ? (level + 1) / 2 : -level / 2)], level);

    MPI_Status status = {0};
    int count;
    MPI_Status_set_elements(&status, type, DEPTH / 2);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK_EQ(count, DEPTH / 2);
    MPI_Type_free(&type);
    free(array);
    free(packed);
}

/* Each level is two of the one below and a float, so the type map could never be written out. */
static void doubling(void)
{
    enum { DEPTH = 50 };
    MPI_Datatype type;
    MPI_Type_dup(MPI_SHORT, &type);
    for (int level = 0; level < DEPTH; level++) {
        MPI_Datatype old = type;
        MPI_Aint lb, extent;
        MPI_Type_get_extent(old, &lb, &extent);
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, extent + 4, extent + 12},
                               (MPI_Datatype[]){old, MPI_FLOAT, old}, &type);
        MPI_Type_free(&old);
    }
    MPI_Type_commit(&type);
    MPI_Count size;
    MPI_Type_size_x(type, &size);
    CHECK_EQ(size, (6LL << DEPTH) - 4);

    struct {
        short first, gap;
        float middle, another_gap;
    } sent = {7, 0, 2.5F, 0};
    MPI_Datatype start;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_SHORT, MPI_FLOAT}, &start);
    MPI_Type_commit(&start);
    char received[16] = {0};
    MPI_Status status;
    MPI_Sendrecv(&sent, 1, start, 0, 0, received, 1, type, 0, 0, MPI_COMM_SELF, &status);
    CHECK(memcmp(received, &sent.first, 2) == 0 && memcmp(received + 6, (char *)&sent + 4, 4) == 0);
    MPI_Get_elements_c(&status, type, &size);
    CHECK_EQ(size, 2);
    MPI_Type_free(&start);
    MPI_Type_free(&type);
}

static void huge_counts(void)
{
    const MPI_Count count = 1LL << 40;
    MPI_Datatype type;
    MPI_Type_vector_c(count, 3, 5, MPI_DOUBLE_INT, &type);
    MPI_Type_commit(&type);
    MPI_Count size, lb, extent;
    int small;
    MPI_Type_size_c(type, &size);
    MPI_Type_get_extent_x(type, &lb, &extent);
    CHECK_EQ(size, count * 36);
    CHECK_EQ(extent, (count * 5 - 2) * 16);
    MPI_Type_size(type, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Pack_size(1, type, MPI_COMM_SELF, &small);
    CHECK_EQ(small, MPI_UNDEFINED);

    MPI_Status status = {0};
    MPI_Status_set_elements_c(&status, type, count + 1);
    MPI_Get_count_c(&status, MPI_BYTE, &size);
    CHECK_EQ(size, count * 6 + 8);
    MPI_Get_elements_x(&status, type, &size);
    CHECK_EQ(size, count + 1);
    MPI_Get_elements(&status, type, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Type_free(&type);

    MPI_Type_create_darray_c(3, 1, 1, &count, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                             (int[]){3}, MPI_ORDER_C, MPI_CHAR, &type);
    MPI_Type_size_c(type, &size);
    CHECK_EQ(size, count / 6 * 2 + 2);
    MPI_Type_free(&type);
}

static void absolute_addresses(void)
{
    static double first = 1.5;
    int second[2] = {4, 5};
    MPI_Aint addresses[2], other;
    MPI_Get_address(&first, &addresses[0]);
    MPI_Get_address(second, &addresses[1]);
    MPI_Get_address(second + 1, &other);
    CHECK_EQ(MPI_Aint_diff(other, addresses[1]), sizeof(int));
    CHECK_EQ(MPI_Aint_add(addresses[1], sizeof(int)), other);

    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 2}, addresses, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT},
                           &type);
    MPI_Type_commit(&type);
    char packed[16];
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    first = second[0] = second[1] = 0;
    MPI_Unpack(packed, sizeof packed, &(int){0}, MPI_BOTTOM, 1, type, MPI_COMM_SELF);
    CHECK(first == 1.5 && second[0] == 4 && second[1] == 5);
    MPI_Type_free(&type);
}

static void transpose(void)
{
    enum { ROWS = 203, COLUMNS = 77 };
    static double matrix[ROWS][COLUMNS], turned[COLUMNS][ROWS], back[ROWS][COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        matrix[i / COLUMNS][i % COLUMNS] = i;
    MPI_Datatype strided, column;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_DOUBLE, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(double), &column);
    MPI_Type_commit(&column);
    MPI_Pack(matrix, COLUMNS, column, turned, sizeof turned, &(int){0}, MPI_COMM_SELF);
    MPI_Unpack(turned, sizeof turned, &(int){0}, back, COLUMNS, column, MPI_COMM_SELF);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        CHECK(turned[i % COLUMNS][i / COLUMNS] == i && back[i / COLUMNS][i % COLUMNS] == i);
    MPI_Type_free(&strided);
    MPI_Type_free(&column);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    deep_nesting();
    doubling();
    huge_counts();
    absolute_addresses();
    transpose();
    MPI_Finalize();
}
