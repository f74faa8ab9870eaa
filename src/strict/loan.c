/* A buffer is sealed with a checksum for as long as the library does not write to it: a source all
 * the time, and a destination before and after it is filled. */
#include "strict/loan.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "base/integers.h"
#include "check/overlap.h"
#include "check/report.h"
#include "strict/sanitizer.h"
#include <inttypes.h>

enum {
    COMPARED_LOANS = 128,
    BOOK_LIMIT = 4096,
    SEALED_DESTINATION_BYTES = 1024 * 1024, /* a receive may have far more room than it uses */
    HEAD_BYTES = 64
};

struct loan {
    struct link link;    /* in `sources` or `destinations` while it runs */
    struct link in_book; /* likewise */
    struct request_watcher watcher;
    struct request *request;
    struct loan_book *book;
    int page;
    const char *noun;
    const void *site;
    struct span data; /* holds a reference to its type */
    enum loan_use use;
    bool is_running, is_sealed, is_filled, has_changed;
    int64_t sealed_bytes;
    uint64_t checksum;
    char head[HEAD_BYTES]; /* for a message that turns out shorter than what was sealed */
};

uint64_t loan_sources_judged;

static struct link sources = LIST_INITIALIZER(sources);
static struct link destinations = LIST_INITIALIZER(destinations);

uint64_t loan_checksum(const struct span *data, int64_t length)
{
    uint64_t sum = 0;
    for (int64_t offset = 0; offset < length;) {
        uint64_t words[512];
        int64_t bytes = min64(length - offset, sizeof words);
        words[(bytes - 1) / 8] = 0;
        span_read(data, offset, bytes, words);
        for (int64_t i = 0; 8 * i < bytes; i++) {
            sum = (sum ^ words[i]) * 0x9e3779b97f4a7c15U;
            sum ^= sum >> 32;
        }
        offset += bytes;
    }
    sanitizer_define(&sum, sizeof sum);
    return sum;
}

static void read_head(const struct span *data, int64_t length, char *head)
{
    span_read(data, 0, min64(length, HEAD_BYTES), head);
    sanitizer_define(head, HEAD_BYTES);
}

/* The progress thread may fill a destination, and must not touch a GPU. */
static void seal(struct loan *loan, int64_t bytes)
{
    bool is_source = loan->use == LOAN_SOURCE;
    if (!is_source && loan->data.type->is_device_type)
        return;
    loan->is_sealed = true;
    loan->sealed_bytes = is_source ? bytes : min64(bytes, SEALED_DESTINATION_BYTES);
    loan->checksum = loan_checksum(&loan->data, loan->sealed_bytes);
    read_head(&loan->data, loan->sealed_bytes, loan->head);
    if (!is_source)
        sanitizer_forbid(&loan->data);
}

/* Only the first `bytes` matter. */
static void unseal(struct loan *loan, int64_t bytes)
{
    if (!loan->is_sealed)
        return;
    loan->is_sealed = false;
    if (loan->use != LOAN_SOURCE)
        sanitizer_allow(&loan->data);
    if (bytes >= loan->sealed_bytes) {
        loan->has_changed |= loan_checksum(&loan->data, loan->sealed_bytes) != loan->checksum;
    } else if (bytes) {
        char head[HEAD_BYTES];
        read_head(&loan->data, bytes, head);
        loan->has_changed |= memcmp(head, loan->head, min64(bytes, HEAD_BYTES)) != 0;
    }
}

static int64_t bytes_in_use(const struct loan *loan)
{
    return loan->use == LOAN_RECEIVE && loan->request ? loan->request->bytes : loan->data.bytes;
}

static void note_filled(struct loan *loan)
{
    if (loan->use == LOAN_SOURCE || loan->is_filled)
        return;
    unseal(loan, 0);
    loan->is_filled = true;
    seal(loan, bytes_in_use(loan));
}

static void start_running(struct loan *loan)
{
    struct request *request = loan->request;
    loan->is_running = true;
    loan->is_filled = loan->has_changed = false;
    list_append(loan->use == LOAN_SOURCE ? &sources : &destinations, &loan->link);
    if (loan->use == LOAN_SOURCE) {
        seal(loan, loan->data.bytes);
    } else if (!request || !request->pending) {
        note_filled(loan);
    } else {
        request_keep_alive(request); /* so that it is settled, and tells when it is filled */
        bool is_matched = loan->use == LOAN_RECEIVE && request->source != MPI_ANY_SOURCE;
        if (loan->use != LOAN_BEING_FILLED && !is_matched)
            seal(loan, loan->data.bytes);
    }
}

/* Returns the error, if it `checks` and the buffer has changed. */
static int stop_running(struct loan *loan, bool checks)
{
    if (!loan->is_running)
        return MPI_SUCCESS;
    loan->is_running = false;
    list_remove(&loan->link);
    if (loan->book) {
        list_remove(&loan->in_book);
        loan->book->count--;
    }
    unseal(loan, checks ? loan->data.bytes : 0);
    if (!checks || !loan->has_changed)
        return MPI_SUCCESS;
    struct text place = {0};
    place_spell_own_site(&place, loan->site);
    return error_new(MPI_ERR_BUFFER,
                     "the buffer of the %s from %s was changed while the %s was in flight",
                     loan->noun, place.data, loan->noun);
}

int loan_stop_if_ignored(const struct object *target, int code)
{
    if (code && target->kind == HANDLE_FILE && target->errhandler == &errhandler_return)
        report_fatal_error(code);
    return code;
}

static void destroy(struct loan *loan)
{
    object_release(&loan->data.type->object);
    free(loan);
}

static void fail(struct request *request, int code)
{
    if (code && request->comm && request->comm->owner)
        loan_stop_if_ignored(request->comm->owner, code);
    request_fail(request, code);
}

/* A program that has freed its request may know by other means that the operation is over. */
static void follow_request(struct request_watcher *watcher, enum request_event event)
{
    struct loan *loan = CONTAINER_OF(watcher, struct loan, watcher);
    struct request *request = loan->request;
    if (event == REQUEST_STARTED)
        start_running(loan);
    else if (event == REQUEST_STARTING)
        request_fail(request, loan_judge(&loan->data, loan->use != LOAN_SOURCE));
    else if (event == REQUEST_TOUCHING && loan->use != LOAN_SOURCE && !loan->is_filled)
        unseal(loan, bytes_in_use(loan));
    else if (event == REQUEST_FILLED && loan->is_running)
        note_filled(loan);
    else if (event == REQUEST_RETURNING || event == REQUEST_FREED || event == REQUEST_DESTROYED)
        fail(request, stop_running(loan, event == REQUEST_RETURNING));
    if (event == REQUEST_DESTROYED)
        destroy(loan);
}

void loan_add(const char *noun, const struct span *data, enum loan_use use, struct request *request,
              struct loan_book *book, int page)
{
    if (!data->bytes || (book && book->count == BOOK_LIMIT))
        return;
    struct loan *loan = memory_allocate(sizeof *loan);
    *loan = (struct loan){.watcher.notify = follow_request,
                          .request = request,
                          .book = book,
                          .page = page,
                          .noun = noun,
                          .site = this_call.site,
                          .data = *data,
                          .use = use};
    object_retain(&data->type->object);
    if (book && !book->count++)
        list_init(&book->loans);
    if (book)
        list_append(&book->loans, &loan->in_book);
    if (request)
        request_watch(request, &loan->watcher);
    if (!request || request->active)
        start_running(loan);
}

int loan_end_page(struct loan_book *book, int page)
{
    int code = MPI_SUCCESS;
    if (!book->count)
        return code;
    LIST_FOR_EACH(link, &book->loans) {
        struct loan *loan = CONTAINER_OF(link, struct loan, in_book);
        if (page != LOAN_EVERY_PAGE && page != loan->page)
            continue;
        int own = stop_running(loan, !code);
        error_keep_first(&code, own);
        if (!loan->request)
            destroy(loan);
    }
    return code;
}

static int judge_overlaps(const struct span *data, const struct link *loans)
{
    const struct link *link = loans->previous;
    for (int i = 0; i < COMPARED_LOANS && link != loans; i++, link = link->previous) {
        const struct loan *loan = (const struct loan *)link;
        if (!overlap_exists(loan->data, *data))
            continue;
        struct text place = {0};
        place_spell_own_site(&place, loan->site);
        return error_new(MPI_ERR_BUFFER,
                         "the buffer overlaps that of the %s from %s, which is unfinished",
                         loan->noun, place.data);
    }
    return MPI_SUCCESS;
}

bool loan_has_destination_in(const struct span *data)
{
    LIST_FOR_EACH(link, &destinations) {
        const struct loan *loan = (const struct loan *)link;
        if (loan->data.type->dense && overlap_exists(loan->data, *data))
            return true;
    }
    return false;
}

int loan_judge(const struct span *data, bool is_destination)
{
    loan_sources_judged += !is_destination;
    TRY(judge_overlaps(data, &destinations));
    if (is_destination)
        TRY(judge_overlaps(data, &sources));
    if (is_destination && overlap_exists_within(*data))
        return error_new(MPI_ERR_TYPE,
                         "%s has entries that overlap, so nothing may be written to it",
                         datatype_name(data->type));
    const char *bad = sanitizer_find_bad_byte(data);
    if (!bad)
        return MPI_SUCCESS;
    return error_new(MPI_ERR_BUFFER,
                     "the buffer at %p is too short for %" PRId64 " of %s, or has been freed: "
                     "byte %td is not the program's to touch",
                     (void *)data->base, data->bytes / data->type->size, datatype_name(data->type),
                     bad - data->base);
}
