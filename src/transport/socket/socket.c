/* The transport between jobs: listening, and polling for as long as any other job is known. */
#include "base/error.h"
#include "bootstrap/placement.h"
#include "transport/jobs.h"
#include "transport/record.h"
#include "transport/socket/incoming.h"
#include "transport/socket/outgoing.h"
#include "transport/socket/poller.h"
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>

static struct listener listener = LISTENER_INITIALIZER;
static int watch_count;

static void accept_all(struct watched *door, uint32_t events)
{
    (void)door, (void)events;
    for (int connection; (connection = listener_accept(&listener)) >= 0;)
        socket_add_incoming(connection);
    if (errno == EMFILE || errno == ENFILE)
        error_die("cannot take a connection from another job: %s", strerror(errno));
}

bool jobs_listen(bool serves_network)
{
    static struct watched door = {.serve = accept_all};
    if (!own_address.job) {
        own_address.job = job.id;
        own_address.rank = job.rank;
        own_address.host = placement_host_of(job.rank);
        linux_random(&own_address.secret, sizeof own_address.secret);
    }
    if (!listener_open(&listener, serves_network))
        return false;
    own_address.socket = listener.address;
    poller_set(listener.local, EPOLLIN, &door);
    if (listener.network >= 0)
        poller_set(listener.network, EPOLLIN, &door);
    return true;
}

void jobs_watch(int descriptor)
{
    if (descriptor < 0)
        return;
    poller_set(descriptor, EPOLLIN | EPOLLOUT | EPOLLET, NULL);
    watch_count++;
}

void jobs_unwatch(int descriptor)
{
    if (descriptor < 0)
        return;
    poller_remove(descriptor);
    watch_count--;
}

static bool poll_sockets(void)
{
    bool has_news = poller_poll();
    socket_judge_broken();
    /* Whoever calls from now on waits to be accepted until this process connects to its job. */
    if (!other_job_count && !watch_count && !socket_unproven_count)
        transport_set_polled(&socket_transport, false);
    return has_news;
}

static int prepare_sleep(struct pollfd *watched, int64_t *nanoseconds)
{
    (void)nanoseconds;
    *watched = (struct pollfd){.fd = poller_descriptor, .events = POLLIN};
    return 1;
}

static void finish(void)
{
    if (poller_descriptor < 0)
        return;
    if (listener.local >= 0)
        accept_all(NULL, 0);
    listener_close(&listener);
    socket_close_incoming();
    socket_close_outgoing();
    poller_close();
}

const struct transport socket_transport = {
    .traits = &record_traits,
    .reaches = peer_is_dynamic,
    .connect = socket_connect_channel,
    .has_room = socket_has_room,
    .allocate = socket_allocate,
    .reserve = socket_reserve,
    .publish = socket_publish,
    .finish = finish,
    .poll = poll_sockets,
    .receive = socket_receive,
    .prepare_sleep = prepare_sleep,
    .reject = socket_reject,
};
