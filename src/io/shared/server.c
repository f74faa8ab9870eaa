/* Rank 0 has one standing receive for all questions. While it computes, its progress thread answers
 * them. */
#include "io/shared/server.h"
#include "p2p/operation.h"
#include "p2p/p2p.h"

/* An answer has its question's tag, so that each thread gets its own. */
enum { TAGS = 1 << 15 };

struct count_server {
    struct request request; /* it has parts only on rank 0 */
    int64_t count, highest;
    int64_t question, answer;
    int tag; /* of this rank's latest question */
    bool is_stopping;
};

static int64_t add(struct count_server *server, int64_t more)
{
    int64_t count = server->count;
    if (more <= server->highest - count)
        server->count += more;
    return count;
}

static void receive_question(struct count_server *server)
{
    struct operation receive = {span_of_bytes(&server->question, sizeof server->question),
                                MPI_ANY_SOURCE, MPI_ANY_TAG, CONTEXT_POINT_TO_POINT};
    operation_receive(&server->request, &receive);
}

/* This step is itself a part. If no other is left, the next question had come already. */
static void answer(struct request *request)
{
    struct count_server *server = (struct count_server *)request;
    while (!server->is_stopping && request->pending == 1) {
        server->answer = add(server, server->question);
        struct operation send = {span_of_bytes(&server->answer, sizeof server->answer),
                                 request->source, request->tag, CONTEXT_POINT_TO_POINT};
        operation_send(request, &send, &send.data, SEND_STANDARD);
        receive_question(server);
    }
}

struct count_server *count_server_start(struct comm *comm, int64_t highest)
{
    static const struct request_type type = {.advance = answer, .is_standing = true};
    struct request *request = request_new_of_type(comm, &type, sizeof(struct count_server));
    struct count_server *server = (struct count_server *)request;
    *server = (struct count_server){.request = *request, .highest = highest};
    if (comm->rank == 0) {
        receive_question(server);
        request_leave_running(request);
    }
    return server;
}

void count_server_stop(struct count_server *server)
{
    server->is_stopping = true;
    if (server->request.receive)
        receive_cancel(server->request.receive);
    wait_for_request(&server->request);
    object_release(&server->request.object);
}

void count_server_catch_up(const struct count_server *server)
{
    if (server->request.comm->rank == 0)
        wait_drain();
}

int64_t count_server_take(struct count_server *server, int64_t more)
{
    struct comm *comm = server->request.comm;
    count_server_catch_up(server);
    if (comm->rank == 0)
        return add(server, more);
    int64_t count = 0;
    server->tag = (server->tag + 1) % TAGS;
    int code = p2p_swap_bytes(&more, sizeof more, &count, sizeof count, 0, server->tag, comm,
                              CONTEXT_POINT_TO_POINT);
    return code ? -1 : count;
}
