/* MPI_PROC_NULL stands for the lowest rank that has memory, whether or not the caller can reach it.
 *
 * ranks: 2
 */
#include "test.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    char memory[11], *base;
    MPI_Win win;
    MPI_Aint size;
    MPI_Win_create(memory, 10 + test_rank(), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &(int){0}, &base);
    CHECK_EQ(size, test_rank() == 0 ? 10 : 0);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
