/* One-sided operations, with origin and target in any memory.
 * ranks: 2 2@2 */
#include "buffer.h"

enum { LONG_COUNT = 220 * KB, WINDOW_BYTES = 8 * LONG_COUNT };
enum flavor { CREATED, DYNAMIC, ALLOCATED };

static MPI_Datatype spaced;

static void operate(MPI_Win win, int target, MPI_Aint at, char *data, char *result)
{
    for (int count = 3; count <= LONG_COUNT; count += LONG_COUNT - 3) {
        int few = count < 1000 ? count : 20000;
        MPI_Get(result, count, MPI_INT, target, at, count, MPI_INT, win);
        MPI_Win_flush(target, win);
        MPI_Put(data, count, MPI_INT, target, at + 4, count, MPI_INT, win);
        MPI_Win_flush(target, win);
        MPI_Put(result, few, MPI_INT, target, at, few, spaced, win);
        MPI_Win_flush(target, win);
        MPI_Accumulate(data, count, MPI_INT, target, at, count, MPI_INT, MPI_SUM, win);
        MPI_Get_accumulate(data, few, spaced, result, few, MPI_INT, target, at, few, spaced,
                           MPI_BXOR, win);
        MPI_Win_flush(target, win);
    }
    /* The first swap finds the value that was fetched, and the second does not. */
    MPI_Fetch_and_op(data, result, MPI_INT, target, at, MPI_SUM, win);
    MPI_Fetch_and_op(NULL, result + 4, MPI_INT, target, at, MPI_NO_OP, win);
    MPI_Win_flush(target, win);
    MPI_Compare_and_swap(data + 4, result + 4, result + 8, MPI_INT, target, at, win);
    MPI_Compare_and_swap(data + 8, result + 4, result + 12, MPI_INT, target, at, win);
}

static void use_window(enum flavor flavor, char *memory, char *data, char *result)
{
    MPI_Win win;
    MPI_Aint starts[2] = {0};
    char *allocated = NULL;
    if (flavor == CREATED) {
        MPI_Win_create(memory, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    } else if (flavor == ALLOCATED) {
        MPI_Win_allocate(WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &allocated, &win);
        memcpy(allocated, memory, WINDOW_BYTES);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, memory, WINDOW_BYTES);
        MPI_Get_address(memory, &starts[test_rank()]);
        MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, starts, 1, MPI_AINT, MPI_COMM_WORLD);
    }
    for (int turn = 0; turn < 2; turn++) {
        int target = test_rank() ^ turn;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        operate(win, target, starts[target], data, result);
        MPI_Win_unlock(target, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (allocated)
        memcpy(memory, allocated, WINDOW_BYTES);
    MPI_Win_free(&win);
}

static void check(enum flavor flavor, enum memory target, enum memory origin)
{
    struct buffer memory = buffer_new(target, WINDOW_BYTES);
    struct buffer data = buffer_new(origin, 4 * LONG_COUNT),
                  result = buffer_new(origin, 4 * LONG_COUNT);
    for (int side = 0; side < SIDES; side++)
        use_window(flavor, memory.at[side], data.at[side], result.at[side]);
    BUFFER_FINISH(memory);
    BUFFER_FINISH(data);
    BUFFER_FINISH(result);
}

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    check(CREATED, DEVICE, DEVICE);
    check(CREATED, DEVICE, PAGEABLE);
    check(CREATED, PAGEABLE, DEVICE);
    check(DYNAMIC, DEVICE, MANAGED);
    check(ALLOCATED, PAGEABLE, DEVICE);
    MPI_Type_free(&spaced);
    return gpu_test_finish();
}
