/* Cutting control messages into frames, and putting them together again. */
#include "p2p/control.h"
#include "base/integers.h"
#include "base/memory.h"
#include "p2p/endpoint.h"
#include "progress/wait.h"

struct control_body {
    uint32_t kind, bytes;
    char data[FRAME_BODY_BYTES - 2 * sizeof(uint32_t)];
};

struct link control_arrived = LIST_INITIALIZER(control_arrived);
struct link control_faults_arrived = LIST_INITIALIZER(control_faults_arrived);
bool (*control_is_sound)(const struct control *control);

static struct link outgoing = LIST_INITIALIZER(outgoing);

static struct control *control_new(peer_id peer, int kind, size_t bytes)
{
    struct control *control = memory_allocate(sizeof *control + bytes);
    *control = (struct control){.peer = peer, .kind = kind, .bytes = bytes};
    return control;
}

void control_drop(struct control *control)
{
    list_remove(&control->link);
    free(control);
}

static bool is_of_faults(const struct control *control)
{
    return control->kind >= CONTROL_REVOKE;
}

static void enqueue(struct link *queue, struct control *control)
{
    list_append(queue, &control->link);
    if (control->kind == CONTROL_ABANDON || control->kind == CONTROL_ANSWER ||
        is_of_faults(control))
        return;
    struct control *oldest = NULL;
    int count = 0;
    LIST_FOR_EACH(link, queue) {
        struct control *each = (struct control *)link;
        if (each->peer == control->peer && each->kind == control->kind && !each->moved && !count++)
            oldest = each;
    }
    bool is_proofs = control->kind < PROOF_MESSAGES;
    if (count <= (is_proofs ? PROOF_MESSAGES_KEPT : 1))
        return;
    if (is_proofs)
        proof_note_loss(oldest->peer, oldest->kind, oldest->data);
    control_drop(oldest);
}

/* Returns whether all of it has gone. */
static bool push(struct control *control)
{
    struct endpoint *endpoint = endpoint_of(control->peer);
    struct channel *channel = &endpoint->channel;
    if (endpoint->leaving_control && endpoint->leaving_control != control)
        return false;
    do {
        struct control_body *body =
            channel->transport->has_room(channel, ROOM_HALF_FREE) ? channel_reserve(channel) : NULL;
        if (!body)
            return false;
        int64_t bytes = min64(control->bytes - control->moved, sizeof body->data);
        body->kind = control->kind;
        body->bytes = control->bytes;
        memcpy(body->data, control->data + control->moved, bytes);
        channel_publish(channel, body, is_of_faults(control) ? FRAME_FAULT_CONTROL : FRAME_CONTROL);
        control->moved += bytes;
        endpoint->leaving_control = control->moved < control->bytes ? control : NULL;
    } while (endpoint->leaving_control);
    return true;
}

bool control_flush(void)
{
    bool has_faults = false;
    LIST_FOR_EACH(link, &outgoing) {
        struct control *control = (struct control *)link;
        if (push(control)) {
            control_drop(control);
        } else {
            channel_want_room(&endpoint_of(control->peer)->channel);
            has_faults |= is_of_faults(control);
        }
    }
    return has_faults;
}

void control_send(peer_id to, int kind, const void *data, size_t bytes)
{
    if (peer_has_died(to))
        return;
    struct control *control = control_new(to, kind, bytes);
    memcpy(control->data, data, bytes);
    enqueue(&outgoing, control);
    if (control_flush())
        failures.is_due = true;
}

void control_handle_frame(const struct arrival *arrival)
{
    const struct control_body *body = arrival->body;
    struct control **arriving = &endpoint_of(arrival->peer)->arriving_control;
    if (!*arriving)
        *arriving = control_new(arrival->peer, (int)body->kind, body->bytes);
    struct control *control = *arriving;
    int64_t bytes = min64(control->bytes - control->moved, sizeof body->data);
    memcpy(control->data + control->moved, body->data, bytes);
    control->moved += bytes;
    if (control->moved < control->bytes)
        return;
    if (endpoint_of(control->peer)->is_remote && !is_of_faults(control) &&
        !control_is_sound(control))
        transport_reject(control->peer);
    *arriving = NULL;
    control->moved = 0;
    enqueue(is_of_faults(control) ? &control_faults_arrived : &control_arrived, control);
    if (is_of_faults(control))
        failures.is_due = true;
    else
        wait_has_news = true;
}

static void drop_all_of(struct link *queue, peer_id peer)
{
    LIST_FOR_EACH(link, queue) {
        if (((struct control *)link)->peer == peer)
            control_drop((struct control *)link);
    }
}

void control_forget(peer_id peer)
{
    drop_all_of(&outgoing, peer);
    drop_all_of(&control_arrived, peer);
    if (!endpoints[peer])
        return;
    free(endpoints[peer]->arriving_control);
    endpoints[peer]->arriving_control = endpoints[peer]->leaving_control = NULL;
}
