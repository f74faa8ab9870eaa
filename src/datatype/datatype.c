/* Committing, freeing and naming datatypes, and the queries about them. */
#include "datatype/datatype.h"
#include "api.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/status.h"
#include "datatype/named.h"
#include "datatype/recipe.h"
#include "datatype/twin.h"
#include <inttypes.h>
#include <stdio.h>

/* The constructor has compiled the type already; see layout.h. */
int api_type_commit(struct datatype *datatype)
{
    datatype->committed = true;
    return MPI_SUCCESS;
}

int api_type_free(struct datatype *datatype)
{
    if (datatype->object.predefined)
        return error_new(MPI_ERR_TYPE, "datatype=%s is predefined, and cannot be freed",
                         datatype_name(datatype));
    /* MPI_Type_get_contents gives out further references to the same handle. */
    if (datatype->object.program_references - datatype->loans > 1)
        return MPI_SUCCESS;
    twin_disown(datatype);
    return attributes_clear(&datatype->attributes, &datatype->object);
}

uint32_t datatype_lend(struct datatype *type)
{
    type = twin_original(type);
    type->loans++;
    object_retain(&type->object);
    return object_give(&type->object);
}

void datatype_end_loan(struct datatype *type)
{
    type = twin_original(type);
    type->loans--;
    object_take_back(&type->object);
}

static const char *constructor_name(int combiner)
{
    static const struct {
        int combiner;
        char name[16];
    } names[] = {
        {MPI_COMBINER_DUP, "duplicate"},
        {MPI_COMBINER_CONTIGUOUS, "contiguous"},
        {MPI_COMBINER_VECTOR, "vector"},
        {MPI_COMBINER_HVECTOR, "hvector"},
        {MPI_COMBINER_INDEXED, "indexed"},
        {MPI_COMBINER_HINDEXED, "hindexed"},
        {MPI_COMBINER_INDEXED_BLOCK, "indexed_block"},
        {MPI_COMBINER_HINDEXED_BLOCK, "hindexed_block"},
        {MPI_COMBINER_STRUCT, "struct"},
        {MPI_COMBINER_SUBARRAY, "subarray"},
        {MPI_COMBINER_DARRAY, "darray"},
        {MPI_COMBINER_RESIZED, "resized"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (names[i].combiner == combiner)
            return names[i].name;
    return "f90 kind";
}

const char *datatype_name(const struct datatype *type)
{
    /* One message may describe several types. */
    static char texts[4][80];
    static unsigned turn;
    type = twin_original(type);
    if (type->name && *type->name)
        return type->name;
    if (!type->recipe)
        return named_standard_name(type);
    char *text = texts[turn++ % ARRAY_LENGTH(texts)];
    const struct datatype *element = type->element;
    snprintf(text, sizeof *texts, "%s(%" PRId64 " %s)", constructor_name(type->recipe->combiner),
             element ? type->size / element->size : type->size,
             element ? named_standard_name(element) : "bytes");
    return text;
}

int api_type_set_name(struct datatype *datatype, const char *type_name)
{
    object_set_name(&datatype->name, type_name);
    return MPI_SUCCESS;
}

int api_type_get_name(struct datatype *datatype, char *type_name, int *resultlen)
{
    const char *name = "MPI_DATATYPE_NULL";
    if (datatype && datatype->name)
        name = datatype->name;
    else if (datatype)
        name = datatype->recipe ? "" : named_standard_name(datatype);
    *resultlen = snprintf(type_name, MPI_MAX_OBJECT_NAME, "%s", name);
    return MPI_SUCCESS;
}

int api_type_size(struct datatype *datatype, int64_t *size)
{
    *size = datatype->size;
    return MPI_SUCCESS;
}

int api_type_get_extent(struct datatype *datatype, int64_t *lb, int64_t *extent)
{
    *lb = datatype->lb;
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int api_type_get_true_extent(struct datatype *datatype, int64_t *true_lb, int64_t *true_extent)
{
    *true_lb = datatype->true_lb;
    *true_extent = datatype->true_extent;
    return MPI_SUCCESS;
}

int api_get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint api_aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint api_aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

int api_get_count(const MPI_Status *status, struct datatype *datatype, int64_t *count)
{
    int64_t bytes = status_bytes(status), size = datatype->size;
    if (bytes == 0)
        *count = 0;
    else
        *count = size && bytes % size == 0 ? bytes / size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int api_get_elements(const MPI_Status *status, struct datatype *datatype, int64_t *count)
{
    if (datatype->sequence.length == 0) /* a basic or an empty type */
        return api_get_count(status, datatype, count);
    int64_t elements = sequence_elements_in(datatype, status_bytes(status));
    *count = elements < 0 ? MPI_UNDEFINED : elements;
    return MPI_SUCCESS;
}

int api_status_set_elements(MPI_Status *status, struct datatype *datatype, int64_t count)
{
    int64_t size = datatype->size, elements = datatype->sequence.tally.elements, bytes = 0;
    if (count < 0)
        return error_new(MPI_ERR_COUNT, "count=%" PRId64 " is negative", count);
    if (size &&
        (__builtin_mul_overflow(count / elements, size, &bytes) ||
         __builtin_add_overflow(bytes, sequence_bytes_in(datatype, count % elements), &bytes)))
        return error_new(MPI_ERR_COUNT, "count=%" PRId64 " elements of %s pass 2^63 bytes", count,
                         datatype_name(datatype));
    status_set_private(status, bytes, status_is_cancelled(status));
    return MPI_SUCCESS;
}
