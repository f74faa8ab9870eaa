/* The state of the current call, and the library's lock. */
#include "base/call.h"
#include "base/lock.h"
#include "base/object.h"
#include <sched.h>

_Thread_local struct call this_call;
bool call_threads_multiple;

/* Signal handlers call MPI_Comm_rank and MPI_Abort, and must not wait for the call that they have
 * interrupted. So the count goes up before the lock is taken, and down after it is dropped. */
void call_lock(void)
{
    if (LIKELY(!this_call.holds_lock++))
        lock_take(call_threads_multiple);
}

void call_unlock(void)
{
    if (LIKELY(this_call.holds_lock == 1))
        lock_drop();
    this_call.holds_lock--;
}

bool call_yield_lock(void)
{
    if (!this_call.holds_lock || !lock_is_wanted())
        return false;
    call_unlock();
    sched_yield();
    call_lock();
    return true;
}

struct call call_suspend(void)
{
    struct call saved = this_call;
    if (saved.holds_lock)
        call_unlock();
    this_call = (struct call){0};
    return saved;
}

void call_resume(struct call saved)
{
    if (saved.holds_lock)
        call_lock();
    this_call = saved;
}

void call_blame(struct object *object)
{
    if (this_call.blamed)
        return;
    object_retain(object);
    this_call.blamed = object;
}
