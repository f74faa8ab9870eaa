/* Times MPI on GPU buffers between two ranks, beside a bare CUDA IPC copy and staging by hand.
 * Prints microseconds for each operation, and checks every result. Any MPI can build it:
 *
 *   mpicc -O2 bench/gpu.c -o gpu && mpiexec -n 2 ./gpu */
#include "../src/gpu/cuda.h"
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(is_good) ((is_good) ? (void)0 : fail(#is_good))

enum { MOST = 64 << 20 }; /* floats */
enum way { IPC_COPY, SEND, BY_HAND, STRIDED, ALLREDUCE, WAYS };

static struct cuda cuda;
static int rank;
static char *out, *in, *peers_out, *pinned;
static MPI_Datatype every_other;

static _Noreturn void fail(const char *condition)
{
    fprintf(stderr, "%s is false\n", condition);
    MPI_Abort(WORLD, 1);
    exit(1);
}

static void copy(void *to, const void *from, int count)
{
    CHECK(!cuda.cuMemcpyAsync(to, from, count * sizeof(float), NULL) &&
          !cuda.cuStreamSynchronize(NULL));
}

static void move(enum way way, int count, int sender)
{
    MPI_Datatype type = way == STRIDED ? every_other : MPI_FLOAT;
    int items = way == STRIDED ? 1 : count;
    if (way == ALLREDUCE) {
        MPI_Allreduce(out, in, count, MPI_FLOAT, MPI_SUM, WORLD);
    } else if (way == IPC_COPY) {
        if (rank != sender)
            copy(in, peers_out, count);
        MPI_Barrier(WORLD);
    } else if (rank == sender) {
        if (way == BY_HAND)
            copy(pinned, out, count);
        MPI_Send(way == BY_HAND ? pinned : out, items, type, !rank, 0, WORLD);
    } else {
        MPI_Recv(way == BY_HAND ? pinned : in, items, type, !rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (way == BY_HAND)
            copy(in, pinned, count);
    }
}

static float value_of(int owner, int index)
{
    return (float)(index % 97 + owner + 1);
}

static double microseconds(enum way way, int count)
{
    int times = count > 1 << 20 ? 6 : 200, step = way == STRIDED ? 2 : 1;
    float *values = (float *)pinned;
    for (int sender = 0; sender < 2; sender++)
        move(way, count, sender);
    for (int i = 0; i < step * count; i++)
        values[i] = 0;
    copy(in, values, step * count);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < times; i++)
        move(way, count, i % 2);
    MPI_Barrier(WORLD);
    double took = MPI_Wtime() - start;
    copy(values, in, step * count);
    for (int i = 0; i < step * count; i += step)
        CHECK(values[i] == value_of(!rank, i) + (way == ALLREDUCE ? value_of(rank, i) : 0));
    return 1e6 * took / times;
}

static void prepare(void)
{
    int gpus = 0;
    void *context;
    CHECK(!cuda.cuInit(0) && !cuda.cuDeviceGetCount(&gpus) && gpus);
    CHECK(!cuda.cuDevicePrimaryCtxRetain(&context, rank % gpus) && !cuda.cuCtxSetCurrent(context));
    size_t bytes = sizeof(float) * 2 * MOST;
    CHECK(!cuda.cuMemAlloc(&out, bytes) && !cuda.cuMemAlloc(&in, bytes));
    CHECK(!cuda.cuMemHostAlloc(&pinned, bytes, 0));
    for (int i = 0; i < 2 * MOST; i++)
        ((float *)pinned)[i] = value_of(rank, i);
    copy(out, pinned, 2 * MOST);

    struct cuda_ipc_handle handle;
    CHECK(!cuda.cuIpcGetMemHandle(&handle, out));
    MPI_Sendrecv_replace(&handle, sizeof handle, MPI_BYTE, !rank, 0, !rank, 0, WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(!cuda.cuIpcOpenMemHandle(&peers_out, handle, CUDA_IPC_ENABLE_PEERS));
}

int main(int argc, char **argv)
{
    static const int counts[] = {4, 1 << 8, 1 << 14, 1 << 16, 1 << 17, 1 << 18, 1 << 20, MOST, 0};
    void *library = dlopen(CUDA_LIBRARY, RTLD_LAZY);
    if (!library || cuda_bind(&cuda, library)) {
        fprintf(stderr, "this needs the CUDA driver\n");
        return 1;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    prepare();
    if (rank == 0)
        printf("%10s%12s%12s%12s%12s%12s\n", "bytes", "ipc-copy", "send", "by-hand", "strided",
               "allreduce");
    for (const int *next = counts; *next; next++) {
        int count = *next;
        double took[WAYS];
        MPI_Type_vector(count, 1, 2, MPI_FLOAT, &every_other);
        MPI_Type_commit(&every_other);
        for (enum way way = 0; way < WAYS; way++)
            took[way] = microseconds(way, count);
        MPI_Type_free(&every_other);
        if (rank == 0)
            printf("%10zu%12.1f%12.1f%12.1f%12.1f%12.1f\n", count * sizeof(float), took[IPC_COPY],
                   took[SEND], took[BY_HAND], took[STRIDED], took[ALLREDUCE]);
    }
    MPI_Finalize();
    return 0;
}
