/* All-to-all of short blocks across hosts: three rounds, and one network message for each pair of
 * hosts. Ranks give their leader a row of all their blocks, leaders swap the parts of those rows
 * that are for each other, and each then deals its ranks a row of what has come for them.
 *
 * A leader's `rows` are a row for each of its ranks, in rank order. Its bundles are in the order of
 * the hosts, and hold a block for each pair of ranks, by sender and then by receiver. */
#include "coll/bundle.h"
#include "coll/scratch.h"

/* `bytes` is the length of a block, and `spare` holds three tables of the same size. */
enum table { ROWS, OUTGOING, INCOMING, TABLES };

static int own_count(const struct coll *coll)
{
    return hosts_size(bundle_hosts(coll), bundle_hosts(coll)->mine);
}

static char *entry(const struct coll *coll, enum table table, int64_t index)
{
    return coll->spare + ((int64_t)table * own_count(coll) * coll->size + index) * coll->bytes;
}

static struct span row(const struct coll *coll, int nth)
{
    return span_of_bytes(entry(coll, ROWS, (int64_t)nth * coll->size), coll->size * coll->bytes);
}

static struct span bundle(const struct coll *coll, enum table table, int host)
{
    const struct hosts *hosts = bundle_hosts(coll);
    int64_t ours = own_count(coll);
    return span_of_bytes(entry(coll, table, ours * hosts->starts[host]),
                         ours * hosts_size(hosts, host) * coll->bytes);
}

static struct span whole(const struct coll *coll, const struct blocks *buffer)
{
    return span_of(buffer->base, buffer->count * coll->size, buffer->type);
}

static void deal(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    int ours = own_count(coll);
    for (int nth = ours - 1; nth >= 0; nth--) {
        struct span dealt = row(coll, nth), own = whole(coll, &coll->receive);
        for (int sender = 0; sender < coll->size; sender++)
            copy_bytes(dealt.base + hosts_rank(hosts, 0, sender) * coll->bytes,
                       entry(coll, INCOMING, (int64_t)sender * ours + nth), coll->bytes);
        if (nth)
            coll_send(coll, hosts_rank(hosts, hosts->mine, nth), dealt);
        else
            span_write(&own, 0, own.bytes, dealt.base);
    }
}

static void swap_bundles(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    for (int distance = 1; distance <= hosts->count; distance++) {
        int host = (hosts->mine + distance) % hosts->count;
        char *packed = bundle(coll, host == hosts->mine ? INCOMING : OUTGOING, host).base;
        for (int nth = 0; nth < own_count(coll); nth++)
            for (int receiver = 0; receiver < hosts_size(hosts, host);
                 receiver++, packed += coll->bytes)
                copy_bytes(packed,
                           row(coll, nth).base + hosts_rank(hosts, host, receiver) * coll->bytes,
                           coll->bytes);
        if (host != hosts->mine) {
            coll_send(coll, hosts_rank(hosts, host, 0), bundle(coll, OUTGOING, host));
            coll_receive(coll, hosts_rank(hosts, host, 0), bundle(coll, INCOMING, host));
        }
    }
    coll->next = deal;
}

void bundle_alltoall(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    /* This checks that the two buffers agree, and describes a block. */
    struct span own_block = blocks_at(&coll->receive, coll->rank);
    coll_copy_block(coll, own_block,
                    coll->in_place ? own_block : blocks_at(&coll->send, coll->rank));
    struct span sent = whole(coll, coll->in_place ? &coll->receive : &coll->send);
    if (coll->rank != bundle_own_leader(coll)) {
        /* The leader cannot answer before it has all of ours, so the buffers may be one. */
        coll_send(coll, bundle_own_leader(coll), sent);
        coll_receive(coll, bundle_own_leader(coll), whole(coll, &coll->receive));
        return;
    }
    coll->bytes = own_block.bytes;
    coll->spare = scratch_take(&coll->scratch, TABLES * coll->bytes * own_count(coll) * coll->size);
    span_read(&sent, 0, min64(sent.bytes, row(coll, 0).bytes), row(coll, 0).base);
    for (int nth = 1; nth < own_count(coll); nth++)
        coll_receive(coll, hosts_rank(hosts, hosts->mine, nth), row(coll, nth));
    coll->next = swap_bundles;
}
