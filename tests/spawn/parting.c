/* Nothing is kept of a job that this one has parted from: no memory, no descriptor and no polling.
 * The two can meet again.
 *
 * ranks: 1 2 */
#include "family.h"
#include <dirent.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { SPAWNS = 12, MEETINGS = 6, MESSAGES = 10000, MOST_BYTES_EACH = 16 };

static int polls;

/* The library's calls come here. */
int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
    polls++;
    return epoll_pwait(epfd, events, maxevents, timeout, NULL);
}

/* The other job hangs up in its own time. */
static void await_end_of_polling(void)
{
    for (int tries = 0, before = -1, flag; before != polls; tries++) {
        CHECK_MSG(tries < 30000, "the other job is still polled for");
        before = polls;
        usleep(1000);
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    }
}

static int count_sockets(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        count += readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                 strstr(target, "socket:");
    }
    closedir(folder);
    return count;
}

/* In every other round a message is never received, and the communicator only freed. */
static void work_and_part(MPI_Comm inter, int round, bool is_child)
{
    if (round % 2 && is_child)
        MPI_Send(&round, 1, MPI_INT, 0, 1, inter);
    MPI_Barrier(inter);
    (round % 2 ? MPI_Comm_free : MPI_Comm_disconnect)(&inter);
}

static void spawn_over_and_over(void)
{
    long long bytes = 0;
    int sockets = 0;
    for (int round = -SPAWNS; round < SPAWNS; round++) {
        if (round == 0) { /* by now the library's caches are full */
            bytes = test_heap_bytes();
            sockets = count_sockets();
        }
        work_and_part(family_spawn(round % 2 ? "odd" : "even", 2, MPI_COMM_WORLD), round, false);
        await_end_of_polling();
    }
    CHECK_EQ(count_sockets(), sockets);
    bytes = (test_heap_bytes() - bytes) / SPAWNS;
    CHECK_MSG(bytes <= MOST_BYTES_EACH, "each spawn keeps %lld bytes", bytes);
}

/* More messages go than one credit allows, and the sender leaves while they are on their way. */
static void meet_again_and_again(MPI_Comm inter, bool is_child)
{
    char port[MPI_MAX_PORT_NAME];
    bool leads = test_rank() == 0;
    if (leads && !is_child)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, is_child ? 0 : leads ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Comm_disconnect(&inter);
    for (int meeting = 0; meeting < MEETINGS; meeting++) {
        (is_child ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                                                        &inter);
        family_exercise_inter(inter);
        for (int i = 0, found; leads && i < MESSAGES; i++) {
            if (is_child == meeting % 2) {
                MPI_Send(&i, 1, MPI_INT, 0, 1, inter);
            } else {
                MPI_Recv(&found, 1, MPI_INT, 0, 1, inter, MPI_STATUS_IGNORE);
                CHECK_EQ(found, i);
            }
        }
        MPI_Comm_free(&inter);
        if (meeting % 3 == 2)
            await_end_of_polling();
    }
}

int main(int argc, char **argv)
{
    const char *role = family_start(argc, argv, MPI_THREAD_SINGLE);
    if (strcmp(role, "guest") == 0) {
        meet_again_and_again(family_parent(), true);
    } else if (*role) {
        work_and_part(family_parent(), strcmp(role, "odd") == 0, true);
    } else {
        spawn_over_and_over();
        meet_again_and_again(family_spawn("guest", 2, MPI_COMM_WORLD), false);
    }
    return MPI_Finalize();
}
