/* The timing loop that pingpong.c and bare.c share, so that their figures compare. */
#ifndef BENCH_HOSTS_ROUND_TRIPS_H
#define BENCH_HOSTS_ROUND_TRIPS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 4 << 20, BATCHES = 5 };

#define CHECK(condition) ((condition) ? (void)0 : wrong(#condition))

static void wrong(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Rank 0 sends `out` and then receives `in`; rank 1 does so in the other order. */
typedef void round_trip(int rank, const char *out, char *in, int bytes);

/* Prints the one-way time in microseconds for each size: that of the fastest batch. */
static void time_round_trips(round_trip *trip)
{
    static const int sizes[] = {8,         1 << 10,   4 << 10, 16 << 10, 64 << 10,
                                128 << 10, 256 << 10, 1 << 20, LARGEST};
    static _Alignas(4096) char out[LARGEST], in[LARGEST];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int bytes = sizes[i], trips = 2 + (16 << 20) / (bytes + 48000);
        double best = 1e9;
        for (int batch = 1; batch <= BATCHES; batch++) {
            memset(out, batch, bytes);
            double began = MPI_Wtime();
            for (int n = 0; n < trips; n++)
                trip(rank, out, in, bytes);
            double took = MPI_Wtime() - began;
            best = took < best ? took : best;
            CHECK(memcmp(in, out, bytes) == 0);
        }
        if (rank == 0)
            printf("pingpong.%d%s\t%.3f\n", bytes < 1024 ? bytes : bytes / 1024,
                   bytes < 1024 ? "B" : "KB", 1e6 * best / trips / 2);
    }
}

#endif
