/* Compiles layouts: merges adjacent runs and nested loops, and finds the strides in lists. */
#include "datatype/layout.h"
#include "base/integers.h"
#include "base/memory.h"

enum {
    SPLICE_LIMIT = 8,    /* a body of up to this many loops is copied into a list that holds it */
    SHORT_LIST = 16,     /* a longer list of runs is stored tightly */
    LEAST_FOLD_GAIN = 4, /* a loop costs about as much to start as this many runs to copy */
    MOST_SPLIT_COST = 4  /* and a run of unforeseen length as much as this many equal ones */
};

static bool is_run(const struct loop *loop)
{
    return !loop->body && loop->count == 1;
}

static bool is_alike(const struct loop *a, const struct loop *b)
{
    return a->size == b->size && a->body == b->body && a->count == b->count &&
           (a->count == 1 || a->stride == b->stride);
}

static bool is_short_list(const struct body *body, int64_t limit)
{
    return body && body->kind == BODY_LOOPS && body->length <= limit;
}

static struct body *body_new(struct body **owned, enum body_kind kind, int64_t length)
{
    struct body *body = memory_allocate(sizeof *body);
    *body = (struct body){.kind = kind, .length = length, .next_owned = *owned};
    if (kind == BODY_LOOPS)
        body->loops = memory_array(length, sizeof *body->loops);
    else
        body->offsets = memory_array(length, sizeof *body->offsets);
    if (kind != BODY_EQUAL_RUNS)
        body->starts = memory_array(length + 1, sizeof *body->starts);
    return *owned = body;
}

static struct body *body_of_list(struct body **owned, enum body_kind kind, const struct loop *loops,
                                 int64_t length)
{
    struct body *body = body_new(owned, kind, length);
    for (int64_t i = 0; i < length; i++) {
        struct loop loop = loops[i];
        loop.offset -= loops[0].offset;
        if (kind == BODY_LOOPS)
            body->loops[i] = loop;
        else
            body->offsets[i] = loop.offset;
        body->starts[i + 1] = body->starts[i] + loop.count * loop.size;
    }
    return body;
}

static struct body *body_of_equal_runs(struct body **owned, const struct loop *runs, int64_t length,
                                       int64_t run_size, int64_t size)
{
    struct body *body = body_new(owned, BODY_EQUAL_RUNS, size / run_size);
    body->run_size = run_size;
    int64_t *offset = body->offsets;
    for (int64_t i = 0; i < length; i++)
        for (int64_t done = 0; done < runs[i].size; done += run_size)
            *offset++ = runs[i].offset - runs[0].offset + done;
    return body;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A loop of one turn, whose body is these loops. */
static struct loop enclose(struct body **owned, const struct loop *loops, int64_t length)
{
    struct loop outer = {.offset = loops[0].offset, .count = 1};
    bool tight = length > SHORT_LIST;
    int64_t divisor = 0;
    for (int64_t i = 0; i < length; i++) {
        outer.size += loops[i].count * loops[i].size;
        tight = tight && is_run(&loops[i]);
        divisor = common_divisor(loops[i].size, divisor);
    }
    if (length == 1 && is_short_list(*owned, 1) && is_alike((*owned)->loops, loops))
        outer.body = *owned; /* so that equal loops stay alike, and can be folded again */
    else if (tight && outer.size / MOST_SPLIT_COST / length <= divisor)
        outer.body = body_of_equal_runs(owned, loops, length, divisor, outer.size);
    else
        outer.body = body_of_list(owned, tight ? BODY_RUNS : BODY_LOOPS, loops, length);
    return outer;
}

struct loop layout_tile(struct body **owned, struct loop loop, int64_t stride)
{
    int64_t span;
    if (loop.count > 1 &&
        (__builtin_mul_overflow(loop.count, loop.stride, &span) || span != stride))
        loop = enclose(owned, &loop, 1);
    if (loop.count == 1)
        loop.stride = stride;
    return loop;
}

struct loop layout_repeat(struct body **owned, struct loop loop, int64_t count, int64_t stride)
{
    if (count > 1) {
        loop = layout_tile(owned, loop, stride);
        loop.count *= count;
    }
    if (loop.count == 1 && is_short_list(loop.body, 1)) {
        int64_t offset = loop.offset;
        loop = loop.body->loops[0];
        loop.offset = offset;
    }
    if (!loop.body && loop.stride == loop.size) {
        loop.size *= loop.count;
        loop.count = 1;
    }
    return loop;
}

static void append_one(struct loop_list *list, struct loop loop)
{
    if (list->length && is_run(&loop)) {
        struct loop *last = &list->loops[list->length - 1];
        if (is_run(last) && last->offset + last->size == loop.offset) {
            last->size += loop.size;
            return;
        }
    }
    if (list->length == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        list->loops = memory_resize(list->loops, list->capacity, sizeof loop);
    }
    list->loops[list->length++] = loop;
}

void layout_append(struct loop_list *list, struct loop loop)
{
    if (loop.count > 1 || !is_short_list(loop.body, SPLICE_LIMIT)) {
        append_one(list, loop);
        return;
    }
    for (int64_t i = 0; i < loop.body->length; i++) {
        struct loop inner = loop.body->loops[i];
        inner.offset += loop.offset;
        append_one(list, inner);
    }
}

/* How many loops, from `first` on, are alike and evenly spaced. */
static int64_t regular_length(const struct loop_list *list, int64_t first)
{
    const struct loop *loops = list->loops + first;
    int64_t length = 1;
    while (first + length < list->length && is_alike(loops, &loops[length]) &&
           loops[length].offset - loops[length - 1].offset == loops[1].offset - loops[0].offset)
        length++;
    return length;
}

/* Turns each regular stretch into one loop, if that pays. Returns whether it did. */
static bool fold(struct body **owned, struct loop_list *list)
{
    int64_t stretches = 0;
    for (int64_t i = 0; i < list->length; i += regular_length(list, i))
        stretches++;
    if (stretches > max64(1, list->length / LEAST_FOLD_GAIN))
        return false;
    for (int64_t i = 0, kept = 0, length; i < list->length; i += length) {
        length = regular_length(list, i);
        int64_t stride = length > 1 ? list->loops[i + 1].offset - list->loops[i].offset : 0;
        list->loops[kept++] = layout_repeat(owned, list->loops[i], length, stride);
    }
    list->length = stretches;
    return true;
}

struct loop layout_join(struct body **owned, struct loop_list *list)
{
    while (list->length > 1 && fold(owned, list))
        continue;
    struct loop loop = {0};
    if (list->length)
        loop = list->length == 1 ? list->loops[0] : enclose(owned, list->loops, list->length);
    free(list->loops);
    *list = (struct loop_list){0};
    return loop;
}

void layout_free(struct body *owned)
{
    while (owned) {
        struct body *body = owned;
        owned = body->next_owned;
        free(body->loops);
        free(body->offsets);
        free(body->starts);
        free(body);
    }
}
