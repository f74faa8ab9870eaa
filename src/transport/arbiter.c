/* The ranks of a host settle a claim in their shared memory. The winner on another host than rank
 * 0's then asks a thread of rank 0, over a plain socket: the fabric is of no use in a signal
 * handler, and rank 0 itself may be far from any MPI call. */
#include "transport/arbiter.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "transport/packet.h"
#include "transport/segment.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS_KEY "tutti-arbiter"

enum { FAILURE = 0, PATIENCE = 1 * SECOND };

struct question {
    struct secret secret;
    uint64_t hash;
};

static struct interface arbiter;
static bool must_ask;
static int listener = -1;
static pthread_t thread;

/* A claim orders nothing else: all that counts is that one of its makers comes first. */
static bool claim_here(uint64_t hash)
{
    if (hash == FAILURE)
        return !atomic_exchange(&segment.header->failure_reported, true);
    for (size_t i = 0; i < ARRAY_LENGTH(segment.header->warned_sites); i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&segment.header->warned_sites[i], &found, hash))
            return true;
        if (found == hash)
            break;
    }
    return false;
}

static bool becomes_ready(int socket, short event)
{
    return process_await(socket, event, PATIENCE);
}

/* With no answer, two reports are better than none. But rank 0 may have reported and gone, so the
 * launcher first gets time to stop us. */
static bool ask(uint64_t hash)
{
    struct question question = {packet_secret, hash};
    int connection = interface_connect(&arbiter);
    char is_ours = true;
    bool is_answered = connection >= 0 && becomes_ready(connection, POLLOUT) &&
                       send(connection, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
                       becomes_ready(connection, POLLIN) && recv(connection, &is_ours, 1, 0) == 1;
    if (connection >= 0)
        close(connection);
    if (!is_answered && hash == FAILURE)
        process_pause(PATIENCE);
    return is_ours;
}

bool arbiter_claim_warning(uint64_t hash)
{
    return claim_here(hash) && (!must_ask || ask(hash));
}

bool arbiter_claim_failure(void)
{
    return !segment.header || arbiter_claim_warning(FAILURE);
}

static void *serve(void *unused)
{
    for (struct pollfd door = {.fd = listener, .events = POLLIN}; !(door.revents & POLLHUP);
         poll(&door, 1, -1)) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection < 0 && errno == EMFILE) /* the caller is still there, so do not spin */
            process_pause(PATIENCE / 10);
        if (connection < 0)
            continue;
        struct question question;
        if (becomes_ready(connection, POLLIN) &&
            recv(connection, &question, sizeof question, 0) == sizeof question &&
            secrets_are_equal(&question.secret, &packet_secret))
            send(connection, &(char){claim_here(question.hash)}, 1, MSG_NOSIGNAL);
        close(connection);
    }
    return unused;
}

void arbiter_open(struct interface interface)
{
    char text[INTERFACE_TEXT_BYTES] = "none";
    listener = interface_listen(&interface);
    if (listener >= 0) {
        interface_format(&interface, text);
        thread = linux_start_thread(serve);
    }
    bootstrap_put(ADDRESS_KEY, text);
}

void arbiter_join(void)
{
    if (placement_host_of(job.rank) == 0)
        return;
    char text[INTERFACE_TEXT_BYTES];
    bootstrap_get(0, ADDRESS_KEY, text, sizeof text);
    must_ask = interface_parse(&arbiter, text);
}

void arbiter_close(void)
{
    must_ask = false;
    if (listener < 0)
        return;
    shutdown(listener, SHUT_RDWR);
    linux_join_thread(thread);
    close(listener);
}
