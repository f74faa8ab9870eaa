/* Writing frames to a socket, and hearing how its other end fares.
 *
 * A frame is taken only while the socket is writable, so the kernel nearly always has all of a
 * finished send, and delivers it while the program computes. */
#include "transport/stream.h"
#include "base/memory.h"
#include "transport/switchboard.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>

/* For a farewell on another stream to arrive, or a job's launcher to say why it has died. */
enum { LOSS_GRACE = 300 * MILLISECOND };

struct stream {
    struct line line; /* whose descriptor is -1 once the peer has gone */
    struct link link; /* in `open_streams`, until then */
    struct stranger *peer;
    struct channel *channel; /* or NULL */
    bool is_congested, is_writable, wants_room, has_connected;
    char *unwritten; /* what the kernel has not taken, or NULL */
    int64_t unwritten_bytes;
};

void (*streams_on_loss)(const struct other_job *other);

static struct link open_streams = LIST_INITIALIZER(open_streams);
static struct link broken_jobs = LIST_INITIALIZER(broken_jobs);

static struct {
    struct frame frame;
    bool has_payload;
    struct record *record; /* with room for any payload and body after it */
} draft;

static void hang_up(struct stream *stream)
{
    switchboard_hang_up(&stream->line);
    list_remove(&stream->link);
    stream->peer->job->streams--;
    free(stream->unwritten);
    stream->unwritten = NULL;
    stream->unwritten_bytes = 0;
}

static void note_break(const struct stranger *peer, int cause)
{
    struct other_job *other = peer->job;
    if (other->broken_at)
        return;
    other->broken_at = linux_now();
    other->broken_peer = peer->peer;
    other->cause = cause;
    list_append(&broken_jobs, &other->in_broken);
}

void streams_judge_broken(void)
{
    LIST_FOR_EACH(link, &broken_jobs) {
        struct other_job *other = CONTAINER_OF(link, struct other_job, in_broken);
        if (linux_now() - other->broken_at < LOSS_GRACE)
            return;
        list_remove(link);
        if (!other->has_finished)
            streams_on_loss(other);
        other->has_finished = true;
    }
}

static void want_room(struct stream *stream, bool wants_room)
{
    if (stream->wants_room != wants_room)
        switchboard_connect(&stream->line, wants_room ? EPOLLIN | EPOLLOUT : EPOLLIN);
    stream->wants_room = wants_room;
}

/* Returns how many of the bytes are dealt with. After a failure, reading will find the end. */
static int64_t write_some(struct stream *stream, const char *data, int64_t bytes)
{
    ssize_t written = send(stream->line.descriptor, data, bytes, MSG_NOSIGNAL);
    if (written < 0 && errno == EAGAIN)
        return 0;
    if (written < 0)
        note_break(stream->peer, errno);
    stream->has_connected = true;
    return written < 0 ? bytes : written;
}

static void write_all(struct stream *stream, const char *data, int64_t bytes)
{
    int64_t written = stream->unwritten_bytes ? 0 : write_some(stream, data, bytes);
    stream->is_writable = false;
    if (written == bytes)
        return;
    stream->unwritten =
        memory_resize(stream->unwritten, stream->unwritten_bytes + bytes - written, 1);
    memcpy(stream->unwritten + stream->unwritten_bytes, data + written, bytes - written);
    stream->unwritten_bytes += bytes - written;
    want_room(stream, true);
}

static void flush(struct stream *stream)
{
    if (stream->unwritten_bytes) {
        int64_t written = write_some(stream, stream->unwritten, stream->unwritten_bytes);
        memmove(stream->unwritten, stream->unwritten + written, stream->unwritten_bytes -= written);
    }
    want_room(stream, stream->unwritten_bytes);
}

static void hear(struct stream *stream)
{
    char signal;
    ssize_t got = recv(stream->line.descriptor, &signal, 1, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    stream->is_congested = got > 0 && signal == SIGNAL_CONGESTED;
    if (stream->channel)
        channel_set_distant(stream->channel, stream->is_congested);
    if (got <= 0)
        note_break(stream->peer, got ? errno : ECONNRESET);
    else if (signal == SIGNAL_FAREWELL)
        stream->peer->job->has_finished = true;
    else
        return;
    hang_up(stream);
}

static void serve(struct line *line, uint32_t events)
{
    if (events & ~EPOLLOUT)
        hear((struct stream *)line);
    else
        flush((struct stream *)line);
}

static void start(void)
{
    draft.record = memory_allocate(record_bytes(PACKET_PAYLOAD_BYTES, FRAME_BODY_BYTES));
}

struct stream *stream_to(int peer)
{
    struct stranger *stranger = stranger_of(peer);
    if (stranger->stream)
        return stranger->stream;
    if (!draft.record)
        start();
    struct stream *stream = stranger->stream = memory_array(1, sizeof *stream);
    stream->peer = stranger;
    stream->line = (struct line){-1, serve};
    if (stranger->job->has_finished)
        return stream;
    stream->line.descriptor = socket_connect(&stranger->card.address);
    if (stream->line.descriptor < 0) {
        note_break(stranger, errno);
        return stream;
    }
    list_append(&open_streams, &stream->link);
    stranger->job->streams++;
    switchboard_connect(&stream->line, EPOLLIN);
    struct hello hello;
    memset(&hello, 0, sizeof hello);
    hello.secret = stranger->card.secret;
    hello.sender = own_card;
    write_all(stream, (const char *)&hello, sizeof hello);
    return stream;
}

void stream_attach(struct channel *channel)
{
    struct stream *stream = channel->stream = stream_to(channel->rank);
    stream->channel = channel;
    channel_set_distant(channel, stream->is_congested);
}

bool stream_has_room(struct stream *stream)
{
    if (stream->line.descriptor < 0 || stream->is_writable)
        return true;
    struct pollfd asked = {.fd = stream->line.descriptor, .events = POLLOUT};
    stream->is_writable = !stream->unwritten_bytes && poll(&asked, 1, 0) > 0;
    if (!stream->is_writable)
        want_room(stream, true);
    return stream->is_writable;
}

char *stream_allocate(int64_t bytes)
{
    draft.has_payload = true;
    *draft.record = (struct record){.payload_bytes = bytes};
    return (char *)(draft.record + 1);
}

struct frame *stream_reserve(struct stream *stream)
{
    if (!draft.has_payload && !stream_has_room(stream))
        return NULL;
    memset(draft.frame.body, 0, sizeof draft.frame.body);
    return &draft.frame;
}

void stream_publish(struct stream *stream)
{
    struct record *record = draft.record;
    if (!draft.has_payload)
        *record = (struct record){0};
    draft.has_payload = false;
    record->kind = draft.frame.kind;
    record->body_bytes = FRAME_BODY_BYTES;
    memcpy(record_body(record), draft.frame.body, FRAME_BODY_BYTES);
    if (stream->line.descriptor >= 0)
        write_all(stream, (char *)record, record_bytes(record->payload_bytes, FRAME_BODY_BYTES));
}

bool streams_are_connecting(void)
{
    LIST_FOR_EACH(link, &open_streams) {
        if (!CONTAINER_OF(link, struct stream, link)->has_connected)
            return true;
    }
    return false;
}

bool streams_have_unsent(void)
{
    LIST_FOR_EACH(link, &open_streams) {
        const struct stream *stream = CONTAINER_OF(link, struct stream, link);
        if (stream->unwritten_bytes || socket_has_unsent(stream->line.descriptor))
            return true;
    }
    return false;
}

void streams_close(void)
{
    LIST_FOR_EACH(link, &open_streams)
        hang_up(CONTAINER_OF(link, struct stream, link));
}
