/* No rank leaves a barrier before the last one has entered it.
 *
 * ranks: 2 3 7 20
 * env: TUTTI_CORES=1
 * env: TUTTI_CORES=64
 */
#include "test.h"

#include <time.h>

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* All ranks are on one machine, so they share this clock. */
static long long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void barrier(enum form form, MPI_Request *persistent)
{
    MPI_Request request;
    if (form == BLOCKING) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (form == NONBLOCKING) {
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Start(persistent);
        MPI_Wait(persistent, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Request persistent;
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    for (int late = 0; late < test_size(); late++) {
        for (int form = 0; form < FORMS; form++) {
            if (test_rank() == late)
                nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
            long long entered = nanoseconds(), last_entered;
            barrier(form, &persistent);
            long long left = nanoseconds();
            MPI_Allreduce(&entered, &last_entered, 1, MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
            CHECK_MSG(left >= last_entered, "form %d let a rank out before rank %d came", form,
                      late);
        }
    }
    MPI_Request_free(&persistent);
    MPI_Finalize();
    return 0;
}
