/* Buffered sends.
 *
 * The attached memory serves only as a budget: a message that cannot go out at once is copied to
 * the heap. So space never fragments, and a program may free its buffer early without harm. */
#include "p2p/buffered.h"
#include "api.h"
#include "base/error.h"
#include "object/session.h"
#include "p2p/backlog.h"
#include "p2p/cancel.h"
#include "p2p/operation.h"
#include "progress/complete.h"
#include "progress/dependency.h"
#include "strict/loan.h"
#include <inttypes.h>

/* How long a full buffer waits for news that a receive has taken one of its messages. */
enum { PATIENCE = 200 * MILLISECOND };

struct send_buffer {
    void *memory;
    int64_t size, used;
    struct link contents; /* messages and flushes, oldest first */
};

/* A message, or a flush, which completes when all that came before it has gone. */
struct buffered {
    struct request request;
    struct link link;
    struct send_buffer *buffer;
    struct receipt *receipt; /* or NULL */
    bool is_flush;
    int64_t bytes;
    char data[];
};

/* The program's request for a message. It is complete at once, but can still cancel it. */
struct receipt {
    struct persistent persistent;
    struct buffered *message; /* NULL once that has left */
};

struct send_buffer *buffered_process_buffer;

static void charge(struct send_buffer *buffer, int64_t bytes)
{
    buffer->used += bytes;
    if (buffer->memory == MPI_BUFFER_AUTOMATIC)
        backlog_copied_bytes += bytes;
}

static void part_from_message(struct receipt *receipt)
{
    if (!receipt->message)
        return;
    receipt->persistent.request.departure = receipt->message->request.departure;
    receipt->message->receipt = NULL;
    receipt->message = NULL;
}

static void release_message(struct request *request)
{
    struct buffered *message = (struct buffered *)request;
    if (message->receipt)
        part_from_message(message->receipt);
    struct send_buffer *buffer = message->buffer;
    charge(buffer, -message->bytes);
    list_remove(&message->link);
    LIST_FOR_EACH(link, &buffer->contents) {
        struct buffered *first = CONTAINER_OF(link, struct buffered, link);
        if (!first->is_flush)
            break;
        list_remove(link);
        request_finish_part(&first->request);
    }
}

static struct buffered *buffered_new(struct send_buffer *buffer, struct comm *comm, int64_t bytes,
                                     bool is_flush)
{
    static const struct request_type message_type = {.release = release_message}, flush_type = {0};
    struct buffered *added = (struct buffered *)request_new_of_type(
        comm, is_flush ? &flush_type : &message_type, sizeof *added + bytes);
    added->buffer = buffer;
    added->receipt = NULL;
    added->is_flush = is_flush;
    added->bytes = bytes;
    charge(buffer, bytes);
    list_append(&buffer->contents, &added->link);
    return added;
}

struct demand {
    struct send_buffer *const *place; /* another thread may detach the buffer during a wait */
    int64_t bytes;
};

/* A program that knows that a message has been received may count on its room. This rank may not
 * have heard yet that all the data has arrived, so a message counts only until it is matched. */
static bool has_room(void *argument)
{
    const struct demand *demand = argument;
    const struct send_buffer *buffer = *demand->place;
    if (!buffer || buffer->memory == MPI_BUFFER_AUTOMATIC)
        return true;
    int64_t room = buffer->size - buffer->used;
    const struct link *link = buffer->contents.next;
    for (; room < demand->bytes && link != &buffer->contents; link = link->next) {
        const struct buffered *message = CONTAINER_OF(link, struct buffered, link);
        if (message->request.send && message->request.send->stage == SEND_STREAMING)
            room += message->bytes;
    }
    return room >= demand->bytes;
}

static struct send_buffer **buffer_for(struct comm *comm)
{
    struct session *session = comm->group->session;
    if (comm->buffer)
        return &comm->buffer;
    return session && session->buffer ? &session->buffer : &buffered_process_buffer;
}

static int send_buffered(const struct operation *send, struct comm *comm, struct receipt *receipt)
{
    int64_t bytes = send->data.bytes;
    if (send->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!receipt)
        TRY(failure_check(comm, comm_peer(comm, send->rank)));
    else if (request_meets_failure(&receipt->persistent.request, comm_peer(comm, send->rank)))
        return MPI_SUCCESS;
    TRY(loan_check(send->rank, &send->data, false));
    if (!list_is_empty(&endpoints_backlogged) || !list_is_empty(&sends_awaiting_cts))
        wait_drain();
    backlog_throttle();
    struct demand demand = {buffer_for(comm), bytes};
    bool fits = has_room(&demand) ||
                (bytes <= (*demand.place)->size && wait_at_most(has_room, &demand, PATIENCE));
    struct send_buffer *buffer = *demand.place;
    if (!buffer)
        return error_new(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    if (!fits)
        return error_new(MPI_ERR_BUFFER,
                         "%" PRId64 " bytes do not fit in the attached buffer of %" PRId64
                         ", where earlier messages take %" PRId64,
                         bytes, buffer->size, buffer->used);
    struct buffered *message = buffered_new(buffer, comm, bytes, false);
    struct span copy = span_of_bytes(message->data, bytes);
    span_read(&send->data, 0, bytes, message->data);
    message->receipt = receipt;
    if (receipt)
        receipt->message = message;
    operation_send_revocably(&message->request, send, &copy, SEND_STANDARD);
    request_keep_alive(&message->request);
    object_release(&message->request.object);
    return MPI_SUCCESS;
}

static int start(struct request *request)
{
    struct receipt *receipt = (struct receipt *)request;
    part_from_message(receipt);
    return send_buffered(&receipt->persistent.operation, request->comm, receipt);
}

static int cancel(struct request *request)
{
    struct receipt *receipt = (struct receipt *)request;
    struct send *send = receipt->message ? receipt->message->request.send : NULL;
    part_from_message(receipt);
    cancel_send(request, send);
    wait_notify();
    return MPI_SUCCESS;
}

static void release_receipt(struct request *request)
{
    part_from_message((struct receipt *)request);
    persistent_release(request);
}

int api_bsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
              struct comm *comm, enum call_form form, struct request **request)
{
    static const struct request_type types[] = {
        [CALL_NONBLOCKING] = {.cancel = cancel, .release = release_receipt},
        [CALL_PERSISTENT] = {.start = start, .cancel = cancel, .release = release_receipt}};
    struct operation send = {span_of(buf, count, datatype), dest, tag, CONTEXT_POINT_TO_POINT};
    if (form == CALL_BLOCKING)
        return send_buffered(&send, comm, NULL);
    struct request *receipt =
        persistent_new_of_size(&types[form], &send, comm, sizeof(struct receipt));
    ((struct receipt *)receipt)->message = NULL;
    int code = form == CALL_NONBLOCKING ? start(receipt) : MPI_SUCCESS;
    receipt->active = form == CALL_NONBLOCKING;
    if (code)
        object_release(&receipt->object);
    else
        *request = receipt;
    return code;
}

int buffered_attach(struct send_buffer **place, void *memory, int64_t size)
{
    if (*place)
        return error_new(MPI_ERR_BUFFER, "buffer=%p cannot be attached until %p is detached",
                         memory, (*place)->memory);
    if (!memory && size)
        return error_new(MPI_ERR_BUFFER, "buffer=NULL cannot hold size=%" PRId64, size);
    struct send_buffer *buffer = memory_allocate(sizeof *buffer);
    *buffer =
        (struct send_buffer){.memory = memory, .size = memory == MPI_BUFFER_AUTOMATIC ? 0 : size};
    list_init(&buffer->contents);
    *place = buffer;
    return MPI_SUCCESS;
}

int buffered_flush(struct send_buffer **place, struct request **request)
{
    if (!*place || list_is_empty(&(*place)->contents))
        return complete_or_hand_over(request_new(NULL), NULL, request);
    struct request *flush = &buffered_new(*place, NULL, 0, true)->request;
    flush->pending = 1;
    return complete_or_hand_over(flush, NULL, request);
}

int buffered_release(struct send_buffer **place)
{
    struct send_buffer *buffer = *place;
    if (!buffer)
        return MPI_SUCCESS;
    *place = NULL;
    int code = buffered_flush(&buffer, NULL);
    free(buffer);
    return code;
}

int buffered_detach(struct send_buffer **place, void *memory_out, int64_t *size)
{
    *(void **)memory_out = *place ? (*place)->memory : NULL;
    *size = *place ? (*place)->size : 0;
    return buffered_release(place);
}
