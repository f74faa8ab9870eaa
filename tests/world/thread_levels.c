/* MPI_Init_thread provides the level that was asked for.
 *
 * ranks: 2
 * label: threaded
 * env: LEVEL=0
 * env: LEVEL=1
 * env: LEVEL=2
 * env: LEVEL=3
 */
#include "test.h"

#include <pthread.h>

static int provided;

static void check_thread(bool is_main)
{
    int answer = -1;
    MPI_Is_thread_main(&answer);
    CHECK_EQ(answer, is_main);
    MPI_Query_thread(&answer);
    CHECK_EQ(answer, provided);
    if (is_main || provided >= MPI_THREAD_SERIALIZED) {
        MPI_Allreduce(&(int){1}, &answer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQ(answer, test_size());
    }
}

static void *other_thread(void *unused)
{
    check_thread(false);
    return unused;
}

int main(void)
{
    static const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                                 MPI_THREAD_MULTIPLE};
    const char *choice = getenv("LEVEL");
    CHECK_MSG(choice && choice[0] >= '0' && choice[0] <= '3', "set LEVEL to 0, 1, 2 or 3");
    int required = levels[choice[0] - '0'];
    CHECK_OK(MPI_Init_thread(NULL, NULL, required, &provided));
    CHECK_EQ(provided, required);
    check_thread(true);
    if (provided != MPI_THREAD_SINGLE) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, other_thread, NULL), 0);
        pthread_join(thread, NULL);
    }
    MPI_Finalize();
    return 0;
}
