/* Memory stays flat over many lives of each kind of object. An argument sets how many.
 *
 * ranks: alone
 */
#include "test.h"

#include <unistd.h>

#define SELF MPI_COMM_SELF

enum { SLACK_BYTES = 64 << 10, SLACK_PAGES = 64 };

static int value;
static char file_name[] = "/tmp/tutti-lives-XXXXXX";

static void communicator(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(SELF, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void group(void)
{
    MPI_Group all, some;
    MPI_Comm_group(SELF, &all);
    MPI_Group_incl(all, 1, &(int){0}, &some);
    MPI_Group_free(&all);
    MPI_Group_free(&some);
}

static void datatype(void)
{
    MPI_Datatype inner, outer;
    MPI_Type_vector(3, 1, 2, MPI_INT, &inner);
    MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 64},
                           (MPI_Datatype[]){inner, MPI_DOUBLE}, &outer);
    MPI_Type_free(&inner);
    MPI_Type_commit(&outer);
    MPI_Type_free(&outer);
}

static void combine(void *in, void *inout, int *length, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)length, (void)type;
}

static void operation(void)
{
    MPI_Op op;
    MPI_Op_create(combine, true, &op);
    MPI_Op_free(&op);
}

static void request_and_message(void)
{
    MPI_Request requests[3];
    MPI_Message message;
    MPI_Send_init(&value, 1, MPI_INT, 0, 0, SELF, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Mprobe(0, 0, SELF, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv((int[]){0}, 1, MPI_INT, &message, &requests[1]);
    MPI_Ibarrier(SELF, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
}

static void info(void)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "key", "value");
    MPI_Info_free(&hints);
}

static void ignore(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static void handler_and_keyval(void)
{
    MPI_Errhandler handler;
    int keyval;
    MPI_Comm_create_errhandler(ignore, &handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(SELF, keyval, NULL);
    MPI_Comm_delete_attr(SELF, keyval);
    MPI_Comm_free_keyval(&keyval);
}

static void session(void)
{
    MPI_Session opened;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &opened);
    MPI_Session_finalize(&opened);
}

/* An allocated window costs several system calls, so only some are. */
static void window(void)
{
    static unsigned count;
    MPI_Win win;
    if (count++ % 16)
        MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, SELF, &win);
    else
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, SELF, &(void *){NULL}, &win);
    MPI_Win_free(&win);
}

static void file(void)
{
    MPI_File opened;
    CHECK_OK(MPI_File_open(SELF, file_name, MPI_MODE_RDONLY, MPI_INFO_NULL, &opened));
    MPI_File_close(&opened);
}

static long mapped_pages(void)
{
    char text[128];
    FILE *usage = fopen("/proc/self/statm", "r");
    CHECK(usage && fgets(text, sizeof text, usage));
    fclose(usage);
    return strtol(text, NULL, 10);
}

static void check_lives(const char *kind, void (*live_once)(void), long lives)
{
    for (int i = 0; i < 1000; i++)
        live_once();
    long long pages = mapped_pages(), heap = test_heap_bytes();
    for (long i = 0; i < lives; i++)
        live_once();
    heap = test_heap_bytes() - heap;
    pages = mapped_pages() - pages;
    printf("%s: %lld bytes and %lld pages more after %ld lives\n", kind, heap, pages, lives);
    CHECK(heap < SLACK_BYTES && pages < SLACK_PAGES);
}

#define CHECK_LIVES(kind) check_lives(#kind, kind, argc > 1 ? strtol(argv[1], NULL, 10) : 10000)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(close(mkstemp(file_name)) == 0);
    CHECK_LIVES(file);
    unlink(file_name);
    CHECK_LIVES(communicator);
    CHECK_LIVES(group);
    CHECK_LIVES(datatype);
    CHECK_LIVES(operation);
    CHECK_LIVES(request_and_message);
    CHECK_LIVES(info);
    CHECK_LIVES(handler_and_keyval);
    CHECK_LIVES(session);
    CHECK_LIVES(window);
    return MPI_Finalize();
}
