/* Synchronisation in which the target takes part: fences, and post, start, complete and wait.
 *
 * As a rule an origin sees its own operations through and then tells the target by a message, which
 * in shared memory also orders its stores. Where it can, it saves that round trip by telling the
 * target how far its orders go. */
#include "api.h"
#include "base/error.h"
#include "coll/coll.h"
#include "object/hosts.h"
#include "progress/wait.h"
#include "rma/message.h"
#include "rma/origin.h"
#include "rma/rdma.h"
#include "rma/server.h"
#include "rma/strict/audit.h"

enum { FEW_RANKS = 8, FEW_RANKS_ACROSS_HOSTS = 3 };

static int finish_operations(struct win *win)
{
    return win->server ? origin_flush(win, EVERY_TARGET) : MPI_SUCCESS;
}

/* Only the target of a dynamic window can tell of a fault. */
static int collect_faults(struct win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? finish_operations(win) : MPI_SUCCESS;
}

/* Each rank marks the end of its orders to every other. That takes one hop, where a flush and a
 * barrier take at least three, but the messages grow with the square of the ranks. Only orders can
 * be held back until their target has left the fence, so this rules out RDMA. */
static int fence_by_orders(struct win *win)
{
    int code = collect_faults(win);
    struct request sends;
    message_init_owner(&sends, win->comm, NULL);
    origin_announce_fence(win, &sends);
    server_await_fence(win);
    wait_for_request(&sends);
    origin_flush_locally(win, EVERY_TARGET);
    server_pass_fence(win);
    return code;
}

static ALWAYS_INLINE int fence(int assert, struct win *win)
{
    win->has_fence_operations = false;
    win->is_after_fence = !(assert &MPI_MODE_NOSUCCEED);
    if (win->server && !win->rdma &&
        win->comm->size <= (group_hosts(win->comm->group) ? FEW_RANKS_ACROSS_HOSTS : FEW_RANKS))
        return fence_by_orders(win);
    int code = finish_operations(win);
    TRY(coll_barrier(COLLECTIVE_Win_fence, win->comm));
    return code;
}

int api_win_fence(int assert, struct win *win)
{
    TRY(epoch_check_assertions(assert));
    TRY(epoch_refuse_open(win, ~EPOCH_OF_FENCE));
    int fault = UNLIKELY(win->audit) ? audit_fence(win, assert) : MPI_SUCCESS;
    int code = fence(assert, win);
    return fault ? fault : code;
}

/* The members' ranks in the window, in a block from malloc. */
static int translate(const struct win *win, const struct group *group, int **ranks)
{
    int *found = memory_array(group->size + 1, sizeof *found);
    for (int i = 0; i < group->size; i++) {
        found[i] = group_rank_of(win->comm->group, group_peer(group, i));
        if (found[i] == MPI_UNDEFINED) {
            free(found);
            return error_new(MPI_ERR_GROUP, "rank %d of group is not in the window", i);
        }
    }
    *ranks = found;
    return MPI_SUCCESS;
}

int api_win_post(struct group *group, int assert, struct win *win)
{
    static const struct request_type type = {.awaits = "MPI_Win_complete by"};
    int *origins = NULL;
    TRY(epoch_check_assertions(assert));
    TRY(epoch_refuse_open(win, EPOCH_OF_POST | EPOCH_OF_FENCE));
    TRY(translate(win, group, &origins));
    win->is_exposed = true;
    message_init_owner(&win->exposure, win->comm, &type);
    win->origin_count = group->size;
    win->origins = memory_resize(win->origins, group->size + 1, sizeof *win->origins);
    for (int i = 0; i < group->size; i++) {
        struct posted_origin *origin = &win->origins[i];
        *origin = (struct posted_origin){origins[i], 0};
        if (!(assert &MPI_MODE_NOCHECK))
            message_send(&win->exposure, origins[i], TAG_POST, message_nothing());
        message_receive(&win->exposure, origins[i], TAG_COMPLETE,
                        span_of_bytes(&origin->accesses, sizeof origin->accesses));
    }
    free(origins);
    return win->audit ? audit_post(win, assert) : MPI_SUCCESS;
}

int api_win_start(struct group *group, int assert, struct win *win)
{
    static const struct request_type type = {.awaits = "MPI_Win_post by"};
    TRY(epoch_check_assertions(assert));
    TRY(epoch_refuse_open(win, EPOCH_OF_ACCESS));
    if (win->audit)
        TRY(audit_start_access(win, assert));
    TRY(translate(win, group, &win->started));
    win->started_count = group->size;
    win->is_after_fence = false;
    struct request posts;
    message_init_owner(&posts, win->comm, &type);
    for (int i = 0; i < win->started_count; i++) {
        win->targets[win->started[i]].epoch = EPOCH_STARTED;
        if (!(assert &MPI_MODE_NOCHECK))
            message_receive(&posts, win->started[i], TAG_POST, message_nothing());
    }
    wait_for_request(&posts);
    return MPI_SUCCESS;
}

int api_win_complete(struct win *win)
{
    if (!win->started)
        return error_new(MPI_ERR_RMA_SYNC, "no epoch of MPI_Win_start is open");
    int fault = win->audit ? audit_complete(win) : MPI_SUCCESS;
    int code = collect_faults(win);
    rdma_flush(win, EVERY_TARGET);
    struct request sends;
    message_init_owner(&sends, win->comm, NULL);
    for (int i = 0; i < win->started_count; i++) {
        win->targets[win->started[i]].epoch = EPOCH_NONE;
        origin_announce_completion(win, win->started[i], &sends);
    }
    wait_for_request(&sends);
    origin_flush_locally(win, EVERY_TARGET);
    free(win->started);
    win->started = NULL;
    return fault ? fault : code;
}

static int check_exposed(const struct win *win)
{
    return win->is_exposed ? MPI_SUCCESS
                           : error_new(MPI_ERR_RMA_SYNC, "no epoch of MPI_Win_post is open");
}

static bool exposure_is_over(void *argument)
{
    struct win *win = argument;
    if (win->exposure.pending)
        return false;
    if (window_is_broken(win))
        return true;
    for (; win->origin_count; win->origin_count--) {
        const struct posted_origin *last = &win->origins[win->origin_count - 1];
        if (server_accesses_done(win, last->rank) < last->accesses)
            return false;
    }
    return true;
}

int api_win_wait(struct win *win)
{
    TRY(check_exposed(win));
    wait_for_request(&win->exposure);
    wait_until(exposure_is_over, win);
    win->is_exposed = false;
    return win->audit ? audit_end_exposure(win) : MPI_SUCCESS;
}

int api_win_test(struct win *win, int *flag)
{
    TRY(check_exposed(win));
    *flag = wait_test(exposure_is_over, win);
    win->is_exposed = !*flag;
    return *flag && win->audit ? audit_end_exposure(win) : MPI_SUCCESS;
}
