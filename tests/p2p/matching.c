/* Receives, probes and cancellations on rank 0 match as two plain lists would.
 *
 * All ranks follow one random script. Senders take turns, and each turn ends with a marker that
 * rank 0 waits for, so the order of arrival is known. That relies on messages between two ranks
 * arriving in order even on different communicators, as they do in Tutti.
 *
 * ranks: 1 2 4
 * label: property
 */
#include "message.h"

enum { COMMS = 2, TURNS = 150, LONGEST_TURN = 600, CAPACITY = 2 * TURNS * LONGEST_TURN };
enum { OPEN = -1, CANCELLED = -2 };

struct entry {
    int comm, source, tag;
    int partner; /* an index into the other list, OPEN or CANCELLED */
    int data;
    MPI_Request request;
};

struct list {
    struct entry entries[CAPACITY];
    int length, first_open;
};

static struct list messages, receives;
static MPI_Comm comms[COMMS];
static struct test_random script;
static int tags;

static bool matches(const struct entry *receive, const struct entry *message)
{
    return receive->comm == message->comm &&
           (receive->source == MPI_ANY_SOURCE || receive->source == message->source) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == message->tag);
}

static int first_match(struct list *list, const struct entry *other)
{
    while (list->first_open < list->length && list->entries[list->first_open].partner != OPEN)
        list->first_open++;
    for (int i = list->first_open; i < list->length; i++) {
        const struct entry *entry = &list->entries[i];
        if (entry->partner == OPEN &&
            (list == &receives ? matches(entry, other) : matches(other, entry)))
            return i;
    }
    return OPEN;
}

static struct entry *append(struct list *list, struct list *others, struct entry entry)
{
    CHECK(list->length < CAPACITY);
    entry.partner = first_match(others, &entry);
    entry.request = MPI_REQUEST_NULL;
    if (entry.partner != OPEN)
        others->entries[entry.partner].partner = list->length;
    list->entries[list->length] = entry;
    return &list->entries[list->length++];
}

static struct entry random_envelope(bool wildcards)
{
    struct entry entry = {.comm = test_random_below(&script, COMMS)};
    entry.source = test_random_below(&script, size);
    entry.tag = test_random_below(&script, tags);
    if (wildcards && test_random_below(&script, 4) == 0)
        entry.source = MPI_ANY_SOURCE;
    if (wildcards && test_random_below(&script, 4) == 0)
        entry.tag = MPI_ANY_TAG;
    return entry;
}

static void send_message(struct entry envelope)
{
    bool synchronous = test_random_below(&script, 8) == 0;
    envelope.data = messages.length;
    struct entry *message = append(&messages, &receives, envelope);
    if (rank == message->source)
        (synchronous ? MPI_Issend : MPI_Isend)(&message->data, 1, MPI_INT, 0, message->tag,
                                               comms[message->comm], &message->request);
}

static void send_turn(int sender, int count)
{
    if (rank == 0)
        message_send(0, sender, 0);
    if (rank == sender)
        RECEIVE_MESSAGE(0, 0, 0);
    for (int i = 0; i < count; i++) {
        struct entry envelope = random_envelope(false);
        envelope.source = sender;
        send_message(envelope);
    }
    if (rank == sender)
        message_send(0, 0, 1);
    if (rank == 0)
        RECEIVE_MESSAGE(0, sender, 1);
}

static void post_receive(struct entry pattern)
{
    struct entry *receive = append(&receives, &messages, pattern);
    if (rank == 0)
        MPI_Irecv(&receive->data, 1, MPI_INT, receive->source, receive->tag, comms[receive->comm],
                  &receive->request);
}

static void probe(struct entry pattern, bool take)
{
    int expected = first_match(&messages, &pattern), found, data;
    if (take && expected != OPEN)
        messages.entries[expected].partner = CANCELLED;
    if (rank != 0)
        return;
    MPI_Status status;
    MPI_Message handle;
    if (take)
        MPI_Improbe(pattern.source, pattern.tag, comms[pattern.comm], &found, &handle, &status);
    else
        MPI_Iprobe(pattern.source, pattern.tag, comms[pattern.comm], &found, &status);
    CHECK_EQ(found, expected != OPEN);
    if (!found)
        return;
    CHECK_STATUS(status, messages.entries[expected].source, messages.entries[expected].tag,
                 sizeof data);
    if (take) {
        MPI_Mrecv(&data, 1, MPI_INT, &handle, MPI_STATUS_IGNORE);
        CHECK_EQ(data, expected);
    }
}

static void cancel(struct entry *receive)
{
    if (receive->partner != OPEN)
        return;
    receive->partner = CANCELLED;
    if (rank == 0)
        MPI_Cancel(&receive->request);
}

static void receive_turn(int count)
{
    for (int i = 0; i < count; i++) {
        int choice = test_random_below(&script, 10);
        if (choice < 2)
            probe(random_envelope(true), choice);
        else if (choice == 2 && receives.length > 0)
            cancel(&receives.entries[test_random_below(&script, receives.length)]);
        else
            post_receive(random_envelope(true));
    }
}

static void drain_and_check(void)
{
    for (int i = 0; i < receives.length; i++)
        cancel(&receives.entries[i]);
    for (int i = 0; i < messages.length; i++)
        if (messages.entries[i].partner == OPEN)
            post_receive(messages.entries[i]);
    for (int i = 0; rank == 0 && i < receives.length; i++) {
        struct entry *receive = &receives.entries[i];
        MPI_Status status;
        int cancelled;
        MPI_Wait(&receive->request, &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK_EQ(cancelled, receive->partner == CANCELLED);
        if (cancelled)
            continue;
        const struct entry *message = &messages.entries[receive->partner];
        CHECK_EQ(receive->data, receive->partner);
        CHECK_STATUS(status, message->source, message->tag, sizeof(int));
    }
    for (int i = 0; i < messages.length; i++)
        MPI_Wait(&messages.entries[i].request, MPI_STATUS_IGNORE);
    messages.length = messages.first_open = receives.length = receives.first_open = 0;
}

/* `sending` of ten turns send, which decides which of the queues grows deep. */
static void play(int sending)
{
    for (int turn = 0; turn < TURNS; turn++) {
        int count = test_random_log_uniform(&script, LONGEST_TURN);
        if (test_random_below(&script, 10) < sending)
            send_turn(test_random_below(&script, size), count);
        else
            receive_turn(count);
    }
    drain_and_check();
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    script = test_random_stream(size);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (tags = 2; tags <= 2000; tags *= 30)
        for (int sending = 2; sending <= 8; sending += 3)
            play(sending);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    return p2p_finalize();
}
