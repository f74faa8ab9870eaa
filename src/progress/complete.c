/* Starting, completing and freeing the requests that a program holds. */
#include "progress/complete.h"
#include "api.h"
#include "base/error.h"
#include "progress/shuffle.h"

/* The requests of one call. */
struct request_set {
    int count;
    const MPI_Request *handles;
    int position;         /* where the search stopped */
    bool has_none;        /* the last search found no complete request */
    uint64_t completions; /* request_completions at that search */
};

bool (*complete_is_held_up)(const struct request *request);

static struct request *request_of(MPI_Request handle)
{
    return handle_find(HANDLE_REQUEST, HANDLE_BITS(handle));
}

/* NULL for a null or inactive request. */
static struct request *active_request_of(MPI_Request handle)
{
    struct request *request = request_of(handle);
    return request && request->active ? request : NULL;
}

static void fill_empty(MPI_Status *status)
{
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
    if (status)
        status->MPI_ERROR = MPI_SUCCESS;
}

static COLD void take_error(const struct request *request)
{
    error_adopt(request->error);
    if (request->comm)
        call_blame(comm_error_target(request->comm));
}

static ALWAYS_INLINE int outcome(const struct request *request, MPI_Status *status)
{
    status_fill(status, request->source, request->tag, request->bytes, request->cancelled);
    if (UNLIKELY(request->error))
        take_error(request);
    return request->error;
}

static int give_up(struct request *request)
{
    return request->type && request->type->give_up ? request->type->give_up(request) : MPI_SUCCESS;
}

/* For a type of request that reports for itself. The later error wins. */
static COLD int report(enum completion how, struct request *request, MPI_Status *status)
{
    int code = request->type->report(request, status);
    int last = how == COMPLETE_PEEK ? MPI_SUCCESS : give_up(request);
    return last ? last : code;
}

/* Reports a complete request, and unless peeking ends it. */
static ALWAYS_INLINE int retire(enum completion how, struct request *request, MPI_Request *handle,
                                MPI_Status *status)
{
    if (UNLIKELY(request->watchers)) {
        request_notify(request, REQUEST_RETURNING);
        request_notify(request, REQUEST_COMPLETED);
    }
    int code = UNLIKELY(request->type && request->type->report) ? report(how, request, status)
                                                                : outcome(request, status);
    if (how == COMPLETE_PEEK)
        return code;
    if (LIKELY(!request->type)) {
        request_recycle(request);
        *handle = MPI_REQUEST_NULL;
        return code;
    }
    if (request->type->outlasts_waits)
        return code;
    request->active = false;
    if (!request_is_persistent(request)) {
        object_take_back(&request->object);
        *handle = MPI_REQUEST_NULL;
    }
    return code;
}

/* Other threads may call meanwhile, and must not end the request. */
static ALWAYS_INLINE int await(struct request *request)
{
    if (UNLIKELY(request->is_awaited))
        return request_refuse(request, "being completed by another thread");
    if (request->pending) {
        request->is_awaited = true;
        wait_for_parts(request);
        request->is_awaited = false;
    }
    return MPI_SUCCESS;
}

static bool is_held_up(const struct request *request)
{
    return UNLIKELY(failures.count) && request && request->pending && complete_is_held_up(request);
}

static COLD int report_hold_up(const struct request *request)
{
    call_blame(comm_error_target(request->comm));
    return error_new(MPIX_ERR_PROC_FAILED_PENDING,
                     "a rank of %s has died, which a receive from MPI_ANY_SOURCE may be waiting "
                     "for; it goes on after MPIX_Comm_ack_failed",
                     comm_name(request->comm));
}

static bool reach(enum completion how, wait_condition *is_over, struct request_set *set)
{
    if (how != COMPLETE_WAIT)
        return wait_test(is_over, set);
    wait_until(is_over, set);
    return true;
}

static bool all_are_complete(void *argument)
{
    struct request_set *set = argument;
    for (; set->position < set->count; set->position++) {
        const struct request *request = request_of(set->handles[set->position]);
        if (request && request->pending)
            return false;
    }
    return true;
}

/* Leaves the position at the first complete request, or at the end if none is active. */
static bool any_is_complete(void *argument)
{
    struct request_set *set = argument;
    if (set->has_none && set->completions == request_completions)
        return false;
    set->has_none = false;
    set->completions = request_completions;
    bool any_active = false;
    for (set->position = 0; set->position < set->count; set->position++) {
        const struct request *request = active_request_of(set->handles[set->position]);
        if (request && (!request->pending || is_held_up(request)))
            return true;
        any_active |= request != NULL;
    }
    set->has_none = any_active;
    return !any_active;
}

static bool has_met_failure(const struct request *request)
{
    int error_class = request && request->error ? error_class_of(request->error) : MPI_SUCCESS;
    return is_held_up(request) ||
           ((error_class == MPIX_ERR_PROC_FAILED || error_class == MPIX_ERR_REVOKED) &&
            !request->pending);
}

/* A program must hear of a death at once, since the other requests may need it to revoke. */
static bool all_are_complete_or_any_failed(void *argument)
{
    struct request_set *set = argument;
    if (all_are_complete(set))
        return true;
    if (!failures.epoch || (set->has_none && set->completions == request_completions))
        return false;
    set->completions = request_completions;
    set->has_none = true;
    for (int i = 0; i < set->count && set->has_none; i++)
        set->has_none = !has_met_failure(active_request_of(set->handles[i]));
    return !set->has_none;
}

/* Where ranks may die. Returns whether all are complete; if not, any may have met a failure. */
static NO_INLINE bool reach_all_or_failure(enum completion how, int count,
                                           const MPI_Request *handles, bool *has_failed)
{
    struct request_set set = {count, .handles = handles};
    *has_failed = reach(how, all_are_complete_or_any_failed, &set) && set.position < count;
    return set.position == count;
}

int complete_one(enum completion how, MPI_Request *handle, int *flag, MPI_Status *status)
{
    bool is_complete = true, has_failed = false;
    if (UNLIKELY(complete_is_held_up))
        is_complete = reach_all_or_failure(how, 1, handle, &has_failed);
    else if (flag)
        is_complete = wait_test(all_are_complete, &(struct request_set){1, .handles = handle});
    if (flag)
        *flag = is_complete;
    if (!is_complete)
        return has_failed ? report_hold_up(request_of(*handle)) : MPI_SUCCESS;
    struct request *request = active_request_of(*handle);
    if (!request) {
        fill_empty(status);
        return MPI_SUCCESS;
    }
    TRY(await(request));
    return retire(how, request, handle, status);
}

static COLD int choose_complete(int count, const MPI_Request *handles)
{
    int chosen = 0;
    for (int i = 0, candidates = 0; i < count; i++) {
        const struct request *request = active_request_of(handles[i]);
        if (request && !request->pending && !shuffle_below(++candidates))
            chosen = i;
    }
    return chosen;
}

int complete_any(enum completion how, int count, MPI_Request *handles, int *index, int *flag,
                 MPI_Status *status)
{
    struct request_set set = {count, .handles = handles};
    if (shuffle_is_on())
        shuffle_await_rivals();
    bool reached = reach(how, any_is_complete, &set);
    if (flag)
        *flag = reached;
    *index = MPI_UNDEFINED;
    if (!reached)
        return MPI_SUCCESS;
    if (set.position == count) {
        fill_empty(status);
        return MPI_SUCCESS;
    }
    if (UNLIKELY(request_of(handles[set.position])->pending)) {
        *index = set.position;
        if (flag)
            *flag = false;
        return report_hold_up(request_of(handles[*index]));
    }
    *index = shuffle_is_on() ? choose_complete(count, handles) : set.position;
    return retire(how, request_of(handles[*index]), &handles[*index], status);
}

/* The statuses of a call that completes several requests. Each gets its MPI_ERROR field, which
 * programs read even after a success. */
struct results {
    MPI_Status *statuses;
    int count;
    int first_error;
};

static ALWAYS_INLINE void add_result(struct results *results, enum completion how,
                                     struct request *request, MPI_Request *handle)
{
    MPI_Status *status = results->statuses ? &results->statuses[results->count] : NULL;
    int code = MPI_SUCCESS;
    if (request)
        code = retire(how, request, handle, status);
    else
        fill_empty(status);
    if (UNLIKELY(code) && !results->first_error)
        results->first_error = code;
    if (status)
        status->MPI_ERROR = error_for_program(code);
    results->count++;
}

/* For a request that stays active, beside one that has met a failure. */
static COLD void add_unfinished(struct results *results, const struct request *request)
{
    int code = is_held_up(request) ? report_hold_up(request) : MPI_SUCCESS;
    error_keep_first(&results->first_error, code);
    if (results->statuses)
        results->statuses[results->count].MPI_ERROR =
            code ? error_for_program(code) : MPI_ERR_PENDING;
    results->count++;
}

static int results_code(const struct results *results)
{
    if (LIKELY(!results->first_error))
        return MPI_SUCCESS;
    this_call.cause = results->first_error;
    return MPI_ERR_IN_STATUS;
}

/* Each request is retired while the later ones are still on their way. */
static ALWAYS_INLINE int wait_for_each(enum completion how, int count, MPI_Request *handles,
                                       MPI_Status *statuses)
{
    struct results results = {.statuses = statuses};
    for (int i = 0; i < count; i++) {
        struct request *request = active_request_of(handles[i]);
        if (request)
            TRY(await(request));
        add_result(&results, how, request, &handles[i]);
    }
    return results_code(&results);
}

static NO_INLINE int complete_all_amid_failures(enum completion how, int count,
                                                MPI_Request *handles, int *flag,
                                                MPI_Status *statuses)
{
    bool has_failed, is_complete = reach_all_or_failure(how, count, handles, &has_failed);
    if (flag)
        *flag = is_complete;
    struct results results = {.statuses = statuses};
    for (int i = 0; i < count && (is_complete || has_failed); i++) {
        struct request *request = active_request_of(handles[i]);
        if (request && request->pending)
            add_unfinished(&results, request);
        else
            add_result(&results, how, request, &handles[i]);
    }
    return results_code(&results);
}

int complete_all(enum completion how, int count, MPI_Request *handles, int *flag,
                 MPI_Status *statuses)
{
    if (UNLIKELY(complete_is_held_up))
        return complete_all_amid_failures(how, count, handles, flag, statuses);
    if (how == COMPLETE_WAIT && !statuses) /* the commonest case gets a loop of its own */
        return wait_for_each(COMPLETE_WAIT, count, handles, NULL);
    if (flag &&
        !(*flag = wait_test(all_are_complete, &(struct request_set){count, .handles = handles})))
        return MPI_SUCCESS;
    return wait_for_each(how, count, handles, statuses);
}

int complete_some(enum completion how, int count, MPI_Request *handles, int *done_count,
                  int *indices, MPI_Status *statuses)
{
    /* Progress comes first, so that one complete request cannot keep the others waiting. */
    wait_drain();
    struct request_set set = {count, .handles = handles};
    if (!reach(how, any_is_complete, &set)) {
        *done_count = 0;
        return MPI_SUCCESS;
    }
    struct results results = {.statuses = statuses};
    for (int i = set.position; i < count; i++) {
        struct request *request = active_request_of(handles[i]);
        if (request && !request->pending) {
            indices[results.count] = i;
            add_result(&results, how, request, &handles[i]);
        } else if (is_held_up(request)) {
            indices[results.count] = i;
            add_unfinished(&results, request);
        }
    }
    *done_count = results.count ? results.count : MPI_UNDEFINED;
    return results_code(&results);
}

int complete_peek(struct request *request, int *flag, MPI_Status *status)
{
    MPI_Request handle =
        request ? HANDLE_AS(MPI_Request, request->object.handle) : MPI_REQUEST_NULL;
    return complete_one(COMPLETE_PEEK, &handle, flag, status);
}

int complete_or_hand_over(struct request *owner, MPI_Status *status, struct request **request)
{
    if (request) {
        *request = owner;
        return MPI_SUCCESS;
    }
    wait_for_request(owner);
    int code = outcome(owner, status);
    object_release(&owner->object);
    return code;
}

int api_request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                               MPI_Status *array_of_statuses)
{
    return complete_all(COMPLETE_PEEK, count, (MPI_Request *)array_of_requests, flag,
                        array_of_statuses);
}

int api_request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx,
                               int *flag, MPI_Status *status)
{
    return complete_any(COMPLETE_PEEK, count, (MPI_Request *)array_of_requests, indx, flag, status);
}

int api_request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(COMPLETE_PEEK, incount, (MPI_Request *)array_of_requests, outcount,
                         array_of_indices, array_of_statuses);
}

static ALWAYS_INLINE int start(struct request *request)
{
    if (!request_is_persistent(request) || request->active)
        return request_refuse(request,
                              request_is_persistent(request) ? "already active" : "not persistent");
    request_reset(request);
    request_notify(request, REQUEST_STARTING);
    int code = request->type->start(request);
    request->active = !code;
    if (!code)
        request_notify(request, REQUEST_STARTED);
    if (code && request->comm)
        call_blame(comm_error_target(request->comm));
    return code;
}

int api_start(MPI_Request *request)
{
    return start(request_of(*request));
}

int api_startall(int count, MPI_Request array_of_requests[])
{
    for (int i = 0; i < count; i++)
        TRY(api_start(&array_of_requests[i]));
    return MPI_SUCCESS;
}

int complete_free(struct request *request)
{
    if (request->is_awaited)
        return request_refuse(request, "being completed by another thread");
    if (request->active && request->type && request->type->unfreeable)
        return request_refuse(request, request->type->unfreeable);
    request_notify(request, REQUEST_FREED);
    request_keep_alive(request);
    return give_up(request);
}

int api_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status_is_cancelled(status);
    return MPI_SUCCESS;
}

int api_status_set_cancelled(MPI_Status *status, int flag)
{
    status_set_private(status, status_bytes(status), flag);
    return MPI_SUCCESS;
}
