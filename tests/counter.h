/* The performance variables of MPI_T. A counter starts at 0, and a level shows what is there now.
 */
#ifndef COUNTER_H
#define COUNTER_H

#include "test.h"

struct counter {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
};

static inline struct counter counter_open(const char *name, int class)
{
    struct counter counter;
    int index;
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}));
    CHECK_OK(MPI_T_pvar_get_index(name, class, &index));
    CHECK_OK(MPI_T_pvar_session_create(&counter.session));
    CHECK_OK(MPI_T_pvar_handle_alloc(counter.session, index, NULL, &counter.handle, &(int){0}));
    return counter;
}

static inline struct counter counter_start(const char *name)
{
    struct counter counter = counter_open(name, MPI_T_PVAR_CLASS_COUNTER);
    CHECK_OK(MPI_T_pvar_start(counter.session, counter.handle));
    return counter;
}

static inline struct counter counter_of_unexpected_messages(void)
{
    return counter_open("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
}

static inline long long counter_read(struct counter counter)
{
    unsigned long long value;
    CHECK_OK(MPI_T_pvar_read(counter.session, counter.handle, &value));
    return (long long)value;
}

/* Returns its last reading. */
static inline long long counter_finish(struct counter counter)
{
    long long value = counter_read(counter);
    CHECK_OK(MPI_T_pvar_session_free(&counter.session));
    CHECK_OK(MPI_T_finalize());
    return value;
}

#endif
