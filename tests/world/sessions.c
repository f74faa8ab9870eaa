/* Sessions before, during, after and without MPI_Init. ORDER spells the program: a session is
 * opened by "(" and closed by ")", and "I" and "F" are MPI_Init and MPI_Finalize.
 * ranks: alone 4 3@2
 * env: ORDER=()()(())
 * env: ORDER=()I()F()
 * env: ORDER=(IF)
 * env: ORDER=I(F)
 * env: ORDER=IF()()
 * env: ORDER=() TUTTI_CHECK=strict
 */
#include "test.h"

enum { LONG = 100000 };

static int heard_code;
static MPI_Session heard_on;

static void hear(MPI_Session *session, int *code, ...)
{
    heard_on = *session;
    heard_code = *code;
}

static void check_value(MPI_Info info, const char *key, const char *expected)
{
    char value[32] = "";
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK_STR(value, expected);
    MPI_Info_free(&info);
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Errhandler handler;
    MPI_Info info;
    MPI_Session_create_errhandler(hear, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    CHECK_OK(MPI_Session_init(info, handler, &session));
    MPI_Errhandler_free(&handler);
    MPI_Info_free(&info);
    CHECK_OK(MPI_Session_get_info(session, &info));
    check_value(info, "thread_level", "MPI_THREAD_FUNNELED");
    return session;
}

static void test_process_sets(MPI_Session session)
{
    int count, length = 0;
    char name[MPI_MAX_PSET_NAME_LEN];
    MPI_Info info;
    MPI_Group group;
    CHECK_OK(MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count));
    CHECK_OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count - 1, &length, NULL));
    CHECK_OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count - 1, &length, name));
    CHECK_STR(name, "mpi://SELF");
    CHECK_OK(MPI_Session_get_pset_info(session, name, &info));
    check_value(info, "mpi_size", "1");
    int code = MPI_Group_from_session_pset(session, "mpi://MOON", &group);
    CHECK_CLASS(code, MPI_ERR_ARG);
    CHECK(heard_code == code && heard_on == session && group == MPI_GROUP_NULL);
}

static void test_intercomm(MPI_Group all, int rank, int size)
{
    MPI_Group sides[2];
    MPI_Comm comm;
    int side = rank % 2, sum, one = 1;
    for (int i = 0; i < 2; i++)
        MPI_Group_range_incl(all, 1, (int[][3]){{i, size - 1, 2}}, &sides[i]);
    CHECK_OK(MPI_Intercomm_create_from_groups(sides[side], 0,
                                              rank < 2 ? sides[!side] : MPI_GROUP_NULL, 0, "across",
                                              MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    CHECK_OK(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQ(sum, (size + side) / 2);
    MPI_Comm_free(&comm);
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
}

/* A communicator that only derives from the session uses its buffer too. */
static void test_buffer(MPI_Session session, MPI_Comm parent, int size)
{
    static int out[LONG], in[LONG];
    MPI_Comm comm;
    int rank;
    MPI_Comm_rank(parent, &rank);
    CHECK_OK(MPI_Comm_split(parent, 0, -rank, &comm));
    MPI_Comm_rank(comm, &rank);
    out[LONG - 1] = rank;
    CHECK_CLASS(MPI_Bsend(out, LONG, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
    CHECK_OK(MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0));
    CHECK_OK(MPI_Bsend(out, LONG, MPI_INT, (rank + 1) % size, 0, comm));
    CHECK_OK(MPI_Recv(in, LONG, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE));
    CHECK_EQ(in[LONG - 1], (rank + size - 1) % size);
    void *buffer;
    CHECK_OK(MPI_Session_flush_buffer(session));
    CHECK_OK(MPI_Session_detach_buffer(session, &buffer, &rank));
    CHECK(buffer == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_free(&comm);
}

static void use(MPI_Session session)
{
    MPI_Group group;
    MPI_Comm comm;
    int rank, size;
    test_process_sets(session);
    CHECK_OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    MPI_Group_rank(group, &rank);
    MPI_Group_size(group, &size);
    CHECK_OK(MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    test_buffer(session, comm, size);
    MPI_Comm_free(&comm);
    if (size > 1)
        test_intercomm(group, rank, size);
    CHECK_CLASS(MPI_Comm_create_from_group(group, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
                MPI_ERR_ARG);
    MPI_Group_free(&group);
}

int main(void)
{
    MPI_Session sessions[4];
    int depth = 0, has_initialized = false, flag;
    const char *order = getenv("ORDER");
    CHECK(order);
    for (const char *step = order; *step; step++) {
        if (*step == 'I')
            has_initialized = MPI_Init(NULL, NULL) == MPI_SUCCESS;
        else if (*step == 'F')
            MPI_Finalize();
        else if (*step == '(')
            sessions[depth++] = open_session();
        else if (*step == ')' && depth)
            CHECK_OK(MPI_Session_finalize(&sessions[--depth]));
        for (int i = 0; i < depth; i++)
            use(sessions[i]);
        MPI_Initialized(&flag);
        CHECK_EQ(flag, has_initialized);
    }
    return 0;
}
