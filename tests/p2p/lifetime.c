/* Operations complete after their requests, datatypes and communicators have been freed.
 *
 * ranks: 1 2 3
 */
#include "message.h"

static void freed_send(int bytes, bool persistent)
{
    unsigned char *out = message_create(bytes, 1);
    MPI_Request request;
    (persistent ? MPI_Send_init : MPI_Isend)(out, bytes, MPI_BYTE, right, 1, WORLD, &request);
    if (persistent)
        MPI_Start(&request);
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
    RECEIVE_MESSAGE(bytes, left, 1);
    MPI_Barrier(WORLD);
    free(out);
}

/* It still takes its message; the data can be relied on once MPI_Finalize has returned. */
static unsigned char *freed_receive(int bytes)
{
    struct transfer receive = transfer_receive(bytes, left, 2);
    MPI_Request_free(&receive.request);
    message_send(bytes, right, 2);
    message_send(bytes + 1, right, 2);
    return receive.message;
}

static MPI_Datatype every_nth_int(int count, int stride)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void freed_type_and_communicator(int count, bool persistent)
{
    int *out = test_alloc(count, 2 * sizeof(int)), *in = test_alloc(count, 3 * sizeof(int));
    for (int i = 0; i < 2 * count; i++)
        out[i] = i + rank + 1;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Datatype types[] = {every_nth_int(count, 2), every_nth_int(count, 3)};
    MPI_Request requests[2];
    (persistent ? MPI_Ssend_init : MPI_Issend)(out, 1, types[0], right, 3, comm, &requests[0]);
    (persistent ? MPI_Recv_init : MPI_Irecv)(in, 1, types[1], left, 3, comm, &requests[1]);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
    MPI_Comm_free(&comm);

    /* New objects would take the place of ones that were destroyed too early. */
    MPI_Datatype other = every_nth_int(count / 2, 5);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Status statuses[2];
    if (persistent)
        MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    CHECK_STATUS(statuses[1], left, 3, count * (int)sizeof(int));
    for (int i = 0; i < 3 * count; i++)
        CHECK_EQ(in[i], i % 3 ? 0 : i / 3 * 2 + left + 1);
    for (int i = 0; persistent && i < 2; i++)
        MPI_Request_free(&requests[i]);
    MPI_Type_free(&other);
    MPI_Comm_free(&comm);
    free(out);
    free(in);
}

static void matched_message_outlives_communicator(int bytes)
{
    unsigned char *out = message_create(bytes, 4), *in = message_blank(bytes);
    MPI_Comm comm;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Isend(out, bytes, MPI_BYTE, right, 4, comm, &request);
    MPI_Mprobe(left, 4, comm, &message, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Mrecv(in, bytes, MPI_BYTE, &message, &status);
    CHECK_STATUS(status, left, 4, bytes);
    CHECK_MESSAGE(in, bytes, 4);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(out);
    free(in);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++) {
        for (int persistent = 0; persistent < 2; persistent++) {
            freed_send(TYPICAL_SIZES[i], persistent);
            freed_type_and_communicator(TYPICAL_SIZES[i] / 8, persistent);
        }
        matched_message_outlives_communicator(TYPICAL_SIZES[i]);
    }
    unsigned char *in = freed_receive(SMALL);
    RECEIVE_MESSAGE(SMALL + 1, left, 2);

    /* MPI_Finalize completes a send whose request was freed. */
    struct transfer last = transfer_send(LARGE, right, 5);
    MPI_Request_free(&last.request);
    stay_outside_mpi(20 * rank);
    RECEIVE_MESSAGE(LARGE, left, 5);
    MPI_Finalize();
    CHECK_MESSAGE(in, SMALL, 2);
    free(last.message);
    free(in);
    return 0;
}
