/* Sends, receives and exchanges, in their blocking, nonblocking and persistent forms. */
#include "p2p/p2p.h"
#include "api.h"
#include "check/overlap.h"
#include "p2p/operation.h"
#include "p2p/peek.h"
#include "progress/complete.h"
#include "strict/loan.h"

struct request *persistent_new_of_size(const struct request_type *type,
                                       const struct operation *operation, struct comm *comm,
                                       size_t size)
{
    struct request *request = request_new_of_type(comm, type, size);
    request->active = false;
    ((struct persistent *)request)->operation = *operation;
    object_retain(&operation->data.type->object);
    return request;
}

void persistent_release(struct request *request)
{
    object_release(&((struct persistent *)request)->operation.data.type->object);
}

static int start_send(struct request *request, enum send_mode mode)
{
    const struct operation *send = &((struct persistent *)request)->operation;
    operation_send_revocably(request, send, &send->data, mode);
    return MPI_SUCCESS;
}

static int start_standard_send(struct request *request)
{
    return start_send(request, SEND_STANDARD);
}

static int start_synchronous_send(struct request *request)
{
    return start_send(request, SEND_SYNCHRONOUS);
}

static int start_ready_send(struct request *request)
{
    return start_send(request, SEND_READY);
}

static int start_receive(struct request *request)
{
    const struct operation *receive = &((struct persistent *)request)->operation;
    operation_receive(request, receive);
    operation_leave_receive(request, &receive->data);
    return MPI_SUCCESS;
}

static const struct request_type persistent_sends[] = {
    [SEND_STANDARD] = {.start = start_standard_send, .release = persistent_release},
    [SEND_SYNCHRONOUS] = {.start = start_synchronous_send, .release = persistent_release},
    [SEND_READY] = {.start = start_ready_send, .release = persistent_release},
};
static const struct request_type persistent_receive = {.start = start_receive,
                                                       .release = persistent_release};

static ALWAYS_INLINE int send_and_wait(const struct operation *send, struct comm *comm,
                                       enum send_mode mode)
{
    struct request request;
    request_init_on_stack(&request, comm);
    operation_send(&request, send, &send->data, mode);
    return complete_blocking(&request, NULL);
}

static ALWAYS_INLINE int receive_and_wait(const struct operation *receive, struct comm *comm,
                                          MPI_Status *status)
{
    struct request request;
    request_init_on_stack(&request, comm);
    operation_receive(&request, receive);
    return complete_blocking(&request, status);
}

static NO_INLINE int send_init(struct operation send, struct comm *comm, struct request **request,
                               enum send_mode mode)
{
    *request = persistent_new(&persistent_sends[mode], &send, comm);
    loan_begin(*request, send.rank, &send.data, false);
    return MPI_SUCCESS;
}

int p2p_send(const void *buffer, int64_t count, struct datatype *type, int dest, int tag,
             struct comm *comm, enum call_form form, struct request **request, enum send_mode mode)
{
    struct operation send = {span_of(buffer, count, type), dest, tag, CONTEXT_POINT_TO_POINT};
    if (form == CALL_PERSISTENT)
        return send_init(send, comm, request, mode);
    TRY(loan_check(dest, &send.data, false));
    if (form == CALL_BLOCKING)
        return send_and_wait(&send, comm, mode);
    struct request *owner = *request = request_new(comm);
    operation_send_revocably(owner, &send, &send.data, mode);
    loan_begin(owner, dest, &send.data, false);
    return MPI_SUCCESS;
}

/* Returns false if the message must be received the usual way. */
static ALWAYS_INLINE bool receive_in_place(const struct operation *receive, struct comm *comm,
                                           MPI_Status *status)
{
    if (!peek_suits_source(receive->rank) || !receive->data.type->dense ||
        receive->data.bytes > SMALL_FRAGMENT_BYTES ||
        (receive->rank == MPI_ANY_SOURCE && shuffle_is_on()) || UNLIKELY(failures.epoch))
        return false;
    peek_serve_others();
    const struct endpoint *sender = peek_sender(comm, receive->rank);
    struct envelope expected = {operation_pattern(receive->rank, receive->tag, comm->context),
                                receive->data.type->uniform_signature,
                                .bytes = receive->data.bytes};
    struct peeked peeked;
    enum peek_result result;
    for (int polls = 0;; polls++)
        if ((result = peek_message(sender, &expected, &peeked)) || !peek_pause(polls))
            break;
    if (result != PEEK_MESSAGE || peek_is_claimed(&peeked))
        return false;
    span_write(&receive->data, 0, peeked.envelope->bytes, peeked.data);
    status_describe(status, peeked.envelope);
    peek_take(&peeked);
    peek_calls += peeked.reader != NULL;
    if (UNLIKELY(peeked.reader == readers.first))
        readers.first = readers.each;
    return true;
}

static NO_INLINE int receive_as_usual(void *buffer, int64_t count, struct datatype *type,
                                      int source, int tag, struct comm *comm, MPI_Status *status)
{
    struct operation receive = {span_of(buffer, count, type), source, tag, CONTEXT_POINT_TO_POINT};
    if (source == MPI_ANY_SOURCE && receive_in_place(&receive, comm, status))
        return MPI_SUCCESS;
    TRY(loan_check(source, &receive.data, true));
    return receive_and_wait(&receive, comm, status);
}

int api_recv(void *buf, int64_t count, struct datatype *datatype, int source, int tag,
             struct comm *comm, MPI_Status *status)
{
    struct operation receive = {span_of(buf, count, datatype), source, tag, CONTEXT_POINT_TO_POINT};
    /* Leaving the wildcard to the other function keeps this one's variables in registers. */
    if (source != MPI_ANY_SOURCE && receive_in_place(&receive, comm, status))
        return MPI_SUCCESS;
    return receive_as_usual(buf, count, datatype, source, tag, comm, status);
}

static NO_INLINE int receive_init(struct operation receive, struct comm *comm,
                                  struct request **request)
{
    *request = persistent_new(&persistent_receive, &receive, comm);
    loan_begin(*request, receive.rank, &receive.data, true);
    return MPI_SUCCESS;
}

int p2p_receive_request(void *buffer, int64_t count, struct datatype *type, int source, int tag,
                        struct comm *comm, struct request **request, enum call_form form)
{
    struct operation receive = {span_of(buffer, count, type), source, tag, CONTEXT_POINT_TO_POINT};
    if (form == CALL_PERSISTENT)
        return receive_init(receive, comm, request);
    TRY(loan_check(source, &receive.data, true));
    struct request *owner = *request = request_new(comm);
    operation_receive(owner, &receive);
    operation_leave_receive(owner, &receive.data);
    loan_begin(owner, source, &receive.data, true);
    return MPI_SUCCESS;
}

int p2p_send_bytes(const void *data, int64_t bytes, int dest, int tag, struct comm *comm,
                   int context)
{
    struct operation send = {span_of_bytes(data, bytes), dest, tag, context};
    return send_and_wait(&send, comm, SEND_STANDARD);
}

int p2p_receive_bytes(void *data, int64_t bytes, int source, int tag, struct comm *comm,
                      int context)
{
    struct operation receive = {span_of_bytes(data, bytes), source, tag, context};
    return receive_and_wait(&receive, comm, NULL);
}

int p2p_swap_bytes(const void *mine, int64_t my_bytes, void *theirs, int64_t their_bytes, int rank,
                   int tag, struct comm *comm, int context)
{
    struct operation send = {span_of_bytes(mine, my_bytes), rank, tag, context};
    struct request request;
    request_init_on_stack(&request, comm);
    operation_send(&request, &send, &send.data, SEND_STANDARD);
    int code = p2p_receive_bytes(theirs, their_bytes, rank, tag, comm, context);
    wait_for_request(&request);
    return code ? code : request.error;
}

int p2p_exchange(const void *send_buffer, int64_t send_count, struct datatype *send_type, int dest,
                 int send_tag, void *receive_buffer, int64_t receive_count,
                 struct datatype *receive_type, int source, int receive_tag, struct comm *comm,
                 MPI_Status *status, struct request **request)
{
    struct operation send = {span_of(send_buffer, send_count, send_type), dest, send_tag,
                             CONTEXT_POINT_TO_POINT};
    struct operation receive = {span_of(receive_buffer, receive_count, receive_type), source,
                                receive_tag, CONTEXT_POINT_TO_POINT};
    if (dest != MPI_PROC_NULL && source != MPI_PROC_NULL)
        TRY(overlap_check_buffers(send.data, receive.data));
    TRY(loan_check(dest, &send.data, false));
    TRY(loan_check(source, &receive.data, true));
    struct request blocking, *owner = &blocking;
    if (request)
        *request = owner = request_new(comm);
    else
        request_init_on_stack(owner, comm);
    operation_send(owner, &send, &send.data, SEND_STANDARD);
    if (!request && !owner->pending && receive_in_place(&receive, comm, status))
        return MPI_SUCCESS;
    owner->is_exchange = true;
    operation_receive(owner, &receive);
    if (!request)
        return complete_blocking(owner, status);
    operation_leave_receive(owner, &receive.data);
    loan_begin(owner, dest, &send.data, false);
    loan_begin(owner, source, &receive.data, true);
    return MPI_SUCCESS;
}

/* An exchange that sends from a packed copy of its buffer. */
struct replacement {
    struct request request;
    char copy[];
};

int p2p_exchange_in_place(void *buffer, int64_t count, struct datatype *type, int dest,
                          int send_tag, int source, int receive_tag, struct comm *comm,
                          MPI_Status *status, struct request **request)
{
    static const struct request_type replacement_type = {0};
    struct span data = span_of(buffer, count, type);
    TRY(loan_check(source, &data, true));
    struct request *owner =
        request_new_of_type(comm, &replacement_type, sizeof(struct replacement) + data.bytes);
    owner->is_exchange = true;
    owner->is_blocking = !request;
    struct span copy = span_of_bytes(((struct replacement *)owner)->copy, data.bytes);
    span_read(&data, 0, data.bytes, copy.base);
    operation_send(owner, &(struct operation){data, dest, send_tag, CONTEXT_POINT_TO_POINT}, &copy,
                   SEND_STANDARD);
    operation_receive(owner,
                      &(struct operation){data, source, receive_tag, CONTEXT_POINT_TO_POINT});
    if (request) {
        operation_leave_receive(owner, &data);
        loan_begin(owner, source, &data, true);
    }
    return complete_or_hand_over(owner, status, request);
}
