/* Strangers: the processes of other jobs. This process numbers them as it learns of them, going on
 * from the last rank of its own job. */
#ifndef TRANSPORT_STRANGER_H
#define TRANSPORT_STRANGER_H

#include "bootstrap/bootstrap.h"
#include "transport/packet.h"
#include "transport/socket.h"

/* Who a process is, and all that it takes to send to it. */
struct card {
    uint64_t job;
    int32_t rank, host; /* in that job */
    struct secret secret;
    struct socket_address address;
};

struct other_job {
    uint64_t id;
    int streams, inflows; /* that are open to and from its processes */
    bool has_finished;    /* one of them has left MPI_Finalize, or it has died */
    /* When a stream to it first broke without a farewell, or 0; to whom, and the errno value. */
    int64_t broken_at;
    int broken_peer, cause;
    struct link in_broken;
};

struct stranger {
    struct card card;
    int peer;
    int host; /* goes on from this job's last host. Jobs share no memory, and so no host */
    struct other_job *job;
    struct stream *stream; /* NULL until there is something to send */
};

/* The ranks and hosts that are known, this job's included. */
int strangers_peer_limit(void);
int strangers_host_limit(void);

static inline bool peer_is_stranger(int peer)
{
    return peer >= job.size;
}

struct stranger *stranger_of(int peer);

/* The number of the process, which may be a rank of this job. */
int stranger_learn(const struct card *card);

COLD _Noreturn void stranger_reject(int peer); /* for a frame that makes no sense */

#endif
