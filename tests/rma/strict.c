/* Strict checking passes the messages of a window, whose target knows only where a type's bytes
 * lie.
 *
 * ranks: 2
 * env: TUTTI_CHECK=strict
 */
#include "test.h"

enum { COUNT = 1000 };

int main(void)
{
    MPI_Init(NULL, NULL);
    int peer = !test_rank(), out[COUNT], back[COUNT], memory[COUNT][2] = {0};
    for (int i = 0; i < COUNT; i++)
        out[i] = i + 1;
    MPI_Datatype column;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, COUNT, MPI_INT, peer, 0, 1, column, win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(out, COUNT, MPI_INT, peer, 0, 1, column, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Get(back, COUNT, MPI_INT, peer, 0, 1, column, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQ(back[i], 2 * out[i]);
        CHECK_EQ(memory[i][1], 0);
    }
    MPI_Win_free(&win);
    MPI_Type_free(&column);
    return MPI_Finalize();
}
