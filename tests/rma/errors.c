/* Wrong one-sided calls return errors that name the cause, and leave the window usable.
 *
 * ranks: 2 */
#include "support.h"

enum { CELLS = 4, LONG = 100000 };

static int data[LONG], other;

#define ONE(disp) data, 1, MPI_INT, other, disp, 1, MPI_INT

static void ignore(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
}

static void outside_epochs(MPI_Win win)
{
    CHECK_ERROR(MPI_Put(ONE(0), win), MPI_ERR_RMA_SYNC, "target_rank=");
    CHECK_ERROR(MPI_Win_unlock(other, win), MPI_ERR_RMA_SYNC, "rank=");
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(other, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(-5, other, 0, win), MPI_ERR_LOCKTYPE, "lock_type=-5");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win), MPI_ERR_RANK, "rank=2");
    CHECK_ERROR(MPI_Win_fence(-1, win), MPI_ERR_ASSERT, "assert=-1");

    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Get(ONE(0), win));
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "the epoch of MPI_Win_fence");
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    CHECK_CLASS(MPI_Get(ONE(0), win), MPI_ERR_RMA_SYNC);

    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, test_rank(), 0, win));
    CHECK_CLASS(MPI_Get(ONE(0), win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, test_rank(), 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "the epoch of MPI_Win_lock");
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_unlock(test_rank(), win));
    CHECK_CLASS(MPI_Get(ONE(0), win), MPI_ERR_RMA_SYNC);
}

static void outside_the_window(MPI_Win win)
{
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    CHECK_OK(MPI_Get(ONE(CELLS - 1), win));
    CHECK_ERROR(MPI_Put(ONE(CELLS), win), MPI_ERR_RMA_RANGE, "1 of MPI_INT at target_disp=4");
    CHECK_CLASS(MPI_Put(ONE(INTPTR_MAX / 2), win), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Put(ONE(-1), win), MPI_ERR_DISP, "target_disp=-1");
    CHECK_CLASS(MPI_Put(data, 2, MPI_INT, other, 0, 1, backwards, win), MPI_ERR_RMA_RANGE);
    CHECK_OK(MPI_Put(data + 1, 2, MPI_INT, other, 1, 1, backwards, win));
    CHECK_OK(MPI_Put(NULL, 0, MPI_INT, other, CELLS + 1, 0, MPI_INT, win));
    CHECK_OK(MPI_Put(data, 1, MPI_INT, MPI_PROC_NULL, CELLS, 1, MPI_INT, win));
    CHECK_ERROR(MPI_Put(data, 1, MPI_INT, 2, 0, 1, MPI_INT, win), MPI_ERR_RANK, "target_rank=2");
    MPI_Type_free(&backwards);
}

static void wrong_types(MPI_Win win)
{
    MPI_Op op;
    MPI_Op_create(ignore, true, &op);
    CHECK_ERROR(MPI_Put(data, 2, MPI_INT, other, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE,
                "the origin's 2 of MPI_INT do not fit in the target's 1 of MPI_INT");
    CHECK_ERROR(MPI_Get(data, 1, MPI_INT, other, 0, 1, MPI_FLOAT, win), MPI_ERR_TYPE,
                "the target's 1 of MPI_FLOAT do not match the origin's 1 of MPI_INT");
    CHECK_CLASS(MPI_Get_c(data, 1, MPI_INT, other, 0, INT64_MAX, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Accumulate(data, 3, MPI_BYTE, other, 0, 1, MPI_INT, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(ONE(0), op, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(ONE(0), MPI_MAXLOC, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Compare_and_swap(data, data, data + 1, MPI_FLOAT, other, 0, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Fetch_and_op(NULL, data, MPI_INT, other, 2, MPI_SUM, win), MPI_ERR_BUFFER);
    CHECK_OK(MPI_Fetch_and_op(NULL, data + 8, MPI_INT, other, 2, MPI_NO_OP, win));
    CHECK_OK(MPI_Get_accumulate(NULL, -1, MPI_DATATYPE_NULL, data + 9, 1, MPI_INT, other, 2, 1,
                                MPI_INT, MPI_NO_OP, win));
    CHECK_CLASS(MPI_Win_attach(win, data, 4), MPI_ERR_RMA_FLAVOR);
    CHECK_CLASS(MPI_Win_set_attr(win, MPI_WIN_SIZE, data), MPI_ERR_KEYVAL);
    MPI_Op_free(&op);
}

/* Only the target can tell, so the error comes from the call that completes the operation. */
static void unattached_memory(void)
{
    static int results[LONG];
    struct window window = window_new(DYNAMIC, CELLS);
    MPI_Win win = window.handle;
    MPI_Aint at = window_at(&window, other, 0);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_attach(win, window.own + 1, 4), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_detach(win, window.own + 1), MPI_ERR_RMA_ATTACH);
    epoch_open(&window, LOCK_ALL);
    CHECK_CLASS(MPI_Put(data, 1, MPI_INT, test_rank(), 8, 1, MPI_INT, win), MPI_ERR_RMA_RANGE);
    data[0] = 1;
    CHECK_OK(MPI_Put(data, LONG, MPI_INT, other, at, LONG, MPI_INT, win));
    CHECK_OK(MPI_Get(results, 1, MPI_INT, other, 8, 1, MPI_INT, win));
    CHECK_ERROR(MPI_Win_flush(other, win), MPI_ERR_RMA_RANGE, "rank ");
    CHECK_OK(MPI_Get_accumulate(data, LONG, MPI_INT, results, LONG, MPI_INT, other, at, LONG,
                                MPI_INT, MPI_SUM, win));
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_ERR_RMA_RANGE);
    epoch_close(&window, LOCK_ALL);
    CHECK_EQ(window.own[0], 0);

    /* A type may step over what is not attached. */
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, CELLS - 1, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    CHECK_OK(MPI_Win_detach(win, window.own));
    CHECK_OK(MPI_Win_attach(win, window.own, sizeof(int)));
    CHECK_OK(MPI_Win_attach(win, window.own + CELLS - 1, sizeof(int)));
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Put((int[]){5, 6}, 2, MPI_INT, other, at, 1, ends, win));
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK(window.own[0] == 5 && window.own[CELLS - 1] == 6);
    MPI_Type_free(&ends);
    window_free(&window);
}

static MPI_Win last_win;
static int last_class;

static void remember(MPI_Win *win, int *code, ...)
{
    last_win = *win;
    MPI_Error_class(*code, &last_class);
}

static void handlers_hear(MPI_Win win)
{
    MPI_Errhandler handler;
    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(remember, &handler);
    CHECK_CLASS(MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler), MPI_ERR_ERRHANDLER);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    CHECK_OK(MPI_Win_call_errhandler(win, MPI_ERR_OTHER));
    CHECK(last_win == win && last_class == MPI_ERR_OTHER);
    MPI_Put(data, -1, MPI_INT, other, 0, 1, MPI_INT, win);
    CHECK_EQ(last_class, MPI_ERR_COUNT);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    other = 1 - test_rank();
    test_errors_return();
    MPI_Win win;
    CHECK_CLASS(MPI_Win_create(data, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(data, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN, "win=MPI_WIN_NULL");
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        struct window window = window_new(flavor, CELLS);
        handlers_hear(window.handle);
        outside_epochs(window.handle);
        epoch_open(&window, LOCK_ALL);
        outside_the_window(window.handle);
        wrong_types(window.handle);
        epoch_close(&window, LOCK_ALL);
        window_free(&window);
    }
    unattached_memory();
    return MPI_Finalize();
}
