/* One send or receive as the program describes it: the step from ranks and tags to the protocol. */
#ifndef P2P_OPERATION_H
#define P2P_OPERATION_H

#include "p2p/receive.h"
#include "p2p/send.h"
#include "p2p/wildcard.h"
#include "progress/shuffle.h"
#include "progress/wait.h"

struct operation {
    struct span data;
    int rank, tag; /* with the ABI's wildcards and MPI_PROC_NULL */
    int context;   /* one of the CONTEXT_ offsets */
};

/* A request that does the same operation at each start. */
struct persistent {
    struct request request;
    struct operation operation;
};

/* It starts a structure of `size` bytes. */
struct request *persistent_new_of_size(const struct request_type *type,
                                       const struct operation *operation, struct comm *comm,
                                       size_t size);

static inline struct request *persistent_new(const struct request_type *type,
                                             const struct operation *operation, struct comm *comm)
{
    return persistent_new_of_size(type, operation, comm, sizeof(struct persistent));
}

void persistent_release(struct request *request);

static ALWAYS_INLINE struct envelope operation_envelope(const struct operation *send,
                                                        const struct request *owner)
{
    const struct comm *comm = owner->comm;
    struct envelope envelope = {.key = {comm->context + send->context, comm->rank, send->tag}};
    envelope_describe(&envelope, send->data.type, send->data.bytes, owner->site);
    return envelope;
}

static inline struct match_key operation_pattern(int source, int tag, uint64_t context)
{
    return (struct match_key){context, source == MPI_ANY_SOURCE ? MATCH_ANY : source,
                              tag == MPI_ANY_TAG ? MATCH_ANY : tag};
}

static inline struct endpoint *comm_endpoint(const struct comm *comm, int rank)
{
    return endpoint_of(comm_peer(comm, rank));
}

/* Sends `data`, which is the operation's own or a packed copy of it. */
static ALWAYS_INLINE void operation_send(struct request *owner, const struct operation *send,
                                         const struct span *data, enum send_mode mode)
{
    if (UNLIKELY(send->rank == MPI_PROC_NULL)) {
        request_meets_failure(owner, NEEDS_NO_RANK);
        return;
    }
    struct envelope envelope = operation_envelope(send, owner);
    struct endpoint *endpoint = comm_endpoint(owner->comm, send->rank);
    if (check_is_strict()) {
        envelope.origin |= mode == SEND_READY ? ORIGIN_IS_READY : 0;
        mode = SEND_SYNCHRONOUS;
    } else if (mode == SEND_READY) {
        mode = SEND_STANDARD;
    }
    /* Asking here whether a failure stops it would cost a tiny message a tenth of its time. */
    if (mode == SEND_STANDARD && LIKELY(!failures.epoch) && send_try(endpoint, &envelope, data))
        return;
    struct envelope spilled;
    envelope_copy(&spilled, &envelope);
    send_start(owner, endpoint, &spilled, SPAN_SPILL(*data), mode);
}

/* The same for a request that the program may cancel. */
static ALWAYS_INLINE void operation_send_revocably(struct request *owner,
                                                   const struct operation *send,
                                                   const struct span *data, enum send_mode mode)
{
    if (LIKELY(send->rank != MPI_PROC_NULL))
        owner->departure = send_next_departure(comm_endpoint(owner->comm, send->rank));
    operation_send(owner, send, data, mode);
    /* The credit has probably come, and the program may not call again for long. */
    if (UNLIKELY(owner->send) && flow_holds_back(owner->send->endpoint))
        wait_drain();
}

static ALWAYS_INLINE struct receive *operation_prepare_receive(struct request *owner,
                                                               const struct span *data)
{
    struct receive *receive = receive_new(owner, data);
    struct envelope *expected = &receive->entry.envelope;
    expected->signature = data->type->uniform_signature;
    expected->collective = 0;
    expected->origin = envelope_origin(owner->site, data->type);
    expected->bytes = data->bytes;
    return receive;
}

static ALWAYS_INLINE void operation_receive(struct request *owner,
                                            const struct operation *operation)
{
    if (request_meets_failure(owner, NEEDS_NO_RANK))
        return;
    if (UNLIKELY(operation->rank == MPI_PROC_NULL)) {
        owner->source = MPI_PROC_NULL;
        return;
    }
    struct receive *receive = operation_prepare_receive(owner, &operation->data);
    receive->entry.envelope.key = operation_pattern(operation->rank, operation->tag,
                                                    owner->comm->context + operation->context);
    if (UNLIKELY(operation->rank == MPI_ANY_SOURCE) && shuffle_is_on())
        wildcard_shuffle(&receive->entry.envelope.key);
    receive_start(receive);
}

/* For a receive that its call does not wait for. A short message needs nothing of its receiver. */
static ALWAYS_INLINE void operation_leave_receive(struct request *owner, const struct span *data)
{
    if (UNLIKELY(data->bytes > EAGER_BYTES))
        request_leave_running(owner);
}

#endif
