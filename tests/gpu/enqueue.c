/* Calls that take their turn in a CUDA stream: they see the work before them, and the work after
 * them sees their results. The double runs a stream only when the program waits for it.
 * ranks: 2 3@2
 * env: default
 * env: TUTTI_CHECK=strict
 * label: threaded */
#include "buffer.h"
#include <pthread.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { TAG = 3, NON_BLOCKING = 1 };

static void *cuda_stream;
static MPI_Comm comm;
static int next, previous;

static MPIX_Stream stream_new(void)
{
    MPI_Info info;
    MPIX_Stream stream;
    CHECK(!cuda.cuStreamCreate(&cuda_stream, NON_BLOCKING));
    MPI_Info_create(&info);
    MPI_Info_set(info, "type", "cudaStream_t");
    CHECK_CLASS(MPIX_Stream_create(info, &stream), MPI_ERR_INFO_VALUE);
    CHECK_OK(MPIX_Info_set_hex(info, "value", &cuda_stream, sizeof cuda_stream));
    CHECK_OK(MPIX_Stream_create(info, &stream));
    MPI_Info_free(&info);
    return stream;
}

/* Between these two, a call works on data that only the stream's earlier work makes, and only its
 * later work keeps the result. */
struct trial {
    struct buffer source, out, in, result;
};

static struct trial trial_begin(enum memory memory, size_t bytes)
{
    struct trial trial = {buffer_new(DEVICE, bytes), buffer_new(memory, bytes),
                          buffer_new(memory, bytes), buffer_new(DEVICE, bytes)};
    memcpy(trial.result.at[REFERENCE], trial.in.at[REFERENCE], bytes);
    CHECK(!cuda.cuStreamSynchronize(NULL));
    CHECK(!cuda.cuMemcpyAsync(trial.out.at[TESTED], trial.source.at[TESTED], bytes, cuda_stream));
    return trial;
}

static void trial_end(struct trial trial)
{
    CHECK(!cuda.cuMemcpyAsync(trial.result.at[TESTED], trial.in.at[TESTED], trial.in.bytes,
                              cuda_stream));
    CHECK(!cuda.cuStreamSynchronize(cuda_stream));
    BUFFER_FINISH(trial.result);
    buffer_free(&trial.in);
    buffer_free(&trial.out);
    buffer_free(&trial.source);
}

/* The message is shorter than the receive, whose rest must stay as it is. */
static void check_ring(enum memory memory, MPI_Datatype type, int count, bool blocks)
{
    struct trial trial = trial_begin(memory, 12 * (size_t)count);
    MPI_Sendrecv(trial.source.at[REFERENCE], count - 1, type, next, TAG, trial.result.at[REFERENCE],
                 count, type, previous, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[3] = {0};
    char *out = trial.out.at[TESTED], *in = trial.in.at[TESTED];
    if (blocks && test_rank())
        CHECK_OK(MPIX_Recv_enqueue(in, count, type, MPI_ANY_SOURCE, TAG, comm, statuses));
    if (blocks)
        CHECK_OK(MPIX_Send_enqueue(out, count - 1, type, next, TAG, comm));
    if (!blocks || !test_rank())
        CHECK_OK(MPIX_Irecv_enqueue_c(in, count, type, previous, MPI_ANY_TAG, comm, &requests[0]));
    if (!blocks) {
        CHECK_OK(MPIX_Isend_enqueue(out, count - 1, type, next, TAG, comm, &requests[2]));
        CHECK_OK(MPIX_Waitall_enqueue(3, requests, statuses));
    } else if (!test_rank()) {
        CHECK_OK(MPIX_Wait_enqueue(requests, statuses));
    }
    CHECK(requests[0] == MPI_REQUEST_NULL && requests[2] == MPI_REQUEST_NULL);
    trial_end(trial);
    int received;
    MPI_Get_count(statuses, type, &received);
    CHECK(received == count - 1 && statuses->MPI_SOURCE == previous && statuses->MPI_TAG == TAG);
}

static void check_allreduce(enum memory memory, MPI_Datatype type, int count, bool in_place)
{
    struct trial trial = trial_begin(memory, 12 * (size_t)count);
    MPI_Allreduce(in_place ? MPI_IN_PLACE : trial.source.at[REFERENCE], trial.result.at[REFERENCE],
                  count, type, type == MPI_SHORT_INT ? MPI_MAXLOC : MPI_SUM, WORLD);
    CHECK_OK(MPIX_Allreduce_enqueue(in_place ? MPI_IN_PLACE : trial.out.at[TESTED],
                                    trial.in.at[TESTED], count, type,
                                    type == MPI_SHORT_INT ? MPI_MAXLOC : MPI_SUM, comm));
    trial_end(trial);
}

/* Rank 0 waits in MPI while nothing but its stream can end that wait. That is no deadlock. */
static void *synchronize_late(void *unused)
{
    usleep(300 * 1000);
    CHECK(!cuda.cuStreamSynchronize(cuda_stream));
    return unused;
}

static void test_wait_beside_stream(void)
{
    int value = 5;
    pthread_t thread = 0;
    if (test_rank() == 0) {
        CHECK_OK(MPIX_Send_enqueue(&value, 1, MPI_INT, 1, TAG, comm));
        CHECK(!pthread_create(&thread, NULL, synchronize_late, NULL));
    } else if (test_rank() == 1) {
        CHECK_OK(MPI_Recv(&value, 1, MPI_INT, 0, TAG, comm, MPI_STATUS_IGNORE));
    }
    CHECK_OK(MPI_Barrier(WORLD));
    CHECK(test_rank() || !pthread_join(thread, NULL));
}

static void test_errors(void)
{
    int values[2] = {0}, room, rank = test_rank();
    MPI_Request request;
    MPI_Status status;
    CHECK_CLASS(MPIX_Send_enqueue(values, 1, MPI_INT, rank, TAG, WORLD), MPI_ERR_COMM);
    CHECK_OK(MPIX_Isend_enqueue(values, 1, MPI_INT, MPI_PROC_NULL, TAG, comm, &request));
    CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_REQUEST);
    CHECK(request != MPI_REQUEST_NULL);
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPIX_Allreduce_enqueue(MPI_IN_PLACE, values, 1, MPI_FLOAT, MPI_BOR, comm),
                MPI_ERR_OP);
    CHECK_OK(MPI_Isend(values, 2, MPI_INT, rank, TAG, comm, &request));
    CHECK_CLASS(MPIX_Wait_enqueue(&request, &status), MPI_ERR_REQUEST);
    CHECK_OK(MPIX_Recv_enqueue(&room, 1, MPI_INT, rank, TAG, comm, &status));
    CHECK(!cuda.cuStreamSynchronize(cuda_stream));
    CHECK_CLASS(status.MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK_OK(MPI_Wait(&request, &status));
    CHECK_CLASS(MPIX_Send_enqueue(values, 1, MPI_INT, MPI_PROC_NULL, TAG, comm), MPI_ERR_TRUNCATE);
    if (gpu_is_real())
        return;
    setenv("CUDA_DOUBLE_CAPTURES", "1", 1);
    CHECK_CLASS(MPIX_Send_enqueue(values, 1, MPI_INT, rank, TAG, comm),
                MPI_ERR_UNSUPPORTED_OPERATION);
    unsetenv("CUDA_DOUBLE_CAPTURES");
}

int main(void)
{
    gpu_test_start(MPI_THREAD_FUNNELED);
    test_errors_return();
    next = (test_rank() + 1) % test_size();
    previous = (test_rank() + test_size() - 1) % test_size();
    MPIX_Stream stream = stream_new(), found;
    CHECK_OK(MPIX_Stream_comm_create(WORLD, stream, &comm));
    CHECK(!MPIX_Comm_get_stream(comm, 0, &found) && found == stream);
    CHECK(!MPIX_Comm_get_stream(WORLD, 0, &found) && found == MPIX_STREAM_NULL);
    MPI_Datatype with_gaps;
    MPI_Type_vector(2, 1, 2, MPI_FLOAT, &with_gaps);
    MPI_Type_commit(&with_gaps);
    for (enum memory memory = DEVICE; memory <= PINNED; memory++) {
        for (int turn = 0; turn < 4; turn++) {
            int count = turn < 2 ? 7 : 200 * KB;
            check_ring(memory, MPI_FLOAT, count, turn % 2);
            check_ring(memory, with_gaps, 7 + turn, turn % 2);
            check_allreduce(memory, MPI_FLOAT, count, turn % 2);
            check_allreduce(memory, MPI_SHORT_INT, 7 + turn, turn % 2);
        }
    }
    MPI_Type_free(&with_gaps);
    test_wait_beside_stream();
    test_errors();
    CHECK_OK(MPIX_Stream_progress(stream));
    CHECK_OK(MPI_Comm_free(&comm));
    CHECK(!MPIX_Stream_free(&stream) && stream == MPIX_STREAM_NULL);
    CHECK_CLASS(MPIX_Stream_progress(found + 1), MPI_ERR_ARG);
    CHECK(!((int (*)(void *))gpu_symbol("cuStreamDestroy_v2"))(cuda_stream));
    return gpu_test_finish();
}
