/* Makes the MPI calls for the model, in every form, several at a time. */
#include "model.h"

enum { RESTARTS = 2 };

#define ANY_FORM(Name, name, c, ...)                          \
    (call->plan.form == BLOCKING ? MPI_##Name##c(__VA_ARGS__) \
     : call->plan.form == NONBLOCKING                         \
         ? MPI_I##name##c(__VA_ARGS__, &call->request)        \
         : MPI_##Name##_init##c(__VA_ARGS__, MPI_INFO_NULL, &call->request))

/* The body of a function that makes the call. `c` is empty, or _c for the large-count forms. */
#define ANY_KIND(c)                                                                                \
    const struct side *s = &call->send, *r = &call->receive, *in = s->blocks ? s : r;              \
    MPI_Op op = call->reduction ? call->reduction->op : MPI_OP_NULL;                               \
    MPI_Comm comm = call->plan.comm;                                                               \
    int root = call->plan.root;                                                                    \
    switch (call->plan.kind) {                                                                     \
    case BCAST:                                                                                    \
        return ANY_FORM(Bcast, bcast, c, BLOCK(r), root, comm);                                    \
    case GATHER:                                                                                   \
        return ANY_FORM(Gather, gather, c, BLOCK(s), BLOCK(r), root, comm);                        \
    case GATHERV:                                                                                  \
        return ANY_FORM(Gatherv, gatherv, c, BLOCK(s), BLOCKS(r, c), r->type, root, comm);         \
    case SCATTER:                                                                                  \
        return ANY_FORM(Scatter, scatter, c, BLOCK(s), BLOCK(r), root, comm);                      \
    case SCATTERV:                                                                                 \
        return ANY_FORM(Scatterv, scatterv, c, BLOCKS(s, c), s->type, BLOCK(r), root, comm);       \
    case ALLGATHER:                                                                                \
        return ANY_FORM(Allgather, allgather, c, BLOCK(s), BLOCK(r), comm);                        \
    case ALLGATHERV:                                                                               \
        return ANY_FORM(Allgatherv, allgatherv, c, BLOCK(s), BLOCKS(r, c), r->type, comm);         \
    case ALLTOALL:                                                                                 \
        return ANY_FORM(Alltoall, alltoall, c, BLOCK(s), BLOCK(r), comm);                          \
    case ALLTOALLV:                                                                                \
        return ANY_FORM(Alltoallv, alltoallv, c, BLOCKS(s, c), s->type, BLOCKS(r, c), r->type,     \
                        comm);                                                                     \
    case ALLTOALLW:                                                                                \
        return ANY_FORM(Alltoallw, alltoallw, c, BLOCKS(s, c), s->types, BLOCKS(r, c), r->types,   \
                        comm);                                                                     \
    case REDUCE:                                                                                   \
        return ANY_FORM(Reduce, reduce, c, OPERANDS(in->count), root, comm);                       \
    case ALLREDUCE:                                                                                \
        return ANY_FORM(Allreduce, allreduce, c, OPERANDS(in->count), comm);                       \
    case REDUCE_SCATTER_BLOCK:                                                                     \
        return ANY_FORM(Reduce_scatter_block, reduce_scatter_block, c, OPERANDS(in->count), comm); \
    case REDUCE_SCATTER:                                                                           \
        return ANY_FORM(Reduce_scatter, reduce_scatter, c, OPERANDS(in->counts##c), comm);         \
    case SCAN:                                                                                     \
        return ANY_FORM(Scan, scan, c, OPERANDS(in->count), comm);                                 \
    case EXSCAN:                                                                                   \
        return ANY_FORM(Exscan, exscan, c, OPERANDS(in->count), comm);                             \
    default:                                                                                       \
        return ANY_FORM(Barrier, barrier, , comm);                                                 \
    }
#define BLOCK(side) (side)->buffer, (side)->count, (side)->type
#define BLOCKS(side, c) (side)->buffer, (side)->counts##c, (side)->displs##c
#define OPERANDS(count) s->buffer, r->buffer, count, in->type, op

static int issue_with_int_counts(struct call *call)
{
    ANY_KIND()
}

static int issue_with_large_counts(struct call *call)
{
    ANY_KIND(_c)
}

static void issue(struct call *call)
{
    CHECK_OK(call->large_counts ? issue_with_large_counts(call) : issue_with_int_counts(call));
}

/* Ranks may start persistent calls, and complete any calls, in different orders. */
static struct call *in_own_order(struct call *calls, int count, int index)
{
    return &calls[(index + test_rank()) % count];
}

static void finish(struct call *call)
{
    CHECK_OK(MPI_Wait(&call->request, MPI_STATUS_IGNORE));
    CHECK((call->request != MPI_REQUEST_NULL) == (call->plan.form == PERSISTENT));
    call_check_output(call);
}

static void restart_persistent(struct call *calls, int count)
{
    for (int i = 0; i < count; i++) {
        struct call *call = in_own_order(calls, count, i);
        if (call->plan.form == PERSISTENT) {
            call_write_input(call);
            CHECK_OK(MPI_Startall(1, &call->request));
        }
    }
    for (int i = 0; i < count; i++)
        if (calls[i].plan.form == PERSISTENT)
            finish(&calls[i]);
}

void batch_run(const struct plan *plans, int count)
{
    struct call calls[MAX_BATCH];
    CHECK(count > 0 && count <= MAX_BATCH);
    for (int i = 0; i < count; i++) {
        struct call *call = &calls[i];
        call_create(call, plans[i]);
        if (call->plan.form == PERSISTENT)
            issue(call);
        call_write_input(call);
        if (call->plan.form == PERSISTENT)
            CHECK_OK(MPI_Start(&call->request));
        else
            issue(call);
    }
    for (int i = 0; i < count; i++)
        finish(in_own_order(calls, count, i));
    for (int restart = 0; restart < (plans[0].bytes > 70000 ? 1 : RESTARTS); restart++)
        restart_persistent(calls, count);
    for (int i = 0; i < count; i++) {
        if (calls[i].plan.form == PERSISTENT)
            CHECK_OK(MPI_Request_free(&calls[i].request));
        call_free(&calls[i]);
    }
}
