/* A reduction that fails after its ranks have voted for their GPUs gives back its blocks.
 * ranks: 6 */
#include "buffer.h"

enum { BYTES = 512 * KB, REPEATS = 12 };

/* Bytes agree with any type, and in a vote of six, ranks 0 and 3 do not hear from each other. */
static void disagree(char *data)
{
    MPI_Datatype type = test_rank() == 0 ? MPI_INT : test_rank() == 3 ? MPI_SHORT : MPI_BYTE;
    int size;
    MPI_Type_size(type, &size);
    CHECK(MPI_Allreduce(MPI_IN_PLACE, data, BYTES / size, type, MPI_BXOR, MPI_COMM_WORLD));
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
}

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    test_errors_return();
    struct buffer data = buffer_new(DEVICE, BYTES);
    int allocations = gpu_counter("double_allocations");
    for (int i = 0; i < REPEATS; i++)
        disagree(data.at[TESTED]);
    CHECK(gpu_counter("double_allocations") - allocations < REPEATS / 2); /* blocks are kept */
    BUFFER_FINISH(data);
    return gpu_test_finish();
}
