/* Threads that have no CUDA context pass GPU buffers, and progress each other's messages.
 * ranks: 2
 * env: default
 * env: CUDA_DOUBLE_GPUS=1
 * env: CUDA_DOUBLE_LACKS=ipc
 * label: threaded */
#include "buffer.h"
#include <pthread.h>

enum { THREADS = 3, BYTES = MB };

static struct worker {
    pthread_t thread;
    MPI_Comm comm;
    struct buffer out, in;
} workers[THREADS];

static void *work(void *argument)
{
    const struct worker *worker = argument;
    int peer = !test_rank();
    for (int side = 0; side < SIDES; side++) {
        char *out = worker->out.at[side], *in = worker->in.at[side];
        for (int bytes = BYTES; bytes > 0; bytes /= 8) {
            MPI_Sendrecv(out, bytes, MPI_BYTE, peer, 0, in, bytes, MPI_BYTE, peer, 0, worker->comm,
                         MPI_STATUS_IGNORE);
            MPI_Allreduce(in, out, bytes / 4, MPI_INT, MPI_SUM, worker->comm);
        }
    }
    return NULL;
}

int main(void)
{
    gpu_test_start(MPI_THREAD_MULTIPLE);
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &worker->comm);
        worker->out = buffer_new(DEVICE, BYTES);
        worker->in = buffer_new(POOL, BYTES);
        CHECK(!pthread_create(&worker->thread, NULL, work, worker));
    }
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        pthread_join(worker->thread, NULL);
        BUFFER_FINISH(worker->out);
        BUFFER_FINISH(worker->in);
        MPI_Comm_free(&worker->comm);
    }
    return gpu_test_finish();
}
