/* What every generated entry point does first and last. */
#ifndef ENTRY_ENTRY_H
#define ENTRY_ENTRY_H

#include "api.h"
#include "base/call.h"
#include "base/memory.h"
#include "base/settings.h"
#include "datatype/twin.h"
#include "entry/argument.h"
#include "observe/observe.h"
#include "world/world.h"

#define ENTRY_FAIL_IF(wrong, error) \
    do {                            \
        if (UNLIKELY(wrong)) {      \
            code = (error);         \
            goto done;              \
        }                           \
    } while (0)

/* The error target of a call that makes an object and is given its handler. */
#define ENTRY_STAND_IN(null, handler) \
    ((handler) ? &(struct object){.handle = HANDLE_BITS(null), .errhandler = (handler)} : NULL)

COLD int entry_out_of_time(void);
COLD int entry_raise(int code, struct object *target);

static inline int entry_begin(const char *function)
{
    this_call.function = function;
    if (call_threads_multiple)
        call_lock();
    observe_call_begins(function);
    return LIKELY(world_is_open()) ? MPI_SUCCESS : entry_out_of_time();
}

static inline void entry_note_buffer(const char *names, int index, const void *buffer)
{
    if (!CHECKING)
        return;
    this_call.buffer_names = names;
    this_call.buffers[index] = buffer;
}

/* Any thread may make these calls at any thread level, so they always lock. */
static inline int entry_begin_anytime(const char *function)
{
    this_call.function = function;
    call_lock();
    return MPI_SUCCESS;
}

/* `target` is the object whose handler hears of an error, or NULL if the call names none. */
static inline int entry_end(int code, struct object *target)
{
    observe_call_ends();
    if (UNLIKELY(code))
        code = entry_raise(code, target);
    if (this_call.holds_lock)
        call_unlock();
    this_call.function = NULL;
    return code;
}

#endif
