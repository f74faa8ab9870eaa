/* MPI_THREAD_MULTIPLE. Each thread has a communicator and buffers of its own, and the time is that
 * in which all of them make one call. */
#include "sweep.h"
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 4 };

static struct worker {
    pthread_t thread;
    MPI_Comm comm;
    double *out, *in;
} workers[MOST_THREADS];

static _Thread_local struct worker *self;
static pthread_barrier_t gate;
static int calls; /* for each thread to make; none when the point is over */

static void sendrecv(void)
{
    MPI_Sendrecv(DATA(self->out), right, 0, DATA(self->in), left, 0, self->comm, MPI_STATUS_IGNORE);
}

static void nonblocking(void)
{
    MPI_Request requests[2];
    MPI_Irecv(DATA(self->in), left, 0, self->comm, &requests[0]);
    MPI_Isend(DATA(self->out), right, 0, self->comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void allreduce(void)
{
    MPI_Allreduce(self->out, DATA(self->in), MPI_MAX, self->comm);
}

/* Returns whether there was a batch. */
static bool work(void)
{
    pthread_barrier_wait(&gate);
    int times = calls;
    for (int i = 0; i < times; i++) {
        fill(self->out, count, turn + i);
        operation->run();
        CHECK(holds(self->in, count, turn + i));
    }
    pthread_barrier_wait(&gate);
    return times;
}

static void *keep_working(void *worker)
{
    self = worker;
    while (work())
        continue;
    return NULL;
}

static void repeat(int times)
{
    calls = times;
    work();
    turn += times;
}

static void begin(void)
{
    pthread_barrier_init(&gate, NULL, family->how);
    self = workers;
    for (struct worker *worker = workers; worker < workers + family->how; worker++) {
        MPI_Comm_dup(WORLD, &worker->comm);
        worker->out = calloc(count + 1, sizeof *out);
        worker->in = calloc(count + 1, sizeof *in);
        CHECK(worker == self || !pthread_create(&worker->thread, NULL, keep_working, worker));
    }
}

static void end(void)
{
    repeat(0);
    for (struct worker *worker = workers; worker < workers + family->how; worker++) {
        if (worker != self)
            pthread_join(worker->thread, NULL);
        MPI_Comm_free(&worker->comm);
        free(worker->out);
        free(worker->in);
    }
    pthread_barrier_destroy(&gate);
}

static const struct operation operations[] = {{"sendrecv", sendrecv, ONE_BLOCK, 0},
                                              {"isend", nonblocking, ONE_BLOCK, 0},
                                              {"allreduce", allreduce, ONE_BLOCK, 0},
                                              {0}};

const struct family thread_families[] = {
    {"threads-2", operations, begin, repeat, end, 2},
    {"threads-4", operations, begin, repeat, end, MOST_THREADS},
    {0}};
