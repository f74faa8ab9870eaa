/* Every collective, in every form, gives what a serial model gives.
 *
 * ranks: 1 2 3 4 5 6 7 8 9 20 37 5@2
 * env: TUTTI_CORES=1
 * env: TUTTI_CORES=64
 * label: property
 * timeout: 300
 */
#include "model.h"
#include "switches.h"

/* Larger jobs get a light run. The model's work for a call grows as the square of the ranks. */
enum { FULL_RUN_RANKS = 9 };

static struct test_random shared;

static bool light(void)
{
    return test_size() > FULL_RUN_RANKS;
}

static void run_one(enum kind kind, int bytes, int more_items, int root, int form)
{
    batch_run(&(struct plan){kind, MPI_COMM_WORLD, bytes, more_items, root, form}, 1);
}

static void empty_and_single_items(enum kind kind)
{
    for (int form = 0; form < FORMS; form++)
        for (int items = 0; items < 2; items++)
            run_one(kind, 0, items, RANDOM, form);
}

static void every_root(enum kind kind)
{
    for (int root = 0; root < test_size(); root++) {
        if (light()) {
            run_one(kind, 24, 1, root, RANDOM);
            continue;
        }
        for (int form = 0; form < FORMS; form++)
            run_one(kind, test_random_log_uniform(&shared, 128 * KB), 1, root, form);
    }
}

/* Sizes that are cheap to check get both sides of the switch, and costly ones a random side. The
 * costliest are left to the runs with fewer ranks. */
static void around(enum kind kind, int bytes)
{
    long ranks = test_size();
    bool all_to_all = kind_has_block_per_rank(kind) && !kind_is_rooted(kind);
    long work = bytes * ranks * (all_to_all ? ranks : 2);
    if (work <= 2L * MB && !light()) {
        for (int more_items = -1; more_items <= 1; more_items++)
            run_one(kind, bytes, more_items, RANDOM, RANDOM);
    } else if (work <= (light() ? 12L : 36L) * MB) {
        run_one(kind, bytes, test_random_between(&shared, 0, 1), RANDOM, RANDOM);
    }
}

static void around_switches(enum kind kind)
{
    for (int i = 0; i < LENGTH(PROTOCOL_SWITCHES); i++) {
        around(kind, PROTOCOL_SWITCHES[i]);
        if (test_size() > 1)
            around(kind, PROTOCOL_SWITCHES[i] / test_size());
    }
}

static void random_batches(int batches)
{
    int rank = test_rank();
    MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_WORLD, MPI_COMM_NULL, MPI_COMM_NULL};
    MPI_Comm_split(MPI_COMM_WORLD, rank % 3 == 1, -rank, &comms[2]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, (int)(test_mix(test_seed() + rank) % 100), &comms[3]);
    for (int batch = 0; batch < batches; batch++) {
        struct plan plans[MAX_BATCH];
        int count = test_random_between(&shared, 1, MAX_BATCH);
        for (int i = 0; i < count; i++) {
            plans[i] = (struct plan){.root = RANDOM, .form = RANDOM};
            plans[i].kind = test_random_below(&shared, KINDS);
            plans[i].comm = comms[test_random_below(&shared, LENGTH(comms))];
            plans[i].bytes = test_random_log_uniform(&shared, MB / test_size() / test_size());
            plans[i].more_items = test_random_below(&shared, 8) > 0;
        }
        batch_run(plans, count);
    }
    MPI_Comm_free(&comms[2]);
    MPI_Comm_free(&comms[3]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shared = test_random_stream(test_size());
    data_create();
    for (int kind = 0; kind < KINDS; kind++) {
        empty_and_single_items(kind);
        if (kind_is_rooted(kind))
            every_root(kind);
        if (kind != BARRIER)
            around_switches(kind);
    }
    random_batches(light() ? 30 : 300);
    data_free();
    MPI_Finalize();
    return 0;
}
