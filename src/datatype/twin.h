/* How GPU buffers pass through code that knows nothing of them.
 *
 * An entry point that is given one swaps its datatype for the type's twin. A twin has the same
 * layout and signature, but is never dense, so no fast path touches the memory, and every copy
 * comes to device.h. It says only that a buffer may be on a GPU: each copy looks for itself. */
#ifndef DATATYPE_TWIN_H
#define DATATYPE_TWIN_H

#include "datatype/move.h"
#include "datatype/span.h"
#include "gpu/driver.h"
#include <mpi.h>

struct twin {
    struct datatype type;
    struct datatype *original; /* holds a reference */
    /* Does the work of datatype_pack and datatype_unpack. `packed` may be anywhere. */
    void (*move)(struct twin *twin, enum direction direction, const struct span *part,
                 char *packed);
    struct layout_table *table; /* NULL if the original is dense */
};

/* The type's twin, which lasts as long as the program's handle for the type. */
struct datatype *twin_of(struct datatype *type);

/* The twin if the buffer needs it, or else the type, which may be NULL. */
struct datatype *twin_for(struct datatype *type, const void *buffer);
void twins_for(struct datatype **types, int64_t count, const void *buffer);

/* Parts a type from its twin, if it has one, so that both can be freed. */
void twin_disown(struct datatype *type);

/* Makes `twin` a further twin of a type, with one reference. `destroy` releases `original`. */
void twin_init(struct twin *twin, struct datatype *type, void (*destroy)(struct object *));

static inline struct datatype *twin_original(const struct datatype *type)
{
    return type->is_twin ? ((const struct twin *)type)->original : (struct datatype *)type;
}

#endif
