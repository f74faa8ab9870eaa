/* Walks a layout. It keeps only the innermost loop and body, and descends afresh from the top when
 * those are spent, so a walk needs no stack however deep the type is nested. */
#include "datatype/runs.h"
#include "base/integers.h"
#include <assert.h>

static struct loop loop_of_entry(const struct body *body, int64_t entry)
{
    if (body->kind == BODY_LOOPS)
        return body->loops[entry];
    int64_t size = body_entry_start(body, entry + 1) - body_entry_start(body, entry);
    return (struct loop){.offset = body->offsets[entry], .count = 1, .size = size};
}

/* Goes to the run that holds packed byte `skip` of a loop whose offset counts from `origin`. */
static void descend(struct run_walk *walk, struct loop loop, int64_t origin, int64_t skip)
{
    for (;;) {
        int64_t turn = skip < loop.size ? 0 : skip / loop.size;
        skip -= turn * loop.size;
        origin += loop.offset + turn * loop.stride;
        if (!loop.body) {
            walk->run = (struct run){origin + skip, loop.size - skip};
            walk->turns = loop.count - turn - 1;
            walk->stride = loop.stride;
            walk->size = loop.size;
            return;
        }
        walk->body = loop.body;
        walk->origin = origin;
        walk->entry = body_entry_at(loop.body, skip);
        skip -= body_entry_start(loop.body, walk->entry);
        loop = loop_of_entry(loop.body, walk->entry);
    }
}

static void descend_from_top(struct run_walk *walk)
{
    struct loop loop = walk->type->loop;
    loop.count = INT64_MAX; /* it runs on from one item into the next */
    descend(walk, loop, 0, walk->packed);
}

static void advance(struct run_walk *walk)
{
    if (walk->turns > 0) {
        walk->turns--;
        walk->run.offset += walk->run.bytes - walk->size + walk->stride;
        walk->run.bytes = walk->size;
    } else if (walk->body && walk->entry + 1 < walk->body->length) {
        descend(walk, loop_of_entry(walk->body, ++walk->entry), walk->origin, 0);
    } else {
        descend_from_top(walk);
    }
}

struct run_walk runs_walk(const struct datatype *type, int64_t offset, int64_t bytes)
{
    struct run_walk walk = {.type = type, .packed = offset, .end = offset + bytes};
    assert(offset >= 0 && (type->size > 0 || bytes == 0));
    if (type->dense)
        walk.run = (struct run){type->true_lb + offset, bytes};
    else if (bytes > 0)
        descend_from_top(&walk);
    return walk;
}

bool runs_next(struct run_walk *walk, struct run *run)
{
    *run = (struct run){walk->run.offset, 0};
    while (walk->packed < walk->end && walk->run.offset == run->offset + run->bytes) {
        int64_t bytes = min64(walk->run.bytes, walk->end - walk->packed);
        run->bytes += bytes;
        walk->packed += bytes;
        if (walk->packed < walk->end)
            advance(walk);
    }
    return run->bytes > 0;
}

bool runs_next_stripe(struct run_walk *walk, struct stripe *stripe)
{
    int64_t left = walk->end - walk->packed;
    if (left <= 0)
        return false;
    *stripe = (struct stripe){walk->run.offset, min64(walk->run.bytes, left), 1, 0};
    if (walk->turns > 0 && stripe->bytes == walk->size && left / 2 >= walk->size) {
        int64_t further = min64(walk->turns, left / walk->size - 1);
        stripe->count += further;
        stripe->stride = walk->stride;
        walk->turns -= further;
        walk->run.offset += further * walk->stride;
    }
    walk->packed += stripe->count * stripe->bytes;
    if (walk->packed < walk->end)
        advance(walk);
    return true;
}

int64_t runs_offset_of(const struct datatype *type, int64_t packed)
{
    return type->dense ? type->true_lb + packed : runs_walk(type, packed, 1).run.offset;
}
