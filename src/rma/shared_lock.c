/* A rank that finds a lock taken polls for a while. Then it asks for a message when the lock is
 * free, so that it can sleep, and the deadlock proof sees what wakes it.
 *
 * The atomics here are sequentially consistent: a sleeper writes its bit and then reads the lock,
 * and a holder writes the lock and then reads the bits. */
#include "rma/shared_lock.h"
#include "progress/dependency.h"
#include "progress/wait.h"
#include "rma/message.h"
#include "rma/pace.h"
#include <assert.h>

static bool admits(int state, enum lock_mode mode)
{
    return mode == LOCK_SHARED ? state >= 0 : state == 0;
}

static bool try_take(struct control *control, enum lock_mode mode, int own_rank)
{
    int state = control->lock;
    while (admits(state, mode))
        if (atomic_compare_exchange_weak(&control->lock, &state,
                                         mode == LOCK_SHARED ? state + 1 : -1 - own_rank))
            return true;
    return false;
}

static void sleep_until_free(struct comm *comm, struct control *control, int rank,
                             enum lock_mode mode)
{
    _Atomic uint64_t *word = &control->sleepers[comm->rank / 64];
    uint64_t bit = 1ULL << comm->rank % 64;
    *word |= bit;
    control->has_sleepers = true;
    int state = control->lock;
    /* If a holder has cleared the bit already, its message is on its way and must be received. */
    if (admits(state, mode) && (atomic_fetch_and(word, ~bit) & bit))
        return;
    /* This names the holder in a report. The message may come from an earlier holder too. */
    struct dependency holder = {.noun = "an unlock by",
                                .comm = comm,
                                .key = {comm->context, state < 0 ? -1 - state : MATCH_ANY},
                                .site = this_call.site};
    struct request request;
    message_init_owner(&request, comm, NULL);
    dependency_add(&holder);
    message_receive(&request, MATCH_ANY, TAG_UNLOCKED + rank, message_nothing());
    wait_for_request(&request);
    dependency_remove(&holder);
}

static NO_INLINE void take_contended(struct comm *comm, struct control *control, int rank,
                                     enum lock_mode mode)
{
    control->waiting_writers += mode == LOCK_EXCLUSIVE;
    for (int64_t since = linux_now();;) {
        pace_give_way();
        if (failure_stops(comm, NEEDS_ALL_RANKS))
            break;
        bool is_patient = linux_now() - since < LOCK_PATIENCE;
        if (is_patient && mode == LOCK_SHARED && control->waiting_writers)
            continue;
        if (try_take(control, mode, comm->rank))
            break;
        if (!is_patient) {
            sleep_until_free(comm, control, rank, mode);
            since = linux_now();
        }
    }
    control->waiting_writers -= mode == LOCK_EXCLUSIVE;
}

static NO_INLINE void wake_sleepers(struct comm *comm, struct control *control, int rank)
{
    struct request sends;
    message_init_owner(&sends, comm, NULL);
    control->has_sleepers = false;
    for (int word = 0; word * 64 < comm->size; word++)
        for (uint64_t bits = atomic_exchange(&control->sleepers[word], 0); bits; bits &= bits - 1)
            message_send(&sends, word * 64 + __builtin_ctzll(bits), TAG_UNLOCKED + rank,
                         message_nothing());
    wait_for_request(&sends);
}

static void release(struct comm *comm, struct control *control, int rank, enum lock_mode mode)
{
    assert(mode != LOCK_NONE);
    if (failure_stops(comm, NEEDS_ALL_RANKS)) /* then it may never have been taken */
        return;
    if (mode == LOCK_EXCLUSIVE)
        control->lock = 0;
    else if (--control->lock)
        return;
    if (control->has_sleepers)
        wake_sleepers(comm, control, rank);
}

/* A rank that has just let go does not take the lock straight back from one that waits. */
static void take(struct comm *comm, struct control *control, int rank, enum lock_mode mode)
{
    if (control->waiting_writers || !try_take(control, mode, comm->rank))
        take_contended(comm, control, rank, mode);
}

static bool whole_is_retired(void *win)
{
    return ((const struct win *)win)->whole_state == WHOLE_RETIRED;
}

/* Waits for the last holder. The lock has the number after the ranks', and a rank has one bit to
 * sleep on it, so one thread waits for all. */
static NO_INLINE void retire_whole(struct win *win)
{
    if (win->whole_state == WHOLE_BEING_RETIRED) {
        wait_until(whole_is_retired, win);
        return;
    }
    win->whole_state = WHOLE_BEING_RETIRED;
    win->whole->is_retired = true;
    if (win->whole->lock) {
        take(win->comm, win->whole, win->comm->size, LOCK_EXCLUSIVE);
        release(win->comm, win->whole, win->comm->size, LOCK_EXCLUSIVE);
    }
    win->whole_state = WHOLE_RETIRED;
    wait_notify();
}

void shared_lock_take(struct win *win, int rank, enum lock_mode mode)
{
    if (mode == LOCK_EXCLUSIVE && win->whole && UNLIKELY(!whole_is_retired(win)))
        retire_whole(win);
    take(win->comm, win->targets[rank].control, rank, mode);
}

void shared_lock_release(struct win *win, int rank, enum lock_mode mode)
{
    release(win->comm, win->targets[rank].control, rank, mode);
}

/* Either this sees the retirement, or retire_whole sees this holder. */
bool shared_lock_try_whole(struct win *win)
{
    if (!win->whole || win->whole->is_retired ||
        !try_take(win->whole, LOCK_SHARED, win->comm->rank))
        return false;
    win->holds_whole = true;
    if (win->whole->is_retired)
        shared_lock_release_whole(win);
    return win->holds_whole;
}

void shared_lock_release_whole(struct win *win)
{
    win->holds_whole = false;
    release(win->comm, win->whole, win->comm->size, LOCK_SHARED);
}
