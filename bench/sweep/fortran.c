/* A few calls through Fortran; see calls.f90. */
#include "sweep.h"

enum { SENDRECV, BCAST, ALLREDUCE, ALLTOALL, BARRIER };

void call_from_fortran(int which, double *sent, double *received, int doubles, int root, int from,
                       int to);

static void call(void)
{
    int root = (int)(turn % size), blocks = operation->shape == BLOCK_EACH ? size : 1;
    for (int i = 0; i < blocks && (operation->how != BCAST || rank == root); i++)
        fill(operation->how == BCAST ? in : out + (long)i * count, count, turn);
    call_from_fortran(operation->how, out, in, count, root, left, right);
    for (int i = 0; i < blocks; i++)
        CHECK(holds(in + (long)i * count, count, turn));
}

static const struct operation operations[] = {
    {"sendrecv", call, ONE_BLOCK, SENDRECV},   {"bcast", call, ONE_BLOCK, BCAST},
    {"allreduce", call, ONE_BLOCK, ALLREDUCE}, {"alltoall", call, BLOCK_EACH, ALLTOALL},
    {"barrier", call, NO_DATA, BARRIER},       {0}};

const struct family fortran_families[] = {{"fortran", operations, .how = 0}, {0}};
