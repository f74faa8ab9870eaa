/* The life of a request. */
#include "progress/request.h"
#include "base/error.h"
#include "progress/thread.h"

struct link requests_ready = LIST_INITIALIZER(requests_ready);

uint64_t request_completions;
struct spare_requests spare_requests;

static void destroy(struct object *object)
{
    struct request *request = (struct request *)object;
    if (request->type && request->type->release)
        request->type->release(request);
    if (UNLIKELY(request->active)) /* the program freed it without waiting */
        request_notify(request, REQUEST_COMPLETED);
    request_notify(request, REQUEST_DESTROYED);
    if (request->comm)
        object_release(&request->comm->object);
    free(request);
}

static struct request *init(struct request *request, struct comm *comm)
{
    object_init(&request->object, HANDLE_REQUEST, destroy);
    request_init_on_stack(request, comm);
    request->is_blocking = false;
    request->is_awaited = false;
    request->watchers = NULL;
    request->departure.endpoint = NULL;
    if (comm)
        object_retain(&comm->object);
    return request;
}

struct request *request_new_spare(void)
{
    return init(memory_allocate(sizeof(struct request)), NULL);
}

struct request *request_new_of_type(struct comm *comm, const struct request_type *type, size_t size)
{
    struct request *request = init(memory_allocate(size), comm);
    request->type = type;
    return request;
}

void request_keep_alive(struct request *request)
{
    if (request->pending && !request->kept_alive) {
        request->kept_alive = true;
        object_retain(&request->object);
    }
}

void request_leave_running(struct request *request)
{
    if (request->pending && !request->is_left_running) {
        request->is_left_running = true;
        progress_thread_add_work();
    }
}

int request_refuse(const struct request *request, const char *state)
{
    if (request->comm)
        call_blame(comm_error_target(request->comm));
    return error_new(MPI_ERR_REQUEST, "request=%#x is %s", request->object.handle, state);
}

void request_fail_for(struct request *request, peer_id needed)
{
    if (!request->error)
        request->error = failure_error(request->comm, needed);
}

void request_watch(struct request *request, struct request_watcher *watcher)
{
    watcher->next = request->watchers;
    request->watchers = watcher;
}

static void let_go(struct request *request)
{
    if (request->is_left_running) {
        request->is_left_running = false;
        progress_thread_remove_work();
    }
    if (request->kept_alive) {
        request->kept_alive = false;
        if (check_is_strict() && !request->is_blocking)
            request_notify(request, REQUEST_FILLED);
        object_release(&request->object);
    }
}

void request_settle(struct request *request)
{
    /* Advancing sends messages and calls the program's operations, so it must not happen in the
     * middle of handling a frame. */
    if (request->type && request->type->advance) {
        request->pending = 1;
        list_append(&requests_ready, &request->ready);
    } else {
        let_go(request);
    }
}

static struct request *take_ready(void)
{
    struct request *request = CONTAINER_OF(requests_ready.next, struct request, ready);
    list_remove(&request->ready);
    return request;
}

static ALWAYS_INLINE void advance(struct request *request)
{
    request_touch(request);
    request->type->advance(request);
    if (--request->pending == 0) {
        request_completions++;
        let_go(request);
    }
}

void requests_advance(void)
{
    while (!list_is_empty(&requests_ready))
        advance(take_ready());
}

bool requests_advance_without_callbacks(void)
{
    struct link left = LIST_INITIALIZER(left);
    bool has_advanced = false;
    while (!list_is_empty(&requests_ready) && progress_thread_is_available()) {
        struct request *request = take_ready();
        if (request->has_callbacks) {
            list_append(&left, &request->ready);
        } else {
            advance(request);
            has_advanced = true;
        }
    }
    LIST_FOR_EACH(link, &left)
        list_append(&requests_ready, link);
    return has_advanced;
}
