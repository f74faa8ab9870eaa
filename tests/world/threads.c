/* Threads use every chapter at once under MPI_THREAD_MULTIPLE, and share the objects that they may.
 * Under ThreadSanitizer this finds what the library touches without its lock.
 *
 * ranks: 2
 * label: threaded
 */
#include "test.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 8, ITEMS = 20000 };

static int rank, size, keyval;
static MPI_Datatype pair;
static MPI_Op user_sum;
static MPI_Win counter;
static char folder[] = "/tmp/tutti-threads-XXXXXX";

struct worker {
    pthread_t id;
    int index;
    MPI_Comm comm;
    int out[ITEMS], in[ITEMS];
};

/* It calls MPI, as the standard lets it. */
static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / (int)sizeof(int); i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void local_objects(struct worker *worker)
{
    MPI_Datatype type;
    MPI_Info info;
    int position = 0, found, length;
    void *value;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Type_vector(2, 1, 2, pair, &type);
    MPI_Type_commit(&type);
    MPI_Pack(worker->out, 1, type, worker->in, sizeof worker->in, &position, worker->comm);
    CHECK_EQ(worker->in[2], worker->out[4]);
    MPI_Type_free(&type);

    MPI_Info_dup(MPI_INFO_ENV, &info);
    MPI_Info_set(info, "key", "value");
    MPI_Info_free(&info);

    MPI_Comm_set_attr(worker->comm, keyval, worker);
    MPI_Comm_get_attr(MPI_Comm_f2c(MPI_Comm_c2f(worker->comm)), keyval, &value, &found);
    CHECK(found && value == worker);

    char expected[32];
    snprintf(expected, sizeof expected, "dest=%d", 100 + worker->index);
    MPI_Error_string(MPI_Send(NULL, 0, pair, 100 + worker->index, 0, worker->comm), text, &length);
    CHECK_CONTAINS(text, expected);
    CHECK(MPI_Wtime() >= 0);
}

static void collectives(struct worker *worker)
{
    MPI_Comm copy, line;
    MPI_Request requests[2];
    CHECK_OK(MPI_Comm_idup(worker->comm, &copy, &requests[0]));
    CHECK_OK(MPI_Iallreduce(worker->out, worker->in, ITEMS / 2, pair, user_sum, worker->comm,
                            &requests[1]));
    CHECK_OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK_EQ(worker->in[ITEMS - 1], size * worker->out[ITEMS - 1]);
    CHECK_OK(MPI_Cart_create(copy, 1, &size, &(int){true}, false, &line));
    CHECK_OK(MPI_Neighbor_allgather(&rank, 1, MPI_INT, worker->in, 1, MPI_INT, line));
    CHECK_EQ(worker->in[1], (rank + 1) % size);
    MPI_Comm_free(&line);
    MPI_Comm_free(&copy);
}

static void windows(struct worker *worker)
{
    MPI_Win win;
    int before;
    MPI_Win_create(worker->in, sizeof worker->in, sizeof(int), MPI_INFO_NULL, worker->comm, &win);
    MPI_Win_fence(0, win);
    MPI_Put(worker->out, ITEMS, MPI_INT, (rank + 1) % size, 0, ITEMS, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(memcmp(worker->in, worker->out, sizeof worker->in) == 0);
    MPI_Win_free(&win);

    MPI_Fetch_and_op(&(int){1}, &before, MPI_INT, 0, 0, MPI_SUM, counter);
    MPI_Win_flush(0, counter);
    CHECK(before >= 0 && before < size * THREADS * ROUNDS);
}

static void files(struct worker *worker)
{
    MPI_File file;
    MPI_Request request;
    char path[sizeof folder + 16];
    MPI_Offset share = sizeof worker->out;
    snprintf(path, sizeof path, "%s/%d", folder, worker->index);
    CHECK_OK(MPI_File_open(worker->comm, path,
                           MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                           MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_iwrite_at_all(file, rank * share, worker->out, ITEMS, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    memset(worker->in, 0, sizeof worker->in);
    CHECK_OK(MPI_File_read_at(file, rank * share, worker->in, ITEMS, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(worker->in, worker->out, sizeof worker->in) == 0);
    CHECK_OK(MPI_File_close(&file));
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    void (*const chapters[])(struct worker *) = {local_objects, collectives, windows, files};
    for (int i = 0; i < ITEMS; i++)
        worker->out[i] = i + worker->index;
    for (int step = 0; step < ROUNDS * LENGTH(chapters); step++)
        chapters[(step + worker->index) % LENGTH(chapters)](worker);
    return NULL;
}

static void run_workers(void)
{
    static struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
        MPI_Comm_set_errhandler(workers[i].comm, MPI_ERRORS_RETURN);
        CHECK_EQ(pthread_create(&workers[i].id, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].id, NULL);
        MPI_Comm_free(&workers[i].comm);
    }
}

int main(void)
{
    int provided, total = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    rank = test_rank();
    size = test_size();
    CHECK(rank > 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Op_create(add, true, &user_sum);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Win_create(&total, sizeof total, sizeof total, MPI_INFO_NULL, MPI_COMM_WORLD, &counter);
    MPI_Win_lock_all(0, counter);

    run_workers();

    MPI_Win_unlock_all(counter);
    MPI_Win_free(&counter);
    CHECK_EQ(total, rank == 0 ? size * THREADS * ROUNDS : 0);
    CHECK(rank > 0 || rmdir(folder) == 0);
    MPI_Comm_free_keyval(&keyval);
    MPI_Op_free(&user_sum);
    MPI_Type_free(&pair);
    return MPI_Finalize();
}
