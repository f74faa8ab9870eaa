/* Gather and scatter of short blocks across hosts: two rounds, and one network message for each
 * host. On the root's host, the root leads. All messages are described as one block, whose length
 * is `bytes`. */
#include "coll/bundle.h"
#include "coll/scratch.h"

static int host_of_root(const struct coll *coll)
{
    return hosts_locate(bundle_hosts(coll), coll->root, &(int){0});
}

static int own_leader(const struct coll *coll)
{
    return host_of_root(coll) == bundle_hosts(coll)->mine ? coll->root : bundle_own_leader(coll);
}

/* `spare` has a place for each rank, in the order of the hosts; on other hosts, for theirs only. */
static struct span places(const struct coll *coll, int host, int nth, int count)
{
    int index = (coll->rank == coll->root ? bundle_hosts(coll)->starts[host] : 0) + nth;
    return span_of_bytes(coll->spare + index * coll->bytes, count * coll->bytes);
}

static struct span bundle_of(const struct coll *coll, int host)
{
    return places(coll, host, 0, hosts_size(bundle_hosts(coll), host));
}

/* Returns false on a rank that does not lead. */
static bool prepare(struct coll *coll, const struct blocks *all, const struct blocks *own)
{
    const struct hosts *hosts = bundle_hosts(coll);
    bool is_root = coll->rank == coll->root;
    coll_describe(coll, blocks_only(is_root ? all : own));
    coll->bytes = coll->envelope.bytes;
    if (coll->rank != own_leader(coll))
        return false;
    int count = is_root ? coll->size : hosts_size(hosts, hosts->mine);
    coll->spare = scratch_take(&coll->scratch, count * coll->bytes);
    return true;
}

static void transfer(struct coll *coll, bool sends, int rank, struct span data)
{
    if (sends)
        coll_send(coll, rank, data);
    else
        coll_receive(coll, rank, data);
}

static void transfer_within_host(struct coll *coll, bool sends)
{
    const struct hosts *hosts = bundle_hosts(coll);
    for (int nth = 0; nth < hosts_size(hosts, hosts->mine); nth++)
        if (hosts_rank(hosts, hosts->mine, nth) != coll->rank)
            transfer(coll, sends, hosts_rank(hosts, hosts->mine, nth),
                     places(coll, hosts->mine, nth, 1));
}

static void transfer_with_leaders(struct coll *coll, bool sends)
{
    const struct hosts *hosts = bundle_hosts(coll);
    for (int host = 0; host < hosts->count; host++)
        if (host != hosts->mine)
            transfer(coll, sends, hosts_rank(hosts, host, 0), bundle_of(coll, host));
}

/* Between the root's buffer and its places. */
static void copy_others_blocks(struct coll *coll, const struct blocks *all, bool packs)
{
    const struct hosts *hosts = bundle_hosts(coll);
    for (int index = 0; index < coll->size; index++) {
        int rank = hosts_rank(hosts, 0, index);
        struct span block = blocks_at(all, rank);
        if (rank != coll->rank && packs)
            span_read(&block, 0, block.bytes, places(coll, 0, index, 1).base);
        else if (rank != coll->rank)
            span_write(&block, 0, block.bytes, places(coll, 0, index, 1).base);
    }
}

static void finish_gather(struct coll *coll)
{
    if (coll->rank != coll->root) {
        coll_send(coll, coll->root, bundle_of(coll, bundle_hosts(coll)->mine));
        return;
    }
    copy_others_blocks(coll, &coll->receive, false);
    if (!coll->in_place)
        coll_copy_block(coll, blocks_at(&coll->receive, coll->rank), blocks_only(&coll->send));
}

void bundle_gather(struct coll *coll)
{
    if (!prepare(coll, &coll->receive, &coll->send)) {
        coll_send(coll, own_leader(coll), blocks_only(&coll->send));
        return;
    }
    transfer_within_host(coll, false);
    if (coll->rank == coll->root) {
        transfer_with_leaders(coll, false);
    } else {
        struct span own = blocks_only(&coll->send);
        span_read(&own, 0, own.bytes, coll->spare);
    }
    coll->next = finish_gather;
}

static void finish_scatter(struct coll *coll)
{
    struct span own = blocks_only(&coll->receive);
    transfer_within_host(coll, true);
    span_write(&own, 0, own.bytes, coll->spare);
}

void bundle_scatter(struct coll *coll)
{
    if (!prepare(coll, &coll->send, &coll->receive)) {
        coll_receive(coll, own_leader(coll), blocks_only(&coll->receive));
    } else if (coll->rank != coll->root) {
        coll_receive(coll, coll->root, bundle_of(coll, bundle_hosts(coll)->mine));
        coll->next = finish_scatter;
    } else {
        copy_others_blocks(coll, &coll->send, true);
        transfer_with_leaders(coll, true);
        transfer_within_host(coll, true);
        if (!coll->in_place)
            coll_copy_block(coll, blocks_only(&coll->receive), blocks_at(&coll->send, coll->rank));
    }
}
