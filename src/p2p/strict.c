/* Buffers that requests have on loan, and what is left over at MPI_Finalize. */
#include "p2p/strict.h"
#include "base/error.h"
#include "base/integers.h"
#include "bootstrap/bootstrap.h"
#include "check/overlap.h"
#include "p2p/interview.h"
#include "p2p/receive.h"

enum { COMPARED_RECEIVES = 128, LEFTOVER_SITES = 16 };

struct loan {
    struct link link; /* in `receives`, or else in no list */
    struct request_watcher watcher;
    struct request *request;
    struct span data; /* holds a reference to its type */
    bool is_receive, is_running;
    uint64_t checksum;
};

static struct link receives = LIST_INITIALIZER(receives);

static uint64_t checksum_of(const struct span *data)
{
    uint64_t sum = 0;
    for (int64_t offset = 0; offset < data->bytes;) {
        uint64_t words[512];
        int64_t bytes = min64(data->bytes - offset, sizeof words);
        words[(bytes - 1) / 8] = 0;
        span_read(data, offset, bytes, words);
        for (int64_t i = 0; 8 * i < bytes; i++) {
            sum = (sum ^ words[i]) * 0x9e3779b97f4a7c15U;
            sum ^= sum >> 32;
        }
        offset += bytes;
    }
    return sum;
}

static int loan_error(const struct loan *loan, const char *before, const char *after)
{
    struct text mark = {0}, place = {0};
    place_add_own_site(&mark, loan->request->site);
    place_spell_out(&place, mark.data, mark.length);
    return error_new(MPI_ERR_BUFFER, "%s %s%s", before, place.data, after);
}

static void begin_loan(struct loan *loan)
{
    loan->is_running = true;
    if (loan->is_receive)
        list_append(&receives, &loan->link);
    else
        loan->checksum = checksum_of(&loan->data);
}

static void end_loan(struct loan *loan)
{
    loan->is_running = false;
    /* A program that has freed its request may know by other means that the send is over. */
    bool is_held = loan->request->object.program_references;
    if (loan->is_receive)
        list_remove(&loan->link);
    else if (is_held && checksum_of(&loan->data) != loan->checksum)
        request_fail(loan->request, loan_error(loan, "the buffer of the send from",
                                               " was changed while the send was in flight"));
}

static void follow_loan(struct request_watcher *watcher, enum request_event event)
{
    struct loan *loan = CONTAINER_OF(watcher, struct loan, watcher);
    if (event == REQUEST_STARTING) {
        if (loan->is_receive)
            request_fail(loan->request, strict_judge_receive(&loan->data));
        begin_loan(loan);
    } else if (loan->is_running) {
        end_loan(loan);
    }
    if (event == REQUEST_DESTROYED) {
        object_release(&loan->data.type->object);
        free(loan);
    }
}

void strict_add_loan(struct request *request, const struct span *data, bool is_receive)
{
    struct loan *loan = memory_allocate(sizeof *loan);
    *loan = (struct loan){
        .watcher.notify = follow_loan, .request = request, .data = *data, .is_receive = is_receive};
    object_retain(&data->type->object);
    request_watch(request, &loan->watcher);
    if (request->active)
        begin_loan(loan);
}

int strict_judge_receive(const struct span *data)
{
    struct link *link = receives.previous;
    for (int i = 0; i < COMPARED_RECEIVES && link != &receives; i++, link = link->previous)
        if (overlap_exists(((struct loan *)link)->data, *data))
            return loan_error((struct loan *)link, "the buffer overlaps that of the receive from",
                              ", which is unfinished");
    return MPI_SUCCESS;
}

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

static void add_objects(struct leftovers *leftovers, enum handle_kind kind, size_t site_offset,
                        const char *what)
{
    for (uint32_t i = 0; i < handle_tables[kind].used; i++) {
        const struct object *object = handle_tables[kind].slots[i].object;
        if (!object || !object->program_references)
            continue;
        const void *site = *(const void *const *)((const char *)object + site_offset);
        if (site && is_new_site(leftovers, (uintptr_t)site)) {
            place_add_own_site(leftovers->rows, site);
            text_add(leftovers->rows, "\t%s\n", what);
        }
    }
}

void strict_describe_leftovers(struct text *rows)
{
    struct leftovers leftovers = {.rows = rows};
    LIST_FOR_EACH(link, &match_messages.entries) {
        const struct early_message *message = (struct early_message *)link;
        const struct envelope *envelope = &message->entry.envelope;
        if (!envelope->collective && is_new_site(&leftovers, envelope_site(envelope))) {
            place_add_site(rows, message->peer, envelope_site(envelope));
            text_add(rows, "\ta message from rank %d with tag %d, never received\n", message->peer,
                     envelope->key.tag);
        }
    }
    add_objects(&leftovers, HANDLE_REQUEST, offsetof(struct request, site),
                "a request, never completed or freed");
    add_objects(&leftovers, HANDLE_DATATYPE, offsetof(struct datatype, site),
                "a datatype, never freed");
    add_objects(&leftovers, HANDLE_COMM, offsetof(struct comm, site),
                "a communicator, never freed");
}

void strict_finish(void)
{
    struct text rows = {0};
    if (check_is_strict())
        strict_describe_leftovers(&rows);
    if (!rows.length)
        return;
    interview_claim_report();
    struct report report = {0};
    struct rank_set everyone = {0};
    for (peer_id rank = 0; rank < job.size; rank++)
        if (rank == job.rank || !bootstrap_has_parted())
            rank_set_add(&everyone, rank);
    interview(&report, &everyone, (struct topic){.kind = TOPIC_LEFTOVERS});
    text_add(&report.heading, "these are left over at MPI_Finalize, and were made at these lines");
    text_add(&report.advice, "TUTTI_CHECK is strict, so every message must be received, and every "
                             "request, datatype and communicator completed or freed.");
    report_end_job(&report, MPI_ERR_OTHER);
}
