/* A cancelled operation either completes or leaves no trace.
 *
 * ranks: 1 2 2@2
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

typedef int send_maker(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
static send_maker *const SEND_MAKERS[] = {MPI_Isend,     MPI_Issend,     MPI_Ibsend,
                                          MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init};

static void unmatched_send(int bytes, int maker, bool seen)
{
    bool is_persistent = maker >= LENGTH(SEND_MAKERS) / 2;
    unsigned char *out = message_create(bytes, 0);
    MPI_Request request;
    SEND_MAKERS[maker](out, bytes, MPI_BYTE, right, 4, WORLD, &request);
    for (int round = 0; round < 1 + is_persistent; round++) {
        if (is_persistent)
            MPI_Start(&request);
        if (seen) {
            MPI_Probe(left, 4, WORLD, MPI_STATUS_IGNORE);
            MPI_Barrier(WORLD);
            MPI_Cancel(&request); /* twice does no harm */
        }
        CHECK_MSG(cancel(&request), "unmatched send %d of %d bytes was not cancelled", maker,
                  bytes);
        MPI_Barrier(WORLD);
    }
    if (is_persistent)
        MPI_Request_free(&request);
    free(out);
    MPI_Buffer_flush(); /* nothing is left in it */
    message_send(SMALL + 1, right, 4);
    RECEIVE_MESSAGE(SMALL + 1, left, 4);
    MPI_Barrier(WORLD);
}

/* Only their contents tell these messages apart. There are more than a queue or a pool holds, so
 * some have left when they are cancelled, some are leaving, and some have not started. */
static void some_of_many(int bytes)
{
    enum { COUNT = 300 };
    struct test_random random = test_random_stream(bytes);
    unsigned char *out[COUNT], *in = message_blank(bytes);
    MPI_Request requests[COUNT];
    MPI_Status statuses[COUNT];
    bool is_doomed[COUNT];
    for (int i = 0; i < COUNT; i++) {
        out[i] = message_create(bytes, i);
        SEND_MAKERS[i % 2 * 2](out[i], bytes, MPI_BYTE, right, 7, WORLD, &requests[i]);
    }
    for (int i = 0; i < COUNT; i++)
        if ((is_doomed[i] = test_random_below(&random, 4)))
            MPI_Cancel(&requests[i]);
    for (int i = 0; i < COUNT; i++)
        if (is_doomed[i])
            MPI_Wait(&requests[i], &statuses[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < COUNT; i++) {
        if (is_doomed[i])
            continue;
        MPI_Recv(in, bytes, MPI_BYTE, left, 7, WORLD, MPI_STATUS_IGNORE);
        CHECK_MESSAGE(in, bytes, i);
    }
    for (int i = 0, cancelled; i < COUNT; i++) {
        if (!is_doomed[i])
            MPI_Wait(&requests[i], &statuses[i]);
        MPI_Test_cancelled(&statuses[i], &cancelled);
        CHECK_EQ(cancelled, is_doomed[i]);
        free(out[i]);
    }
    free(in);
    MPI_Barrier(WORLD);
}

/* Its message stays, since the program has seen the send complete. */
static void inactive_send(void)
{
    unsigned char *out = message_create(SMALL, 8);
    MPI_Request request;
    MPI_Send_init(out, SMALL, MPI_BYTE, right, 8, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(!cancel(&request));
    MPI_Barrier(WORLD);
    RECEIVE_MESSAGE(SMALL, left, 8);
    MPI_Request_free(&request);
    free(out);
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

/* Its send always goes, so the flag speaks of its receive alone. */
static void exchange(bool receives_first)
{
    unsigned char *out = message_create(LARGE, 7), *in = message_blank(SMALL);
    MPI_Request request;
    if (receives_first) {
        message_send(SMALL, right, 8);
        MPI_Probe(left, 8, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Isendrecv(out, LARGE, MPI_BYTE, right, 7, in, SMALL, MPI_BYTE, left, 8, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Barrier(WORLD);
    RECEIVE_MESSAGE(LARGE, left, 7);
    CHECK_EQ(cancel(&request), !receives_first);
    CHECK_MESSAGE(in, receives_first ? SMALL : 0, 8);
    free(out);
    free(in);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int wild = 0; wild < 4; wild++)
        unmatched_receive(wild & 1 ? MPI_ANY_SOURCE : left, wild & 2 ? MPI_ANY_TAG : 1);
    persistent_receive();
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++)
        too_late(TYPICAL_SIZES[i]);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int maker = 0; maker < LENGTH(SEND_MAKERS); maker++)
        for (int i = 0; i < 2 * LENGTH(TYPICAL_SIZES); i++)
            unmatched_send(TYPICAL_SIZES[i / 2], maker, i % 2);
    some_of_many(SMALL);
    some_of_many(3 * MEDIUM);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    inactive_send();
    exchange(false);
    exchange(true);
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++)
        send_races_with_receive(TYPICAL_SIZES[i]);
    return p2p_finalize();
}
