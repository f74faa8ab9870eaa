/* Makes a collective call in one of its three forms, and waits for it. */
#ifndef TUTTI_FORMS_H
#define TUTTI_FORMS_H

#include "test.h"

enum { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT, FORMS };

/* A persistent call runs twice. */
static inline void form_finish(int form, MPI_Request *request)
{
    for (int turn = 0; form == FORM_PERSISTENT && turn < 2; turn++) {
        MPI_Start(request);
        MPI_Wait(request, MPI_STATUS_IGNORE);
    }
    if (form == FORM_PERSISTENT)
        MPI_Request_free(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static MPI_Request form_request = MPI_REQUEST_NULL;

/* As in IN_FORM(form, Barrier, Ibarrier, comm). */
#define IN_FORM(form, Name, Iname, ...)                                                           \
    ((form) == FORM_BLOCKING      ? MPI_##Name(__VA_ARGS__)                                       \
     : (form) == FORM_NONBLOCKING ? MPI_##Iname(__VA_ARGS__, &form_request)                       \
                                  : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &form_request), \
     form_finish(form, &form_request))

#endif
