/* Making endpoints at first contact, and their queues of replies. */
#include "p2p/endpoint.h"
#include "base/memory.h"
#include "net/dynamic_peer.h"
#include "p2p/device.h"
#include "progress/wait.h"

struct waiting_reply {
    struct link link;
    enum frame_kind kind;
    struct reply_body body;
};

struct endpoint **endpoints;
struct link endpoints_backlogged = LIST_INITIALIZER(endpoints_backlogged);

static int capacity;

void endpoints_start(void)
{
    endpoints = memory_array(capacity = job.size, sizeof(struct endpoint *));
}

void endpoints_cover_dynamic_peers(void)
{
    if (dynamic_peer_limit() <= capacity)
        return;
    int known = capacity;
    capacity = 2 * dynamic_peer_limit();
    endpoints = memory_resize(endpoints, capacity, sizeof(struct endpoint *));
    memset(endpoints + known, 0, (capacity - known) * sizeof(struct endpoint *));
}

struct endpoint *endpoint_create(peer_id peer)
{
    struct endpoint *endpoint = memory_array(1, sizeof *endpoint);
    channel_init(&endpoint->channel, peer);
    endpoint->is_remote = !peer_is_on_this_machine(peer);
    list_init(&endpoint->told);
    list_init(&endpoint->replies);
    list_init(&endpoint->starting);
    list_init(&endpoint->streaming);
    return endpoints[peer] = endpoint;
}

void endpoint_add_backlog(struct endpoint *endpoint)
{
    if (endpoint->has_backlog)
        return;
    endpoint->has_backlog = true;
    list_append(&endpoints_backlogged, &endpoint->backlogged);
    wait_notify();
}

static bool try_reply(struct endpoint *endpoint, enum frame_kind kind, struct reply_body body)
{
    void *frame = channel_reserve(&endpoint->channel);
    if (!frame)
        return false;
    memcpy(frame, &body, sizeof body);
    channel_publish(&endpoint->channel, frame, kind);
    return true;
}

void endpoint_reply(struct endpoint *endpoint, enum frame_kind kind, struct reply_body body)
{
    struct waiting_reply reply = {.kind = kind, .body = body};
    if (failure_stops(NULL, endpoint->channel.peer) ||
        (list_is_empty(&endpoint->replies) && try_reply(endpoint, kind, reply.body)))
        return;
    list_append(&endpoint->replies, memory_copy_of(&reply, sizeof reply));
    endpoint_add_backlog(endpoint);
}

bool endpoint_flush_replies(struct endpoint *endpoint)
{
    bool sent = false;
    LIST_FOR_EACH(link, &endpoint->replies) {
        struct waiting_reply *reply = (struct waiting_reply *)link;
        if (!try_reply(endpoint, reply->kind, reply->body))
            break;
        list_remove(link);
        free(reply);
        sent = true;
    }
    return sent;
}

struct bulk_memory endpoint_bulk_memory(const struct endpoint *endpoint, const struct span *data,
                                        int64_t offset, int64_t end)
{
    /* A provider cannot be made to give a buffer back if its peer is lost in mid-transfer. */
    if (offset == end || end > data->bytes || job.outlives_ranks)
        return (struct bulk_memory){0};
    if (data->type->is_device_type && endpoint->channel.traits->reaches_gpus)
        return device_bulk_memory(data, offset, end);
    return data->type->dense
               ? (struct bulk_memory){span_address(data) + offset, .bytes = end - offset}
               : (struct bulk_memory){0};
}

void endpoint_close(struct endpoint *endpoint)
{
    LIST_FOR_EACH(link, &endpoint->replies)
        free(link);
    list_init(&endpoint->replies);
    if (endpoint->has_backlog)
        list_remove(&endpoint->backlogged);
    endpoint->has_backlog = true;
    endpoint->arriving_receive = NULL;
    endpoint->arriving_message = NULL;
    if (endpoint->channel.transport->lose)
        endpoint->channel.transport->lose(&endpoint->channel);
}
