/* Messages and file accesses of more than 2^31 elements and more than 4 GB, between two ranks. */
#include "test.h"

#define WORLD MPI_COMM_WORLD
#define ITEM MPI_UINT16_T

static const MPI_Count COUNT = (INT64_C(1) << 31) + 1002;
static uint16_t *items;
static int rank;

/* Differs between places that a 32-bit index or byte offset would confuse. */
static uint16_t pattern(MPI_Count index, int key)
{
    return (uint16_t)(index + (index >> 16) + (index >> 30) * 77 + key);
}

static void fill(int key)
{
    for (MPI_Count i = 0; i < COUNT; i++)
        items[i] = pattern(i, key);
}

static void verify(MPI_Count begin, MPI_Count end, int key, int factor)
{
    uint16_t difference = 0;
    for (MPI_Count i = begin; i < end; i++)
        difference |= items[i] ^ (uint16_t)(factor * pattern(i, key));
    CHECK_MSG(!difference, "wrong data for key %d", key);
}

static void contiguous_message(void)
{
    if (rank == 0) {
        fill(1);
        MPI_Send_c(items, COUNT, ITEM, 1, 0, WORLD);
        return;
    }
    MPI_Status status;
    MPI_Count count;
    int narrow_count;
    MPI_Probe(0, 0, WORLD, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &count);
    CHECK_EQ(count, 2 * COUNT);
    MPI_Recv_c(items, COUNT, ITEM, 0, 0, WORLD, &status);
    MPI_Get_elements_c(&status, ITEM, &count);
    CHECK_EQ(count, COUNT);
    MPI_Get_count(&status, ITEM, &narrow_count);
    CHECK_EQ(narrow_count, MPI_UNDEFINED);
    verify(0, COUNT, 1, 1);
}

/* One item of a type whose two blocks are out of order, so that it goes through the copy engine. */
static void derived_message(void)
{
    MPI_Datatype type;
    MPI_Count size;
    MPI_Request request;
    MPI_Type_indexed_c(2, (MPI_Count[]){COUNT - 7, 7}, (MPI_Count[]){7, 0}, ITEM, &type);
    MPI_Type_commit(&type);
    MPI_Type_size_c(type, &size);
    CHECK_EQ(size, 2 * COUNT);
    if (rank == 1) {
        fill(2);
        MPI_Isend(items, 1, type, 0, 0, WORLD, &request);
    } else {
        MPI_Irecv(items, 1, type, 1, 0, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    verify(0, COUNT, 2, 1);
}

static void broadcast_and_sum(void)
{
    if (rank == 0)
        fill(3);
    MPI_Bcast_c(items, COUNT, ITEM, 0, WORLD);
    MPI_Allreduce_c(MPI_IN_PLACE, items, COUNT, ITEM, MPI_SUM, WORLD);
    verify(0, COUNT, 3, 2);
}

/* The first block is past both limits in length, and the second in its place. */
static void uneven_allgather(void)
{
    MPI_Count first = COUNT - 500;
    fill(4 + rank);
    MPI_Allgatherv_c(MPI_IN_PLACE, 0, ITEM, items, (MPI_Count[]){first, 500},
                     (MPI_Aint[]){0, first}, ITEM, WORLD);
    verify(0, first, 4, 1);
    verify(first, COUNT, 5, 1);
}

/* One rank writes it all at once, and the other reads it. */
static void file_access(void)
{
    MPI_File file;
    MPI_Status status;
    MPI_Count count;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "large_file", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, true);
    if (rank == 0) {
        fill(6);
        MPI_File_write_c(file, items, COUNT, ITEM, &status);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_File_read_c(file, items, COUNT, ITEM, &status);
    MPI_Get_count_c(&status, ITEM, &count);
    CHECK_EQ(count, COUNT);
    verify(0, COUNT, 6, 1);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    CHECK_EQ(test_size(), 2);
    rank = test_rank();
    items = test_alloc(COUNT, sizeof *items);
    contiguous_message();
    derived_message();
    broadcast_and_sum();
    uneven_allgather();
    file_access();
    free(items);
    return MPI_Finalize();
}
