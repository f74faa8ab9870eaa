/* Where an access goes, and its blocking, nonblocking and split forms. */
#include "io/access.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/status.h"
#include "io/agreement.h"
#include "io/datarep.h"
#include "io/plan.h"
#include "io/two_phase.h"
#include "progress/thread.h"
#include "progress/wait.h"

/* A shorter access takes less time than handing it to the progress thread does. */
enum { LEAST_DEFERRED_BYTES = 128 * 1024 };

/* An independent nonblocking access that is left to the next progress. It has one part, which the
 * file's deferred access before it finishes, so they take effect in the order of the calls. */
struct deferred {
    struct request request;
    struct file_transfer transfer;
    struct deferred *next; /* or NULL */
};

/* The place of this rank's etypes after those of the ranks before it. */
static int take_turn(struct file *file, bool writes, int code, int64_t etypes, int64_t *offset)
{
    struct sums sums;
    TRY(agreement_reach(
        file, writes ? COLLECTIVE_File_write_ordered : COLLECTIVE_File_read_ordered,
        (struct agreement){.code = code, .own = etypes, .sums = &sums, .wants_sum_before = true}));
    int64_t start = shared_pointer_get(&file->shared);
    *offset = start + min64(sums.before, DISK_LIMIT - start);
    shared_pointer_set(&file->shared, start + min64(sums.all, DISK_LIMIT - start));
    return MPI_SUCCESS;
}

/* `code` is how the call has fared so far. */
static int locate(int how, struct file_transfer *transfer, int64_t offset, int code)
{
    struct file *file = transfer->file;
    int64_t etypes = transfer->data.bytes / file->view.etype_bytes;
    bool is_individual = !(how & (ACCESS_AT | ACCESS_SHARED));
    if ((how & ACCESS_ORDERED) == ACCESS_ORDERED)
        code = take_turn(file, transfer->writes, code, etypes, &offset);
    else if (!code && !(how & ACCESS_SHARED))
        code = file_check_seekable(file);
    else if (!code && etypes)
        code = disk_error(shared_pointer_take(&file->shared, &file->disk, etypes, &offset),
                          "lock the shared pointer of", file->disk.name);
    TRY(code);
    TRY(view_position_of(&file->view, is_individual ? file->pointer : offset, transfer->data.bytes,
                         &transfer->position));
    if (is_individual)
        file->pointer += etypes;
    return MPI_SUCCESS;
}

static const char *noun_of(int how)
{
    return how & ACCESS_WRITE ? "write" : "read";
}

/* A rank that is refused still takes part in a collective, with no data, so that none waits. */
static void prepare(struct file_transfer *transfer, int how, struct file *file, int64_t offset,
                    const void *buffer, int64_t count, struct datatype *type)
{
    int code = transfer_begin(transfer, file, how & ACCESS_WRITE, buffer, count, type);
    if (check_is_strict() && !code)
        code =
            loan_stop_if_ignored(&file->object, loan_judge(&transfer->memory, !transfer->writes));
    transfer->code = locate(how, transfer, offset, code);
    if (transfer->code)
        transfer->data.bytes = 0;
}

/* The ranks of an ordered access have just synchronized, to take their turns. */
static bool goes_alone(int how, const struct file_transfer *transfer)
{
    return !(how & ACCESS_ALL) || (how & ACCESS_SHARED && plan_never_merges(transfer->file));
}

/* Comes before anything else that sees the file's data or size. */
static void await_deferred(struct file *file)
{
    if (LIKELY(!file->last_deferred))
        return;
    struct request *last = &file->last_deferred->request;
    object_retain(&last->object);
    wait_for_request(last);
    object_release(&last->object);
}

static int run_alone(struct file_transfer *transfer, int64_t *bytes)
{
    await_deferred(transfer->file);
    shared_pointer_answer(&transfer->file->shared);
    transfer_alone(transfer);
    return transfer_end(transfer, bytes);
}

static bool has_callbacks(const struct file *file)
{
    return file->view.datarep->kind == DATAREP_REGISTERED;
}

static struct request *start_together(const struct file_transfer *transfer, enum call_form form)
{
    await_deferred(transfer->file);
    struct request *request = two_phase_start(transfer, form);
    request->has_callbacks = has_callbacks(transfer->file);
    return request;
}

static int run(int how, struct file_transfer *transfer, int64_t *bytes)
{
    if (goes_alone(how, transfer))
        return run_alone(transfer, bytes);
    struct request *request = start_together(transfer, CALL_BLOCKING);
    wait_for_request(request);
    int code = request->error;
    *bytes = request->bytes;
    object_release(&request->object);
    return code;
}

/* Programs rely on the source and the tag staying as they were, as under other MPIs. */
static void fill_status(MPI_Status *status, int64_t bytes)
{
    if (status)
        status_set_private(status, bytes, false);
}

int access_now(int how, struct file *fh, int64_t offset, const void *buf, int64_t count,
               struct datatype *datatype, MPI_Status *status)
{
    struct file_transfer transfer;
    prepare(&transfer, how, fh, offset, buf, count, datatype);
    int64_t bytes;
    int code = run(how, &transfer, &bytes);
    fill_status(status, bytes);
    return code;
}

static bool suits_deferring(const struct file_transfer *transfer)
{
    bool would_wait = transfer->file->last_deferred;
    return (would_wait || transfer->data.bytes >= LEAST_DEFERRED_BYTES) && !transfer->code &&
           progress_thread_is_available();
}

static void run_deferred(struct request *request)
{
    struct deferred *access = (struct deferred *)request;
    struct file *file = access->transfer.file;
    transfer_alone(&access->transfer);
    request->error = transfer_end(&access->transfer, &request->bytes);
    if (access->next)
        request_finish_part(&access->next->request);
    else
        file->last_deferred = NULL;
    file->collectives--;
    object_release(&file->object);
}

static int ignore_cancel(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static struct request *defer(const struct file_transfer *transfer)
{
    static const struct request_type type = {.advance = run_deferred, .cancel = ignore_cancel};
    struct file *file = transfer->file;
    struct deferred *access =
        (struct deferred *)request_new_of_type(file->comm, &type, sizeof *access);
    access->transfer = *transfer;
    access->next = NULL;
    access->request.pending = 1;
    object_retain(&file->object);
    file->collectives++;
    if (file->last_deferred)
        file->last_deferred->next = access;
    else
        request_finish_part(&access->request);
    file->last_deferred = access;
    return &access->request;
}

int access_size(struct file *file, int64_t *size)
{
    await_deferred(file);
    shared_pointer_answer(&file->shared);
    return disk_error(disk_size(&file->disk, size), "measure", file->disk.name);
}

static struct request *start_alone(struct file_transfer *transfer)
{
    if (!has_callbacks(transfer->file) && suits_deferring(transfer))
        return defer(transfer);
    struct request *request = request_new(transfer->file->comm);
    request->error = run_alone(transfer, &request->bytes);
    return request;
}

int access_start(int how, struct file *fh, int64_t offset, const void *buf, int64_t count,
                 struct datatype *datatype, struct request **request)
{
    struct file_transfer transfer;
    prepare(&transfer, how, fh, offset, buf, count, datatype);
    int refusal = transfer.code;
    *request = goes_alone(how, &transfer) ? start_alone(&transfer)
                                          : start_together(&transfer, CALL_NONBLOCKING);
    request_leave_running(*request);
    if (refusal)
        object_release(&(*request)->object);
    else if (check_is_strict())
        loan_add(noun_of(how), SPAN_SPILL(span_of(buf, count, datatype)),
                 how & ACCESS_WRITE           ? LOAN_SOURCE
                 : goes_alone(how, &transfer) ? LOAN_DESTINATION
                                              : LOAN_BEING_FILLED,
                 *request, NULL, 0);
    return refusal;
}

/* The first half does all the work, as the standard allows. */
int access_begin(int how, struct file *fh, int64_t offset, const void *buf, int64_t count,
                 struct datatype *datatype)
{
    if (fh->split.is_begun)
        return error_new(MPI_ERR_IO, "the last split collective on \"%s\" has not been ended",
                         fh->disk.name);
    struct file_transfer transfer;
    prepare(&transfer, how, fh, offset, buf, count, datatype);
    int refusal = transfer.code;
    fh->split = (struct split){.is_begun = !refusal, .how = how};
    fh->split.code = run(how, &transfer, &fh->split.bytes);
    if (check_is_strict() && !refusal)
        loan_add(noun_of(how), SPAN_SPILL(span_of(buf, count, datatype)),
                 how & ACCESS_WRITE ? LOAN_SOURCE : LOAN_DESTINATION, NULL, &fh->split_loans, 0);
    return refusal;
}

int access_end(int how, struct file *fh, MPI_Status *status)
{
    if (!fh->split.is_begun || fh->split.how != how)
        return error_new(MPI_ERR_IO, "no split collective of this kind has been begun on \"%s\"",
                         fh->disk.name);
    fh->split.is_begun = false;
    fill_status(status, fh->split.bytes);
    TRY(loan_stop_if_ignored(&fh->object, loan_end_page(&fh->split_loans, LOAN_EVERY_PAGE)));
    return fh->split.code;
}
