/* Probes, and receiving the messages that matched probes take. */
#include "api.h"
#include "p2p/p2p.h"
#include "p2p/peek.h"
#include "progress/complete.h"
#include "progress/dependency.h"
#include "strict/loan.h"

/* What an MPI_Message names. */
struct message {
    struct object object;
    struct comm *comm;
    struct unexpected_message *unexpected;
};

static struct message no_process;

AT_LOAD static void register_no_process(void)
{
    object_init_predefined(&no_process.object, HANDLE_MESSAGE, HANDLE_BITS(MPI_MESSAGE_NO_PROC));
}

static void destroy(struct object *object)
{
    object_release(&((struct message *)object)->comm->object);
    free(object);
}

static struct message *message_new(struct match_entry *entry, struct comm *comm)
{
    struct message *message = memory_allocate(sizeof *message);
    object_init(&message->object, HANDLE_MESSAGE, destroy);
    object_retain(&comm->object);
    match_remove(&match_messages, entry);
    message->comm = comm;
    message->unexpected = (struct unexpected_message *)entry;
    return message;
}

static peer_id needed_by(const struct dependency *probe)
{
    return probe->key.source == MATCH_ANY ? NEEDS_ANY_RANK
                                          : comm_peer(probe->comm, probe->key.source);
}

static bool is_answered(void *argument)
{
    const struct dependency *probe = argument;
    return match_find_message(&probe->key) || failure_stops(probe->comm, needed_by(probe));
}

/* Leaves `*entry` NULL if there is none. */
static int find_message(const struct match_key *pattern, struct comm *comm, bool waits,
                        struct match_entry **entry)
{
    struct dependency probe = {.noun = "a message from",
                               .comm = comm,
                               .key = *pattern,
                               .site = this_call.site,
                               .is_blocking = waits};
    dependency_add(&probe);
    if (waits)
        wait_until(is_answered, &probe);
    else
        wait_test(is_answered, &probe);
    dependency_remove(&probe);
    *entry = match_find_message(pattern);
    return *entry ? MPI_SUCCESS : failure_check(comm, needed_by(&probe));
}

/* Watches for a message that is next in its queue, and leaves it there, where the receive that
 * follows can read it without a copy. Returns NULL if it must be found the usual way. */
static const struct envelope *probe_in_place(const struct match_key *pattern, int source,
                                             const struct comm *comm)
{
    peek_serve_others();
    if (!peek_suits_source(source) || match_find_message(pattern))
        return NULL;
    const struct endpoint *sender = peek_sender(comm, source);
    struct peeked peeked;
    enum peek_result result;
    for (int polls = 0; !(result = peek_ring(sender, &peeked)) && peek_pause(polls);)
        polls++;
    if (result != PEEK_MESSAGE || !match_keys(pattern, &peeked.envelope->key) ||
        peek_is_claimed(&peeked))
        return NULL;
    peek_calls++;
    if (!sender)
        readers.first = peeked.reader;
    return peeked.envelope;
}

int p2p_probe(int source, int tag, struct comm *comm, int *found, struct message **message,
              MPI_Status *status)
{
    if (found)
        *found = false;
    TRY(failure_check(comm, NEEDS_NO_RANK));
    if (source == MPI_PROC_NULL) {
        if (found)
            *found = true;
        status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
        if (message) {
            object_retain(&no_process.object);
            *message = &no_process;
        }
        return MPI_SUCCESS;
    }
    struct match_key pattern = operation_pattern(source, tag, comm->context);
    if (shuffle_is_on() && source == MPI_ANY_SOURCE)
        wildcard_shuffle(&pattern);
    const struct envelope *queued =
        found || message || shuffle_is_on() ? NULL : probe_in_place(&pattern, source, comm);
    if (queued) {
        status_describe(status, queued);
        return MPI_SUCCESS;
    }
    struct match_entry *entry;
    TRY(find_message(&pattern, comm, !found, &entry));
    if (found)
        *found = entry != NULL;
    if (!entry)
        return MPI_SUCCESS;
    status_describe(status, &entry->envelope);
    if (message)
        *message = message_new(entry, comm);
    return MPI_SUCCESS;
}

static int receive_message(struct span data, MPI_Message *handle, MPI_Status *status,
                           struct request **request)
{
    struct message *message = handle_find(HANDLE_MESSAGE, HANDLE_BITS(*handle));
    int source = message == &no_process ? MPI_PROC_NULL : MPI_ANY_SOURCE;
    TRY(loan_check(source, &data, true));
    struct request *owner = request_new(message->comm);
    if (message == &no_process)
        owner->source = MPI_PROC_NULL;
    else
        receive_take(operation_prepare_receive(owner, &data), message->unexpected);
    object_take_back(&message->object);
    *handle = MPI_MESSAGE_NULL;
    if (request) {
        operation_leave_receive(owner, &data);
        loan_begin(owner, source, &data, true);
    }
    return complete_or_hand_over(owner, status, request);
}

int api_mrecv(void *buf, int64_t count, struct datatype *datatype, MPI_Message *message,
              MPI_Status *status)
{
    return receive_message(span_of(buf, count, datatype), message, status, NULL);
}

int api_imrecv(void *buf, int64_t count, struct datatype *datatype, MPI_Message *message,
               struct request **request)
{
    return receive_message(span_of(buf, count, datatype), message, NULL, request);
}
