/* 50,000 receives match in the reverse order of their messages, posted early or late.
 *
 * ranks: 1 2
 */
#include "message.h"

enum { DEPTH = 50000 };

static int out[DEPTH], in[DEPTH];
static MPI_Request sends[DEPTH], receives[DEPTH];

static void post_receives(int source)
{
    for (int tag = DEPTH - 1; tag >= 0; tag--) {
        in[tag] = -1;
        MPI_Irecv(&in[tag], 1, MPI_INT, source, tag, WORLD, &receives[tag]);
    }
}

static void post_sends(void)
{
    for (int tag = 0; tag < DEPTH; tag++) {
        out[tag] = tag * size + rank;
        MPI_Isend(&out[tag], 1, MPI_INT, right, tag, WORLD, &sends[tag]);
    }
}

static void match(int source, bool posted_early)
{
    if (posted_early)
        post_receives(source);
    MPI_Barrier(WORLD);
    post_sends();
    if (!posted_early) {
        MPI_Probe(left, DEPTH - 1, WORLD, MPI_STATUS_IGNORE);
        post_receives(source);
    }
    MPI_Waitall(DEPTH, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(DEPTH, sends, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < DEPTH; tag++)
        CHECK_EQ(in[tag], tag * size + left);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int posted_early = 0; posted_early < 2; posted_early++) {
        match(left, posted_early);
        match(MPI_ANY_SOURCE, posted_early);
    }
    return p2p_finalize();
}
