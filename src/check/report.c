/* Choosing the rank that reports, and writing a report. */
#include "check/report.h"
#include "base/call.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "check/mode.h"
#include "host/host.h"
#include "net/election.h"
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { HEAD_START = 200 * MILLISECOND }; /* enough to write a report */

void (*report_remark)(struct text *text, bool may_use_heap);

void report_await_end(void)
{
    process_pause(job.has_finished ? HEAD_START : (int64_t)REPORT_SECONDS * SECOND);
}

static bool is_new_to_this_rank(uintptr_t site)
{
    static uintptr_t sites[ELECTION_WARNING_LIMIT];
    for (size_t i = 0; i < ARRAY_LENGTH(sites) && sites[i] != site; i++) {
        if (!sites[i]) {
            sites[i] = site;
            return true;
        }
    }
    return false;
}

bool report_claim_warning(uintptr_t site)
{
    if (!is_new_to_this_rank(site))
        return false;
    struct text mark = {0};
    place_add_site(&mark, job.rank, site);
    return election_claim_warning(hash_text(HASH_START, mark.data));
}

void report_add_rows(struct report *report, peer_id rank, const char *lines)
{
    table_add_rows(&report->table, (struct table_row){.rank = rank}, lines);
}

static void print(struct report *report, const char *prefix)
{
    struct text text = {0};
    text_add(&text, "tutti: %s", prefix);
    place_spell_out(&text, report->heading.data, report->heading.length);
    text_add(&text, "\n");
    table_finish(&report->table, &text);
    if (report_remark)
        report_remark(&text, true);
    if (report->advice.length)
        text_add(&text, "%s\n", report->advice.data);
    report_write(&text);
}

void report_warn(struct report *report)
{
    print(report, "warning: ");
}

void report_end_job(struct report *report, int error_class)
{
    process_flush_streams();
    print(report, "");
    bootstrap_abort(error_class);
}

void report_write(struct text *text)
{
    place_add_advice(text);
    /* One write, so that no other rank's output comes in between. */
    ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text->data, text->length));
    (void)written; /* there is nowhere else to say it */
}

void report_add_this_rank(struct text *text)
{
    text_add(text, "rank %d on %s", job.rank, interface_host_name());
}

void report_add_comm(struct text *text, const struct comm *comm)
{
    if (comm && comm->owner && comm->owner->kind == HANDLE_COMM)
        comm = (const struct comm *)comm->owner;
    if (!comm) {
        text_add(text, "a communicator that has been freed");
    } else if ((comm->name && *comm->name) || !comm->site) {
        text_add(text, "%s", comm_name(comm));
    } else {
        const char *noun = !comm->owner                      ? "communicator"
                           : comm->owner->kind == HANDLE_WIN ? "window"
                                                             : "file";
        text_add(text, "the %s made at ", noun);
        place_add_own_site(text, comm->site);
    }
}

static void describe_error(struct report *report, int code)
{
    const char *name = error_class_name(error_class_of(code)), *message = error_message_of(code);
    report_add_this_rank(&report->heading);
    text_add(&report->heading, ": %s (%s)\n  at ", message ? message : "unknown error",
             name ? name : "an error of the program's");
    place_add_this_call(&report->heading);
}

/* Before MPI_Init the ranks share nothing, so the lower ones get a head start. */
static void give_way_to_lower_ranks(void)
{
    bootstrap_start();
    for (int rank = job.rank; rank; rank /= 2)
        process_pause(HEAD_START);
}

void report_error(int code)
{
    struct report report = {0};
    describe_error(&report, code);
    process_flush_streams();
    print(&report, "");
}

void report_fatal_error(int code)
{
    process_flush_streams();
    if (!this_host.header)
        give_way_to_lower_ranks();
    if (!election_claim_failure()) {
        report_await_end();
        bootstrap_abort(error_class_of(code));
    }
    report_error(code);
    bootstrap_abort(error_class_of(code));
}

void report_warn_of_error(int code)
{
    if (report_claim_warning((uintptr_t)this_call.site)) {
        struct report report = {0};
        describe_error(&report, code);
        report_warn(&report);
    }
}

int report_or_warn(int code)
{
    if (!check_only_warns())
        return code;
    report_warn_of_error(code);
    return MPI_SUCCESS;
}
