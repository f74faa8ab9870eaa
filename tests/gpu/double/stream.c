/* The double's streams and copies. All work stands in one queue until something waits for it. */
#include "double.h"
#include <stdlib.h>
#include <string.h>

static struct work *first, **last = &first;

/* A stream or an event is good in one context, until that is reset. */
static void *token(void)
{
    const struct context *context = current_context();
    return context ? (void *)(context->resets << 8 | context->index) : NULL;
}

static int check(const void *stream)
{
    return !token() ? INVALID_CONTEXT : stream && stream != token() ? INVALID_HANDLE : 0;
}

int work_add(void *stream, struct work work)
{
    double_lock();
    *last = memcpy(malloc(sizeof work), &work, sizeof work);
    last = &(*last)->next;
    double_unlock();
    return check(stream);
}

void work_finish(void)
{
    double_lock();
    for (struct work *work; (work = first); free(work)) {
        first = work->next;
        work->run(work);
        free(work->owned);
    }
    last = &first;
    double_unlock();
}

int cuStreamCreate(void **stream, unsigned flags)
{
    *stream = token();
    return flags ? NOT_SUPPORTED : check(NULL);
}

int cuStreamSynchronize(void *stream)
{
    work_finish();
    return check(stream);
}

int cuEventCreate(void **event, unsigned flags)
{
    (void)flags;
    return cuStreamCreate(event, 0);
}

int cuEventRecord(void *event, void *stream)
{
    return event == stream ? check(stream) : INVALID_HANDLE;
}

int cuEventSynchronize(void *event)
{
    return cuStreamSynchronize(event);
}

static char *reach_rows(const struct cuda_copy_2d *copy, const struct cuda_rows *rows, bool for_gpu)
{
    double_lock();
    char *start = reach(rows->address, (copy->height - 1) * rows->pitch + copy->width, for_gpu);
    double_unlock();
    return start;
}

static void run_copy(const struct work *work)
{
    const struct cuda_copy_2d *copy = &work->copy;
    char *to = reach_rows(copy, &copy->to, false), *from = reach_rows(copy, &copy->from, false);
    for (size_t row = 0; row < copy->height; row++)
        memcpy(to + row * copy->to.pitch, from + row * copy->from.pitch, copy->width);
}

int cuMemcpy2DAsync_v2(const struct cuda_copy_2d *copy, void *stream)
{
    if (copy->from.pitch < copy->width || copy->to.pitch < copy->width ||
        !reach_rows(copy, &copy->from, true) || !reach_rows(copy, &copy->to, true))
        return INVALID_VALUE;
    return work_add(stream, (struct work){run_copy, .copy = *copy});
}

/* Pageable memory is done with on return, though the data may not have reached the device. */
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream)
{
    struct work work = {run_copy, .copy = {{.address = from}, {.address = to}, bytes, 1}};
    const struct cuda_copy_2d *copy = &work.copy;
    if (!reach_rows(copy, &copy->from, false) || !reach_rows(copy, &copy->to, false))
        return INVALID_VALUE;
    if (!reach_rows(copy, &copy->from, true))
        work.copy.from.address = work.owned = memcpy(malloc(bytes), from, bytes);
    int error = work_add(stream, work);
    if (!reach_rows(copy, &copy->to, true))
        work_finish();
    return error;
}
