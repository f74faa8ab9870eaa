/* Under oversubscription, a wait leaves a long message of a later collective in its ring, which
 * saves a copy. It still finds what it needs behind one.
 *
 * ranks: 3
 * env: TUTTI_CORES=1
 */
#include "counter.h"
#include <sched.h>
#include <stdatomic.h>

#define WORLD MPI_COMM_WORLD

enum { COUNT = 5000, ROOT = 1, ROUNDS_TO_TAKE_RINGS = 100 };

static int numbers[COUNT];
static atomic_int *arrivals;

/* A barrier that reads no message. */
static void meet(void)
{
    static int meetings;
    meetings++;
    for (++*arrivals; *arrivals < meetings * test_size();)
        sched_yield();
}

/* Rank 0 awaits a short message from `sender`, with the broadcast's data waiting already. */
static void receive_before_broadcast(int sender)
{
    MPI_Request request;
    int rank = test_rank();
    for (int i = 0; i < COUNT; i++)
        numbers[i] = rank == ROOT ? i + sender : -1;
    meet();
    if (rank == ROOT)
        MPI_Ibcast(numbers, COUNT, MPI_INT, ROOT, WORLD, &request);
    if (rank == sender)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    meet();
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, sender, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(counter_finish(counter_of_unexpected_messages()), sender == ROOT);
    }
    if (rank != ROOT)
        MPI_Ibcast(numbers, COUNT, MPI_INT, ROOT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(numbers[i], i + sender);
    meet();
}

int main(void)
{
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate_shared(sizeof *arrivals, 1, MPI_INFO_NULL, WORLD, &arrivals, &window);
    *arrivals = 0;
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &arrivals);
    for (int i = 0; i < ROUNDS_TO_TAKE_RINGS; i++)
        MPI_Barrier(WORLD);
    receive_before_broadcast(ROOT + 1);
    receive_before_broadcast(ROOT);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
