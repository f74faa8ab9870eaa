/* Cutting notes into frames, and putting them together again. */
#include "p2p/note.h"
#include "base/integers.h"
#include "base/memory.h"
#include "p2p/wire.h"

struct note_body {
    uint32_t kind, bytes;
    char data[FRAME_BODY_BYTES - 2 * sizeof(uint32_t)];
};

struct link notes_arrived = LIST_INITIALIZER(notes_arrived);
bool notes_are_fresh;

static struct link outgoing = LIST_INITIALIZER(outgoing);

static struct note *note_new(peer_id peer, int kind, size_t bytes)
{
    struct note *note = memory_allocate(sizeof *note + bytes);
    *note = (struct note){.peer = peer, .kind = kind, .bytes = bytes};
    return note;
}

void note_drop(struct note *note)
{
    list_remove(&note->link);
    free(note);
}

static void enqueue(struct link *queue, struct note *note)
{
    LIST_FOR_EACH(link, queue) {
        struct note *older = (struct note *)link;
        if (older->peer == note->peer && older->kind == note->kind && !older->moved &&
            note->kind != NOTE_ABANDON)
            note_drop(older);
    }
    list_append(queue, &note->link);
}

/* Returns whether all of it has gone. */
static bool push(struct note *note)
{
    struct endpoint *endpoint = endpoint_of(note->peer);
    struct channel *channel = &endpoint->channel;
    if (endpoint->leaving_note && endpoint->leaving_note != note)
        return false;
    do {
        struct frame *frame = channel_is_half_free(channel) ? channel_reserve(channel) : NULL;
        if (!frame)
            return false;
        struct note_body *body = (struct note_body *)frame->body;
        int64_t bytes = min64(note->bytes - note->moved, sizeof body->data);
        body->kind = note->kind;
        body->bytes = note->bytes;
        memcpy(body->data, note->data + note->moved, bytes);
        channel_publish(channel, frame, FRAME_NOTE, NO_PAYLOAD);
        note->moved += bytes;
        endpoint->leaving_note = note->moved < note->bytes ? note : NULL;
    } while (endpoint->leaving_note);
    return true;
}

void notes_flush(void)
{
    LIST_FOR_EACH(link, &outgoing) {
        struct note *note = (struct note *)link;
        if (push(note))
            note_drop(note);
        else
            channel_want_credit(&endpoint_of(note->peer)->channel);
    }
}

void note_send(peer_id to, int kind, const void *data, size_t bytes)
{
    struct note *note = note_new(to, kind, bytes);
    memcpy(note->data, data, bytes);
    enqueue(&outgoing, note);
    notes_flush();
}

void note_handle_frame(const struct frame *frame)
{
    const struct note_body *body = (const struct note_body *)frame->body;
    struct note **arriving = &endpoint_of(frame_sender(frame))->arriving_note;
    if (!*arriving)
        *arriving = note_new(frame_sender(frame), (int)body->kind, body->bytes);
    struct note *note = *arriving;
    int64_t bytes = min64(note->bytes - note->moved, sizeof body->data);
    memcpy(note->data + note->moved, body->data, bytes);
    note->moved += bytes;
    if (note->moved < note->bytes)
        return;
    if (endpoint_of(note->peer)->is_remote)
        wire_check_note(note);
    *arriving = NULL;
    note->moved = 0;
    enqueue(&notes_arrived, note);
    notes_are_fresh = true;
}
