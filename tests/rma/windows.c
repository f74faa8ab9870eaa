/* The layout of windows' memory, and what a program can ask of a window or keep on it.
 *
 * ranks: alone 3 4@2 */
#include "support.h"
#include <sys/mman.h>

static MPI_Comm machine;
static int rank, size; /* in `machine` */

static MPI_Info info_of(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static void check_hint(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[64] = "";
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK_STR(value, expected);
    MPI_Info_free(&info);
}

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int is_set;
    MPI_Win_get_attr(win, keyval, &value, &is_set);
    return is_set ? value : NULL;
}

/* Rank r has 3r bytes. */
static void shared_parts_follow_each_other(void)
{
    MPI_Win win;
    char *own, *first, *base;
    MPI_Aint bytes, unit;
    MPI_Win_allocate_shared_c(3L * rank, rank + 1, MPI_INFO_NULL, machine, &own, &win);
    memset(own, rank, 3L * rank);
    MPI_Win_fence(0, win);
    MPI_Win_shared_query_c(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK_EQ(bytes, size > 1 ? 3 : 0);
    for (int other = 1; other < size; first += bytes, other++) {
        MPI_Win_shared_query_c(win, other, &bytes, &unit, &base);
        CHECK(base == first && bytes == 3L * other && unit == other + 1 &&
              base[bytes - 1] == other);
    }
    CHECK(attribute(win, MPI_WIN_BASE) == own);
    CHECK_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), 3 * rank);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), rank + 1);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_SHARED);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    check_hint(win, "alloc_shared_noncontig", "false");
    MPI_Win_free(&win);
}

static void loose_parts_are_aligned(void)
{
    MPI_Info info = info_of("mpi_minimum_memory_alignment", "2097152");
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        MPI_Win win;
        char *own;
        if (is_shared)
            MPI_Win_allocate_shared(5, 1, info, machine, &own, &win);
        else
            MPI_Win_allocate(5, 1, info, MPI_COMM_WORLD, &own, &win);
        CHECK_EQ((uintptr_t)own % 2097152, 0);
        own[4] = 1;
        MPI_Win_free(&win);
    }
    MPI_Win win;
    char *own;
    MPI_Win_allocate_shared(0, 1, info, machine, &own, &win);
    CHECK(!own);
    check_hint(win, "alloc_shared_noncontig", "true");
    MPI_Info_set(info, "alloc_shared_noncontig", "false");
    MPI_Win_set_info(win, info);
    check_hint(win, "alloc_shared_noncontig", "false");
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void impossible_windows_fail_on_all_ranks(void)
{
    MPI_Win win;
    void *base;
    const MPI_Aint sizes[] = {(MPI_Aint)1 << 45, INTPTR_MAX};
    for (int i = 0; i < LENGTH(sizes); i++)
        CHECK_ERROR(MPI_Win_allocate(test_rank() ? 8 : sizes[i], 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                                     &base, &win),
                    MPI_ERR_NO_MEM, "the window needs ");
    if (size < test_size())
        CHECK_CLASS(MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                    MPI_ERR_RMA_SHARED);
}

/* The memory is never touched but for its last bytes. */
static void displacements_pass_four_gigabytes(void)
{
    const MPI_Aint unit = (MPI_Aint)1 << 32;
    char *memory = mmap(NULL, unit + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    MPI_Win win;
    MPI_Win_create_c(memory, unit + 1, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put_c("x", 1, MPI_CHAR, (test_rank() + 1) % test_size(), 1, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(memory[unit], 'x');
    MPI_Win_free(&win);
    munmap(memory, unit + 1);
}

static int count_deletion(MPI_Win win, int keyval, void *value, void *state)
{
    (void)keyval;
    CHECK(win == *(MPI_Win *)state);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes_are_deleted(void)
{
    struct window window = window_new(CREATED, 1);
    int keyval, deletions = 0;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, &window.handle);
    MPI_Win_set_attr(window.handle, keyval, &deletions);
    CHECK(attribute(window.handle, keyval) == &deletions);
    MPI_Win_delete_attr(window.handle, keyval);
    CHECK(deletions == 1 && !attribute(window.handle, keyval));
    MPI_Win_set_attr(window.handle, keyval, &deletions);
    MPI_Win_free_keyval(&keyval);
    window_free(&window);
    CHECK_EQ(deletions, 2);
}

static void names_and_hints_are_kept(void)
{
    struct window window = window_new(DYNAMIC, 1);
    MPI_Win win = window.handle;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_get_name(win, name, &(int){0});
    CHECK_STR(name, "");
    MPI_Win_set_name(win, "halo ");
    MPI_Win_get_name(win, name, &(int){0});
    CHECK_STR(name, "halo");
    CHECK(MPI_Win_fromint(MPI_Win_toint(win)) == win && MPI_Win_f2c(MPI_Win_c2f(win)) == win);

    MPI_Info info = info_of("accumulate_ordering", "rar,waw");
    MPI_Info_set(info, "no_locks", "perhaps");
    MPI_Info_set(info, "colour", "blue");
    MPI_Win_set_info(win, info);
    check_hint(win, "accumulate_ordering", "rar,waw");
    check_hint(win, "no_locks", "false");
    check_hint(win, "colour", "");
    MPI_Info_free(&info);
    window_free(&window);
}

static void a_request_outlasts_its_window(void)
{
    struct window window = window_new(CREATED, 1);
    MPI_Request request;
    int value = -1;
    epoch_open(&window, LOCK_ALL);
    MPI_Rget(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window.handle, &request);
    epoch_close(&window, LOCK_ALL);
    window_free(&window);
    CHECK_EQ(value, 0);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_size(machine, &size);
    shared_parts_follow_each_other();
    loose_parts_are_aligned();
    displacements_pass_four_gigabytes();
    attributes_are_deleted();
    names_and_hints_are_kept();
    a_request_outlasts_its_window();
    test_errors_return();
    impossible_windows_fail_on_all_ranks();
    MPI_Comm_free(&machine);
    return MPI_Finalize();
}
