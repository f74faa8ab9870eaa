/* Mistakes with windows. */
#include "scene.h"

static MPI_Win allocated(void)
{
    MPI_Win win;
    MPI_Win_allocate(8, 4, MPI_INFO_NULL, WORLD, &(void *){NULL}, &win); /* @allocate */
    return win;
}

static MPI_Win created(void)
{
    MPI_Win win;
    MPI_Win_create(in, 8, 4, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_name(win, "cells");
    return win;
}

SCENE(past_the_end)
{
    MPI_Win win = allocated();
    MPI_Win_fence(0, win);
    MPI_Put(out, 2, MPI_INT, 0, rank, 2, MPI_INT, win); /* @put */
    MPI_Win_fence(0, win);
}

SCENE(no_epoch)
{
    MPI_Win win = allocated();
    if (rank == 1)
        MPI_Get(in, 1, MPI_INT, 0, 0, 1, MPI_INT, win); /* @early */
    MPI_Win_free(&win);
}

SCENE(unattached)
{
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 1)
        MPI_Get(in, 1, MPI_INT, 0, 64, 1, MPI_INT, win); /* @get */
    MPI_Win_fence(0, win);                               /* @closing */
}

/* Rank 1 holds rank 0's lock, and waits for rank 2, who wants it. */
static void hold_and_wait(MPI_Win win)
{
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Barrier(WORLD);
    if (rank == 2)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);  /* @lock */
    MPI_Recv(in, 1, MPI_INT, 2, 0, WORLD, IGNORE); /* @recv */
}

SCENE(held_in_memory)
{
    hold_and_wait(allocated());
}

/* With so many windows, shared memory has no room for another lock. */
SCENE(held_at_target)
{
    for (int i = 0; i < 64; i++)
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &(MPI_Win){0});
    hold_and_wait(created());
}

/* Rank 2 could send orders at any time, but none would help. */
SCENE(never_posted)
{
    MPI_Win win = created();
    MPI_Group all, other;
    if (rank == 2)
        compute_for_ever();
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &(int){1 - rank}, &other);
    MPI_Win_start(other, 0, win); /* @start */
}

SCENE(skipped_fence)
{
    MPI_Win win = allocated();
    if (rank == 0)
        MPI_Win_fence(0, win); /* @fence */
    MPI_Win_free(&win);        /* @free */
}
