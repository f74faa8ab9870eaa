/* Random operations with random types at both ends, against a model of every rank's window.
 *
 * All ranks draw all operations. Each origin has a slice of each target to itself, so the outcome
 * does not depend on timing.
 *
 * ranks: alone 3 3@2
 * label: property */
#include "support.h"

enum {
    SPREAD = 4,
    MOST_OPERATIONS = 3,
    LONG = 300000 /* more than one piece of an accumulation */
};
enum verb { PUT, GET, SUM, REPLACE, FETCH_AND_SUM, FETCH_AND_REPLACE, FETCH, VERBS };

/* `count` items of `type` from index `first`, which are the ints at `places`. */
struct shape {
    MPI_Datatype type;
    int count, first;
    int *places;
};

struct operation {
    struct shape origin, result;
    int length;
    int *going, *coming, *expected;
    MPI_Request request;
};

static struct test_random draws;

static MPI_Datatype scattered_blocks(int length, int *places)
{
    int *lengths = test_alloc(length, sizeof(int)), *starts = test_alloc(length, sizeof(int));
    int blocks = 0, longest = test_random_between(&draws, 1, 9);
    for (int done = 0, end = 0; done < length; blocks++) {
        int wanted = test_random_between(&draws, 1, longest);
        lengths[blocks] = wanted < length - done ? wanted : length - done;
        starts[blocks] = end += test_random_below(&draws, SPREAD);
        for (int i = 0; i < lengths[blocks]; i++)
            places[done++] = end++;
    }
    MPI_Datatype type;
    MPI_Type_indexed(blocks, lengths, starts, MPI_INT, &type);
    free(lengths);
    free(starts);
    return type;
}

/* Copies of one irregular type, which share its body. */
static void nest(struct shape *shape, int length)
{
    int copies = 4;
    while (length % copies)
        copies--;
    int each = length / copies;
    MPI_Datatype inner = scattered_blocks(each, shape->places), padded;
    MPI_Type_create_resized(inner, 0, (MPI_Aint)sizeof(int) * SPREAD * each, &padded);
    const int order[] = {copies - 1, 0, 1, 2};
    MPI_Type_create_indexed_block(copies, 1, order, padded, &shape->type);
    for (int i = length - 1; i >= 0; i--)
        shape->places[i] = shape->places[i % each] + order[i / each] * SPREAD * each;
    MPI_Type_free(&inner);
    MPI_Type_free(&padded);
}

/* It stays within SPREAD times its length. */
static struct shape shape_new(int length)
{
    struct shape shape = {.count = 1, .places = test_alloc(length, sizeof(int))};
    int kind = test_random_below(&draws, 5),
        step = kind ? test_random_between(&draws, 1, SPREAD) : 1;
    for (int i = 0; i < length; i++)
        shape.places[i] = step * (kind == 2 ? length - 1 - i : i);
    if (kind <= 1) {
        MPI_Type_create_resized(MPI_INT, 0, step * (MPI_Aint)sizeof(int), &shape.type);
        shape.count = length;
    } else if (kind == 2) {
        MPI_Type_vector(length, 1, -step, MPI_INT, &shape.type);
        shape.first = shape.places[0];
    } else if (kind == 3) {
        shape.type = scattered_blocks(length, shape.places);
    } else {
        nest(&shape, length);
    }
    MPI_Type_commit(&shape.type);
    return shape;
}

/* `request` is NULL for the forms without one. */
static void issue(enum verb verb, const struct operation *o, int rank, MPI_Aint disp,
                  const struct shape *target, MPI_Win win, MPI_Request *request)
{
#define ORIGIN o->going + o->origin.first, o->origin.count, o->origin.type
#define RESULT o->coming + o->result.first, o->result.count, o->result.type
#define TARGET rank, disp, target->count, target->type
    MPI_Op op = verb == FETCH                          ? MPI_NO_OP
                : verb == SUM || verb == FETCH_AND_SUM ? MPI_SUM
                                                       : MPI_REPLACE;
    if (verb == PUT)
        CHECK_OK(request ? MPI_Rput(ORIGIN, TARGET, win, request) : MPI_Put(ORIGIN, TARGET, win));
    else if (verb == GET)
        CHECK_OK(request ? MPI_Rget(RESULT, TARGET, win, request) : MPI_Get_c(RESULT, TARGET, win));
    else if (verb <= REPLACE)
        CHECK_OK(request ? MPI_Raccumulate_c(ORIGIN, TARGET, op, win, request)
                         : MPI_Accumulate(ORIGIN, TARGET, op, win));
    else
        CHECK_OK(request ? MPI_Rget_accumulate(ORIGIN, RESULT, TARGET, op, win, request)
                         : MPI_Get_accumulate(ORIGIN, RESULT, TARGET, op, win));
}

static void imitate(enum verb verb, struct operation *o, int *slice, const struct shape *target)
{
    for (int i = 0; i < o->length; i++) {
        int *cell = &slice[target->places[i]];
        int value = o->going[o->origin.places[i]] = test_random_below(&draws, 1000);
        if (verb == GET || verb >= FETCH_AND_SUM)
            o->expected[o->result.places[i]] = *cell;
        if (verb == SUM || verb == FETCH_AND_SUM)
            *cell += value;
        else if (verb != GET && verb != FETCH)
            *cell = value;
    }
}

static void operation_end(struct operation *o, bool is_mine)
{
    CHECK(!is_mine || memcmp(o->coming, o->expected, sizeof(int) * SPREAD * o->length) == 0);
    free(o->going);
    free(o->origin.places);
    free(o->result.places);
}

/* The operations of one origin on one target, which get types that are freed at once. Only
 * accumulations keep their order, so anything else stands alone. Returns how many there are. */
static int play(const struct window *window, int origin, int rank, int longest, int *model,
                bool has_requests, struct operation *operations)
{
    int slice = origin * SPREAD * longest;
    enum verb verb = test_random_below(&draws, VERBS);
    int count = verb <= GET ? 1 : test_random_between(&draws, 1, MOST_OPERATIONS);
    for (struct operation *o = operations; o < operations + count; o++) {
        o->length = longest == LONG ? LONG : 1 + test_random_log_uniform(&draws, longest - 1);
        o->origin = shape_new(o->length);
        o->result = shape_new(o->length);
        o->going = test_alloc((size_t)3 * SPREAD * o->length, sizeof(int));
        o->coming = o->going + (ptrdiff_t)SPREAD * o->length;
        o->expected = o->coming + (ptrdiff_t)SPREAD * o->length;
        o->request = MPI_REQUEST_NULL;
        struct shape target = shape_new(o->length);
        imitate(verb, o, model + slice, &target);
        if (origin == test_rank())
            issue(verb, o, rank, window_at(window, rank, slice + target.first), &target,
                  window->handle, has_requests ? &o->request : NULL);
        MPI_Type_free(&o->origin.type);
        MPI_Type_free(&o->result.type);
        MPI_Type_free(&target.type);
        free(target.places);
        verb = test_random_between(&draws, SUM, FETCH);
    }
    return count;
}

static void play_epoch(const struct window *window, int longest, int *models)
{
    int size = test_size(), cells = size * SPREAD * longest, used = 0, mine = 0, mine_end = 0;
    enum style style = test_random_below(&draws, STYLES);
    bool has_requests = style >= LOCK_EACH && test_random_below(&draws, 2);
    struct operation *all = test_alloc((size_t)size * size * MOST_OPERATIONS, sizeof *all);
    epoch_open(window, style);
    for (int origin = 0; origin < size; origin++) {
        int first = used;
        for (int rank = 0; rank < size; rank++)
            if (longest < LONG || (origin == 0 && rank == size - 1))
                used += play(window, origin, rank, longest, models + (ptrdiff_t)rank * cells,
                             has_requests, all + used);
        if (origin == test_rank())
            mine = first, mine_end = used;
    }
    /* A request's end frees its buffers, with no flush. */
    for (int i = 0; has_requests && i < used; i++) {
        MPI_Wait(&all[i].request, MPI_STATUS_IGNORE);
        operation_end(&all[i], i >= mine && i < mine_end);
    }
    epoch_close(window, style);
    for (int i = 0; !has_requests && i < used; i++)
        operation_end(&all[i], i >= mine && i < mine_end);
    CHECK(memcmp(window->own, models + (ptrdiff_t)test_rank() * cells, cells * sizeof(int)) == 0);
    free(all);
}

static void play_window(enum flavor flavor, int longest, int epochs)
{
    int cells = test_size() * SPREAD * longest;
    struct window window = window_new(flavor, cells);
    int *models = test_alloc((size_t)test_size() * cells, sizeof(int));
    for (int i = 0; i < epochs; i++)
        play_epoch(&window, longest, models);
    free(models);
    window_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    draws = test_random_stream(0);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        play_window(flavor, 600, 40);
        play_window(flavor, 30000, 5);
    }
    play_window(CREATED, LONG, 4);
    return MPI_Finalize();
}
