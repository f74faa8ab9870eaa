/* Requests: operations under way, each made of any number of sends and receives.
 *
 * A blocking call keeps its request on the stack, and never gives it a handle. */
#ifndef PROGRESS_REQUEST_H
#define PROGRESS_REQUEST_H

#include "base/call.h"
#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "check/mode.h"
#include "object/failure.h"

enum send_mode {
    SEND_STANDARD,
    SEND_SYNCHRONOUS,
    SEND_READY,       /* a standard send, but for strict checking */
    SEND_MORE_FOLLOWS /* a standard send that may wait to travel with the next one */
};

struct request;

#define REQUEST_ACTIVE_COLLECTIVE "an active collective, which must be completed before it is freed"

/* What a kind of request does beyond counting its parts. Any member may be NULL. */
struct request_type {
    /* Begins a persistent request's work. */
    int (*start)(struct request *);
    /* Runs from progress whenever `pending` has reached 0, and may add more parts. */
    void (*advance)(struct request *);
    /* Frees what the request owns, but not the request. */
    void (*release)(struct request *);
    /* For reports, in place of "a receive from". */
    const char *awaits;
    /* Its receive only stands ready for peers, so no wait depends on it. */
    bool is_standing;
    /* No wait or test ends it: its `report` refuses them. */
    bool outlasts_waits;
    /* Names a kind of request that may not be freed while it is active. */
    const char *unfreeable;
    /* Gives the program a complete request's status, which may be NULL, and its error. */
    int (*report)(struct request *, MPI_Status *status);
    /* Runs when the program is done with it, by completing it or by freeing it. */
    int (*give_up)(struct request *);
    int (*cancel)(struct request *);
};

enum request_event {
    REQUEST_STARTING, /* a persistent request, before its work begins */
    REQUEST_STARTED,  /* and just after */
    REQUEST_TOUCHING, /* before a match or a step, which may write to its buffers; only if strict */
    REQUEST_FILLED,   /* its last part is over; only if it was kept alive */
    REQUEST_RETURNING, /* just before the next, while all buffers are as they were lent */
    REQUEST_COMPLETED, /* before the program learns so; it may be told more than once */
    REQUEST_FREED,     /* by the program */
    REQUEST_DESTROYED
};

/* Follows a request that the program holds, as the copy of a Fortran array section must. */
struct request_watcher {
    void (*notify)(struct request_watcher *, enum request_event);
    struct request_watcher *next;
};

/* Names a message by the frames of traffic that went to its receiver before it. */
struct departure {
    struct endpoint *endpoint; /* NULL if there is none to cancel */
    unsigned first_frame;
};

struct request {
    struct object object;
    int pending; /* unfinished parts; it is complete at 0 */
    int error;
    bool active; /* the program has started it and not yet seen it complete */
    bool cancelled;
    bool is_exchange;     /* its senders all send before they wait for anyone */
    bool kept_alive;      /* it holds a reference to itself until it is complete */
    bool is_left_running; /* it is work for the progress thread until it is complete */
    bool is_blocking;     /* its call stays in MPI until it is complete */
    bool has_callbacks;   /* its `advance` may call the program, so needs the program's thread */
    bool is_awaited;      /* a call of the program's is waiting for it */
    /* What its receive got. */
    int source, tag;
    int64_t bytes;
    const struct request_type *type; /* or NULL */
    struct comm *comm;               /* or NULL */
    const void *site;                /* of the call that made it */
    /* Its latest send and receive while they are unfinished, for cancelling. */
    struct send *send;
    struct receive *receive;
    struct link ready;
    /* These are not set on the stack. */
    struct request_watcher *watchers;
    struct departure departure; /* of its latest send */
};

static inline void request_reset(struct request *request)
{
    request->pending = 0;
    request->error = MPI_SUCCESS;
    request->active = true;
    request->cancelled = false;
    request->is_exchange = false;
    request->kept_alive = false;
    request->is_left_running = false;
    request->source = MPI_ANY_SOURCE;
    request->tag = MPI_ANY_TAG;
    request->bytes = 0;
    request->send = NULL;
    request->receive = NULL;
}

static inline void request_init_on_stack(struct request *request, struct comm *comm)
{
    request_reset(request);
    request->is_blocking = true;
    request->has_callbacks = false;
    request->type = NULL;
    request->comm = comm;
    request->site = this_call.site;
}

/* Requests that are over, but keep their handles' slots and are as new. They are chained through
 * `ready.next`. */
extern struct spare_requests {
    struct link *first;
    int count;
} spare_requests;

struct request *request_new_spare(void);

static inline struct request *request_take_spare(void)
{
    if (UNLIKELY(!spare_requests.first))
        return request_new_spare();
    struct request *request = CONTAINER_OF(spare_requests.first, struct request, ready);
    spare_requests.first = request->ready.next;
    spare_requests.count--;
    return request;
}

/* An active request with one reference, and a reference of its own to `comm`. With a type it starts
 * a structure of `size` bytes, whose other members are not initialised. */
static ALWAYS_INLINE struct request *request_new(struct comm *comm)
{
    struct request *request = request_take_spare();
    request->comm = comm;
    request->site = this_call.site;
    if (comm)
        object_retain(&comm->object);
    return request;
}

struct request *request_new_of_type(struct comm *comm, const struct request_type *type,
                                    size_t size);

/* Drops the last reference to a complete request that has no type, and with it the handle. */
static inline void request_recycle(struct request *request)
{
    if (UNLIKELY(request->watchers || request->object.references > 1 || !request->comm ||
                 spare_requests.count >= FREE_LIST_LIMIT)) {
        request->active = false;
        object_take_back(&request->object);
        return;
    }
    object_slot(&request->object)->valid_handle = 0;
    request->object.handle = handle_successor(request->object.handle);
    request->object.program_references = 0;
    request->departure.endpoint = NULL;
    request_reset(request);
    request->ready.next = spare_requests.first;
    spare_requests.first = &request->ready;
    spare_requests.count++;
    object_release(&request->comm->object);
}

/* Lets the work of a request go on after the caller has dropped its reference. */
void request_keep_alive(struct request *request);

/* Has the progress thread see a request through, if the program stays away. */
void request_leave_running(struct request *request);

/* The error "request=... is `state`", for the handler of the request's communicator. */
COLD int request_refuse(const struct request *request, const char *state);

void request_settle(struct request *request);

void request_watch(struct request *request, struct request_watcher *watcher);

static inline void request_notify(const struct request *request, enum request_event event)
{
    for (struct request_watcher *watcher = request->watchers, *next; UNLIKELY(watcher);
         watcher = next) {
        next = watcher->next;
        watcher->notify(watcher, event);
    }
}

/* For any request, since one on the stack has no watchers. */
static inline void request_touch(const struct request *request)
{
    if (check_is_strict() && !request->is_blocking)
        request_notify(request, REQUEST_TOUCHING);
}

/* Goes up whenever a request may have become complete, so that a wait for any of many need not look
 * at them all after each pass. */
extern uint64_t request_completions;

static inline void request_finish_part(struct request *request)
{
    if (--request->pending)
        return;
    request_completions++;
    if (UNLIKELY(request->type || request->kept_alive || request->is_left_running))
        request_settle(request);
}

static inline void request_fail(struct request *request, int code)
{
    error_keep_first(&request->error, code);
}

COLD void request_fail_for(struct request *request, peer_id needed);

/* Whether a death or a revocation stops a part of the request, which then fails. */
static inline bool request_meets_failure(struct request *request, peer_id needed)
{
    bool is_stopped = failure_stops(request->comm, needed);
    if (is_stopped)
        request_fail_for(request, needed);
    return is_stopped;
}

static inline bool request_is_persistent(const struct request *request)
{
    return request->type && request->type->start;
}

/* The requests whose `advance` is due. Each counts that as a part. */
extern struct link requests_ready;
void requests_advance(void);

/* The same for the progress thread, which leaves some. Returns whether it advanced any. */
bool requests_advance_without_callbacks(void);

#endif
