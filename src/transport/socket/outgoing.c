/* Writing frames to a socket, and hearing how its other end fares.
 *
 * A frame is taken only while the socket is writable, so the kernel nearly always has all of a
 * finished send, and delivers it while the program computes. */
#include "transport/socket/outgoing.h"
#include "base/memory.h"
#include "transport/jobs.h"
#include "transport/socket/incoming.h"
#include "transport/socket/poller.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>

/* For a farewell on another connection to arrive, or a job's launcher to say why it has died. */
enum { LOSS_GRACE = 300 * MILLISECOND };

struct outgoing {
    struct watched watched; /* whose descriptor is -1 once the peer has gone */
    struct link link;       /* in `connections`, until then */
    struct dynamic_peer *peer;
    bool is_writable, wants_room, has_connected;
    char *unwritten; /* what the kernel has not taken, or NULL */
    int64_t unwritten_bytes;
};

void (*jobs_on_loss)(const struct other_job *other);
void (*jobs_on_death)(int number);

static struct link connections = LIST_INITIALIZER(connections);
static struct link broken_jobs = LIST_INITIALIZER(broken_jobs);

static struct {
    bool has_payload;
    struct record *record; /* with room for any payload and body after it */
} draft;

static void hang_up(struct outgoing *outgoing)
{
    poller_remove(outgoing->watched.descriptor);
    outgoing->watched.descriptor = -1;
    list_remove(&outgoing->link);
    outgoing->peer->job->outgoing--;
    free(outgoing->unwritten);
    outgoing->unwritten = NULL;
    outgoing->unwritten_bytes = 0;
}

static void note_break(const struct dynamic_peer *peer, int cause)
{
    struct other_job *other = peer->job;
    if (job.outlives_ranks && !other->has_finished)
        jobs_on_death(peer->peer);
    if (job.outlives_ranks || other->broken_at)
        return;
    other->broken_at = linux_now();
    other->broken_peer = peer->peer;
    other->cause = cause;
    list_append(&broken_jobs, &other->in_broken);
}

void socket_judge_broken(void)
{
    LIST_FOR_EACH(link, &broken_jobs) {
        struct other_job *other = CONTAINER_OF(link, struct other_job, in_broken);
        if (linux_now() - other->broken_at < LOSS_GRACE)
            return;
        list_detach(link);
        if (!other->has_finished)
            jobs_on_loss(other);
        other->has_finished = true;
    }
}

static void want_room(struct outgoing *outgoing, bool wants_room)
{
    if (outgoing->wants_room != wants_room)
        poller_set(outgoing->watched.descriptor, wants_room ? EPOLLIN | EPOLLOUT : EPOLLIN,
                   &outgoing->watched);
    outgoing->wants_room = wants_room;
}

/* Returns how many of the bytes are dealt with. After a failure, reading will find the end. */
static int64_t write_some(struct outgoing *outgoing, const char *data, int64_t bytes)
{
    ssize_t written = send(outgoing->watched.descriptor, data, bytes, MSG_NOSIGNAL);
    if (written < 0 && errno == EAGAIN)
        return 0;
    if (written < 0 && !job.outlives_ranks) /* where no grace waits for a farewell */
        note_break(outgoing->peer, errno);
    outgoing->has_connected = true;
    return written < 0 ? bytes : written;
}

static void write_all(struct outgoing *outgoing, const char *data, int64_t bytes)
{
    int64_t written = outgoing->unwritten_bytes ? 0 : write_some(outgoing, data, bytes);
    outgoing->is_writable = false;
    if (written == bytes)
        return;
    outgoing->unwritten =
        memory_resize(outgoing->unwritten, outgoing->unwritten_bytes + bytes - written, 1);
    memcpy(outgoing->unwritten + outgoing->unwritten_bytes, data + written, bytes - written);
    outgoing->unwritten_bytes += bytes - written;
    want_room(outgoing, true);
}

static void flush(struct outgoing *outgoing)
{
    if (outgoing->unwritten_bytes) {
        int64_t written = write_some(outgoing, outgoing->unwritten, outgoing->unwritten_bytes);
        memmove(outgoing->unwritten, outgoing->unwritten + written,
                outgoing->unwritten_bytes -= written);
    }
    want_room(outgoing, outgoing->unwritten_bytes);
}

static void hear(struct outgoing *outgoing)
{
    ssize_t got = recv(outgoing->watched.descriptor, &(char){0}, 1, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got > 0) /* the farewell */
        outgoing->peer->job->has_finished = true;
    else
        note_break(outgoing->peer, got ? errno : ECONNRESET);
    hang_up(outgoing);
}

static void serve(struct watched *watched, uint32_t events)
{
    if (events & ~EPOLLOUT)
        hear((struct outgoing *)watched);
    else
        flush((struct outgoing *)watched);
}

void jobs_connect(int number)
{
    struct dynamic_peer *peer = dynamic_peer_of(number);
    if (peer->outgoing)
        return;
    poller_start();
    if (!draft.record)
        draft.record = memory_allocate(record_bytes(RECORD_PAYLOAD_BYTES, FRAME_BODY_BYTES));
    struct outgoing *outgoing = peer->outgoing = memory_array(1, sizeof *outgoing);
    outgoing->peer = peer;
    outgoing->watched = (struct watched){-1, serve};
    if (peer->job->has_finished)
        return;
    outgoing->watched.descriptor = socket_connect(&peer->address.socket);
    if (outgoing->watched.descriptor < 0) {
        note_break(peer, errno);
        return;
    }
    list_append(&connections, &outgoing->link);
    peer->job->outgoing++;
    poller_set(outgoing->watched.descriptor, EPOLLIN, &outgoing->watched);
    struct hello hello;
    memset(&hello, 0, sizeof hello);
    hello.secret = peer->address.secret;
    hello.sender = own_address;
    write_all(outgoing, (const char *)&hello, sizeof hello);
}

void socket_connect_channel(struct channel *channel)
{
    jobs_connect(channel->peer);
    channel->state = dynamic_peer_of(channel->peer)->outgoing;
}

bool socket_has_room(struct channel *channel, enum room room)
{
    (void)room;
    struct outgoing *outgoing = channel->state;
    if (outgoing->watched.descriptor < 0 || outgoing->is_writable)
        return true;
    struct pollfd asked = {.fd = outgoing->watched.descriptor, .events = POLLOUT};
    outgoing->is_writable = !outgoing->unwritten_bytes && poll(&asked, 1, 0) > 0;
    if (!outgoing->is_writable)
        want_room(outgoing, true);
    return outgoing->is_writable;
}

bool socket_allocate(struct channel *channel, struct payload *payload)
{
    (void)channel;
    draft.has_payload = true;
    payload->data = record_payload(draft.record);
    payload->generation = 0;
    return true;
}

void *socket_reserve(struct channel *channel)
{
    return draft.has_payload || socket_has_room(channel, ROOM_FOR_ONE) ? record_draft_body() : NULL;
}

void socket_publish(struct channel *channel, void *body, unsigned kind,
                    const struct payload *payload)
{
    struct outgoing *outgoing = channel->state;
    draft.has_payload = false;
    int64_t bytes = record_write(draft.record, body, kind, payload);
    if (outgoing->watched.descriptor >= 0)
        write_all(outgoing, (char *)draft.record, bytes);
}

bool jobs_are_connecting(void)
{
    LIST_FOR_EACH(link, &connections) {
        if (!CONTAINER_OF(link, struct outgoing, link)->has_connected)
            return true;
    }
    return false;
}

bool jobs_have_unsent(const struct other_job *other)
{
    LIST_FOR_EACH(link, &connections) {
        const struct outgoing *outgoing = CONTAINER_OF(link, struct outgoing, link);
        if ((!other || outgoing->peer->job == other) &&
            (outgoing->unwritten_bytes || socket_has_unsent(outgoing->watched.descriptor)))
            return true;
    }
    return false;
}

void jobs_hang_up(struct other_job *other)
{
    LIST_FOR_EACH(link, &other->peers) {
        struct dynamic_peer *peer = DYNAMIC_PEER_AT(link);
        if (peer->outgoing && peer->outgoing->watched.descriptor >= 0)
            hang_up(peer->outgoing);
        free(peer->outgoing);
        peer->outgoing = NULL;
    }
}

void socket_close_outgoing(void)
{
    LIST_FOR_EACH(link, &connections)
        hang_up(CONTAINER_OF(link, struct outgoing, link));
}
