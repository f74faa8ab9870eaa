/* A sender that outruns its receiver is held back, whichever way it sends and whatever the receiver
 * does meanwhile; and is let go when the receiver cannot do without what follows its flood.
 *
 * ranks: 3 3@3
 */
#include "counter.h"
#include "message.h"

enum {
    BUDGET = 400000,         /* of unexpected messages */
    FLOOD = BUDGET + 150000, /* far past the credit that a sender may have in hand */
    MOST_HELD = BUDGET + 30000,
    TAG_FLOOD = 1,
    TAG_AFTER,
    TAG_IDLE
};

enum way { BLOCKING, WAITED_FOR, FREED, BUFFERED };

static struct counter unexpected;

static void flood(enum way way)
{
    static int numbers[FLOOD];
    for (int i = 0; i < FLOOD; i++) {
        MPI_Request request;
        numbers[i] = i;
        if (way == BLOCKING)
            MPI_Send(&numbers[i], 1, MPI_INT, 0, TAG_FLOOD, WORLD);
        else if (way == BUFFERED)
            MPI_Bsend(&numbers[i], 1, MPI_INT, 0, TAG_FLOOD, WORLD);
        else
            MPI_Isend(&numbers[i], 1, MPI_INT, 0, TAG_FLOOD, WORLD, &request);
        if (way == WAITED_FOR)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        else if (way == FREED)
            MPI_Request_free(&request);
    }
}

static void take_flood(int from, int to)
{
    for (int i = from, found; i < to; i++) {
        MPI_Recv(&found, 1, MPI_INT, 1, TAG_FLOOD, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(found, i);
    }
}

/* Each test of an idle request takes in all that has come. */
static void slow_receiver(enum way way)
{
    if (rank == 1)
        flood(way);
    if (rank != 0)
        return;
    MPI_Request idle;
    int taken = 0, flag;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, TAG_IDLE, WORLD, &idle);
    for (int past = 0; past < 500 && taken + counter_read(unexpected) < FLOOD; taken++) {
        take_flood(taken, taken + 1);
        for (int i = 0; i < 4; i++)
            MPI_Test(&idle, &flag, MPI_STATUS_IGNORE);
        past += counter_read(unexpected) > BUDGET;
        CHECK_MSG(counter_read(unexpected) < MOST_HELD, "way %d is not held back", way);
    }
    take_flood(taken, FLOOD);
    MPI_Cancel(&idle);
    MPI_Wait(&idle, MPI_STATUS_IGNORE);
}

/* The receiver waits for a rank that computes, and so has no use for more of the flood. */
static void wait_for_straggler(void)
{
    if (rank == 1) {
        flood(BLOCKING);
    } else if (rank == 2) {
        RECEIVE_MESSAGE(SMALL, 0, TAG_IDLE);
        message_send(SMALL, 0, TAG_IDLE);
        stay_outside_mpi(300);
        message_send(SMALL, 0, TAG_AFTER);
    } else {
        message_send(SMALL, 2, TAG_IDLE);
        RECEIVE_MESSAGE(SMALL, 2, TAG_IDLE);
        RECEIVE_MESSAGE(SMALL, 2, TAG_AFTER);
        CHECK(counter_read(unexpected) < MOST_HELD);
        take_flood(0, FLOOD);
    }
}

/* What the receiver waits for comes after the flood: from its sender, or by way of a third rank. */
static void need_all(int by_way_of, bool polls)
{
    if (rank == 1) {
        flood(BLOCKING);
        message_send(SMALL, by_way_of == 1 ? 0 : by_way_of, TAG_AFTER);
    } else if (rank == by_way_of) {
        RECEIVE_MESSAGE(SMALL, 1, TAG_AFTER);
        message_send(SMALL, 0, TAG_AFTER);
    } else if (rank == 0) {
        for (int found = !polls; !found;)
            MPI_Iprobe(MPI_ANY_SOURCE, TAG_AFTER, WORLD, &found, MPI_STATUS_IGNORE);
        RECEIVE_MESSAGE(SMALL, by_way_of, TAG_AFTER);
        take_flood(0, FLOOD);
    }
}

/* The receiver serves a third rank until the flood's sender says so, and is never idle. */
static void serve_until_told(void)
{
    int goes_on = true;
    MPI_Status status;
    if (rank == 1) {
        flood(BLOCKING);
        MPI_Send(NULL, 0, MPI_INT, 0, TAG_AFTER, WORLD);
    } else if (rank == 2) {
        while (goes_on) {
            MPI_Send(NULL, 0, MPI_INT, 0, TAG_AFTER, WORLD);
            MPI_Recv(&goes_on, 1, MPI_INT, 0, TAG_IDLE, WORLD, MPI_STATUS_IGNORE);
        }
    } else {
        do {
            MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, TAG_AFTER, WORLD, &status);
            if (status.MPI_SOURCE == 1)
                goes_on = false;
            else
                MPI_Send(&goes_on, 1, MPI_INT, 2, TAG_IDLE, WORLD);
        } while (goes_on || status.MPI_SOURCE == 1);
        take_flood(0, FLOOD);
    }
}

/* Sends that nobody waits for stay within bounds at their origin too. */
static void own_backlog(enum way way)
{
    long long before = test_heap_bytes();
    if (rank == 1) {
        flood(way);
        long long held = test_heap_bytes() - before;
        CHECK_MSG(held < FLOOD * 250LL, "way %d keeps %lld bytes at the sender", way, held);
    } else if (rank == 0) {
        stay_outside_mpi(150);
        take_flood(0, FLOOD);
    }
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    unexpected = counter_of_unexpected_messages();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);

    for (enum way way = BLOCKING; way <= BUFFERED; way++) {
        slow_receiver(way);
        MPI_Barrier(WORLD);
    }
    own_backlog(FREED);
    MPI_Barrier(WORLD);
    wait_for_straggler();
    for (int variant = 0; variant < 3; variant++) {
        MPI_Barrier(WORLD);
        need_all(variant == 1 ? 2 : 1, variant == 2);
    }
    MPI_Barrier(WORLD);
    serve_until_told();

    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    counter_finish(unexpected);
    return p2p_finalize();
}
