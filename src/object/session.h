/* Sessions. Groups, and through them communicators, remember the one that they derive from. */
#ifndef OBJECT_SESSION_H
#define OBJECT_SESSION_H

#include "base/object.h"

#define PROCESS_SET_WORLD "mpi://WORLD"
#define PROCESS_SET_SELF "mpi://SELF"

struct session {
    struct object object;
    const char *thread_level;
    struct send_buffer *buffer; /* attached for buffered sends, or NULL */
};

#endif
