/* Carrying out orders. One standing receive takes those of all origins, and each origin has a queue
 * of its own, so that one that waits for a lock or is slow with its data holds up no other.
 *
 * The server and each queue are chains of steps, which the collectives' engine drives. The
 * library's lock makes each step atomic. */
#include "rma/server.h"
#include "coll/engine.h"
#include "datatype/device_type.h"
#include "datatype/image.h"
#include "p2p/receive.h"
#include "progress/thread.h"
#include "progress/wait.h"
#include "rma/lock_queue.h"
#include "rma/message.h"
#include "rma/order.h"
#include "rma/region.h"
#include <assert.h>

struct server {
    struct coll chain;
    struct win *win;
    struct lock_queue lock;
    int busy_clients;
    bool is_stopping;
    _Alignas(8) char arrival[ORDER_LIMIT];
};

struct task {
    struct link link;
    void *image; /* if it came as an operand */
    char *piece; /* of an accumulation: room for the origin's data, and then for the result */
    bool is_short;
    struct order order;
    char carried[];
};

/* One origin, as its target sees it. */
struct client {
    struct coll chain;
    struct server *server;
    int rank;
    struct link tasks; /* oldest first; the first is being carried out */
    bool is_at_fence;
    uint64_t accesses; /* ever finished */
    struct lock_request lock_request;
    struct fault fault; /* the first fault since the last ack */
    struct ack ack;

    /* For the access that is being carried out. */
    struct datatype type;
    struct span target; /* empty after a fault, though the messages still come and go */
    int64_t done;
};

enum { SHORT_ORDER_BYTES = sizeof(struct order) + 64 };

int server_count;

static struct free_list short_tasks = {.size = offsetof(struct task, order) + SHORT_ORDER_BYTES};

static coll_step begin_task, end_task, fetch_piece;

static struct task *task_of(const struct client *client)
{
    return (struct task *)client->tasks.next;
}

static char *carried_data(struct task *task)
{
    return task->carried + order_carries(task->order.image_bytes);
}

static void reply(struct client *client, struct span data)
{
    message_send(&client->chain.request, client->rank, TAG_REPLY, data);
}

static void receive_operand(struct client *client, struct span data)
{
    message_receive(&client->chain.request, client->rank, TAG_OPERAND, data);
}

static void send_ack(struct client *client, bool is_refused)
{
    client->ack = (struct ack){client->fault, is_refused};
    bool has_news = is_refused || client->fault.bytes;
    reply(client, span_of_bytes(&client->ack, has_news ? sizeof client->ack : 0));
    client->fault.bytes = 0;
}

static void acknowledge(struct coll *chain)
{
    send_ack((struct client *)chain, false);
    chain->next = end_task;
}

static void take_lock(struct client *client, const struct order *order)
{
    struct lock_queue *lock = &client->server->lock;
    if (order->kind == ORDER_TRY_LOCK_SHARED && lock_queue_would_pass(lock)) {
        send_ack(client, true);
        return;
    }
    client->lock_request.mode = order->kind == ORDER_LOCK_EXCLUSIVE ? LOCK_EXCLUSIVE : LOCK_SHARED;
    lock_queue_enter(lock, &client->lock_request);
    if (order->kind != ORDER_LOCK_SHARED_NO_ACK)
        client->chain.next = acknowledge;
}

static void apply_piece(struct coll *chain)
{
    struct client *client = (struct client *)chain;
    struct task *task = task_of(client);
    const struct order *order = &task->order;
    int64_t going = order_bytes_in_piece(order, order->origin_bytes, client->done);
    int64_t coming = order_bytes_in_piece(order, order->result_bytes, client->done);
    char *origin = order_carries(order->origin_bytes) ? carried_data(task) : task->piece;
    bool combines = order->op != OP_REPLACE && order->op != OP_NO_OP;
    struct access access = {
        .kind = order->kind,
        .origin = span_of_bytes(origin, going),
        .result = span_of_bytes(task->piece + going, client->target.bytes ? coming : 0),
        .target = span_part(client->target, client->done, max64(going, coming)),
        .compare = origin + going,
        .kernel = combines ? kernel_find(order->op, order->family, order->scalar) : NULL,
        .unit = order->unit};
    if (client->target.bytes)
        operation_apply(&access, NULL);
    if (coming)
        reply(client, access.result);
    client->done += access.target.bytes;
    bool is_done = client->done >= max64(order->origin_bytes, order->result_bytes);
    chain->next = is_done ? end_task : fetch_piece;
}

static void fetch_piece(struct coll *chain)
{
    struct client *client = (struct client *)chain;
    struct task *task = task_of(client);
    int64_t going = order_bytes_in_piece(&task->order, task->order.origin_bytes, client->done);
    int64_t coming = order_bytes_in_piece(&task->order, task->order.result_bytes, client->done);
    if (!task->piece) /* the first piece is the longest */
        task->piece = memory_allocate(going + coming);
    if (going && !order_carries(task->order.origin_bytes))
        receive_operand(client, span_of_bytes(task->piece, going));
    chain->next = apply_piece;
}

static void find_target(struct client *client, struct task *task)
{
    const struct order *order = &task->order;
    const struct win *win = client->server->win;
    client->target = span_of_bytes(address_plus(window_own_part(win)->base, order->offset),
                                   max64(order->origin_bytes, order->result_bytes));
    if (order->image_bytes) {
        image_open(task->image ? task->image : task->carried, &client->type);
        client->target.type = &client->type;
    }
    if (driver_may_be_loaded() && !call_is_on_progress_thread()) /* see window_note_memory */
        client->target.type = device_type_for(client->target.type, client->target.base);
    struct fault fault = {.site = order->site};
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC || regions_hold(win, client->target, &fault))
        return;
    client->target = message_nothing();
    if (!client->fault.bytes)
        client->fault = fault;
}

static void begin_access(struct coll *chain)
{
    struct client *client = (struct client *)chain;
    struct task *task = task_of(client);
    find_target(client, task);
    client->done = 0;
    chain->next = end_task;
    if (task->order.kind == ACCESS_GET)
        reply(client, client->target);
    else if (task->order.kind != ACCESS_PUT)
        fetch_piece(chain);
    else if (order_carries(task->order.origin_bytes))
        span_write(&client->target, 0, client->target.bytes, carried_data(task));
    else
        receive_operand(client, client->target);
}

static void begin_task(struct coll *chain)
{
    struct client *client = (struct client *)chain;
    struct task *task = task_of(client);
    const struct order *order = &task->order;
    chain->next = end_task;
    if (order->kind < ACCESS_KINDS && order->image_bytes > ORDER_SHORT_BYTES) {
        task->image = memory_allocate(order->image_bytes);
        receive_operand(client, span_of_bytes(task->image, order->image_bytes));
        chain->next = begin_access;
    } else if (order->kind < ACCESS_KINDS) {
        begin_access(chain);
    } else if (order->kind == ORDER_FENCE) {
        client->is_at_fence = true;
        client->chain.request.pending++;
    } else if (order->kind >= ORDER_LOCK_EXCLUSIVE) {
        take_lock(client, order);
    } else {
        if (order->kind == ORDER_UNLOCK)
            lock_queue_leave(&client->server->lock, &client->lock_request);
        acknowledge(chain);
    }
}

static void drop_task(struct client *client, struct task *task)
{
    list_remove(&task->link);
    if (UNLIKELY(client->type.device_type))
        device_type_detach(&client->type);
    client->accesses += task->order.kind < ACCESS_KINDS;
    if (task->image || task->piece) {
        free(task->image);
        free(task->piece);
    }
    if (task->is_short)
        free_list_give(&short_tasks, task);
    else
        free(task);
    client->server->busy_clients -= list_is_empty(&client->tasks);
}

static void end_task(struct coll *chain)
{
    struct client *client = (struct client *)chain;
    drop_task(client, task_of(client));
    if (!list_is_empty(&client->tasks))
        chain->next = begin_task;
}

static struct client *client_new(struct server *server, int rank)
{
    static const struct request_type type = {.advance = coll_advance, .awaits = "data from"};
    struct comm *comm = server->win->comm;
    struct client *client = memory_allocate(sizeof *client);
    *client = (struct client){.server = server, .rank = rank, .chain.first = begin_task};
    message_init_owner(&client->chain.request, comm, &type);
    client->chain.request.site = comm->site;
    list_init(&client->tasks);
    client->lock_request.owner = &client->chain.request;
    client->lock_request.unlock = (struct dependency){
        .noun = "an unlock by", .comm = comm, .key = {comm->context, rank}, .site = comm->site};
    return client;
}

static void take_order(struct server *server, int rank, int64_t bytes)
{
    struct target *origin = &server->win->targets[rank];
    if (!origin->client)
        origin->client = client_new(server, rank);
    struct client *client = origin->client;
    bool is_short = bytes <= SHORT_ORDER_BYTES;
    struct task *task =
        is_short ? free_list_take(&short_tasks) : memory_allocate(sizeof *task + bytes);
    task->is_short = is_short;
    task->image = task->piece = NULL;
    memcpy((char *)task + offsetof(struct task, order), server->arrival, bytes);
    server->busy_clients += list_is_empty(&client->tasks);
    list_append(&client->tasks, &task->link);
    if (!client->chain.request.pending)
        coll_start(&client->chain.request);
}

static void take_arrival(struct coll *chain)
{
    struct server *server = (struct server *)chain;
    if (server->is_stopping)
        return;
    if (chain->request.bytes)
        take_order(server, chain->request.source, chain->request.bytes);
    message_receive(&chain->request, MATCH_ANY, TAG_ORDER,
                    span_of_bytes(server->arrival, sizeof server->arrival));
    chain->next = take_arrival;
}

static bool is_reached_by_others(const struct win *win)
{
    return win->comm->size > 1;
}

void server_start(struct win *win)
{
    static const struct request_type type = {.advance = coll_advance, .is_standing = true};
    struct server *server = win->server = memory_array(1, sizeof *server);
    server->win = win;
    server->chain.first = take_arrival;
    list_init(&server->lock.waiting);
    message_init_owner(&server->chain.request, win->comm, &type);
    coll_start(&server->chain.request);
    server_count++;
    if (window_own_part(win)->size)
        window_note_memory(window_own_part(win)->base);
    if (is_reached_by_others(win))
        progress_thread_add_work();
}

static bool is_at_fence(void *argument)
{
    const struct dependency *fence = argument;
    const struct win *win = (struct win *)fence->comm->owner;
    const struct client *client = win->targets[fence->key.source].client;
    return (client && client->is_at_fence) || window_is_broken(win);
}

void server_await_fence(struct win *win)
{
    struct comm *comm = win->comm;
    for (int rank = 0; rank < comm->size; rank++) {
        if (rank == comm->rank)
            continue;
        struct dependency fence = {.noun = "MPI_Win_fence by",
                                   .comm = comm,
                                   .key = {comm->context, rank},
                                   .site = this_call.site};
        dependency_add(&fence);
        wait_until(is_at_fence, &fence);
        dependency_remove(&fence);
    }
}

void server_pass_fence(struct win *win)
{
    for (int rank = 0; rank < win->comm->size; rank++) {
        struct client *client = win->targets[rank].client;
        assert(rank == win->comm->rank || window_is_broken(win) || client->is_at_fence);
        if (client && client->is_at_fence) {
            client->is_at_fence = false;
            request_finish_part(&client->chain.request);
        }
    }
    requests_advance();
    if (lock_is_shared)
        wait_notify();
}

uint64_t server_accesses_done(const struct win *win, int origin)
{
    return win->targets[origin].client ? win->targets[origin].client->accesses : 0;
}

static bool is_idle_or_broken(void *argument)
{
    const struct server *server = argument;
    return !server->chain.request.pending &&
           (!server->busy_clients || window_is_broken(server->win));
}

/* The engine takes no step on a broken window, so a chain ends once its messages have. */
static void drop_tasks(struct client *client)
{
    lock_queue_dissolve(&client->server->lock, &client->lock_request);
    wait_for_request(&client->chain.request);
    LIST_FOR_EACH(link, &client->tasks)
        drop_task(client, CONTAINER_OF(link, struct task, link));
}

void server_stop(struct win *win)
{
    struct server *server = win->server;
    server->is_stopping = true;
    if (server->chain.request.receive)
        receive_cancel(server->chain.request.receive);
    wait_until(is_idle_or_broken, server);
    if (window_is_broken(win)) {
        server_pass_fence(win);
        for (int rank = 0; rank < win->comm->size; rank++)
            if (win->targets[rank].client)
                drop_tasks(win->targets[rank].client);
    }
    for (int rank = 0; rank < win->comm->size; rank++)
        free(win->targets[rank].client);
    free(server);
    server_count--;
    if (is_reached_by_others(win))
        progress_thread_remove_work();
}
