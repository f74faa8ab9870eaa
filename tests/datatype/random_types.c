/* Random nested datatypes against the type-map model: bounds, packing, external32 and decoding.
 * ranks: alone
 * label: property
 */
#include "contents.h"
#include "model.h"

enum { TYPES = 2500 };

static void check_bounds(const struct model *model, MPI_Datatype type)
{
    MPI_Count size, true_lb, true_extent;
    MPI_Aint lb, extent;
    MPI_Type_size_c(type, &size);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent_x(type, &true_lb, &true_extent);
    CHECK_EQ(size, model->size);
    CHECK_EQ(lb, model->lb);
    CHECK_EQ(extent, model->extent);
    CHECK_EQ(true_lb, model->true_lb);
    CHECK_EQ(true_extent, model->true_extent);
}

/* The model's types all keep their sizes in external32. */
static void reverse_leaves(const struct model *model, char *packed, int64_t bytes)
{
    for (int64_t i = 0, done = 0; done < bytes; i++) {
        const struct basic *basic = model->elements[i % model->length].basic;
        for (int leaf = 0; leaf < basic->leaves; leaf++, done += basic->size / basic->leaves) {
            for (char *a = packed + done, *b = a + basic->size / basic->leaves - 1; a < b;
                 a++, b--) {
                char first = *a;
                *a = *b;
                *b = first;
            }
        }
    }
}

/* Returns whether it could unpack too. */
static bool check_packing(struct test_random *random, const struct model *model, MPI_Datatype type,
                          bool external)
{
    int count = model_count_for(model, test_random_log_uniform(random, external ? 9000 : 40000));
    MPI_Count bytes = count * model->size, start = test_random_below(random, 9), size, at = start;
    struct buffer from = buffer_random(random, model, count),
                  to = buffer_random(random, model, count);
    char *wanted = model_pack(model, from.base, bytes), *packed = test_alloc(start + bytes, 1);
    bool receivable = !model_overlaps(model, count);
    struct buffer expected = buffer_after(to, model, wanted, receivable ? bytes : 0);
    if (external) {
        reverse_leaves(model, wanted, bytes);
        MPI_Pack_external_size_c("external32", count, type, &size);
        MPI_Pack_external_c("external32", from.base, count, type, packed, start + bytes, &at);
    } else {
        MPI_Pack_size_c(count, type, MPI_COMM_WORLD, &size);
        MPI_Pack_c(from.base, count, type, packed, start + bytes, &at, MPI_COMM_WORLD);
    }
    CHECK_EQ(size, bytes);
    CHECK_EQ(at, start + bytes);
    CHECK(memcmp(packed + start, wanted, bytes) == 0);

    at = start;
    count = receivable ? count : 0;
    if (external)
        MPI_Unpack_external_c("external32", packed, start + bytes, &at, to.base, count, type);
    else
        MPI_Unpack_c(packed, start + bytes, &at, to.base, count, type, MPI_COMM_WORLD);
    CHECK_EQ(at, start + count * model->size);
    buffer_check_and_free(to, expected);
    free(from.memory);
    free(wanted);
    free(packed);
    return receivable;
}

static void check_element_counts(struct test_random *random, const struct model *model)
{
    int elements = test_random_below(random, 3 * model->length + 1), count;
    int64_t bytes = model_bytes_in(model, elements);
    MPI_Status status = {0};
    MPI_Status_set_elements(&status, model->handle, elements);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, bytes);
    MPI_Get_elements(&status, model->handle, &count);
    CHECK_EQ(count, elements);
    MPI_Get_count(&status, model->handle, &count);
    CHECK_EQ(count, elements % model->length ? MPI_UNDEFINED : elements / model->length);

    MPI_Status_set_elements_x(&status, MPI_BYTE, bytes + 1);
    MPI_Get_elements(&status, model->handle, &count);
    CHECK_EQ(count,
             model_bytes_in(model, elements + 1) == bytes + 1 ? elements + 1 : MPI_UNDEFINED);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int unpacked = 0;
    for (int i = 0; i < TYPES; i++) {
        struct test_random random = test_random_stream(i);
        struct model model = model_random(&random);
        MPI_Datatype rebuilt = contents_rebuild(model.handle);
        MPI_Type_commit(&rebuilt);
        check_bounds(&model, model.handle);
        check_bounds(&model, rebuilt);
        unpacked += check_packing(&random, &model, model.handle, false) && model.size > 0;
        check_packing(&random, &model, rebuilt, i % 2);
        if (model.length)
            check_element_counts(&random, &model);
        MPI_Type_free(&rebuilt);
        model_free(&model);
    }
    CHECK(unpacked > TYPES / 2);
    MPI_Finalize();
}
