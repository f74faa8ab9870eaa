/* Completing requests: every form of wait and test. */
#ifndef PROGRESS_COMPLETE_H
#define PROGRESS_COMPLETE_H

#include "base/status.h"
#include "check/envelope.h"
#include "progress/wait.h"

enum completion {
    COMPLETE_WAIT,
    COMPLETE_TEST,
    COMPLETE_PEEK /* as a test, but the requests stay as they are */
};

/* `flag` is NULL in a wait. */
int complete_one(enum completion how, MPI_Request *handle, int *flag, MPI_Status *status);
int complete_all(enum completion how, int count, MPI_Request *handles, int *flag,
                 MPI_Status *statuses);
int complete_any(enum completion how, int count, MPI_Request *handles, int *index, int *flag,
                 MPI_Status *status);
int complete_some(enum completion how, int count, MPI_Request *handles, int *done_count,
                  int *indices, MPI_Status *statuses);
int complete_peek(struct request *request, int *flag, MPI_Status *status);

/* A hook, NULL unless the job outlives its ranks: whether an unfinished request is a receive from
 * any source that such a death holds up. Waits and tests say so, and leave it active. */
extern bool (*complete_is_held_up)(const struct request *request);

/* For MPI_Request_free. */
int complete_free(struct request *request);

/* Passes a new request to the program if there is a `request`; else waits for it and drops it. */
int complete_or_hand_over(struct request *owner, MPI_Status *status, struct request **request);

static inline void status_fill(MPI_Status *status, int source, int tag, int64_t bytes,
                               bool cancelled)
{
    if (!status)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    status_set_private(status, bytes, cancelled);
}

/* For a message that is taken whole, or only reported. */
static inline void status_describe(MPI_Status *status, const struct envelope *envelope)
{
    status_fill(status, envelope->key.source, envelope->key.tag, envelope->bytes, false);
}

static inline int status_copy_field(int *to, int value)
{
    *to = value;
    return MPI_SUCCESS;
}

/* For the request of a blocking call. */
static inline int complete_blocking(struct request *request, MPI_Status *status)
{
    wait_for_request(request);
    status_fill(status, request->source, request->tag, request->bytes, false);
    return request->error;
}

#endif
