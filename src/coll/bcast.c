/* Broadcast down a tree (tree.h). A leader writes the data to shared memory once for its whole
 * team, so wide trees are cheap: log p rounds to a high base, and n bytes written by each leader.
 * Long data goes a segment at a time, and a rank receives one while it passes the one before on. */
#include "coll/bcast.h"
#include "api.h"
#include "coll/coll.h"
#include "coll/device.h"
#include "coll/express.h"
#include "coll/plan.h"

/* `offset` is where the segment to receive starts. */
static ALWAYS_INLINE struct span segment_at(const struct coll *coll, int64_t offset,
                                            int64_t segment_bytes)
{
    return span_part(coll->spread, offset, min64(segment_bytes, coll->spread.bytes - offset));
}

static void relay(struct coll *coll)
{
    int64_t bytes = coll->spread.bytes;
    /* Two ranks have nothing to share or to overlap. */
    int64_t segment_bytes = coll->size == 2 ? bytes : MULTICAST_BYTES;
    bool is_root = coll->tree.me == coll->tree.root;
    int64_t to_send = is_root ? coll->offset : coll->offset - segment_bytes;
    if (to_send >= 0)
        coll_send_down(coll, coll->stride, segment_at(coll, to_send, segment_bytes));
    if (!is_root && coll->offset < bytes) {
        struct team team = tree_team(&coll->tree, coll->stride);
        coll_receive(coll, team_member(&team, team.leader),
                     segment_at(coll, coll->offset, segment_bytes));
    }
    coll->offset += segment_bytes;
    if ((coll->stride > 1 ? to_send + segment_bytes : coll->offset) < bytes)
        coll->next = relay;
}

void bcast_spread(struct coll *coll, struct span data)
{
    plan_tree_of(coll, PLAN_BROADCAST, data.bytes, false);
    coll->stride = tree_highest_stride(&coll->tree);
    coll->offset = 0;
    coll->spread = data;
    relay(coll);
}

static void start(struct coll *coll)
{
    coll_describe(coll, blocks_only(&coll->receive));
    bcast_spread(coll, blocks_only(&coll->receive));
}

static ALWAYS_INLINE int launch(enum collective_kind kind, struct blocks buffer, int root,
                                struct comm *comm, enum call_form form, struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, root);
    blocks_set(&coll.receive, buffer);
    return coll_launch(&coll, device_or(&coll, blocks_only(&buffer).bytes ? start : NULL), form,
                       request);
}

int api_bcast(void *buffer, int64_t count, struct datatype *datatype, int root, struct comm *comm,
              enum call_form form, struct request **request)
{
    int64_t bytes = count * datatype->size;
    if (bytes && express_suits(comm, form, count, datatype) &&
        plan_is_direct(PLAN_BROADCAST, comm->size, bytes))
        return express_bcast(buffer, count, datatype, root, comm);
    return launch(COLLECTIVE_Bcast, blocks_even(buffer, count, datatype), root, comm, form,
                  request);
}

int coll_bcast_bytes(enum collective_kind kind, void *data, int64_t bytes, int root,
                     struct comm *comm, struct request **request)
{
    return launch(kind, blocks_even(data, bytes, datatype_byte), root, comm,
                  request ? CALL_NONBLOCKING : CALL_BLOCKING, request);
}
