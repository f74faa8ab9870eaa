/* Heat flows along a rod, and the job outlives its ranks. Each rank's checkpoint is also in the
 * memory of a buddy. After a death the survivors shrink their communicator, divide the rod anew,
 * and go on from the last checkpoint.
 *
 *     mpiexec --with-ft ulfm -n 6 ./heat_survivor 2
 *
 * has rank 2 kill itself half way. */
#include "check.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>

enum { POINTS = 65536, STEPS = 600, STEPS_PER_CHECKPOINT = 20, MISSING = -1 };

struct piece {
    int step, first, count;
    double *values; /* from 1 to count, with room for a halo at each end */
};

struct checkpoint {
    struct piece own, guarded;
};

static MPI_Comm comm;
static int rank, size;

/* It gives the start and the ends of the rod, and checks the rest. */
static double exact(int point, int step)
{
    return (double)point * point + step / 2.0;
}

static int first_point(int owner)
{
    return (int)((long long)POINTS * owner / size);
}

static struct piece new_piece(int owner, int step)
{
    struct piece piece = {step, first_point(owner), first_point(owner + 1) - first_point(owner),
                          NULL};
    piece.values = calloc(piece.count + 2, sizeof(double));
    CHECK(piece.values != NULL);
    return piece;
}

static void free_checkpoint(struct checkpoint *checkpoint)
{
    free(checkpoint->own.values);
    free(checkpoint->guarded.values);
}

/* Only some ranks see a call fail. Revoking frees those that wait for them, and the agreement gives
 * all survivors the same answer. */
static bool all_succeeded(bool has_succeeded)
{
    int flag = has_succeeded;
    if (!has_succeeded)
        MPIX_Comm_revoke(comm);
    return MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS && flag;
}

static bool shift(const double *out, int out_count, int to, double *in, int in_count, int from)
{
    return MPI_Sendrecv(out, out_count, MPI_DOUBLE, to, 0, in, in_count, MPI_DOUBLE, from, 0, comm,
                        MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

static bool take_step(struct piece *rod)
{
    double *u = rod->values;
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, last = rod->count;
    int right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    u[0] = exact(-1, rod->step);
    u[last + 1] = exact(POINTS, rod->step);
    if (!shift(&u[1], 1, left, &u[last + 1], 1, right) || !shift(&u[last], 1, right, u, 1, left))
        return false;
    double before = u[0];
    for (int i = 1; i <= last; i++) {
        double here = u[i];
        u[i] = (before + 2 * here + u[i + 1]) / 4;
        before = here;
    }
    rod->step++;
    return true;
}

/* A buddy is half the job away, and so most likely on another host. The old checkpoint stays until
 * all ranks agree that the new one is whole. */
static bool save(struct checkpoint *kept, const struct piece *rod, bool is_sound)
{
    int buddy = (rank + size / 2) % size, ward = (rank + size - size / 2) % size;
    struct checkpoint fresh = {new_piece(rank, rod->step), new_piece(ward, rod->step)};
    memcpy(fresh.own.values + 1, rod->values + 1, rod->count * sizeof(double));
    is_sound =
        all_succeeded(is_sound && shift(rod->values + 1, rod->count, buddy,
                                        fresh.guarded.values + 1, fresh.guarded.count, ward));
    free_checkpoint(is_sound ? kept : &fresh);
    if (is_sound)
        *kept = fresh;
    return is_sound;
}

static void lay_out(double *whole, const struct piece *piece)
{
    for (int i = 0; i < piece->count; i++)
        whole[piece->first + i] = piece->values[i + 1];
}

/* For brevity each rank assembles the whole rod. If a rank has died together with its buddy, a
 * piece is missing, and the work starts again. */
static bool restore(struct piece *rod, const struct checkpoint *kept)
{
    static double whole[POINTS];
    for (int i = 0; i < POINTS; i++)
        whole[i] = MISSING;
    lay_out(whole, &kept->own);
    lay_out(whole, &kept->guarded);
    if (MPI_Allreduce(MPI_IN_PLACE, whole, POINTS, MPI_DOUBLE, MPI_MAX, comm) != MPI_SUCCESS)
        return false;
    bool is_whole = true;
    for (int i = 0; i < POINTS; i++)
        is_whole &= whole[i] != MISSING;
    rod->step = is_whole ? kept->own.step : 0;
    for (int i = 0; i < rod->count; i++)
        rod->values[i + 1] = is_whole ? whole[rod->first + i] : exact(rod->first + i, 0);
    return true;
}

static bool report(const struct piece *rod)
{
    double own = 0, heat;
    for (int i = 0; i < rod->count; i++) {
        CHECK(rod->values[i + 1] == exact(rod->first + i, STEPS));
        own += rod->values[i + 1];
    }
    if (MPI_Reduce(&own, &heat, 1, MPI_DOUBLE, MPI_SUM, 0, comm) != MPI_SUCCESS)
        return false;
    if (rank == 0) {
        printf("ok heat %.1f on %d ranks\n", heat, size);
        fflush(stdout);
    }
    return true;
}

/* Returns false, on all survivors, if a death has stopped it. */
static bool solve(struct checkpoint *kept, bool is_doomed)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct piece rod = new_piece(rank, 0);
    bool is_sound = restore(&rod, kept);
    while ((is_sound = save(kept, &rod, is_sound)) && rod.step < STEPS) {
        for (int i = 0; i < STEPS_PER_CHECKPOINT && is_sound; i++)
            is_sound = take_step(&rod);
        if (is_doomed && rod.step > STEPS / 2)
            raise(SIGKILL);
    }
    is_sound = is_sound && all_succeeded(report(&rod));
    free(rod.values);
    return is_sound;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm, &rank);
    bool is_doomed = argc > 1 && strtol(argv[1], NULL, 10) == rank;

    struct checkpoint kept = {0};
    while (!solve(&kept, is_doomed)) {
        MPI_Comm broken = comm;
        CHECK(MPIX_Comm_shrink(broken, &comm) == MPI_SUCCESS);
        if (broken != MPI_COMM_WORLD)
            MPI_Comm_free(&broken);
    }

    free_checkpoint(&kept);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
