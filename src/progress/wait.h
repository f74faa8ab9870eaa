/* Progress, and the one loop in which every call waits. */
#ifndef PROGRESS_WAIT_H
#define PROGRESS_WAIT_H

#include "base/cpu.h"
#include "progress/request.h"

/* Whether a wait is over. It may be called from any thread, with the lock held. */
typedef bool wait_condition(void *argument);

/* The hooks through which the loop does its work. */
extern struct wait_protocol {
    /* One look at everything that may have work. Each returns whether there was any. */
    bool (*make_pass)(void), (*make_timed_pass)(void);
    /* When ranks outnumber cores, for a wait that will look again soon. It may leave some work. */
    bool (*make_patient_pass)(void);
    void (*before_sleep)(void); /* and before the last pass */
    /* When ranks outnumber cores: the nanoseconds to spin before one of the first yields. */
    int64_t (*time_to_spin)(bool is_first);
} wait_protocol;

extern struct wait_watcher {
    /* Just after a pass has found nothing. A lull is a stretch of time without progress. Returns
     * whether anything has changed that could end a wait. */
    bool (*before_sleep)(int64_t idle_since, int64_t lull_length);
    void (*after_failed_test)(void);
} wait_watcher;

extern bool wait_has_news;   /* something has come that is for the watcher, and is no progress */
extern uint64_t wait_sleeps; /* ever */
extern int wait_pipelines;   /* the long collectives that are under way between hosts */

/* Goes up when the program gets work done that takes no message, as on a window in shared memory.
 */
extern unsigned wait_silent_work;

/* A pause spares the core's other hardware thread, but delays a short message by a fifth. So the
 * first microsecond of a wait has none. */
enum { WAIT_EAGER_POLLS = 256 };

static inline void wait_between_polls(int64_t polls)
{
    if (polls > WAIT_EAGER_POLLS)
        cpu_relax();
}

void wait_until(wait_condition *is_over, void *argument);
void wait_for_parts(struct request *request);

static inline void wait_for_request(struct request *request)
{
    if (request->pending)
        wait_for_parts(request);
}

/* Makes progress, without waiting, until the condition holds. Returns whether it does. */
bool wait_test(wait_condition *is_over, void *argument);

/* Yields to the other ranks of an oversubscribed core, without progress. Returns false if the
 * caller should not do that again, but wait as usual. */
bool wait_take_turn(void);

/* Takes little from each queue. */
void wait_make_pass(void);

/* Makes what progress it can without waiting. */
void wait_drain(void);

/* For a rank that is writing a report: makes progress once, or else sleeps for so long at most or
 * until a frame comes. It keeps the lock, and leaves the progress thread relieved. */
void wait_nap(int64_t nanoseconds);

int wait_count_waiters(void); /* threads */

/* For the thread that polls, and has waited so long: whether another may yet end that wait. */
bool wait_has_free_threads(int64_t waited);

/* Tells waiting threads of a change that did not come from progress. */
void wait_notify(void);

#endif
