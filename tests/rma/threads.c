/* Threads share one epoch, and contend for the locks of windows of their own.
 *
 * ranks: 2
 * label: threaded
 */
#include "support.h"
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 150 };

static struct window common, windows[THREADS];

static void *work(void *argument)
{
    const struct window *own = argument;
    for (int i = 0, seen; i < ROUNDS; i++) {
        int rank = i % 2;
        MPI_Fetch_and_op(&(int){1}, &seen, MPI_INT, rank, 0, MPI_SUM, common.handle);
        MPI_Win_flush(rank, common.handle);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, own->handle);
        MPI_Get(&seen, 1, MPI_INT, rank, 0, 1, MPI_INT, own->handle);
        MPI_Win_flush(rank, own->handle);
        seen++;
        MPI_Put(&seen, 1, MPI_INT, rank, 0, 1, MPI_INT, own->handle);
        MPI_Win_unlock(rank, own->handle);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        pthread_t threads[THREADS];
        common = window_new(flavor, 1);
        for (int i = 0; i < THREADS; i++)
            windows[i] = window_new(flavor, 1);
        epoch_open(&common, LOCK_ALL);
        for (int i = 0; i < THREADS; i++)
            CHECK_EQ(pthread_create(&threads[i], NULL, work, &windows[i]), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        epoch_close(&common, LOCK_ALL);
        CHECK_EQ(common.own[0], THREADS * ROUNDS);
        for (int i = 0; i < THREADS; i++) {
            CHECK_EQ(windows[i].own[0], ROUNDS);
            window_free(&windows[i]);
        }
        window_free(&common);
    }
    return MPI_Finalize();
}
