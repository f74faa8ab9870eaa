/* The tool interface shows the real settings and counters.
 * ranks: alone 2
 * env: TUTTI_STALL=123
 */
#include "test.h"
#include <pthread.h>

static MPI_T_cvar_handle control(const char *name)
{
    int index, count;
    MPI_T_cvar_handle handle;
    CHECK_OK(MPI_T_cvar_get_index(name, &index));
    CHECK_OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

/* Chooses a mode by its name. */
static void choose_strict_checking(void)
{
    int index, count, value = -1;
    char word[8] = "";
    MPI_T_enum modes;
    CHECK_OK(MPI_T_cvar_get_index("TUTTI_CHECK", &index));
    CHECK_OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, &modes, NULL, NULL, NULL, NULL));
    CHECK_OK(MPI_T_enum_get_info(modes, &count, NULL, NULL));
    CHECK_EQ(MPI_T_enum_get_item(modes, count, &value, NULL, NULL), MPI_T_ERR_INVALID_ITEM);
    for (int i = 0; strcmp(word, "strict") != 0; i++)
        CHECK_OK(MPI_T_enum_get_item(modes, i, &value, word, &(int){sizeof word}));
    CHECK_EQ(MPI_T_cvar_write(control("TUTTI_CHECK"), &count), MPI_T_ERR_INVALID);
    CHECK_OK(MPI_T_cvar_write(control("TUTTI_CHECK"), &value));
}

static void test_settings(void)
{
    int value, sent = 0;
    unsigned received;
    MPI_Request request;
    CHECK_OK(MPI_T_cvar_read(control("TUTTI_STALL"), &value));
    CHECK_EQ(value, 123);
    CHECK_EQ(MPI_T_cvar_write(control("TUTTI_STALL"), &value), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_EQ(MPI_T_cvar_get_index("TUTTI_FRUTTI", &value), MPI_T_ERR_INVALID_NAME);
    MPI_T_cvar_handle askew = (MPI_T_cvar_handle)((char *)control("TUTTI_STALL") + 8);
    CHECK_EQ(MPI_T_cvar_read(askew, &value), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_cvar_read(MPI_T_CVAR_HANDLE_NULL, &value), MPI_T_ERR_INVALID_HANDLE);
    /* Only strict checking minds this. */
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    CHECK_CLASS(MPI_Recv(&received, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
                MPI_ERR_TYPE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle watch(const char *name, int variable_class)
{
    int index, count;
    MPI_T_pvar_handle handle;
    CHECK_OK(MPI_T_pvar_get_index(name, variable_class, &index));
    CHECK_OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    return handle;
}

static unsigned long long reading(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK_OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void test_counters(void)
{
    CHECK_OK(MPI_T_pvar_session_create(&session));
    MPI_T_pvar_handle calls = watch("collective_calls", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle posted = watch("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    MPI_Barrier(MPI_COMM_WORLD);
    unsigned long long value;
    CHECK_OK(MPI_T_pvar_readreset(session, calls, &value));
    CHECK_EQ(value, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(MPI_T_pvar_stop(session, calls));
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(reading(calls), 2);

    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    CHECK_EQ(reading(posted), 1);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(reading(posted), 0);
    CHECK_EQ(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
    MPI_T_pvar_handle stale = calls;
    CHECK_OK(MPI_T_pvar_handle_free(session, &calls));
    CHECK_EQ(MPI_T_pvar_read(session, stale, &value), MPI_T_ERR_INVALID_HANDLE);
    CHECK_OK(MPI_T_pvar_session_free(&session));
    CHECK_EQ(MPI_T_pvar_read(session, posted, &value), MPI_T_ERR_INVALID_SESSION);
}

static void test_categories(void)
{
    int index, in_category, in_all, room = 4;
    char name[4];
    CHECK_OK(MPI_T_category_get_index("settings", &index));
    CHECK_OK(MPI_T_category_get_info(index, name, &room, NULL, NULL, &in_category, NULL, NULL));
    CHECK_OK(MPI_T_cvar_get_num(&in_all));
    CHECK(in_category == in_all && room == sizeof "settings");
    CHECK_STR(name, "set");
    CHECK_OK(MPI_T_event_get_num(&in_all));
    CHECK_EQ(MPI_T_event_handle_alloc(in_all, NULL, MPI_INFO_NULL, &(MPI_T_event_registration){0}),
             MPI_T_ERR_INVALID_INDEX);
}

static void *use_sessions(void *argument)
{
    for (int i = 0; i < 20000; i++) {
        MPI_T_pvar_session own;
        CHECK_OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &(int){0}));
        CHECK_OK(MPI_T_pvar_session_create(&own));
        CHECK_OK(MPI_T_pvar_session_free(&own));
        CHECK_OK(MPI_T_finalize());
    }
    return argument;
}

/* Neither MPI nor the interface's first user has asked for threads. */
static void test_threads(void)
{
    pthread_t other;
    CHECK_EQ(pthread_create(&other, NULL, use_sessions, NULL), 0);
    use_sessions(NULL);
    pthread_join(other, NULL);
}

int main(void)
{
    int number;
    CHECK_EQ(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &number));
    choose_strict_checking();
    MPI_Init(NULL, NULL);
    test_errors_return();
    test_settings();
    test_counters();
    test_threads();
    MPI_Finalize();
    test_categories();
    CHECK_OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
