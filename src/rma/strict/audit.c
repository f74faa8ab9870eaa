/* Each origin logs its accesses. A fence or MPI_Win_complete brings the logs to their targets,
 * which compare those of all origins. In a passive epoch nothing tells how two origins are ordered,
 * so each compares only its own. */
#include "rma/strict/audit.h"
#include "api.h"
#include "base/error.h"
#include "base/status.h"
#include "check/overlap.h"
#include "check/place.h"
#include "coll/coll.h"
#include "gpu/driver.h"
#include "p2p/code_map.h"
#include "p2p/operation.h"
#include "p2p/p2p.h"
#include "rma/message.h"
#include "rma/origin.h"
#include "rma/strict/memory.h"
#include "rma/strict/races.h"
#include "strict/loan.h"
#include "strict/op_table.h"

enum {
    COMPLETION_FOOTPRINTS = 100, /* few enough not to wait for their receive */
    KEPT_PAST_LOCAL_FLUSH = 64,
    SUMMED_BYTES = 1024 * 1024
};

/* What MPI_Win_complete tells a target. */
struct completion {
    int64_t skips_check; /* MPI_Win_start had MPI_MODE_NOCHECK */
    int64_t count;
    struct footprint each[COMPLETION_FOOTPRINTS];
};

struct audit {
    struct access_log log;
    struct loan_book loans;
    int fence_assertions, post_assertions, start_assertions;
    const void *fence_site, *post_site;
    bool had_other_epochs; /* since the last fence */
    bool has_checksum;
    uint64_t checksum; /* of its own part, at the last fence */
    struct completion *completions;
    int completion_count;
};

void audit_start(struct win *win)
{
    win->audit = memory_array(1, sizeof *win->audit);
}

void audit_free(struct win *win)
{
    loan_end_page(&win->audit->loans, LOAN_EVERY_PAGE);
    free(win->audit->log.each);
    free(win->audit->completions);
    free(win->audit);
}

static int first_of(int code, int later)
{
    return code ? code : later;
}

int audit_judge_access(const struct access *access)
{
    if (access->kind == ACCESS_ACCUMULATE)
        TRY(op_table_judge(access->op, access->target.type, true));
    if (overlap_exists(access->origin, access->result))
        return error_new(MPI_ERR_BUFFER, "origin_addr and result_addr overlap at %p",
                         (void *)access->result.base);
    TRY(loan_judge(&access->origin, false));
    return loan_judge(&access->result, true);
}

/* A result is fetched at once, so that any later change to its buffer is the program's. */
void audit_note_access(struct win *win, int rank, const struct access *access,
                       struct request *request)
{
    const char *noun = access_noun(access->kind);
    struct audit *audit = win->audit;
    if (access->result.bytes && win->server && rank != win->comm->rank)
        origin_flush_locally(win, rank);
    if (!request || !access->result.bytes) /* or the request's completion would end it */
        access_log_record(&audit->log, win, rank, access);
    loan_add(noun, &access->origin, LOAN_SOURCE, request, &audit->loans, rank);
    loan_add(noun, &access->result, LOAN_BEING_FILLED, request, &audit->loans, rank);
}

static int judge_assertions(int assertions, int allowed)
{
    if (!(assertions & ~allowed))
        return MPI_SUCCESS;
    return error_new(MPI_ERR_ASSERT, "assert=%d has a flag that means nothing to this call",
                     assertions);
}

static void clear_log(struct access_log *log)
{
    log->count = 0;
    log->is_cut_short = false;
}

/* The sorted log's run of footprints for one target, from `first` on. Its sites are introduced. */
static int take_run(const struct win *win, int first)
{
    const struct access_log *log = &win->audit->log;
    int end = first, target = log->each[first].target;
    struct endpoint *endpoint = comm_endpoint(win->comm, target);
    for (; end < log->count && log->each[end].target == target; end++)
        if (endpoint->is_remote)
            code_map_introduce_site(endpoint, log->each[end].site);
    return end - first;
}

static void add_received(struct access_log *log, const struct footprint *each, int64_t count,
                         int origin, int target)
{
    for (int64_t i = 0; i < count; i++) {
        struct footprint footprint = each[i];
        footprint.origin = origin;
        footprint.target = target;
        access_log_add(log, footprint);
    }
}

static void receive_log(struct win *win, struct access_log *incoming)
{
    MPI_Status status;
    if (p2p_probe(MPI_ANY_SOURCE, TAG_FENCE_LOG, win->comm, NULL, NULL, &status))
        return;
    int64_t bytes = status_bytes(&status);
    struct footprint *each = memory_allocate(bytes);
    struct request receive;
    message_init_owner(&receive, win->comm, NULL);
    message_receive(&receive, status.MPI_SOURCE, TAG_FENCE_LOG, span_of_bytes(each, bytes));
    wait_for_request(&receive);
    if (!receive.error)
        add_received(incoming, each, bytes / (int64_t)sizeof *each, status.MPI_SOURCE,
                     win->comm->rank);
    free(each);
}

static int exchange_logs(struct win *win, struct access_log *incoming)
{
    struct access_log *log = &win->audit->log;
    int *is_target = memory_array(win->comm->size, sizeof *is_target), origins = 0;
    for (int i = 0; i < log->count; i++)
        is_target[log->each[i].target] = true;
    int code = api_reduce_scatter_block(is_target, &origins, 1, named_type(MPI_INT),
                                        handle_find(HANDLE_OP, HANDLE_BITS(MPI_SUM)), win->comm,
                                        CALL_BLOCKING, NULL);
    free(is_target);
    TRY(code);
    struct request sends;
    message_init_owner(&sends, win->comm, NULL);
    access_log_sort(log);
    for (int first = 0, count; first < log->count; first += count) {
        count = take_run(win, first);
        message_send(&sends, log->each[first].target, TAG_FENCE_LOG,
                     span_of_bytes(&log->each[first], count * (int64_t)sizeof *log->each));
    }
    for (; origins; origins--)
        receive_log(win, incoming);
    wait_for_request(&sends);
    return MPI_SUCCESS;
}

static const struct footprint *find_writer(const struct access_log *log)
{
    for (int i = 0; i < log->count; i++)
        if (log->each[i].writes)
            return &log->each[i];
    return NULL;
}

/* `site` is that of the call which has opened the epoch, with these assertions. */
static int judge_incoming(struct win *win, struct access_log *incoming, int assertions,
                          const void *site)
{
    const struct footprint *writer = find_writer(incoming);
    if (!writer || !(assertions & MPI_MODE_NOPUT))
        return access_log_judge(incoming, win);
    struct text place = {0}, access = {0};
    place_spell_own_site(&place, site);
    footprint_describe(&access, writer, win);
    return error_new(MPI_ERR_ASSERT, "MPI_MODE_NOPUT at %s was false: %s has changed this window",
                     place.data, access.data);
}

/* Returns whether its own part of the window has surely changed since the last fence. */
static bool renew_checksum(struct win *win)
{
    struct audit *audit = win->audit;
    const struct target *own = window_own_part(win);
    struct span part = span_of_bytes(own->base, min64(own->size, SUMMED_BYTES));
    bool had_checksum = audit->has_checksum;
    uint64_t old = audit->checksum;
    audit->has_checksum = win->flavor != MPI_WIN_FLAVOR_SHARED && own->base &&
                          !driver_is_loaded() && !loan_has_destination_in(&part);
    audit->checksum = audit->has_checksum ? loan_checksum(&part, part.bytes) : 0;
    return had_checksum && audit->has_checksum && audit->checksum != old;
}

/* Whether any rank says so. */
enum { NOPRECEDE, PRECEDES, NOSUCCEED, SUCCEEDS, HAS_LOG, HIDES_WRITES, FENCE_FACTS };

static int judge_fence_assertions(const struct win *win, int assertions, const uint64_t *any)
{
    TRY(judge_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                                         MPI_MODE_NOSUCCEED));
    if (assertions & MPI_MODE_NOPRECEDE && win->has_fence_operations)
        return error_new(MPI_ERR_ASSERT, "MPI_MODE_NOPRECEDE is false: this fence completes "
                                         "operations of this rank's");
    bool differs_before = any[NOPRECEDE] && any[PRECEDES];
    if (differs_before || (any[NOSUCCEED] && any[SUCCEEDS]))
        return error_new(MPI_ERR_ASSERT,
                         "ranks disagree on MPI_MODE_%s, which all or none must pass",
                         differs_before ? "NOPRECEDE" : "NOSUCCEED");
    return MPI_SUCCESS;
}

/* After the first exchange all operations are over, and no rank starts one before the fence proper.
 */
int audit_fence(struct win *win, int assertions)
{
    struct audit *audit = win->audit;
    int memory_fault = window_judge_memory(win);
    int code = first_of(memory_fault, loan_end_page(&audit->loans, LOAN_EVERY_PAGE));
    code = first_of(code, win->server ? origin_flush(win, EVERY_TARGET) : MPI_SUCCESS);
    uint64_t any[FENCE_FACTS] = {[HAS_LOG] = audit->log.count,
                                 [HIDES_WRITES] =
                                     audit->had_other_epochs || audit->log.is_cut_short};
    any[assertions & MPI_MODE_NOPRECEDE ? NOPRECEDE : PRECEDES] = true;
    any[assertions & MPI_MODE_NOSUCCEED ? NOSUCCEED : SUCCEEDS] = true;
    TRY(coll_max(COLLECTIVE_Win_fence, any, FENCE_FACTS, win->comm, NULL));
    struct access_log incoming = {0};
    if (any[HAS_LOG])
        TRY(exchange_logs(win, &incoming));
    bool has_changed = !memory_fault && renew_checksum(win);
    code = code ? code : judge_fence_assertions(win, assertions, any);
    code = code ? code : judge_incoming(win, &incoming, audit->fence_assertions, audit->fence_site);
    if (!code && assertions & MPI_MODE_NOSTORE && has_changed && !any[HIDES_WRITES] &&
        !find_writer(&incoming) && !incoming.is_cut_short)
        code = error_new(MPI_ERR_ASSERT, "MPI_MODE_NOSTORE is false: this rank has changed its "
                                         "window since the last fence");
    free(incoming.each);
    clear_log(&audit->log);
    audit->had_other_epochs = false;
    audit->fence_assertions = assertions;
    audit->fence_site = this_call.site;
    return code;
}

int audit_start_access(struct win *win, int assertions)
{
    win->audit->start_assertions = assertions;
    win->audit->had_other_epochs = true;
    return judge_assertions(assertions, MPI_MODE_NOCHECK);
}

int audit_post(struct win *win, int assertions)
{
    struct audit *audit = win->audit;
    audit->post_assertions = assertions;
    audit->post_site = this_call.site;
    audit->had_other_epochs = true;
    audit->completion_count = win->origin_count;
    audit->completions =
        memory_resize(audit->completions, win->origin_count + 1, sizeof *audit->completions);
    for (int i = 0; i < win->origin_count; i++)
        message_receive(&win->exposure, win->origins[i].rank, TAG_COMPLETION_LOG,
                        span_of_bytes(&audit->completions[i], sizeof *audit->completions));
    TRY(judge_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
    return window_judge_memory(win);
}

int audit_complete(struct win *win)
{
    struct audit *audit = win->audit;
    struct access_log *log = &audit->log;
    int code = loan_end_page(&audit->loans, LOAN_EVERY_PAGE);
    code = first_of(code, access_log_judge(log, win));
    for (int i = 0; i < win->started_count; i++) {
        struct completion completion = {.skips_check = audit->start_assertions & MPI_MODE_NOCHECK};
        int first = 0;
        while (first < log->count && log->each[first].target != win->started[i])
            first++;
        if (first < log->count) {
            completion.count = min64(take_run(win, first), COMPLETION_FOOTPRINTS);
            memcpy(completion.each, &log->each[first], completion.count * sizeof *log->each);
        }
        struct request send;
        message_init_owner(&send, win->comm, NULL);
        message_send(&send, win->started[i], TAG_COMPLETION_LOG,
                     span_of_bytes(&completion, (char *)&completion.each[completion.count] -
                                                    (char *)&completion));
        wait_for_request(&send);
    }
    clear_log(log);
    return code;
}

int audit_end_exposure(struct win *win)
{
    struct audit *audit = win->audit;
    struct access_log incoming = {0};
    int code = window_judge_memory(win);
    for (int i = 0; i < audit->completion_count; i++) {
        const struct completion *completion = &audit->completions[i];
        int origin = win->origins[i].rank;
        if (!code && !completion->skips_check != !(audit->post_assertions & MPI_MODE_NOCHECK))
            code = error_new(MPI_ERR_ASSERT,
                             "only one of this epoch's MPI_Win_post and rank %d's MPI_Win_start "
                             "had MPI_MODE_NOCHECK",
                             origin);
        add_received(&incoming, completion->each, min64(completion->count, COMPLETION_FOOTPRINTS),
                     origin, win->comm->rank);
    }
    code = code ? code : judge_incoming(win, &incoming, audit->post_assertions, audit->post_site);
    free(incoming.each);
    return code;
}

/* Only a lock in shared memory can be looked at. */
int audit_lock(struct win *win, int assertions, int rank, bool is_exclusive)
{
    win->audit->had_other_epochs = true;
    TRY(judge_assertions(assertions, MPI_MODE_NOCHECK));
    const struct control *control = rank == EVERY_TARGET ? NULL : win->targets[rank].control;
    int holders = control && assertions & MPI_MODE_NOCHECK ? control->lock : 0;
    if (holders < 0 || (holders && is_exclusive))
        return error_new(MPI_ERR_ASSERT,
                         "MPI_MODE_NOCHECK is false: another rank holds a lock on rank=%d", rank);
    return MPI_SUCCESS;
}

/* After a local flush, those that fetch nothing may still be on their way. */
int audit_flush(struct win *win, int rank, bool is_local)
{
    struct audit *audit = win->audit;
    struct access_log *log = &audit->log;
    int code = loan_end_page(&audit->loans, rank == EVERY_TARGET ? LOAN_EVERY_PAGE : rank);
    struct access_log flushed = {0};
    int kept = 0;
    for (int i = 0; i < log->count; i++) {
        struct footprint footprint = log->each[i];
        bool is_flushed = rank == EVERY_TARGET || footprint.target == rank;
        if (is_flushed)
            access_log_add(&flushed, footprint);
        if (!is_flushed || (is_local && !footprint.fetches && kept < KEPT_PAST_LOCAL_FLUSH))
            log->each[kept++] = footprint;
    }
    log->count = kept;
    log->is_cut_short = false;
    code = code ? code : access_log_judge(&flushed, win);
    free(flushed.each);
    return code;
}
