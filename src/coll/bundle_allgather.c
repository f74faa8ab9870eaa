/* Allgather across hosts. Each leader collects its host's blocks. In the round with distance d it
 * then passes all that it has to the leader d hosts before it, so after log h rounds every block
 * has reached every host once. Last, it writes the bundle to shared memory for its host's ranks.
 *
 * A bundle starts with its own host, so all that a round sends is in one piece. Long blocks go a
 * window at a time. */
#include "coll/bundle.h"
#include "coll/scratch.h"

enum { BUNDLE_BYTES = 4 * 1024 * 1024, SHORTEST_WINDOW = 64 };

static coll_step collect, pass_on;

static int host_after_ours(const struct coll *coll, int distance)
{
    return (bundle_hosts(coll)->mine + distance) % bundle_hosts(coll)->count;
}

/* `bytes` is the length of a window. */
static struct span window_at(const struct coll *coll, int rank)
{
    return coll_window_of(coll, blocks_at(&coll->receive, rank));
}

/* The length of the bundle's first hosts. */
static int64_t bundle_bytes(const struct coll *coll, int host_count)
{
    int64_t bytes = 0;
    for (int distance = 0; distance < host_count; distance++) {
        int host = host_after_ours(coll, distance);
        for (int nth = 0; nth < hosts_size(bundle_hosts(coll), host); nth++)
            bytes += window_at(coll, hosts_rank(bundle_hosts(coll), host, nth)).bytes;
    }
    return bytes;
}

/* The part of the bundle with these hosts, described for a message. */
static struct span part_of_bundle(struct coll *coll, int first, int end)
{
    int64_t start = bundle_bytes(coll, first);
    struct span part = span_of_bytes(coll->spare + start, bundle_bytes(coll, end) - start);
    coll_describe(coll, coll->receive.counts.values ? part : blocks_only(&coll->receive));
    return part;
}

static void unpack(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    const char *packed = coll->spare;
    for (int distance = 0; distance < hosts->count; distance++) {
        int host = host_after_ours(coll, distance);
        for (int nth = 0; nth < hosts_size(hosts, host); nth++) {
            int rank = hosts_rank(hosts, host, nth);
            struct span window = window_at(coll, rank);
            if (rank != coll->rank)
                span_write(&window, 0, window.bytes, packed);
            packed += window.bytes;
            if (blocks_at(&coll->receive, rank).bytes > coll->offset + coll->bytes)
                coll->next = collect;
        }
    }
    scratch_release(&coll->scratch);
    coll->offset += coll->bytes;
}

static void hand_out(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    int count = hosts_size(hosts, hosts->mine);
    struct tree host = {.root = -1, .host_width = count, .hosts = hosts};
    struct team team = {.tree = &host, .start = hosts->mine * count, .stride = 1, .count = count};
    struct span bundle = part_of_bundle(coll, 0, hosts->count);
    if (bundle.bytes)
        coll_send_to_team(coll, &team, bundle);
    coll->next = unpack;
}

/* `stride` is the distance. */
static void pass_on(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    int distance = coll->stride, passed = (int)min64(distance, hosts->count - distance);
    struct span ours = part_of_bundle(coll, 0, passed);
    if (ours.bytes)
        coll_send(coll, hosts_rank(hosts, host_after_ours(coll, hosts->count - distance), 0), ours);
    struct span theirs = part_of_bundle(coll, distance, distance + passed);
    if (theirs.bytes)
        coll_receive(coll, hosts_rank(hosts, host_after_ours(coll, distance), 0), theirs);
    coll->stride *= 2;
    coll->next = coll->stride < hosts->count ? pass_on : hand_out;
}

static void collect(struct coll *coll)
{
    const struct hosts *hosts = bundle_hosts(coll);
    struct span own = window_at(coll, coll->rank);
    char *packed = coll->spare = scratch_take(&coll->scratch, bundle_bytes(coll, hosts->count));
    if (coll->rank != bundle_own_leader(coll)) {
        coll_describe(coll, blocks_at(&coll->receive, coll->rank));
        if (own.bytes)
            coll_send(coll, bundle_own_leader(coll), own);
        struct span bundle = part_of_bundle(coll, 0, hosts->count);
        if (bundle.bytes)
            coll_receive(coll, bundle_own_leader(coll), bundle);
        coll->next = unpack;
        return;
    }
    span_read(&own, 0, own.bytes, packed);
    packed += own.bytes;
    for (int nth = 1; nth < hosts_size(hosts, hosts->mine); nth++) {
        int rank = hosts_rank(hosts, hosts->mine, nth);
        int64_t bytes = window_at(coll, rank).bytes;
        coll_describe(coll, blocks_at(&coll->receive, rank));
        if (bytes)
            coll_receive(coll, rank, span_of_bytes(packed, bytes));
        packed += bytes;
    }
    coll->stride = 1;
    coll->next = pass_on;
}

void bundle_allgather(struct coll *coll)
{
    if (!coll->in_place)
        coll_copy_block(coll, blocks_at(&coll->receive, coll->rank), blocks_only(&coll->send));
    coll->offset = 0;
    coll->bytes = max64(BUNDLE_BYTES / coll->size, SHORTEST_WINDOW);
    collect(coll);
}
