/* Partitioned communication.
 *
 * When a send is made, it introduces itself in a message that pairs it with its receive, and names
 * a context of their own. There each run of partitions that becomes ready travels at once, as two
 * messages: where it lies, and its data. The receiver takes one run after another until it has all
 * the bytes, so the two sides may cut the buffer differently, and rounds cannot mix.
 *
 * A short run is held back until the next progress, in case the partitions after it join it. */
#include "api.h"
#include "base/error.h"
#include "p2p/dependency.h"
#include "p2p/dispute.h"
#include "p2p/operation.h"
#include "p2p/wait.h"
#include <inttypes.h>

enum { LONGEST_HELD_BYTES = 16 * 1024 };

/* Bytes of the buffer's packed form. */
struct run {
    int64_t offset, bytes;
};

/* The introduction, at either end. It may outlast the program's request. */
struct pairing {
    struct request request;
    struct request *waiting; /* a receive that has started before the introduction came */
    /* It describes the whole buffer, and its key is that of the runs. */
    struct envelope introduction;
};

struct partitioned {
    struct persistent persistent;
    struct pairing *pairing;
    int partitions;
    int64_t partition_bytes;
    int64_t left; /* of this round: the partitions to send, or the bytes to receive */

    struct dependency unready; /* of a send, while any are left */
    int first_held, held_count;
    struct request reminder; /* among `requests_ready` while it has a part */
    struct run arriving;
    enum { AWAITING_INTRODUCTION, AWAITING_PLACE, AWAITING_DATA } stage;

    union partition {
        struct {
            bool is_ready;
            struct run run; /* that starts here; a send may need it later */
        };
        int64_t missing_bytes;
    } each[];
};

static struct partitioned *partitioned_of(struct request *request)
{
    return (struct partitioned *)request;
}

static bool has_no_peer(const struct partitioned *own)
{
    return own->persistent.operation.rank == MPI_PROC_NULL;
}

/* Types are compared once, for the whole buffer, so a run is just bytes. */
static struct envelope run_envelope(const struct partitioned *own, const struct span *data)
{
    struct envelope envelope = {.key = own->pairing->introduction.key};
    envelope_describe(&envelope, datatype_byte, data->bytes, own->persistent.request.site);
    return envelope;
}

static void send_on_own_context(struct partitioned *own, struct span data)
{
    struct request *request = &own->persistent.request;
    struct envelope envelope = run_envelope(own, &data);
    send_start(request, comm_endpoint(request->comm, own->persistent.operation.rank), &envelope,
               &data, check_is_strict() ? SEND_SYNCHRONOUS : SEND_STANDARD);
}

static void receive_on_own_context(struct partitioned *own, struct span data)
{
    struct receive *receive = receive_new(&own->persistent.request, &data);
    receive->entry.envelope = run_envelope(own, &data);
    receive_start(receive);
}

/* A buffer of no bytes travels as one empty run, so that it arrives only once it is ready. */
static void send_if_empty(struct partitioned *own)
{
    static struct run empty;
    if (own->persistent.operation.data.bytes || has_no_peer(own))
        return;
    send_on_own_context(own, span_of_bytes(&empty, sizeof empty));
    send_on_own_context(own, span_of_bytes(&empty, 0));
}

static int start_send(struct request *request)
{
    struct partitioned *own = partitioned_of(request);
    memset(own->each, 0, own->partitions * sizeof *own->each);
    own->left = own->partitions;
    if (own->left) {
        request->pending++;
        dependency_add(&own->unready);
    } else {
        send_if_empty(own);
    }
    return MPI_SUCCESS;
}

static void send_held(struct partitioned *own)
{
    int64_t bytes = own->held_count * own->partition_bytes;
    int first = own->first_held;
    own->first_held += own->held_count;
    own->held_count = 0;
    if (bytes && !has_no_peer(own)) {
        struct run *run = &own->each[first].run;
        *run = (struct run){first * own->partition_bytes, bytes};
        send_on_own_context(own, span_of_bytes(run, sizeof *run));
        send_on_own_context(own, span_part(own->persistent.operation.data, run->offset, bytes));
    }
}

static void remind(struct request *reminder)
{
    send_held(CONTAINER_OF(reminder, struct partitioned, reminder));
}

static void send_partitions(struct partitioned *own, int first, int count)
{
    if (first != own->first_held + own->held_count) {
        send_held(own);
        own->first_held = first;
    }
    own->held_count += count;
    own->left -= count;
    if (!own->left || own->held_count * own->partition_bytes > LONGEST_HELD_BYTES)
        send_held(own);
    else if (!own->reminder.pending)
        request_settle(&own->reminder);
    if (own->left)
        return;
    if (own->reminder.pending)
        list_remove(&own->reminder.ready);
    own->reminder.pending = 0;
    send_if_empty(own);
    dependency_remove(&own->unready);
    request_finish_part(&own->persistent.request);
}

/* The part of a run that fits the buffer. The rest has been reported as truncated. */
static struct span arriving_data(const struct partitioned *own)
{
    struct span whole = own->persistent.operation.data;
    int64_t offset = min64(own->arriving.offset, whole.bytes);
    return span_part(whole, offset, min64(own->arriving.bytes, whole.bytes - offset));
}

static void count_arrival(struct partitioned *own)
{
    struct span data = arriving_data(own);
    for (int64_t at = data.offset, end = at + data.bytes; at < end;) {
        int64_t partition = at / own->partition_bytes;
        int64_t next = min64((partition + 1) * own->partition_bytes, end);
        own->each[partition].missing_bytes -= next - at;
        at = next;
    }
    own->left -= own->arriving.bytes;
}

static void read_introduction(struct partitioned *own)
{
    struct request *request = &own->persistent.request;
    const struct operation *receive = &own->persistent.operation;
    struct envelope sent = own->pairing->introduction;
    struct envelope expected = operation_envelope(receive, request);
    sent.key.context = expected.key.context;
    dispute_message(request, &sent, &expected, receive->data.type);
    own->left = sent.bytes;
}

/* Returns whether the round goes on. */
static bool take_step(struct partitioned *own)
{
    if (own->stage == AWAITING_PLACE) {
        own->stage = AWAITING_DATA;
        receive_on_own_context(own, arriving_data(own));
        return true;
    }
    bool is_first = own->stage == AWAITING_INTRODUCTION;
    if (is_first)
        read_introduction(own);
    else
        count_arrival(own);
    own->stage = AWAITING_PLACE;
    if (!own->left && !is_first)
        return false;
    receive_on_own_context(own, span_of_bytes(&own->arriving, sizeof own->arriving));
    return true;
}

/* The caller holds one part. */
static void advance_receive(struct request *request)
{
    struct partitioned *own = partitioned_of(request);
    while (request->pending == 1 && take_step(own))
        continue;
    request->bytes = min64(own->pairing->introduction.bytes, own->persistent.operation.data.bytes);
    request->source = own->persistent.operation.rank;
    request->tag = own->persistent.operation.tag;
}

static int start_receive(struct request *request)
{
    struct partitioned *own = partitioned_of(request);
    if (has_no_peer(own)) {
        request->source = MPI_PROC_NULL;
        return MPI_SUCCESS;
    }
    for (int i = 0; i < own->partitions; i++)
        own->each[i].missing_bytes = own->partition_bytes;
    own->stage = AWAITING_INTRODUCTION;
    request->pending = 1;
    if (own->pairing->request.pending) {
        own->pairing->waiting = request;
    } else {
        advance_receive(request);
        request->pending--;
    }
    return MPI_SUCCESS;
}

static void advance_pairing(struct request *request)
{
    struct pairing *pairing = (struct pairing *)request;
    if (pairing->waiting)
        request_finish_part(pairing->waiting);
}

/* An unfinished pairing goes on, so that later requests pair up as they would have. */
static void release(struct request *request)
{
    struct request *pairing = &partitioned_of(request)->pairing->request;
    request_keep_alive(pairing);
    object_release(&pairing->object);
    persistent_release(request);
}

static COLD int refuse(struct request *request, const char *reason)
{
    if (request->comm)
        call_blame(comm_error_target(request->comm));
    return error_new(MPI_ERR_REQUEST, "request=%#x is %s", request->object.handle, reason);
}

static int cancel(struct request *request)
{
    return refuse(request, "partitioned, and cannot be cancelled");
}

static const struct request_type send_type = {
    .start = start_send, .release = release, .cancel = cancel};
static const struct request_type receive_type = {.start = start_receive,
                                                 .advance = advance_receive,
                                                 .awaits = "partitions from",
                                                 .release = release,
                                                 .cancel = cancel};

static int check_buffer(const void *buffer, int partitions, int64_t count,
                        const struct datatype *type)
{
    int64_t bytes;
    if (count < 0)
        return error_new(MPI_ERR_COUNT, "count=%" PRId64 " is negative", count);
    if (__builtin_mul_overflow(count, type->size, &bytes) ||
        __builtin_mul_overflow(bytes, partitions, &bytes) ||
        __builtin_mul_overflow(count, partitions, &(int64_t){0}))
        return error_new(MPI_ERR_COUNT, "count=%" PRId64 " makes buf larger than 2^63 bytes",
                         count);
    if (bytes && (buffer == MPI_IN_PLACE || (!buffer && !type->true_lb)))
        return error_new(MPI_ERR_BUFFER, "buf=%s cannot hold any data",
                         buffer ? "MPI_IN_PLACE" : "NULL");
    return MPI_SUCCESS;
}

static struct partitioned *partitioned_new(const struct request_type *type, int partitions,
                                           const struct operation *operation, struct comm *comm)
{
    static const struct request_type pairing_type = {.advance = advance_pairing,
                                                     .awaits = "MPI_Psend_init on"};
    struct partitioned *own = partitioned_of(persistent_new_of_size(
        type, operation, comm, sizeof *own + partitions * sizeof *own->each));
    own->partitions = partitions;
    own->partition_bytes = partitions ? operation->data.bytes / partitions : 0;
    own->pairing = (struct pairing *)request_new_of_type(comm, &pairing_type, sizeof *own->pairing);
    own->pairing->waiting = NULL;
    return own;
}

static struct operation introduction_of(struct partitioned *own)
{
    struct operation operation = own->persistent.operation;
    operation.data = span_of_bytes(&own->pairing->introduction, sizeof own->pairing->introduction);
    return operation;
}

int api_psend_init(const void *buf, int partitions, MPI_Count count, struct datatype *datatype,
                   int dest, int tag, struct comm *comm, struct info *info,
                   struct request **request)
{
    (void)info;
    TRY(check_buffer(buf, partitions, count, datatype));
    struct operation send = {span_of(buf, partitions * count, datatype), dest, tag,
                             CONTEXT_PARTITIONED};
    struct partitioned *own = partitioned_new(&send_type, partitions, &send, comm);
    *request = &own->persistent.request;
    static const struct request_type reminder_type = {.advance = remind};
    own->first_held = own->held_count = 0;
    own->reminder = (struct request){.type = &reminder_type};
    own->unready = (struct dependency){.noun = "a partition that awaits MPI_Pready on",
                                       .comm = comm_is_inter(comm) ? &comm_self : comm,
                                       .key = {0, comm_is_inter(comm) ? 0 : comm->rank, tag},
                                       .site = this_call.site};
    own->pairing->introduction = operation_envelope(&send, *request);
    own->pairing->introduction.key.context = comm_new_context();
    struct operation introduction = introduction_of(own);
    operation_send(&own->pairing->request, &introduction, &introduction.data, SEND_STANDARD);
    return MPI_SUCCESS;
}

int api_precv_init(void *buf, int partitions, MPI_Count count, struct datatype *datatype,
                   int source, int tag, struct comm *comm, struct info *info,
                   struct request **request)
{
    (void)info;
    TRY(check_buffer(buf, partitions, count, datatype));
    struct operation receive = {span_of(buf, partitions * count, datatype), source, tag,
                                CONTEXT_PARTITIONED};
    struct partitioned *own = partitioned_new(&receive_type, partitions, &receive, comm);
    *request = &own->persistent.request;
    struct operation introduction = introduction_of(own);
    operation_receive(&own->pairing->request, &introduction);
    return MPI_SUCCESS;
}

static int check_partition(struct request *request, int partition)
{
    int partitions = partitioned_of(request)->partitions;
    if (partition >= 0 && partition < partitions)
        return MPI_SUCCESS;
    call_blame(comm_error_target(request->comm));
    return error_new(MPI_ERR_ARG, "partition %d is not one of the request's %d, which count from 0",
                     partition, partitions);
}

static int check_started_send(struct request *request)
{
    if (request->type != &send_type)
        return refuse(request, "not from MPI_Psend_init");
    return request->active ? MPI_SUCCESS : refuse(request, "not active; call MPI_Start first");
}

static int make_ready(struct request *request, int first, int last)
{
    struct partitioned *own = partitioned_of(request);
    TRY(check_partition(request, first));
    TRY(check_partition(request, last));
    for (int i = first; i <= last; i++) {
        if (own->each[i].is_ready) {
            call_blame(comm_error_target(request->comm));
            return error_new(MPI_ERR_ARG, "partition %d is ready already", i);
        }
    }
    for (int i = first; i <= last; i++)
        own->each[i].is_ready = true;
    if (first <= last)
        send_partitions(own, first, last - first + 1);
    wait_notify();
    return MPI_SUCCESS;
}

int api_pready_range(int partition_low, int partition_high, struct request *request)
{
    TRY(check_started_send(request));
    return make_ready(request, partition_low, partition_high);
}

int api_pready_list(int length, const int array_of_partitions[], struct request *request)
{
    TRY(check_started_send(request));
    const int *list = array_of_partitions;
    for (int first = 0, last = 0; first < length; first = ++last) {
        while (last + 1 < length && list[last + 1] == (int64_t)list[last] + 1)
            last++;
        TRY(make_ready(request, list[first], list[last]));
    }
    return MPI_SUCCESS;
}

struct question {
    const struct partitioned *own;
    int partition;
};

static bool has_arrived(void *argument)
{
    const struct question *question = argument;
    return !question->own->persistent.request.pending ||
           (question->own->partition_bytes &&
            !question->own->each[question->partition].missing_bytes);
}

int api_parrived(struct request *request, int partition, int *flag)
{
    *flag = true;
    if (!request)
        return MPI_SUCCESS;
    if (request->type != &receive_type)
        return refuse(request, "not from MPI_Precv_init");
    TRY(check_partition(request, partition));
    *flag = wait_test(has_arrived, &(struct question){partitioned_of(request), partition});
    return MPI_SUCCESS;
}
