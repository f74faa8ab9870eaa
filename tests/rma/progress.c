/* Correct programs that wait on windows in awkward ways finish, with no report of a deadlock.
 *
 * ranks: 4 4@2
 * env: TUTTI_STALL=5 */
#include "support.h"
#include <unistd.h>

static void compute(void)
{
    usleep(60 * 1000);
}

static void tell(int rank)
{
    MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static void hear(int rank)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void visit(const struct window *window, int lock_type)
{
    MPI_Win_lock(lock_type, 0, 0, window->handle);
    MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, window_at(window, 0, 0), 1, MPI_INT, MPI_SUM,
                   window->handle);
    MPI_Win_unlock(0, window->handle);
}

/* Rank 0 waits for 2, and 2 for rank 0's lock. Only the holder, rank 1, keeps that from closing. */
static void the_holder_computes(const struct window *window)
{
    if (test_rank() == 0) {
        hear(2);
        CHECK_EQ(window->own[0], 1);
    } else if (test_rank() == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        tell(2);
        compute();
        MPI_Win_unlock(0, window->handle);
    } else if (test_rank() == 2) {
        hear(1);
        visit(window, MPI_LOCK_SHARED);
        tell(0);
    }
}

/* The reader that holds the lock waits for another, who comes after a writer. */
static void a_reader_passes_a_writer(const struct window *window)
{
    if (test_rank() == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->handle);
        tell(2);
        compute();
        tell(3);
        hear(3);
        MPI_Win_unlock(0, window->handle);
    } else if (test_rank() > 1) {
        hear(1);
        visit(window, test_rank() == 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED);
        if (test_rank() == 3)
            tell(1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(test_rank() || window->own[0] == 2);
}

static void readers_do_not_starve_a_writer(const struct window *window)
{
    if (test_rank() == 3) {
        usleep(2000);
        visit(window, MPI_LOCK_EXCLUSIVE);
    }
    for (int seen = 0; !seen;) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->handle);
        MPI_Get(&seen, 1, MPI_INT, 0, window_at(window, 0, 0), 1, MPI_INT, window->handle);
        MPI_Win_unlock(0, window->handle);
    }
}

static void a_target_polls_its_memory(const struct window *window)
{
    if (test_rank()) {
        visit(window, MPI_LOCK_SHARED);
        return;
    }
    MPI_Win_lock_all(0, window->handle);
    while (*(volatile int *)window->own < 3)
        MPI_Win_sync(window->handle);
    MPI_Win_unlock_all(window->handle);
}

static void a_target_tests_for_its_origins(const struct window *window)
{
    MPI_Group all, target;
    MPI_Win_get_group(window->handle, &all);
    MPI_Group_incl(all, 1, &(int){0}, &target);
    if (test_rank() == 0) {
        compute();
        MPI_Win_post(all, 0, window->handle);
    }
    MPI_Win_start(target, 0, window->handle);
    MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, window_at(window, 0, 0), 1, MPI_INT, MPI_SUM,
                   window->handle);
    MPI_Win_complete(window->handle);
    for (int is_over = test_rank(); !is_over;)
        MPI_Win_test(window->handle, &is_over);
    CHECK(test_rank() || window->own[0] == 4);
    MPI_Group_free(&all);
    MPI_Group_free(&target);
}

int main(int argc, char **argv)
{
    void (*const tests[])(const struct window *) = {
        the_holder_computes, a_reader_passes_a_writer, readers_do_not_starve_a_writer,
        a_target_polls_its_memory, a_target_tests_for_its_origins};
    MPI_Init(&argc, &argv);
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++)
        for (int i = 0; i < LENGTH(tests); i++) {
            struct window window = window_new(flavor, 1);
            tests[i](&window);
            window_free(&window);
        }
    return MPI_Finalize();
}
