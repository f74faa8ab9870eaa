/* The reports of failures between hosts. */
#include "transport/ofi/peer_error.h"
#include "base/linux.h"
#include "base/memory.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "net/election.h"
#include "transport/ofi/address_exchange.h"
#include "transport/ofi/provider.h"
#include <stdio.h>

/* Twice the time after which mpiexec gives a silent host up, by default. */
enum { DEATH_NOTICE_SECONDS = 120 };

struct broken_connection {
    struct link link;
    struct peer_error error;
    int64_t due;
};

static struct link broken = LIST_INITIALIZER(broken); /* one for each peer, oldest first */
static struct peer_error suspicion;

void peer_error_note(int rank, const char *cause)
{
    LIST_FOR_EACH(link, &broken) {
        if (((struct broken_connection *)link)->error.rank == rank)
            return;
    }
    struct broken_connection found = {
        .error = {.rank = rank, .cause = cause},
        .due = job.outlives_ranks ? linux_now() + (int64_t)DEATH_NOTICE_SECONDS * SECOND : 0};
    list_append(&broken, memory_copy_of(&found, sizeof found));
}

bool peer_error_note_unless_whole(int rank, const char *failure, bool is_whole)
{
    if (!failure && is_whole)
        return false;
    peer_error_note(rank, failure ? failure : "a message was cut short");
    return true;
}

void peer_error_suspect(int rank, int seconds)
{
    suspicion = (struct peer_error){.rank = rank, .silent_seconds = seconds};
}

void peer_error_excuse(int rank)
{
    LIST_FOR_EACH(link, &broken) {
        if (rank == ANY_PEER || ((struct broken_connection *)link)->error.rank == rank) {
            list_remove(link);
            free(link);
        }
    }
}

struct peer_error peer_error_take(void)
{
    const struct broken_connection *oldest = (struct broken_connection *)broken.next;
    if (!list_is_empty(&broken) && linux_now() >= oldest->due)
        return oldest->error;
    struct peer_error found = suspicion;
    suspicion.silent_seconds = 0;
    return found;
}

void peer_error_report(struct peer_error error)
{
    if (error.cause) {
        /* A lost peer has most likely died, which the launcher or the peer itself explains better.
         */
        process_flush_streams();
        process_pause((int64_t)ELECTION_GRACE_SECONDS * SECOND);
        election_die("host %s lost the connection to rank %d on host %s (%s, on %s: %s)",
                     interface_host_name(), error.rank, address_exchange_host_of(error.rank),
                     provider_traits.name, provider_traits.domain, error.cause);
    }
    if (election_claim_warning(1 + placement_host_of(error.rank)))
        fprintf(stderr,
                "tutti: warning: rank %d on %s has tried for %d s to connect to rank %d on %s (%s, "
                "on %s), and keeps trying\n",
                job.rank, interface_host_name(), error.silent_seconds, error.rank,
                address_exchange_host_of(error.rank), provider_traits.name, provider_traits.domain);
}

void peer_error_reject(int rank)
{
    election_die(
        "rank %d on host %s sent a malformed message; all hosts must run the same build of Tutti",
        rank, address_exchange_host_of(rank));
}
