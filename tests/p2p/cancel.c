/* A cancelled operation either completes or leaves no trace.
 *
 * ranks: 1 2
 */
#include "message.h"

static bool cancel(MPI_Request *request)
{
    MPI_Status status = status_garbage();
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void unmatched_receive(int source, int tag)
{
    struct transfer doomed = transfer_receive(SMALL, source, tag);
    struct transfer kept = transfer_receive(SMALL, left, 1);
    CHECK(cancel(&doomed.request));
    CHECK(doomed.request == MPI_REQUEST_NULL);
    MPI_Barrier(WORLD);
    message_send(SMALL, right, 1);
    FINISH(kept);
    CHECK_MESSAGE(doomed.message, 0, 0);
    free(doomed.message);
    MPI_Barrier(WORLD);
}

static void persistent_receive(void)
{
    unsigned char *in = message_blank(SMALL);
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(in, SMALL, MPI_BYTE, left, 2, WORLD, &request);
    MPI_Start(&request);
    CHECK(cancel(&request));
    MPI_Barrier(WORLD);
    MPI_Start(&request);
    message_send(SMALL, right, 2);
    MPI_Wait(&request, &status);
    CHECK_STATUS(status, left, 2, SMALL);
    CHECK_MESSAGE(in, SMALL, 2);
    MPI_Request_free(&request);
    free(in);
}

/* The second message cannot overtake the first, so the first has matched by then. */
static void too_late(int bytes)
{
    struct transfer receive = transfer_receive(bytes, left, 3);
    struct transfer send = transfer_send(bytes, right, 3);
    message_send(0, right, 3);
    RECEIVE_MESSAGE(0, left, 3);
    MPI_Barrier(WORLD);
    CHECK(!cancel(&receive.request));
    CHECK(!cancel(&send.request));
    FINISH(receive);
    FINISH(send);
}

static void unmatched_send(int bytes, bool synchronous, bool seen)
{
    unsigned char *out = message_create(bytes, 0);
    MPI_Request request;
    (synchronous ? MPI_Issend : MPI_Isend)(out, bytes, MPI_BYTE, right, 4, WORLD, &request);
    if (seen) {
        MPI_Probe(left, 4, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    CHECK_MSG(cancel(&request), "an unmatched send of %d bytes was not cancelled", bytes);
    free(out);
    MPI_Barrier(WORLD);
    message_send(SMALL + 1, right, 4);
    RECEIVE_MESSAGE(SMALL + 1, left, 4);
    MPI_Barrier(WORLD);
}

/* Whichever side wins, the sender and the receiver agree on it. */
static void send_races_with_receive(int bytes)
{
    for (int round = 0; round < 10; round++) {
        struct transfer send = transfer_send(bytes, right, 5);
        struct transfer receive = transfer_receive(bytes, left, 5);
        int mine = cancel(&send.request), theirs;
        MPI_Sendrecv(&mine, 1, MPI_INT, right, 6, &theirs, 1, MPI_INT, left, 6, WORLD,
                     MPI_STATUS_IGNORE);
        if (theirs) {
            CHECK(cancel(&receive.request));
            receive.bytes = 0;
        }
        FINISH(receive);
        FINISH(send);
        MPI_Barrier(WORLD);
    }
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int wild = 0; wild < 4; wild++)
        unmatched_receive(wild & 1 ? MPI_ANY_SOURCE : left, wild & 2 ? MPI_ANY_TAG : 1);
    persistent_receive();
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++)
        too_late(TYPICAL_SIZES[i]);
    for (int seen = 0; seen < 2; seen++) {
        for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++)
            unmatched_send(TYPICAL_SIZES[i], true, seen);
        unmatched_send(LARGE, false, seen);
    }
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++)
        send_races_with_receive(TYPICAL_SIZES[i]);
    return p2p_finalize();
}
