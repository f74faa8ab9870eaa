/* Granting a target's lock. */
#include "rma/lock_queue.h"
#include <assert.h>

static bool try_grant(struct lock_queue *queue, struct lock_request *request)
{
    if (queue->holders && (queue->mode == LOCK_EXCLUSIVE || request->mode == LOCK_EXCLUSIVE))
        return false;
    queue->holders++;
    queue->mode = request->mode;
    request->is_granted = true;
    dependency_add(&request->unlock);
    return true;
}

void lock_queue_enter(struct lock_queue *queue, struct lock_request *request)
{
    if (try_grant(queue, request))
        return;
    request->owner->pending++;
    list_append(&queue->waiting, &request->link);
}

void lock_queue_leave(struct lock_queue *queue, struct lock_request *request)
{
    assert(queue->holders > 0 && queue->mode == request->mode);
    request->is_granted = false;
    dependency_remove(&request->unlock);
    if (--queue->holders)
        return;
    LIST_FOR_EACH(link, &queue->waiting) {
        struct lock_request *next = (struct lock_request *)link;
        if (try_grant(queue, next)) {
            list_remove(link);
            request_finish_part(next->owner);
        }
        if (queue->mode == LOCK_EXCLUSIVE)
            return;
    }
}

void lock_queue_dissolve(struct lock_queue *queue, struct lock_request *request)
{
    LIST_FOR_EACH(link, &queue->waiting) {
        list_remove(link);
        request_finish_part(((struct lock_request *)link)->owner);
    }
    if (request->is_granted)
        lock_queue_leave(queue, request);
}
