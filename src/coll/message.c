/* Sending to many ranks, and to oneself. */
#include "coll/message.h"
#include "diagnosis/disagreement.h"

void recipients_flush(struct recipients *recipients, struct coll *coll, const struct span *data)
{
    send_start_many(&coll->request, recipients->each, recipients->count, &coll->envelope, data);
    recipients->count = 0;
}

void recipients_add(struct recipients *recipients, struct coll *coll, int rank,
                    const struct span *data)
{
    if (recipients->count == SEND_MANY_LIMIT)
        recipients_flush(recipients, coll, data);
    recipients->each[recipients->count++] = comm_endpoint(coll->request.comm, rank);
}

void coll_send_to_members(struct coll *coll, const struct level *level, int first, int left_out,
                          const struct span *data)
{
    struct recipients members;
    members.count = 0;
    for (int i = first; i != level->me; i = level_next(level, i)) {
        int rank = level_member(level, i);
        if (rank != left_out)
            recipients_add(&members, coll, rank, data);
    }
    recipients_flush(&members, coll, data);
}

static void check_own_block(struct coll *coll, const struct span *to, const struct span *from)
{
    coll_describe(coll, *from);
    struct envelope sent = coll->envelope;
    coll_describe(coll, *to);
    if (!envelopes_plainly_agree(&sent, &coll->envelope))
        receive_on_mismatch(&coll->request, &sent, &coll->envelope, to->type);
}

void coll_copy_span(struct coll *coll, const struct span *to, const struct span *from)
{
    if (to->type != from->type || to->bytes != from->bytes)
        check_own_block(coll, to, from);
    coll_describe(coll, *to);
    if (to->base == from->base && to->type == from->type && to->offset == from->offset)
        return;
    int64_t bytes = min64(to->bytes, from->bytes);
    if (!to->type->dense || !from->type->dense)
        datatype_copy(to->type, to->base, from->type, from->base, bytes);
    else if (span_address(to) != span_address(from))
        move_bytes(span_address(to), span_address(from), bytes);
}
