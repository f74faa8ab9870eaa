/* Takes the steps that its arguments spell:
 *
 *   open, close       a session
 *   init, finalize    the world model, with a sum over MPI_COMM_WORLD after the first
 *   self              a sum over mpi://SELF
 *   sum:023           a sum over those ranks of mpi://WORLD
 *   starve:02         the first of those ranks waits for a message that none sends
 *   mark:F, await:F   makes a file, or waits outside MPI for one
 */
#include "test.h"
#include <unistd.h>

enum { LONG = 50000 };

static MPI_Session session;

/* The data is too long to be buffered. */
static void sum(MPI_Comm comm)
{
    static int values[LONG];
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    values[LONG - 1] = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, values, LONG, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(values[LONG - 1], size * (size + 1) / 2);
}

static void starve(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
}

static void on_group(void (*action)(MPI_Comm), const char *set, const char *digits)
{
    int ranks[10], count = 0;
    for (; digits[count]; count++)
        ranks[count] = digits[count] - '0';
    MPI_Group all, group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, set, &all);
    MPI_Group_incl(all, count, ranks, &group);
    MPI_Comm_create_from_group(group, "steps", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    action(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Group_free(&all);
}

static void take(const char *step, const char *value)
{
    if (strcmp(step, "open") == 0) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    } else if (strcmp(step, "close") == 0) {
        MPI_Session_finalize(&session);
    } else if (strcmp(step, "init") == 0) {
        MPI_Init(NULL, NULL);
        sum(MPI_COMM_WORLD);
    } else if (strcmp(step, "finalize") == 0) {
        MPI_Finalize();
    } else if (strcmp(step, "self") == 0) {
        on_group(sum, "mpi://SELF", "0");
    } else if (strcmp(step, "sum") == 0) {
        on_group(sum, "mpi://WORLD", value);
    } else if (strcmp(step, "starve") == 0) {
        on_group(starve, "mpi://WORLD", value);
    } else if (strcmp(step, "mark") == 0) {
        FILE *file = fopen(value, "w");
        CHECK(file && fclose(file) == 0);
    } else {
        CHECK_STR(step, "await");
        while (access(value, F_OK))
            usleep(2000);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, ":");
        take(step, value ? value : "");
    }
    return 0;
}
