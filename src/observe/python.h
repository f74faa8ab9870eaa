/* The line of Python that has called MPI through mpi4py. */
#ifndef OBSERVE_PYTHON_H
#define OBSERVE_PYTHON_H

#include "check/text.h"
#include <stdbool.h>
#include <string.h>

struct python_place {
    const char *file; /* with no folder. It lasts, and equal names have one address */
    int line;
};

/* Whether this program file is mpi4py's. */
static inline bool python_is_binding(const char *path)
{
    return strstr(path, "/mpi4py/MPI.");
}

/* For a call from mpi4py that has not begun its work. It drops the lock meanwhile. */
bool python_find_caller(struct python_place *place);

/* Adds FILE:LINE, if mpi4py made this call and that can be done safely in the midst of it. */
bool python_add_this_call(struct text *text);

#endif
