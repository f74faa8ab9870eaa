/* Random derived types in GPU buffers: packing, messages, and copies within a rank.
 * ranks: 2
 * env: default
 * env: CUDA_DOUBLE_LACKS=kernels,ipc
 * label: property */
#include "buffer.h"

#define WORLD MPI_COMM_WORLD

enum { TYPES = 60, MOST_BLOCKS = 6 };

static struct test_random random_numbers; /* the same on both ranks */

static int between(int low, int high)
{
    return test_random_between(&random_numbers, low, high);
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    return extent;
}

/* No two of its bytes overlap, and none lies before its address. */
static MPI_Datatype random_type(int depth)
{
    const MPI_Datatype leaves[] = {
        MPI_CHAR, MPI_SHORT, MPI_FLOAT, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_DOUBLE_INT};
    MPI_Datatype type, parts[MOST_BLOCKS];
    if (!depth) {
        MPI_Type_dup(leaves[between(0, LENGTH(leaves) - 1)], &type);
        return type;
    }
    int count = between(1, MOST_BLOCKS), lengths[MOST_BLOCKS], shape = between(0, 3);
    MPI_Aint places[MOST_BLOCKS], end = 0;
    int made = shape == 0 ? count : 1;
    for (int i = 0; i < made; i++)
        parts[i] = random_type(depth - 1);
    for (int i = count; i-- > 0;) { /* so blocks run backwards */
        MPI_Aint extent = extent_of(parts[i % made]);
        lengths[i] = shape == 1 ? 2 : between(i == 0, 3);
        places[i] = end;
        end += (lengths[i] + between(0, 1)) * extent;
    }
    if (shape == 0)
        MPI_Type_create_struct(count, lengths, places, parts, &type);
    else if (shape == 3)
        MPI_Type_vector(3 * count, lengths[0], lengths[0] + between(0, 2), parts[0], &type);
    else
        MPI_Type_create_hindexed(count, lengths, places, parts[0], &type);
    for (int i = 0; i < made; i++)
        MPI_Type_free(&parts[i]);
    MPI_Aint lb, reach;
    MPI_Type_get_true_extent(type, &lb, &reach);
    MPI_Type_create_resized(parts[0] = type, 0, lb + reach, &type);
    MPI_Type_free(&parts[0]);
    return type;
}

static void use_type(MPI_Datatype type, int count, int bytes, char *out, char *in, char *packed)
{
    int peer = !test_rank();
    MPI_Pack(out, count, type, packed + 16, bytes, &(int){0}, WORLD);
    MPI_Sendrecv(out, count, type, peer, 0, in, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Unpack(packed, bytes, &(int){0}, out, count, type, WORLD);
    MPI_Sendrecv(in, count, type, peer, 0, packed, bytes, MPI_PACKED, peer, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Allgather(out, count / 2, type, in, count / 2, type, MPI_COMM_SELF);
}

static void test_random_types(void)
{
    for (int turn = 0; turn < TYPES; turn++) {
        MPI_Datatype type = random_type(between(1, 3));
        MPI_Type_commit(&type);
        int size, shift = between(0, 3) ? 0 : between(1, 8);
        MPI_Type_size(type, &size);
        int count = 1 + (turn % 10 ? between(0, 3000) : between(70 * KB, 300 * KB)) / size;
        size_t reach = count * extent_of(type) + shift;
        enum memory memories[3];
        for (int i = 0; i < LENGTH(memories); i++)
            memories[i] = between(0, 1) ? DEVICE : between(0, MEMORIES - 1);
        struct buffer out = buffer_new(memories[0], reach), in = buffer_new(memories[1], reach);
        struct buffer packed = buffer_new(memories[2], count * size + 16);
        for (int side = 0; side < SIDES; side++)
            use_type(type, count, count * size, out.at[side] + shift, in.at[side], packed.at[side]);
        BUFFER_FINISH(out);
        BUFFER_FINISH(in);
        BUFFER_FINISH(packed);
        MPI_Type_free(&type);
    }
}

/* Each width of word has its kernels, and a type outlives its handle. */
static void test_strides(void)
{
    enum { ROWS = 20000 };
    for (int width = 1; width <= 32; width *= 2) {
        struct buffer out = buffer_new(DEVICE, ROWS * 64), in = buffer_new(DEVICE, ROWS * 64);
        int launches = gpu_counter("double_launches");
        for (int side = 0; side < SIDES; side++) {
            MPI_Datatype column;
            MPI_Request requests[2];
            MPI_Type_vector(ROWS, width, width == 4 ? -64 : 64, MPI_BYTE, &column);
            MPI_Type_commit(&column);
            int first = width == 4 ? (ROWS - 1) * 64 : 0;
            MPI_Irecv(in.at[side] + first, 1, column, !test_rank(), 0, WORLD, &requests[0]);
            MPI_Isend(out.at[side] + first, 1, column, !test_rank(), 0, WORLD, &requests[1]);
            MPI_Type_free(&column);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
        CHECK(launches < 0 || gpu_counter("double_launches") == launches + 2);
        BUFFER_FINISH(out);
        BUFFER_FINISH(in);
    }
}

/* One type reaches from MPI_BOTTOM into every kind of memory. */
static void test_absolute_addresses(void)
{
    struct buffer parts[MEMORIES];
    for (enum memory memory = 0; memory < MEMORIES; memory++)
        parts[memory] = buffer_new(MEMORIES - 1 - memory, 400);
    for (int side = 0; side < SIDES; side++) {
        MPI_Aint addresses[MEMORIES];
        MPI_Datatype type;
        for (int i = 0; i < MEMORIES; i++)
            MPI_Get_address(parts[i].at[side], &addresses[i]);
        MPI_Type_create_hindexed_block(MEMORIES, 90, addresses, MPI_FLOAT, &type);
        MPI_Type_commit(&type);
        MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD);
        MPI_Type_free(&type);
    }
    for (int i = 0; i < MEMORIES; i++)
        BUFFER_FINISH(parts[i]);
}

static void test_external(void)
{
    struct buffer data = buffer_new(DEVICE, 800), packed = buffer_new(DEVICE, 801);
    for (int side = 0; side < SIDES; side++) {
        MPI_Pack_external("external32", data.at[side], 100, MPI_DOUBLE, packed.at[side], 801,
                          &(MPI_Aint){1});
        MPI_Unpack_external("external32", packed.at[side], 801, &(MPI_Aint){1}, data.at[side], 150,
                            MPI_INT);
    }
    BUFFER_FINISH(data);
    BUFFER_FINISH(packed);
}

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    random_numbers = test_random_stream(UINT32_MAX);
    test_strides();
    test_random_types();
    test_absolute_addresses();
    test_external();
    return gpu_test_finish();
}
