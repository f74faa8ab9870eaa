/* Listing the messages and objects that are left, with the lines that made them. */
#include "diagnosis/leftovers.h"
#include "base/hash.h"
#include "bootstrap/bootstrap.h"
#include "diagnosis/query.h"
#include "net/election.h"
#include "p2p/receive.h"
#include <unistd.h>

enum { LEFTOVER_SITES = 16 };

static pid_t checked_process; /* at MPI_Finalize; a forked child is not */

/* A loop may have leaked many objects at one site, which gets one row. */
struct leftovers {
    struct text *rows;
    int count;
    uintptr_t sites[LEFTOVER_SITES];
};

static bool is_new_site(struct leftovers *leftovers, uintptr_t site)
{
    for (int i = 0; i < leftovers->count; i++)
        if (leftovers->sites[i] == site)
            return false;
    if (leftovers->count == LEFTOVER_SITES)
        return false;
    leftovers->sites[leftovers->count++] = site;
    return true;
}

static const struct {
    const char *row;
    bool outlives_mpi; /* the program may free it after MPI_Finalize */
} kinds[HANDLE_KINDS] = {
    [HANDLE_REQUEST] = {"a request, never completed or freed"},
    [HANDLE_DATATYPE] = {"a datatype, never freed"},
    [HANDLE_COMM] = {"a communicator, never freed"},
    [HANDLE_GROUP] = {"a group, never freed"},
    [HANDLE_OP] = {"an operation, never freed"},
    [HANDLE_KEYVAL] = {"a keyval, never freed"},
    [HANDLE_WIN] = {"a window, never freed"},
    [HANDLE_FILE] = {"a file, never closed"},
    [HANDLE_STREAM] = {"a stream, never freed"},
    [HANDLE_MESSAGE] = {"a matched message, never received"},
    [HANDLE_INFO] = {"an info object, never freed", true},
    [HANDLE_ERRHANDLER] = {"an error handler, never freed", true},
};

/* NULL unless the program holds the object, and has made it. */
static const void *site_of(const struct object *object)
{
    if (!object || !object->program_references)
        return NULL;
    switch (object->kind) {
    case HANDLE_REQUEST:
        return ((const struct request *)object)->site;
    case HANDLE_DATATYPE:
        return ((const struct datatype *)object)->site;
    case HANDLE_COMM:
        return ((const struct comm *)object)->site;
    default:
        return object_site(object);
    }
}

static void add_objects(struct leftovers *leftovers, bool outlive_mpi)
{
    for (int kind = HANDLE_KINDS - 1; kind > 0; kind--) {
        for (uint32_t i = 0; i < handle_tables[kind].used; i++) {
            const void *site = site_of(handle_tables[kind].slots[i].object);
            if (site && kinds[kind].row && kinds[kind].outlives_mpi == outlive_mpi &&
                is_new_site(leftovers, (uintptr_t)site)) {
                place_add_own_site(leftovers->rows, site);
                text_add(leftovers->rows, "\t%s\n", kinds[kind].row);
            }
        }
    }
}

static bool describe(struct text *rows, const struct topic *topic)
{
    (void)topic;
    struct leftovers leftovers = {.rows = rows};
    LIST_FOR_EACH(link, &match_messages.entries) {
        const struct unexpected_message *message = (struct unexpected_message *)link;
        const struct envelope *envelope = &message->entry.envelope;
        if (!envelope->collective && is_new_site(&leftovers, envelope_site(envelope))) {
            place_add_site(rows, message->peer, envelope_site(envelope));
            text_add(rows, "\ta message from rank %d with tag %d, never received\n", message->peer,
                     envelope->key.tag);
        }
    }
    add_objects(&leftovers, false);
    if (rows->length)
        add_objects(&leftovers, true);
    return true;
}

static AT_LOAD void register_topic(void)
{
    query_describers[TOPIC_LEFTOVERS] = describe;
}

static void explain(struct report *report, const char *moment)
{
    text_add(&report->heading, "these are left over at %s, and were made at these lines", moment);
    text_add(&report->advice, "TUTTI_CHECK is strict, so every message must be received, and every "
                              "object completed or freed.");
}

/* As a destructor, this comes after the program's own exit handlers. */
static __attribute__((destructor)) void check_at_exit(void)
{
    struct text rows = {0};
    if (checked_process == getpid())
        add_objects(&(struct leftovers){.rows = &rows}, true);
    if (!rows.length || !election_claim_failure())
        return;
    struct report report = {0};
    report_add_rows(&report, job.rank, rows.data);
    explain(&report, "exit");
    report_end_job(&report, MPI_ERR_OTHER);
}

static bool is_forgotten_receive(const struct request *request)
{
    bool is_plain = !request->type || (!request->type->advance && !request->type->report);
    return request->active && is_plain && request->comm && !request->comm->owner &&
           !request->cancelled && (request->receive || request->source >= 0);
}

/* Its buffer may have been read before the data was there. */
static void warn_of_forgotten_receive(void)
{
    const struct handle_table *table = &handle_tables[HANDLE_REQUEST];
    for (uint32_t i = 0; i < table->used; i++) {
        const struct request *request = (const struct request *)table->slots[i].object;
        if (!site_of(table->slots[i].object) || !is_forgotten_receive(request))
            continue;
        if (!election_claim_warning(hash_text(HASH_START, __func__)))
            return;
        struct report report = {0};
        report_add_this_rank(&report.heading);
        text_add(&report.heading,
                 " has reached MPI_Finalize, but never completed the receive from ");
        place_add_own_site(&report.heading, request->site);
        text_add(&report.advice, "Its buffer holds the message only after MPI_Wait, or an MPI_Test "
                                 "that succeeds.");
        report_warn(&report);
        return;
    }
}

void leftovers_check(void)
{
    if (failures.epoch) /* recovery leaves much behind */
        return;
    if (!check_is_strict()) {
        warn_of_forgotten_receive();
        return;
    }
    struct text rows = {0};
    checked_process = getpid();
    describe(&rows, NULL);
    if (!rows.length)
        return;
    query_claim_report();
    struct report report = {0};
    struct rank_set everyone = {0};
    for (peer_id rank = 0; rank < job.size; rank++)
        if (rank == job.rank || !bootstrap_ends_without_barriers())
            rank_set_add(&everyone, rank);
    query_ranks(&report, &everyone, (struct topic){.kind = TOPIC_LEFTOVERS});
    explain(&report, "MPI_Finalize");
    report_end_job(&report, MPI_ERR_OTHER);
}
