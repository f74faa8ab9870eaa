/* Choosing the rank that reports, and laying a report out. */
#include "check/report.h"
#include "base/call.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"
#include "check/mode.h"
#include "transport/arbiter.h"
#include "transport/segment.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LINES_PER_PLACE = 4, /* past these, ranks at one place fold although their values differ */
    LINE_LIMIT = 16,
    REMARK_LIMIT = 3,
    RUNS_PER_LINE = 6,
    HEAD_START = 200 * MILLISECOND /* enough to write a report */
};

struct report_row {
    peer_id rank;
    int order;
    char *place; /* NULL in a remark */
    char *detail;
    int line; /* on which it is printed */
};

bool report_claim(void)
{
    if (!arbiter_claim_failure())
        return false;
    return bootstrap_claim_report();
}

void report_await_end(void)
{
    struct timespec left = {.tv_sec = REPORT_SECONDS};
    if (job.has_finished)
        left = (struct timespec){.tv_nsec = HEAD_START};
    TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
    return hash;
}

static bool is_new_to_this_rank(uintptr_t site)
{
    static uintptr_t sites[ARRAY_LENGTH(segment.header->warned_sites)];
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
    return arbiter_claim_warning(hash_text(mark.data));
}

static char *spelt_out(const char *marked, size_t length)
{
    struct text text = {0};
    place_spell_out(&text, marked, length);
    return memory_copy_of_string(text.data);
}

void report_add_rows(struct report *report, peer_id rank, const char *lines)
{
    for (const char *end; *lines; lines = end + (*end == '\n')) {
        end = strchrnul(lines, '\n');
        const char *tab = memchr(lines, '\t', end - lines), *detail = tab ? tab + 1 : lines;
        if (report->row_count == report->row_capacity) {
            report->row_capacity = 2 * report->row_capacity + 4;
            report->rows = memory_resize(report->rows, report->row_capacity, sizeof *report->rows);
        }
        report->rows[report->row_count] =
            (struct report_row){rank, report->row_count, tab ? spelt_out(lines, tab - lines) : NULL,
                                spelt_out(detail, end - detail), -1};
        report->row_count++;
    }
}

bool report_has_rank(const struct report *report, peer_id rank)
{
    for (int i = 0; i < report->row_count; i++)
        if (report->rows[i].rank == rank)
            return true;
    return false;
}

static int compare_rows(const void *a, const void *b)
{
    const struct report_row *left = a, *right = b;
    return left->rank != right->rank ? left->rank - right->rank : left->order - right->order;
}

struct line {
    const char *place, *detail;
    char ranks[128];
};

static const char other_values[] = "likewise, with other values";

/* Returns the row's line, which may be a new one; or LINE_LIMIT if there is no room. */
static int choose_line(struct line *lines, int *count, const struct report_row *row)
{
    int at_place = 0;
    for (int i = 0; i < *count; i++) {
        if (strcmp(lines[i].place, row->place) != 0)
            continue;
        if (strcmp(lines[i].detail, row->detail) == 0 || lines[i].detail == other_values)
            return i;
        at_place++;
    }
    if (*count == LINE_LIMIT)
        return LINE_LIMIT;
    lines[*count] =
        (struct line){row->place, at_place < LINES_PER_PLACE ? row->detail : other_values, ""};
    return (*count)++;
}

/* Such as "ranks 0,2-5". */
static void name_ranks(const struct report *report, int line, char *name, size_t capacity)
{
    struct text runs = {0};
    int count = 0, run_count = 0, first = -1, last = -1;
    for (int i = 0; i <= report->row_count; i++) {
        int rank = i < report->row_count ? report->rows[i].rank : -1;
        if (rank >= 0 && (report->rows[i].line != line || rank == last))
            continue;
        if (count && rank != last + 1 && run_count++ < RUNS_PER_LINE)
            text_add(&runs, first == last ? ",%d" : ",%d-%d", first, last);
        first = count && rank == last + 1 ? first : rank;
        last = rank;
        count += rank >= 0;
    }
    if (run_count > RUNS_PER_LINE)
        text_add(&runs, ",... (%d in all)", count);
    snprintf(name, capacity, "rank%s %.110s", count > 1 ? "s" : "", runs.data + 1);
}

static void add_table(struct text *text, struct report *report)
{
    struct line lines[LINE_LIMIT];
    int count = 0, left_out = 0, ranks_width = 0, place_width = 0;
    for (struct report_row *row = report->rows; row < report->rows + report->row_count; row++)
        if (row->place)
            left_out += (row->line = choose_line(lines, &count, row)) == LINE_LIMIT;
    for (int i = 0; i < count; i++) {
        name_ranks(report, i, lines[i].ranks, sizeof lines[i].ranks);
        ranks_width = (int)max64(ranks_width, (int64_t)strlen(lines[i].ranks));
        place_width = (int)max64(place_width, (int64_t)strlen(lines[i].place));
    }
    for (int i = 0; i < count; i++)
        text_add(text, "  %-*s  %-*s  %s\n", ranks_width, lines[i].ranks, place_width,
                 lines[i].place, lines[i].detail);
    if (left_out)
        text_add(text, "  and %d more\n", left_out);
}

static void print(struct report *report, const char *prefix)
{
    struct text text = {0};
    text_add(&text, "tutti: %s", prefix);
    place_spell_out(&text, report->heading.data, report->heading.length);
    text_add(&text, "\n");
    if (report->row_count)
        qsort(report->rows, report->row_count, sizeof *report->rows, compare_rows);
    add_table(&text, report);
    for (int i = 0, remarks = 0; i < report->row_count; i++) {
        if (!report->rows[i].place && remarks++ < REMARK_LIMIT)
            text_add(&text, "%s\n", report->rows[i].detail);
        free(report->rows[i].place);
        free(report->rows[i].detail);
    }
    free(report->rows);
    if (report->advice.length)
        text_add(&text, "%s\n", report->advice.data);
    report_write(&text);
}

void report_print(struct report *report)
{
    print(report, "");
}

void report_warn(struct report *report)
{
    print(report, "warning: ");
}

void report_end_job(struct report *report, int error_class)
{
    fflush(NULL);
    report_print(report);
    bootstrap_abort(error_class);
}

void report_write(struct text *text)
{
    place_add_advice(text);
    /* One write, so that no other rank's output comes in between. */
    ssize_t written = write(STDERR_FILENO, text->data, text->length);
    (void)written; /* there is nowhere else to say it */
}

void report_add_this_rank(struct text *text)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text_add(text, "rank %d on %s", job.rank, host);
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
        usleep(HEAD_START / MICROSECOND);
}

void report_fatal_error(int code)
{
    fflush(NULL);
    if (!segment.header)
        give_way_to_lower_ranks();
    if (!report_claim()) {
        report_await_end();
        bootstrap_abort(error_class_of(code));
    }
    struct report report = {0};
    describe_error(&report, code);
    report_end_job(&report, error_class_of(code));
}

int report_or_warn(int code)
{
    if (!check_only_warns())
        return code;
    if (report_claim_warning((uintptr_t)this_call.site)) {
        struct report report = {0};
        describe_error(&report, code);
        report_warn(&report);
    }
    return MPI_SUCCESS;
}
