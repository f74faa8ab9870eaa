/* Running a collective call in each of its forms. */
#include "coll/call.h"
#include "coll/buffers.h"
#include "coll/coll.h"
#include "coll/message.h"
#include "diagnosis/disagreement.h"
#include "progress/shuffle.h"
#include "progress/wait.h"

static struct integers copy_of_integers(struct integers array, int size)
{
    if (array.values)
        array.values = memory_copy_of(array.values, size * array.width);
    return array;
}

static ALWAYS_INLINE void visit_types(const struct blocks *blocks, int size,
                                      void (*visit)(struct object *))
{
    if (blocks->type)
        visit(&blocks->type->object);
    for (int rank = 0; blocks->types && rank < size; rank++)
        if (blocks->types[rank])
            visit(&blocks->types[rank]->object);
}

static ALWAYS_INLINE void visit_objects(const struct coll_call *call,
                                        void (*visit)(struct object *))
{
    visit_types(&call->send, call->send_blocks, visit);
    visit_types(&call->receive, call->receive_blocks, visit);
    if (call->coll.reduction.op)
        visit(&call->coll.reduction.op->object);
    if (call->coll.request.comm->second_group)
        visit(call->coll.request.comm->owner);
}

/* The arrays of a call may be temporaries of a binding. A buffer without counts has none. Those of
 * an absent buffer are insignificant, and may be any address. */
static ALWAYS_INLINE void own_arrays(struct blocks *blocks, int size)
{
    if (!blocks->counts.values)
        return;
    if (!blocks->type && !blocks->types) {
        blocks->counts.values = NULL;
        return;
    }
    blocks->counts = copy_of_integers(blocks->counts, size);
    blocks->displacements = copy_of_integers(blocks->displacements, size);
    if (blocks->types)
        blocks->types = memory_copy_of(blocks->types, size * sizeof(struct datatype *));
}

static ALWAYS_INLINE void free_arrays(struct blocks *blocks)
{
    if (!blocks->counts.values)
        return;
    free((void *)blocks->counts.values);
    free((void *)blocks->displacements.values);
    free((void *)blocks->types);
}

static void release(struct request *request)
{
    struct coll_call *call = (struct coll_call *)request;
    visit_objects(call, object_release);
    free_arrays(&call->send);
    free_arrays(&call->receive);
    if (call->held)
        object_release(call->held);
}

void coll_hold(struct request *request, struct object *object)
{
    object_retain(object);
    ((struct coll_call *)request)->held = object;
}

static int start(struct request *request)
{
    if (UNLIKELY(buffers_are_followed((struct coll_call *)request)))
        coll_start_later(request);
    else
        TRY(coll_start(request));
    request_leave_running(request);
    return MPI_SUCCESS;
}

static struct request *make_request(const struct coll_call *original, enum call_form form)
{
    static const struct request_type types[] = {
        [CALL_NONBLOCKING] = {.advance = coll_advance,
                              .release = release,
                              .unfreeable = REQUEST_ACTIVE_COLLECTIVE},
        [CALL_PERSISTENT] = {.start = start,
                             .advance = coll_advance,
                             .release = release,
                             .unfreeable = REQUEST_ACTIVE_COLLECTIVE},
    };
    struct request *request =
        request_new_of_type(original->coll.request.comm, &types[form], sizeof *original);
    memcpy(request + 1, &original->coll.request + 1, sizeof *original - sizeof *request);
    struct coll_call *call = (struct coll_call *)request;
    request->has_callbacks = original->coll.request.has_callbacks;
    call->held = NULL;
    own_arrays(&call->send, call->send_blocks);
    own_arrays(&call->receive, call->receive_blocks);
    visit_objects(call, object_retain);
    return request;
}

/* Making it is a call of its own, which a rank that uses another form clashes with. Its runs have
 * another context, as they may outlast a wrap of the numbers. */
static void make_persistent(struct coll *coll)
{
    if (CHECKING && coll->first)
        history_add(&coll->envelope);
    coll->envelope.key.context = coll->request.comm->context + CONTEXT_PERSISTENT;
    coll->request.active = false;
}

/* Empty messages between rank 0 and each other rank. */
static void signal_and_wait(struct coll *coll, bool sends)
{
    struct span nothing = span_of_bytes(NULL, 0);
    if (abandon_stops(&coll->request, &coll->envelope.key))
        return;
    for (int rank = coll->rank ? 0 : 1; rank < (coll->rank ? 1 : coll->size); rank++)
        coll_transfer(coll, sends, rank, nothing);
    wait_for_request(&coll->request);
}

/* Strict checking lets no rank leave a blocking collective before all have entered it, as the
 * standard allows. So a program that relies on a root's returning early deadlocks at any size. This
 * linear barrier has the call's own number, and its messages go ahead of the algorithm's. */
static COLD void await_all_ranks(struct coll *coll)
{
    /* Ranks of an intercommunicator that pass MPI_PROC_NULL could not describe the call. */
    if (coll->request.comm->second_group)
        return;
    coll_describe(coll, span_of_bytes(NULL, 0));
    signal_and_wait(coll, coll->rank != 0);
    signal_and_wait(coll, coll->rank == 0);
}

int coll_call_run(struct coll_call *call, enum call_form form, struct request **request)
{
    struct coll *coll = &call->coll;
    if (UNLIKELY(buffers_are_followed(call)))
        TRY(buffers_judge(call, form));
    if (coll->first)
        coll_take_number(coll, form);
    else
        coll->envelope = (struct envelope){0};
    if (form != CALL_BLOCKING) {
        *request = make_request(call, form);
        if (form == CALL_NONBLOCKING)
            TRY(start(*request));
        else
            make_persistent((struct coll *)*request);
        if (UNLIKELY(buffers_are_followed(call)))
            buffers_lend(call, *request);
    } else if (coll->first) {
        if (check_is_strict() || (shuffle_is_on() && shuffle_synchronizes(coll->envelope.key.tag)))
            await_all_ranks(coll);
        coll_run(coll);
        if (shuffle_is_on())
            shuffle_linger();
        disagreement_glance(&coll->envelope.key);
    }
    return coll->request.error;
}

int coll_insist(struct comm *comm, int (*call)(void *), void *argument)
{
    for (int first_error = MPI_SUCCESS;;) {
        struct match_key key = coll_next_key(comm, CONTEXT_COLLECTIVE);
        int code = call(argument);
        disagreement_report_if_fatal();
        error_keep_first(&first_error, code);
        if (!abandon_find(&key))
            return first_error;
    }
}
