/* Independent reads and writes.
 *
 * A write is a system call for each run of the view, or goes through a mapping, since the gaps are
 * not ours to rewrite. A read of short runs fetches the gaps too, and picks its bytes out of a
 * buffer. */
#include "io/transfer.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "io/datarep.h"
#include "io/mapped.h"

/* One more system call costs as much as reading this many bytes that nobody wants. */
enum { CALL_BYTES = 24 * 1024 };

enum { SIEVE_BYTES = 256 * 1024, STAGE_BYTES = 1024 * 1024 };

int transfer_begin(struct file_transfer *transfer, struct file *file, bool writes,
                   const void *buffer, int64_t count, struct datatype *type)
{
    const struct view *view = &file->view;
    struct span memory = span_of(buffer, count, type);
    /* With any member left out, the compiler clears the whole with a slow string instruction. */
    *transfer = (struct file_transfer){file,
                                       writes,
                                       memory,
                                       span_of_bytes(NULL, 0),
                                       .converted = NULL,
                                       .position = 0,
                                       .done = 0,
                                       .code = MPI_SUCCESS};
    object_retain(&memory.type->object);
    TRY(file_check_direction(file, writes));
    if (!memory.bytes || !view->layout->size)
        return MPI_SUCCESS;
    int64_t bytes = 0;
    TRY(datarep_size_of(view->datarep, memory.type, &bytes));
    if (__builtin_mul_overflow(bytes, count, &bytes) || bytes >= DISK_LIMIT)
        return error_new(MPI_ERR_COUNT, "the data would take over 2^62 bytes of the file");
    if (bytes % view->etype_bytes)
        return error_new(MPI_ERR_TYPE, "the data is not a whole number of the view's etype, %s",
                         datatype_name(view->etype));
    if (view->datarep->kind == DATAREP_NATIVE) {
        transfer->data = memory;
        return MPI_SUCCESS;
    }
    transfer->converted = malloc(bytes);
    if (!transfer->converted)
        return error_new(MPI_ERR_NO_MEM, "there is no memory to convert the data in");
    if (writes)
        TRY(datarep_convert(view->datarep, true, memory, transfer->converted, bytes));
    transfer->data = span_of_bytes(transfer->converted, bytes);
    return MPI_SUCCESS;
}

int transfer_end(struct file_transfer *transfer, int64_t *bytes)
{
    const struct datarep *datarep = transfer->file->view.datarep;
    int code = MPI_SUCCESS;
    *bytes = 0;
    if (transfer->converted && transfer->done && !transfer->writes)
        code =
            datarep_convert(datarep, false, transfer->memory, transfer->converted, transfer->done);
    if (!code && transfer->done)
        code = datarep_memory_bytes(datarep, transfer->memory.type, transfer->done, bytes);
    free(transfer->converted);
    object_release(&transfer->memory.type->object);
    return transfer->code ? transfer->code : code;
}

void transfer_fail(struct file_transfer *transfer, int number)
{
    if (!transfer->code)
        transfer->code =
            disk_error(number, transfer->writes ? "write" : "read", transfer->file->disk.name);
}

/* What a transfer needs while it runs, perhaps without the library's lock. */
struct mover {
    struct disk *disk;
    const struct view *view;
    bool writes, ascends;
    char *sieve; /* or NULL */
    int number;
};

/* These two move a stretch whose bytes lie together in memory, and return how much they moved. */

static int64_t move_each_run(struct mover *mover, struct stretch stretch, char *memory)
{
    struct run_walk walk = runs_walk(mover->view->layout, stretch.position, stretch.bytes);
    int64_t done = 0, wanted = 0;
    for (struct run run; done == wanted && runs_next(&walk, &run); wanted += run.bytes)
        mover->number = disk_transfer(mover->disk, mover->writes, memory + done,
                                      mover->view->displacement + run.offset, run.bytes, &done);
    return done;
}

static int64_t read_through_sieve(struct mover *mover, struct stretch stretch, char *memory)
{
    const struct view *view = mover->view;
    int64_t first = view_offset_of(view, stretch.position), got = 0;
    int64_t length = view_end_of(view, stretch) - first;
    if (!mover->sieve)
        mover->sieve = memory_allocate(SIEVE_BYTES);
    mover->number = disk_transfer(mover->disk, false, mover->sieve, first, length, &got);
    int64_t done = got == length ? stretch.bytes : view_bytes_before(view, stretch, first + got);
    datatype_pack(view->layout, address_plus(mover->sieve, view->displacement - first),
                  stretch.position, done, memory);
    return done;
}

/* Cuts a stretch down to its next step, and returns whether that is one for the sieve. */
static bool choose_step(const struct view *view, struct stretch *step)
{
    struct run_walk walk = runs_walk(view->layout, step->position, step->bytes);
    struct run first;
    runs_next(&walk, &first);
    if (first.bytes >= CALL_BYTES || first.bytes == step->bytes) {
        step->bytes = first.bytes;
        return false;
    }
    int64_t start = view->displacement + first.offset, calls_saved = 0;
    step->bytes = min64(step->bytes, SIEVE_BYTES);
    step->bytes = view_bytes_before(view, *step, start + SIEVE_BYTES);
    int64_t needed = (view_end_of(view, *step) - start) / CALL_BYTES + 1;
    walk = runs_walk(view->layout, step->position + first.bytes, step->bytes - first.bytes);
    for (struct stripe stripe; calls_saved < needed && runs_next_stripe(&walk, &stripe);)
        calls_saved += stripe.count;
    return calls_saved >= needed;
}

static int64_t move_packed(struct mover *mover, struct stretch stretch, char *memory)
{
    int64_t done = 0;
    if (mover->view->layout->dense) {
        mover->number =
            disk_transfer(mover->disk, mover->writes, memory,
                          view_offset_of(mover->view, stretch.position), stretch.bytes, &done);
        return done;
    }
    if (mover->writes && mover->ascends)
        done = mapped_write(mover->disk, mover->view, stretch, memory);
    if (mover->writes || !mover->ascends) {
        struct stretch rest = {stretch.position + done, stretch.bytes - done};
        return done + move_each_run(mover, rest, memory + done);
    }
    for (int64_t wanted = 0; done == wanted && done < stretch.bytes;) {
        struct stretch step = {stretch.position + done, stretch.bytes - done};
        done += choose_step(mover->view, &step) ? read_through_sieve(mover, step, memory + done)
                                                : move_each_run(mover, step, memory + done);
        wanted += step.bytes;
    }
    return done;
}

static int64_t move_staged(struct mover *mover, int64_t position, struct span data)
{
    char *stage = memory_allocate(min64(data.bytes, STAGE_BYTES));
    int64_t done = 0;
    for (int64_t wanted = 0; done == wanted && done < data.bytes;) {
        struct stretch step = {position + done, min64(data.bytes - done, STAGE_BYTES)};
        if (mover->writes)
            span_read(&data, done, step.bytes, stage);
        int64_t moved = move_packed(mover, step, stage);
        if (!mover->writes)
            span_write(&data, done, moved, stage);
        done += moved;
        wanted += step.bytes;
    }
    free(stage);
    return done;
}

static int move(struct file_transfer *transfer, bool ascends)
{
    struct file *file = transfer->file;
    struct mover mover = {&file->disk, &file->view, transfer->writes, .ascends = ascends};
    struct stretch stretch = transfer_stretch(transfer);
    if (transfer->writes && file->view.layout->dense)
        disk_reserve(&file->disk, view_offset_of(&file->view, stretch.position), stretch.bytes);
    transfer->done = transfer->data.type->dense
                         ? move_packed(&mover, stretch, span_address(&transfer->data))
                         : move_staged(&mover, stretch.position, transfer->data);
    free(mover.sieve);
    return mover.number;
}

void transfer_alone(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    struct stretch stretch = transfer_stretch(transfer);
    if (!stretch.bytes)
        return;
    bool ascends = view_ascends(&file->view, stretch);
    int64_t first = ascends ? view_offset_of(&file->view, stretch.position) : 0;
    int64_t end = ascends ? view_end_of(&file->view, stretch) : DISK_LIMIT;
    struct file_guard guard;
    int number = file_enter(file, transfer->writes, first, end - first, &guard);
    transfer->code = disk_error(number, "lock", file->disk.name);
    if (number)
        return;
    number = move(transfer, ascends);
    int left = file_leave(file, &guard);
    transfer_fail(transfer, number ? number : left);
}
