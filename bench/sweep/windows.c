/* Every one-sided operation, and each kind of synchronisation, on each kind of window. Every rank
 * works on the next one's part. */
#include "sweep.h"
#include <stdlib.h>

/* The synchronisation, and then what the operation does. */
enum { FENCE, POST_START, LOCK, FLUSH, NO_WINDOW, SYNCHRONISATION = 7, READS = 8 };

static MPI_Win win;
static double *part;
static MPI_Aint place; /* of the next rank's part */
static MPI_Group origins, targets;
static MPI_Request request;

#define TARGET right, place, count, MPI_DOUBLE

static void put(void)
{
    MPI_Put(DATA(out), TARGET, win);
}

static void get(void)
{
    MPI_Get(DATA(in), TARGET, win);
}

static void accumulate(void)
{
    MPI_Accumulate(DATA(out), TARGET, MPI_MAX, win);
}

static void get_accumulate(void)
{
    MPI_Get_accumulate(DATA(out), DATA(in), TARGET, MPI_MAX, win);
}

static void rput(void)
{
    MPI_Rput(DATA(out), TARGET, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rget(void)
{
    MPI_Rget(DATA(in), TARGET, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void raccumulate(void)
{
    MPI_Raccumulate(DATA(out), TARGET, MPI_MAX, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rget_accumulate(void)
{
    MPI_Rget_accumulate(DATA(out), DATA(in), TARGET, MPI_MAX, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void fetch_and_op(void)
{
    MPI_Fetch_and_op(&turn, in, MPI_LONG, right, place, MPI_SUM, win);
}

static void compare_and_swap(void)
{
    MPI_Compare_and_swap(&turn, out, in, MPI_LONG, right, place, win);
}

static MPI_Aint part_bytes(void)
{
    return (MPI_Aint)((count + 1) * sizeof *part);
}

static void make_window(void)
{
    place = 0;
    if (family->how == MPI_WIN_FLAVOR_ALLOCATE) {
        MPI_Win_allocate(part_bytes(), 1, MPI_INFO_NULL, WORLD, &part, &win);
        return;
    }
    part = malloc(part_bytes());
    if (family->how == MPI_WIN_FLAVOR_CREATE) {
        MPI_Win_create(part, part_bytes(), 1, MPI_INFO_NULL, WORLD, &win);
        return;
    }
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, part, part_bytes());
    MPI_Get_address(part, &place);
    MPI_Sendrecv_replace(&place, 1, MPI_AINT, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
}

static void free_window(void)
{
    if (family->how == MPI_WIN_FLAVOR_DYNAMIC) {
        MPI_Barrier(WORLD);
        MPI_Win_detach(win, part);
    }
    MPI_Win_free(&win);
    if (family->how != MPI_WIN_FLAVOR_ALLOCATE)
        free(part);
}

static void make_and_free(void)
{
    make_window();
    free_window();
}

static void synchronise(int how, bool opens)
{
    if (how == FENCE) {
        MPI_Win_fence(opens ? MPI_MODE_NOPRECEDE : MPI_MODE_NOSUCCEED, win);
    } else if (how == POST_START && opens) {
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
    } else if (how == POST_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else if (how == LOCK && opens) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
    } else if (how == LOCK) {
        MPI_Win_unlock(right, win);
    } else if (how == FLUSH && !opens) {
        MPI_Win_flush(right, win);
    }
}

/* Only a target that takes part knows when to write or read its part. */
static void repeat(int times)
{
    int how = operation->how & SYNCHRONISATION;
    bool reads = operation->how & READS, is_active = how == FENCE || how == POST_START;
    for (int i = 0; i < times; i++) {
        turn++;
        if (!reads || is_active)
            fill(reads ? part : out, count, turn);
        synchronise(how, true);
        operation->run();
        synchronise(how, false);
        if (reads || is_active)
            CHECK(holds(reads ? in : part, count, is_active ? turn : 0));
    }
}

static void begin(void)
{
    if (operation->how == NO_WINDOW)
        return;
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &left, &origins);
    MPI_Group_incl(world, 1, &right, &targets);
    MPI_Group_free(&world);
    make_window();
    for (int i = 0; i <= count; i++)
        part[i] = out[i] = 0;
    MPI_Barrier(WORLD);
    if ((operation->how & SYNCHRONISATION) == FLUSH)
        MPI_Win_lock_all(0, win);
}

static void end(void)
{
    if (operation->how == NO_WINDOW)
        return;
    if ((operation->how & SYNCHRONISATION) == FLUSH)
        MPI_Win_unlock_all(win);
    free_window();
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

/* The last few are timed on dynamic windows too. */
enum { NOT_ON_DYNAMIC = 14 };
static const struct operation operations[] = {
    {"put-post", put, ONE_BLOCK, POST_START},
    {"get-post", get, ONE_BLOCK, POST_START | READS},
    {"put-lock", put, ONE_BLOCK, LOCK},
    {"get-lock", get, ONE_BLOCK, LOCK | READS},
    {"get-fence", get, ONE_BLOCK, FENCE | READS},
    {"accumulate-fence", accumulate, ONE_BLOCK, FENCE},
    {"accumulate-flush", accumulate, ONE_BLOCK, FLUSH},
    {"get_accumulate-flush", get_accumulate, ONE_BLOCK, FLUSH | READS},
    {"rput-flush", rput, ONE_BLOCK, FLUSH},
    {"rget-flush", rget, ONE_BLOCK, FLUSH | READS},
    {"raccumulate-flush", raccumulate, ONE_BLOCK, FLUSH},
    {"rget_accumulate-flush", rget_accumulate, ONE_BLOCK, FLUSH | READS},
    {"compare_and_swap-flush", compare_and_swap, NO_DATA, FLUSH},
    {"put-flush", put, ONE_BLOCK, FLUSH},
    {"get-flush", get, ONE_BLOCK, FLUSH | READS},
    {"put-fence", put, ONE_BLOCK, FENCE},
    {"fetch_and_op-flush", fetch_and_op, NO_DATA, FLUSH},
    {"make", make_and_free, NO_DATA, NO_WINDOW},
    {0}};

const struct family window_families[] = {
    {"allocated", operations, begin, repeat, end, MPI_WIN_FLAVOR_ALLOCATE},
    {"created", operations, begin, repeat, end, MPI_WIN_FLAVOR_CREATE},
    {"dynamic", operations + NOT_ON_DYNAMIC, begin, repeat, end, MPI_WIN_FLAVOR_DYNAMIC},
    {0}};
