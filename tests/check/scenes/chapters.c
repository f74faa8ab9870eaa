/* Mistakes with intercommunicators, neighbours, partitions, persistent calls, files and sessions;
 * and waits that are none. */
#include "scene.h"

#include <pthread.h>

/* Rank 0 against the others. */
static MPI_Comm make_inter(void)
{
    MPI_Comm local, comm;
    MPI_Comm_split(WORLD, rank > 0, 0, &local);
    MPI_Intercomm_create(local, 0, WORLD, rank == 0, 0, &comm); /* @inter */
    return comm;
}

SCENE(root_stands_by)
{
    MPI_Bcast(in, 1, MPI_INT, rank ? MPI_PROC_NULL : 1, make_inter()); /* @stand_by */
}

SCENE(inter_types)
{
    MPI_Allreduce(out, in, 1, rank ? MPI_INT : MPI_FLOAT, MPI_SUM, make_inter());
}

SCENE(inter_deadlock)
{
    MPI_Recv(in, 1, MPI_INT, 0, 3, make_inter(), IGNORE); /* @across */
}

SCENE(one_sided_edge)
{
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(WORLD, rank, &(int){0}, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, false, &comm);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm); /* @edge */
}

SCENE(partition_never_ready)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(out, 2, 1, MPI_INT, 1, 4, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 2, 1, MPI_INT, 0, 4, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, IGNORE); /* @partition */
}

SCENE(before_init_tags_differ)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Group_rank(group, &rank);
    MPI_Comm_create_from_group(group, rank ? "a" : "b", MPI_INFO_NULL, MPI_ERRORS_ABORT, &comm);
    MPI_Session_finalize(&session);
    exit(0);
}

static void *complete_late(void *request)
{
    compute(400);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

SCENE(threads_complete_a_request)
{
    MPI_Request request, copy;
    pthread_t thread;
    if (rank == 0) {
        MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
        copy = request;
        pthread_create(&thread, NULL, complete_late, &copy);
        MPI_Wait(&request, IGNORE);
        pthread_join(thread, NULL);
    }
    MPI_Barrier(WORLD);
}

SCENE(persistent_roots_differ)
{
    MPI_Request request;
    MPI_Bcast_init(in, 1, MPI_INT, !rank, WORLD, MPI_INFO_NULL, &request); /* @persistent */
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
}

static MPI_File open_file(void)
{
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "/dev/null", MPI_MODE_RDWR, MPI_INFO_NULL, &file); /* @open */
    return file;
}

SCENE(file_calls_differ)
{
    MPI_File file = open_file();
    if (rank == 0)
        MPI_File_write_all(file, out, 1, MPI_INT, IGNORE); /* @write */
    else
        MPI_File_read_all(file, in, 1, MPI_INT, IGNORE); /* @read */
}

SCENE(file_deadlock)
{
    MPI_File file = open_file();
    if (rank == 0)
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* @hold_up */
    MPI_File_write_all(file, out, 1, MPI_INT, IGNORE); /* @held_up */
}
