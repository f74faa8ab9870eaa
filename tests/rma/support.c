/* Windows and epochs for the tests. */
#include "support.h"

struct window window_new(enum flavor flavor, int count)
{
    struct window window = {.flavor = flavor};
    MPI_Aint bytes = count * (MPI_Aint)sizeof(int), address;
    if (flavor == ALLOCATED) {
        MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window.own,
                         &window.handle);
        memset(window.own, 0, bytes);
    } else if (flavor == CREATED) {
        window.own = test_alloc(count, sizeof(int));
        MPI_Win_create(window.own, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                       &window.handle);
    } else {
        window.own = test_alloc(count, sizeof(int));
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.handle);
        MPI_Win_attach(window.handle, window.own, bytes);
    }
    window.addresses = test_alloc(test_size(), sizeof(MPI_Aint));
    MPI_Get_address(window.own, &address);
    MPI_Allgather(&address, 1, MPI_AINT, window.addresses, 1, MPI_AINT, MPI_COMM_WORLD);
    return window;
}

void window_free(struct window *window)
{
    MPI_Win_free(&window->handle);
    CHECK(window->handle == MPI_WIN_NULL);
    if (window->flavor != ALLOCATED)
        free(window->own);
    free(window->addresses);
}

MPI_Aint window_at(const struct window *window, int rank, int index)
{
    return window->flavor == DYNAMIC ? window->addresses[rank] + index * (MPI_Aint)sizeof(int)
                                     : index;
}

void epoch_open(const struct window *window, enum style style)
{
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->handle);
    } else if (style == POST_AND_START) {
        MPI_Group all;
        MPI_Win_get_group(window->handle, &all);
        MPI_Win_post(all, 0, window->handle);
        MPI_Win_start(all, 0, window->handle);
        MPI_Group_free(&all);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (style == LOCK_ALL)
        MPI_Win_lock_all(0, window->handle);
    for (int rank = 0; style == LOCK_EACH && rank < test_size(); rank++)
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window->handle);
}

void epoch_close(const struct window *window, enum style style)
{
    if (style == LOCK_ALL)
        MPI_Win_unlock_all(window->handle);
    for (int rank = 0; style == LOCK_EACH && rank < test_size(); rank++)
        MPI_Win_unlock(rank, window->handle);
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->handle);
    } else if (style == POST_AND_START) {
        MPI_Win_complete(window->handle);
        MPI_Win_wait(window->handle);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
