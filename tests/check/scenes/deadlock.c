/* Ranks that can never go on. */
#include "scene.h"

#include <pthread.h>

SCENE(ring)
{
    MPI_Ssend(out, 1, MPI_INT, (rank + 1) % size, 0, WORLD); /* @ring */
}

SCENE(wildcards)
{
    MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); /* @wildcards */
}

SCENE(others_compute)
{
    if (rank % 2 == 0)
        compute_for_ever();
    MPI_Probe(4 - rank, 5, WORLD, IGNORE); /* @probe */
}

SCENE(all_and_any)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 1, MPI_INT, 1 - rank, 1, WORLD, &requests[0]); /* @first */
    MPI_Issend(out, 1, MPI_INT, 1 - rank, 2, WORLD, &requests[1]);
    if (rank == 0)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* @waitall */
    else
        MPI_Waitany(2, requests, &(int){0}, IGNORE); /* @waitany */
}

SCENE(across_communicators)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);       /* @copy */
    MPI_Barrier(rank ? copy : WORLD); /* @barrier */
}

SCENE(wrong_communicator)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0)
        MPI_Send(out, LONG, MPI_INT, 1, 0, copy); /* @on_copy */
    else
        MPI_Recv(in, LONG, MPI_INT, 0, 0, WORLD, IGNORE);
}

/* Rank 0 finalizes after rank 1 has long been waiting, and rank 2 never does. */
SCENE(peer_finalizes_late)
{
    if (rank == 0)
        compute(500);
    else if (rank == 1)
        MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* @abandoned */
    else
        compute_for_ever();
}

/* Rank 1 first waits for a lower rank, and only later for one that waits for it. */
SCENE(cycle_forms_late)
{
    if (rank == 0) {
        compute(500);
        MPI_Send(out, 1, MPI_INT, 2, 0, WORLD);
        compute_for_ever();
    }
    if (rank == 2)
        MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Recv(in, 1, MPI_INT, 3 - rank, 0, WORLD, IGNORE); /* @late_cycle */
}

SCENE(itself)
{
    MPI_Send(out, LONG, MPI_INT, 0, 0, MPI_COMM_SELF); /* @itself */
}

static void *receive(void *tag)
{
    MPI_Recv(&(int){0}, 1, MPI_INT, 1 - rank, *(int *)tag, WORLD, IGNORE); /* @thread */
    return NULL;
}

SCENE(threads_all_wait)
{
    pthread_t thread;
    pthread_create(&thread, NULL, receive, &(int){1});
    receive(&(int){2});
}

static void *send_late(void *unused)
{
    compute(1800);
    MPI_Send(out, 1, MPI_INT, 1 - rank, 0, WORLD);
    return unused;
}

SCENE(threads_stand_still)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    receive(&(int){0});
    pthread_join(thread, NULL);
}
