/* Counts the work of one call of each collective, from Tutti's performance variables.
 *
 * Usage: counts FILE. All ranks must be on this machine: they meet in that new file, outside MPI,
 * so that no other message is counted. Prints a row for each case and length, with the most that
 * any rank did and then the mean, for each of `measures`. */
#include "../sweep/sweep.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAMES, NETWORK_FRAMES, BYTES, LINES, STEPS, MEASURES };
enum { CACHE_LINE = 64, LONG_BLOCK = 256 * 1024, LONG_EACH = 4 * 1024 };

static const char *const measures[] = {"frames", "network", "bytes", "lines", "steps"};

static struct {
    const char *name;
    int measure;
    MPI_T_pvar_handle handle;
} counters[] = {{"frames_sent", FRAMES, 0},
                {"frames_received", FRAMES, 0},
                {"network_frames_sent", NETWORK_FRAMES, 0},
                {"network_frames_received", NETWORK_FRAMES, 0},
                {"bytes_staged", BYTES, 0},
                {"bytes_received", BYTES, 0},
                {"collective_steps", STEPS, 0},
                {0}};

static MPI_T_pvar_session session;
static pthread_barrier_t *gate;

static void open_counters(void)
{
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_pvar_session_create(&session);
    for (int i = 0, index; counters[i].name; i++) {
        CHECK(!MPI_T_pvar_get_index(counters[i].name, MPI_T_PVAR_CLASS_COUNTER, &index));
        CHECK(!MPI_T_pvar_handle_alloc(session, index, NULL, &counters[i].handle, &(int){0}));
    }
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
}

static void open_gate(const char *path)
{
    int file = open(path, O_CREAT | O_RDWR, 0600);
    CHECK(file >= 0 && ftruncate(file, sizeof *gate) == 0);
    gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(gate != MAP_FAILED && close(file) == 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    CHECK(rank || pthread_barrier_init(gate, &shared, size) == 0);
    MPI_Barrier(WORLD);
}

static void count_call(double *work)
{
    pthread_barrier_wait(gate);
    MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES);
    repeat_case(1);
    pthread_barrier_wait(gate);
    for (int i = 0; counters[i].name; i++) {
        unsigned long long value;
        MPI_T_pvar_read(session, counters[i].handle, &value);
        work[counters[i].measure] += (double)value;
    }
    work[LINES] = work[FRAMES] + work[BYTES] / CACHE_LINE;
}

static void count_point(long bytes)
{
    double work[MEASURES] = {0}, most[MEASURES], total[MEASURES];
    begin_point(bytes);
    count_call(work);
    end_point();
    MPI_Reduce(work, most, MEASURES, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    MPI_Reduce(work, total, MEASURES, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    if (rank)
        return;
    printf("%s.%s\t%ld", family->name, operation->name, bytes);
    for (int i = 0; i < MEASURES; i++)
        printf("\t%s=%.0f/%.1f", measures[i], most[i], total[i] / size);
    putchar('\n');
}

static void count_family(const struct family *table, const char *name)
{
    for (family = table; strcmp(family->name, name) != 0;)
        family++;
    for (operation = family->operations; operation->name; operation++) {
        count_point(operation->shape == NO_DATA ? 0 : sizeof(double));
        if (operation->shape != NO_DATA)
            count_point(operation->shape == BLOCK_EACH ? LONG_EACH : LONG_BLOCK);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(argc == 2);
    find_neighbours();
    open_gate(argv[1]);
    open_counters();
    count_family(collective_families, "nonblocking"); /* the other forms send the same messages */
    count_family(collective_families, "inter");
    count_family(object_families, "comm");
    MPI_T_finalize();
    MPI_Finalize();
}
