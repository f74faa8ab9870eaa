/* Spawning, and traffic to check a communicator with. */
#include "family.h"

char *family_program;

const char *family_start(int argc, char **argv, int thread_level)
{
    family_program = realpath("/proc/self/exe", NULL);
    MPI_Init_thread(&argc, &argv, thread_level, &(int){0});
    return argc > 1 ? argv[1] : "";
}

MPI_Comm family_spawn(const char *role, int count, MPI_Comm comm)
{
    MPI_Comm children;
    CHECK_OK(MPI_Comm_spawn(family_program, (char *[]){(char *)role, NULL}, count, MPI_INFO_NULL, 0,
                            comm, &children, MPI_ERRCODES_IGNORE));
    return children;
}

MPI_Comm family_parent(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    return parent;
}

/* Every rank sends to every peer at once. */
static void swap_with_all(MPI_Comm comm, int peers, int count)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    int *mine = test_alloc(count, sizeof(int)), *theirs = test_alloc(count, sizeof(int));
    MPI_Request *requests = test_alloc(peers, sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        mine[i] = 7 * i + rank;
    for (int peer = 0; peer < peers; peer++)
        MPI_Isend(mine, count, MPI_INT, peer, count, comm, &requests[peer]);
    for (int peer = 0; peer < peers; peer++) {
        MPI_Status status;
        MPI_Recv(theirs, count, MPI_INT, MPI_ANY_SOURCE, count, comm, &status);
        for (int i = 0; i < count; i++)
            CHECK_EQ(theirs[i], 7 * i + status.MPI_SOURCE);
    }
    MPI_Waitall(peers, requests, MPI_STATUSES_IGNORE);
    free(mine);
    free(theirs);
    free(requests);
}

static void exercise(MPI_Comm comm, int peers)
{
    static const int counts[] = {0, 1, 100, 16 * 1024, 300 * 1000};
    int rank, sum, *ranks = test_alloc(peers, sizeof(int)), *back = test_alloc(peers, sizeof(int));
    for (int i = 0; i < LENGTH(counts); i++)
        swap_with_all(comm, peers, counts[i]);
    MPI_Comm_rank(comm, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, peers * (peers - 1) / 2);
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, comm);
    MPI_Alltoall(ranks, 1, MPI_INT, back, 1, MPI_INT, comm);
    for (int peer = 0; peer < peers; peer++)
        CHECK(ranks[peer] == peer && back[peer] == rank);
    free(ranks);
    free(back);
}

void family_exercise_inter(MPI_Comm inter)
{
    int peers;
    MPI_Comm_remote_size(inter, &peers);
    exercise(inter, peers);
}

void family_exercise(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    exercise(comm, size);
}
