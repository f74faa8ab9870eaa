/* Makes datatypes from their arguments, and takes them apart again. */
#include "contents.h"

/* Each case has the arguments of the int form, then those of the _c form. */
#define CONSTRUCT(combiner, function, small_arguments, large_arguments)                  \
    case MPI_COMBINER_##combiner:                                                        \
        CHECK_OK(from->large ? function##_c large_arguments : function small_arguments); \
        return made

static MPI_Datatype construct(const struct contents *from)
{
    const int *i = from->integers;
    const MPI_Aint *a = from->addresses;
    const MPI_Count *c = from->counts;
    MPI_Datatype old = from->types[0], made = MPI_DATATYPE_NULL;
    switch (from->combiner) {
        CONSTRUCT(CONTIGUOUS, MPI_Type_contiguous, (i[0], old, &made), (c[0], old, &made));
        CONSTRUCT(VECTOR, MPI_Type_vector, (i[0], i[1], i[2], old, &made),
                  (c[0], c[1], c[2], old, &made));
        CONSTRUCT(HVECTOR, MPI_Type_create_hvector, (i[0], i[1], a[0], old, &made),
                  (c[0], c[1], c[2], old, &made));
        CONSTRUCT(INDEXED, MPI_Type_indexed, (i[0], i + 1, i + 1 + i[0], old, &made),
                  (c[0], c + 1, c + 1 + c[0], old, &made));
        CONSTRUCT(HINDEXED, MPI_Type_create_hindexed, (i[0], i + 1, a, old, &made),
                  (c[0], c + 1, c + 1 + c[0], old, &made));
        CONSTRUCT(INDEXED_BLOCK, MPI_Type_create_indexed_block, (i[0], i[1], i + 2, old, &made),
                  (c[0], c[1], c + 2, old, &made));
        CONSTRUCT(HINDEXED_BLOCK, MPI_Type_create_hindexed_block, (i[0], i[1], a, old, &made),
                  (c[0], c[1], c + 2, old, &made));
        CONSTRUCT(STRUCT, MPI_Type_create_struct, (i[0], i + 1, a, from->types, &made),
                  (c[0], c + 1, c + 1 + c[0], from->types, &made));
        CONSTRUCT(SUBARRAY, MPI_Type_create_subarray,
                  (i[0], i + 1, i + 1 + i[0], i + 1 + 2 * i[0], i[1 + 3 * i[0]], old, &made),
                  (i[0], c, c + i[0], c + 2 * i[0], i[1], old, &made));
        CONSTRUCT(DARRAY, MPI_Type_create_darray,
                  (i[0], i[1], i[2], i + 3, i + 3 + i[2], i + 3 + 2 * i[2], i + 3 + 3 * i[2],
                   i[3 + 4 * i[2]], old, &made),
                  (i[0], i[1], i[2], c, i + 3, i + 3 + i[2], i + 3 + 2 * i[2], i[3 + 3 * i[2]], old,
                   &made));
        CONSTRUCT(RESIZED, MPI_Type_create_resized, (old, a[0], a[1], &made),
                  (old, c[0], c[1], &made));
    default:
        CHECK_EQ(from->combiner, MPI_COMBINER_DUP);
        CHECK_OK(MPI_Type_dup(old, &made));
        return made;
    }
}

static struct contents decode(MPI_Datatype type)
{
    struct contents c = {0};
    CHECK_OK(MPI_Type_get_envelope_c(type, &c.integer_count, &c.address_count, &c.large_count,
                                     &c.type_count, &c.combiner));
    c.large = c.large_count > 0;
    if (c.combiner == MPI_COMBINER_NAMED)
        return c;
    if (c.large) {
        CHECK_OK(MPI_Type_get_contents_c(type, c.integer_count, c.address_count, c.large_count,
                                         c.type_count, c.integers, c.addresses, c.counts, c.types));
        return c;
    }
    int integers, addresses, types, combiner;
    CHECK_OK(MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner));
    CHECK(integers == c.integer_count && addresses == c.address_count && types == c.type_count);
    CHECK_EQ(combiner, c.combiner);
    CHECK_OK(
        MPI_Type_get_contents(type, integers, addresses, types, c.integers, c.addresses, c.types));
    return c;
}

void free_unless_named(MPI_Datatype *type)
{
    MPI_Count unused;
    int combiner;
    MPI_Type_get_envelope_c(*type, &unused, &unused, &unused, &unused, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        CHECK_OK(MPI_Type_free(type));
}

MPI_Datatype contents_construct(const struct contents *contents)
{
    MPI_Datatype made = construct(contents);
    struct contents back = decode(made);
    CHECK_EQ(back.combiner, contents->combiner);
    CHECK_EQ(back.integer_count, contents->integer_count);
    CHECK_EQ(back.address_count, contents->address_count);
    CHECK_EQ(back.large_count, contents->large_count);
    CHECK_EQ(back.type_count, contents->type_count);
    CHECK(memcmp(back.integers, contents->integers, sizeof back.integers) == 0);
    CHECK(memcmp(back.addresses, contents->addresses, sizeof back.addresses) == 0);
    CHECK(memcmp(back.counts, contents->counts, sizeof back.counts) == 0);
    for (int i = 0; i < back.type_count; i++)
        free_unless_named(&back.types[i]);
    return made;
}

MPI_Datatype contents_rebuild(MPI_Datatype type)
{
    struct contents contents = decode(type);
    if (contents.combiner == MPI_COMBINER_NAMED)
        return type;
    for (int i = 0; i < contents.type_count; i++) {
        MPI_Datatype old = contents.types[i];
        contents.types[i] = contents_rebuild(old);
        free_unless_named(&old);
    }
    MPI_Datatype made = construct(&contents);
    for (int i = 0; i < contents.type_count; i++)
        free_unless_named(&contents.types[i]);
    return made;
}
