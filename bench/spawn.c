/* Times spawning one process, and messages between the two jobs. Run it on one rank.
 * Prints a row per case: its name, and the median of its rounds in microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 15, SHORT_BYTES = 8, SHORT_TRIPS = 2000, LONG_BYTES = 1 << 20, LONG_TRIPS = 50 };

/* One way, once the connection is open and the buffers are touched. */
static double ping_pong(MPI_Comm other, int is_parent, int bytes, int trips)
{
    static char data[LONG_BYTES];
    double began = 0;
    memset(data, 1, bytes);
    for (int trip = -1; trip < trips; trip++) {
        if (trip == 0)
            began = MPI_Wtime();
        if (is_parent)
            MPI_Send(data, bytes, MPI_BYTE, 0, 0, other);
        MPI_Recv(data, bytes, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
        if (!is_parent)
            MPI_Send(data, bytes, MPI_BYTE, 0, 0, other);
    }
    return (MPI_Wtime() - began) / (2 * trips);
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const char *name, double *seconds)
{
    qsort(seconds, ROUNDS, sizeof *seconds, compare_times);
    printf("%s\t%.1f\n", name, 1e6 * seconds[ROUNDS / 2]);
}

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    int is_parent = other == MPI_COMM_NULL;
    double spawning[ROUNDS], short_way[ROUNDS], long_way[ROUNDS];
    for (int round = 0; round < (is_parent ? ROUNDS : 1); round++) {
        double began = MPI_Wtime();
        if (is_parent)
            MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                           MPI_ERRCODES_IGNORE);
        spawning[round] = MPI_Wtime() - began;
        short_way[round] = ping_pong(other, is_parent, SHORT_BYTES, SHORT_TRIPS);
        long_way[round] = ping_pong(other, is_parent, LONG_BYTES, LONG_TRIPS);
        MPI_Comm_disconnect(&other);
    }
    if (is_parent) {
        report("spawn", spawning);
        report("pingpong.8B", short_way);
        report("pingpong.1MB", long_way);
    }
    return MPI_Finalize();
}
