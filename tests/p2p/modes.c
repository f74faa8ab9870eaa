/* Every send mode, in every form, at sizes around each protocol switch. One rank sends to itself.
 *
 * ranks: 1 2 3
 */
#include "message.h"

enum mode { STANDARD, SYNCHRONOUS, READY, BUFFERED, MODES };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

static const struct {
    int (*blocking)(const void *, int, MPI_Datatype, int, int, MPI_Comm);
    int (*blocking_c)(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm);
    int (*start[2])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    int (*start_c[2])(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
} sends[MODES] = {
    {MPI_Send, MPI_Send_c, {MPI_Isend, MPI_Send_init}, {MPI_Isend_c, MPI_Send_init_c}},
    {MPI_Ssend, MPI_Ssend_c, {MPI_Issend, MPI_Ssend_init}, {MPI_Issend_c, MPI_Ssend_init_c}},
    {MPI_Rsend, MPI_Rsend_c, {MPI_Irsend, MPI_Rsend_init}, {MPI_Irsend_c, MPI_Rsend_init_c}},
    {MPI_Bsend, MPI_Bsend_c, {MPI_Ibsend, MPI_Bsend_init}, {MPI_Ibsend_c, MPI_Bsend_init_c}},
};

struct way {
    enum mode mode;
    enum form form;
    bool large_counts;
};

/* A persistent request is created on the first call and started on each. */
static void start_send(struct way way, const void *out, int bytes, int dest, MPI_Request *request)
{
    bool persistent = way.form == PERSISTENT;
    if (way.form == BLOCKING && way.large_counts)
        sends[way.mode].blocking_c(out, bytes, MPI_BYTE, dest, 5, WORLD);
    else if (way.form == BLOCKING)
        sends[way.mode].blocking(out, bytes, MPI_BYTE, dest, 5, WORLD);
    else if (*request == MPI_REQUEST_NULL && way.large_counts)
        sends[way.mode].start_c[persistent](out, bytes, MPI_BYTE, dest, 5, WORLD, request);
    else if (*request == MPI_REQUEST_NULL)
        sends[way.mode].start[persistent](out, bytes, MPI_BYTE, dest, 5, WORLD, request);
    if (persistent)
        MPI_Start(request);
}

static void start_receive(struct way way, void *in, int bytes, int source, MPI_Request *request)
{
    bool persistent = way.form == PERSISTENT;
    if (*request == MPI_REQUEST_NULL && way.large_counts)
        (persistent ? MPI_Recv_init_c : MPI_Irecv_c)(in, bytes, MPI_BYTE, source, 5, WORLD,
                                                     request);
    else if (*request == MPI_REQUEST_NULL)
        (persistent ? MPI_Recv_init : MPI_Irecv)(in, bytes, MPI_BYTE, source, 5, WORLD, request);
    if (persistent)
        MPI_Start(request);
}

static void free_if_persistent(struct way way, MPI_Request requests[2])
{
    for (int i = 0; i < 2; i++) {
        if (way.form == PERSISTENT)
            MPI_Request_free(&requests[i]);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
}

static void receive_posted_first(struct way way, int bytes)
{
    static int key;
    unsigned char *out = message_blank(bytes), *in = message_blank(bytes + 9);
    MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int round = 0; round < (way.form == PERSISTENT ? 2 : 1); round++) {
        MPI_Status status = status_garbage();
        start_receive(way, in, bytes + 9, left, &requests[0]);
        MPI_Barrier(WORLD);
        message_fill(out, bytes, ++key * size + rank);
        start_send(way, out, bytes, right, &requests[1]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        memset(out, 0, bytes);
        MPI_Wait(&requests[0], &status);
        CHECK_STATUS(status, left, 5, bytes);
        CHECK_MESSAGE(in, bytes, key * size + left);
    }
    free_if_persistent(way, requests);
    free(out);
    free(in);
}

static void message_arrives_first(struct way way, int bytes)
{
    unsigned char *out = message_create(bytes, rank), *in = message_blank(bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status = status_garbage();
    start_send(way, out, bytes, right, &request);
    MPI_Probe(left, 5, WORLD, MPI_STATUS_IGNORE);
    if (way.mode == SYNCHRONOUS) {
        int done;
        MPI_Barrier(WORLD);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK_MSG(!done, "a synchronous send of %d bytes ended before its receive began", bytes);
        MPI_Barrier(WORLD);
    }
    if (way.large_counts)
        MPI_Recv_c(in, bytes, MPI_BYTE, left, 5, WORLD, &status);
    else
        MPI_Recv(in, bytes, MPI_BYTE, left, 5, WORLD, &status);
    CHECK_STATUS(status, left, 5, bytes);
    CHECK_MESSAGE(in, bytes, left);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (way.form == PERSISTENT)
        MPI_Request_free(&request);
    free(out);
    free(in);
}

static void with_no_process(struct way way)
{
    unsigned char *in = message_blank(SMALL);
    MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[] = {status_garbage(), status_garbage()};
    start_receive(way, in, SMALL, MPI_PROC_NULL, &requests[0]);
    start_send(way, "never sent", 10, MPI_PROC_NULL, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK_PROC_NULL_STATUS(statuses[0]);
    MPI_Recv(in, SMALL, MPI_BYTE, MPI_PROC_NULL, 5, WORLD, &statuses[1]);
    CHECK_PROC_NULL_STATUS(statuses[1]);
    CHECK_MESSAGE(in, 0, 0);
    free_if_persistent(way, requests);
    free(in);
}

static void both_orders(struct way way, int bytes)
{
    receive_posted_first(way, bytes);
    if (way.mode == BUFFERED || (way.mode != READY && way.form != BLOCKING))
        message_arrives_first(way, bytes);
}

static void all_sizes(struct way way)
{
    both_orders(way, 0);
    both_orders(way, 1);
    for (int i = 0; i < LENGTH(PROTOCOL_SWITCHES); i++)
        for (int delta = way.large_counts ? 1 : -1; delta <= 1; delta++)
            both_orders(way, PROTOCOL_SWITCHES[i] + delta);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    /* A rank can be a few messages ahead of the one that it sends to. */
    int room = (size + 2) * (2 * MB + 1 + MPI_BSEND_OVERHEAD);
    void *buffer = test_alloc(room, 1);
    MPI_Buffer_attach(buffer, room);
    for (int mode = 0; mode < MODES; mode++) {
        for (int form = 0; form < FORMS; form++) {
            for (int large_counts = 0; large_counts < 2; large_counts++) {
                all_sizes((struct way){mode, form, large_counts});
                with_no_process((struct way){mode, form, large_counts});
            }
        }
    }
    MPI_Buffer_detach((void *)&buffer, &room);
    free(buffer);
    return p2p_finalize();
}
