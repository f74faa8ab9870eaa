/* Granting a target's lock. */
#include "rma/lock_queue.h"

static bool try_grant(struct lock_queue *queue, struct lock_claim *claim)
{
    if (queue->holders && (queue->mode == LOCK_EXCLUSIVE || claim->mode == LOCK_EXCLUSIVE))
        return false;
    queue->holders++;
    queue->mode = claim->mode;
    dependency_add(&claim->unlock);
    return true;
}

void lock_queue_enter(struct lock_queue *queue, struct lock_claim *claim)
{
    if (try_grant(queue, claim))
        return;
    claim->owner->pending++;
    list_append(&queue->waiting, &claim->link);
}

void lock_queue_leave(struct lock_queue *queue, struct lock_claim *claim)
{
    dependency_remove(&claim->unlock);
    if (--queue->holders)
        return;
    LIST_FOR_EACH(link, &queue->waiting) {
        struct lock_claim *next = (struct lock_claim *)link;
        if (try_grant(queue, next)) {
            list_remove(link);
            request_finish_part(next->owner);
        }
        if (queue->mode == LOCK_EXCLUSIVE)
            return;
    }
}
