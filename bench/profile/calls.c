/* Prints the nanoseconds that one MPI call takes, in several loops. Run it on 2 ranks. */
#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 15, ROUNDS = 4000, WINDOW = 32 };

static int rank;
static double out, in[WINDOW];

/* Each returns how many calls it has made; in a ping-pong, one after the other on both ranks. */
static int ask_rank(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return 1;
}

static int probe_in_vain(void)
{
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    return 1;
}

static int send_to_self(void)
{
    MPI_Send(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    MPI_Recv(in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 2;
}

static int ping_pong(void)
{
    if (rank == 0)
        MPI_Send(&out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    return 4;
}

static int stream(void)
{
    MPI_Request requests[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        if (rank == 0)
            MPI_Isend(&out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(&in[i], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    return WINDOW + 1;
}

static int allreduce(void)
{
    MPI_Allreduce(&out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static void time_loop(const char *name, int (*run)(void), int rounds)
{
    double best = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double began = MPI_Wtime();
        int calls = 0;
        for (int round = 0; round < rounds; round++)
            calls += run();
        double each = (MPI_Wtime() - began) / calls;
        best = each < best ? each : best;
    }
    if (rank == 0)
        printf("%s %.2f\n", name, best * 1e9);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    ask_rank();
    /* The calls of the first loop just fit into the timeline, and the later ones do not. */
    time_loop("recorded", send_to_self, ROUNDS / 4);
    time_loop("self", send_to_self, ROUNDS);
    time_loop("rank", ask_rank, ROUNDS);
    time_loop("iprobe", probe_in_vain, ROUNDS);
    time_loop("pingpong", ping_pong, ROUNDS);
    time_loop("stream", stream, ROUNDS);
    time_loop("allreduce", allreduce, ROUNDS);
    return MPI_Finalize();
}
