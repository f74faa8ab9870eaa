/* A collective's data reaches a host once, however many ranks are there.
 *
 * ranks: 8@2
 */
#include "test.h"

#include <string.h>

enum { COUNT = 1 << 19, BYTES = COUNT * sizeof(int) };
enum operation { BCAST, REDUCE, ALLREDUCE, REDUCE_SCATTER, ALLGATHER, OPERATIONS };

/* By this rank's host, over the network. */
static long long bytes_received(void)
{
    long long bytes = 0;
    char line[512];
    FILE *devices = fopen("/proc/net/dev", "r");
    CHECK(devices);
    while (fgets(line, sizeof line, devices))
        if (strstr(line, "eth0:"))
            bytes = strtoll(strchr(line, ':') + 1, NULL, 10);
    fclose(devices);
    return bytes;
}

static void call(enum operation operation, MPI_Comm comm)
{
    static int in[COUNT], out[COUNT];
    int each = COUNT / test_size();
    if (operation == BCAST)
        MPI_Bcast(in, COUNT, MPI_INT, 3, comm);
    else if (operation == REDUCE)
        MPI_Reduce(out, in, COUNT, MPI_INT, MPI_SUM, 3, comm);
    else if (operation == ALLREDUCE)
        MPI_Allreduce(out, in, COUNT, MPI_INT, MPI_SUM, comm);
    else if (operation == REDUCE_SCATTER)
        MPI_Reduce_scatter_block(out, in, each, MPI_INT, MPI_SUM, comm);
    else
        MPI_Allgather(out, each, MPI_INT, in, each, MPI_INT, comm);
}

static void check_traffic(MPI_Comm comm)
{
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        long long bytes = -bytes_received();
        MPI_Barrier(comm);
        call(operation, comm);
        MPI_Barrier(comm);
        bytes += bytes_received();
        MPI_Barrier(comm);
        CHECK_MSG(bytes < 7 * (long long)BYTES / 4, "operation %d brought %lld bytes", operation,
                  bytes);
        if (operation == ALLREDUCE)
            CHECK_MSG(bytes >= (long long)BYTES, "only %lld bytes were counted", bytes);
    }
}

int main(void)
{
    MPI_Comm alternating;
    MPI_Init(NULL, NULL);
    MPI_Comm_split(MPI_COMM_WORLD, 0, test_rank() % (test_size() / 2), &alternating);
    check_traffic(MPI_COMM_WORLD);
    check_traffic(alternating);
    MPI_Comm_free(&alternating);
    return MPI_Finalize();
}
