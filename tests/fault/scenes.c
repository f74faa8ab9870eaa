/* Deaths at chosen moments. test_scenes.py has each scene's ranks, and what mpiexec must say. */
#include "check/scenes/scene.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define FAILED MPIX_ERR_PROC_FAILED

/* No rank is still in an earlier call then. On a slow rank, this one may meet the first death. */
static void begin(void)
{
    test_errors_return();
    MPIX_Comm_agree(WORLD, &(int){0});
}

static void die_if(bool is_victim)
{
    if (is_victim)
        raise(SIGKILL);
}

static void check_members(MPI_Group group, int count, const int *world_ranks)
{
    MPI_Group world;
    int found;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &found);
    CHECK_EQ(found, count);
    for (int i = 0; i < count; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &found);
        CHECK_EQ(found, world_ranks[i]);
    }
    MPI_Group_free(&world);
    MPI_Group_free(&group);
}

static void await_deaths(MPI_Comm comm, int count)
{
    for (int known = 0; known < count; compute(1)) {
        MPI_Group dead;
        CHECK_OK(MPIX_Comm_get_failed(comm, &dead));
        MPI_Group_size(dead, &known);
        MPI_Group_free(&dead);
    }
}

static void check_works(MPI_Comm comm, int ranks)
{
    int sum;
    CHECK_OK(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQ(sum, ranks);
}

static void check_shrinks_to(int ranks)
{
    MPI_Comm shrunken;
    CHECK_OK(MPIX_Comm_shrink(WORLD, &shrunken));
    check_works(shrunken, ranks);
    CHECK_OK(MPI_Comm_free(&shrunken));
}

SCENE(messages)
{
    MPI_Comm host;
    int host_size;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &host_size);
    MPI_Comm_free(&host);
    begin();
    if (rank == 2)
        CHECK_OK(MPI_Send(out, 1, MPI_INT, 0, 7, WORLD));
    die_if(rank == 2);
    CHECK_ERROR(MPI_Recv(in, 1, MPI_INT, 2, 0, WORLD, IGNORE), FAILED,
                "rank 2 of MPI_COMM_WORLD has died");
    CHECK_CLASS(MPI_Send(out, 1, MPI_INT, 2, 0, WORLD), FAILED);
    CHECK_CLASS(MPI_Ssend(out, LONG, MPI_INT, 2, 0, WORLD), FAILED);
    CHECK_CLASS(MPI_Probe(2, 0, WORLD, IGNORE), FAILED);
    CHECK_CLASS(MPI_Barrier(WORLD), FAILED);
    MPI_Request request;
    CHECK_OK(MPI_Irecv(in, 1, MPI_INT, 2, 0, WORLD, &request));
    CHECK_CLASS(MPI_Wait(&request, IGNORE), FAILED);
    CHECK(request == MPI_REQUEST_NULL);
    if (rank == 0 && host_size == size) { /* what it had written to shared memory is not lost */
        CHECK_OK(MPI_Recv(in, 1, MPI_INT, 2, 7, WORLD, IGNORE));
        CHECK_EQ(in[0], 2);
    }
    CHECK_OK(
        MPI_Sendrecv(out, LONG, MPI_INT, !rank, 0, in, LONG, MPI_INT, !rank, 0, WORLD, IGNORE));
    CHECK_EQ(in[0], !rank);
}

SCENE(wildcards)
{
    MPI_Request request;
    MPI_Group dead;
    int acknowledged;
    begin();
    die_if(rank == 2);
    if (rank == 1) {
        CHECK_OK(MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE));
        CHECK_OK(MPI_Send(out, 1, MPI_INT, 0, 0, WORLD));
        return;
    }
    CHECK_OK(MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request));
    CHECK_CLASS(MPI_Wait(&request, IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_CLASS(MPI_Recv(in + 1, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE), FAILED);
    CHECK_OK(MPIX_Comm_failure_get_acked(WORLD, &dead));
    check_members(dead, 0, NULL);
    CHECK_OK(MPIX_Comm_ack_failed(WORLD, size, &acknowledged));
    CHECK_EQ(acknowledged, 1);
    CHECK_OK(MPIX_Comm_failure_get_acked(WORLD, &dead));
    check_members(dead, 1, (int[]){2});
    CHECK_OK(MPI_Send(out, 1, MPI_INT, 1, 0, WORLD));
    CHECK_OK(MPI_Wait(&request, IGNORE));
    CHECK_EQ(in[0], 1);
}

static void die_on_signal(int number)
{
    (void)number;
    raise(SIGKILL);
}

/* Rank 1 dies while it copies a message, to or from its buffer. The middle page is not there. */
static void die_in_message(int sender, int bytes)
{
    size_t page = sysconf(_SC_PAGESIZE), room = (bytes / page + 1) * page;
    char *end =
        (char *)mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + room;
    MPI_Datatype halves; /* not contiguous, so the rank copies it itself */
    MPI_Type_vector(2, bytes / 2 - 1, bytes / 2 + 1, MPI_BYTE, &halves);
    MPI_Type_commit(&halves);
    begin();
    if (rank == 1) {
        signal(SIGSEGV, die_on_signal);
        mprotect(end - (bytes / 2 / page + 1) * page, page, PROT_NONE);
    }
    if (rank < 2)
        CHECK_CLASS(rank == sender ? MPI_Ssend(end - bytes, 1, halves, !rank, 0, WORLD)
                                   : MPI_Recv(end - bytes, 1, halves, !rank, 0, WORLD, IGNORE),
                    FAILED);
    MPI_Type_free(&halves);
    for (int i = 0; i < 1000; i++) /* past the place that it had reserved in rank 0's inbox */
        CHECK_OK(rank ? MPI_Send(out, 100, MPI_INT, 0, 0, WORLD)
                      : MPI_Recv(in, 100, MPI_INT, 2, 0, WORLD, IGNORE));
    check_shrinks_to(2);
}

SCENE(writing_a_short_message)
{
    die_in_message(1, 32);
}

SCENE(writing_a_long_message)
{
    die_in_message(1, 4 << 20);
}

SCENE(reading_a_long_message)
{
    die_in_message(0, 64 << 20);
}

SCENE(holding_a_lock)
{
    MPI_Win win;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void *){0}, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(in, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
    }
    begin();
    compute(rank == 1 ? 20 : 0);
    die_if(rank == 1);
    int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    CHECK_CLASS(code ? code : MPI_Win_unlock(0, win), FAILED);
    CHECK_OK(MPI_Win_free(&win));
    CHECK(win == MPI_WIN_NULL);
    check_shrinks_to(size - 1);
}

SCENE(with_a_file)
{
    MPI_File file;
    CHECK_OK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    begin();
    die_if(rank == 0);
    await_deaths(WORLD, 1);
    CHECK_CLASS(MPI_File_write_ordered(file, out, 1, MPI_INT, IGNORE), FAILED);
    CHECK_OK(MPI_File_write_at(file, 4 * (MPI_Offset)rank, out, 1, MPI_INT, IGNORE));
    CHECK_CLASS(MPI_File_close(&file), FAILED);
}

/* The root and its heir die with agreements under way. */
SCENE(agreements)
{
    MPI_Request request;
    int flag = ~(1 << rank);
    begin();
    die_if(rank == 1);
    CHECK_OK(MPIX_Comm_iagree(WORLD, &flag, &request));
    die_if(rank == 0);
    CHECK_CLASS(MPI_Wait(&request, IGNORE), FAILED);
    CHECK_EQ(flag | 1, ~((1 << size) - 4));
    await_deaths(WORLD, 2);
    CHECK_OK(MPIX_Comm_failure_ack(WORLD));
    int bounds[] = {flag, -flag};
    CHECK_OK(MPIX_Comm_agree(WORLD, &flag));

    MPI_Comm shrunken;
    CHECK_OK(MPIX_Comm_ishrink(WORLD, &shrunken, &request));
    CHECK_OK(MPI_Wait(&request, IGNORE));
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_INT, MPI_MAX, shrunken));
    CHECK_EQ(bounds[0], -bounds[1]);
    MPI_Comm_rank(shrunken, &flag);
    CHECK_EQ(flag, rank - 2);
    MPI_Comm_free(&shrunken);
}

SCENE(revoking)
{
    MPI_Comm copy;
    int flag;
    test_errors_return();
    MPI_Comm_dup(WORLD, &copy);
    CHECK_OK(MPIX_Comm_is_revoked(copy, &flag));
    CHECK(!flag);
    begin();
    if (rank == 0)
        CHECK_OK(MPIX_Comm_revoke(copy));
    CHECK_CLASS(rank % 3 == 0   ? MPI_Allreduce(out, in, LONG, MPI_INT, MPI_SUM, copy)
                : rank % 3 == 1 ? MPI_Ssend(out, LONG, MPI_INT, 0, 0, copy)
                                : MPI_Recv(in, 1, MPI_INT, 0, 0, copy, IGNORE),
                MPIX_ERR_REVOKED);
    CHECK_OK(MPIX_Comm_is_revoked(copy, &flag));
    CHECK(flag);
    CHECK_OK(MPIX_Comm_agree(copy, &flag));
    CHECK_OK(MPI_Comm_free(&copy));
    check_works(WORLD, size);
    check_shrinks_to(size);
}

static void *receive_from_dead(void *unused)
{
    CHECK_CLASS(MPI_Recv(&(int){0}, 1, MPI_INT, 1, 0, WORLD, IGNORE), FAILED);
    return unused;
}

SCENE(threads_all_wake)
{
    pthread_t threads[3];
    begin();
    compute(rank == 1 ? 20 : 0);
    die_if(rank == 1);
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, receive_from_dead, NULL);
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENE(two_groups)
{
    MPI_Comm half, both, shrunken;
    test_errors_return();
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &both);
    begin();
    die_if(rank == 1);
    int flag = ~(1 << rank), remote;
    CHECK_CLASS(MPIX_Comm_agree(both, &flag), FAILED);
    CHECK_EQ(flag, rank % 2 ? ~5 : ~8);
    CHECK_OK(MPIX_Comm_shrink(both, &shrunken));
    MPI_Comm_remote_size(shrunken, &remote);
    CHECK_EQ(remote, 1 + rank % 2);
    check_works(shrunken, remote);
    MPI_Comm_free(&shrunken);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

/* The replacement then dies too. */
SCENE(replacement)
{
    MPI_Comm bridge, survivors, whole;
    MPI_Comm_get_parent(&bridge);
    bool is_new = bridge != MPI_COMM_NULL;
    begin();
    if (!is_new) {
        char *program = realpath("/proc/self/exe", NULL), name[] = "replacement";
        die_if(rank == 0);
        await_deaths(WORLD, 1);
        CHECK_OK(MPIX_Comm_shrink(WORLD, &survivors));
        CHECK_OK(MPI_Comm_spawn(program, (char *[]){name, NULL}, 1, MPI_INFO_NULL, 0, survivors,
                                &bridge, MPI_ERRCODES_IGNORE));
        MPI_Comm_free(&survivors);
        free(program);
    }
    CHECK_OK(MPI_Intercomm_merge(bridge, !is_new, &whole));
    MPI_Comm_set_errhandler(whole, MPI_ERRORS_RETURN);
    check_works(whole, 3);
    MPIX_Comm_agree(whole, &(int){0});
    die_if(is_new);
    CHECK_CLASS(MPI_Recv(in, 1, MPI_INT, 0, 0, whole, IGNORE), FAILED);
    CHECK_OK(MPIX_Comm_shrink(whole, &survivors));
    check_works(survivors, 2);
    MPI_Comm_free(&survivors);
    MPI_Comm_free(&whole);
    MPI_Comm_free(&bridge);
}

SCENE(aborting_a_part)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    begin();
    if (rank == 1)
        MPI_Abort(half, 9);
    if (rank % 2)
        compute_for_ever();
    await_deaths(WORLD, size / 2);
    check_works(half, size / 2);
    MPI_Comm_free(&half);
}

SCENE(forgetting_to_revoke)
{
    begin();
    die_if(rank == 0);
    if (MPI_Recv(in, 1, MPI_INT, rank - 1, 0, WORLD, IGNORE) != MPI_SUCCESS)
        check_shrinks_to(size - 1);
}

SCENE(errors_are_fatal)
{
    MPIX_Comm_agree(WORLD, &(int){0});
    die_if(rank == 1);
    MPI_Barrier(WORLD);
}

SCENE(exits)
{
    begin();
    if (rank == 1)
        _exit(3);
    await_deaths(WORLD, 1);
    MPI_Finalize();
    exit(rank == 2 ? 5 : 0);
}

SCENE(all_die)
{
    begin();
    die_if(true);
}

SCENE(attribute)
{
    int *value, is_set;
    CHECK_OK(MPI_Comm_get_attr(WORLD, MPIX_FT, &value, &is_set));
    CHECK(is_set);
    printf("%d\n", *value);
}
