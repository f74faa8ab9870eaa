/* Waiting: spin, then yield, then sleep.
 *
 * Of several waiting threads one polls, and the others soon sleep until it finds their waits over.
 */
#include "progress/wait.h"
#include "base/integers.h"
#include "base/lock.h"
#include "base/settings.h"
#include "check/thread_level.h"
#include "observe/observe.h"
#include "progress/external_load.h"
#include "progress/home_cpu.h"
#include "progress/thread.h"
#include "transport/transport.h"

enum {
    POLLS_PER_CLOCK_READING = 256,
    /* A yield costs a fraction of a microsecond, and waking a sleeper tens of them. Each stage
     * lasts until the next one's cost hardly shows. */
    SPIN_TIME = 20 * MICROSECOND,
    SHARED_SPIN_TIME = 1 * MICROSECOND,
    SHARED_TURNS = 16,
    YIELD_TIME = 3 * MILLISECOND,
    FIRST_SLEEP = 200 * MICROSECOND,
    /* For a rank that sleeps very often. Past the kernel's next tick, a sleep sets no timer. */
    FIRST_FREQUENT_SLEEP = 10 * MILLISECOND,
    LONGEST_SLEEP = 100 * MILLISECOND,
    TEST_PASS_LIMIT = 1024 /* so that a test returns under a flood */
};

/* A stretch of time in which there has been nothing to do. */
struct lull {
    int64_t polls;
    int64_t began, length; /* as of the last look at the clock */
    int64_t next_sleep;
    int64_t next_doze; /* for a rank that does not sleep */
    bool had_slow_yield;
    bool has_dozed; /* in this lull, or an earlier one of the same wait */
};

struct follower {
    struct link link;
    wait_condition *is_over;
    void *argument;
    pthread_cond_t woken;
};

struct wait_protocol wait_protocol;
struct wait_watcher wait_watcher;
bool wait_has_news;
uint64_t wait_sleeps;
unsigned wait_silent_work;
int wait_pipelines;

static const struct call *poller; /* names the thread that polls, or is NULL */
/* Whether two have ever waited at once. Then the poller may be keeping one from its core. */
static bool threads_have_met;
static struct link followers = LIST_INITIALIZER(followers);

static ALWAYS_INLINE bool make_pass(bool may_be_timed, bool is_patient)
{
    progress_thread_note_pass();
    if (may_be_timed && observe_is_timing())
        return wait_protocol.make_timed_pass();
    return is_patient ? wait_protocol.make_patient_pass() : wait_protocol.make_pass();
}

static ALWAYS_INLINE bool progress(void)
{
    return make_pass(true, false);
}

static void wake_satisfied_followers(void)
{
    LIST_FOR_EACH(link, &followers) {
        struct follower *follower = (struct follower *)link;
        if (follower->is_over(follower->argument))
            pthread_cond_signal(&follower->woken);
    }
}

void wait_notify(void)
{
    wake_satisfied_followers();
    if (poller && transport_sleep_is_announced())
        transport_wake();
}

/* Gives up the core, for so long at most or just for one turn, and lets other threads call MPI. */
static ALWAYS_INLINE void stand_aside(int64_t sleep)
{
    /* A turn is short, so a thread that has the lock to itself keeps it. Any other that comes
     * meanwhile gets it after the turn. */
    bool keeps_lock = !sleep && LIKELY(!lock_is_shared && !lock_is_wanted());
    home_cpu_note_absence(true);
    if (!keeps_lock)
        call_pause();
    if (sleep)
        transport_sleep(sleep);
    else
        sched_yield();
    if (!keeps_lock)
        call_continue();
    home_cpu_note_absence(false);
}

static bool may_sleep(bool has_external_load)
{
    if (settings.sleep != SLEEP_AUTO)
        return settings.sleep == SLEEP_ALWAYS;
    return !network_wants_polling || this_host.is_oversubscribed || has_external_load;
}

/* A rank that does not sleep still does all that comes before a sleep, such as seeking deadlocks.
 */
static void doze(struct lull *lull, bool sleeps)
{
    lull->has_dozed = true;
    progress_thread_relieve();
    transport_announce_sleep();
    wait_protocol.before_sleep();
    bool worked = progress();
    if (wait_has_news) /* more may follow, and a wake-up can be missed */
        lull->next_sleep = FIRST_SLEEP;
    worked = worked || wait_watcher.before_sleep(lull->began, lull->length);
    /* Followers sleep with no time limit, so this also makes up for a missing wait_notify. */
    wake_satisfied_followers();
    if (worked) {
        lull->polls = 0;
    } else if (sleeps) {
        wait_sleeps++;
        stand_aside(lull->next_sleep);
        lull->next_sleep = min64(4 * lull->next_sleep, LONGEST_SLEEP);
    }
    transport_end_sleep();
}

static void take_turn(struct lull *lull)
{
    int64_t began = !lull->had_slow_yield && external_load_wants_yield_timed() ? linux_now() : 0;
    stand_aside(0);
    if (began)
        lull->had_slow_yield = external_load_judge_yield(began, linux_now(), wait_sleeps);
}

bool wait_take_turn(void)
{
    if (external_load.present_until)
        return false;
    struct lull lull = {0};
    home_cpu_count_turn();
    take_turn(&lull);
    return !lull.had_slow_yield;
}

static bool spin_for_work(int64_t nanoseconds)
{
    if (!nanoseconds)
        return false;
    for (int64_t end = linux_now() + nanoseconds; linux_now() < end;)
        if (progress())
            return true;
    return false;
}

static NO_INLINE void pass_time(struct lull *lull)
{
    /* Under oversubscription most waits end after a turn or two, and need no clock. */
    if (this_host.is_oversubscribed && lull->polls < 4 && !external_load.present_until) {
        if (spin_for_work(wait_protocol.time_to_spin(lull->polls == 1))) {
            lull->polls = 0;
            return;
        }
        home_cpu_count_turn();
        take_turn(lull);
        return;
    }
    int64_t now = linux_now();
    /* A pipeline has enough in flight to hide a wake-up, and further turns would only take the core
     * from the ranks that feed the links. */
    bool awaits_links = wait_pipelines && this_host.is_oversubscribed;
    if (!lull->began) {
        lull->began = now;
        lull->next_sleep = awaits_links ? FIRST_FREQUENT_SLEEP : FIRST_SLEEP;
    }
    lull->length = now - lull->began;
    if (!this_host.is_oversubscribed &&
        lull->length < (threads_have_met ? SHARED_SPIN_TIME : SPIN_TIME))
        return;
    bool has_external_load = external_load_is_present(now);
    bool is_drowsy = lull->length >= YIELD_TIME || has_external_load || awaits_links;
    if (is_drowsy && may_sleep(has_external_load)) {
        doze(lull, true);
    } else if (is_drowsy && now >= lull->next_doze) {
        lull->next_doze = now + FIRST_SLEEP;
        doze(lull, false);
    } else {
        take_turn(lull);
    }
}

static ALWAYS_INLINE void poll_until(wait_condition *is_over, void *argument, bool may_be_timed)
{
    struct lull lull = {0};
    while (!is_over(argument)) {
        if (UNLIKELY(lock_is_wanted()) && call_yield_lock() && is_over(argument))
            break;
        if (make_pass(may_be_timed, this_host.is_oversubscribed)) {
            lull.polls = 0;
            continue;
        }
        if (lull.polls++ == 0)
            lull.began = lull.length = 0;
        if (this_host.is_oversubscribed || transports_to_poll() || threads_have_met ||
            lull.length >= SPIN_TIME || lull.polls % POLLS_PER_CLOCK_READING == 0)
            pass_time(&lull);
        else
            wait_between_polls(lull.polls);
    }
    if (UNLIKELY(lull.has_dozed))
        progress_thread_resume();
}

/* Waking a follower costs more than many yields, so a thread first takes turns with the one that
 * polls. A turn is long enough for an answer from a thread that is running. */
static void poll_in_turns(wait_condition *is_over, void *argument)
{
    struct lull lull = {0};
    for (int turn = 0; turn < SHARED_TURNS && !lull.had_slow_yield && !external_load.present_until;
         turn++) {
        int64_t end = linux_now() + (this_host.is_oversubscribed ? 0 : SHARED_SPIN_TIME);
        for (bool goes_on = true; goes_on && !is_over(argument);) {
            progress();
            goes_on = !lock_is_wanted() && linux_now() < end;
        }
        if (is_over(argument))
            return;
        take_turn(&lull);
    }
}

/* Sleeps until the wait is over or no other thread polls. */
static void follow(wait_condition *is_over, void *argument)
{
    struct follower self = {
        .is_over = is_over, .argument = argument, .woken = PTHREAD_COND_INITIALIZER};
    if (is_over(argument))
        return;
    wait_notify();
    list_append(&followers, &self.link);
    observe_pass(false);
    while (poller && !is_over(argument))
        call_await(&self.woken);
    if (observe_is_timing() && is_over(argument))
        profile_note_handover();
    list_remove(&self.link);
    pthread_cond_destroy(&self.woken);
}

/* The thread says that it polls even while it is the only one, since another may come meanwhile. */
static ALWAYS_INLINE void lead(wait_condition *is_over, void *argument, bool may_be_timed)
{
    poller = &this_call;
    poll_until(is_over, argument, may_be_timed);
    poller = NULL;
    if (UNLIKELY(!list_is_empty(&followers)))
        pthread_cond_signal(&((struct follower *)followers.next)->woken);
}

void wait_until(wait_condition *is_over, void *argument)
{
    /* A callback or a signal handler may wait within its own thread's wait. */
    bool is_nested = poller == &this_call;
    if (UNLIKELY(poller) && !is_nested) {
        threads_have_met = true;
        poll_in_turns(is_over, argument);
        follow(is_over, argument);
        if (poller)
            return;
    }
    lead(is_over, argument, true);
    if (UNLIKELY(is_nested))
        poller = &this_call;
}

static bool has_no_parts(void *request)
{
    return !((const struct request *)request)->pending;
}

void wait_for_parts(struct request *request)
{
    if (UNLIKELY(poller) || observe_is_timing())
        wait_until(has_no_parts, request);
    else
        lead(has_no_parts, request, false);
}

bool wait_test(wait_condition *is_over, void *argument)
{
    if (is_over(argument))
        return true;
    for (int pass = 0; pass < TEST_PASS_LIMIT; pass++) {
        if (!progress()) {
            wait_watcher.after_failed_test();
            /* The program is probably polling, for a rank that needs this core. */
            if (this_host.is_oversubscribed)
                stand_aside(0);
            break;
        }
        if (is_over(argument))
            return true;
    }
    return false;
}

void wait_make_pass(void)
{
    progress();
}

void wait_drain(void)
{
    for (int pass = 0; pass < TEST_PASS_LIMIT && progress(); pass++)
        continue;
}

void wait_nap(int64_t nanoseconds)
{
    progress_thread_relieve();
    transport_announce_sleep();
    if (!progress() && !wait_has_news)
        transport_sleep(nanoseconds);
    transport_end_sleep();
}

int wait_count_waiters(void)
{
    int count = poller != NULL;
    LIST_FOR_EACH(link, &followers)
        count++;
    return count;
}

/* A thread that waits for the lock, or has been woken and waits for it again, looks parked. Any
 * that the census has found so has counted itself before, so the contenders are read after it. */
bool wait_has_free_threads(int64_t waited)
{
    LIST_FOR_EACH(link, &followers) {
        struct follower *follower = (struct follower *)link;
        if (follower->is_over(follower->argument))
            return true;
    }
    return linux_thread_count() - linux_own_threads != wait_count_waiters() &&
           (thread_level_expects_calls(waited) || lock_is_wanted());
}
