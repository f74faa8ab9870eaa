/* The constructors that list their blocks, and those that keep a type's data as it is. */
#include "datatype/construct.h"
#include "api.h"
#include "base/memory.h"
#include "datatype/builder.h"

int construct_contiguous(int64_t count, struct datatype *oldtype, struct datatype **newtype,
                         bool large)
{
    struct builder *builder = builder_start(MPI_COMBINER_CONTIGUOUS, large, &oldtype, 1);
    recipe_add(&builder->recipe, AS_INTEGER, count);
    return builder_finish(builder, shape_of(builder, oldtype, count), newtype);
}

int construct_vector(int64_t count, int64_t blocklength, int64_t stride, struct datatype *oldtype,
                     struct datatype **newtype, int combiner, bool large)
{
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
    struct builder *builder = builder_start(combiner, large, &oldtype, 1);
    recipe_add(&builder->recipe, AS_INTEGER, count);
    recipe_add(&builder->recipe, AS_INTEGER, blocklength);
    recipe_add(&builder->recipe, in_bytes ? AS_ADDRESS : AS_INTEGER, stride);
    if (!in_bytes && count > 1)
        stride = builder_multiply(builder, stride, oldtype->extent);
    struct shape block = shape_of(builder, oldtype, blocklength);
    return builder_finish(builder, shape_repeat(builder, block, count, stride), newtype);
}

/* `lengths` has an entry for every block if `each` is 1, and one for them all if it is 0. */
static int construct_blocks(int64_t count, struct integers lengths, int each,
                            struct integers displacements, struct datatype *oldtype,
                            struct datatype **newtype, int combiner, bool large)
{
    bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    struct builder *builder = builder_start(combiner, large, &oldtype, 1);
    recipe_add(&builder->recipe, AS_INTEGER, count);
    recipe_add_array(&builder->recipe, AS_INTEGER, lengths, each ? count : 1);
    recipe_add_array(&builder->recipe, in_bytes ? AS_ADDRESS : AS_INTEGER, displacements, count);

    struct shape_list blocks = {0};
    for (int64_t i = 0; i < count; i++) {
        struct shape block = shape_of(builder, oldtype, integers_at(lengths, i * each));
        int64_t offset = builder_multiply(builder, integers_at(displacements, i),
                                          in_bytes ? 1 : oldtype->extent);
        shape_append(builder, &blocks, shape_shift(builder, block, offset));
    }
    return builder_finish(builder, shape_join(builder, &blocks), newtype);
}

int construct_indexed(int64_t count, struct integers blocklengths, struct integers displacements,
                      struct datatype *oldtype, struct datatype **newtype, int combiner, bool large)
{
    return construct_blocks(count, blocklengths, 1, displacements, oldtype, newtype, combiner,
                            large);
}

int construct_indexed_block(int64_t count, int64_t blocklength, struct integers displacements,
                            struct datatype *oldtype, struct datatype **newtype, int combiner,
                            bool large)
{
    return construct_blocks(count, INTEGERS(&blocklength), 0, displacements, oldtype, newtype,
                            combiner, large);
}

/* MPI-1 gives a structure its bounds with members of the types MPI_LB and MPI_UB. */
static struct shape apply_markers(struct builder *builder, struct shape shape, int64_t count,
                                  struct integers blocklengths, struct integers displacements)
{
    struct bounds marked = {INT64_MAX, INT64_MIN};
    for (int64_t i = 0; i < count; i++) {
        enum family family = builder->recipe.types[i]->family;
        if (family == FAMILY_LOWER_BOUND && integers_at(blocklengths, i))
            marked.lower = min64(marked.lower, integers_at(displacements, i));
        if (family == FAMILY_UPPER_BOUND && integers_at(blocklengths, i))
            marked.upper = max64(marked.upper, integers_at(displacements, i));
    }
    return shape_mark(builder, shape, marked);
}

int construct_struct(int64_t count, struct integers blocklengths, struct integers displacements,
                     struct datatype *const *types, struct datatype **newtype, bool large)
{
    struct builder *builder = builder_start(MPI_COMBINER_STRUCT, large, types, count);
    recipe_add(&builder->recipe, AS_INTEGER, count);
    recipe_add_array(&builder->recipe, AS_INTEGER, blocklengths, count);
    recipe_add_array(&builder->recipe, AS_ADDRESS, displacements, count);

    struct shape_list members = {0};
    for (int64_t i = 0; i < count; i++) {
        struct shape member = shape_of(builder, types[i], integers_at(blocklengths, i));
        shape_append(builder, &members,
                     shape_shift(builder, member, integers_at(displacements, i)));
        builder_add_elements(builder, types[i], integers_at(blocklengths, i));
    }
    struct shape whole = shape_join(builder, &members);
    whole = apply_markers(builder, whole, count, blocklengths, displacements);
    return builder_finish(builder, whole, newtype);
}

int construct_resized(struct datatype *oldtype, int64_t lb, int64_t extent,
                      struct datatype **newtype, bool large)
{
    struct builder *builder = builder_start(MPI_COMBINER_RESIZED, large, &oldtype, 1);
    recipe_add(&builder->recipe, AS_ADDRESS, lb);
    recipe_add(&builder->recipe, AS_ADDRESS, extent);
    struct shape item = shape_of(builder, oldtype, 1);
    return builder_finish(builder, shape_resize(builder, item, lb, extent), newtype);
}

int api_type_dup(struct datatype *oldtype, struct datatype **newtype)
{
    struct builder *builder = builder_start(MPI_COMBINER_DUP, false, &oldtype, 1);
    TRY(builder_finish(builder, shape_of(builder, oldtype, 1), newtype));
    struct datatype *copy = *newtype;
    copy->committed = oldtype->committed;
    int code = attributes_copy(&oldtype->attributes, &oldtype->object, &copy->attributes);
    if (code) {
        attributes_abandon(&copy->attributes, &copy->object);
        object_release(&copy->object);
    }
    return code;
}
