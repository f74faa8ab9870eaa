/* A message that is too long is an error for the receiver alone, and overruns nothing.
 *
 * ranks: 1 2
 */
#include "message.h"

enum way { POSTED_FIRST, ARRIVED_FIRST, MATCHED, PERSISTENT, WAYS };

static void free_if_not_overrun(unsigned char *in, int room)
{
    message_fill(in, room, 0); /* what a truncated receive holds is unspecified */
    CHECK_MESSAGE(in, room, 0);
    free(in);
}

static void too_long(enum way way, int bytes, int room)
{
    unsigned char *in = message_blank(room);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message;
    MPI_Status status = status_garbage();
    if (way == POSTED_FIRST)
        MPI_Irecv(in, room, MPI_BYTE, left, 1, WORLD, &request);
    MPI_Barrier(WORLD);
    struct transfer send = transfer_send(bytes, right, 1), next = transfer_send(SMALL, right, 1);
    if (way == ARRIVED_FIRST) {
        MPI_Probe(left, 1, WORLD, MPI_STATUS_IGNORE);
        CHECK_CLASS(MPI_Recv(in, room, MPI_BYTE, left, 1, WORLD, &status), MPI_ERR_TRUNCATE);
    } else if (way == MATCHED) {
        MPI_Mprobe(left, 1, WORLD, &message, MPI_STATUS_IGNORE);
        CHECK_CLASS(MPI_Mrecv(in, room, MPI_BYTE, &message, &status), MPI_ERR_TRUNCATE);
    } else if (way == PERSISTENT) {
        MPI_Recv_init(in, room, MPI_BYTE, left, 1, WORLD, &request);
        CHECK_OK(MPI_Start(&request));
        CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
        CHECK_OK(MPI_Request_free(&request));
    } else {
        CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
    }
    CHECK(request == MPI_REQUEST_NULL);
    CHECK_EQ(status.MPI_SOURCE, left);
    CHECK_EQ(status.MPI_TAG, 1);
    RECEIVE_MESSAGE(SMALL, left, 1);
    FINISH(send);
    FINISH(next);
    free_if_not_overrun(in, room);
}

static void blocking_receive_that_waits(int bytes)
{
    unsigned char *in = message_blank(bytes - 1);
    if (rank == 0) {
        stay_outside_mpi(2);
        message_send(bytes, 1, 2);
    } else {
        CHECK_CLASS(MPI_Recv(in, bytes - 1, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_TRUNCATE);
    }
    free_if_not_overrun(in, bytes - 1);
}

enum call { WAITALL, TESTALL, WAITSOME, TESTSOME, CALLS };

static void error_in_status(enum call call, int bytes)
{
    enum { COUNT = 3, SHORT = 1 };
    struct transfer sends[COUNT], receives[COUNT];
    MPI_Request requests[COUNT];
    MPI_Status statuses[COUNT];
    int indices[COUNT] = {0, 1, 2}, count = COUNT, done = 0;
    for (int i = 0; i < COUNT; i++) {
        receives[i] = transfer_receive(bytes - (i == SHORT), left, i);
        sends[i] = transfer_send(bytes, right, i);
        requests[i] = receives[i].request;
        receives[i].request = MPI_REQUEST_NULL;
        statuses[i] = status_garbage();
    }
    for (int i = 0; i < COUNT; i++)
        for (done = 0; !done;)
            MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);

    if (call == WAITALL)
        CHECK_CLASS(MPI_Waitall(COUNT, requests, statuses), MPI_ERR_IN_STATUS);
    else if (call == TESTALL)
        CHECK_CLASS(MPI_Testall(COUNT, requests, &done, statuses), MPI_ERR_IN_STATUS);
    else if (call == WAITSOME)
        CHECK_CLASS(MPI_Waitsome(COUNT, requests, &count, indices, statuses), MPI_ERR_IN_STATUS);
    else
        CHECK_CLASS(MPI_Testsome(COUNT, requests, &count, indices, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(count, COUNT);
    for (int i = 0; i < COUNT; i++) {
        if (indices[i] == SHORT)
            CHECK_CLASS(statuses[i].MPI_ERROR, MPI_ERR_TRUNCATE);
        else if (statuses[i].MPI_ERROR == MPI_ERR_PENDING)
            CHECK_OK(MPI_Wait(&requests[indices[i]], MPI_STATUS_IGNORE));
        else
            CHECK_OK(statuses[i].MPI_ERROR);
    }
    for (int i = 0; i < COUNT; i++) {
        CHECK(requests[i] == MPI_REQUEST_NULL);
        FINISH(sends[i]);
        if (i == SHORT)
            free_if_not_overrun(receives[i].message, bytes - 1);
        else
            FINISH(receives[i]);
    }
}

static void bytes_that_end_inside_an_element(void)
{
    MPI_Datatype gappy;
    MPI_Type_vector(2, 1, 2, MPI_INT, &gappy);
    MPI_Type_commit(&gappy);
    for (int bytes = 0; bytes <= 2 * (int)sizeof(int); bytes++) {
        int out[2] = {0}, in[3];
        CHECK_OK(MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, 2, MPI_INT, left, 0, WORLD,
                              MPI_STATUS_IGNORE));
        int code = MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, 1, gappy, left, 0, WORLD,
                                MPI_STATUS_IGNORE);
        CHECK_CLASS(code, bytes % sizeof(int) ? MPI_ERR_TYPE : MPI_SUCCESS);
    }
    MPI_Type_free(&gappy);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    test_errors_return();
    bytes_that_end_inside_an_element();
    for (int i = 1; i < LENGTH(TYPICAL_SIZES); i++) {
        int bytes = TYPICAL_SIZES[i], rooms[] = {0, 1, bytes / 2, bytes - 1};
        for (int way = 0; way < WAYS; way++)
            for (int r = 0; r < LENGTH(rooms); r++)
                too_long(way, bytes, rooms[r]);
        if (size == 2)
            blocking_receive_that_waits(bytes);
        for (int call = 0; call < CALLS; call++)
            error_in_status(call, bytes);
    }
    return p2p_finalize();
}
