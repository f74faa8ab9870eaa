/* Running one point, whether to time it or to count its work. */
#include "sweep.h"
#include <stdio.h>
#include <stdlib.h>

enum { KEPT_BYTES = 512 << 20 }; /* in each buffer, by all ranks together */

const struct family *family;
const struct operation *operation;
int count, rank, size, left, right, partner;
double *out, *in;
long turn;
char *program, *folder;

void wrong(const char *file, int line)
{
    fprintf(stderr, "%s:%d: wrong result on rank %d\n", file, line, rank);
    MPI_Abort(WORLD, 3);
    exit(3);
}

void find_neighbours(void)
{
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size > 1);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    int first_half = size - size / 2;
    partner = rank >= first_half ? rank - first_half
              : rank < size / 2  ? rank + first_half
                                 : MPI_PROC_NULL;
}

void reserve_buffers(long bytes)
{
    static long capacity;
    if (bytes <= capacity && capacity * size <= KEPT_BYTES)
        return;
    free(out);
    free(in);
    capacity = bytes;
    out = calloc(bytes, 1);
    in = calloc(bytes, 1);
    CHECK(out && in);
}

void begin_point(long bytes)
{
    count = (int)(bytes / sizeof(double));
    reserve_buffers((operation->shape == BLOCK_EACH ? size * bytes : bytes) + sizeof(double));
    if (family->begin)
        family->begin();
}

void repeat_case(int times)
{
    if (family->repeat)
        family->repeat(times);
    for (int i = 0; !family->repeat && i < times; i++) {
        turn++;
        operation->run();
    }
}

void end_point(void)
{
    if (family->end)
        family->end();
    reserve_buffers(sizeof(double));
    MPI_Barrier(WORLD);
}
