/* Every Wait, Test and Request_get_status call, on null, inactive, pending and finished requests.
 *
 * ranks: 1 2
 */
#include "message.h"

enum verb { WAIT, TEST, GET_STATUS, VERBS };
enum scope { ONE, ANY, SOME, ALL, SCOPES };

/* The requests of a test, by position. A receive's tag, and its length, is its position. */
enum { NULL_REQUEST, INACTIVE, ORDINARY, PERSISTENT, REQUESTS };

struct outcome {
    int done, count, indices[REQUESTS]; /* count is MPI_UNDEFINED if no request was active */
    MPI_Status statuses[REQUESTS];
};

static void complete_any(enum verb verb, int count, MPI_Request *requests, struct outcome *out)
{
    if (verb == WAIT)
        MPI_Waitany(count, requests, out->indices, out->statuses);
    else if (verb == TEST)
        MPI_Testany(count, requests, out->indices, &out->done, out->statuses);
    else
        MPI_Request_get_status_any(count, requests, out->indices, &out->done, out->statuses);
    out->count = out->indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
}

static void complete_some(enum verb verb, int count, MPI_Request *requests, struct outcome *out)
{
    if (verb == WAIT)
        MPI_Waitsome(count, requests, &out->count, out->indices, out->statuses);
    else if (verb == TEST)
        MPI_Testsome(count, requests, &out->count, out->indices, out->statuses);
    else
        MPI_Request_get_status_some(count, requests, &out->count, out->indices, out->statuses);
    out->done = out->count != 0;
}

/* ONE looks at the first request only. */
static struct outcome complete(enum verb verb, enum scope scope, int count, MPI_Request *requests)
{
    struct outcome out = {.done = verb == WAIT ? 1 : -1, .count = -1, .indices = {-1}};
    for (int i = 0; i < REQUESTS; i++)
        out.statuses[i] = status_garbage();
    if (scope == ANY)
        complete_any(verb, count, requests, &out);
    else if (scope == SOME)
        complete_some(verb, count, requests, &out);
    else if (verb == WAIT)
        scope == ONE ? MPI_Wait(requests, out.statuses)
                     : MPI_Waitall(count, requests, out.statuses);
    else if (verb == TEST)
        scope == ONE ? MPI_Test(requests, &out.done, out.statuses)
                     : MPI_Testall(count, requests, &out.done, out.statuses);
    else
        scope == ONE ? MPI_Request_get_status(*requests, &out.done, out.statuses)
                     : MPI_Request_get_status_all(count, requests, &out.done, out.statuses);
    CHECK(out.done == 0 || out.done == 1);
    return out;
}

static struct outcome poll(enum verb verb, enum scope scope, int count, MPI_Request *requests)
{
    for (;;) {
        struct outcome out = complete(verb, scope, count, requests);
        if (out.done)
            return out;
    }
}

static void check_nothing_active(enum verb verb, enum scope scope, int count, MPI_Request *requests)
{
    struct outcome out = complete(verb, scope, count, requests);
    CHECK_MSG(out.done, "verb %d, scope %d waits for %d idle requests", verb, scope, count);
    if (scope == ANY || scope == SOME)
        CHECK_EQ(out.count, MPI_UNDEFINED);
    int statuses = scope == SOME ? 0 : 1;
    for (int i = 0; i < (scope == ALL ? count : statuses); i++)
        CHECK_EMPTY_STATUS(out.statuses[i]);
}

static void check_pending(enum verb verb, enum scope scope, MPI_Request *requests)
{
    if (verb == WAIT)
        return;
    struct outcome out = complete(verb, scope, REQUESTS, &requests[scope == ONE ? ORDINARY : 0]);
    CHECK_MSG(!out.done, "verb %d, scope %d completed a pending receive", verb, scope);
    if (scope == ANY)
        CHECK_EQ(out.indices[0], MPI_UNDEFINED);
    CHECK(requests[ORDINARY] != MPI_REQUEST_NULL);
}

static void finish_one_by_one(enum verb verb, enum scope scope, MPI_Request *requests)
{
    for (int which = PERSISTENT; which >= ORDINARY; which--) {
        check_pending(verb, scope, requests);
        MPI_Barrier(WORLD);
        message_send(which, right, which);
        struct outcome out = poll(verb, scope, REQUESTS, &requests[scope == ONE ? which : 0]);
        if (scope != ONE) {
            CHECK_EQ(out.count, 1);
            CHECK_EQ(out.indices[0], which);
        }
        CHECK_STATUS(out.statuses[0], left, which, which);
        if (verb == GET_STATUS) {
            MPI_Wait(&requests[which], &out.statuses[1]);
            CHECK_STATUS(out.statuses[1], left, which, which);
        }
    }
}

static void finish_together(enum verb verb, MPI_Request *requests)
{
    message_send(ORDINARY, right, ORDINARY);
    poll(GET_STATUS, ONE, 1, &requests[ORDINARY]);
    check_pending(verb, ALL, requests); /* which must leave the finished request alone */
    MPI_Barrier(WORLD);
    message_send(PERSISTENT, right, PERSISTENT);
    struct outcome out = poll(verb, ALL, REQUESTS, requests);
    CHECK_EMPTY_STATUS(out.statuses[NULL_REQUEST]);
    CHECK_EMPTY_STATUS(out.statuses[INACTIVE]);
    CHECK_STATUS(out.statuses[ORDINARY], left, ORDINARY, ORDINARY);
    CHECK_STATUS(out.statuses[PERSISTENT], left, PERSISTENT, PERSISTENT);
    if (verb == GET_STATUS) {
        CHECK(requests[ORDINARY] != MPI_REQUEST_NULL);
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
    }
}

static void life_cycle(enum verb verb, enum scope scope)
{
    unsigned char in[REQUESTS][REQUESTS];
    MPI_Request requests[REQUESTS] = {MPI_REQUEST_NULL};
    MPI_Send_init(NULL, 0, MPI_BYTE, right, INACTIVE, WORLD, &requests[INACTIVE]);
    check_nothing_active(verb, scope, 0, requests);
    check_nothing_active(verb, scope, 2, requests);
    check_nothing_active(verb, scope, 1, &requests[INACTIVE]);

    MPI_Irecv(in[ORDINARY], REQUESTS, MPI_BYTE, left, ORDINARY, WORLD, &requests[ORDINARY]);
    MPI_Recv_init(in[PERSISTENT], REQUESTS, MPI_BYTE, MPI_ANY_SOURCE, PERSISTENT, WORLD,
                  &requests[PERSISTENT]);
    MPI_Startall(1, &requests[PERSISTENT]);
    if (scope == ALL)
        finish_together(verb, requests);
    else
        finish_one_by_one(verb, scope, requests);
    CHECK_EQ(message_mismatch(in[ORDINARY], ORDINARY, ORDINARY), -1);
    CHECK_EQ(message_mismatch(in[PERSISTENT], PERSISTENT, PERSISTENT), -1);
    CHECK(requests[ORDINARY] == MPI_REQUEST_NULL);

    check_nothing_active(verb, scope, REQUESTS, requests);
    check_nothing_active(verb, scope, 1, &requests[PERSISTENT]);
    MPI_Request_free(&requests[INACTIVE]);
    MPI_Request_free(&requests[PERSISTENT]);
    MPI_Barrier(WORLD);
}

static void some_reports_all_that_are_finished(enum verb verb)
{
    MPI_Request requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, left, i, WORLD, &requests[i]);
    for (int i = 0; i < REQUESTS; i++)
        message_send(0, right, i);
    poll(GET_STATUS, ALL, REQUESTS, requests);
    struct outcome out = complete(verb, SOME, REQUESTS, requests);
    CHECK_EQ(out.count, REQUESTS);
    for (int i = 0; i < REQUESTS; i++)
        CHECK_STATUS(out.statuses[i], left, out.indices[i], 0);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
}

static void polling_moves_large_messages(enum verb verb, enum scope scope)
{
    struct transfer transfers[] = {transfer_send(LARGE, right, 9),
                                   transfer_receive(LARGE, left, 9)};
    for (int i = 0; i < LENGTH(transfers); i++) {
        poll(verb, scope, 1, &transfers[i].request);
        CHECK((transfers[i].request == MPI_REQUEST_NULL) == (verb != GET_STATUS));
        FINISH(transfers[i]);
    }
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int verb = 0; verb < VERBS; verb++) {
        for (int scope = 0; scope < SCOPES; scope++) {
            life_cycle(verb, scope);
            polling_moves_large_messages(verb, scope);
        }
        some_reports_all_that_are_finished(verb);
    }
    return p2p_finalize();
}
