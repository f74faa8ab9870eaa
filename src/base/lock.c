/* The favourite announces itself and then reads the state; a rival writes the state and then looks
 * for the announcement. One of them must see the other, which takes a fence on both sides. The
 * rival supplies both with one system call, once. */
#include "base/lock.h"
#include "base/compiler.h"
#include "base/linux.h"
#include <unistd.h>

enum { UNCLAIMED, FAVOURED, SHARED };

atomic_int lock_contenders;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int state; /* written with the mutex */
static atomic_bool favourite_holds;
static _Thread_local bool is_favourite __attribute__((tls_model("initial-exec")));

static void end_favour(void)
{
    lock_contenders++;
    state = SHARED;
    linux_fence_all_threads();
    /* Acquire: pairs with the favourite's drop. */
    while (atomic_load_explicit(&favourite_holds, memory_order_acquire))
        usleep(50);
    lock_contenders--;
}

static NO_INLINE void take_mutex(bool may_favour)
{
    if (pthread_mutex_trylock(&mutex)) {
        lock_contenders++;
        pthread_mutex_lock(&mutex);
        lock_contenders--;
    }
    if (UNLIKELY(state == FAVOURED)) {
        end_favour();
    } else if (UNLIKELY(state == UNCLAIMED) && may_favour) {
        is_favourite = linux_can_fence_all_threads();
        state = is_favourite ? FAVOURED : SHARED;
    }
}

void lock_take(bool may_favour)
{
    if (LIKELY(is_favourite)) {
        atomic_store_explicit(&favourite_holds, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (LIKELY(atomic_load_explicit(&state, memory_order_relaxed) == FAVOURED))
            return;
        atomic_store_explicit(&favourite_holds, false, memory_order_release);
        is_favourite = false;
    }
    take_mutex(may_favour);
}

void lock_drop(void)
{
    if (LIKELY(is_favourite && atomic_load_explicit(&favourite_holds, memory_order_relaxed)))
        atomic_store_explicit(&favourite_holds, false, memory_order_release);
    else
        pthread_mutex_unlock(&mutex);
}

void lock_await(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &mutex);
}
