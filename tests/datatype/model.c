/* The type-map model. */
#include "model.h"
#include "contents.h"

enum { MARGIN = 64, MOST_SPAN = 4 << 20 };

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

void model_add_element(struct model *model, int64_t offset, const struct basic *basic)
{
    if ((model->length & (model->length - 1)) == 0) {
        struct element *more = test_alloc(2 * model->length + 1, sizeof *more);
        if (model->length)
            memcpy(more, model->elements, model->length * sizeof *more);
        free(model->elements);
        model->elements = more;
    }
    model->elements[model->length++] = (struct element){offset, basic};
}

void model_add_items(struct model *model, const struct model *old, int64_t offset, int64_t count)
{
    for (int64_t item = 0; item < count; item++, offset += old->extent) {
        for (int i = 0; i < old->length; i++)
            model_add_element(model, offset + old->elements[i].offset, old->elements[i].basic);
        if (!old->resized)
            continue;
        int64_t lower = offset + old->lower_marker, upper = offset + old->upper_marker;
        model->lower_marker = model->resized ? lesser(model->lower_marker, lower) : lower;
        model->upper_marker = model->resized ? greater(model->upper_marker, upper) : upper;
        model->resized = true;
    }
}

void model_measure(struct model *model)
{
    int64_t lower = model->length ? model->elements[0].offset : 0, upper = lower, alignment = 1;
    model->size = 0;
    for (int i = 0; i < model->length; i++) {
        struct element element = model->elements[i];
        model->size += element.basic->size;
        lower = lesser(lower, element.offset);
        upper = greater(upper, element.offset + element.basic->size);
        alignment = greater(alignment, element.basic->size / element.basic->leaves);
    }
    model->true_lb = lower;
    model->true_extent = upper - lower;
    model->lb = model->resized ? model->lower_marker : lower;
    upper += model->length ? model->padding : 0;
    model->extent = model->resized ? model->upper_marker - model->lower_marker
                                   : (upper - lower + alignment - 1) / alignment * alignment;
}

void model_free(struct model *model)
{
    free_unless_named(&model->handle);
    free(model->elements);
}

int model_count_for(const struct model *model, int64_t bytes)
{
    int64_t count = bytes / greater(model->size, 1) + 1;
    return (int)lesser(count, MOST_SPAN / greater(llabs(model->extent), 1) + 1);
}

static struct buffer buffer_zeroed(const struct model *model, int count)
{
    int64_t reach = greater(count - 1, 0) * model->extent;
    struct buffer buffer = {.bytes = model->true_extent + llabs(reach) + 2 * MARGIN};
    buffer.memory = test_alloc(buffer.bytes, 1);
    buffer.base = buffer.memory + MARGIN - model->true_lb - lesser(reach, 0);
    return buffer;
}

bool model_overlaps(const struct model *model, int count)
{
    struct buffer used = buffer_zeroed(model, count);
    bool overlaps = false;
    for (int item = 0; item < count && !overlaps; item++) {
        for (int i = 0; i < model->length; i++) {
            char *element = used.base + item * model->extent + model->elements[i].offset;
            overlaps |= memchr(element, 1, model->elements[i].basic->size) != NULL;
            memset(element, 1, model->elements[i].basic->size);
        }
    }
    free(used.memory);
    return overlaps;
}

static void copy(const struct model *model, char *base, int64_t bytes, char *packed, bool packing)
{
    for (int64_t i = 0, done = 0; done < bytes; i++) {
        struct element element = model->elements[i % model->length];
        char *typed = base + i / model->length * model->extent + element.offset;
        int64_t size = lesser(element.basic->size, bytes - done);
        memcpy(packing ? packed + done : typed, packing ? typed : packed + done, size);
        done += size;
    }
}

char *model_pack(const struct model *model, const char *base, int64_t bytes)
{
    char *packed = test_alloc(bytes, 1);
    copy(model, (char *)base, bytes, packed, true);
    return packed;
}

void model_unpack(const struct model *model, char *base, int64_t bytes, const char *packed)
{
    copy(model, base, bytes, (char *)packed, false);
}

int64_t model_bytes_in(const struct model *model, int64_t elements)
{
    int64_t bytes = elements / model->length * model->size;
    for (int i = 0; i < elements % model->length; i++)
        bytes += model->elements[i].basic->size;
    return bytes;
}

struct buffer buffer_random(struct test_random *random, const struct model *model, int count)
{
    struct buffer buffer = buffer_zeroed(model, count);
    for (int64_t i = 0; i + 8 <= buffer.bytes; i += 8)
        memcpy(buffer.memory + i, &(uint64_t){test_random_next(random)}, 8);
    return buffer;
}

struct buffer buffer_after(struct buffer buffer, const struct model *model, const char *packed,
                           int64_t bytes)
{
    char *memory = memcpy(test_alloc(buffer.bytes, 1), buffer.memory, buffer.bytes);
    struct buffer after = {memory, memory + (buffer.base - buffer.memory), buffer.bytes};
    model_unpack(model, after.base, bytes, packed);
    return after;
}

void buffer_check_and_free(struct buffer actual, struct buffer expected)
{
    CHECK(memcmp(actual.memory, expected.memory, actual.bytes) == 0);
    free(actual.memory);
    free(expected.memory);
}
