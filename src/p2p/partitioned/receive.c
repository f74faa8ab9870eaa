/* Receiving partitions, one run after another. */
#include "api.h"
#include "p2p/partitioned/partitioned.h"
#include "progress/wait.h"

struct partitioned_receive {
    struct partitioned base;
    int64_t left; /* the bytes of this round that are yet to come */
    struct partition_run arriving;
    enum { AWAITING_INTRODUCTION, AWAITING_PLACE, AWAITING_DATA } stage;
    int64_t missing_bytes[]; /* of each partition */
};

static void receive_on_own_context(struct partitioned_receive *own, struct span data)
{
    struct receive *receive = receive_new(&own->base.persistent.request, &data);
    receive->entry.envelope = partitioned_envelope(&own->base, data.bytes);
    receive_start(receive);
}

/* The part of a run that fits the buffer. The rest has been reported as truncated. */
static struct span arriving_data(const struct partitioned_receive *own)
{
    struct span whole = own->base.persistent.operation.data;
    int64_t offset = min64(own->arriving.offset, whole.bytes);
    return span_part(whole, offset, min64(own->arriving.bytes, whole.bytes - offset));
}

static void count_arrival(struct partitioned_receive *own)
{
    struct span data = arriving_data(own);
    for (int64_t at = data.offset, end = at + data.bytes; at < end;) {
        int64_t partition = at / own->base.partition_bytes;
        int64_t next = min64((partition + 1) * own->base.partition_bytes, end);
        own->missing_bytes[partition] -= next - at;
        at = next;
    }
    own->left -= own->arriving.bytes;
}

static void read_introduction(struct partitioned_receive *own)
{
    struct request *request = &own->base.persistent.request;
    const struct operation *receive = &own->base.persistent.operation;
    struct envelope sent = own->base.pairing->introduction;
    struct envelope expected = operation_envelope(receive, request);
    sent.key.context = expected.key.context;
    receive_on_mismatch(request, &sent, &expected, receive->data.type);
    own->left = sent.bytes;
}

static bool has_failed(struct partitioned_receive *own)
{
    struct request *request = &own->base.persistent.request;
    return request_meets_failure(request,
                                 comm_peer(request->comm, own->base.persistent.operation.rank));
}

/* Returns whether the round goes on. */
static bool take_step(struct partitioned_receive *own)
{
    if (has_failed(own))
        return false;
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
    struct partitioned_receive *own = (struct partitioned_receive *)request;
    while (request->pending == 1 && take_step(own))
        continue;
    request->bytes =
        min64(own->base.pairing->introduction.bytes, own->base.persistent.operation.data.bytes);
    request->source = own->base.persistent.operation.rank;
    request->tag = own->base.persistent.operation.tag;
}

static int start_receive(struct request *request)
{
    struct partitioned_receive *own = (struct partitioned_receive *)request;
    if (partitioned_has_no_peer(&own->base)) {
        request->source = MPI_PROC_NULL;
        return MPI_SUCCESS;
    }
    for (int i = 0; i < own->base.partitions; i++)
        own->missing_bytes[i] = own->base.partition_bytes;
    own->stage = AWAITING_INTRODUCTION;
    request->pending = 1;
    if (own->base.pairing->request.pending) {
        own->base.pairing->waiting = request;
    } else {
        advance_receive(request);
        request->pending--;
    }
    request_leave_running(request);
    return MPI_SUCCESS;
}

static const struct request_type receive_type = {.start = start_receive,
                                                 .advance = advance_receive,
                                                 .awaits = "partitions from",
                                                 .release = partitioned_release,
                                                 .cancel = partitioned_cancel,
                                                 .unfreeable = PARTITIONED_UNFREEABLE};

int api_precv_init(void *buf, int partitions, MPI_Count count, struct datatype *datatype,
                   int source, int tag, struct comm *comm, struct info *info,
                   struct request **request)
{
    (void)info;
    TRY(partitioned_check_buffer(buf, partitions, count, datatype));
    struct operation receive = {span_of(buf, partitions * count, datatype), source, tag,
                                CONTEXT_PARTITIONED};
    struct partitioned_receive *own = (struct partitioned_receive *)partitioned_new(
        &receive_type, sizeof *own + partitions * sizeof *own->missing_bytes, partitions, &receive,
        comm);
    *request = &own->base.persistent.request;
    struct operation introduction = partitioned_introduction(&own->base);
    operation_receive(&own->base.pairing->request, &introduction);
    return MPI_SUCCESS;
}

struct question {
    const struct partitioned_receive *own;
    int partition;
};

static bool has_arrived(void *argument)
{
    const struct question *question = argument;
    return !question->own->base.persistent.request.pending ||
           (question->own->base.partition_bytes &&
            !question->own->missing_bytes[question->partition]);
}

int api_parrived(struct request *request, int partition, int *flag)
{
    *flag = true;
    if (!request)
        return MPI_SUCCESS;
    if (request->type != &receive_type)
        return request_refuse(request, "not from MPI_Precv_init");
    const struct partitioned_receive *own = (struct partitioned_receive *)request;
    TRY(partitioned_check_index(&own->base, partition));
    *flag = wait_test(has_arrived, &(struct question){own, partition});
    if (!*flag || !request->error || !has_failed((struct partitioned_receive *)request))
        return MPI_SUCCESS;
    *flag = false;
    call_blame(comm_error_target(request->comm));
    return request->error;
}
