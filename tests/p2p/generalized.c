/* Generalized requests: which callbacks run when, and what becomes of their errors.
 * ranks: alone
 * label: threaded
 */
#include "test.h"
#include <pthread.h>
#include <unistd.h>

struct operation {
    char log[16];
    int query_error, free_error;
    MPI_Request request, copy;
};

static void note(struct operation *operation, char letter)
{
    operation->log[strlen(operation->log)] = letter;
}

static int query(void *state, MPI_Status *status)
{
    note(state, 'q');
    status->MPI_SOURCE = 3;
    status->MPI_TAG = 4;
    MPI_Status_set_elements(status, MPI_INT, 5);
    MPI_Status_set_cancelled(status, strchr(((struct operation *)state)->log, 'c') != NULL);
    return ((struct operation *)state)->query_error;
}

static int release(void *state)
{
    note(state, 'f');
    return ((struct operation *)state)->free_error;
}

static int cancel(void *state, int is_complete)
{
    note(state, is_complete ? 'C' : 'c');
    return MPI_SUCCESS;
}

static void begin(struct operation *operation)
{
    *operation = (struct operation){0};
    CHECK_OK(MPI_Grequest_start(query, release, cancel, operation, &operation->request));
    operation->copy = operation->request;
}

static void test_order_of_callbacks(void)
{
    struct operation operation;
    MPI_Status status = {.MPI_ERROR = 77};
    int flag, count;
    begin(&operation);
    CHECK_OK(MPI_Test(&operation.request, &flag, &status));
    CHECK(!flag);
    CHECK_OK(MPI_Cancel(&operation.request));
    CHECK_OK(MPI_Grequest_complete(operation.request));
    CHECK_CLASS(MPI_Grequest_complete(operation.request), MPI_ERR_REQUEST);
    CHECK_OK(MPI_Cancel(&operation.request));
    CHECK_OK(MPI_Request_get_status(operation.request, &flag, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Wait(&operation.request, &status));
    CHECK_STR(operation.log, "cCqqf");
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Test_cancelled(&status, &flag);
    CHECK(status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && count == 5 && flag);
    CHECK(status.MPI_ERROR == 77 && operation.request == MPI_REQUEST_NULL);
}

static void test_freeing(void)
{
    struct operation operation;
    begin(&operation);
    CHECK_OK(MPI_Request_free(&operation.request));
    CHECK_STR(operation.log, "");
    CHECK_OK(MPI_Grequest_complete(operation.copy));
    CHECK_STR(operation.log, "f");
    CHECK_CLASS(MPI_Grequest_complete(operation.copy), MPI_ERR_REQUEST);

    begin(&operation);
    CHECK_OK(MPI_Grequest_complete(operation.request));
    CHECK_OK(MPI_Request_free(&operation.request));
    CHECK_STR(operation.log, "f");
}

static void test_errors(void)
{
    struct operation each[3];
    MPI_Request requests[3];
    MPI_Status statuses[3];
    for (int i = 0; i < 3; i++) {
        begin(&each[i]);
        MPI_Grequest_complete(requests[i] = each[i].request);
    }
    each[1].query_error = each[2].query_error = MPI_ERR_IO;
    each[2].free_error = -5;
    CHECK_EQ(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_OK(statuses[0].MPI_ERROR);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_IO);
    CHECK_CLASS(statuses[2].MPI_ERROR, MPI_ERR_OTHER);
}

static void *complete_late(void *operation)
{
    usleep(50 * 1000);
    MPI_Grequest_complete(((struct operation *)operation)->copy);
    return NULL;
}

static void test_other_thread(void)
{
    struct operation operation;
    pthread_t thread;
    begin(&operation);
    pthread_create(&thread, NULL, complete_late, &operation);
    CHECK_OK(MPI_Wait(&operation.request, MPI_STATUS_IGNORE));
    pthread_join(thread, NULL);
    CHECK_STR(operation.log, "qf");
}

int main(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    test_errors_return();
    test_order_of_callbacks();
    test_freeing();
    test_errors();
    test_other_thread();
    return MPI_Finalize();
}
