/* The way of every operation from its arguments to its first step. */
#ifndef COLL_OPERATION_LAUNCH_H
#define COLL_OPERATION_LAUNCH_H

#include "coll/inter.h"
#include "host/host.h"
#include "transport/transport.h"

/* Puts a vote before the first step, if the ranks may want an algorithm for GPUs. */
void device_consider(struct coll_call *call);

/* A call without an op passes NULL, and one without a root 0. */
static ALWAYS_INLINE int coll_launch(const struct coll_operation *operation,
                                     enum collective_kind kind, struct blocks send,
                                     struct blocks receive, struct op *op, int root,
                                     struct comm *comm, enum call_form form,
                                     struct request **request)
{
    struct coll_call call;
    coll_init(&call.coll, kind, comm, root);
    blocks_set(&call.send, send);
    blocks_set(&call.receive, receive);
    call.root = root;
    if (operation->first_inter && UNLIKELY(comm_is_inter(comm)))
        return inter_run(&call, operation, op, form, request);
    call.send_blocks = call.receive_blocks = comm->size;
    call.coll.first = operation->first;
    if (op)
        TRY(coll_call_set_op(&call, op, send.type));
    if (operation->check)
        TRY(operation->check(&call));
    if (operation->may_use_gpus && UNLIKELY(this_host.has_gpus | network_joins_gpus) &&
        call.coll.first)
        device_consider(&call);
    return coll_call_run(&call, form, request);
}

#endif
