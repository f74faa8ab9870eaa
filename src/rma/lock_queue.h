/* The lock of a target that serves orders. Waiting origins take turns: one exclusive holder, or all
 * those that will share. */
#ifndef RMA_LOCK_QUEUE_H
#define RMA_LOCK_QUEUE_H

#include "progress/dependency.h"
#include "rma/window.h"

struct lock_queue {
    int holders;
    enum lock_mode mode; /* while there are any */
    struct link waiting;
};

/* One origin's place at the lock. */
struct lock_request {
    struct link link;
    enum lock_mode mode;
    struct request *owner;
    bool is_granted;
    /* Declared while it holds the lock: those who wait for this target really wait for the holder.
     */
    struct dependency unlock;
};

/* Whether a shared request would get the lock ahead of an exclusive one that waits. */
static inline bool lock_queue_would_pass(const struct lock_queue *queue)
{
    return queue->mode == LOCK_SHARED && !list_is_empty(&queue->waiting);
}

/* If the request has to wait, its owner gets a part that ends when the lock is granted. */
void lock_queue_enter(struct lock_queue *queue, struct lock_request *request);
void lock_queue_leave(struct lock_queue *queue, struct lock_request *request);

/* For a broken window: ends all waits without a grant, and one request's hold if it has one. */
void lock_queue_dissolve(struct lock_queue *queue, struct lock_request *request);

#endif
