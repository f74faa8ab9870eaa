/* Accumulations from all ranks at once lose nothing, and exclusive locks exclude.
 *
 * ranks: 2 9 2@2
 * env: default
 * env: TUTTI_CHECK=strict */
#include "support.h"
#include <unistd.h>

enum { ROUNDS = 60, LONG = 5000 };

static void tickets_are_unique(const struct window *window)
{
    long sum = 0, total = (long)ROUNDS * test_size();
    epoch_open(window, LOCK_ALL);
    for (int i = 0, last = -1, ticket; i < ROUNDS; i++, last = ticket) {
        MPI_Fetch_and_op(&(int){1}, &ticket, MPI_INT, 0, window_at(window, 0, 0), MPI_SUM,
                         window->handle);
        MPI_Win_flush_local(0, window->handle);
        CHECK(ticket > last);
        sum += ticket;
    }
    epoch_close(window, LOCK_ALL);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, total * (total - 1) / 2);
}

static void swaps_count_once(const struct window *window)
{
    epoch_open(window, LOCK_EACH);
    for (int won = 0, guess = 0, seen; won < ROUNDS; guess = seen) {
        MPI_Compare_and_swap(&(int){guess + 1}, &guess, &seen, MPI_INT, 0, window_at(window, 0, 0),
                             window->handle);
        MPI_Win_flush(0, window->handle);
        won += seen == guess;
    }
    epoch_close(window, LOCK_EACH);
    CHECK(test_rank() || window->own[0] == ROUNDS * test_size());
}

/* The long longs are not aligned, and some cross cache lines. */
static void long_and_short_sums_mix(const struct window *window)
{
    static long long ones[LONG], sums[LONG];
    for (int i = 0; i < LONG; i++)
        ones[i] = 1;
    epoch_open(window, FENCE);
    for (int i = 0; i < ROUNDS; i++)
        MPI_Accumulate(ones, i % 10 ? 8 : LONG, MPI_LONG_LONG, 1, window_at(window, 1, 1),
                       i % 10 ? 8 : LONG, MPI_LONG_LONG, MPI_SUM, window->handle);
    epoch_close(window, FENCE);
    memcpy(sums, window->own + 1, sizeof sums);
    for (int i = 0; test_rank() == 1 && i < LONG; i++)
        CHECK_EQ(sums[i], test_size() * (i < 8 ? ROUNDS : ROUNDS / 10));
}

static void pairs_keep_their_padding(const struct window *window)
{
    struct {
        double value;
        int index, padding;
    } pairs[2] = {{test_rank() + 1, test_rank(), -1}, {7, test_rank(), -1}};
    epoch_open(window, POST_AND_START);
    MPI_Accumulate(pairs, 2, MPI_DOUBLE_INT, 0, window_at(window, 0, 0), 2, MPI_DOUBLE_INT,
                   MPI_MAXLOC, window->handle);
    epoch_close(window, POST_AND_START);
    memcpy(pairs, window->own, sizeof pairs);
    if (test_rank() == 0) {
        CHECK(pairs[0].value == test_size() && pairs[0].index == test_size() - 1);
        CHECK(pairs[1].value == 7 && pairs[1].index == 0 && !pairs[0].padding);
    }
}

/* Writers keep two ints equal, by plain gets and puts. */
static void locks_exclude(const struct window *window)
{
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < ROUNDS; i++) {
        int both[2];
        bool locks_all = i % 4 == 0;
        if (locks_all)
            MPI_Win_lock_all(0, window->handle);
        else
            MPI_Win_lock(i % 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window->handle);
        MPI_Get(both, 2, MPI_INT, 0, window_at(window, 0, 0), 2, MPI_INT, window->handle);
        MPI_Win_flush_local_all(window->handle);
        CHECK_EQ(both[0], both[1]);
        for (int j = 0; i % 2 && j < 2; j++) {
            MPI_Put(&(int){both[j] + 1}, 1, MPI_INT, 0, window_at(window, 0, j), 1, MPI_INT,
                    window->handle);
            MPI_Win_flush_all(window->handle);
        }
        if (locks_all)
            MPI_Win_unlock_all(window->handle);
        else
            MPI_Win_unlock(0, window->handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(test_rank() || window->own[1] == ROUNDS / 2 * test_size());
}

/* The window's first exclusive locks find MPI_Win_lock_all held, for long enough to sleep. */
static void first_writers_wait_for_lock_all(const struct window *window)
{
    if (test_rank() == 0)
        MPI_Win_lock_all(0, window->handle);
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_rank() == 0) {
        for (int i = 0; i < 20; i++) {
            usleep(1000);
            MPI_Win_sync(window->handle);
            CHECK_EQ(window->own[0], 0);
        }
        MPI_Win_unlock_all(window->handle);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->handle);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, window_at(window, 0, 0), 1, MPI_INT, MPI_SUM,
                       window->handle);
        MPI_Win_unlock(0, window->handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(test_rank() || window->own[0] == test_size() - 1);
}

/* Runs start and end anywhere, so that they share some guards with each other and not the rest.
 * Some cover most of the part. */
static void overlapping_sums_lose_nothing(const struct window *window)
{
    static int ones[2 * LONG], expected[2 * LONG];
    for (int i = 0; i < 2 * LONG; i++)
        ones[i] = 1;
    memset(expected, 0, sizeof expected);
    struct test_random random = test_random_stream(test_rank());
    epoch_open(window, LOCK_ALL);
    for (int i = 0; i < 20 * ROUNDS; i++) {
        int start = test_random_log_uniform(&random, LONG);
        int count = i % 4 ? test_random_log_uniform(&random, LONG) : 2 * LONG - start;
        MPI_Accumulate(ones, count, MPI_INT, 0, window_at(window, 0, start), count, MPI_INT,
                       MPI_SUM, window->handle);
        while (count--)
            expected[start + count]++;
    }
    epoch_close(window, LOCK_ALL);
    MPI_Allreduce(MPI_IN_PLACE, expected, 2 * LONG, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(test_rank() || memcmp(window->own, expected, sizeof expected) == 0);
}

/* One rank has no room left in shared memory, so all must serve their locks. */
static void locks_exclude_among_many_windows(void)
{
    MPI_Win others[70];
    int count = test_rank() == 1 ? LENGTH(others) : 0;
    for (int i = 0; i < count; i++)
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &others[i]);
    struct window window = window_new(CREATED, 2);
    locks_exclude(&window);
    window_free(&window);
    for (int i = 0; i < count; i++)
        MPI_Win_free(&others[i]);
}

int main(int argc, char **argv)
{
    void (*const tests[])(const struct window *) = {
        tickets_are_unique,           swaps_count_once, long_and_short_sums_mix,
        pairs_keep_their_padding,     locks_exclude,    first_writers_wait_for_lock_all,
        overlapping_sums_lose_nothing};
    MPI_Init(&argc, &argv);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        for (int i = 0; i < LENGTH(tests); i++) {
            struct window window = window_new(flavor, 2 * LONG + 1);
            tests[i](&window);
            window_free(&window);
        }
    locks_exclude_among_many_windows();
    return MPI_Finalize();
}
