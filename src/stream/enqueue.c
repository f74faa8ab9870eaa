/* Enqueued operations. Data on a GPU goes through pinned memory, by copies in the program's own
 * stream: work in any other could be stuck behind that stream, which waits for the operation. */
#include "stream/enqueue.h"
#include "api.h"
#include "base/error.h"
#include "datatype/device.h"
#include "entry/entry.h"
#include "gpu/block.h"
#include "p2p/p2p.h"
#include "progress/complete.h"
#include "stream/stream.h"

struct buffer {
    struct span data;     /* its type is NULL if there is none, and otherwise has a reference */
    struct gpu *gpu;      /* NULL on the host */
    struct block *packed; /* for data on a GPU */
};

struct enqueued {
    struct request request; /* the program's; it is never pending */
    const char *function;
    struct buffer input, output;
    int64_t count;
    int rank, tag;
    struct op *op;        /* in a reduction; holds a reference */
    struct request *work; /* of a send or a receive, from its start to its end */
};

/* Starts some operations, or ends them, or both. */
struct task {
    struct stream_task task;
    bool starts, ends;
    MPI_Status *statuses; /* or NULL */
    int count;
    struct enqueued *each[]; /* NULL for a null request; the others have a reference */
};

static void release_buffer(const struct buffer *buffer)
{
    if (buffer->data.type)
        object_release(&buffer->data.type->object);
}

static void release(struct request *request)
{
    const struct enqueued *enqueued = (struct enqueued *)request;
    release_buffer(&enqueued->input);
    release_buffer(&enqueued->output);
    if (enqueued->op)
        object_release(&enqueued->op->object);
}

static int refuse_wait(struct request *request, MPI_Status *status)
{
    (void)status;
    return request_refuse(request, "of an enqueued call, and needs MPIX_Wait_enqueue");
}

static const struct request_type enqueued_type = {.release = release,
                                                  .report = refuse_wait,
                                                  .outlasts_waits = true,
                                                  .unfreeable = "an enqueued call"};

/* The data where the operation finds it. Packed data with gaps has no type but bytes. */
static struct span host_data(const struct buffer *buffer)
{
    struct span data = buffer->data;
    data.type = device_type_original(data.type);
    if (buffer->packed && !data.type->dense)
        return span_of_bytes(buffer->packed->memory, data.bytes);
    if (buffer->packed)
        data.base = address_plus(buffer->packed->memory, -data.type->true_lb);
    return data;
}

static int start_message(struct enqueued *enqueued)
{
    bool sends = enqueued->input.data.type;
    struct span data = host_data(sends ? &enqueued->input : &enqueued->output);
    int64_t count = data.type->size ? data.bytes / data.type->size : 0;
    struct comm *comm = enqueued->request.comm;
    return sends ? p2p_send(data.base, count, data.type, enqueued->rank, enqueued->tag, comm,
                            CALL_NONBLOCKING, &enqueued->work, SEND_STANDARD)
                 : p2p_receive_request(data.base, count, data.type, enqueued->rank, enqueued->tag,
                                       comm, &enqueued->work, CALL_NONBLOCKING);
}

static int end_message(struct enqueued *enqueued, MPI_Status *status)
{
    MPI_Request handle = HANDLE_AS(MPI_Request, object_give(&enqueued->work->object));
    return complete_one(COMPLETE_WAIT, &handle, NULL, status);
}

/* An operation needs its operands in their type, so packed ones with gaps are spread out for it. */
static int reduce(const struct enqueued *enqueued)
{
    struct datatype *type = device_type_original(enqueued->output.data.type);
    struct span output = host_data(&enqueued->output), result = output;
    char *room = NULL;
    if (output.type != type) {
        int64_t reach = (enqueued->count - 1) * type->extent;
        room = memory_allocate(llabs(reach) + type->true_extent);
        result =
            span_of(address_plus(room, -type->true_lb - min64(reach, 0)), enqueued->count, type);
    }
    struct span input = enqueued->input.data.type ? host_data(&enqueued->input) : output;
    if (input.base != result.base)
        datatype_copy(type, result.base, input.type, input.base, input.bytes);
    int code = api_allreduce(MPI_IN_PLACE, result.base, enqueued->count, type, enqueued->op,
                             enqueued->request.comm, CALL_BLOCKING, NULL);
    if (room)
        datatype_copy(output.type, output.base, type, result.base, output.bytes);
    free(room);
    return code;
}

static int perform(const struct task *task, struct enqueued *enqueued, MPI_Status *status)
{
    if (enqueued->op)
        return reduce(enqueued);
    if (task->starts)
        TRY(start_message(enqueued));
    return task->ends && enqueued->work ? end_message(enqueued, status) : MPI_SUCCESS;
}

/* The call that would return an error is over. So if the handler lets the program go on, a later
 * call on the stream returns it. */
static void run(struct stream_task *base)
{
    const struct task *task = (struct task *)base;
    for (int i = 0; i < task->count; i++) {
        struct enqueued *enqueued = task->each[i];
        MPI_Status *status = task->statuses ? &task->statuses[i] : NULL;
        if (!enqueued)
            continue;
        this_call.function = enqueued->function;
        this_call.site = enqueued->request.site;
        int code = perform(task, enqueued, status);
        if (code && !base->stream->error)
            base->stream->error = code;
        code = code ? entry_raise(code, &enqueued->request.comm->object) : code;
        if (status)
            status->MPI_ERROR = code;
    }
    this_call.function = NULL;
}

static void stage(const struct stream *stream, struct buffer *buffer, bool packs)
{
    if (!buffer->gpu)
        return;
    buffer->packed = block_take_pinned(buffer->gpu, buffer->data.bytes);
    if (packs)
        device_enqueue_move(buffer->gpu, stream->cuda_stream, PACKING, &buffer->data,
                            buffer->packed->memory);
}

/* All of an output is copied back. So one that a short message may leave partly as it is, or that
 * is also the input, is copied here first. */
static void prepare(struct stream_task *base)
{
    const struct task *task = (struct task *)base;
    for (int i = 0; task->starts && i < task->count; i++) {
        stage(base->stream, &task->each[i]->input, true);
        stage(base->stream, &task->each[i]->output, !task->each[i]->input.data.type);
    }
}

static void follow(struct stream_task *base)
{
    const struct task *task = (struct task *)base;
    for (int i = 0; task->ends && i < task->count; i++) {
        const struct buffer *output = task->each[i] ? &task->each[i]->output : NULL;
        if (output && output->packed)
            device_enqueue_move(output->gpu, base->stream->cuda_stream, UNPACKING, &output->data,
                                output->packed->memory);
    }
}

static void destroy(struct stream_task *base)
{
    struct task *task = (struct task *)base;
    for (int i = 0; i < task->count; i++) {
        struct enqueued *enqueued = task->each[i];
        if (enqueued && task->ends) {
            call_pause(); /* freeing pinned memory waits for every stream */
            block_give(enqueued->input.packed);
            block_give(enqueued->output.packed);
            call_continue();
        }
        if (enqueued)
            object_release(&enqueued->request.object);
    }
    free(task);
}

static struct task *task_new(int count, bool starts, bool ends, MPI_Status *statuses)
{
    struct task *task = memory_allocate(sizeof *task + count * sizeof(struct enqueued *));
    *task = (struct task){{.prepare = prepare, .follow = follow, .run = run, .destroy = destroy},
                          starts,
                          ends,
                          statuses,
                          count};
    return task;
}

static int locate(struct buffer *buffer)
{
    const struct span *data = &buffer->data;
    if (!data->type || !data->type->is_device_type || !data->bytes)
        return MPI_SUCCESS;
    buffer->gpu = device_gpu_of(data);
    return buffer->gpu || device_is_contiguous(data)
               ? MPI_SUCCESS
               : error_new(MPI_ERR_BUFFER, "a buffer with gaps must lie within one allocation");
}

static int enqueue(struct enqueued arguments, struct comm *comm, MPI_Status *status,
                   struct request **request)
{
    struct stream *stream;
    TRY(stream_of(comm, &stream));
    TRY(locate(&arguments.input));
    TRY(locate(&arguments.output));
    struct request *made = request_new_of_type(comm, &enqueued_type, sizeof arguments);
    arguments.request = *made;
    arguments.function = this_call.function;
    if (arguments.input.data.type)
        object_retain(&arguments.input.data.type->object);
    if (arguments.output.data.type)
        object_retain(&arguments.output.data.type->object);
    if (arguments.op)
        object_retain(&arguments.op->object);
    struct task *task = task_new(1, true, !request, status);
    task->each[0] = memcpy(made, &arguments, sizeof arguments);
    if (request)
        object_retain(&(*request = made)->object);
    stream_add(stream, &task->task);
    return MPI_SUCCESS;
}

int enqueue_send(const void *buffer, int64_t count, struct datatype *type, int dest, int tag,
                 struct comm *comm, struct request **request)
{
    return enqueue(
        (struct enqueued){.input.data = span_of(buffer, count, type), .rank = dest, .tag = tag},
        comm, NULL, request);
}

int enqueue_receive(void *buffer, int64_t count, struct datatype *type, int source, int tag,
                    struct comm *comm, MPI_Status *status, struct request **request)
{
    return enqueue(
        (struct enqueued){.output.data = span_of(buffer, count, type), .rank = source, .tag = tag},
        comm, status, request);
}

int enqueue_allreduce(const void *send_buffer, void *receive_buffer, int64_t count,
                      struct datatype *type, struct op *op, struct comm *comm)
{
    TRY(reduction_init(&(struct reduction){0}, op, type));
    struct enqueued arguments = {
        .output.data = span_of(receive_buffer, count, type), .count = count, .op = op};
    if (send_buffer != MPI_IN_PLACE)
        arguments.input.data = span_of(send_buffer, count, type);
    return enqueue(arguments, comm, NULL, NULL);
}

static int find_common_stream(int count, const MPI_Request *handles, struct stream **stream)
{
    for (int i = 0; i < count; i++) {
        const struct request *request = handle_find(HANDLE_REQUEST, HANDLE_BITS(handles[i]));
        if (!request)
            continue;
        if (request->type != &enqueued_type)
            return request_refuse(request, "not of an enqueued call");
        if (*stream && &(*stream)->object != request->comm->stream)
            return request_refuse(request, "of another stream than the requests before it");
        int code = *stream ? MPI_SUCCESS : stream_of(request->comm, stream);
        if (code) {
            call_blame(&request->comm->object);
            return code;
        }
    }
    return MPI_SUCCESS;
}

int enqueue_wait(int count, MPI_Request *handles, MPI_Status *statuses)
{
    struct stream *stream = NULL;
    TRY(find_common_stream(count, handles, &stream));
    struct task *task = task_new(count, false, true, statuses);
    for (int i = 0; i < count; i++) {
        struct request *request = handle_find(HANDLE_REQUEST, HANDLE_BITS(handles[i]));
        task->each[i] = (struct enqueued *)request;
        if (request) {
            request->active = false;
            object_retain(&request->object);
            object_take_back(&request->object);
        } else {
            status_fill(statuses ? &statuses[i] : NULL, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
        }
        handles[i] = MPI_REQUEST_NULL;
    }
    if (stream)
        stream_add(stream, &task->task);
    else
        free(task);
    return MPI_SUCCESS;
}
