/* A connection must begin with a hello that shows this process's secret. Until then nothing that it
 * sends is used, and it has no buffer. */
#include "transport/inflow.h"
#include "base/error.h"
#include "base/memory.h"
#include "transport/reader.h"
#include "transport/switchboard.h"
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>

enum { BUFFER_BYTES = 2 * LARGE_PACKET_BYTES, UNPROVEN_LIMIT = 512 };

struct inflow {
    struct line line;
    struct link link;     /* in `unproven` or `admitted` */
    struct link in_ready; /* while `is_ready` */
    bool is_ready, was_told_congested;
    struct hello hello;
    struct stranger *peer; /* NULL until it is admitted */
    unsigned traffic;      /* frames taken from it; see frame_kind_is_traffic */
    char *buffer;
    int64_t start, end; /* of the unread bytes there; or, before that, of those in `hello` */
};

static struct link unproven = LIST_INITIALIZER(unproven), admitted = LIST_INITIALIZER(admitted);
static struct link ready = LIST_INITIALIZER(ready);
static int unproven_count;

static void tell(const struct inflow *inflow, char signal)
{
    send(inflow->line.descriptor, &signal, 1, MSG_NOSIGNAL);
}

static void drop(struct inflow *inflow)
{
    switchboard_hang_up(&inflow->line);
    list_remove(&inflow->link);
    if (inflow->peer)
        inflow->peer->job->inflows--;
    else
        unproven_count--;
    free(inflow->buffer);
    free(inflow);
}

/* Returns false if that was its end. */
static bool read_into(struct inflow *inflow, void *buffer, int64_t capacity)
{
    ssize_t got =
        recv(inflow->line.descriptor, (char *)buffer + inflow->end, capacity - inflow->end, 0);
    inflow->end += max64(got, 0);
    return got > 0 || (got < 0 && errno == EAGAIN);
}

static bool read_hello(struct inflow *inflow)
{
    if (!read_into(inflow, &inflow->hello, sizeof inflow->hello))
        return false;
    if (inflow->end < (int64_t)sizeof inflow->hello)
        return true;
    if (!secrets_are_equal(&inflow->hello.secret, &own_card.secret) ||
        inflow->hello.sender.job == own_card.job)
        return false;
    inflow->peer = stranger_of(stranger_learn(&inflow->hello.sender));
    inflow->peer->job->inflows++;
    inflow->buffer = memory_allocate(BUFFER_BYTES);
    inflow->end = 0;
    list_remove(&inflow->link);
    list_append(&admitted, &inflow->link);
    unproven_count--;
    return true;
}

static bool read_records(struct inflow *inflow)
{
    memmove(inflow->buffer, inflow->buffer + inflow->start, inflow->end -= inflow->start);
    inflow->start = 0;
    if (!read_into(inflow, inflow->buffer, BUFFER_BYTES))
        return false;
    inflow->is_ready = true;
    list_append(&ready, &inflow->in_ready);
    if (atomic_load_explicit(&readers.mailbox->congested, memory_order_relaxed) &&
        !inflow->was_told_congested) {
        inflow->was_told_congested = true;
        tell(inflow, SIGNAL_CONGESTED);
    }
    return true;
}

/* Its end says nothing of how the sender fares. Our own stream to that job does. */
static void serve(struct line *line, uint32_t events)
{
    (void)events;
    struct inflow *inflow = (struct inflow *)line;
    if (!inflow->is_ready && !(inflow->peer ? read_records(inflow) : read_hello(inflow)))
        drop(inflow);
}

void inflow_open(int connection)
{
    /* Silent callers must not use up our descriptors. The oldest is dropped at its next event. */
    if (unproven_count >= UNPROVEN_LIMIT) {
        struct link *oldest = unproven.next;
        shutdown(CONTAINER_OF(oldest, struct inflow, link)->line.descriptor, SHUT_RDWR);
        list_remove(oldest);
        list_append(&unproven, oldest);
    }
    struct inflow *inflow = memory_array(1, sizeof *inflow);
    inflow->line = (struct line){connection, serve};
    list_append(&unproven, &inflow->link);
    unproven_count++;
    switchboard_connect(&inflow->line, EPOLLIN);
}

/* NULL unless all of one is there. */
static struct record *take_record(struct inflow *inflow)
{
    struct record *record = (struct record *)(inflow->buffer + inflow->start);
    if (inflow->end - inflow->start < (int64_t)sizeof *record)
        return NULL;
    if (record->payload_bytes > PACKET_PAYLOAD_BYTES || record->body_bytes != FRAME_BODY_BYTES)
        stranger_reject(inflow->peer->peer);
    int64_t bytes = record_bytes(record->payload_bytes, record->body_bytes);
    if (inflow->end - inflow->start < bytes)
        return NULL;
    inflow->start += bytes;
    return record;
}

const struct frame *inflows_next_frame(int64_t *payload_bytes)
{
    static struct frame frame;
    LIST_FOR_EACH(link, &ready) {
        struct inflow *inflow = CONTAINER_OF(link, struct inflow, in_ready);
        struct record *record = take_record(inflow);
        list_remove(link);
        inflow->is_ready = record;
        if (!record)
            continue;
        list_append(&ready, link); /* behind the other senders */
        frame.kind = record->kind;
        frame.sender = segment_visitor();
        memcpy(frame.body, record_body(record), sizeof frame.body);
        segment.senders[frame.sender] = (struct sender){(char *)(record + 1), inflow->peer->peer};
        readers.traffic[frame.sender] = inflow->traffic;
        inflow->traffic += frame_kind_is_traffic(frame.kind);
        *payload_bytes = record->payload_bytes;
        return &frame;
    }
    return NULL;
}

void inflows_announce_relief(void)
{
    LIST_FOR_EACH(link, &admitted) {
        struct inflow *inflow = CONTAINER_OF(link, struct inflow, link);
        if (inflow->was_told_congested)
            tell(inflow, SIGNAL_RELIEVED);
        inflow->was_told_congested = false;
    }
}

static void bid_farewell(struct link *list)
{
    LIST_FOR_EACH(link, list) {
        tell(CONTAINER_OF(link, struct inflow, link), SIGNAL_FAREWELL);
        drop(CONTAINER_OF(link, struct inflow, link));
    }
}

void inflows_close(void)
{
    list_init(&ready);
    bid_farewell(&unproven);
    bid_farewell(&admitted);
}
