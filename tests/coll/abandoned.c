/* A collective that fails because ranks disagree gives back its working memory.
 *
 * ranks: 2 4
 */
#include "test.h"

enum { COUNT = 32 * 1024, REPEATS = 32, MOST_RANKS = 4 };
enum operation { REDUCE_SCATTER, INTER_ALLREDUCE, INTER_REDUCE_SCATTER, OPERATIONS };

static MPI_Comm inter;

/* Every rank depends on rank 0, whose operation is not theirs. */
static void disagree(enum operation operation)
{
    static int in[MOST_RANKS * MOST_RANKS * COUNT], out[MOST_RANKS * COUNT];
    MPI_Op op = test_rank() ? MPI_SUM : MPI_MAX;
    MPI_Request request;
    int others, code;
    MPI_Comm_remote_size(inter, &others);
    if (operation == REDUCE_SCATTER) {
        code = MPI_Reduce_scatter_block(MPI_IN_PLACE, in, COUNT, MPI_INT, op, MPI_COMM_WORLD);
    } else if (operation == INTER_ALLREDUCE) {
        code = MPI_Allreduce(in, out, COUNT, MPI_INT, op, inter);
    } else {
        MPI_Ireduce_scatter_block(in, out, others * COUNT, MPI_INT, op, inter, &request);
        code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    CHECK(code != MPI_SUCCESS);
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
}

int main(void)
{
    MPI_Comm half;
    MPI_Init(NULL, NULL);
    test_errors_return();
    MPI_Comm_split(MPI_COMM_WORLD, test_rank() % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(test_rank() % 2), 0, &inter);
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        disagree(operation);
        long long growth = -test_heap_bytes();
        for (int i = 0; i < REPEATS; i++)
            disagree(operation);
        growth += test_heap_bytes();
        /* The library keeps some scratch memory, and messages that it has yet to throw away. */
        CHECK_MSG(growth < REPEATS * COUNT * (long long)sizeof(int) / 2,
                  "operation %d left %lld bytes", operation, growth);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
