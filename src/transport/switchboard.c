/* One epoll set for all of a process's connections to other jobs, made at first need. */
#include "transport/switchboard.h"
#include "base/error.h"
#include "bootstrap/placement.h"
#include "transport/doorbell.h"
#include "transport/inflow.h"
#include "transport/reader.h"
#include "transport/stream.h"
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { EVENTS_PER_POLL = 32 };

bool switchboard_is_open;
struct card own_card;

static int lines;
static struct listener listener = LISTENER_INITIALIZER;

static void open_lines(void)
{
    if (switchboard_is_open)
        return;
    lines = epoll_create1(EPOLL_CLOEXEC);
    if (lines < 0)
        error_die("cannot make an epoll set: %s", strerror(errno));
    mailbox_wake(readers.mailbox); /* another thread may be asleep on the futex */
    if (!readers.mailbox->doorbell[0])
        doorbell_open(readers.mailbox);
    doorbell_add(lines);
    switchboard_is_open = true;
}

static void set_events(int descriptor, uint32_t events, struct line *line)
{
    open_lines();
    struct epoll_event event = {events, {.ptr = line}};
    if (epoll_ctl(lines, EPOLL_CTL_MOD, descriptor, &event) &&
        epoll_ctl(lines, EPOLL_CTL_ADD, descriptor, &event))
        error_die("cannot watch a connection to another job: %s", strerror(errno));
}

void switchboard_connect(struct line *line, uint32_t events)
{
    set_events(line->descriptor, events, line);
}

void switchboard_hang_up(struct line *line)
{
    /* Closing would not do, after a fork. */
    epoll_ctl(lines, EPOLL_CTL_DEL, line->descriptor, NULL);
    close(line->descriptor);
    line->descriptor = -1;
}

void switchboard_watch(int descriptor)
{
    if (descriptor >= 0)
        set_events(descriptor, EPOLLIN | EPOLLOUT | EPOLLET, NULL);
}

static void accept_all(struct line *line, uint32_t events)
{
    (void)line, (void)events;
    for (int connection; (connection = listener_accept(&listener)) >= 0;)
        inflow_open(connection);
    if (errno == EMFILE || errno == ENFILE)
        error_die("cannot take a connection from another job: %s", strerror(errno));
}

bool switchboard_listen(bool serves_network)
{
    static struct line doors[2];
    if (!own_card.job) {
        own_card.job = segment.header->job_id;
        own_card.rank = job.rank;
        own_card.host = placement_host_of(job.rank);
        linux_random(&own_card.secret, sizeof own_card.secret);
    }
    if (!listener_open(&listener, serves_network))
        return false;
    own_card.address = listener.address;
    for (int i = 0; i < 2; i++) {
        doors[i] = (struct line){i ? listener.network : listener.local, accept_all};
        if (doors[i].descriptor >= 0)
            switchboard_connect(&doors[i], EPOLLIN);
    }
    return true;
}

bool switchboard_poll(void)
{
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(lines, events, EVENTS_PER_POLL, 0);
    bool has_news = false;
    for (int i = 0; i < count; i++) {
        struct line *line = events[i].data.ptr;
        if (line)
            line->serve(line, events[i].events);
        has_news |= !line;
    }
    streams_judge_broken();
    return has_news;
}

void switchboard_close(void)
{
    if (!switchboard_is_open)
        return;
    if (listener.local >= 0)
        accept_all(NULL, 0);
    listener_close(&listener);
    inflows_close();
    streams_close();
    doorbell_add(-1);
    close(lines);
    switchboard_is_open = false;
}
