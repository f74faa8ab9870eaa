/* One long job of random, verified traffic, which must not leak memory or descriptors.
 * An argument sets its length in seconds. Time for which it was stopped does not count.
 *
 * ranks: 1 4 4@2
 * label: property
 */
#include "work.h"

#include <dirent.h>
#include <signal.h>

/* Caches of requests and messages fill up to a limit. */
enum { ROUNDS_PER_LAP = 20, HEAP_SLACK = 8 * MB };

static volatile sig_atomic_t was_stopped;

static void note_stop(int signal)
{
    was_stopped = signal;
}

static int descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Returns the seconds that count, by rank 0's clock. */
static double run_lap(void)
{
    double began = MPI_Wtime();
    was_stopped = false;
    work_rounds(ROUNDS_PER_LAP);
    double seconds = was_stopped ? 0 : MPI_Wtime() - began;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, WORLD);
    return seconds;
}

int main(int argc, char **argv)
{
    signal(SIGCONT, note_stop);
    work_start(MPI_THREAD_SINGLE);
    double wanted = argc > 1 ? strtod(argv[1], NULL) : 0, seconds = run_lap();
    long long heap = test_heap_bytes(), laps = 1;
    int open_before = descriptors();
    do {
        seconds += run_lap();
        laps++;
    } while (seconds < wanted);
    heap = test_heap_bytes() - heap;
    if (rank == 0)
        printf("%lld rounds in %.0f s; the heap grew by %lld KB\n", laps * ROUNDS_PER_LAP, seconds,
               heap / KB);
    CHECK_MSG(heap < HEAP_SLACK, "the heap grew by %lld bytes", heap);
    CHECK(descriptors() <= open_before + 2 * size); /* a provider may yet connect to a peer */
    return work_finish();
}
